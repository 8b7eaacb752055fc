"""A large first load into FalkorDB goes through GRAPH.BULK, and makes the same graph."""

import json
import signal
import time

import pytest

from bench import scholar
from harness.feed import FEED, read_feed, replay
from harness.program import TIMEOUT_S, Project
from harness.server_targets import FalkorDbGraph
from servers import FalkorDB
from servers.proxy import Cut, Proxy
from test_cuts import at_commit, install
from test_servers import FLOATS, INTEGERS, NAMES, TEXTS, write_manifest, write_rows

pytestmark = pytest.mark.targets("falkordb")

FEWEST_ROWS = 20_000
WORKS = list(scholar.generate(1_600))
# A try of the right to rename; four vertex types, three relations and the checkpoint; the hashes.
STEPS = ["RENAMENX", *["GRAPH.BULK"] * 8, "RENAMENX", "GRAPH.QUERY"]
PLACES = {"first table": 2, "edges": 7, "renaming": 10}


@pytest.fixture
def proxy(target):
    with Proxy(target.server) as proxy:
        target.url = proxy.url
        yield proxy


def commands(proxy):
    return [write.split(b"\r\n")[2].decode() for write in proxy.writes]


def drafts(target):
    return target.redis.keys("*reknit-draft*")


def rows_of(target, match, cells):
    """As one text, which is much quicker to read than records."""
    return json.loads(target.query(f"{match} RETURN toJSON(collect([{cells}]))")[0][0])


def check(target, works):
    """Compares lists, not sets, so that a doubled element shows."""
    graph = scholar.build_graph(works)
    expected = [
        [name, *row] for name, rows in (graph.vertices | graph.edges).items() for row in rows
    ]
    found = rows_of(
        target, "MATCH (n) WHERE NOT n:_Reknit", "labels(n)[0], n.id, n.title, n.year, n.cited"
    ) + rows_of(target, "MATCH (a)-[e]->(b)", "type(e), a.id, b.id, e.work")
    assert sorted([cell for cell in row if cell is not None] for row in found) == sorted(expected)
    assert target.query("MATCH (n:Work) RETURN count(n.sync_hash)") == [[len(works)]]
    assert sorted(target.query("CALL db.indexes() YIELD label, properties, status")) == [
        [label, ["id"], "OPERATIONAL"] for label in sorted(graph.vertices)
    ]
    assert len(target.checkpoint()) == 1
    assert drafts(target) == []


def test_only_the_hashes_take_a_statement_and_the_graph_can_be_synced(project, target, proxy):
    install(project, WORKS)
    project.run("load")
    assert commands(proxy) == STEPS
    check(target, WORKS)
    revised = list(scholar.generate(len(WORKS), revise_every=7))[100:]
    install(project, revised)
    project.run("sync", "--prune")
    check(target, revised)
    project.run("verify")


def test_a_bulk_load_feeds_its_changes(project, target, proxy):
    install(project, WORKS)
    project.run("load", *FEED)
    assert commands(proxy) == STEPS
    assert replay(read_feed(project), ["work"]) == project.graph().lines()


def test_a_load_with_a_rate_takes_statements(project, target, proxy):
    write_things(project, [])
    project.run("load", "--max-rate", 10**6)
    assert set(commands(proxy)) == {"GRAPH.QUERY"}
    assert target.count_edges("to") == FEWEST_ROWS // 2


def test_a_small_load_takes_statements_and_removes_a_lost_ledgers_draft(project, target, proxy):
    install(project, WORKS)
    proxy.plan = at_commit(PLACES["edges"], Cut.BEFORE)
    project.run("load", "--retry-for", "0", "--state-dir", "lost", code=4)
    assert len(drafts(target)) == 1
    assert not target.redis.exists(target.graph.name)
    proxy.writes.clear()
    install(project, WORKS[:10])
    project.run("load")
    assert set(commands(proxy)) == {"GRAPH.QUERY"}
    check(target, WORKS[:10])


