"""Times Reknit, as a whole process that starts from the file, beside each target's floor."""

import argparse
import json
import os
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from bench import follow, package, peer, scholar, table
from bench.cases import CASES, FIRST_LOAD, FLOOR, PEER_GOAL
from bench.running import empty_graph, reknit, require_equal, verdict
from bench.server_targets import ServerTarget, start_falkordb
from bench.targets import TARGETS
from tests.servers import Unavailable
from tests.servers.proxy import Proxy


@dataclass
class Version:
    """One version of the works: its file, its graph, and how many differ from the first."""

    path: Path
    graph: scholar.Graph
    revised: int


@dataclass
class Results:
    """One target's figures, with an entry for each repeat."""

    seconds: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    unchanged_statements: list[int] = field(default_factory=list)


def make_version(folder: Path, works: int, revise_every: int) -> Version:
    path = folder / f"works-{revise_every}.jsonl"
    records = list(scholar.generate(works, revise_every))
    scholar.write(records, path)
    revised = len(range(0, works, revise_every)) if revise_every else 0
    return Version(path, scholar.build_graph(records), revised)


def time_round(
    target_name: str, manifest: Path, versions: dict[int, Version], results: Results
) -> None:
    """The floor and then every case, so that a slow spell of the machine hits both."""
    graph = versions[0].graph
    with empty_graph(target_name, manifest.parent) as (target, _):
        results.seconds[FLOOR].append(target.time_floor(graph))
        require_equal(FLOOR, target.counts(graph.counts()), graph.counts())

    with empty_graph(target_name, manifest.parent) as (target, scratch):
        for case in CASES:
            version = versions[case.revise_every]
            flags = ["--input", f"works={version.path}", "--state-dir", f"{scratch}/state"]
            started = time.perf_counter()
            report = reknit(case.command, manifest, *flags, "--target", target.url, "--json")
            results.seconds[case.name].append(time.perf_counter() - started)
            counts = version.graph.counts()
            applied = counts["Work"] if case is CASES[0] else version.revised
            require_equal(case.name, json.loads(report)["records"]["applied"], applied)
            require_equal(case.name, target.counts(counts), counts)
        if isinstance(target, ServerTarget):
            # The last version once more, and not timed, since the proxy would add to the time.
            with Proxy(target.server) as proxy:
                reknit("sync", manifest, *flags, "--target", proxy.url)
            results.unchanged_statements.append(proxy.data_statements)


def time_peer(version: Version) -> float:
    with start_falkordb(version.path.parent) as target:
        seconds = peer.time_load(version.path, target.server)
        counts = version.graph.counts()
        require_equal(peer.NAME, target.counts(counts), counts)
    return seconds


def timing(name: str, seconds: list[float]) -> str:
    spread = f"{min(seconds):.2f}-{max(seconds):.2f}"
    return f"{name:<16}{statistics.median(seconds):>8.2f} s {spread:>13}"


def print_table(target_name: str, results: Results) -> None:
    seconds = results.seconds
    medians = {name: statistics.median(times) for name, times in seconds.items()}

    def compare(name: str, baseline: str) -> tuple[float, str]:
        ratio = medians[name] / medians[baseline]
        return ratio, f"{timing(name, seconds[name])}   {f'{ratio:.2f} x {baseline}':<20}"

    print(f"\n{target_name:<16}{'median':>10} {'range':>13}   {'ratio':<20}goal")
    print(timing(FLOOR, seconds[FLOOR]))
    for case in CASES:
        ratio, line = compare(case.name, case.baseline)
        goal = case.goals.get(target_name)
        print(line + ("none" if goal is None else verdict(f"<= {goal}", ratio <= goal)))
    if peer.NAME in seconds:
        ratio, line = compare(peer.NAME, FIRST_LOAD)
        print(line + verdict(f">= {PEER_GOAL}", ratio >= PEER_GOAL))
    if results.unchanged_statements:
        most = max(results.unchanged_statements)
        print(f"{f'data statements in an unchanged sync: {most}':<63}{verdict('0', most == 0)}")
    sys.stdout.flush()


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def time_targets(options: argparse.Namespace, names: list[str], folder: Path) -> None:
    manifest = folder / "scholar.yaml"
    reknit("lift", scholar.MANIFEST, "--aspect", "sync", "-o", manifest)
    versions = {
        revise_every: make_version(folder, options.works, revise_every)
        for revise_every in {case.revise_every for case in CASES}
    }
    first = versions[0]
    print(
        f"{options.works:,} works, {first.path.stat().st_size / 1e6:.1f} MB, "
        f"{sum(map(len, first.graph.vertices.values())):,} vertices, "
        f"{sum(map(len, first.graph.edges.values())):,} edges; "
        f"{options.repeats} repeats on {os.cpu_count()} cores",
        flush=True,
    )
    for target_name in names:
        results = Results()
        try:
            for _ in range(options.repeats):
                time_round(target_name, manifest, versions, results)
        except Unavailable as reason:
            print(f"\n{target_name} is left out. {reason}")
            continue
        if target_name == "falkordb" and not options.no_peer:
            results.seconds[peer.NAME].append(time_peer(first))  # Once: it takes minutes.
        print_table(target_name, results)


