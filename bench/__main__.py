"""Times Reknit, as a whole process that starts from the file, beside each target's floor."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from bench import scholar
from bench.cases import CASES, FLOOR
from bench.targets import TARGETS

DEFAULT_PROGRAM = Path(__file__).resolve().parents[1] / "build/release/reknit"


@dataclass
class Version:
    """One version of the works: its file, its graph, and how many differ from the first."""

    path: Path
    graph: scholar.Graph
    revised: int


def reknit(*arguments: str | Path) -> str:
    program = os.environ.get("REKNIT_PROGRAM", DEFAULT_PROGRAM)
    done = subprocess.run([program, *arguments], capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"reknit {arguments[0]} exited with {done.returncode}:\n{done.stderr}")
    return done.stdout


def require_equal(what: str, found: object, expected: object) -> None:
    if found != expected:
        sys.exit(f"{what}: found {found}, expected {expected}")


def make_version(folder: Path, works: int, revise_every: int) -> Version:
    path = folder / f"works-{revise_every}.jsonl"
    records = list(scholar.generate(works, revise_every))
    scholar.write(records, path)
    revised = len(range(0, works, revise_every)) if revise_every else 0
    return Version(path, scholar.build_graph(records), revised)


def time_round(
    target_name: str, manifest: Path, versions: dict[int, Version]
) -> Iterator[tuple[str, float]]:
    """The floor and then every case, so that a slow spell of the machine hits both."""
    graph = versions[0].graph
    with tempfile.TemporaryDirectory(dir=manifest.parent) as scratch:
        target = TARGETS[target_name](Path(scratch))
        yield FLOOR, target.time_floor(graph)
        require_equal(FLOOR, target.counts(graph.counts()), graph.counts())

    with tempfile.TemporaryDirectory(dir=manifest.parent) as scratch:
        target = TARGETS[target_name](Path(scratch))
        flags = ["--target", target.url, "--state-dir", f"{scratch}/state", "--json"]
        for case in CASES:
            version = versions[case.revise_every]
            started = time.perf_counter()
            report = reknit(case.command, manifest, "--input", f"works={version.path}", *flags)
            yield case.name, time.perf_counter() - started
            counts = version.graph.counts()
            applied = counts["Work"] if case is CASES[0] else version.revised
            require_equal(case.name, json.loads(report)["records"]["applied"], applied)
            require_equal(case.name, target.counts(counts), counts)


def print_table(target_name: str, seconds: dict[str, list[float]]) -> None:
    medians = {name: statistics.median(times) for name, times in seconds.items()}

    def timing(name: str) -> str:
        spread = f"{min(seconds[name]):.2f}-{max(seconds[name]):.2f}"
        return f"{name:<16}{medians[name]:>8.2f} s {spread:>13}"

    print(f"\n{target_name:<16}{'median':>10} {'range':>13}   {'ratio':<20}goal")
    print(timing(FLOOR))
    for case in CASES:
        ratio = medians[case.name] / medians[case.baseline]
        goal = case.goals.get(target_name)
        verdict = "none" if goal is None else f"<= {goal}, {'met' if ratio <= goal else 'MISSED'}"
        print(f"{timing(case.name)}   {f'{ratio:.2f} x {case.baseline}':<20}{verdict}")


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("--works", type=positive, default=100_000, help="default: %(default)s")
    parser.add_argument("--repeats", type=positive, default=3, help="default: %(default)s")
    parser.add_argument("--target", action="append", choices=TARGETS, help="default: all")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory(prefix="reknit-bench-") as scratch:
        folder = Path(scratch)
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
        for target_name in options.target or TARGETS:
            seconds: dict[str, list[float]] = defaultdict(list)
            for _ in range(options.repeats):
                for name, elapsed in time_round(target_name, manifest, versions):
                    seconds[name].append(elapsed)
            print_table(target_name, seconds)


if __name__ == "__main__":
    main()
