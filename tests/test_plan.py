"""A plan says what the run will do, and does none of it."""

import json

import pytest

MANIFEST = """\
schema:
  metadata: {name: plan}
  graph:
    vertex_config:
      vertices:
        - {name: Person, identity: [id], properties: [name, {name: age, type: INT}]}
        - {name: City, identity: [city]}
    edge_config:
      edges: [{source: Person, target: City, relation: lives_in}]
ingestion_model:
  resources:
    - {name: people, sync: {key: [id]}, pipeline: [{vertex: Person}, {vertex: City}]}
bindings:
  connectors: [{regex: '^people', resource_name: people}]
"""


@pytest.fixture
def people(project):
    project.write("graph.yaml", MANIFEST)
    project.write("people.csv", "id,name,age,city\na,Ada,36,Oslo\nb,Bo,41,Oslo\nc,Cy,9,Rome\n")
    return project


def plan(project, *flags, code=0):
    return json.loads(project.run("plan", "--json", *flags, code=code).stdout)


def counts(report):
    return {name: report[name] for name in ("records", "vertices", "edges")}


def state_files(project):
    return {
        path: path.read_bytes() for path in project.folder.glob(".reknit/**/*") if path.is_file()
    }


def test_a_first_plan_leaves_no_ledger_and_no_graph(people):
    planned = plan(people)
    assert (planned["vertices"]["created"], planned["edges"]["created"]) == (5, 3)
    assert not (people.folder / ".reknit").exists()
    assert people.dump() == ""
    assert counts(people.run("load").report) == counts(planned)


def test_a_plan_gives_examples_and_each_outcome(people):
    people.run("load")
    dump, files = people.dump(), state_files(people)
    people.write("people.csv", "id,name,age,city\na,Ada,37,Oslo\nb,Bo,41,Oslo\nd,Di,old,Oslo\n")

    planned = plan(people, "--records", "records.jsonl", code=3)
    assert [(each["type"], each["change"], *each["examples"]) for each in planned["plan"]] == [
        ("Person", "updated", 'Person {"id":"a"}: age'),
        ("Person", "deleted", 'Person {"id":"c"}'),
        ("City", "deleted", 'City {"city":"Rome"}'),
        (
            "Person-[lives_in]->City",
            "deleted",
            'Person {"id":"c"} -[lives_in]-> City {"city":"Rome"}',
        ),
    ]
    lines = (people.folder / "records.jsonl").read_text().splitlines()
    assert [json.loads(line) for line in lines] == [
        {"resource": "people", "position": f"people.csv:{line}", "outcome": outcome}
        for line, outcome in [(2, "applied"), (3, "unchanged"), (4, "invalid")]
    ]
    assert '  ~ Person {"id":"a"}: age\n' in people.run("plan", code=3).stdout
    assert (people.dump(), state_files(people)) == (dump, files)
    assert people.rejects() == []
    assert counts(people.run("load", code=3).report) == counts(planned)


def test_a_plan_follows_the_mode(people):
    people.run("load")
    people.write("people.csv", "id,name,age,city\na,Ada,36,Rome\n")
    deleted = {
        flags: plan(people, *flags.split())["edges"]["deleted"]
        for flags in ("--mode load", "--mode sync", "--mode sync --prune", "--mode upsert")
    }
    assert list(deleted.values()) == [3, 1, 3, 0]
    people.run("plan", "--prune", code=2)


def test_a_plan_shows_what_a_guard_would_refuse(people):
    people.write("people.csv", "id,city\n" + "".join(f"p{number},\n" for number in range(20)))
    people.run("load")
    people.write("people.csv", "id,city\np0,\n")
    planned = plan(people)
    assert planned["plan"][0]["count"] == 19
    assert len(planned["plan"][0]["examples"]) == 3
    assert any("--max-delete" in warning for warning in planned["warnings"])
    people.run("load", code=5)


def test_a_plan_counts_what_a_wiped_target_needs(people):
    people.run("load")
    people.target.wipe()
    planned = plan(people)
    assert (planned["vertices"]["created"], planned["edges"]["created"]) == (5, 3)
    assert people.dump() == ""
    assert counts(people.run("load").report) == counts(planned)


def test_a_plan_foresees_a_take_over(people):
    people.run("load")
    checkpoint = people.target.checkpoint()
    people.write("people.csv", "id,name,age,city\na,Ada,36,Oslo\nb,Bo,41,Oslo\n")
    people.run("plan", "--state-dir", "new", code=5)
    planned = plan(people, "--state-dir", "new", "--take-over")
    assert planned["vertices"] == {"created": 0, "updated": 0, "deleted": 2}
    assert people.target.checkpoint() == checkpoint
    assert counts(people.run("load", "--state-dir", "new", "--take-over").report) == counts(planned)


def test_rejects_are_filtered_by_outcome_and_resource(shop):
    shop.write("data/products.csv", "sku,title,price\nyarn,Yarn,cheap\n")
    shop.run("load", code=3)

    def listed(*flags):
        return {(each["resource"], each["outcome"]) for each in shop.rejects(*flags)}

    invalid, deferred = ("products", "invalid"), ("orders", "deferred")
    assert listed() == listed("--outcome", "invalid,deferred") == {invalid, deferred}
    assert listed("--outcome", "invalid") == listed("--resource", "products") == {invalid}
    assert listed("--outcome", "conflict", "--outcome", "deferred") == {deferred}
    assert listed("--outcome", "invalid", "--resource", "orders") == set()
    assert "products" in shop.run("rejects", "--resource", "produts", code=2).stderr
    assert "dangling" in shop.run("rejects", "--outcome", "lost", code=2).stderr
