"""Iterables of dicts, data frames and Parquet files as inputs."""

import csv
import enum
import gzip
import json
import sqlite3
import types
import uuid
from contextlib import closing
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal

import duckdb
import numpy
import pandas
import polars
import pyarrow
import pyarrow.parquet
import pytest

import reknit
from harness.package import Rows, run_python
from harness.player import build_manifest

TYPES = ("name:STRING", "count:INT", "price:FLOAT", "open:BOOL", "day:DATETIME", "at:DATETIME")
RECORDS = [
    {
        "id": 2**53 + n,
        "name": None if n % 5 == 0 else 'né "x", a name of many bytes'[: 3 + n % 40] + ".",
        "count": None if n % 3 == 0 else n - 50,  # pandas makes floats of these.
        "price": Decimal(n * 7 - 100) / 100,
        "open": None if n % 7 == 0 else n % 2 == 0,
        "day": date(1969, 12, 1) + timedelta(days=n),
        "at": datetime(1969, 12, 31, 23, tzinfo=UTC)
        + timedelta(minutes=n, microseconds=n % 2 * 1500),
    }
    for n in range(100)
]


def write_csv(path):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, RECORDS[0])
        writer.writeheader()
        writer.writerows(RECORDS)
    return path


def write_json_lines(path):
    path.write_text("".join(json.dumps(record, default=str) + "\n" for record in RECORDS))
    return path


def write_parquet(path, table=None, **options):
    table = pyarrow.Table.from_pylist(RECORDS) if table is None else table
    pyarrow.parquet.write_table(table, path, **options)
    return path


def test_every_form_of_the_same_rows_gives_one_dump_and_no_rewrite(tmp_path):
    parquet = write_parquet(tmp_path / "rows.parquet", row_group_size=30)
    forms = {
        "csv": lambda: write_csv(tmp_path / "rows.csv"),
        "json lines": lambda: write_json_lines(tmp_path / "rows.jsonl"),
        "parquet": lambda: parquet,
        "pandas": lambda: pandas.DataFrame(RECORDS),
        "pandas with an index": lambda: pandas.DataFrame(RECORDS).set_index("id"),
        "polars": lambda: polars.DataFrame(RECORDS),
        "lazy polars": lambda: polars.scan_parquet(parquet),
        "pyarrow": lambda: pyarrow.Table.from_pylist(RECORDS).to_reader(max_chunksize=7),
        "duckdb": lambda: duckdb.connect().read_parquet(str(parquet)),
        "dicts": lambda: iter(RECORDS),
    }
    kept = Rows(tmp_path / "kept")
    kept.map_rows(*TYPES)
    kept.run("load", "--input", f"rows={forms['csv']()}")
    dump, checkpoint = kept.dump(), kept.target.checkpoint()
    assert kept.rows()[2**53 + 1] == {
        "name": 'né ".',
        "count": -49,
        "price": -0.93,
        "open": False,
        "day": "1969-12-02",
        "at": "1969-12-31T23:01:00.001500Z",
    }
    for name, make in forms.items():
        fresh = Rows(tmp_path / name)
        fresh.map_rows(*TYPES)
        assert fresh.load(make()).records.applied == len(RECORDS), name
        assert fresh.dump() == dump, name
        assert kept.load(make()).records.unchanged == len(RECORDS), name
        assert kept.target.checkpoint() == checkpoint, name


