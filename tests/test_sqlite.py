"""The SQLite file as people meet it, through plain SQL."""

import json
import shutil
import sqlite3
import time
from contextlib import closing

import pytest

from harness.player import build_manifest


@pytest.fixture
def database(shop):
    shop.run("load")
    return shop.target


def replace(project, name, old, new):
    path = project.folder / name
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_there_is_a_table_for_each_type(database):
    tables = {
        name for (name,) in database.query("SELECT name FROM sqlite_schema WHERE type='table'")
    }
    visible = {name for name in tables if not name.startswith(("_reknit", "sqlite_"))}
    assert visible == {"Customer", "City", "Product", "Purchase", "lives_in", "made", "contains"}


def test_columns_are_typed(database):
    assert database.columns("Product") == {"sku": "TEXT", "title": "TEXT", "price": "REAL"}
    assert list(database.columns("contains").items()) == [
        ("source_number", "INTEGER"),
        ("target_sku", "TEXT"),
        ("quantity", "INTEGER"),
    ]
    assert database.query("SELECT * FROM Product WHERE price > 5") == [("yarn", "Wool yarn", 6.5)]


@pytest.mark.parametrize("start", ["Purchase.number = 101", "Product.sku = 'yarn'"])
def test_a_join_finds_an_index_from_either_end(database, start):
    plan = database.query(
        "EXPLAIN QUERY PLAN SELECT status, quantity, title FROM Purchase"
        " JOIN contains ON source_number = number JOIN Product ON target_sku = sku"
        f" WHERE {start}"
    )
    steps = [step[-1] for step in plan]
    assert len(steps) == 3
    assert all(step.startswith("SEARCH") and "AUTOMATIC" not in step for step in steps), steps


def test_a_reader_neither_blocks_a_sync_nor_sees_half_of_it(shop, database):
    assert database.query("PRAGMA journal_mode") == [("wal",)]
    question = "SELECT target_city FROM lives_in WHERE source_id = 1"
    with closing(sqlite3.connect(database.path, isolation_level=None)) as reader:
        reader.execute("BEGIN")
        assert reader.execute(question).fetchall() == [("Bergen",)]
        replace(shop, "data/customers.csv", "Bergen", "Tromso")
        shop.run("sync")
        assert reader.execute(question).fetchall() == [("Bergen",)]
        reader.execute("COMMIT")
        assert reader.execute(question).fetchall() == [("Tromso",)]


@pytest.mark.parametrize("command", [["sync", "--prune"], ["load"], ["upsert"]], ids=lambda c: c[0])
def test_columns_and_tables_of_others_survive(shop, database, command):
    database.query("CREATE TABLE notes AS SELECT 'mine' AS text")
    database.query("ALTER TABLE Product ADD COLUMN rank INTEGER")
    database.query("ALTER TABLE contains ADD COLUMN checked TEXT")
    database.query("UPDATE Product SET rank = 1")
    database.query("UPDATE contains SET checked = 'yes'")
    replace(shop, "data/products.csv", "6.50", "7.00")
    replace(shop, "data/orders.jsonl", '"quantity": 20', '"quantity": 21')
    shop.run(*command)
    assert database.query("SELECT * FROM notes") == [("mine",)]
    assert database.query("SELECT price, rank FROM Product WHERE sku = 'yarn'") == [(7.0, 1)]
    assert database.query("SELECT quantity, checked FROM contains WHERE source_number = 102") == [
        (21, "yes")
    ]


def test_an_unchanged_sync_commits_nothing(shop, database):
    with closing(sqlite3.connect(database.path)) as watcher:
        version = watcher.execute("PRAGMA data_version").fetchall()
        shop.run("sync", "--prune")
        assert watcher.execute("PRAGMA data_version").fetchall() == version


def test_a_deleted_file_is_filled_again(shop, database):
    dump = shop.dump()
    database.wipe()
    shop.run("load")
    assert shop.dump() == dump


