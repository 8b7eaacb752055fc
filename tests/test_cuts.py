"""Whatever fails at a commit, no element is lost or doubled. The drivers read the graph back."""

import itertools
import signal

import pytest

from bench import scholar
from harness.program import TIMEOUT_S, Project
from harness.server_targets import FalkorDbGraph
from servers import FalkorDB
from servers.proxy import Cut, Proxy

pytestmark = [pytest.mark.slow, pytest.mark.targets("falkordb", "neo4j")]

# Between them they take every kind of row: each has works that the other lacks or has changed.
VERSIONS = (list(scholar.generate(12))[:-2], list(scholar.generate(12, revise_every=1))[2:])
LOAD = ("load", "--chunk-rows", "25", "--max-delete", "100%")
MOST_RUNS = 100
each_cut = pytest.mark.parametrize("cut", Cut, ids=lambda cut: cut.value)


@pytest.fixture
def proxy(target):
    with Proxy(target.server) as proxy:
        target.url = proxy.url
        yield proxy


def install(project, works):
    if project.manifest == "graph.yaml":
        project.write("graph.yaml", scholar.MANIFEST.read_bytes())
        project.lift()
    scholar.write(works, project.folder / "works.jsonl")


def check(target, works):
    """Compares lists, not sets, so that a doubled element shows."""
    graph = scholar.build_graph(works)
    expected = [
        [name, *row] for name, rows in (graph.vertices | graph.edges).items() for row in rows
    ]
    found = target.query(
        "MATCH (n) WHERE NOT n:_Reknit RETURN labels(n)[0], n.id, n.title, n.year, n.cited"
    ) + target.query("MATCH (a)-[e]->(b) RETURN type(e), a.id, b.id, e.work")
    assert sorted([cell for cell in row if cell is not None] for row in found) == sorted(expected)
    assert set(target.values("Work", "sync_hash")) == {work["id"] for work in works}
    assert len(target.checkpoint()) == 1


def at_every_commit(cut):
    """A write that the cut undoes is let through when it comes again."""
    lands = cut in (Cut.REPLY_LOST, Cut.AFTER)
    return itertools.cycle([cut] if lands else [cut, None]).__next__


def at_commit(number, cut):
    return itertools.chain([None] * (number - 1), [cut], itertools.repeat(None)).__next__


@each_cut
def test_a_run_that_is_cut_at_every_commit_finishes_by_itself(project, proxy, cut):
    for works in VERSIONS:
        install(project, works)
        proxy.cuts, proxy.plan = 0, at_every_commit(cut)
        result = project.run(*LOAD)
        check(project.target, works)
        assert proxy.cuts >= 4
        assert result.outcomes == {"applied": len(works)}
        if works is VERSIONS[0]:
            assert result.changes["edges"]["created"] == 9 * len(works)


@each_cut
def test_a_run_that_is_killed_at_every_commit_is_finished_by_repeating(project, proxy, cut):
    running = []
    proxy.on_cut = lambda: running[-1].kill()
    for works in VERSIONS:
        install(project, works)
        proxy.cuts, proxy.plan = 0, at_every_commit(cut)
        for _ in range(MOST_RUNS):
            running.append(project.start(*LOAD))
            if running[-1].wait(TIMEOUT_S) != -signal.SIGKILL:
                break
        assert running[-1].returncode == 0
        check(project.target, works)
        assert proxy.cuts >= 4


def test_a_run_out_of_patience_is_finished_before_the_next_version(project, proxy):
    install(project, VERSIONS[0])
    proxy.plan = at_commit(3, Cut.REPLY_LOST)
    assert "was cut" in project.run(*LOAD, "--retry-for", "0", code=4).stderr
    install(project, VERSIONS[1])
    assert "finishing epoch 1" in project.run(*LOAD).report["notes"][0]
    check(project.target, VERSIONS[1])


def test_a_write_that_lands_unheard_renews_the_patience(project, proxy):
    install(project, VERSIONS[0])
    proxy.plan = at_every_commit(Cut.REPLY_LOST)
    project.run(*LOAD, "--retry-for", "0.001")
    check(project.target, VERSIONS[0])


def test_a_graph_that_is_wiped_during_a_run_is_filled_again(project, proxy):
    install(project, VERSIONS[0])
    project.run(*LOAD)
    install(project, VERSIONS[1])
    proxy.plan, proxy.on_cut = at_commit(2, Cut.REPLY_LOST), project.target.wipe
    project.run(*LOAD)
    check(project.target, VERSIONS[1])


def test_a_run_gives_way_to_a_take_over_even_if_it_began_with_one(project, proxy, tmp_path):
    rival = Project(tmp_path / "rival", project.target)
    install(rival, VERSIONS[1])
    install(project, VERSIONS[0])

    def take_over():
        project.target.url = project.target.server.url()
        rival.run(*LOAD, "--take-over")

    proxy.plan, proxy.on_cut = at_commit(2, Cut.REPLY_LOST), take_over
    assert "another ledger" in project.run(*LOAD, "--take-over", code=5).stderr
    check(project.target, VERSIONS[1])


def test_an_unchanged_sync_only_reads_the_checkpoint(project, proxy):
    install(project, VERSIONS[0])
    project.run("load")
    assert proxy.data_statements > 0
    proxy.data_statements = 0
    project.run("sync", "--prune")
    assert proxy.data_statements == 0


def crash_at_a_commit(project, proxy, works):
    install(project, works)
    proxy.cuts, proxy.plan = 0, at_commit(3, Cut.REPLY_LOST)
    proxy.on_cut = project.target.server.restart
    result = project.run(*LOAD, "--retry-for", TIMEOUT_S)
    assert proxy.cuts == 1
    check(project.target, works)
    return " ".join(result.report["notes"])


@pytest.mark.restarts
@pytest.mark.targets("neo4j")
def test_a_run_outlasts_a_crash_of_neo4j(project, proxy):
    assert "behind the ledger" not in crash_at_a_commit(project, proxy, VERSIONS[0])


@pytest.mark.server
@pytest.mark.parametrize("keeps", ["every write", "a snapshot", "nothing"])
def test_a_run_outlasts_a_crash_of_falkordb(make_server, tmp_path, keeps):
    server = make_server(FalkorDB, durable=keeps == "every write")
    server.start()
    with FalkorDbGraph(server) as target, Proxy(server) as proxy:
        target.url = proxy.url
        project = Project(tmp_path, target)
        crash_at_a_commit(project, proxy, VERSIONS[0])
        if keeps == "a snapshot":
            target.redis.save()
        notes = crash_at_a_commit(project, proxy, VERSIONS[1])
        assert ("behind the ledger" in notes) == (keeps == "nothing")
