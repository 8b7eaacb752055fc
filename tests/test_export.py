"""Exports, read back by the tools that they are meant for."""

import json
import shlex
from datetime import UTC, date, datetime

import neo4j
import networkx
import pytest

from harness.program import Project
from harness.targets import Sqlite
from servers import Neo4j

LABEL = 'Odd; "thing" <&>, é'
RELATION = "is, `near`"
NAME = 'a "name": <x>, y'
TEXTS = ['say "hi", \\"', "a\nb\r\nc\rd\te", " padded ", "", "=1+1", "<a>&amp;]]>", "é😀", "end\\"]
THINGS = [
    *({"id": text or "empty", NAME: text} for text in TEXTS),
    {"id": 7, "any": 2**63 - 1, "near": "7", "weight": 0.1 + 0.2},
    {"id": "7", "any": "007", "near": 7},
    {"id": "float", "any": 1e-300, "tags": ["a;b", "", ' c|"d"\n', ""]},
    {"id": "flag", "any": False, "sizes": [1, -2]},
    {"id": "day", "when": "2024-02-29"},
    {"id": "local", "when": "2024-02-29T01:02:03.125"},
    {"id": "utc", "when": "2024-02-29T01:02:03Z"},
]
EDGES = [(7, "7", {"weight": 0.1 + 0.2}), ("7", 7, {})]


def loaded(folder, records, extra="extra"):
    """A SQLite graph with a vertex for each record, and an edge for each `near`."""
    properties = [
        *(NAME, "any", extra),
        {"name": "when", "type": "DATETIME"},
        {"name": "tags", "type": "LIST", "item_type": "STRING"},
        {"name": "sizes", "type": "LIST", "item_type": "INT"},
    ]
    vertex = {"name": LABEL, "identity": ["id"], "properties": properties}
    edge = {"source": LABEL, "target": LABEL, "relation": RELATION, "properties": ["weight"]}
    pipeline = [
        {"vertex": LABEL, "role": "self"},
        {"vertex": LABEL, "role": "other", "from": {"id": "near"}, "lookup_only": True},
        {"source_role": "self", "target_role": "other", "relation": RELATION},
    ]
    graph = {"vertex_config": {"vertices": [vertex]}, "edge_config": {"edges": [edge]}}
    manifest = {
        "schema": {"metadata": {"name": "things"}, "graph": graph},
        "ingestion_model": {"resources": [{"name": "things", "pipeline": pipeline}]},
        "bindings": {"connectors": [{"resource_name": "things", "regex": r"^things\.jsonl$"}]},
    }
    project = Project(folder, Sqlite(folder))
    project.write("graph.yaml", json.dumps(manifest, ensure_ascii=False))
    project.write("things.jsonl", "".join(json.dumps(record) + "\n" for record in records))
    project.run("load")
    return project


def export(project, form, *flags, code=0):
    return project.run("export", "--format", form, "-o", "out", *flags, code=code)


def typed(items):
    """Comparable in any order, with False, 0 and 0.0 all different."""
    return sorted(
        repr(sorted(item.items())) if isinstance(item, dict) else repr(item) for item in items
    )


def expected_vertices(*without):
    left_out = ("near", "weight", *without)
    return typed({name: thing[name] for name in thing if name not in left_out} for thing in THINGS)


def contents(path):
    files = sorted(path.iterdir()) if path.is_dir() else [path]
    return {file.name: file.read_bytes() for file in files}


@pytest.mark.server
def test_neo4j_imports_the_csv_with_the_command_shown(tmp_path, make_server):
    project = loaded(tmp_path, THINGS)
    program, *arguments = shlex.split(export(project, "neo4j-admin").stderr.splitlines()[-1])
    assert program == "neo4j-admin"
    server = make_server(Neo4j)
    server.admin(arguments, tmp_path / "out")
    server.start()
    with neo4j.GraphDatabase.driver(f"bolt://127.0.0.1:{server.port}") as driver:
        vertices = driver.execute_query("MATCH (n) RETURN labels(n), properties(n)").records
        edges = driver.execute_query(
            "MATCH (a)-[e]->(b) RETURN a.id, b.id, properties(e), type(e)"
        ).records

    assert {tuple(labels) for labels, _ in vertices} == {(LABEL,)}
    times = {found["id"]: found.pop("when").to_native() for _, found in vertices if "when" in found}
    assert times == {
        "day": date(2024, 2, 29),
        "local": datetime(2024, 2, 29, 1, 2, 3, 125_000),
        "utc": datetime(2024, 2, 29, 1, 2, 3, tzinfo=UTC),
    }
    assert typed(found for _, found in vertices) == expected_vertices("when")
    assert typed(map(tuple, edges)) == typed((*edge, RELATION) for edge in EDGES)


