"""The engine's rows as Arrow batches. Only the engine reads what is in them."""

from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

import pyarrow

# For each column, the bytes of its 64-bit offsets and of its cells.
Buffers: TypeAlias = list[tuple[bytes, bytes]]

COLUMNS = ("key", "place", "body")
SPARK_SCHEMA = ", ".join(f"{name} binary" for name in COLUMNS)
ARROW_SCHEMA = pyarrow.schema([(name, pyarrow.binary()) for name in COLUMNS])
_OFFSET_BYTES = 8


def to_arrow(buffers: Buffers) -> Any:
    def column(offsets: bytes, cells: bytes) -> Any:
        rows = len(offsets) // _OFFSET_BYTES - 1
        parts = [None, pyarrow.py_buffer(offsets), pyarrow.py_buffer(cells)]
        return pyarrow.Array.from_buffers(pyarrow.large_binary(), rows, parts).cast("binary")

    return pyarrow.record_batch([column(*pair) for pair in buffers], schema=ARROW_SCHEMA)


def from_arrow(batch: Any) -> Buffers:
    def column(name: str) -> tuple[bytes, bytes]:
        array = batch.column(name).cast(pyarrow.large_binary())
        _, offsets, cells = array.buffers()
        own = offsets.slice(array.offset * _OFFSET_BYTES, (len(array) + 1) * _OFFSET_BYTES)
        return own.to_pybytes(), b"" if cells is None else cells.to_pybytes()

    return [column(name) for name in COLUMNS]


def drain(take: Callable[[], Buffers | None]) -> Iterator[Buffers]:
    while (buffers := take()) is not None:
        yield buffers
