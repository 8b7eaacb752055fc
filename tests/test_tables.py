"""The table connector, on PostgreSQL, MariaDB and SQLite."""

import subprocess
import threading
import time

import pytest

from harness.column_types import TYPES
from harness.program import PROGRAM, environment
from servers.proxy import ReplyProxy

ORDERS = (
    "CREATE TABLE customers (id INT PRIMARY KEY, name VARCHAR(20), tier INT)",
    "INSERT INTO customers VALUES (1, 'Ada', 1), (2, 'Bo', 2)",
    "CREATE TABLE t (id INT PRIMARY KEY, customer INT, note VARCHAR(40))",
    "INSERT INTO t VALUES (10, 1, 'a'), (11, 2, 'b'), (12, NULL, NULL), (13, 1, 'it''s')",
)
on_servers = pytest.mark.databases("postgresql", "mariadb")


def fill(database, table, rows):
    """Rows of about 100 bytes, numbered from 1."""
    database.run(
        "CREATE TABLE IF NOT EXISTS digits AS "
        + " UNION ".join(f"SELECT {digit} AS d" for digit in range(10)),
        f"CREATE TABLE {table} (id INT PRIMARY KEY, note VARCHAR(100))",
        f"INSERT INTO {table} SELECT n, '{'x' * 90}' FROM (SELECT 1 + a.d + 10 * b.d + 100 * c.d "
        f"+ 1000 * e.d AS n FROM digits a, digits b, digits c, digits e) numbers WHERE n <= {rows}",
    )


def test_a_load_follows_inserts_updates_moved_keys_and_deletes(database, tables):
    database.run(*ORDERS)
    to_customer = {"vertex": "Customer", "from": {"id": "customer"}, "lookup_only": True}
    tables.describe(
        [
            {"name": "Customer", "identity": ["id"], "properties": ["name"]},
            {"name": "Order", "identity": ["id"], "properties": ["note"]},
        ],
        [
            {"name": "customers", "sync": {"key": ["id"]}, "pipeline": [{"vertex": "Customer"}]},
            {"name": "t", "sync": {"key": ["id"]}, "pipeline": [{"vertex": "Order"}, to_customer]},
        ],
        [{"resource_name": name, "table_name": name} for name in ("customers", "t")],
        [{"source": "Order", "target": "Customer", "relation": "by"}],
    )
    assert tables.read("load").outcomes == {"applied": 6}
    result = tables.read("sync")
    assert result.outcomes == {"unchanged": 6}
    assert result.report["work"]["records_recognised"] == 4  # All but each table's first.
    database.run(
        "UPDATE t SET customer = 2 WHERE id = 10",
        "UPDATE customers SET name = 'Bea', tier = 9 WHERE id = 2",
        "UPDATE customers SET tier = 9 WHERE id = 1",
        "DELETE FROM t WHERE id = 13",
        "INSERT INTO t VALUES (14, 1, '')",
    )
    result = tables.read("load")
    assert result.outcomes == {"applied": 3, "unchanged": 3}
    assert result.changes == {
        "vertices": {"created": 1, "updated": 1, "deleted": 1},
        "edges": {"created": 2, "updated": 0, "deleted": 2},
    }
    assert tables.graph().lines() == [
        "Customer(1) name=Ada",
        "Customer(2) name=Bea",
        "Order(10) by Customer(2)",
        "Order(10) note=a",
        "Order(11) by Customer(2)",
        "Order(11) note=b",
        "Order(12)",
        "Order(14) by Customer(1)",
        'Order(14) note=""',
    ]


# With a filter the statement has a parameter, and PostgreSQL is then read without COPY.
@pytest.mark.parametrize("filters", [[], [[">", 0, "id"]]], ids=["all", "filtered"])
def test_values_keep_their_types(database, tables, filters):
    cases = {f"v{at}": case for at, case in enumerate(TYPES["all"] + TYPES[database.kind])}
    columns = ", ".join(f"{name} {case[0]}" for name, case in cases.items())
    database.run(
        f"CREATE TABLE t (id INT PRIMARY KEY, {columns})",
        f"INSERT INTO t VALUES (1, {', '.join(case[1] for case in cases.values())})",
        "INSERT INTO t (id) VALUES (2)",
    )
    tables.map_rows(*cases, filters=filters)
    tables.read("load")
    expected = {name: case[2] for name, case in cases.items() if case[2] is not None}
    rows = tables.rows()
    assert rows == {1: expected, 2: {}}
    assert {name: type(value) for name, value in rows[1].items()} == {
        name: type(value) for name, value in expected.items()
    }