@pytest.mark.parametrize(
    ("place", "cut", "kills"),
    [
        ("first table", Cut.LATE, False),
        ("first table", Cut.LATE, True),
        ("edges", Cut.INSIDE, False),
        ("edges", Cut.LATE, True),
        ("renaming", Cut.BEFORE, True),
        ("renaming", Cut.REPLY_LOST, False),
        ("renaming", Cut.AFTER, True),
        ("renaming", Cut.LATE, False),
        ("renaming", Cut.LATE, True),
    ],
)
def test_a_cut_leaves_no_graph_or_all_of_the_draft(project, target, proxy, place, cut, kills):
    install(project, WORKS)
    edges_at_cut = []

    def on_cut():
        if kills:
            running.kill()
        if target.redis.exists(target.graph.name):
            edges_at_cut.extend(target.query("MATCH ()-[e]->() RETURN count(e)")[0])

    proxy.plan, proxy.on_cut = at_commit(PLACES[place], cut), on_cut
    running = project.start("load")
    assert running.wait(TIMEOUT_S) == (-signal.SIGKILL if kills else 0)
    if kills:
        project.run("load")
    has_landed = cut in (Cut.REPLY_LOST, Cut.AFTER)
    assert edges_at_cut == ([9 * len(WORKS)] if has_landed else [])
    # One run tries it once, and the next run again.
    assert ("GRAPH.BULK" in commands(proxy)[PLACES[place] :]) == (kills and not has_landed)
    check(target, WORKS)


def test_ctrl_c_in_python_takes_the_draft_away(project, target, proxy):
    from harness.package import start_python  # Only this test needs the package to be built.

    def interrupt():
        if len(proxy.writes) == PLACES["first table"]:
            running.send_signal(signal.SIGINT)
            time.sleep(1)  # Nothing shows when the signal has reached the engine.

    write_things(project, [])
    proxy.plan = interrupt
    load = f"import reknit; reknit.load('graph.yaml', target='{target.url}')"
    with start_python("-c", load, cwd=project.folder) as running:
        assert "KeyboardInterrupt" in running.communicate(timeout=TIMEOUT_S)[1]
    assert commands(proxy)[-1] == "GRAPH.BULK"
    assert target.redis.execute_command("GRAPH.LIST") == []


@pytest.mark.parametrize("event", ["a graph appears", "the draft is lost", "a table is refused"])
def test_statements_take_over_when(project, target, proxy, event):
    def plan():
        if event == "a table is refused":
            sign = "-" if len(proxy.writes) == PLACES["edges"] else "+"
            target.redis.execute_command("ACL SETUSER", target.server.user, f"{sign}GRAPH.BULK")
        elif len(proxy.writes) == PLACES["edges"] and event == "a graph appears":
            target.query("CREATE (:_Reknit {id: 2})")
        elif len(proxy.writes) == PLACES["edges"]:
            target.redis.delete(*drafts(target))

    install(project, WORKS)
    proxy.plan = plan
    project.run("load")
    assert commands(proxy).count("GRAPH.QUERY") > 1
    theirs = target.query("MATCH (n:_Reknit {id: 2}) DELETE n RETURN count(*)")
    assert theirs == [[event == "a graph appears"]]
    check(target, WORKS)


@pytest.mark.parametrize("lacks", [None, "+GRAPH.BULK", "+GRAPH.DELETE", "+RENAMENX"])
def test_a_user_with_fewer_rights_loads_with_statements(project, target, proxy, lacks):
    rights = ["+GRAPH.QUERY", "+GRAPH.RO_QUERY", "~test", "~{test}:reknit-draft:*"]
    rights += ["+GRAPH.BULK", "+GRAPH.LIST", "+GRAPH.DELETE", "+RENAMENX"]
    rights = [right for right in rights if right != lacks]
    target.redis.execute_command("ACL SETUSER", "modest", "reset", "on", ">word", *rights)
    target.url = f"falkordb://modest:word@{proxy.url.rpartition('@')[2]}"
    install(project, WORKS)
    try:
        project.run("load")
    finally:
        target.redis.acl_deluser("modest")
    assert (commands(proxy) == STEPS) == (lacks is None)
    check(target, WORKS)