def time_table(options: argparse.Namespace, folder: Path) -> None:
    seconds: dict[str, list[float]] = defaultdict(list)
    try:
        for name, elapsed in table.time_rounds(options.rows, options.repeats, folder, reknit):
            seconds[name].append(elapsed)
    except Unavailable as reason:
        print(f"\n{table.NAME} is left out. {reason}")
        return
    print(f"\n{table.NAME} as a source, {options.rows:,} rows")
    for name, times in seconds.items():
        print(timing(name, times))
    ratio = statistics.median(seconds[table.SYNC]) / statistics.median(seconds[table.COPY])
    print(f"{ratio:.2f} x {table.COPY}; {verdict(f'<= {table.GOAL}', ratio <= table.GOAL)}")


def time_package(options: argparse.Namespace, folder: Path) -> None:
    seconds: dict[str, list[float]] = defaultdict(list)
    for name, elapsed in package.time_rounds(options.works, options.repeats, folder):
        seconds[name].append(elapsed)
    print(f"\nthe Python package, {options.works:,} works into SQLite")
    print(timing(package.NATIVE, seconds[package.NATIVE]))
    for name, (baseline, goal) in package.GOALS.items():
        ratio = statistics.median(seconds[name]) / statistics.median(seconds[baseline])
        line = f"{timing(name, seconds[name])}   {f'{ratio:.2f} x {baseline}':<24}"
        print(line + verdict(f"<= {goal}", ratio <= goal))


SOURCES = {table.NAME: time_table, package.NAME: time_package}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("--works", type=positive, default=100_000, help="default: %(default)s")
    parser.add_argument("--repeats", type=positive, default=3, help="default: %(default)s")
    parser.add_argument("--target", action="append", choices=TARGETS, help="default: all")
    parser.add_argument("--no-peer", action="store_true", help=f"leave out {peer.NAME}")
    parser.add_argument("--source", action="append", choices=SOURCES, help="default: all")
    parser.add_argument("--rows", type=positive, default=1_000_000, help="default: %(default)s")
    parser.add_argument("--follow", action="store_true", help="time `follow` alone")
    parser.add_argument("--events", type=positive, default=1_000_000, help="default: %(default)s")
    parser.add_argument(
        "--seconds",
        type=positive,
        default=10,
        help="of steady writes to follow; default: %(default)s",
    )
    options = parser.parse_args()

    # With any of these flags, only what it names.
    is_all = not (options.target or options.source or options.follow)
    names = options.target or list(TARGETS)
    with tempfile.TemporaryDirectory(prefix="reknit-bench-") as scratch:
        if (options.target and not options.follow) or is_all:
            time_targets(options, names, Path(scratch))
        for source in SOURCES if is_all else options.source or ():
            SOURCES[source](options, Path(scratch))
        if options.follow or is_all:
            follow.time_targets(names, options.events, options.seconds, Path(scratch))


if __name__ == "__main__":
    main()
