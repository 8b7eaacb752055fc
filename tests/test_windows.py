"""Time windows and cursors on tables."""

import json
from contextlib import closing

import pytest

STAMPS = {
    1: "2026-01-07 23:59:59",
    2: "2026-01-08 00:00:00",
    3: "2026-01-08 06:00:00",
    4: "2026-01-15 00:00:00",
}
CURSOR = {"column": "at", "cursor": True}


def create(database, stamps=STAMPS, kind=None):
    database.run(f'CREATE TABLE t (id INT PRIMARY KEY, "at" {kind or database.timestamp}, v INT)')
    insert(database, stamps)


def insert(database, stamps):
    for key, stamp in stamps.items():
        database.run(f"""INSERT INTO t VALUES ({key}, {f"'{stamp}'" if stamp else "NULL"}, 0)""")


def read_count(result):
    return result.report["records"]["read"]


def test_each_kind_of_window_reads_its_rows(database, tables):
    create(database, STAMPS | {5: None})
    day = "2026-01-08"
    for window, flags, ids in [
        ({}, [], [1, 2, 3, 4, 5]),
        ({"start": day}, [], [2, 3, 4]),
        ({"start": day, "start_inclusive": False}, [], [3, 4]),
        ({"end": day}, [], [1]),
        ({"end": day, "end_inclusive": True}, [], [1, 2]),
        (
            {"start": day, "interval": "7D", "start_inclusive": False, "end_inclusive": True},
            [],
            [2, 3],
        ),
        ({"start": "2026-01-08T08:00:00+02:00"}, [], [3, 4]),
        ({"not_equals": STAMPS[3]}, [], [1, 2, 4]),
        ({}, ["--after", day, "--before", "2026-01-08T06:00"], [2]),
        ({"start": day}, ["--before", "2026-01-15", "--time-column", "v"], [2, 3]),
        (None, ["--after", "2026-01-09", "--time-column", "at"], [4]),
    ]:
        tables.map_rows(time_filter=None if window is None else {"column": "at"} | window)
        tables.run("plan", "--connection", tables.url, "--records", "read.jsonl", *flags)
        lines = (tables.folder / "read.jsonl").read_text().splitlines()
        positions = sorted(json.loads(line)["position"] for line in lines)
        assert positions == [f"t[id]:{key}" for key in ids], (window, flags)


@pytest.mark.databases("sqlite")
def test_sqlite_compares_times_however_they_are_written(database, tables):
    spellings = ["2026-01-08T05:00:00", "2026-01-08 08:00:00+02:00", "1767852000", "1767851999"]
    create(database, dict(enumerate(spellings)))
    tables.map_rows(time_filter={"column": "at", "start": "2026-01-08T06:00:00"})
    tables.read("load")
    assert tables.ids() == [1, 2]


@pytest.mark.databases("sqlite")
def test_a_read_that_falls_short_never_prunes(database, tables):
    create(database)
    tables.map_rows(time_filter={"column": "at"})
    tables.read("load")
    database.run("DELETE FROM t WHERE id = 3")
    window = "{column: at, start: 2026-01-08}"
    tables.write("window.yaml", f"- {{connector: c, time_filter: {window}}}")
    tables.write("filter.yaml", "- {connector: c, filters: [['>', 1, id]]}")
    for flags, cause in [
        (["--after", "2026-01-08"], "reads a time window"),
        (["--patch", "window.yaml"], "reads a time window"),
        (["--patch", "filter.yaml"], "is patched"),
    ]:
        since = f"since the connector 'c' {cause}"
        assert (
            f"cannot prune 'rows', {since}" in tables.read("sync", "--prune", *flags, code=5).stderr
        )
        assert (
            f"cannot rebuild 'rows', {since}"
            in tables.read("load", "--rebuild", *flags, code=5).stderr
        )
        result = tables.read("load", *flags)
        assert result.report["warnings"] == [
            f"kept the owners of 'rows' that were not seen, {since}"
        ]
        assert (read_count(result), tables.ids()) == (2, [1, 2, 3, 4])

    tables.write("nothing.yaml", "- {connector: c}")
    tables.read("sync", "--prune", "--patch", "nothing.yaml")
    assert tables.ids() == [1, 2, 4]


@pytest.mark.databases("sqlite")
def test_a_range_that_limits_nothing_says_so(database, tables):
    create(database)
    tables.map_rows()
    result = tables.read("load", "--after", "2026-01-08")
    assert (read_count(result), "limit nothing" in result.stderr) == (4, True)
    assert "--after must be a date" in tables.read("load", "--after", "yesterday", code=2).stderr
    tables.read("load", "--after", "2026-01-09", "--before", "2026-01-08", code=2)