@on_servers
def test_a_declared_type_gets_every_digit_of_a_decimal(database, tables):
    database.run(
        "CREATE TABLE t (id INT PRIMARY KEY, price DECIMAL(30,2), whole DECIMAL(30,2))",
        "INSERT INTO t VALUES (1, 12345678901234567890.50, 9007199254740993)",
    )
    tables.map_rows({"name": "price", "type": "STRING"}, {"name": "whole", "type": "INT"})
    tables.read("load")
    assert tables.rows() == {1: {"price": "12345678901234567890.50", "whole": 9007199254740993}}


def test_steps_descend_into_a_json_column(database, tables):
    database.run(
        "CREATE TABLE t (id INT PRIMARY KEY, doc JSON, parts JSON)",
        """INSERT INTO t VALUES (1, '{"by": {"name": "Ada"}}', '[{"sku": "a"}, {"sku": "b"}]')""",
    )
    steps = [
        {"vertex": "Order", "from": {"buyer": "doc.by.name"}},
        {"key": "parts", "apply": [{"vertex": "Item"}]},
    ]
    tables.describe(
        [
            {"name": "Order", "identity": ["id"], "properties": ["buyer"]},
            {"name": "Item", "identity": ["sku"]},
        ],
        [{"name": "t", "pipeline": steps}],
        [{"resource_name": "t", "table": "t"}],
        [{"source": "Order", "target": "Item", "relation": "has"}],
    )
    assert tables.read("load").report["warnings"] == []
    assert tables.graph().lines() == [
        "Item(a)",
        "Item(b)",
        "Order(1) buyer=Ada",
        "Order(1) has Item(a)",
        "Order(1) has Item(b)",
    ]


def test_names_and_values_stay_text(database, tables):
    table, column, value = 'Or"der`s; --', 'se?le$1ct "`', "'; DROP TABLE x; -- \\"
    quoted = ['"' + name.replace('"', '""') + '"' for name in (table, column)]
    database.run(
        f"CREATE TABLE {quoted[0]} (id INT PRIMARY KEY, {quoted[1]} TEXT)",
        f"""INSERT INTO {quoted[0]} VALUES (1, '{value.replace("'", "''")}'), (2, 'other')""",
    )
    tables.map_rows(column, table=table, filters=[["==", value, column]])
    tables.read("load")
    assert tables.rows() == {1: {column: value}}


def test_filters(database, tables):
    database.run(*ORDERS)
    first = ["==", 1, "customer"]
    for filters, ids in [
        ([first], [10, 13]),
        ([first, ["!=", "a", "note"]], [13]),
        ([[">", 10.5, "id"], ["<=", 12, "id"]], [11, 12]),
        ([["IN", ["b", "it's"], "note"]], [11, 13]),
        ([["IN", [], "note"]], []),
        ([{"field": "note", "cmp_operator": "IS_NULL"}], [12]),
        ([{"or": [first, [">=", 12, "id"]]}, ["<", 13, "id"]], [10, 12]),
        ([{"not": first}], [11, 12]),
        ([{"if_then": [first, ["==", "a", "note"]]}], [10, 11, 12]),
    ]:
        tables.map_rows(filters=filters)
        tables.read("load")
        assert tables.ids() == ids, filters


def test_any_in_looks_into_a_list(database, tables):
    kind, brackets = ("TEXT[]", "{}") if database.kind == "postgresql" else ("JSON", "[]")
    lists = [brackets[0] + items + brackets[1] for items in ('"a","b"', '"c"', '"d"')]
    database.run(
        f'CREATE TABLE t (id INT PRIMARY KEY, "value" {kind})',
        "INSERT INTO t VALUES (1, '{}'), (2, '{}'), (3, '{}'), (4, NULL)".format(*lists),
    )
    tables.map_rows(filters=[["ANY_IN", ["b", "c"], "value"]])
    tables.read("load")
    assert tables.ids() == [1, 2]


def test_joins_views_and_select_columns(database, tables):
    database.run(*ORDERS)
    join = {"table": "customers", "alias": "order", "on_self": "customer", "on_other": "id"}
    named = join | {"alias": "c", "select_fields": ["name"]}
    view = {
        "joins": [join | {"alias": "c", "join_type": "inner"}],
        "where": ["==", 1, "c.tier"],
        "select": ["id", {"from_join": "c", "column": "name", "as": "v"}],
    }
    for connector, field, values in [
        ({"joins": [named]}, "c__name", {10: "Ada", 11: "Bo", 12: None, 13: "Ada"}),
        ({"joins": [named], "filters": [["==", 2, "c.tier"]]}, "c__name", {11: "Bo"}),
        (
            {"joins": [join | {"select_fields": ["tier"], "join_type": "INNER"}]},
            "order__tier",
            {10: 1, 11: 2, 13: 1},
        ),
        ({"select_columns": ["id", "id * 2 AS v"]}, "v", {10: 20, 11: 22, 12: 24, 13: 26}),
        ({"select_columns": ["DISTINCT 1 AS id", "2 AS v"]}, "v", {1: 2}),
        ({"view": view}, "v", {10: "Ada", 13: "Ada"}),
        (
            {
                "view": {
                    "from": "customers",
                    "select": ["all_base", {"expr": "-base.id", "as": "v"}],
                }
            },
            "v",
            {1: -1, 2: -2},
        ),
    ]:
        tables.map_rows(field, **connector)
        result = tables.read("load")
        assert {key: row.get(field) for key, row in tables.rows().items()} == values, connector
        assert (result.report["records"]["read"], result.report["warnings"]) == (len(values), [])

    tables.map_rows("name", joins=[join])
    result = tables.read("load", code=3)
    assert "2 columns are named 'id', and the last is read" in result.stderr
    assert tables.rows()[2] == {"name": "Bo"}