def test_a_restored_backup_is_brought_up_to_date(shop, database, tmp_path):
    backup = tmp_path / "backup.db"
    with closing(sqlite3.connect(database.path)) as live, closing(sqlite3.connect(backup)) as copy:
        live.backup(copy)
    replace(shop, "data/customers.csv", "Bergen", "Tromso")
    shop.run("sync")
    dump = shop.dump()
    database.wipe()
    shutil.copy(backup, database.path)
    shop.run("sync")
    assert shop.dump() == dump


def test_a_file_that_is_no_database_is_left_alone(shop):
    text = "These are somebody's notes, and no database at all.\n" * 20
    shop.target.path.write_text(text)
    assert shop.target.path.name in shop.run("load", code=4).stderr
    assert shop.target.path.read_text() == text


def test_a_dropped_property_and_type_leave_no_data(shop, database):
    replace(shop, "graph.yaml", "- {name: title, type: STRING}", "")
    replace(shop, "graph.yaml", "- {source: Customer, relation: lives_in, target: City}", "")
    replace(shop, "graph.yaml", "edges: [{source: Customer, relation: lives_in, target: City}]", "")
    shop.run("load")
    assert "Wool yarn" not in str(database.query("SELECT * FROM Product"))
    assert not database.columns("lives_in") or database.count_edges("lives_in") == 0


def test_awkward_names_stay_names_and_a_shared_relation_gets_a_table_for_each_pair(shop):
    odd = 'a "b"; --'
    vertices = [{"name": name, "identity": ["id"]} for name in ("Order", "Group", odd)]
    vertices[0]["properties"] = ["select", odd]
    edges = [{"source": "Order", "target": name, "relation": "in"} for name in ("Group", odd)]
    graph = {"vertex_config": {"vertices": vertices}, "edge_config": {"edges": edges}}
    pipeline = [{"vertex": vertex["name"]} for vertex in vertices]
    manifest = {
        "schema": {"metadata": {"name": "odd"}, "graph": graph},
        "ingestion_model": {"resources": [{"name": "rows", "pipeline": pipeline}]},
        "bindings": {"connectors": [{"regex": "^rows", "resource_name": "rows"}]},
    }
    shop.write("graph.yaml", json.dumps(manifest))
    shop.write("rows.jsonl", json.dumps({"id": "k", "select": "x", odd: "nul\0inside"}))
    shop.run("load")
    assert shop.target.query('SELECT "select", "a ""b""; --" FROM "Order"') == [
        ("x", "nul\0inside")
    ]
    assert shop.target.query("SELECT * FROM Order_in_Group") == [("k", "k")]
    assert {edge["target"]["vertex"] for edge in shop.graph().edges} == {"Group", odd}


def test_declared_indexes_follow_the_manifest(shop):
    def plan():
        return str(shop.target.query("EXPLAIN QUERY PLAN SELECT * FROM Product WHERE price = 5"))

    shop.run("load")
    assert "INDEX" not in plan()
    profile = "  db_profile: {vertex_indexes: {Product: [{fields: [price]}]}}\n"
    replace(shop, shop.manifest, "  graph:\n", profile + "  graph:\n")
    shop.run("load")
    assert "INDEX _reknit_on_" in plan()
    replace(shop, shop.manifest, profile, "")
    shop.run("load")
    assert "INDEX" not in plan()


@pytest.mark.parametrize("column", ["id TEXT PRIMARY KEY", "id REAL PRIMARY KEY"])
def test_a_table_whose_key_column_would_convert_keys_is_not_adopted(shop, column):
    with closing(sqlite3.connect(shop.target.path)) as connection:
        connection.execute(f"CREATE TABLE Customer ({column}, name TEXT)")
    assert 'the column "id" of table "Customer"' in shop.run("load", code=5).stderr


@pytest.mark.targets("sqlite")
@pytest.mark.parametrize(("event", "row"), [("DELETE", "1,Oslo,"), ("UPDATE", "1,Rome,")])
def test_a_refused_removal_is_tried_again(project, reference, event, row):
    sections = {
        "vertices": ["- {name: P, identity: [id]}", "- {name: C, identity: [c], properties: [n]}"],
        "edges": ["- {source: P, target: C, relation: in}"],
        "resources": ["- {name: p, sync: {key: [id]}, pipeline: [{vertex: P}, {vertex: C}]}"],
    }
    for each in (project, reference):
        each.write("graph.yaml", build_manifest(sections))
        each.write("p.csv", "id,c,n\n1,Rome," + ("6" if event == "UPDATE" else ""))
        each.run("load")
        each.write("p.csv", f"id,c,n\n{row}")
    project.target.query(
        f"CREATE TRIGGER t BEFORE {event} ON C BEGIN SELECT raise(ABORT, 'no'); END"
    )
    assert project.run("load", code=3).report["unapplied"] == 1
    project.target.query("DROP TRIGGER t")
    project.run("load")
    reference.run("load")
    assert project.dump() == reference.dump()


