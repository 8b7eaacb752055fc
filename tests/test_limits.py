"""Input past a limit is one invalid record; large input below it loads."""

import json

import pytest

from harness.player import build_manifest

MANIFEST = build_manifest(
    {
        "vertices": [
            "- {name: Doc, properties: [id, text], identity: [id]}",
            "- {name: Left, identity: [left]}",
            "- {name: Right, identity: [right]}",
        ],
        "edges": ["- {source: Left, target: Right, relation: meets}"],
        "resources": [
            "- name: docs",
            "  sync: {key: [id]}",
            "  pipeline:",
            "    - vertex: Doc",
            "    - {key: lefts, apply: [{vertex: Left}]}",
            "    - {key: rights, apply: [{vertex: Right}]}",
        ],
    }
)


def nested(depth):
    return '{"id": "big", "text": ' + '{"a":' * depth + "1" + "}" * depth + "}"


def product(side):
    lefts = [{"left": number} for number in range(side)]
    rights = [{"right": number} for number in range(side)]
    return json.dumps({"id": "big", "lefts": lefts, "rights": rights})


TOO_MUCH = {
    "record size": lambda: json.dumps({"id": "big", "text": "x" * (65 << 20)}),
    "key size": lambda: json.dumps({"id": "x" * (65 << 10)}),
    "nesting": lambda: nested(100_000),
    "edges": lambda: product(20_000),
}


@pytest.mark.parametrize("limit", TOO_MUCH)
def test_a_record_past_a_limit_is_invalid_and_its_neighbours_load(project, limit):
    project.write("graph.yaml", MANIFEST)
    project.write("docs.jsonl", f'{{"id": "a"}}\n{TOO_MUCH[limit]()}\n{{"id": "z"}}\n')
    assert project.run("load", code=3).outcomes == {"invalid": 1, "applied": 2}
    assert project.graph().lines() == ["Doc(a)", "Doc(z)"]
    [reject] = project.rejects()
    assert reject["position"].endswith("docs.jsonl:2")


def test_large_records_below_the_limits_load(project):
    text = "x" * (4 << 20)
    project.write("graph.yaml", MANIFEST)
    lines = [json.dumps({"id": "long", "text": text}), nested(100), product(100)]
    project.write("docs.jsonl", "\n".join(lines))
    project.run("load", "--memory-limit", "1MiB")
    assert project.target.values("Doc", "text")["long"] == text
    assert project.target.count_edges("meets") == 100 * 100


@pytest.mark.slow
def test_many_wide_records_all_load(project):
    project.write("graph.yaml", MANIFEST)
    project.write("docs.csv", "id,text\n" + "".join(f"{n},{'x' * 2000}\n" for n in range(20_000)))
    assert project.run("load").outcomes == {"applied": 20_000}
    assert project.target.count_vertices("Doc") == 20_000
