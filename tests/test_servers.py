"""What only Neo4j and FalkorDB can show, written and read with their makers' drivers."""

import json
from datetime import UTC, date, datetime

import pytest

from bench import scholar
from harness.player import build_manifest
from harness.targets import Vertex

pytestmark = pytest.mark.targets("falkordb", "neo4j")

TEXTS = [
    "",
    " padded ",
    "quote \" ' ` and \\ back\\",
    "line\nfeed\r\n\ttab \x01 \x7f",
    "\\u0060 \\n $rows {x} // /* %s",
    "é 漢 🧶 \u2028 \ufeff",
    '"]] MATCH (n) DETACH DELETE n //',
    "x" * 70_000,
]
INTEGERS = [0, -1, -16, -17, 127, 128, -129, 32768, 2**31, -(2**31) - 1, 2**63 - 1, -(2**63)]
FLOATS = [0.0, 1.0, -2.5, 0.1 + 0.2, 1e21, 1e-7, 5e-324, 1.7976931348623157e308]
TIMES = {
    "2026-01-08": ("2026-01-08", date(2026, 1, 8)),
    "1815-12-10T06:00:00": ("1815-12-10T06:00:00", datetime(1815, 12, 10, 6)),
    "2026-01-08T07:00:00.25+01:00": (
        "2026-01-08T06:00:00.250Z",
        datetime(2026, 1, 8, 6, 0, 0, 250_000, UTC),
    ),
}
UUID = "123e4567-e89b-12d3-a456-426614174000"
NAMES = ["two words", "MATCH", "1st", "é漢🧶", "a'b\"c", "a\\b\\u0060", "$rows", "{x}) //", "a:b-c"]


def is_neo4j(target):
    return target.server.scheme == "bolt"


def write_manifest(project, vertices, edges, pipeline):
    resource = {"name": "rows", "sync": {"key": "all"}, "pipeline": pipeline}
    graph = {"vertex_config": {"vertices": vertices}, "edge_config": {"edges": edges}}
    manifest = {
        "schema": {"metadata": {"name": "test"}, "graph": graph},
        "ingestion_model": {"resources": [resource]},
        "bindings": {"connectors": [{"regex": "^rows", "resource_name": "rows"}]},
    }
    project.write("graph.yaml", json.dumps(manifest, ensure_ascii=False))


def write_rows(project, rows):
    project.write("rows.jsonl", "".join(json.dumps(row) + "\n" for row in rows))


def native(value):
    if isinstance(value, list):
        return [native(item) for item in value]
    return value.to_native() if hasattr(value, "to_native") else value


def typed(value):
    return [typed(item) for item in value] if isinstance(value, list) else (type(value), value)


def test_the_driver_reads_back_every_type_of_value(project, target):
    given = {
        "STRING": TEXTS + (["nul \0 inside"] if is_neo4j(target) else []),
        "INT": INTEGERS,
        "UINT": [2**63 - 1],
        "FLOAT": FLOATS,
        "BOOL": [True, False],
        "DATETIME": list(TIMES)[::-1],
        "UUID": [UUID],
    }
    properties = [{"name": kind, "type": kind} for kind in given]
    properties += [{"name": f"{kind}s", "type": "LIST", "item_type": kind} for kind in given]
    # A list of times holds one form of them.
    given |= {
        f"{kind}s": [[], values[:1] if kind == "DATETIME" else values]
        for kind, values in given.items()
    }
    write_manifest(
        project,
        [{"name": "Thing", "identity": ["id"], "properties": properties}],
        [{"source": "Thing", "target": "Thing", "relation": "echo", "properties": properties}],
        [
            {"vertex": "Thing", "role": "from"},
            {"vertex": "Thing", "role": "to"},
            {"edge": {"source_role": "from", "target_role": "to", "relation": "echo"}},
        ],
    )
    cells = [(name, value) for name, values in given.items() for value in values]
    write_rows(project, [{"id": n, name: value} for n, (name, value) in enumerate(cells)])
    project.run("load")

    def stored(name, value):
        if isinstance(value, list):
            return [stored(name.removesuffix("s"), item) for item in value]
        if name == "DATETIME":
            return TIMES[value][is_neo4j(target)]
        # FalkorDB's replies round, so the statement below compares the other digits.
        return float(f"{value:.15g}") if name == "FLOAT" and not is_neo4j(target) else value

    expected = [{name: typed(stored(name, value))} for name, value in cells]
    for element in ("n", "e"):
        statement = f"MATCH (n:Thing)-[e:echo]->(n) RETURN properties({element}) ORDER BY n.id"
        assert expected == [
            {name: typed(native(value)) for name, value in found.items() if name != "id"}
            for [found] in target.query(statement)
        ]
    assert target.query("MATCH (n:Thing) WHERE n.FLOAT = 0.1 + 0.2 RETURN count(n)") == [[1]]
    project.run("verify")


