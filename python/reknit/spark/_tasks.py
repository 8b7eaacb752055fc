"""What Spark's executors run. Each task only turns batches into batches, so it may run twice."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from itertools import count, pairwise
from typing import Any, NamedTuple, TypeAlias
from urllib.parse import unquote

import pyarrow
import pyarrow.compute

from reknit import _core
from reknit._tables import Table
from reknit.spark._rows import Buffers, drain, from_arrow, to_arrow

# The columns that the readers of files add: the name of a row's file, and where its stretch starts.
FILE, START = "reknit file", "reknit start"
# The name of its file, where it starts, and some of its rows.
Stretch: TypeAlias = tuple[str, int, Any]


class Assignment(NamedTuple):
    manifest_text: bytes
    manifest_name: str
    brief: bytes

    def executor(self) -> _core.Executor:
        manifest = _core.Manifest.parse(self.manifest_text, self.manifest_name)
        return _core.Executor(manifest, self.brief)


def cast(
    executor: _core.Executor,
    piece: tuple[int, int, int],
    content: Table | bytes,
    *,
    lines: int = 0,
    file_name: str | None = None,
    is_trial: bool = False,
) -> Iterator[Buffers]:
    """With a `file_name`, the engine reads the content as a file of that name."""
    with tempfile.TemporaryDirectory(prefix="reknit-") as folder:
        if file_name is not None and isinstance(content, bytes):
            with open(os.path.join(folder, file_name), "wb") as file:
                file.write(content)
            content = os.fsencode(file.name)
        scratch = os.path.join(folder, ".scratch")
        yield from drain(executor.cast(piece, content, lines, is_trial, scratch).next)


def of_partition(partition: int, batches: Iterable[Any]) -> Iterator[Stretch]:
    for batch in filter(len, batches):
        yield "", partition, pyarrow.Table.from_batches([batch])


def of_files(batches: Iterable[Any]) -> Iterator[Stretch]:
    """Cuts batches where one stretch of a share ends and another starts."""
    differ = pyarrow.compute.not_equal
    for batch in filter(len, batches):
        files, starts = batch.column(FILE), batch.column(START)
        changes = pyarrow.compute.or_(
            differ(files[1:], files[:-1]), differ(starts[1:], starts[:-1])
        )
        cuts = [row + 1 for row in pyarrow.compute.indices_nonzero(changes).to_pylist()]
        rows = pyarrow.Table.from_batches([batch]).drop_columns([FILE, START])
        for first, end in pairwise([0, *cuts, len(batch)]):
            yield unquote(files[first].as_py()), starts[first].as_py(), rows[first:end]


def _as_table(rows: Any) -> Table:
    return Table([], 0, lambda _: rows.__arrow_c_stream__())


def cast_rows(
    assignment: Assignment, way: str, shares: dict[str, int], stretches: Iterable[Stretch]
) -> Iterator[Any]:
    """All of one task. `shares` has the number of each file's share, by its name."""
    executor = assignment.executor()
    numbers = count(1)
    for name, start, rows in stretches:
        piece = shares[name], start, next(numbers)
        if way == "frame":
            made = cast(executor, piece, _as_table(rows), lines=len(rows))
        elif way == "file":
            made = cast(executor, piece, rows.column(0)[0].as_py(), file_name=name)
        else:
            text = b"\n".join([*rows.column(0).to_pylist(), b""])
            file_name = "lines.jsonl" if way == "lines" else None
            made = cast(executor, piece, text, lines=len(rows), file_name=file_name)
        yield from map(to_arrow, made)
    yield to_arrow(executor.close())


def sift_rows(assignment: Assignment, batches: Iterable[Any]) -> Iterator[Any]:
    sieve = assignment.executor().sieve()
    for batch in filter(len, batches):
        if len(passed := to_arrow(sieve.sift(from_arrow(batch)))):
            yield passed
    yield to_arrow(sieve.finish())