@pytest.mark.targets("sqlite")
@pytest.mark.parametrize("command", [["load"], ["verify", "--repair"]], ids=" ".join)
@pytest.mark.parametrize("given", [None, "Old town"])
def test_a_mentioned_vertex_whose_removal_was_refused_goes_unless_others_gave_it_values(
    project, command, given
):
    sections = {
        "vertices": [
            "- {name: P, identity: [id], properties: [sync_hash]}",
            "- {name: C, identity: [c], properties: [n]}",
        ],
        "edges": ["- {source: P, target: C, relation: in}"],
        "resources": ["- {name: p, sync: {owns: P}, pipeline: [{vertex: P}, {vertex: C}]}"],
    }
    project.write("graph.yaml", build_manifest(sections))
    project.write("p.csv", "id,c\n1,Oslo")
    project.run("load")
    project.write("p.csv", "id,c\n1,Rome")
    project.target.query("CREATE TRIGGER t BEFORE DELETE ON C BEGIN SELECT raise(ABORT, 'no'); END")
    assert project.run("load", code=3).report["unapplied"] == 1
    project.target.query("DROP TRIGGER t")
    if given:
        project.target.query(f"UPDATE C SET n = '{given}' WHERE c = 'Oslo'")
    project.run(*command)
    kept = [("Oslo", given)] if given else []
    assert project.target.query("SELECT c, n FROM C ORDER BY c") == [*kept, ("Rome", None)]
    project.run("verify")


@pytest.mark.targets("sqlite")
@pytest.mark.parametrize("has_trigger", [False, True])
def test_many_new_edges_land_once_beside_one_that_was_there(project, has_trigger):
    parts = {
        "vertices": ["- {name: A, identity: [a]}", "- {name: B, identity: [b]}"],
        "edges": ["- {source: A, target: B, relation: ab, properties: [w]}"],
        "resources": ["- {name: rows, pipeline: [{vertex: A}, {vertex: B}]}"],
    }
    project.write("graph.yaml", build_manifest(parts))
    project.write("rows.csv", "a,b,w\nx,x,x\n")
    project.run("load")
    with closing(sqlite3.connect(project.target.path)) as graph:
        graph.executescript("INSERT INTO ab VALUES ('7', 'x', 'old'); CREATE TABLE seen (a)")
        if has_trigger:
            graph.executescript(
                "CREATE TRIGGER t AFTER UPDATE ON ab "
                "BEGIN INSERT INTO seen VALUES (new.source_a); END"
            )
    project.write("rows.csv", "a,b,w\nx,x,x\n" + "".join(f"{n},x,x\n" for n in range(200)))
    project.run("load")
    assert project.target.query("SELECT count(*), max(w), min(w) FROM ab") == [(201, "x", "x")]
    assert project.target.query("SELECT a FROM seen") == ([("7",)] if has_trigger else [])


@pytest.mark.targets("sqlite")
@pytest.mark.parametrize("command", [["load"], ["follow", "--events", "events.json"]], ids=" ".join)
def test_many_new_edges_land_once_around_one_that_is_refused(project, command):
    parts = {
        "vertices": ["- {name: A, identity: [a]}", "- {name: B, identity: [b]}"],
        "edges": ["- {source: A, target: B, relation: ab}"],
        "resources": ["- {name: rows, sync: {key: [a]}, pipeline: [{vertex: A}, {vertex: B}]}"],
    }
    project.write("graph.yaml", build_manifest(parts))
    # With no key, nothing but the undoing of a chunk keeps its rows from landing twice.
    project.target.query("CREATE TABLE ab (source_a, target_b, CHECK (source_a != 100))")
    rows = [{"a": n, "b": 0} for n in range(200)]
    events = ({"op": "c", "source": {"table": "rows"}, "after": row} for row in rows)
    project.write("rows.jsonl", "\n".join(map(json.dumps, rows)))
    project.write("events.json", "\n".join(map(json.dumps, events)))
    assert project.run(*command, code=3).report["unapplied"] == 1
    landed = project.target.query("SELECT source_a FROM ab ORDER BY 1")
    assert landed == [(n,) for n in range(200) if n != 100]


