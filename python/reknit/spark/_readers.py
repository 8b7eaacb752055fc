"""Spark's readers, set to fetch each kind of share and to leave its meaning to the engine."""

import os
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple
from urllib.parse import unquote

from pyspark import TaskContext
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql.functions import col

from reknit._tables import Table
from reknit.errors import SourceError
from reknit.spark._rows import SPARK_SCHEMA, Buffers
from reknit.spark._storage import LOCAL, as_url, without_wildcards
from reknit.spark._tasks import FILE, START, Assignment, cast, cast_rows, of_files, of_partition

# A file that is passed over would have its owners pruned.
STRICT = {"ignoreCorruptFiles": "false", "ignoreMissingFiles": "false"}
_POSTGRESQL_DRIVER = "org.postgresql.Driver"
_MOST_WHOLE_BYTES = 2**31 - 1
# No more than these, and a file may hold only a byte order mark, or gzip's header.
_MOST_BYTES_OF_NO_LINE, _MOST_PACKED_BYTES_OF_NO_LINE = 3, 1024


class Share(NamedTuple):
    way: str
    resource: str
    connector: int
    path: str
    table: tuple[str, str, str, str, str, list[str]]


def _cast_task(
    assignment: Assignment, way: str, shares: dict[str, int], batches: Iterable[Any]
) -> Iterator[Any]:
    # Not spark_partition_id(), which Spark folds to 0 over rows that the driver holds.
    task: Any = TaskContext.get()
    stretches = of_partition(task.partitionId(), batches) if "" in shares else of_files(batches)
    return cast_rows(assignment, way, shares, stretches)


def _way_to_fetch(share: Share, size: int) -> str:
    """Each file must give a row, since that is how the engine knows that it was read."""
    if ":" in os.path.basename(share.path) and as_url(share.path).startswith(LOCAL):
        raise SourceError(
            f"{share.path}: Spark cannot open a file with ':' in its name\n"
            "  hint: rename it, or run on one machine"
        )
    if share.way == "file" and size > _MOST_WHOLE_BYTES:
        raise SourceError(
            f"{share.path}: Spark fetches such a file whole, and so only up to 2 GiB\n"
            "  hint: write it as several files, or read it yourself and pass the frame"
        )
    is_packed = share.path.endswith(".gz")
    may_have_no_line = size <= (
        _MOST_PACKED_BYTES_OF_NO_LINE if is_packed else _MOST_BYTES_OF_NO_LINE
    )
    return "file" if may_have_no_line else share.way


def without_passwords(address: str) -> tuple[str, dict[str, str]]:
    """And the options that it had them in. Spark logs a URL, but hides such properties."""
    place, _, query = address.partition("?")
    kept, passwords = [], {}
    for option in filter(None, query.split("&")):
        name, _, value = map(unquote, option.partition("="))
        if "password" in name.lower():
            passwords[name] = value
        else:
            kept.append(option)
    return place + ("?" + "&".join(kept) if kept else ""), passwords


def _in_files() -> list[Column]:
    # Spark packs files into partitions by size, so only these tell a row's order.
    return [col("_metadata.file_name").alias(FILE), col("_metadata.file_block_start").alias(START)]


def _named(names: list[str]) -> list[Column]:
    return [col("`" + name.replace("`", "``") + "`").alias(name) for name in names]


class Readers:
    """Gives the cast rows of a job's shares. Those that the driver makes are in `own_rows`."""

    def __init__(
        self,
        spark: SparkSession,
        assignment: Assignment,
        frames: Mapping[str, DataFrame],
        file_sizes: Mapping[str, int],
    ) -> None:
        self._spark = spark
        self._assignment = assignment
        self._executor = assignment.executor()
        self._frames = frames
        self._file_sizes = file_sizes
        self.own_rows: list[Buffers] = []

    def read(self, shares: list[Share]) -> list[DataFrame]:
        made = []
        files: dict[tuple[str, str, int], dict[str, int]] = {}
        for number, share in enumerate(shares):
            if share.way == "frame":
                frame = self._frames[share.resource]
                rows = frame.select(*self._mapped_columns(frame, number))
                made.append(self._cast(rows, share.way, {"": number}))
            elif share.way == "table":
                made.append(self._cast(self._table(share), share.way, {"": number}))
            elif self._file_sizes[share.path] == 0:
                # Spark would pass over it, where it may be an export that failed.
                self._try(number, b"", os.path.basename(share.path))
            else:
                way = _way_to_fetch(share, self._file_sizes[share.path])
                files.setdefault((way, share.resource, share.connector), {})[share.path] = number
        for (way, _, _), numbers in files.items():
            by_name = {os.path.basename(path): number for path, number in numbers.items()}
            made.append(self._cast(self._files(way, numbers), way, by_name))
        return made

    def _cast(self, rows: DataFrame, way: str, shares: dict[str, int]) -> DataFrame:
        return rows.mapInArrow(partial(_cast_task, self._assignment, way, shares), SPARK_SCHEMA)

    def _try(self, share: int, content: Table | bytes, file_name: str | None = None) -> None:
        piece = share, 0, 0
        self.own_rows += cast(self._executor, piece, content, file_name=file_name, is_trial=True)

    def _mapped_columns(self, frame: DataFrame, share: int) -> list[Column]:
        """The engine chooses them, and refuses those that it cannot read before any job starts."""
        chosen: list[str] = []

        def stream(wanted: list[str]) -> object:
            chosen.extend(wanted or frame.columns)
            empty: Any = frame.select(*_named(chosen)).limit(0).toArrow()
            return empty.__arrow_c_stream__()

        self._try(share, Table(frame.columns, 0, stream))
        return _named(chosen)

    def _files(self, way: str, numbers: dict[str, int]) -> DataFrame:
        urls = [without_wildcards(as_url(path)) for path in numbers]
        reader = self._spark.read.options(**STRICT)
        if way == "lines":
            frame, column = reader.text(urls), col("value").cast("binary")
        else:
            frame, column = reader.load(urls, "binaryFile"), col("content")
        if len(frame.inputFiles()) != len(urls):
            raise SourceError(
                f"{os.path.dirname(min(numbers))}: Spark passes over some of the files\n"
                "  hint: rename those that start with _, or leave them out of `regex`"
            )
        return frame.select(column, *_in_files())

    def _table(self, share: Share) -> DataFrame:
        address, user, password, preamble, select, conditions = share.table
        session: Any = self._spark
        if not session._jvm.org.apache.spark.util.Utils.classIsLoadable(_POSTGRESQL_DRIVER):
            raise SourceError(
                f"Spark has no driver for the PostgreSQL table of '{share.resource}'\n"
                "  hint: add PostgreSQL's JDBC jar with --jars or --packages"
            )
        address, passwords = without_passwords(address)
        settings = {"user": user, "password": password, "driver": _POSTGRESQL_DRIVER}
        settings |= {"sessionInitStatement": preamble, "fetchsize": "10000"} | passwords
        rows = self._spark.read.jdbc(
            f"jdbc:postgresql:{address}",
            f"({select}) reknit_lines",
            predicates=conditions,
            properties={name: value for name, value in settings.items() if value},
        )
        return rows.select(col("line").cast("binary"))