def test_the_driver_reads_back_awkward_names(project, target):
    names = NAMES + (["back`tick``"] if is_neo4j(target) else [])
    label = " ".join(names)
    write_manifest(
        project,
        [
            {"name": label, "identity": [label], "properties": names},
            {"name": "End", "identity": ["end"]},
        ],
        [{"source": label, "target": "End", "relation": label, "properties": names}],
        [{"vertex": label}, {"vertex": "End"}],
    )
    for version in ("first", "second"):
        values = {name: f"{version} {name}" for name in names}
        write_rows(project, [{label: label, "end": 1} | values])
        project.run("load")
        assert target.query(
            "MATCH (n)-[e]->() RETURN labels(n), properties(n), type(e), properties(e)"
        ) == [[[label], {label: label} | values, label, values]]
    project.run("verify")


def test_a_name_that_the_server_cannot_hold_is_refused_before_anything_is_written(project, target):
    name = "x" * 20_000 if is_neo4j(target) else "back`tick"
    vertices = [{"name": "Thing", "identity": ["id"], "properties": [name]}]
    write_manifest(project, vertices, [], [{"vertex": "Thing"}])
    write_rows(project, [{"id": 1}])
    assert name in project.run("load", code=2).stderr
    assert target.query("MATCH (n) RETURN count(n)") == [[0]]
    assert not (project.folder / ".reknit").exists()


def test_a_value_that_the_server_cannot_hold_makes_its_record_invalid(project, target):
    vertices = [{"name": "Thing", "identity": ["id"], "properties": ["value"]}]
    write_manifest(project, vertices, [], [{"vertex": "Thing"}])
    values = [[1, None], [[1]], [1, "a"] if is_neo4j(target) else "nul \0", "fine"]
    write_rows(
        project, [{"id": "k" * 9000}, *({"id": n, "value": v} for n, v in enumerate(values))]
    )
    result = project.run("load", code=3)
    assert (result.outcomes, result.report["unapplied"]) == ({"invalid": 4, "applied": 1}, 0)
    assert target.values("Thing", "value") == {3: "fine"}


PEOPLE = build_manifest(
    {
        "vertices": [
            "- {name: Person, properties: [id, name], identity: [id]}",
            "- {name: City, identity: [id]}",
        ],
        "edges": ["- {source: Person, target: City, relation: lives_in}"],
        "resources": [
            "- name: people",
            "  sync: {owns: Person, edges: [{source: Person, target: City, relation: lives_in}]}",
            "  pipeline: [{vertex: Person}, {vertex: City, from: {id: city}}]",
        ],
    }
)


def load_people(project, *lines, code=0):
    if project.manifest == "graph.yaml":
        project.write("graph.yaml", PEOPLE)
        project.lift()
    project.write("people.csv", "\n".join(["id,name,city", *lines]))
    return project.run("load", code=code)


