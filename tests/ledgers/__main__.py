"""Writes the archive of the current format. Its history leaves rows in each of the tables."""

import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from harness.backup_file import read_backup
from harness.player import build_manifest, read_event
from harness.program import Project
from harness.state import as_lines
from harness.targets import Sqlite, Vertex
from ledgers import STATE, archive_of

HAS_BIO = "{transform: {call: {module: builtins, foo: bool, input: bio, output: has_bio}}}"
SECTIONS = {
    "vertices": [
        "- {name: Person, identity: [id], secondary_identities: [email],"
        " properties: [name, {name: age, type: INT}, {name: has_bio, type: BOOL}]}",
        "- {name: City, identity: [id]}",
        "- {name: Sale, identity: [id],"
        " properties: [{name: total, type: FLOAT}, {name: at, type: DATETIME}]}",
        "- {name: Visit, identity: [id], properties: [note], update_strategy: version}",
    ],
    "edges": [
        "- {source: Person, target: City, relation: lives_in}",
        "- {source: Sale, target: Person, relation: sold_to}",
        "- {source: Person, target: Person, relation: owes, id: ref, revision: rev,"
        " properties: [ref, {name: rev, type: INT}]}",
    ],
    "resources": [
        f"- {{name: people, sync: {{key: [id]}}, pipeline: [{HAS_BIO}, {{vertex: Person}},"
        " {vertex: City, from: {id: city}}]}",
        "- {name: sales, sync: {key: [id]}, pipeline: [{vertex: Sale},"
        " {vertex: Person, lookup_only: true}, {from: Sale, to: Person, target_match: secondary}]}",
        "- {name: debts, sync: {key: [ref]}, pipeline: ["
        "{vertex: Person, role: by, from: {id: by}, lookup_only: true},"
        " {vertex: Person, role: to, from: {id: to}, lookup_only: true},"
        " {edge: {source_role: by, target_role: to, relation: owes}}]}",
        "- {name: visits, pipeline: [{vertex: Visit}]}",
    ],
}
ADA = {"id": "ada", "name": "Ada", "age": 36, "email": "a@x", "bio": "long", "city": "oslo"}
BO = {"id": "bo", "name": "Bo", "city": "oslo"}
CY = {"id": "cy", "name": "Cy", "city": "bergen"}
SALES = "id,total,at,email\ns1,1.5,2026-01-08T06:00:00Z,a@x\ns2,2.5,,h@x\n"
DEBTS = "ref,by,to,rev\nd1,ada,bo,1\n"
EVENTS = [
    "u people after: {id: ada, name: Ada, age: 37, email: a@x, bio: long, city: oslo}",
    "c people after: {id: gus, name: Gus}, transaction: {id: '7:10', total_order: 1}",
]


def live(project):
    target = project.target
    project.write("graph.yaml", build_manifest(SECTIONS))
    project.write("people.jsonl", as_lines([ADA, BO, CY, {"id": "di", "city": "rome"}]))
    project.write("sales.csv", SALES)
    project.write("debts.csv", DEBTS + "d2,bo,ada,2\n")
    project.write("visits.csv", "id,note\nv,first\nv,second\n")
    project.run("load", *STATE)

    # Someone else has the city that Fay moves to, and a guest whose name keeps Eve out.
    target.add_vertex(Vertex("City", "lima"))
    target.add_vertex(Vertex("Person", "guest"))
    target.set_property(Vertex("Person", "guest"), "name", "Eve")
    target.require_unique("Person", "name")
    fay = [{"id": "fay", "name": "Fey", "city": "lima"}, {"id": "fay", "name": "Fay"}]
    people = [ADA, BO | {"age": "old"}, CY, {"id": "eve", "name": "Eve"}, *fay]
    project.write("people.jsonl", as_lines(people))
    project.write("debts.csv", DEBTS)
    project.run("load", *STATE, code=3)
    project.run("delete", "City", "bergen", *STATE, code=3)
    project.write("events.jsonl", "".join(f"{read_event(line)}\n" for line in EVENTS))
    project.run("follow", "--events", "events.jsonl", *STATE, code=3)
    project.run("backup", "-o", "backup", *STATE)

    # The last epoch reaches neither the target nor the feed.
    project.write("sales.csv", SALES + "s3,3.5,,a@x\n")
    with closing(sqlite3.connect(target.path, isolation_level=None)) as rival:
        rival.execute("BEGIN IMMEDIATE")
        flags = ["--resource", "sales", "--changes", "feed.jsonl", "--retry-for", 0]
        project.run("sync", *flags, *STATE, code=4)


def without_maker(entry):
    """The lock and RocksDB's LOG name the host, and no reader needs them."""
    if Path(entry.name).name in ("lock", "LOG"):
        return None
    entry.uid, entry.gid, entry.uname, entry.gname = 0, 0, "", ""
    return entry


with TemporaryDirectory() as name:
    folder = Path(name)
    graph = Sqlite(folder)
    graph.url = f"sqlite:{graph.path.name}"
    live(Project(folder, graph))
    path = archive_of(read_backup(folder / "backup")[0])
    with tarfile.open(path, "w:gz") as archive:
        for member in sorted(folder.iterdir()):
            archive.add(member, member.name, filter=without_maker)
    print(path)
