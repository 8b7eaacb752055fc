"""What PostgreSQL's log does not tell: `follow` must read the tables anew, refuse, or warn."""

import shutil
import subprocess

import pytest

from conftest import PASSWORD
from harness.databases import Tables
from harness.following import FollowedPostgres, Notes, values
from servers import PostgreSQL

pytestmark = [pytest.mark.server, pytest.mark.xdist_group("postgresql")]


def stored(source, table="t"):
    return dict(source.run(f"SELECT id, note FROM {table} WHERE note IS NOT NULL"))


def catch_up(project, *flags, code=0):
    return project.catch_up(*flags, idle=0, code=code)


@pytest.fixture
def parts(source, tmp_path):
    """Most of its rows are in the partition `low`, so their loss is over --max-delete."""
    source.run(
        "CREATE TABLE t (id INT PRIMARY KEY, note TEXT) PARTITION BY RANGE (id)",
        "CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (200)",
        "CREATE TABLE high PARTITION OF t FOR VALUES FROM (200) TO (300)",
        "INSERT INTO t SELECT n, 'a' FROM generate_series(1, 210) n",
    )
    project = Tables(tmp_path / "parts", source)
    project.map_rows("note")
    catch_up(project)
    return project


@pytest.mark.parametrize(
    "change",
    [
        "TRUNCATE low",
        "TRUNCATE t",
        "ALTER TABLE t DETACH PARTITION low",
        "CREATE TABLE more (LIKE t); INSERT INTO more VALUES (300, 'z');"
        "ALTER TABLE t ATTACH PARTITION more DEFAULT",
        "ALTER TABLE t DROP note, ADD note TEXT DEFAULT 'z'",
    ],
    ids=["truncated", "all truncated", "detached", "attached", "column replaced"],
)
def test_a_change_that_sends_no_rows_is_noticed(source, parts, change):
    source.run(change)
    catch_up(parts)
    assert values(parts.target, "Row", "note") == stored(source)


def test_a_dropped_partition_is_noticed_while_it_runs(source, parts, follow):
    follower = follow(parts, source.url)
    source.run("UPDATE t SET note = 'b' WHERE id = 200")
    follower.wait_for("Row", "note", stored(source))
    source.run("DROP TABLE low")
    follower.wait_for("Row", "note", stored(source))


def test_a_new_and_empty_partition_costs_no_snapshot(source, parts):
    source.run("CREATE TABLE more PARTITION OF t DEFAULT")
    assert catch_up(parts).outcomes == {}
    source.run("INSERT INTO t VALUES (300, 'z')")
    assert catch_up(parts).outcomes == {"applied": 1}


def test_a_truncate_spares_the_rows_of_a_resources_other_table(source, notes):
    source.run("CREATE TABLE u (LIKE t INCLUDING ALL)", "INSERT INTO u VALUES (3, 'c')")
    notes.describe(
        [{"name": "Row", "identity": ["id"], "properties": ["note"]}],
        [{"name": "rows", "sync": {"key": ["id"]}, "pipeline": [{"vertex": "Row"}]}],
        [{"resource_name": "rows", "table_name": table} for table in "tu"],
    )
    catch_up(notes)
    source.run("TRUNCATE t")
    catch_up(notes)
    assert notes.notes() == {3: "c"}


def test_large_values_follow_keys_that_changed_before_a_load(source, notes):
    source.run(
        "ALTER TABLE t ALTER note SET STORAGE EXTERNAL", "UPDATE t SET note = repeat(note, 5000)"
    )
    catch_up(notes)
    swap = [f"UPDATE t SET id = {new} WHERE id = {old}" for old, new in ((1, 9), (2, 1), (9, 2))]
    source.run(*swap)
    notes.read("load")
    catch_up(notes)
    assert notes.notes() == {1: "b" * 5000, 2: "a" * 5000}
    source.run(*swap)
    assert "anew" not in catch_up(notes).stderr
    assert notes.notes() == {1: "a" * 5000, 2: "b" * 5000}


def test_changes_made_while_a_table_was_unpublished_are_not_lost(source, notes):
    catch_up(notes, "--slot", "mine")
    source.run(
        "ALTER PUBLICATION mine DROP TABLE t",
        "UPDATE t SET note = 'z'",
        "ALTER PUBLICATION mine ADD TABLE t",
    )
    catch_up(notes)
    assert notes.notes() == {1: "z", 2: "z"}


@pytest.mark.parametrize("published", ["u", "t (id)"], ids=["another table", "too few columns"])
def test_anothers_publication_is_never_replaced_or_dropped(source, notes, published):
    source.run("CREATE TABLE u (id INT)", f"CREATE PUBLICATION theirs FOR TABLE {published}")
    listing = "SELECT oid FROM pg_publication_rel"
    before = source.run(listing)
    assert "--slot" in catch_up(notes, "--slot", "theirs", code=4).stderr
    assert source.run(listing) == before
    source.run("ALTER PUBLICATION theirs SET TABLE t, u")
    catch_up(notes, "--slot", "theirs")
    assert notes.notes() == {1: "a", 2: "b"}
    notes.run("drop-slot", "--events", source.url)
    assert (source.slots(), source.publications()) == ([], ["theirs"])


def test_a_key_that_rows_may_share_gets_a_warning(source, notes):
    source.run("ALTER TABLE t DROP CONSTRAINT t_pkey, ADD PRIMARY KEY (id, note)")
    [warning] = catch_up(notes).report["warnings"]
    assert "no unique index" in warning
    source.run("CREATE UNIQUE INDEX ON t (id)")
    assert catch_up(notes).report["warnings"] == []


def test_a_server_that_is_put_back_to_a_backup_is_refused(make_server, tmp_path):
    with make_server(PostgreSQL, password=PASSWORD, settings={"wal_level": "logical"}) as server:
        source = FollowedPostgres(server)
        notes = Notes(tmp_path, source)
        catch_up(notes)
        data, backup = server.folder / "data", server.folder / "backup"
        server.kill()
        subprocess.run(["cp", "-a", data, backup], check=True)
        server.restart()
        source.reconnect()
        source.run("SELECT pg_switch_wal()", "DELETE FROM t WHERE id = 1")
        catch_up(notes)
        server.kill()
        shutil.rmtree(data)
        backup.rename(data)
        server.restart()
        source.reconnect()
        assert "`load`" in catch_up(notes, code=5).stderr
        notes.read("load")
        catch_up(notes)
        assert notes.notes() == {1: "a", 2: "b"}
        source.close()