LONG = "longer than twelve bytes"
ID = uuid.UUID("00112233-4455-6677-8899-aabbccddeeff")
OSLO = timezone(timedelta(hours=1))
# An Arrow type, a value, the property's type, and what is stored.
CELLS = [
    (pyarrow.int8(), -128, "INT", -128),
    (pyarrow.int16(), -32768, "INT", -32768),
    (pyarrow.int32(), -(2**31), "INT", -(2**31)),
    (pyarrow.uint8(), 255, "INT", 255),
    (pyarrow.uint32(), 2**32 - 1, "INT", 2**32 - 1),
    (pyarrow.uint64(), 2**64 - 1, "STRING", "18446744073709551615"),
    (pyarrow.float16(), numpy.float16(-1.5), "FLOAT", -1.5),
    (pyarrow.float32(), numpy.float32(0.1), "FLOAT", 0.1),
    (pyarrow.decimal32(5, 2), Decimal("-0.05"), "FLOAT", -0.05),
    (pyarrow.decimal128(22, 2), Decimal(2**53 + 1), "INT", 2**53 + 1),
    (pyarrow.decimal256(60, 0), Decimal(-(10**50)), "STRING", "-1" + "0" * 50),
    (pyarrow.large_string(), LONG, "STRING", LONG),
    (pyarrow.string_view(), LONG, "STRING", LONG),
    (pyarrow.dictionary(pyarrow.int8(), pyarrow.string()), "red", "STRING", "red"),
    (pyarrow.binary(), b"\x00\xff", "STRING", "\\x00ff"),
    (pyarrow.uuid(), ID, "UUID", str(ID)),
    (pyarrow.date64(), date(1, 1, 1), "DATETIME", "0001-01-01"),
    (pyarrow.timestamp("s"), datetime(1900, 3, 1, 0, 0, 1), "DATETIME", "1900-03-01T00:00:01"),
    (
        pyarrow.timestamp("ms", "+01:00"),
        datetime(2026, 1, 1, tzinfo=OSLO),
        "DATETIME",
        "2025-12-31T23:00:00Z",
    ),
    (pyarrow.timestamp("ns"), pandas.Timestamp(-1), "DATETIME", "1969-12-31T23:59:59.999999999"),
    (pyarrow.time64("us"), time(9, 5, 0, 250), "STRING", "09:05:00.000250"),
    (pyarrow.duration("ms"), timedelta(seconds=-1.5), "FLOAT", -1.5),
    (pyarrow.list_(pyarrow.int32()), [1, None, 3], "LIST:INT", [1, None, 3]),
    (pyarrow.large_list(pyarrow.string()), ["a", "b"], "LIST:STRING", ["a", "b"]),
    (pyarrow.list_view(pyarrow.bool_()), [True, False], "LIST:BOOL", [True, False]),
    (pyarrow.list_(pyarrow.float64(), 2), [0.5, 1.5], "LIST:FLOAT", [0.5, 1.5]),
    (
        pyarrow.struct({"b": pyarrow.int8(), "a": pyarrow.string()}),
        {"b": 1, "a": "x"},
        "STRING",
        '{"a":"x","b":1}',
    ),
    (pyarrow.map_(pyarrow.int8(), pyarrow.string()), {7: "x"}, "STRING", '{"7":"x"}'),
    (pyarrow.run_end_encoded(pyarrow.int32(), pyarrow.string()), "run", "STRING", "run"),
]


def test_each_arrow_type_and_its_python_value_are_stored_alike(rows):
    names = [f"c{number}" for number in range(len(CELLS))]
    rows.map_rows(*(f"{name}:{cell[2]}" for name, cell in zip(names, CELLS, strict=True)))
    columns = [pyarrow.array([value, None, value], kind) for kind, value, _, _ in CELLS]
    # A slice starts within its buffers.
    rows.load(pyarrow.table([[0, 1, 2], *columns], ["id", *names]).slice(1))
    assert rows.rows() == {1: {}, 2: dict(zip(names, (cell[3] for cell in CELLS), strict=True))}
    record = dict(zip(names, (cell[1] for cell in CELLS), strict=True))
    assert rows.load([{"id": 1}, {"id": 2} | record]).records.unchanged == 2