@pytest.mark.parametrize("sync", [{"key": ["shop", "no"]}, {"owns": "Order"}], ids=["key", "owns"])
def test_a_window_reads_all_rows_of_each_owner_that_it_touches(database, tables, sync):
    database.run(
        'CREATE TABLE t (line INT PRIMARY KEY, shop INT, "no" INT, sku INT, '
        f'"at" {database.timestamp})',
        "INSERT INTO t VALUES (1, 1, 1, 10, '2026-01-01'), (2, 1, 1, 11, '2026-01-01'), "
        "(3, 1, 2, 10, '2026-01-01'), (4, 2, 1, 10, '2026-01-01')",
    )
    edge = {"source": "Order", "target": "Item", "relation": "has"}
    owned = {"edges": [edge]} if "owns" in sync else {}
    tables.describe(
        [
            {"name": "Order", "identity": ["shop", "no"], "properties": ["sync_hash"] * len(owned)},
            {"name": "Item", "identity": ["sku"]},
        ],
        [
            {
                "name": "t",
                "sync": sync | owned,
                "pipeline": [{"vertex": "Order"}, {"vertex": "Item"}],
            }
        ],
        [{"resource_name": "t", "table": "t", "time_filter": {"column": "at"}}],
        [edge],
    )
    tables.read("load")
    database.run("""UPDATE t SET sku = 12, "at" = '2026-01-09' WHERE line = 2""")
    assert tables.read("sync", "--after", "2026-01-08").outcomes == {"applied": 2}
    assert tables.dump() == tables.fresh()
    assert read_count(tables.read("upsert", "--after", "2026-01-08")) == 1

    database.run(
        "INSERT INTO t VALUES (5, 1, NULL, 10, '2026-01-09'), (6, NULL, 1, 10, '2026-01-01')"
    )
    result = tables.read("sync", "--after", "2026-01-08", code=3)
    assert (read_count(result), result.outcomes["invalid"]) == (3, 1)


def test_a_cursor_loses_no_row_that_shares_its_stamp_or_has_none(database, tables):
    create(database)
    tables.map_rows("v", time_filter=CURSOR)
    assert tables.read("sync").outcomes == {"applied": 4}
    again = tables.read("sync")
    assert (again.outcomes, again.report["epoch"]) == ({"unchanged": 1}, 1)
    insert(database, {5: STAMPS[4], 6: None, 7: "2026-01-16 00:00:00"})
    assert tables.read("sync").outcomes == {"unchanged": 1, "applied": 3}
    assert tables.read("sync").outcomes == {"unchanged": 2}
    assert tables.dump() == tables.fresh()


@pytest.mark.databases("postgresql", "mariadb")
def test_a_row_that_commits_late_is_read_within_the_overlap(database, tables):
    create(database, {0: "2026-01-08 09:00:00"})
    tables.map_rows(time_filter=CURSOR | {"overlap": "5min"})
    with closing(database.connect()) as slow:
        slow.cursor().execute("BEGIN")
        slow.cursor().execute("INSERT INTO t VALUES (1, '2026-01-08 10:00:00', 0)")
        insert(database, {2: "2026-01-08 10:01:00"})
        tables.read("sync")
        assert tables.ids() == [0, 2]
        slow.cursor().execute("COMMIT")
    insert(database, {3: "2026-01-08 09:55:59"})
    assert tables.read("sync").outcomes == {"applied": 1, "unchanged": 1}
    assert tables.ids() == [0, 1, 2]
    assert tables.read("sync", "--full").outcomes == {"applied": 1, "unchanged": 3}


# The servers themselves are set to UTC+2.
@pytest.mark.parametrize("zone", ["EET-2", "PST8"])
def test_a_cursor_stays_in_the_time_of_its_column(database, tables, zone):
    zoned = {"postgresql": ["TIMESTAMPTZ"], "mariadb": ["TIMESTAMP NULL"], "sqlite": []}
    for at, kind in enumerate([database.timestamp, *zoned[database.kind]]):
        database.run("DROP TABLE IF EXISTS t")
        create(database, {1: "2026-01-08 09:30:00", 2: "2026-01-08 10:00:00"}, kind)
        tables.map_rows(time_filter=CURSOR)
        tables.read("sync", "--full", TZ=zone, PGTZ=zone)
        insert(database, {10 + at: "2026-01-08 10:30:00"})
        assert tables.read("sync", TZ=zone, PGTZ=zone).outcomes == {"unchanged": 1, "applied": 1}


