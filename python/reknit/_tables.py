"""Frames and Parquet files, as Arrow streams of the columns that a mapping reads."""

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import chain
from typing import Any, NamedTuple, Protocol

from reknit import _core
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
    if is_a(given, "polars", "DataFrame") or is_a(given, "polars", "LazyFrame"):
        return _from_polars(given)
    if is_a(given, "pandas", "DataFrame"):
        return _from_pandas(given)
    if hasattr(given, "__arrow_c_stream__"):
        return Table([], 0, lambda _: given.__arrow_c_stream__())
    if isinstance(given, Mapping | str | bytes) or not isinstance(given, Iterable):
        raise TypeError(
            f"{label} must be an iterable of dicts or export an Arrow stream, and a "
            f"{type(given).__name__} is neither; put a single record in a list"
        )
    return iter(given)


def _taped(name: str, values: Iterable[object]) -> tuple[Any, Any]:
    """A field and its array. Each value is read as in a dict, where Arrow would coerce them."""
    import pyarrow

    metadata = {"ARROW:extension:name": _core.tape_extension_name}
    field = pyarrow.field(name, pyarrow.large_binary(), metadata=metadata)
    return field, pyarrow.array(_core.tapes_of(values), field.type)


def _stream_of(columns: list[tuple[Any, Any]]) -> object:
    import pyarrow

    schema = pyarrow.schema([field for field, _ in columns])
    return pyarrow.table([array for _, array in columns], schema=schema).__arrow_c_stream__()


def _from_pandas(frame: Any) -> Table:
    """Converts no other column than those asked for."""
    import pyarrow

    infer_dtype = sys.modules["pandas"].api.types.infer_dtype
    named = [(str(name), frame.iloc[:, place]) for place, name in enumerate(frame.columns)]
    named += [
        (str(name), frame.index.get_level_values(level))
        for level, name in enumerate(frame.index.names)
        if name is not None and name not in frame.columns
    ]

    def convert(name: str, column: Any) -> tuple[Any, Any]:
        values = getattr(column.dtype, "categories", column)
        if values.dtype != object or infer_dtype(values) == "string":
            with suppress(pyarrow.ArrowException, TypeError, UnicodeError):
                array = pyarrow.array(column, from_pandas=True)
                return pyarrow.field(name, array.type), array
        return _taped(name, column)

    def stream(wanted: list[str]) -> object:
        return _stream_of([convert(*pair) for pair in named if pair[0] in wanted or not wanted])

    return Table([name for name, _ in named], len(frame), stream)


def _from_polars(frame: Any) -> Table:
    """Of a lazy frame, only the columns that are asked for are worked out."""
    polars = sys.modules["polars"]
    lazy = frame.lazy()
    names = lazy.collect_schema().names()

    def convert(column: Any) -> tuple[Any, Any]:
        if has_no_arrow_type(column.dtype):
            return _taped(column.name, column.to_list())
        table = column.to_frame().to_arrow()
        return table.field(0), table.column(0)

    def has_no_arrow_type(dtype: Any) -> bool:
        # Polars would export an object as its address.
        return dtype.is_object() or str(dtype) in ("Int128", "UInt128")

    def stream(wanted: list[str]) -> object:
        chosen = lazy.select(polars.nth([names.index(name) for name in wanted or names])).collect()
        if any(map(has_no_arrow_type, chosen.dtypes)):
            return _stream_of([convert(column) for column in chosen])
        return chosen.__arrow_c_stream__()

    return Table(names, 0, stream)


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


def _range_indexes(schema: Any, rows: int) -> dict[str, range]:
    """pandas writes an index of evenly spaced integers as metadata, and not as a column."""
    ranges = {
        str(index["name"]): range(index["start"], index["stop"], index["step"])
        for index in (schema.pandas_metadata or {}).get("index_columns", ())
        if isinstance(index, dict) and index["name"] not in (None, *schema.names)
    }
    # Another tool may have dropped rows and kept the metadata.
    return {name: numbers for name, numbers in ranges.items() if len(numbers) == rows}


def _with_indexes(batches: Iterable[Any], indexes: dict[str, range]) -> Iterator[Any]:
    import pyarrow

    done = 0
    for batch in batches:
        start, done = done, done + len(batch)
        added = [pyarrow.array(numbers[start:done], "int64") for numbers in indexes.values()]
        fields = [*batch.schema, *(pyarrow.field(name, "int64") for name in indexes)]
        yield pyarrow.record_batch([*batch.columns, *added], schema=pyarrow.schema(fields))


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
            _seekable(path),
            buffer_size=1 << 20,
            pre_buffer=False,
            page_checksum_verification=True,
            # In nanoseconds, Spark's times would silently wrap around before 1677 and after 2262.
            coerce_int96_timestamp_unit="us",
        )
        schema, metadata = file.schema_arrow, file.metadata
        indexes = _range_indexes(schema, metadata.num_rows)
        size = sum(metadata.row_group(i).total_byte_size for i in range(metadata.num_row_groups))
    except Exception as error:
        raise unreadable(error) from None
    rows = max(1, min(_MOST_BATCH_ROWS, _BATCH_BYTES * metadata.num_rows // max(size, 1)))

    def stream(wanted: list[str]) -> object:
        try:
            # The engine's own threads use the other cores.
            stored = [name for name in wanted if name not in indexes]
            batches = file.iter_batches(rows, columns=stored or None, use_threads=False)
            if indexes:
                batches = _with_indexes(batches, indexes)
            first = next(batches, None)
        except Exception as error:
            raise unreadable(error) from None
        if first is None:
            fields = [*schema, *(pyarrow.field(name, "int64") for name in indexes)]
            return pyarrow.RecordBatchReader.from_batches(
                pyarrow.schema(fields), []
            ).__arrow_c_stream__()
        reader = pyarrow.RecordBatchReader.from_batches(first.schema, chain([first], batches))
        return reader.__arrow_c_stream__()

    return Table([*schema.names, *indexes], metadata.num_rows, stream)
