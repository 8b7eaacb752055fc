"""Times `follow`: catching up beside a load of the same rows, its delay, and its memory."""

import secrets
import statistics
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psycopg

from bench.follower import Follower
from bench.running import empty_graph, reknit, require_equal, verdict
from bench.table import MANIFEST, ROWS, TABLE
from bench.targets import Target
from tests.servers import PostgreSQL, Unavailable

LOAD_GOAL = 3.0  # Catching up into SQLite takes at most this many loads.
DELAY_GOAL_MS = 100  # The 99th percentile, into SQLite.
MEMORY_GOAL = 1.25  # Level: ten times the events take at most this much more.
MEMORY_LIMIT = "64MiB"  # Memory may grow up to the limit, so both runs must be able to reach it.
RATE = 1000  # Transactions a second.
WARM_UP_S = 2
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


def graph_flags(target: Target, scratch: Path) -> list[str]:
    return [str(MANIFEST), "--target", target.url, "--state-dir", f"{scratch}/state"]


def require_orders(target: Target, count: int) -> None:
    expected = {"Order": count, "placed": count}
    require_equal("the graph", target.counts(expected), expected)


def time_load(folder: Path, count: int, *flags: str) -> float:
    with empty_graph("sqlite", folder) as (target, scratch):
        started = time.perf_counter()
        reknit("load", *graph_flags(target, scratch), *flags)
        seconds = time.perf_counter() - started
        require_orders(target, count)
    return seconds


def follow_file(path: Path, count: int, *flags: str) -> Follower:
    with empty_graph("sqlite", path.parent) as (target, scratch):
        with Follower([*graph_flags(target, scratch), "--events", str(path), *flags]) as follower:
            follower.wait()
        require_orders(target, count)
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
    writer.start()
    while len(seen) < count:
        time.sleep(0.002)
        newest = target.newest("Order", known)
        seen += [time.perf_counter()] * (newest - known)
        known = newest
        if time.perf_counter() - (seen or sent)[-1] > 120:
            sys.exit("the graph has stopped following")
    writer.join()
    delays = [1000 * (end - start) for start, end in zip(sent, seen, strict=True)]
    return delays[RATE * WARM_UP_S :], (count - 1) / (sent[-1] - sent[0])


def print_catch_up(name: str, count: int, follower: Follower, load: float | None = None) -> None:
    seconds = follower.seconds
    line = (
        f"{name:<24}{seconds:>7.2f} s {count / seconds:>9,.0f} events/s {follower.peak_mib:>5} MiB"
    )
    if load:
        goal = verdict(f"<= {LOAD_GOAL}", seconds / load <= LOAD_GOAL)
        line += f"   {seconds / load:.2f} x a load of {load:.2f} s; {goal}"
    print(line, flush=True)


def print_delays(delays: list[float], rate: float, has_goal: bool) -> None:
    high = statistics.quantiles(delays, n=100)[98]
    line = f"median {statistics.median(delays):.1f} ms, 99th percentile {high:.1f} ms"
    goal = verdict(f"< {DELAY_GOAL_MS} at {RATE:,}", high < DELAY_GOAL_MS and rate >= 0.99 * RATE)
    print(f"{'commit to visible':<24}{line} at {rate:,.0f} transactions/s", end="")
    print(f"; {goal}" if has_goal else "", flush=True)


def time_files(source: Source, count: int, folder: Path) -> None:
    rows = source.write_lines(folder / "rows.jsonl", "to_json(orders)", count)
    events = source.write_lines(folder / "events.jsonl", EVENT, count)
    load = time_load(folder, count, "--input", f"orders={rows}")
    print_catch_up("catch-up from a file", count, follow_file(events, count), load)

    tenth = max(1, count // 10)
    fewer = source.write_lines(folder / "fewer.jsonl", EVENT, tenth)
    low = follow_file(fewer, tenth, "--memory-limit", MEMORY_LIMIT).peak_mib
    high = follow_file(events, count, "--memory-limit", MEMORY_LIMIT).peak_mib
    goal = verdict(f"<= {MEMORY_GOAL} x", high <= MEMORY_GOAL * low)
    peaks = f"{low} MiB for {tenth:,} events, {high} MiB for {count:,}"
    print(f"{'peak memory':<24}{peaks}, with a limit of {MEMORY_LIMIT}; {goal}", flush=True)


def time_target(name: str, count: int, seconds: int, folder: Path) -> None:
    is_sqlite = name == "sqlite"
    count = count if is_sqlite else max(1, count // SERVER_SHARE)
    with empty_table() as source, empty_graph(name, folder) as (target, scratch):
        print(f"\nfollow into {name}, {count:,} events", flush=True)
        flags = [*graph_flags(target, scratch), "--events", source.url]
        # This makes the slot, so that all rows come as events and none in the snapshot.
        reknit("follow", *flags, "--until-idle", "0.1")
        source.insert(count)
        load = time_load(folder, count, "--connection", source.url) if is_sqlite else None
        with Follower(flags) as follower:
            known = 0
            while known < count:
                follower.pause()
                known = target.newest("Order", known)
            follower.finish()
        require_orders(target, count)
        print_catch_up("catch-up from pgoutput", count, follower, load)

        with Follower(flags) as follower:
            delays, rate = measure_delays(source, target, count, seconds)
            follower.finish()
        require_orders(target, count + RATE * (WARM_UP_S + seconds))
        print_delays(delays, rate, has_goal=is_sqlite)
        if is_sqlite:
            time_files(source, count, folder)


def time_targets(names: list[str], count: int, seconds: int, folder: Path) -> None:
    for name in names:
        try:
            time_target(name, count, seconds, folder)
        except Unavailable as reason:
            print(f"\nfollow into {name} is left out. {reason}")
