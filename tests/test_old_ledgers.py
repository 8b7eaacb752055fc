"""A ledger of each format opens, says what it did when it was written, and can be synced."""

import json
import shutil
import tarfile

import pytest

from harness.backup_file import read_backup
from harness.feed import FEED, read_feed
from harness.graph import show_element
from harness.player import read_event, show_reject, without_version_ids
from harness.program import Project
from harness.state import as_lines, write_people
from harness.targets import Sqlite, Vertex
from ledgers import FOLDER, STATE, archive_of

VERSIONS = sorted(int(path.name.split(".")[0]) for path in FOLDER.glob("*.tar.gz"))
GRAPH = {
    "City(lima)",
    "City(oslo)",
    'Person(ada) age=37 email="a@x" has_bio=true name=Ada',
    "Person(bo) name=Bo",
    "Person(cy) name=Cy",
    "Person(fay) name=Fay",
    "Person(guest) name=Eve",
    'Sale(s1) at="2026-01-08T06:00:00Z" total=1.5',
    "Sale(s2) total=2.5",
    "Visit(v,*) note=first",
    "Visit(v,*) note=second",
    "Person(ada) lives_in City(oslo)",
    "Person(bo) lives_in City(oslo)",
    "Person(fay) lives_in City(lima)",
    "Person(ada) owes Person(bo) ref=d1 rev=1",
    "Sale(s1) sold_to Person(ada)",
}
UNDELIVERED = ["Sale(s3) total=3.5", "Sale(s3) sold_to Person(ada)"]


@pytest.fixture(params=VERSIONS)
def old(request, tmp_path):
    with tarfile.open(archive_of(request.param)) as archive:
        archive.extractall(tmp_path)
    return Project(tmp_path, Sqlite(tmp_path))


def graph(project):
    return set(without_version_ids(project.graph(*STATE).lines()))


def ask(project, command, *words):
    return json.loads(project.run(command, *words, *STATE, "--json").stdout)


def test_the_current_format_has_an_archive(reference):
    write_people(reference, [{"id": "a"}])
    reference.run("load")
    reference.run("backup", "-o", "backup")
    current, _ = read_backup(reference.folder / "backup")
    assert list(range(1, current + 1)) == VERSIONS, "run `make ledger-fixture`"


def test_it_tells_what_it_held(old):
    # A backup leaves out the outbox and the changes, 13 and 17, which the next test delivers.
    tables = {table for table, _, _ in read_backup(old.folder / "backup")[1]}
    assert tables >= set(range(17)) - {13}
    assert graph(old) == GRAPH

    status = ask(old, "status")
    assert (status["epoch"], status["undelivered"]) == (5, True)
    assert [(run["command"], run["state"], run["epoch"]) for run in status["runs"]] == [
        ("load", "done", 1),
        ("load", "done", 2),
        ("delete", "done", 3),
        ("follow", "done", 4),
        ("sync", "failed", 5),
    ]
    counts = [entry["count"] for entry in status["vertices"] + status["edges"]]
    assert counts == [5, 2, 3, 2, 3, 2, 1]
    owners = [(entry["owners"], entry["behind"]) for entry in status["resources"]]
    assert owners == [(5, 0), (3, 0), (1, 0), (2, 0)]
    invalid, deferred = old.rejects(*STATE, "--show-values")
    assert (show_reject(invalid), invalid["value"]) == ("invalid people.jsonl:2 age", "old")
    assert show_reject(deferred) == 'deferred sales.csv:3 Person("h@x")'

    for vertex, state, epoch in [("Person di", "deleted", 2), ("City bergen", "deleted", 3)]:
        told = ask(old, "why", *vertex.split())
        assert (told["state"], told["deletion"]["epoch"]) == (state, epoch)
    [age] = ask(old, "why", "Person", "ada")["properties"]["age"]["supplied"]
    assert (age["position"], age["command"]) == ("events.jsonl:1", "follow")
    [name] = ask(old, "why", "Person", "fay")["properties"]["name"]["overridden"]
    assert (name["value"], name["position"], name["epoch"]) == ("Fey", "people.jsonl:5", 2)


def test_it_finishes_its_epoch_and_goes_on(old):
    old.run("rejects", "--retry", *FEED, *STATE)
    fed = [(line["epoch"], line["change"], show_element(line)) for line in read_feed(old)]
    assert fed == [(5, "created", element) for element in UNDELIVERED]
    assert graph(old) == GRAPH | set(UNDELIVERED)

    # Gus has waited for the end of his transaction. Ada's `has_bio` needs the `bio` that was kept.
    old.target.remove_vertex(Vertex("Person", "guest"))
    ada = "{id: ada, name: Ada, age: 38, email: a@x, bio: __debezium_unavailable_value, city: oslo}"
    events = ['{"status": "END", "id": "7:20", "event_count": 1}', f"u people after: {ada}"]
    old.write("later.jsonl", "".join(f"{read_event(line)}\n" for line in events))
    old.run("follow", "--events", "later.jsonl", *STATE)
    ada = 'Person(ada) age=38 email="a@x" has_bio=true name=Ada'
    assert graph(old) >= {ada, "Person(gus) name=Gus", "Person(eve) name=Eve"}

    people = [{"id": "bo", "age": 5}, {"id": "cy", "name": "Cy", "city": "bergen"}]
    old.write("people.jsonl", as_lines([{"id": "ada", "email": "h@x"}, *people]))
    old.write("debts.csv", "ref,by,to,rev\nd1,ada,cy,2\nd2,bo,ada,1\n")
    result = old.run("load", *STATE)
    assert result.outcomes == {"applied": 4, "ignored": 1, "deferred": 2, "unchanged": 3}
    assert graph(old) == {line for line in GRAPH if line.startswith("Visit")} | {
        "City(bergen)",
        "City(lima)",
        'Person(ada) email="h@x"',
        "Person(bo) age=5",
        "Person(cy) name=Cy",
        'Sale(s1) at="2026-01-08T06:00:00Z" total=1.5',
        "Sale(s2) total=2.5",
        "Sale(s3) total=3.5",
        "Person(cy) lives_in City(bergen)",
        "Person(ada) owes Person(cy) ref=d1 rev=2",
        "Sale(s2) sold_to Person(ada)",
    }
    old.run("verify", *STATE)


def test_its_backup_is_restored(old):
    shutil.rmtree(old.folder / "state")
    old.target.wipe()
    old.run("restore", "backup", *STATE)
    assert '{"id":"eve"} was refused' in old.rejects(*STATE)[-1]["reason"]
    old.run("verify", "--repair", *STATE)
    assert graph(old) == GRAPH - {"Person(guest) name=Eve"} | {"Person(eve) name=Eve"}