def test_other_python_values_are_read_or_spoil_only_their_record(rows):
    rows.map_rows("value")
    loop = []
    loop += [loop, loop]
    good = [enum.Enum("Colour", {"RED": "red"}).RED, numpy.int32(4), numpy.array([1, 2]), pandas.NA]
    bad = [object(), "\ud800", loop]
    records = [
        {"id": n, "value": value, "unmapped": object()} for n, value in enumerate(good + bad)
    ]
    report = rows.load([*records, "text"])
    assert (report.records.applied, report.records.invalid, report.ok) == (4, 4, False)
    assert rows.rows() == {0: {"value": "red"}, 1: {"value": 4}, 2: {"value": [1, 2]}, 3: {}}
    assert rows.reasons() == {
        "<rows>:5": "a value of the type object is not read",
        "<rows>:6": "the text is not Unicode",
        "<rows>:7": "it is nested too deeply, or holds itself",
        "<rows>:8": "a record must be a mapping of names to values",
    }


def test_a_value_that_stands_for_itself_spoils_only_its_record(rows):
    class Mirror(enum.Enum):
        ONLY = 1
        value = property(lambda self: self)

    rows.map_rows("value")
    other_mapping = types.MappingProxyType({"id": 3, "value": 7, "unmapped": object()})
    rows.load([{"id": 1, "value": numpy.ma.masked}, {"id": 2, "value": Mirror.ONLY}, other_mapping])
    assert rows.rows() == {1: {}, 3: {"value": 7}}
    assert rows.reasons() == {"<rows>:2": "it is nested too deeply, or holds itself"}


FIVE = datetime(2020, 1, 1, 5)
# Values that Arrow would coerce to one type or refuse, and the text of each.
UNLIKE = [
    [(FIVE.date(), "2020-01-01"), (FIVE, "2020-01-01T05:00:00")],
    [(FIVE, "2020-01-01T05:00:00"), (FIVE.replace(tzinfo=OSLO), "2020-01-01T04:00:00Z")],
    [(FIVE, "2020-01-01T05:00:00"), (7, "7")],
    [("abc", "abc"), (b"x", "\\x78")],
    [(1.5, "1.5"), (True, "true")],
    [(Decimal("1.5"), "1.5"), (Decimal("1.25"), "1.25")],
    [({"a": -1}, '{"a":-1}'), ({"b": [1.5, "x", None]}, '{"b":[1.5,"x",null]}')],
    [(set("edcba"), '["a","b","c","d","e"]'), (2**70, "1180591620717411303424")],
    [(pandas.Timestamp(1), "1970-01-01T00:00:00.000000001"), (ID, str(ID))],
]


@pytest.mark.parametrize(
    "frame_of",
    [
        lambda columns: pandas.DataFrame(columns, dtype=object),
        lambda columns: polars.LazyFrame(columns, dict.fromkeys(columns, polars.Object)),
    ],
    ids=["pandas", "polars"],
)
def test_a_column_of_objects_is_read_as_its_values_are_in_dicts(rows, frame_of):
    named = {f"c{number}": pairs for number, pairs in enumerate(UNLIKE)}
    rows.map_rows(*(f"{name}:STRING" for name in named))
    columns = {name: [a, b, None, object()] for name, ((a, _), (b, _)) in named.items()}
    rows.load(frame_of({"id": [0, 1], **{name: cells[:2] for name, cells in columns.items()}}))
    stored = {n: {name: pairs[n][1] for name, pairs in named.items()} for n in (0, 1)}
    assert rows.rows() == stored
    assert rows.load(frame_of({"id": [0, 1, 2, 3], **columns})).records.unchanged == 2
    assert rows.rows() == stored | {2: {}}
    assert rows.reasons() == {"<rows>:4": "a value of the type object is not read"}


def test_each_kind_of_pandas_column_has_its_missing_values(rows):
    rows.map_rows("mixed", "kinds", "sparse")
    columns = {
        "id": [1, 2, 3],
        "mixed": [1, "a", float("nan")],
        "kinds": pandas.Categorical(["a", b"x", None]),
        "sparse": pandas.arrays.SparseArray([0.5, 1.5, None]),
    }
    rows.load(pandas.DataFrame(columns))
    assert rows.rows() == {
        1: {"mixed": 1, "kinds": "a", "sparse": 0.5},
        2: {"mixed": "a", "kinds": "\\x78", "sparse": 1.5},
        3: {},
    }