def test_a_type_lookup_keeps_the_rows_whose_ends_are_known(database, tables):
    database.run(
        "CREATE TABLE things (id INT PRIMARY KEY, sort VARCHAR(9))",
        "INSERT INTO things VALUES (1, 'pump'), (2, 'valve')",
        "CREATE TABLE t (a INT, b INT, how VARCHAR(9))",
        "INSERT INTO t VALUES (1, 2, 'feeds'), (2, 3, 'feeds')",
    )
    fields = ["source_type", "target_id", "target_type", "relation"]
    view = {"kind": "type_lookup", "table": "things", "identity": "id", "type_column": "sort"}
    view |= {"source": "a", "target": "b", "relation": "how"}
    tables.describe(
        [{"name": "Row", "identity": ["id"], "properties": fields}],
        [{"name": "t", "pipeline": [{"vertex": "Row", "from": {"id": "source_id"}}]}],
        [{"resource_name": "t", "table": "t", "view": view}],
    )
    tables.read("load")
    assert tables.rows() == {1: dict(zip(fields, ["pump", 2, "valve", "feeds"], strict=True))}


@on_servers
def test_a_table_in_another_schema(database, tables):
    database.run(
        "CREATE SCHEMA other",
        "CREATE TABLE other.t (id INT PRIMARY KEY)",
        "INSERT INTO other.t VALUES (7)",
    )
    tables.map_rows(schema_name="other")
    tables.read("load")
    assert tables.ids() == [7]


@pytest.mark.parametrize("owned", [True, False], ids=["owned", "no sync block"])
def test_rows_fold_in_the_order_of_the_primary_key(database, tables, owned):
    database.run(
        "CREATE TABLE t (b INT, a INT, id INT, v INT, PRIMARY KEY (a, b))",
        "INSERT INTO t VALUES (1, 2, 7, 5), (9, 1, 7, 8), (0, 2, 7, 1)",
        "CREATE TABLE keyless AS SELECT id, v FROM t",
    )
    for connector, last in [
        ({}, 5),
        ({"select_columns": ["id", "v"]}, 5),
        ({"table": "keyless"}, 8),
    ]:
        tables.map_rows("v", owned=owned, **connector)
        tables.read("load")
        assert tables.rows() == {7: {"v": last}}, connector


def test_a_reject_is_placed_by_its_key(database, tables):
    database.run(*ORDERS, "UPDATE t SET note = NULL WHERE id != 11")
    tables.map_rows({"name": "note", "type": "INT"})
    assert tables.read("load", code=3).outcomes == {"invalid": 1, "applied": 3}
    assert [(line["position"], line["field"]) for line in tables.rejects()] == [
        ("t[id]:11", "note")
    ]


@pytest.mark.databases("sqlite")
def test_a_sensitive_key_is_no_position(database, tables):
    database.run(*ORDERS, "UPDATE t SET note = NULL WHERE id != 11")
    tables.map_rows({"name": "id", "sensitive": True}, {"name": "note", "type": "INT"})
    tables.read("load", code=3)
    assert [line["position"] for line in tables.rejects()] == ["t:2"]


def test_mistakes_are_found_before_any_row_is_read(database, tables):
    database.run(
        'CREATE TABLE t ("ID" INT PRIMARY KEY, note TEXT)', "INSERT INTO t VALUES (1, 'a')"
    )
    tables.map_rows("nite")
    assert "no column 'nite', so it has no value in any row" in tables.read("load").stderr
    assert tables.ids() == [1]
    for connector, words in [
        ({"table": "missing"}, "missing"),
        ({"filters": [["==", 1, "absent"]]}, "absent"),
        ({"select_columns": ["note AS ids"]}, "no column for the key 'id'"),
    ]:
        tables.map_rows(**connector)
        assert words in tables.read("load", code=4).stderr
        assert tables.ids() == [1]


