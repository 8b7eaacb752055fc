"""`follow` straight from PostgreSQL: its snapshot, its values, its slot and what it refuses."""

import json
import re
from contextlib import closing

import pytest

from conftest import PASSWORD
from harness import busy_shop
from harness.busy_shop import TOTAL, BusyShop
from harness.column_types import TYPES
from harness.databases import Tables
from harness.following import FollowedPostgres, Notes, values
from servers import HOST, PostgreSQL

pytestmark = [pytest.mark.server, pytest.mark.xdist_group("postgresql")]


def test_the_snapshot_and_the_stream_meet_among_concurrent_writers(source, reference, follow):
    shop = BusyShop(source, seed=2)
    reference.write(reference.manifest, busy_shop.MANIFEST.read_text())
    totals = set()

    def has_accounts():
        balances = values(reference.target, "Account", "balance")
        totals.update([sum(balances.values())] if balances else [])
        return bool(balances)

    with shop.writing():
        follower = follow(reference, source.url)
        follower.wait_until(lambda: has_accounts() and shop.has_done_everything(times=1))
    shop.catch_up(follower)
    assert totals == {TOTAL}
    assert reference.graph().lines() == shop.graph().lines()


def test_a_transaction_that_is_open_at_the_start_is_not_missed(source, notes, follow):
    with closing(source.connect()) as writer:
        writer.execute("BEGIN; INSERT INTO t VALUES (3, 'c'); DELETE FROM t WHERE id = 1")
        follower = follow(notes, source.url)
        waiting = "SELECT 1 FROM pg_stat_activity WHERE wait_event_type = 'Lock'"
        follower.wait_until(lambda: source.run(waiting))
        writer.execute("COMMIT")
    follower.wait_for("Row", "note", {2: "b", 3: "c"})


def test_a_first_snapshot_removes_what_went_since_a_load(source, notes):
    notes.read("load")
    source.run("DELETE FROM t WHERE id = 1", "INSERT INTO t VALUES (3, 'c')")
    notes.catch_up()
    assert notes.notes() == {2: "b", 3: "c"}


MORE_TYPES = [
    ("SMALLINT", "-32768", -32768),
    ("NUMERIC", "7", 7),
    ("CHAR(4)", "'ab'", "ab  "),
    ("TEXT", "''", ""),
    ("TEXT", "'__debezium_unavailable_value'", "__debezium_unavailable_value"),
    ("UUID", "'00000000-0000-4000-8000-00000000000A'", "00000000-0000-4000-8000-00000000000a"),
    ("TIME", "'06:00:00.25'", "06:00:00.25"),
    ("INET", "'10.0.0.0/8'", "10.0.0.0/8"),
    ("INT4RANGE", "'[1,3]'", "[1,4)"),
    ("mood", "'glad'", "glad"),
    ("mood[]", "'{glad}'", ["glad"]),
    ("age", "7", 7),
    ("DATE[]", "'{2026-01-08}'", ["2026-01-08"]),
    ("BOOLEAN[]", "'{t,f}'", [True, False]),
]


def test_each_column_type_comes_as_in_a_load(source, tmp_path):
    types = TYPES["all"] + TYPES["postgresql"] + MORE_TYPES
    cases = {f"v{at}": case for at, case in enumerate(types)}
    columns = ", ".join(f"{name} {case[0]}" for name, case in cases.items())
    row = ", ".join(case[1] for case in cases.values())
    source.run(
        "CREATE TYPE mood AS ENUM ('glad')",
        "CREATE DOMAIN age AS INT",
        f"CREATE TABLE t (id INT PRIMARY KEY, {columns})",
        f"INSERT INTO t VALUES (1, {row})",
    )
    tables = Tables(tmp_path / "tables", source)
    tables.map_rows(*cases)
    tables.catch_up()
    source.run(
        f"INSERT INTO t VALUES (2, {row}), (3, {row})",
        "UPDATE t SET id = 4 WHERE id = 3",
        "INSERT INTO t (id) VALUES (5)",
    )
    tables.catch_up()
    expected = {name: case[2] for name, case in cases.items()}
    # As JSON, so that 1, 1.0 and true differ.
    found = json.dumps(tables.rows(), sort_keys=True, indent=0)
    wanted = {1: expected, 2: expected, 4: expected, 5: {}}
    assert found == json.dumps(wanted, sort_keys=True, indent=0)
    assert tables.dump() == tables.fresh()
    assert tables.read("load").outcomes == {"unchanged": 4}


def test_added_and_dropped_columns_are_noticed(source, notes, follow):
    notes.map_rows("note", "city")
    follower = notes.followed(follow)
    source.run(
        "ALTER TABLE t ADD unmapped INT, ADD city TEXT",
        "INSERT INTO t VALUES (3, 'c', 0, 'Oslo')",
    )
    follower.wait_for("Row", "city", {3: "Oslo"})
    # The columns that follow move up.
    source.run("ALTER TABLE t DROP note", "UPDATE t SET city = 'Lima'")
    follower.wait_for("Row", "city", dict.fromkeys([1, 2, 3], "Lima"))
    assert notes.notes() == {}
    assert notes.dump() == notes.fresh()