def test_labels_properties_and_edges_of_others_survive(project, target):
    load_people(project, "ada,Ada,Oslo", "bo,Bo,Rome", "cy,Cy,Lima")
    target.query(
        "MATCH (ada:Person {id: 'ada'})-[e]->(), (rome:City {id: 'Rome'}), (lima:City {id: 'Lima'})"
        " SET ada:Star, ada.embedding = [0.5, 1.5], e.weight = 2, rome:Capital"
        " CREATE (ada)-[:VISITED {year: 1840}]->(lima)"
    )
    load_people(project, "ada,Countess,Oslo")
    target.set_property(Vertex("Person", "ada"), "sync_hash", None)
    assert project.run("sync", "--recheck").outcomes == {"applied": 1}
    assert project.run("verify", "--repair").stdout == ""
    assert target.query(
        "MATCH (n:Person:Star)-[e]->(m) RETURN n.name, n.embedding, properties(e), m.id"
        " ORDER BY m.id"
    ) == [
        ["Countess", [0.5, 1.5], {"year": 1840}, "Lima"],
        ["Countess", [0.5, 1.5], {"weight": 2}, "Oslo"],
    ]
    assert target.query("MATCH (n:City:Capital) RETURN n.id") == [["Rome"]]


def test_a_graph_from_another_loader_is_adopted_once_its_doubles_are_settled(project, target):
    if is_neo4j(target):
        target.drop_inherited(lambda key: key[0] == "Person")
    target.query(
        "CREATE (ada:Person {id: 'ada', name: 'Ada', score: 5}), (oslo:City {id: 'Oslo'}),"
        " (ada)-[:lives_in]->(oslo), (ada)-[:lives_in]->(oslo),"
        " (:Person {id: 'bo', name: 'Bo'})-[:lives_in]->(oslo), (:Person {id: 'bo', name: 'Bo'})"
    )
    lines = ("ada,Ada,Oslo", "bo,Bo,Oslo")
    assert 'Person {"id":"bo"} more than once' in load_people(project, *lines, code=5).stderr
    assert (target.count_vertices("Person"), target.checkpoint()) == (3, [])
    project.run("verify", "--repair")
    assert (target.count_vertices("Person"), target.count_edges("lives_in")) == (2, 2)
    assert load_people(project, *lines).changed_nothing
    assert target.values("Person", "score") == {"ada": 5}


def test_an_edge_whose_end_was_removed_waits_for_a_repair_and_so_does_its_owners_hash(
    project, target
):
    project.write("graph.yaml", scholar.MANIFEST.read_bytes())
    project.lift()

    def sync(number, code):
        links = [{"author": "A", "place": "P"}]
        project.write("works.jsonl", json.dumps({"id": f"W{number}", "authorships": links}))
        return project.run("sync", code=code)

    sync(1, code=0)
    target.query("MATCH (n:Place) DETACH DELETE n")
    sync(2, code=3)
    assert target.count_edges("wrote") == 2
    assert set(target.values("Work", "sync_hash")) == {"W1"}
    assert "is missing from the target" in project.run("rejects").stdout
    project.run("verify", "--repair")
    assert target.count_edges("at") == 2
    assert set(target.values("Work", "sync_hash")) == {"W1", "W2"}


@pytest.mark.slow
def test_a_hub_goes_with_all_the_edges_that_others_gave_it(project, target):
    load_people(project, "ada,Ada,Oslo", "bo,Bo,Oslo")
    for _ in range(3):
        target.query(
            "MATCH (ada:Person {id: 'ada'}) UNWIND range(1, 100) AS i CREATE (fan:Fan)"
            " WITH ada, fan UNWIND range(1, 150) AS j CREATE (fan)-[:LIKES]->(ada)"
        )
    load_people(project, "bo,Bo,Oslo")
    assert (target.count_edges("LIKES"), target.count_vertices("Fan")) == (0, 300)
    assert (target.count_edges("lives_in"), target.count_vertices("Person")) == (1, 1)


@pytest.mark.targets("falkordb")
def test_a_vertex_that_goes_after_the_graph_grew_leaves_no_trace_under_its_labels(project, target):
    sections = {
        "vertices": [
            "- {name: A, identity: [id], properties: [n]}",
            "- {name: B, identity: [b]}",
            "- {name: C, identity: [c]}",
        ],
        "edges": ["- {source: A, target: B, relation: to}"],
        "resources": [
            "- {name: few, sync: {key: [id]}, pipeline: [{vertex: A}, {vertex: B}]}",
            "- {name: many, pipeline: [{vertex: C}]}",
        ],
    }
    project.write("graph.yaml", build_manifest(sections))
    project.write("few.csv", "id,n,b\nkept,1,\ngone,2,x\n")
    project.write("many.csv", "c\n")
    project.run("load")
    target.query("MATCH (n:A) SET n:Theirs CREATE (n)-[:theirs]->(n)")

    project.write("few.csv", "id,n,b\nkept,1,\n")
    project.write("many.csv", "c\n" + "".join(f"{number}\n" for number in range(40_000)))
    project.run("load")
    for pattern, count in {"(x:A)": 1, "(x:Theirs)": 1, "(x:B)": 0, "()-[x]->()": 1}.items():
        assert len(target.query(f"MATCH {pattern} RETURN id(x)")) == count, pattern