INDEXES = "SELECT name FROM sqlite_schema WHERE type = 'index' ORDER BY 1"
MANY_ROWS = [{"a": n, "b": -n, "w": 1} for n in range(45_000)]


@pytest.fixture
def small_table(project):
    """One edge, with an index of the user's, and a source that has grown since."""
    parts = {
        "vertices": ["- {name: A, identity: [a]}", "- {name: B, identity: [b]}"],
        "edges": ["- {source: A, target: B, relation: ab, properties: [w]}"],
        "resources": ["- {name: rows, sync: {key: [a]}, pipeline: [{vertex: A}, {vertex: B}]}"],
    }
    project.write("graph.yaml", build_manifest(parts))
    project.write("rows.jsonl", json.dumps(MANY_ROWS[0]))
    project.run("load")
    project.target.query("CREATE INDEX mine ON ab (w)")
    project.write("rows.jsonl", "\n".join(map(json.dumps, MANY_ROWS)))
    return project


def assert_filled_and_indexed(project):
    assert project.target.query("SELECT count(*), sum(source_a + target_b) FROM ab") == [
        (len(MANY_ROWS), 0)
    ]
    assert project.target.query(INDEXES) == [("_reknit_in_ab",), ("mine",)]


@pytest.mark.targets("sqlite")
def test_a_run_that_is_killed_while_an_index_waits_is_finished_by_the_next(small_table):
    with small_table.start("load", "--chunk-rows", "15000", "--max-rate", "75000") as run:
        while small_table.target.query(INDEXES) != [("mine",)]:
            assert run.poll() is None, "the index was never dropped"
            time.sleep(0.01)
        run.kill()
    small_table.run("load")
    assert_filled_and_indexed(small_table)


@pytest.mark.targets("sqlite")
def test_a_table_that_events_fill_ends_with_its_indexes(small_table):
    events = ({"op": "c", "source": {"table": "rows"}, "after": row} for row in MANY_ROWS)
    small_table.write("events.json", "\n".join(map(json.dumps, events)))
    small_table.run("follow", "--events", "events.json")
    assert_filled_and_indexed(small_table)


@pytest.mark.targets("sqlite")
def test_a_trigger_has_the_indexes_while_a_table_is_filled(small_table):
    small_table.target.query(
        "CREATE TRIGGER t AFTER INSERT ON ab "
        "BEGIN SELECT 1 FROM ab INDEXED BY _reknit_in_ab WHERE target_b = new.target_b; END"
    )
    small_table.run("load")
    assert_filled_and_indexed(small_table)


@pytest.mark.targets("sqlite")
@pytest.mark.parametrize("key_type", ["INT", "STRING"])
def test_wide_rows_share_pages(project, key_type):
    names = [f"c{n}" for n in range(120)]
    properties = ", ".join([f"{{name: id, type: {key_type}}}", *names])
    parts = {
        "vertices": [f"- {{name: A, identity: [id], properties: [{properties}]}}"],
        "resources": ["- {name: rows, sync: {key: [id]}, pipeline: [{vertex: A}]}"],
    }
    project.write("graph.yaml", build_manifest(parts))
    for count, value in ((300, "ten_bytes_"), (299, "other_text")):
        rows = ({"id": n, **dict.fromkeys(names, value)} for n in range(count))
        project.write("rows.jsonl", "\n".join(map(json.dumps, rows)))
        project.run("load")
        assert project.target.query("SELECT count(*), min(c0), max(c119) FROM A") == [
            (count, value, value)
        ]
    assert project.target.query("PRAGMA page_count")[0][0] < 150
