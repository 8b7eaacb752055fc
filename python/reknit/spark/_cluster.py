"""A Spark session as the engine's cluster. The engine calls it on the thread that began the run."""

import json
import logging
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial, reduce
from typing import Any, Self

from py4j.protocol import Py4JError, Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession

from reknit.commands import Path
from reknit.errors import ManifestError, SourceError
from reknit.spark._copy import CopyFiles
from reknit.spark._readers import STRICT, Readers, Share
from reknit.spark._rows import SPARK_SCHEMA, Buffers
from reknit.spark._storage import Folder, without_wildcards
from reknit.spark._tasks import Assignment, sift_rows


def _kind_of(error: Exception) -> str:
    """Spark's own message may quote a record, and so stays out of the history of runs."""
    if isinstance(error, Py4JJavaError):
        return str(error.java_exception.getClass().getSimpleName())
    condition = error.getCondition() if isinstance(error, PySparkException) else None
    return condition or type(error).__name__


def _session_of(frames: Mapping[str, DataFrame] | None) -> SparkSession:
    if frames is None:
        return SparkSession.builder.getOrCreate()
    if not isinstance(frames, Mapping) or not all(
        isinstance(f, DataFrame) for f in frames.values()
    ):
        raise TypeError("'frames' must give resources Spark data frames, as in {'works': frame}")
    if not frames:
        raise ManifestError("'frames' names no resource; leave it out to read the connectors")
    return next(iter(frames.values())).sparkSession


class SparkCluster:
    def __init__(
        self,
        manifest: tuple[bytes, str],
        frames: Mapping[str, DataFrame] | None,
        copy_dir: Path | None,
    ) -> None:
        self._spark = _session_of(frames)
        if not hasattr(self._spark, "_jsparkSession"):
            raise ManifestError("Spark Connect has no driver to commit on; use spark-submit")
        self._manifest = manifest
        self._copy_dir = copy_dir
        self._copy: CopyFiles | None = None
        self._file_sizes: dict[str, int] = {}
        self._handovers: list[str] = []
        self._cause: BaseException | None = None
        self.frames = dict(frames or {})
        self.table_parts = self._spark.sparkContext.defaultParallelism

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        # The engine passes on only the text of an error.
        if isinstance(error, SourceError) and self._cause is not None:
            error.__cause__ = self._cause
        try:
            for handover in self._handovers:
                self._files.folder.remove(handover)
        except (Py4JError, PySparkException):
            logging.getLogger("reknit").warning(
                "%s keeps scratch files until the next run", self._files.folder.url
            )

    @contextmanager
    def _step(self, action: str) -> Iterator[None]:
        try:
            yield
        except (Py4JError, PySparkException) as error:
            self._cause = error
            raise SourceError(
                f"Spark could not {action}: {_kind_of(error)}\n"
                "  hint: its log has the cause; if that is a file of the ledger's copy, --full "
                "writes the copy anew"
            ) from error

    @property
    def _files(self) -> CopyFiles:
        assert self._copy is not None
        return self._copy

    def list_folder(self, definition: str, path: str) -> tuple[str, dict[str, str]]:
        written = str(json.loads(definition).get("sub_path", ""))
        path = written.rstrip("/") if "://" in written else path
        with self._step(f"list {path}"):
            files = Folder(self._spark, path).files()
        self._file_sizes |= {os.path.join(path, name): file.size for name, file in files.items()}
        return path, {name: file.stamp for name, file in files.items()}

    def open_copy(self, state_dir: str, scratch_dir: str) -> bytes:
        path = os.fspath(self._copy_dir or os.path.join(state_dir, "spark"))
        with self._step(f"read {path}"):
            self._copy = CopyFiles(Folder(self._spark, path), scratch_dir)
            self._copy.remove_handovers()
            return self._copy.read_note()

    def add_layer(self, name: str, take: Callable[[], Buffers | None]) -> None:
        with self._step(f"write to {self._files.folder.url}"):
            self._files.add_layer(name, take)

    def keep(self, note: bytes, layers: list[str]) -> None:
        with self._step(f"write to {self._files.folder.url}"):
            self._files.keep(note, layers)

    def compare(self, brief: bytes, shares: list[Any], layers: list[str]) -> Iterator[Buffers]:
        folder, handover = self._files.folder, self._files.new_handover()
        assignment = Assignment(*self._manifest, brief)
        readers = Readers(self._spark, assignment, self.frames, self._file_sizes)
        self._handovers.append(handover)
        with self._step("compare the records with the ledger"):
            urls = [without_wildcards(folder.url_of(layer)) for layer in layers]
            copy = self._spark.read.options(**STRICT).schema(SPARK_SCHEMA).parquet(*urls)
            rows = reduce(type(copy).union, readers.read([Share(*s) for s in shares]), copy)
            rows = rows.repartition("key").sortWithinPartitions("key", "place")
            passed = rows.mapInArrow(partial(sift_rows, assignment), SPARK_SCHEMA)
            folder.make_private(handover)  # It will hold records' values.
            passed.write.parquet(folder.url_of(handover), mode="append")
        return self._hand_over(readers.own_rows, handover)

    def _hand_over(self, own_rows: list[Buffers], handover: str) -> Iterator[Buffers]:
        yield from own_rows
        with self._step(f"read {self._files.folder.url_of(handover)}"):
            yield from self._files.read_handover(handover)