def test_an_idle_slot_keeps_moving_but_passes_no_open_transaction(source, notes, follow):
    follower = notes.followed(follow)
    with closing(source.connect()) as writer, closing(source.connect("template1")) as other:
        writer.execute("BEGIN; INSERT INTO t VALUES (3, 'c')")
        for _ in range(2):
            other.execute(
                "CREATE TABLE noise AS SELECT generate_series(1, 20000); DROP TABLE noise"
            )
            [(end,)] = source.run("SELECT pg_current_wal_lsn()")
            passed = f"SELECT 1 FROM pg_replication_slots WHERE confirmed_flush_lsn >= '{end}'"
            follower.wait_until(lambda: source.run(passed))  # noqa: B023
        follower.close()
        writer.execute("COMMIT")
    source.wait_for_idle_slots()
    notes.catch_up()
    assert notes.notes() == {1: "a", 2: "b", 3: "c"}


@pytest.mark.parametrize("flags", [[], ["--slot", "mine"]], ids=["default", "named"])
def test_drop_slot_leaves_nothing_in_the_server(source, notes, flags):
    source.run("SELECT pg_create_logical_replication_slot('theirs', 'pgoutput')")
    source.run("CREATE PUBLICATION theirs")
    notes.catch_up(*flags)
    [own] = set(source.slots()) - {"theirs"}
    assert own == "mine" or not flags
    notes.run("drop-slot", "--events", source.url, *flags)
    assert (source.slots(), source.publications()) == (["theirs"], ["theirs"])
    assert notes.notes() == {1: "a", 2: "b"}


@pytest.mark.parametrize(
    "loss",
    [
        "SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots",
        "SELECT pg_replication_slot_advance(slot_name, pg_current_wal_lsn())"
        " FROM pg_replication_slots",
    ],
    ids=["dropped", "advanced"],
)
def test_a_slot_that_lost_changes_is_refused_until_a_load(source, notes, loss):
    notes.catch_up()
    source.run("DELETE FROM t WHERE id = 1", "INSERT INTO t VALUES (3, 'c')")
    source.wait_for_idle_slots()
    source.run(loss)
    for _ in range(2):
        assert re.search(r"\bload\b", notes.catch_up(code=5).stderr)
    assert notes.notes() == {1: "a", 2: "b"}
    notes.read("load")
    source.run("DELETE FROM t WHERE id = 2")
    notes.catch_up()
    assert notes.notes() == {3: "c"}
    source.run("INSERT INTO t VALUES (4, 'd')")
    notes.catch_up()
    assert notes.notes() == {3: "c", 4: "d"}


@pytest.mark.parametrize(
    "change",
    [
        "DROP CONSTRAINT t_pkey",
        "REPLICA IDENTITY NOTHING",
        "DROP CONSTRAINT t_pkey, ADD PRIMARY KEY (id) DEFERRABLE",
    ],
    ids=["no key", "nothing", "deferrable key"],
)
def test_a_table_without_a_replica_identity_is_refused_unharmed(source, notes, change):
    source.run(f"ALTER TABLE t {change}")
    assert "REPLICA IDENTITY FULL" in notes.catch_up(code=4).stderr
    assert source.slots() == []
    # It would fail if the table had been published.
    source.run("UPDATE t SET note = 'z' WHERE id = 1", "ALTER TABLE t REPLICA IDENTITY FULL")
    notes.catch_up()
    source.run("UPDATE t SET id = 3 WHERE id = 2")
    notes.catch_up()
    assert notes.notes() == {1: "z", 3: "b"}


@pytest.fixture
def guest(source):
    """The URL of a user who may only log in and read."""
    source.run("CREATE ROLE guest LOGIN PASSWORD 'guests-secret'")
    source.run("GRANT USAGE ON SCHEMA public TO guest")
    yield f"postgresql://guest:guests-secret@{HOST}:{source.server.port}/{source.name}"
    source.run("DROP OWNED BY guest CASCADE", "DROP ROLE guest")


def test_each_missing_right_is_named(source, notes, guest):
    notes.url = guest
    source.run("GRANT SELECT ON t TO guest")
    for words, remedy in (
        ("REPLICATION", "ALTER ROLE guest REPLICATION"),
        ("PUBLICATION", "GRANT CREATE ON DATABASE postgres TO guest; ALTER TABLE t OWNER TO guest"),
    ):
        message = notes.catch_up(code=4).stderr
        assert words in message
        assert "guests-secret" not in message
        assert source.slots() == []
        source.run(remedy)
    notes.catch_up()
    assert notes.notes() == {1: "a", 2: "b"}


def test_a_wrong_wal_level_is_named_and_restarts_are_survived(make_server, tmp_path, follow):
    with make_server(PostgreSQL, password=PASSWORD) as server:
        source = FollowedPostgres(server)
        notes = Notes(tmp_path, source)
        message = notes.catch_up(code=4).stderr
        assert "wal_level" in message
        assert "logical" in message
        source.run("ALTER SYSTEM SET wal_level = logical")
        server.restart()
        source.reconnect()

        follower = notes.followed(follow)
        # A crash moves the slot back, so these come again.
        source.run("INSERT INTO t VALUES (3, 'c')", "UPDATE t SET id = 4 WHERE id = 1")
        follower.wait_for("Row", "note", {2: "b", 3: "c", 4: "a"})
        server.restart()
        source.reconnect()
        source.run("DELETE FROM t WHERE id = 2")
        follower.wait_for("Row", "note", {3: "c", 4: "a"})
        follower.terminate()
        source.close()