@pytest.mark.parametrize("is_sparse", [False, True])
def test_any_set_of_properties_can_go_or_change_type_at_once(project, reference, is_sparse):
    names = ["a", "b", "c", "d", "e"]
    on_edge = [name * 2 for name in names]
    sections = {
        "vertices": [
            f"- {{name: V, identity: [id], properties: {names}}}",
            "- {name: W, identity: [w]}",
        ],
        "edges": [f"- {{source: V, target: W, relation: to, properties: {on_edge}}}"],
        "resources": ["- {name: rows, sync: {key: [id]}, pipeline: [{vertex: V}, {vertex: W}]}"],
    }

    def load(into, chosen, others):
        """Record n gives `chosen` to the properties whose bit is set in n."""
        records = [
            {"id": number, "w": 0}
            | {
                name * times: (chosen if number >> bit & 1 else others)(bit)
                for bit, name in enumerate(names)
                for times in (1, 2)
            }
            for number in range(2 ** len(names))
        ]
        # A row that names few properties makes the statement send maps in place of columns.
        records += [{"id": -1, "w": 0, "a": repr(chosen(9)), "aa": repr(chosen(9))}] * is_sparse
        into.write("graph.yaml", build_manifest(sections))
        into.write("rows.jsonl", "".join(json.dumps(record) + "\n" for record in records))
        into.run("load")
        return into.dump()

    def text(bit):
        return f"{bit} " * 40

    for chosen, others in [(text, text), (lambda _: None, text), (int, int), (float, int)]:
        assert load(project, chosen, others) == load(reference, chosen, others)


@pytest.mark.parametrize(("declared", "code"), [(", type: STRING", 5), ("", 0)])
def test_adopting_keys_that_records_cannot_match_is_not_silent(project, target, declared, code):
    target.query("CREATE (:V {id: 1, n: 'one'})")
    sections = {
        "vertices": [f"- {{name: V, identity: [id], properties: [n, {{name: id{declared}}}]}}"],
        "resources": ["- {name: rows, pipeline: [{vertex: V}]}"],
    }
    project.write("graph.yaml", build_manifest(sections))
    project.write("rows.csv", "id,n\n")
    assert "as the key 'id' of V" in project.run("upsert", code=code).stderr


@pytest.mark.targets("falkordb")
@pytest.mark.parametrize("has_zero", [True, False])
@pytest.mark.parametrize("kind", ["RANGE", "FULLTEXT"])
def test_the_key_zero_is_not_doubled_after_a_restore(project, target, has_zero, kind):
    sections = {
        "vertices": ["- {name: V, identity: [id], properties: [n, {name: id, type: INT}]}"],
        "resources": ["- {name: rows, pipeline: [{vertex: V}]}"],
    }
    project.write("graph.yaml", build_manifest(sections))
    project.write("rows.csv", "id,n\n1,a\n" + "0,a\n" * has_zero)
    project.run("load")
    target.query(f"CREATE {kind.replace('RANGE', '')} INDEX FOR (v:V) ON (v.n)")
    target.back_up()()

    for value in "bc":
        project.write("rows.csv", f"id,n\n0,{value}\n1,{value}\n")
        project.run("load", code=0 if kind == "RANGE" else 3)
    zeros = [[0, "c"]] if kind == "RANGE" else [[0, "a"]] * has_zero
    assert target.query("MATCH (v:V) RETURN v.id, v.n ORDER BY v.id") == [*zeros, [1, "c"]]
    indexes = target.query("CALL db.indexes() YIELD label, types WHERE label = 'V' RETURN types")
    assert indexes == [[{"id": ["RANGE"], "n": [kind]}]]