def test_networkx_reads_the_graphml(tmp_path):
    export(loaded(tmp_path, THINGS), "graphml")
    graph = networkx.read_graphml(tmp_path / "out")

    vertices = [found for _, found in graph.nodes(data=True)]
    assert {found.pop("labelV") for found in vertices} == {LABEL}
    for found in vertices:
        found.update({name: json.loads(found[name]) for name in ("tags", "sizes") if name in found})
    assert typed(vertices) == expected_vertices()
    assert {found.pop("labelE") for _, _, found in graph.edges(data=True)} == {RELATION}
    ids = networkx.get_node_attributes(graph, "id")
    assert typed((ids[a], ids[b], found) for a, b, found in graph.edges(data=True)) == typed(EDGES)


@pytest.mark.parametrize(
    ("form", "name", "value", "reason"),
    [
        ("graphml", "any", "secret\x01", "XML 1.0 cannot hold"),
        ("graphml", "labelV", "secret", "holds each element's type"),
        ("neo4j-admin", "tags", [], "an empty list"),
        ("neo4j-admin", "tags", [""], "one empty text"),
        ("neo4j-admin", "tags", ["secret", None], "a list holds null"),
        ("neo4j-admin", "mass (kg)", "secret", "a header cannot hold"),
    ],
)
def test_what_a_format_cannot_carry_is_named(tmp_path, form, name, value, reason):
    extra = "extra" if name in ("any", "tags") else name
    project = loaded(tmp_path, [{"id": 1, name: value}], extra)
    before = set(tmp_path.iterdir())
    refusal = export(project, form, code=5).stderr
    assert f"{LABEL}, property '{name}'" in refusal
    assert reason in refusal
    assert "secret" not in refusal
    assert set(tmp_path.iterdir()) == before

    skipped = export(project, form, "--skip-unfit", "--json")
    assert reason in skipped.stderr
    assert json.loads(skipped.stdout) == {"vertices": 1, "edges": 0, "skipped_values": 1}
    assert not any(b"secret" in text for text in contents(tmp_path / "out").values())


def test_a_key_is_never_left_out(tmp_path):
    project = loaded(tmp_path, [{"id": "a\x01"}])
    assert "key 'id'" in export(project, "graphml", "--skip-unfit", code=5).stderr


@pytest.mark.parametrize("form", ["neo4j-admin", "graphml"])
def test_only_an_earlier_export_is_replaced(shop, form):
    assert "holds no vertices" in export(shop, form).stderr
    empty = contents(shop.folder / "out")
    shop.run("load")
    export(shop, form)
    assert contents(shop.folder / "out") != empty

    for path in ("data", "graph.yaml"):
        before = contents(shop.folder / path)
        refusal = shop.run("export", "--format", form, "-o", path, code=2)
        assert "holds something other than" in refusal.stderr
        assert contents(shop.folder / path) == before


def test_a_graph_larger_than_the_memory_limit_gives_the_same_bytes(tmp_path):
    records = [{"id": n, "any": f"{n:0400}", "near": n // 2} for n in range(4000)]
    project = loaded(tmp_path, records)
    for form in ("neo4j-admin", "graphml"):
        export(project, form)
        whole = contents((tmp_path / "out").rename(tmp_path / form))
        export(project, form, "--memory-limit", "1MiB")
        spilled = contents((tmp_path / "out").rename(tmp_path / f"{form}-spilled"))
        assert sum(map(len, whole.values())) > 2**20
        assert list(spilled.values()) == list(whole.values())


@pytest.mark.targets("falkordb", "neo4j")
def test_a_server_exports_the_same_bytes_as_sqlite(shop, target):
    exports = []
    for graph in (shop.target, target):
        shop.target = graph
        shop.run("load")
        export(shop, "neo4j-admin")
        exports.append(contents(shop.folder / "out"))
    assert b"Bergen" in exports[0]["nodes-001-City.csv"]
    assert exports[1] == exports[0]


def test_another_format_is_refused_by_name(shop):
    assert "'rdf' is not supported" in export(shop, "rdf", code=2).stderr
