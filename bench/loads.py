"""The sections on the scholar workload. Reknit is timed as a whole process, from the file."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from bench import bulk_loaders, inputs, peer, scholar
from bench.bulk_loaders import BULK_INSERT, LADYBUG
from bench.inputs import ENDS, Works
from bench.rows import MIB, Row, Samples, Series
from bench.running import (
    BUILD,
    PROGRAM,
    Failed,
    Run,
    Store,
    empty_store,
    output_of,
    read_into_cache,
    reknit,
    require_equal,
    require_reported,
)
from bench.server_targets import ServerTarget, start_falkordb
from bench.targets import Sqlite
from tests.servers.proxy import Proxy

WORKS = 1_000_000
SERVER_WORKS = 100_000
MOST_WORKS = 5_000_000
FEW_CHANGES = 1_000
MEMORY_LIMIT_MIB = 512

BARE_PARSE = BUILD / "release/bench/bare_parse"
FLOOR = "the floor"
WRITING_FLOOR = "the floor, less its sorting"
CHANGE_FLOOR = "the floor of that change"
PARSE = "a bare simdjson parse"
UNCHANGED = "unchanged sync"
CHANGED = "all read, 1% changed"

# A child's peak starts from its parent's, so a small process stands between.
PEAK_KIB = """
import resource, subprocess, sys
code = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(code)
"""


def arguments(run: Run, works: Works) -> list[str]:
    manifest = run.scratch / "scholar.yaml"
    if not manifest.exists():
        reknit("lift", scholar.MANIFEST, "--aspect", "sync", "-o", manifest)
    return [str(manifest), "--input", f"works={works.path}", "--json"]


def time_write(
    run: Run, samples: Samples, name: str, command: str, works: Works, store: Store
) -> None:
    flags = [*arguments(run, works), *store.flags]
    read_into_cache(works.path, *store.state.rglob("*"), *store.state.parent.glob("*.db"))
    with samples.timing(name):
        report = reknit(command, *flags)
    require_reported(name, report, {"records.applied": works.changed})
    store.require_counts(name, works.counts)


def time_floor(run: Run, target_name: str, graph: scholar.Graph, works: Works) -> float:
    with empty_store(target_name, run) as store:
        seconds = store.target.time_floor(graph)
        store.require_counts(FLOOR, works.counts)
    return seconds


def first_load(works: Works) -> str:
    return f"first load, {works.changed:,} works"


def mebibytes(path: Path) -> float:
    return sum(file.stat().st_size for file in (path, *path.rglob("*")) if file.is_file()) / MIB


def sqlite(run: Run) -> Iterator[Row]:
    if not BARE_PARSE.exists():
        raise Failed(f"{BARE_PARSE} is missing; `make bench` builds it")
    count = run.size(WORKS)
    works, tenth = inputs.works(run, count), inputs.works(run, count // 10)
    revision = inputs.revision(run, count, every=100)
    change = [
        scholar.build_graph(scholar.read(part.path)) for part in (revision.undone, revision.alone)
    ]
    spacing = max(1, count // 10 // run.size(FEW_CHANGES))
    few = inputs.revision(run, count, 10 * spacing)
    few_in_tenth = inputs.revision(run, count // 10, spacing)
    small_sync, in_tenth = f"{few.alone.changed:,} changed records", "those in a tenth of the graph"
    graph = scholar.build_graph(scholar.read(works.path))

    samples = Samples()
    for _ in range(run.repeats):
        with empty_store("sqlite", run) as store:
            assert isinstance(store.target, Sqlite)
            seconds = store.target.time_floor(graph)
            samples.add(FLOOR, seconds)
            samples.add(WRITING_FLOOR, seconds - store.target.sorting_seconds)
            store.require_counts(FLOOR, works.counts)
            samples.add(CHANGE_FLOOR, store.target.time_change(*change))
            store.require_counts(CHANGE_FLOOR, {name: revision.whole.counts[name] for name in ENDS})
        if run.has_peers:
            files = inputs.graph_as_csv(run, graph)
            samples.add(LADYBUG, bulk_loaders.time_ladybug(run, files, works.counts))
        with empty_store("sqlite", run) as large, empty_store("sqlite", run) as small:
            time_write(run, samples, first_load(tenth), "load", tenth, small)
            time_write(run, samples, first_load(works), "load", works, large)
            samples.add("ledger on disk", mebibytes(large.state), "MiB")
            read_into_cache(works.path)
            with samples.timing(PARSE):
                parsed = output_of(BARE_PARSE, works.path)
            require_equal(PARSE, int(parsed), count)
            time_write(run, samples, UNCHANGED, "sync", replace(works, changed=0), large)
            # Each change is undone, which is as large a change, so the next finds the first works.
            time_write(run, samples, in_tenth, "sync", few_in_tenth.alone, small)
            time_write(run, samples, small_sync, "sync", few.alone, large)
            time_write(run, samples, in_tenth, "sync", few_in_tenth.undone, small)
            time_write(run, samples, small_sync, "sync", few.undone, large)
            time_write(run, samples, CHANGED, "sync", revision.whole, large)

    load = samples[first_load(works)]
    yield Row(load, samples[FLOOR], must=1)
    yield Row(load, samples[WRITING_FLOOR])
    if run.has_peers:
        yield Row(load, samples[LADYBUG], aim=1)
    yield Row(load, samples[first_load(tenth)], must=12, aim=10.5)
    yield Row(samples[UNCHANGED], samples[PARSE], must=3, aim=1.5)
    yield Row(samples[UNCHANGED], load, must=0.2)
    yield Row(samples[CHANGED], samples[UNCHANGED], must=2, aim=1.3)
    yield Row(samples[CHANGED], samples[CHANGE_FLOOR])
    yield Row(samples[small_sync], samples[in_tenth], must=1.5, aim=1.1)
    source = Series("the input", [mebibytes(works.path)], "MiB")
    yield Row(samples["ledger on disk"], source, must=1, aim=0.5)


def server(target_name: str, run: Run) -> Iterator[Row]:
    count = run.size(SERVER_WORKS)
    works, revised = inputs.works(run, count), inputs.revision(run, count, every=100).whole
    graph = scholar.build_graph(scholar.read(works.path))
    has_bulk_insert = run.has_peers and target_name == "falkordb"

    samples = Samples()
    statements = []
    for _ in range(run.repeats):
        samples.add(FLOOR, time_floor(run, target_name, graph, works))
        if has_bulk_insert:
            files = inputs.graph_as_csv(run, graph)
            samples.add(BULK_INSERT, bulk_loaders.time_bulk_insert(run, files, works.counts))
        with empty_store(target_name, run) as store:
            time_write(run, samples, first_load(works), "load", works, store)
            time_write(run, samples, UNCHANGED, "sync", replace(works, changed=0), store)
            time_write(run, samples, CHANGED, "sync", revised, store)
            assert isinstance(store.target, ServerTarget)
            # The last version once more, and not timed, since the proxy would add to the time.
            with Proxy(store.target.server) as proxy:
                flags = ["--target", proxy.url, "--state-dir", str(store.state)]
                reknit("sync", *arguments(run, revised), *flags)
            statements.append(proxy.data_statements)

    load = samples[first_load(works)]
    yield Row(load, samples[FLOOR], must=1.1, aim=0.5 if target_name == "neo4j" else None)
    if has_bulk_insert:
        yield Row(load, samples[BULK_INSERT], aim=1)
    yield Row(samples[UNCHANGED], load)
    yield Row(samples[CHANGED], load, must=0.1)
    yield Row(Series("data statements in an unchanged sync", [max(statements)], ""), must=0)


def graflo(run: Run) -> Iterator[Row]:
    if not run.has_peers:
        return
    works = inputs.works(run, run.size(SERVER_WORKS))
    samples = Samples()
    with empty_store("falkordb", run) as store:
        time_write(run, samples, first_load(works), "load", works, store)
    load = samples[first_load(works)]
    with start_falkordb(run.scratch) as target:
        seconds = peer.time_load(works.path, target.server, run.scratch)
        require_equal(peer.NAME, target.counts(works.counts), works.counts)
    yield Row(Series(f"{peer.NAME} into FalkorDB", [seconds]), load, must=25, at_least=True)


def plan(run: Run) -> Iterator[Row]:
    works = inputs.works(run, run.size(WORKS))
    edges = sum(works.counts[relation] for relation in ENDS)
    created = {"vertices.created": sum(works.counts.values()) - edges, "edges.created": edges}
    names = {"1": f"one thread, {works.changed:,} works", "2": "two threads"}
    samples = Samples()
    for threads, name in list(names.items()) * run.repeats:
        with empty_store("sqlite", run) as store:
            flags = [*arguments(run, works), *store.flags, "--threads", threads]
            read_into_cache(works.path)
            with samples.timing(name):
                report = reknit("plan", *flags)
        require_reported(name, report, created)
    yield Row(samples[names["1"]], samples[names["2"]], must=1.6, aim=1.9, at_least=True)


def memory(run: Run) -> Iterator[Row]:
    limit = Series("--memory-limit", [MEMORY_LIMIT_MIB], "MiB")
    for count in (run.size(WORKS), run.size(MOST_WORKS)):
        works = inputs.works(run, count)
        with empty_store("sqlite", run) as store:
            flags = [*arguments(run, works), *store.flags, limit.name, f"{MEMORY_LIMIT_MIB}MiB"]
            for command, name in (("load", first_load(works)), ("sync", UNCHANGED)):
                peak_kib = output_of(sys.executable, "-Sc", PEAK_KIB, PROGRAM, command, *flags)
                store.require_counts(name, works.counts)
                yield Row(
                    Series(f"peak of the {name}", [int(peak_kib) / 1024], "MiB"), limit, must=1
                )
