"""`delete --erase` leaves nothing of a vertex in the state folder, and all else right."""

import hashlib
import subprocess

import pytest

import reknit
from harness.player import build_manifest
from harness.state import as_lines, event, state_files

pytestmark = pytest.mark.targets("sqlite")


def secret(name):
    """It has no repeats, so that compression leaves it as it is."""
    return hashlib.sha256(name.encode()).hexdigest()[:24]


KEY, NAME, EMAIL, NOTE, AGE, CUT, BIO = SECRETS = [secret(name) for name in "abcdefg"]
PERSON = "{vertex: Person}"
NAMED = "{vertex: Person, from: {id: buyer, name: buyer_name}}"
FOUND = "{vertex: Person, from: {id: buyer}, lookup_only: true}"
MAPPINGS = {
    "owned by its key": ("sync: {key: [id]}, ", FOUND, ""),
    "owned by another field": ("sync: {key: [email]}, ", NAMED, ""),
    "with no owner": ("", NAMED, ""),
    "with edge ids": ("sync: {key: [id]}, ", FOUND, ", id: number"),
}


def prepare(project, sync, buyer, edge_id):
    person = "[name, email, initial, {name: age, type: INT}]"
    initial = "{transform: {call: {module: builtins, foo: bool, input: bio, output: initial}}}"
    sections = {
        "vertices": [
            f"- {{name: Person, identity: [id], properties: {person},"
            " secondary_identities: [{name: by_email, fields: [email]}]}",
            "- {name: Order, identity: [number], properties: [total]}",
        ],
        "edges": [
            f"- {{source: Person, target: Order, relation: made,"
            f" properties: [number, note]{edge_id}}}"
        ],
        "resources": [
            f"- {{name: people, {sync}pipeline: [{initial}, {PERSON}]}}",
            f"- {{name: orders, sync: {{key: [number]}}, pipeline: [{{vertex: Order}}, {buyer}]}}",
        ],
    }
    project.write("graph.yaml", build_manifest(sections))
    person = {"id": KEY, "name": NAME, "email": EMAIL, "bio": BIO}
    # The first record of a file is never known by its text.
    project.write("people.jsonl", as_lines([{"id": "bo", "email": "b"}, person]))
    orders = [
        {"number": 2, "total": 6, "buyer": "bo"},
        {"number": 1, "total": 5, "buyer": KEY, "buyer_name": NAME, "note": NOTE},
    ]
    project.write("orders.jsonl", as_lines(orders))
    return person


def traces(project):
    """In the files as they are, and in all rows that a backup unpacks."""
    contents = [path.read_bytes() for path in state_files(project)]
    project.run("backup", "-o", "rows.zst")
    contents.append(subprocess.check_output(["zstd", "-dc", project.folder / "rows.zst"]))
    return [text for text in SECRETS if any(text.encode() in content for content in contents)]


@pytest.mark.parametrize("mapping", MAPPINGS)
def test_nothing_is_left_and_the_next_load_is_right(project, reference, mapping):
    person = prepare(project, *MAPPINGS[mapping])
    project.run("load")
    whole = project.dump()
    lines = as_lines([person | {"age": AGE}, {"id": "bo", "email": "b", "age": "old"}])
    project.write("bad.jsonl", lines + f'{{"name": "{CUT}\n')
    project.run("upsert", "--resource", "people", "--input", "people=bad.jsonl", code=3)
    assert set(traces(project)) >= {KEY, NAME, EMAIL, NOTE, AGE}

    prepare(reference, *MAPPINGS[mapping])
    reference.run("load")
    plain = reference.run("delete", "Person", KEY)
    assert project.run("delete", "Person", KEY, "--erase").changes == plain.changes
    assert traces(project) == []
    assert project.dump() == reference.dump()
    assert [reject["position"] for reject in project.rejects()] == ["bad.jsonl:2", "bad.jsonl:3"]
    assert '"unknown"' in project.run("why", "Person", KEY, "--json").stdout
    project.run("verify")
    project.run("load")
    assert project.dump() == whole


def test_a_record_that_lost_claims_is_no_longer_known_by_its_text(project):
    prepare(project, *MAPPINGS["owned by its key"])
    project.run("load")
    assert project.run("load").report["work"]["records_recognised"] == 2
    project.run("delete", "Person", KEY, "--erase")
    result = project.run("load")
    assert result.report["work"]["records_recognised"] == 0
    assert result.outcomes == {"applied": 2, "unchanged": 2}


def test_a_value_that_a_later_record_of_its_owner_overrode_goes_too(project):
    prepare(project, *MAPPINGS["owned by another field"])
    order = {"number": 1, "total": 5, "buyer": KEY}
    project.write("orders.jsonl", as_lines([order | {"note": NOTE}, order | {"note": "later"}]))
    project.run("load")
    assert NOTE in traces(project)
    project.run("delete", "Person", KEY, "--erase")
    assert traces(project) == []
    assert "total = 5" in project.run("why", "Order", 1).stdout


def test_a_vertex_that_was_deleted_before_can_still_be_erased(project):
    person = prepare(project, *MAPPINGS["owned by its key"])
    project.write("events.jsonl", as_lines([event("c", person)]))
    project.run("follow", "--events", "events.jsonl")
    project.run("load", "--resource", "orders")
    project.run("delete", "Person", KEY)
    assert set(traces(project)) >= {KEY, NOTE, BIO}
    keys = [{"id": KEY}]
    reknit.delete(
        project.folder / "graph.yaml", "Person", keys, erase=True, target=project.target.url
    )
    assert traces(project) == []
    assert '"unknown"' in project.run("why", "Person", KEY, "--json").stdout


def test_changes_that_wait_for_a_feed_must_go_first(project):
    prepare(project, *MAPPINGS["owned by its key"])
    assert "keeps the changes" in project.run("load", "--changes", "/dev/full", code=4).stderr
    assert "--changes" in project.run("delete", "Person", KEY, "--erase", code=5).stderr
    project.run("delete", "Person", KEY, "--erase", "--changes", "/dev/null")
    assert traces(project) == []


def test_a_removal_that_the_target_refuses_asks_for_another_erasure(project):
    prepare(project, *MAPPINGS["owned by its key"])
    project.run("load")
    project.target.query(
        "CREATE TRIGGER t BEFORE DELETE ON Person BEGIN SELECT raise(ABORT, 'no'); END"
    )
    assert "erase again" in project.run("delete", "Person", KEY, "--erase", code=3).stderr
    project.target.query("DROP TRIGGER t")
    assert "erase again" not in project.run("delete", "Person", KEY, "--erase").stderr
    assert traces(project) == []