def test_a_stamp_in_the_future_does_not_move_the_cursor(database, tables):
    create(database, {1: "2020-01-01 00:00:00", 2: "2020-01-02 00:00:00", 9: "2999-01-01 00:00:00"})
    tables.map_rows(time_filter=CURSOR)
    tables.read("sync")
    insert(database, {3: "2020-01-03 00:00:00"})
    assert tables.read("sync").outcomes == {"unchanged": 2, "applied": 1}


def test_a_cursor_may_count(database, tables):
    create(database)
    tables.map_rows(time_filter={"column": "id", "cursor": True})
    tables.read("sync")
    insert(database, {10: None})
    assert tables.read("sync").outcomes == {"unchanged": 1, "applied": 1}
    tables.map_rows(time_filter={"column": "id", "cursor": True, "overlap": "1h"})
    assert "tell no unit for 'overlap'" in tables.read("sync", code=4).stderr


@pytest.mark.databases("sqlite")
def test_a_cursor_moves_only_with_a_commit_of_all_that_it_passed(database, tables):
    create(database)
    tables.map_rows({"name": "v", "type": "INT"}, time_filter=CURSOR)
    tables.read("sync")
    insert(database, {5: "2026-01-16 00:00:00", 6: "2026-01-17 00:00:00"})
    tables.write("patch.yaml", "- {connector: c, filters: [['==', 6, id]]}")
    database.run("UPDATE t SET v = 'bad' WHERE id = 6")
    tables.read("sync", "--max-rejects", 0, code=5)
    database.run("UPDATE t SET v = 0")
    tables.read("plan")
    assert read_count(tables.read("sync", "--after", "2026-01-17")) == 1
    assert read_count(tables.read("sync", "--patch", "patch.yaml")) == 1
    assert tables.read("sync").outcomes == {"unchanged": 2, "applied": 1}


@pytest.mark.databases("sqlite")
def test_only_a_full_read_prunes_behind_a_cursor(database, tables):
    create(database)
    tables.map_rows(time_filter=CURSOR)
    tables.read("sync", "--prune")
    database.run("DELETE FROM t WHERE id = 1")
    assert "reads from its cursor on" in tables.read("sync", "--prune", code=5).stderr
    tables.read("load")
    assert tables.ids() == [1, 2, 3, 4]
    tables.read("sync", "--prune", "--full")
    assert tables.ids() == [2, 3, 4]
    assert read_count(tables.read("load", "--rebuild")) == 3


@pytest.mark.databases("sqlite")
def test_a_cursor_belongs_to_its_database_and_its_mapping(database, tables):
    create(database)
    tables.map_rows(time_filter=CURSOR)
    tables.read("sync")
    tables.map_rows("v", time_filter=CURSOR)
    assert tables.read("sync").outcomes == {"applied": 4}
    tables.write("copy.db", database.path.read_bytes())
    assert read_count(tables.run("sync", "--connection", "sqlite:copy.db")) == 4


@pytest.mark.databases("sqlite")
def test_a_sync_reads_again_what_an_upsert_or_a_file_changed_behind_its_cursor(database, tables):
    create(database)
    tables.map_rows("v", time_filter=CURSOR)
    tables.read("sync")
    database.run("""UPDATE t SET v = NULL, "at" = '2026-01-16 00:00:00' WHERE id = 1""")
    insert(database, {5: "2026-01-17 00:00:00"})
    tables.read("upsert")
    assert read_count(tables.read("upsert")) == 1
    tables.read("sync")
    assert tables.dump() == tables.fresh()

    tables.write("other.jsonl", '{"id": 9}\n')
    tables.run("load", "--input", "rows=other.jsonl")
    tables.read("load")
    assert tables.dump() == tables.fresh()


@pytest.mark.databases("sqlite")
def test_a_reject_stays_listed_while_the_cursor_passes_over_its_row(database, tables):
    create(database)
    database.run("UPDATE t SET v = 'bad' WHERE id = 1")
    tables.map_rows({"name": "v", "type": "INT"}, time_filter=CURSOR)
    tables.read("sync", code=3)
    tables.read("sync")
    assert [reject["field"] for reject in tables.rejects()] == ["v"]
    database.run("""UPDATE t SET v = 1, "at" = '2026-01-16 00:00:00' WHERE id = 1""")
    tables.read("sync")
    assert tables.rejects() == []