def write_things(project, rows, properties=(), relation="to", identity=(), flag_keys=()):
    """Each row is a Thing with an edge to itself. Others, with no values, make the load large."""
    flags = dict.fromkeys(flag_keys, True)
    vertex_properties = [{"name": name, "type": "BOOL"} for name in flag_keys] or properties
    edge = {"source": "Thing", "target": "Thing", "relation": relation}
    edge |= {"properties": list(properties), "identities": [["source", "target", *identity]]}
    write_manifest(
        project,
        [{"name": "Thing", "identity": ["id", *flag_keys], "properties": list(vertex_properties)}],
        [edge],
        [
            {"vertex": "Thing", "role": "from"},
            {"vertex": "Thing", "role": "to"},
            {"edge": {"source_role": "from", "target_role": "to", "relation": relation}},
        ],
    )
    write_rows(project, [*rows, *({"id": 1000 + n} | flags for n in range(FEWEST_ROWS // 2))])


def test_values_and_names_are_stored_as_statements_store_them(project, target, proxy):
    given = {"STRING": TEXTS, "INT": INTEGERS, "FLOAT": FLOATS, "BOOL": [True, False]}
    given["DATETIME"] = ["2026-01-08T06:00:00.250Z"]
    properties = [{"name": kind, "type": kind} for kind in given]
    properties += [{"name": f"{kind}s", "type": "LIST", "item_type": kind} for kind in given]
    given |= {f"{kind}s": [[], values] for kind, values in given.items()}
    given |= {name: [name] for name in NAMES} | {"mixed": [[1, 1.0, "1", True]]}
    cells = [(name, value) for name, values in given.items() for value in values]
    rows = [{"id": n, name: value} for n, (name, value) in enumerate(cells)]
    write_things(project, rows, [*properties, *NAMES, "mixed"])
    project.run("load")
    assert "GRAPH.QUERY" not in commands(proxy)

    def as_replied(value):
        """Replies round, so `verify` compares the other digits."""
        if isinstance(value, list):
            return [as_replied(item) for item in value]
        return float(f"{value:.15g}") if isinstance(value, float) else value

    found = target.query(
        "MATCH (n:Thing)-[e]->(n) WHERE n.id < 1000 "
        "RETURN properties(n), properties(e) ORDER BY n.id"
    )
    for n, ((name, value), (vertex, edge)) in enumerate(zip(cells, found, strict=True)):
        assert vertex.pop("id") == n
        assert repr(dict(vertex)) == repr(dict(edge)) == repr({name: as_replied(value)})
    project.run("verify")


def test_a_relation_with_a_colon_is_left_to_statements(project, target, proxy):
    write_things(project, [], relation="a:b")
    project.run("load")
    assert commands(proxy)[-2:] == ["RENAMENX", "GRAPH.QUERY"]
    assert target.count_edges("a:b") == target.count_vertices("Thing") == FEWEST_ROWS // 2


def test_a_float_among_integer_keys_is_left_to_statements(project, target, proxy):
    write_things(project, [{"id": 7.5}])
    project.run("load")
    assert commands(proxy)[-3:] == ["GRAPH.QUERY"] * 3
    assert target.count_edges("to") == target.count_vertices("Thing") == 1 + FEWEST_ROWS // 2


def test_edges_whose_ends_do_not_fit_in_memory_are_left_to_statements(project, target, proxy):
    keys = [f"{n:04}" + "k" * 3000 for n in range(400)]
    write_things(project, [{"id": key} for key in keys])
    project.run("load", "--memory-limit", "8MiB")
    assert commands(proxy)[-2:] == ["RENAMENX", "GRAPH.QUERY"]
    ends = rows_of(target, "MATCH (a)-[e]->(b)", "id(a), id(b)")
    assert sorted(ends) == sorted(2 * row for row in rows_of(target, "MATCH (n:Thing)", "id(n)"))
    assert len(ends) == len(keys) + FEWEST_ROWS // 2


@pytest.mark.server
@pytest.mark.parametrize("keeps", ["every write", "a snapshot"])
def test_zero_keys_and_parallel_edges_outlast_a_restart(make_server, tmp_path, keeps):
    server = make_server(FalkorDB, durable=keeps == "every write")
    server.start()
    with FalkorDbGraph(server) as graph:
        project = Project(tmp_path, graph)

        def install_kinds(kinds):
            rows = [{"id": n, "on": not n, "kind": kind} for n in (0, 1) for kind in kinds]
            write_things(project, rows, ["kind"], identity=["kind"], flag_keys=["on"])

        def check_kinds(kinds):
            match = "MATCH (n)-[e]->(n) WHERE e.kind IS NOT NULL"
            found = rows_of(graph, match, "n.id, e.kind")
            assert sorted(found) == [[n, kind] for n in (0, 1) for kind in kinds]
            assert graph.count_vertices("Thing") == 2 + FEWEST_ROWS // 2

        install_kinds("abc")
        project.run("load")
        assert "cmdstat_graph.BULK" in graph.redis.info("commandstats")
        if keeps == "a snapshot":
            graph.redis.save()
        server.restart()
        check_kinds("abc")
        install_kinds("cd")
        project.run("sync", "--prune")
        check_kinds("cd")
        assert drafts(graph) == []
