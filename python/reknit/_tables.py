"""Frames and Parquet files, as Arrow streams of the columns that a mapping reads."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain
from typing import Any, NamedTuple, Protocol

from reknit._values import is_a
from reknit.errors import SourceError

_BATCH_BYTES = 4 << 20
_MOST_BATCH_ROWS = 16384
_PACKINGS = {b"\x1f\x8b": "gzip", b"\x28\xb5": "zstd"}


class ArrowStream(Protocol):
    def __arrow_c_stream__(self) -> object: ...


Records = ArrowStream | Iterable[Mapping[str, object]]


class Table(NamedTuple):
    columns: list[str]  # Empty if only the stream tells them.
    rows: int  # 0 if it is not known.
    open: Callable[[list[str]], object]  # Gives the capsule of a stream with those columns.


def records_of(given: Any, label: str) -> Iterator[object] | Table:
    if is_a(given, "polars", "LazyFrame"):
        given = given.collect()
    if is_a(given, "pandas", "DataFrame"):
        return _from_pandas(given, label)
    if hasattr(given, "__arrow_c_stream__"):
        return Table([], 0, lambda _: given.__arrow_c_stream__())
    if isinstance(given, Mapping | str | bytes) or not isinstance(given, Iterable):
        raise TypeError(
            f"{label} must be an iterable of dicts or export an Arrow stream, and a "
            f"{type(given).__name__} is neither; put a single record in a list"
        )
    return iter(given)


def _from_pandas(frame: Any, label: str) -> Iterator[object] | Table:
    """Converts no other column than those asked for, since any may hold what Arrow cannot."""
    import pyarrow

    named = [(str(name), frame.iloc[:, place]) for place, name in enumerate(frame.columns)]
    named += [
        (str(name), frame.index.get_level_values(level))
        for level, name in enumerate(frame.index.names)
        if name is not None and name not in frame.columns
    ]

    def convert(name: str, column: Any) -> Any:
        try:
            return pyarrow.array(column, from_pandas=True)
        except (pyarrow.ArrowException, OverflowError, TypeError, UnicodeError):
            # Its message would quote a value.
            raise SourceError(
                f"{label}: the column '{name}' does not have one type that Arrow can hold\n"
                "  hint: convert it, as with .astype('string'); a declared type converts it back"
            ) from None

    def stream(wanted: list[str]) -> object:
        chosen = [(name, column) for name, column in named if name in wanted or not wanted]
        arrays = [convert(name, column) for name, column in chosen]
        return pyarrow.table(arrays, names=[name for name, _ in chosen]).__arrow_c_stream__()

    return Table([name for name, _ in named], len(frame), stream)


def _seekable(path: bytes) -> Any:
    """By its first bytes, since a name such as a.parquet.gzip often means only its pages."""
    import pyarrow

    file = pyarrow.OSFile(path)
    packing = _PACKINGS.get(file.read(2))
    if packing is None:
        return file
    import shutil
    import tempfile

    file.seek(0)
    unpacked = tempfile.TemporaryFile()  # noqa: SIM115 - it lasts as long as its reader.
    shutil.copyfileobj(pyarrow.CompressedInputStream(file, packing), unpacked)
    return unpacked


def open_parquet(path: bytes) -> Table:
    def unreadable(error: Exception) -> SourceError:
        reason = str(error).partition("\n")[0]
        return SourceError(
            f"{path.decode(errors='replace')}: cannot read it as Parquet: {reason}\n"
            "  hint: check that the file is whole, and that pyarrow reads it"
        )

    try:
        import pyarrow
        import pyarrow.parquet

        file = pyarrow.parquet.ParquetFile(
            _seekable(path), buffer_size=1 << 20, pre_buffer=False, page_checksum_verification=True
        )
        schema, metadata = file.schema_arrow, file.metadata
        size = sum(metadata.row_group(i).total_byte_size for i in range(metadata.num_row_groups))
    except Exception as error:
        raise unreadable(error) from None
    rows = max(1, min(_MOST_BATCH_ROWS, _BATCH_BYTES * metadata.num_rows // max(size, 1)))

    def stream(wanted: list[str]) -> object:
        try:
            # The engine's own threads use the other cores.
            batches = file.iter_batches(rows, columns=wanted or None, use_threads=False)
            first = next(batches, None)
        except Exception as error:
            raise unreadable(error) from None
        if first is None:
            return pyarrow.RecordBatchReader.from_batches(schema, []).__arrow_c_stream__()
        reader = pyarrow.RecordBatchReader.from_batches(first.schema, chain([first], batches))
        return reader.__arrow_c_stream__()

    return Table(schema.names, metadata.num_rows, stream)