def test_a_column_that_only_claims_to_be_taped_spoils_its_records(rows):
    rows.map_rows("value")
    cells = [b"", b"\x63", b"\x05\x09a", b"\x05\x01\xff", b"\x0a\x00\x0c", b"\x09" * 500]
    field = pyarrow.field("value", "binary", metadata={"ARROW:extension:name": "reknit.tape"})
    table = pyarrow.table([range(6), cells], schema=pyarrow.schema([("id", "int8"), field]))
    rows.load(write_parquet(rows.folder / "rows.parquet", table))
    assert list(rows.reasons().values()) == ["the value is damaged"] * 6


def test_a_null_among_structs_is_not_a_record(rows):
    rows.map_rows()
    structs = pyarrow.StructArray.from_arrays([[1, 2]], ["id"], mask=pyarrow.array([False, True]))
    rows.load(pyarrow.chunked_array([structs]))
    assert (rows.ids(), rows.reasons()) == ([1], {"<rows>:2": "the whole row is null"})


def test_sparks_times_keep_their_years(rows):
    rows.map_rows("until:DATETIME")
    table = pyarrow.table({"id": [1, 2], "until": [datetime(9999, 12, 31), datetime(1500, 1, 1)]})
    write_parquet(rows.folder / "rows.parquet", table, use_deprecated_int96_timestamps=True)
    rows.load()
    assert rows.column("until") == {1: "9999-12-31T00:00:00", 2: "1500-01-01T00:00:00"}


