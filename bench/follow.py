"""Times `follow`: catching up beside a load of the same rows, its delay, and its memory."""

import secrets
import statistics
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psycopg

from bench.follower import Follower
from bench.rows import Row, Samples, Series
from bench.running import Failed, Run, empty_store, reknit
from bench.table import MANIFEST, ROWS, TABLE, order_counts
from bench.targets import Target
from tests.servers import PostgreSQL

LOAD_GOAL = 3.0  # Catching up into SQLite takes at most this many loads.
DELAY_GOAL_MS = 100  # The 99th percentile, into SQLite.
MEMORY_GOAL = 1.25  # Level: ten times the events take at most this much more.
MEMORY_LIMIT = "64MiB"  # Memory may grow up to the limit, so both runs must be able to reach it.
RATE = 1000  # Transactions a second.
WARM_UP_S = 2
STEADY_S = 10
EVENTS = 1_000_000
TRANSACTION_ROWS = 100  # In the backlog.
SERVER_SHARE = 10  # A server gets one in this many events.
EVENT = """json_build_object('before', NULL, 'after', orders, 'op', 'c',
    'source', json_build_object('ts_ms', 1735689600000 + id, 'db', 'shop', 'table', 'orders'))"""


@dataclass
class Source:
    url: str
    sql: psycopg.Connection[tuple[object, ...]]

    def insert(self, count: int) -> None:
        for first in range(1, count + 1, TRANSACTION_ROWS):
            last = min(count, first + TRANSACTION_ROWS - 1)
            self.sql.execute(ROWS.format(first=first, last=last))
        self.sql.execute("CHECKPOINT")

    def write_lines(self, path: Path, expression: str, count: int) -> Path:
        rows = f"SELECT {expression} FROM orders WHERE id <= {count} ORDER BY id"
        with open(path, "wb") as file, self.sql.cursor().copy(f"COPY ({rows}) TO STDOUT") as copy:
            file.writelines(copy)
        return path


@contextmanager
def empty_table() -> Iterator[Source]:
    settings = {"wal_level": "logical", "autovacuum": "off"}
    with (
        PostgreSQL(password=secrets.token_hex(8), settings=settings) as server,
        psycopg.connect(server.url(), autocommit=True) as connection,
    ):
        connection.execute(TABLE)
        yield Source(server.url(), connection)


def time_load(run: Run, count: int, *flags: str) -> Series:
    name, samples = "a load of the same rows", Samples()
    with empty_store("sqlite", run) as store:
        with samples.timing(name):
            reknit("load", MANIFEST, *store.flags, *flags)
        store.require_counts(name, order_counts(count))
    return samples[name]


def follow_file(run: Run, path: Path, count: int, *flags: str) -> Follower:
    with empty_store("sqlite", run) as store:
        with Follower([str(MANIFEST), *store.flags, "--events", str(path), *flags]) as follower:
            follower.wait()
        store.require_counts("follow", order_counts(count))
    return follower


def measure_delays(
    source: Source, target: Target, known: int, seconds: int
) -> tuple[list[float], float]:
    """Milliseconds from sending each one-row transaction until a reader has it; and their rate."""
    first, count = known + 1, RATE * (WARM_UP_S + seconds)
    sent: list[float] = []
    seen: list[float] = []

    def write() -> None:
        started = time.perf_counter()
        for number in range(count):
            time.sleep(max(0, started + number / RATE - time.perf_counter()))
            sent.append(time.perf_counter())
            source.sql.execute(ROWS.format(first=first + number, last=first + number))

    writer = threading.Thread(target=write, daemon=True)
    begun = time.perf_counter()
    writer.start()
    while len(seen) < count:
        time.sleep(0.002)
        newest = target.newest("Order", known)
        seen += [time.perf_counter()] * (newest - known)
        known = newest
        if time.perf_counter() - (seen[-1] if seen else begun) > 120:
            raise Failed("the graph has stopped following")
    writer.join()
    delays = [1000 * (end - start) for start, end in zip(sent, seen, strict=True)]
    return delays[RATE * WARM_UP_S :], (count - 1) / (sent[-1] - sent[0])


def file_rows(run: Run, source: Source, count: int) -> Iterator[Row]:
    rows = source.write_lines(run.scratch / "rows.jsonl", "to_json(orders)", count)
    events = source.write_lines(run.scratch / "events.jsonl", EVENT, count)
    load = time_load(run, count, "--input", f"orders={rows}")
    seconds = follow_file(run, events, count).seconds
    yield Row(Series(f"catch-up from a file, {count:,} events", [seconds]), load, must=LOAD_GOAL)

    tenth = count // 10
    fewer = source.write_lines(run.scratch / "fewer.jsonl", EVENT, tenth)
    low = follow_file(run, fewer, tenth, "--memory-limit", MEMORY_LIMIT).peak_mib
    high = follow_file(run, events, count, "--memory-limit", MEMORY_LIMIT).peak_mib
    peak = Series(f"peak memory with a limit of {MEMORY_LIMIT}", [high], "MiB")
    # A tiny run can end before its memory is first sampled.
    baseline = Series("a tenth of the events", [low], "MiB") if low else None
    yield Row(peak, baseline, must=MEMORY_GOAL if baseline else None)


def section(target_name: str, run: Run) -> Iterator[Row]:
    is_sqlite = target_name == "sqlite"
    count = run.size(EVENTS if is_sqlite else EVENTS // SERVER_SHARE)
    seconds = max(1, round(STEADY_S * run.scale))
    with empty_table() as source, empty_store(target_name, run) as store:
        flags = [str(MANIFEST), *store.flags, "--events", source.url]
        # This makes the slot, so that all rows come as events and none in the snapshot.
        reknit("follow", *flags, "--until-idle", "0.1")
        source.insert(count)
        load = time_load(run, count, "--connection", source.url) if is_sqlite else None
        with Follower(flags) as follower:
            known = 0
            while known < count:
                follower.pause()
                known = store.target.newest("Order", known)
            follower.finish()
        store.require_counts("catch-up", order_counts(count))
        catch_up = Series(f"catch-up from pgoutput, {count:,} events", [follower.seconds])
        yield Row(catch_up, load, must=LOAD_GOAL if is_sqlite else None)
        yield Row(Series("peak memory of the catch-up", [follower.peak_mib], "MiB"))

        with Follower(flags) as follower:
            delays, rate = measure_delays(source, store.target, count, seconds)
            follower.finish()
        store.require_counts("steady writes", order_counts(count + RATE * (WARM_UP_S + seconds)))
        steady = Series("steady one-row transactions", [rate], "a second")
        yield Row(steady, must=0.99 * RATE if is_sqlite else None, at_least=True)
        yield Row(Series("commit to visible, median", [statistics.median(delays)], "ms"))
        high = statistics.quantiles(delays, n=100)[98]
        delay = Series("commit to visible, 99th percentile", [high], "ms")
        yield Row(delay, must=DELAY_GOAL_MS if is_sqlite else None)
        if is_sqlite:
            yield from file_rows(run, source, count)