@pytest.mark.databases("postgresql")
def test_a_failure_after_many_rows_shows_no_value_and_writes_nothing(database, tables):
    fill(database, "t", 9000)
    database.run("UPDATE t SET note = CASE WHEN id = 9000 THEN 'private' ELSE '1' END")
    tables.map_rows("v", select_columns=["id", "note::int AS v"])
    message = tables.read("load", code=4).stderr
    assert "invalid input syntax for type integer" in message
    assert "private" not in message


@on_servers
@pytest.mark.parametrize("filters", [[], [[">", 0, "id"]]], ids=["all", "filtered"])
def test_a_cut_in_mid_read_deletes_nothing(database, tables, filters):
    fill(database, "t", 9000)
    tables.map_rows("note", filters=filters)
    tables.read("load")
    before = tables.dump()
    database.run("DELETE FROM t WHERE id = 1", "UPDATE t SET note = 'new' WHERE id = 2")
    with ReplyProxy(database.server, after_bytes=600_000) as proxy:
        url = database.server.url(path=database.name, port=proxy.port)
        tables.run("load", "--max-delete", "100%", "--connection", url, code=4)
    assert proxy.cuts == 1
    assert tables.dump() == before
    assert tables.read("load").changes["vertices"] == {"created": 0, "updated": 1, "deleted": 1}
    assert tables.dump() == tables.fresh()


@pytest.mark.databases("sqlite")
def test_a_file_that_fails_in_mid_read_deletes_nothing(database, tables):
    fill(database, "t", 9000)
    tables.map_rows("note")
    tables.read("load")
    before, whole = tables.dump(), database.path.read_bytes()
    database.path.write_bytes(whole[:-100_000] + bytes(100_000))
    assert "malformed" in tables.read("load", "--max-delete", "100%", code=4).stderr
    assert tables.dump() == before
    database.path.write_bytes(whole)
    assert tables.read("load").outcomes == {"unchanged": 9000}


@on_servers
def test_all_tables_come_from_one_snapshot(database, tables):
    fill(database, "t", 3000)
    fill(database, "u", 1)
    tables.describe(
        [{"name": "Row", "identity": ["id"], "properties": ["note"]}],
        [{"name": "rows", "pipeline": [{"vertex": "Row"}]}],
        [{"resource_name": "rows", "table": name} for name in "tu"],
    )
    with ReplyProxy(database.server, after_bytes=100_000, goes_on=True) as proxy:
        proxy.on_cut = lambda: database.run("INSERT INTO u VALUES (5000, 'late')")
        url = database.server.url(path=database.name, port=proxy.port)
        assert tables.run("load", "--connection", url).report["records"]["read"] == 3001
    assert tables.read("load").report["records"]["read"] == 3002


@pytest.mark.databases("postgresql")
def test_a_table_that_is_being_refilled_does_not_look_empty(database, tables):
    database.run(*ORDERS)
    tables.map_rows()

    def commit_once_the_run_waits():
        deadline = time.monotonic() + 60
        while not database.run("SELECT 1 FROM pg_locks WHERE NOT granted"):
            assert time.monotonic() < deadline
            time.sleep(0.01)
        refill.execute("COMMIT")

    with database.connect() as refill:
        refill.execute("BEGIN; TRUNCATE t; INSERT INTO t (id) VALUES (1), (2)")
        committer = threading.Thread(target=commit_once_the_run_waits)
        committer.start()
        tables.read("load")
        committer.join()
    assert tables.ids() == [1, 2]


@pytest.mark.databases("postgresql")
def test_views_of_the_database_are_tables_too(database, tables):
    database.run(*ORDERS)
    for kind in ("VIEW", "MATERIALIZED VIEW"):
        name = kind.lower()[:4]
        database.run(
            f"CREATE {kind} {name} AS SELECT id, to_json(note) AS note FROM t WHERE id < 12"
        )
        tables.map_rows("note", table=name)
        tables.read("load")
        assert tables.rows() == {10: {"note": "a"}, 11: {"note": "b"}}


@on_servers
def test_the_catalog_has_columns_types_and_keys(database):
    database.run(
        'CREATE TABLE "Order" ("no" INT, shop INT, total DECIMAL(10,2) NOT NULL, due DATE, '
        'PRIMARY KEY (shop, "no"))',
        "CREATE TABLE line (id INT PRIMARY KEY, a INT, b INT, parent INT, FOREIGN KEY (b, a) "
        'REFERENCES "Order" (shop, "no"), FOREIGN KEY (parent) REFERENCES line (id))',
        'CREATE VIEW recent AS SELECT due FROM "Order"',
    )
    done = subprocess.run(
        [PROGRAM.parent / "tests/unit/source_test", "--gtest_filter=TableCatalog.*"],
        env=environment(REKNIT_TEST_DATABASE=database.url),
        capture_output=True,
        text=True,
        check=False,
    )
    assert "[  PASSED  ] 1 test" in done.stdout, done.stdout