@pytest.mark.parametrize("count", [0, 20_000])
def test_an_index_that_pandas_keeps_as_metadata_is_a_column(rows, count):
    rows.map_rows("half")
    index = pandas.RangeIndex(10, 10 + 2 * count, 2, name="id")
    pandas.DataFrame({"half": index // 2}, index).to_parquet(rows.folder / "rows.parquet")
    rows.load()
    assert rows.column("half") == {n: n // 2 for n in index}


def test_an_iterator_is_read_on_the_callers_thread(rows):
    rows.map_rows()
    with closing(sqlite3.connect(":memory:")) as database:  # It refuses any other thread.
        count = "WITH RECURSIVE c(n) AS (SELECT 1 UNION SELECT n + 1 FROM c LIMIT 9000)"
        cursor = database.execute(f"{count} SELECT n FROM c")
        assert rows.load({"id": n} for (n,) in cursor).records.applied == 9000


def test_a_source_that_fails_midway_removes_nothing(rows):
    def failing(first):
        yield first
        raise ConnectionResetError("gone")

    rows.map_rows()
    rows.load([{"id": 1}, {"id": 2}])
    with pytest.raises(ConnectionResetError):
        rows.load(failing({"id": 3}))
    batch = pyarrow.record_batch({"id": [3]})
    with pytest.raises(reknit.SourceError, match="<rows>: cannot read past 1 row"):
        rows.load(pyarrow.RecordBatchReader.from_batches(batch.schema, failing(batch)))
    assert rows.ids() == [1, 2]


def test_a_nested_property_of_an_edge_is_not_missed_among_the_columns(rows):
    sections = {
        "vertices": ["- {name: Row, identity: [id]}", "- {name: Tag, identity: [tag]}"],
        "edges": ["- {source: Row, target: Tag, relation: has, properties: [score]}"],
        "resources": [
            "- {name: rows, pipeline: [{vertex: Row}, {key: tags, apply: [{vertex: Tag}]}]}"
        ],
    }
    rows.write(rows.manifest, build_manifest(sections))
    report = rows.load(pyarrow.Table.from_pylist([{"id": 1, "tags": [{"tag": "a", "score": 7}]}]))
    assert "Row(1) has Tag(a) score=7" in rows.graph().lines()
    assert report.warnings == []


def test_columns_are_matched_as_a_csv_files_are(rows):
    rows.map_rows("name", "colour")
    report = rows.load(pandas.DataFrame({" ID": [1], "Name": ["a"], "mixed": [object()]}))
    assert rows.rows() == {1: {"name": "a"}}
    assert report.warnings == ["<rows>: no column 'colour', so it has no value in any row"]
    for frame, message in [
        (polars.DataFrame({"ids": [1]}), "no column for the key 'id'"),
        (polars.Series([1]), "one column, not a table"),
        (pyarrow.table([[1], [2]], ["id", "id"]), "two columns are named 'id'"),
        (duckdb.sql("SELECT 1::BIGNUM AS id"), "a type that only its maker knows"),
        (duckdb.sql("SELECT 1::VARIANT AS id"), "a variant"),
        (pandas.DataFrame({"id": [pandas.Period("2026-01")]}), "a period or an interval"),
    ]:
        with pytest.raises(reknit.SourceError, match=message):
            rows.load(frame)


def test_nested_parquet_gives_the_graph_of_its_json_lines(shop):
    shop.run("load")
    dump = shop.dump()
    orders = map(json.loads, (shop.folder / "data/orders.jsonl").read_text().splitlines())
    path = write_parquet(shop.folder / "orders.parquet", pyarrow.Table.from_pylist(list(orders)))
    words = ["load", shop.manifest, "--target", shop.target.url, "--input", f"orders={path}"]
    output, _ = run_python("-m", "reknit", *words, "--json", cwd=shop.folder)
    assert json.loads(output)["records"]["applied"] == 0
    assert shop.dump() == dump
    assert "Python package" in shop.run("load", *words[-2:], code=4).stderr


def test_a_connector_reads_parquet_files_beside_others(rows):
    rows.map_rows("total:INT", connector={"regex": "^rows", "null_values": ["NA"]})
    table = pyarrow.table({"id": [1, 2, 3], "total": ["7", "7.5", "NA"]})
    write_parquet(rows.folder / "rows-a.PARQUET", table, compression="zstd", row_group_size=1)
    write_parquet(rows.folder / "rows-empty.parquet", table.slice(0, 0))
    packed = write_parquet(rows.folder / "other", pyarrow.table({"id": [4.0], "total": [8]}))
    rows.write("rows-b.parquet.gz", gzip.compress(packed.read_bytes()))
    rows.write("rows-c.csv", "id,total\n5,9\n")
    rows.load()
    assert rows.rows() == {1: {"total": 7}, 3: {}, 4: {"total": 8}, 5: {"total": 9}}
    assert list(rows.reasons()) == [f"{rows.folder}/rows-a.PARQUET:2"]


def test_a_damaged_parquet_file_stops_the_run(rows):
    rows.map_rows("name")
    table = pyarrow.table({"id": range(40), "name": [f"name {n}" for n in range(40)]})
    plain = {"compression": "none", "write_statistics": False, "write_page_checksum": True}
    path = write_parquet(rows.folder / "rows.parquet", table, **plain)
    whole = path.read_bytes()
    rows.load()
    zeroed, altered = whole[:4] + bytes(40) + whole[44:], whole.replace(b"name 7", b"nome 7")
    for damaged in (b"", whole[:-20], zeroed, altered):
        path.write_bytes(damaged)
        with pytest.raises(reknit.SourceError, match=r"rows\.parquet: cannot read"):
            rows.load()
    assert rows.column("name") == {n: f"name {n}" for n in range(40)}


def test_a_manifest_is_drafted_from_parquet(rows):
    write_parquet(rows.folder / "parts.parquet")
    run_python("-m", "reknit", "infer", "parts.parquet", "-o", rows.manifest, cwd=rows.folder)
    assert rows.load().records.applied == len(RECORDS)
    assert rows.rows()[2**53 + 1]["price"] == -0.93
