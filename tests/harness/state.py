"""A project's state folder, and a small graph to fill it with."""

import json

from harness.player import build_manifest

PEOPLE = build_manifest(
    {
        "vertices": [
            "- {name: Person, identity: [id], properties: [name, {name: age, type: INT}]}",
            "- {name: City, identity: [city]}",
        ],
        "edges": ["- {source: Person, target: City, relation: lives_in, properties: [since]}"],
        "resources": [
            "- {name: people, sync: {key: [id]}, pipeline: [{vertex: Person}, {vertex: City}]}"
        ],
    }
)
ANY_SHARE = ("--max-delete", "100%")


def as_lines(records):
    return "".join(f"{json.dumps(record)}\n" for record in records)


def write_people(project, people):
    project.write("graph.yaml", PEOPLE)
    project.write("people.jsonl", as_lines(people))


def crowd(ids, name="n"):
    return [{"id": f"p{n}", "name": f"{name}{n}", "city": f"c{n % 7}", "since": name} for n in ids]


def event(op, row):
    side = "before" if op == "d" else "after"
    return {"op": op, side: row, "source": {"table": "people"}}


def state_dir(project):
    [folder] = (project.folder / ".reknit").iterdir()
    return folder


def state_files(project):
    return [path for path in state_dir(project).rglob("*") if path.is_file()]
