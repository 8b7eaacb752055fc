"""A `follow` of PostgreSQL that keeps running: cuts, an absent target, signals, memory, metrics."""

import json
import re
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

import pytest

from harness.following import repeating, values
from harness.sanitizers import bounds_cost
from servers import HOST, free_port
from servers.relay import Relay

pytestmark = pytest.mark.server
on_one_worker = pytest.mark.xdist_group("postgresql")


def insert_many(source, count, note="'n' || n"):
    source.run(f"INSERT INTO t SELECT n, {note} FROM generate_series(3, {count + 2}) n")


def stored(source):
    return dict(source.run("SELECT id, note FROM t"))


@on_one_worker
@pytest.mark.parametrize("moment", ["snapshot", "stream"])
def test_a_connection_that_is_cut_inside_a_transaction_is_made_again(source, notes, follow, moment):
    counts = set()
    with (
        Relay(source.server.port, recovers=True) as relay,
        repeating(lambda: counts.add(len(notes.notes()))),
    ):
        notes.url = source.server.url(port=relay.port)
        follower = notes.followed(follow) if moment == "stream" else None
        relay.cut(after_bytes=100_000)
        insert_many(source, 2000, "repeat('x', 100)")
        follower = follower or follow(notes, notes.url)
        follower.wait_for("Row", "note", stored(source))
        assert relay.is_cut
    assert counts <= {0, 2, 2002}
    follower.terminate()


@on_one_worker
def test_a_connection_that_the_server_ends_is_made_again(source, notes, follow):
    follower = notes.followed(follow)
    end = "SELECT pg_terminate_backend(active_pid) FROM pg_replication_slots WHERE active"
    follower.wait_until(lambda: source.run(end))
    source.run("DELETE FROM t WHERE id = 1")
    follower.wait_for("Row", "note", {2: "b"})


@pytest.mark.targets("falkordb", "neo4j")
def test_an_absent_target_is_waited_for(source, notes, target, follow):
    notes.target = target
    with Relay(target.server.port) as relay:
        target.url = target.server.url(port=relay.port)
        follower = notes.followed(follow)
        relay.cut()
        follower.wait_until(lambda: relay.is_cut)
        source.run("UPDATE t SET id = 0 WHERE id = 1")
        follower.wait_until(lambda: relay.refusals >= 2)
        insert_many(source, 100)
        follower.wait_until(lambda: relay.refusals >= 5)
        assert values(target, "Row", "note") == {1: "a", 2: "b"}
        relay.mend()
        follower.wait_for("Row", "note", stored(source))
        follower.terminate()
        assert notes.dump() == notes.fresh()


@on_one_worker
def test_sigterm_finishes_the_epoch_and_writes_the_report(source, notes, follow):
    follower = notes.followed(follow, "--report", "report.json")
    insert_many(source, 5000)
    follower.terminate()
    count = len(notes.notes())
    assert count in (2, 5002)
    assert json.loads((notes.folder / "report.json").read_text())["vertices"]["created"] == count
    notes.run("verify")
    source.wait_for_idle_slots()
    notes.catch_up()
    assert notes.notes() == stored(source)


@on_one_worker
@pytest.mark.slow
@bounds_cost
def test_a_transaction_larger_than_memory_lands_whole(source, notes, follow):
    def peak_bytes():
        status = Path(f"/proc/{follower.process.pid}/status").read_text()
        return int(re.search(r"VmHWM:\s*(\d+) kB", status)[1]) << 10

    def count():
        counts.add(notes.target.count_vertices("Row"))
        return max(counts)

    rows, row_bytes = 10_000, 12_800
    counts = set()
    follower = notes.followed(follow, "--memory-limit", "8MiB")
    before = peak_bytes()
    insert_many(source, rows, f"repeat(md5(n::text), {row_bytes // 32})")
    follower.wait_until(lambda: count() > 2)
    assert counts <= {2, rows + 2}
    assert peak_bytes() - before < rows * row_bytes
    whole = "SELECT count(*) FROM Row WHERE length(note) = ?"
    assert notes.target.query(whole, row_bytes) == [(rows,)]


def read_metrics(port):
    with closing(HTTPConnection(HOST, port, timeout=30)) as client:
        client.request("GET", "/metrics")
        reply = client.getresponse()
        assert reply.status == 200
        assert reply.headers["Content-Type"].startswith("text/plain")
        lines = reply.read().decode().splitlines()
    samples = [line.rpartition(" ") for line in lines if not line.startswith("#")]
    return {name: float(value) for name, _, value in samples}


@on_one_worker
def test_metrics_give_the_counts_the_epoch_and_the_position(source, notes, follow):
    def records(outcome):
        return read_metrics(port).get(f'reknit_records_total{{outcome="{outcome}"}}')

    def position(metrics):
        [name] = [name for name in metrics if name.startswith('reknit_position_info{position="')]
        return name

    port = free_port()
    notes.map_rows({"name": "note", "enum": ["a", "b", "c"]})
    follower = notes.followed(follow, "--metrics", f"{HOST}:{port}")
    follower.wait_until(lambda: records("applied") == 2)
    before = read_metrics(port)
    source.run("INSERT INTO t VALUES (3, 'c'), (4, 'unlisted'); UPDATE t SET id = 1 WHERE id = 1")
    outcomes = ("applied", "invalid", "unchanged")
    follower.wait_until(lambda: [records(outcome) for outcome in outcomes] == [3, 1, 1])
    after = read_metrics(port)
    assert after["reknit_epoch"] > before["reknit_epoch"]
    assert after["reknit_epoch"] == notes.target.checkpoint()[0][1]
    assert position(after) != position(before)
    assert after["reknit_lag_seconds"] >= 0
    assert after["reknit_events_per_second"] >= 0


@on_one_worker
def test_sigterm_exits_0_whatever_was_rejected(source, notes, follow):
    notes.map_rows({"name": "note", "enum": ["a", "b"]})
    follower = notes.followed(follow)
    source.run("INSERT INTO t VALUES (3, 'unlisted'), (4, 'a')")
    follower.wait_for("Row", "note", {1: "a", 2: "b", 4: "a"})
    follower.terminate()
    assert "1 invalid" in follower.stderr


@on_one_worker
def test_metrics_tell_when_the_source_is_away(source, notes, follow):
    port = free_port()
    with Relay(source.server.port) as relay:
        notes.url = source.server.url(port=relay.port)
        follower = notes.followed(follow, "--metrics", f"{HOST}:{port}")
        follower.wait_until(lambda: read_metrics(port)["reknit_streaming"] == 1)
        relay.cut()
        follower.wait_until(lambda: read_metrics(port)["reknit_streaming"] == 0)
        relay.mend()
        follower.wait_until(lambda: read_metrics(port)["reknit_streaming"] == 1)
