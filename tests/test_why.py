"""`why`: which record supplied what, and why a key is absent."""

import json
import random

import pytest

import reknit
from harness.graph import show_element
from harness.player import build_manifest
from harness.state import as_lines, crowd, event, write_people

pytestmark = pytest.mark.targets("sqlite")


def describe(project, vertices, resources, edges=()):
    sections = {"vertices": vertices, "resources": resources, "edges": edges}
    listed = {name: [f"- {line}" for line in lines] for name, lines in sections.items()}
    project.write("graph.yaml", build_manifest(listed))


def ask(project, *words):
    return [json.loads(line) for line in project.run("why", *words, "--json").stdout.splitlines()]


def why(project, *words):
    [told] = ask(project, *words)
    return told


def places(suppliers):
    return [supplier["position"] for supplier in suppliers]


def given(told, name):
    """The positions that supplied the property, and the values that lost."""
    entry = told["properties"][name]
    lost = [(other["value"], other["position"]) for other in entry["overridden"]]
    return entry["value"], places(entry["supplied"]), lost


def edges(told):
    return {
        show_element(edge | {"properties": {}}): places(edge["suppliers"]) for edge in told["edges"]
    }


def two_systems(project, strategy="merge"):
    tags = "{name: tags, type: LIST, item_type: STRING, merge: union}"
    fields = (
        f"[name, email, {tags if strategy == 'merge' else 'tags'}, {{name: pin, sensitive: true}}]"
    )
    describe(
        project,
        [f"{{name: User, identity: [id], update_strategy: {strategy}, properties: {fields}}}"],
        [
            f"{{name: {name}, sync: {{key: [id]}}, pipeline: [{{vertex: User}}]}}"
            for name in ("crm", "erp")
        ],
    )
    crm = {"id": "u", "name": "Ada", "email": "old", "tags": ["a"], "pin": "4711"}
    project.write("crm.jsonl", as_lines([{"id": "other"}, crm]))
    project.write("erp.jsonl", as_lines([{"id": "u", "email": "new", "tags": ["b"]}]))


def test_each_property_has_its_record_its_run_and_what_it_overrode(project):
    two_systems(project)
    first = project.run("load", "--resource", "crm").report
    second = project.run("sync").report
    told = why(project, "User", "u")
    assert told["state"] == "present"
    assert given(told, "name") == ("Ada", ["crm.jsonl:2"], [])
    assert given(told, "email") == ("new", ["erp.jsonl:1"], [("old", "crm.jsonl:2")])
    assert given(told, "tags") == (["a", "b"], ["erp.jsonl:1", "crm.jsonl:2"], [])
    assert [(s["resource"], s["run_id"], s["command"], s["epoch"]) for s in told["suppliers"]] == [
        ("erp", second["run_id"], "sync", 2),
        ("crm", first["run_id"], "load", 1),
    ]
    text = project.run("why", "User", "u").stdout
    assert 'overrides "old" from crm at crm.jsonl:2' in text
    assert "4711" not in text + json.dumps(told)
    assert given(why(project, "User", "u", "--show-values"), "pin")[0] == "4711"

    project.write("patch.jsonl", as_lines([{"id": "u", "email": "newest"}]))
    project.run("upsert", "--resource", "crm", "--input", "crm=patch.jsonl")
    told = why(project, "User", "u")
    assert given(told, "email") == ("newest", ["patch.jsonl:1"], [("new", "erp.jsonl:1")])
    assert told["properties"]["name"]["supplied"][0]["keeps_earlier"]
    assert [supplier["resource"] for supplier in told["suppliers"]] == ["erp", "crm"]


def test_a_record_that_has_only_moved_keeps_the_position_and_run_of_its_last_change(project):
    def supplier(key):
        [told] = why(project, "Person", key)["suppliers"]
        return told["position"], told["run_id"]

    write_people(project, crowd(range(3)))
    first = project.run("load").report
    write_people(project, [*crowd([2], "m"), *crowd([9, 0, 1])])
    second = project.run("load").report
    assert second["work"]["records_recognised"] > 0
    assert supplier("p0") == ("people.jsonl:1", first["run_id"])
    assert supplier("p1") == ("people.jsonl:2", first["run_id"])
    assert supplier("p2") == ("people.jsonl:1", second["run_id"])

    write_people(project, [*crowd([9, 0, 1]), {"id": "p1", "age": 3}, *crowd([2], "m")])
    project.run("load")
    assert given(why(project, "Person", "p1"), "name") == ("n1", ["people.jsonl:3"], [])


def test_under_unique_the_first_record_supplies_all(project):
    two_systems(project, "unique")
    project.write(
        "erp.jsonl", as_lines([{"id": "u", "email": "new"}, {"id": "other", "name": "Bo"}])
    )
    project.run("load")
    assert given(why(project, "User", "u"), "email") == (
        "old",
        ["crm.jsonl:2"],
        [("new", "erp.jsonl:1")],
    )
    assert given(why(project, "User", "other"), "name") == ("Bo", ["erp.jsonl:2"], [])


def test_edges_in_both_directions_and_those_that_wait(shop):
    shop.run("load")
    told = why(shop, "Purchase", 102)
    assert edges(told) == {
        "Customer(2) made Purchase(102)": ["data/orders.jsonl:2"],
        "Purchase(102) contains Product(yarn)": ["data/orders.jsonl:2"],
    }
    assert given(told["edges"][1], "quantity") == (20, ["data/orders.jsonl:2"], [])
    [waiting] = told["waiting"]
    assert waiting["missing"] == {"vertex": "Product", "key": {"sku": "loom"}}
    assert edges(why(shop, "Product", "yarn")) == {
        "Purchase(101) contains Product(yarn)": ["data/orders.jsonl:1"],
        "Purchase(102) contains Product(yarn)": ["data/orders.jsonl:2"],
    }
    told = why(shop, "City", "Porto", "--limit", 1)
    assert told["state"] == "key_only"
    assert (len(told["edges"]), told["more_edges"], told["more_mentions"]) == (1, 1, 1)


def test_an_absent_key_was_rejected_deleted_referred_to_or_never_seen(shop):
    shop.run("load")
    shop.write("data/products.csv", "sku,title,price\nyarn,Wool,1\nhook,Hook,dear\n")
    pruned = shop.run("load", code=3).report
    deleted = shop.run("delete", "City", "Bergen").report

    told = why(shop, "Product", "hook")
    assert (told["state"], places(told["rejects"])) == ("rejected", ["data/products.csv:3"])
    assert "dear" not in json.dumps(told)
    assert "dear" in shop.run("why", "Product", "hook", "--show-values").stdout
    for words, report in [(("Product", "needles"), pruned), (("City", "Bergen"), deleted)]:
        told = why(shop, *words)
        assert (told["state"], told["deletion"]["run_id"]) == ("deleted", report["run_id"])
        assert told["edges"] == []
    told = why(shop, "Product", "loom")
    assert (told["state"], places(told["waiting"])) == ("awaited", ["data/orders.jsonl:2"])
    assert why(shop, "Product", "kite")["state"] == "unknown"
    assert "did you mean 'Product'" in shop.run("why", "Prodct", "x", code=2).stderr
    assert "'id' of Customer" in shop.run("why", "Customer", "x", code=2).stderr


@pytest.mark.parametrize("command", ["load", "upsert"])
@pytest.mark.parametrize("strategy", ["merge", "unique"])
@pytest.mark.parametrize("sync", ["", "sync: {key: [id]}, ", "sync: {key: [batch]}, "])
def test_each_of_an_owners_records_has_its_own_say(project, sync, strategy, command):
    describe(
        project,
        [
            f"{{name: User, identity: [id], update_strategy: {strategy}, properties: [a, b]}}",
            "{name: Team, identity: [team]}",
        ],
        [f"{{name: rows, {sync}pipeline: [{{vertex: User}}, {{vertex: Team}}]}}"],
        ["{source: User, target: Team, relation: in, properties: [line]}"],
    )
    draw, rows = random.Random(sync + strategy), {}
    for name in ("rows-1.jsonl", "rows-2.jsonl"):
        lines = [
            {"batch": 1, "id": draw.choice("uv"), "team": draw.choice("xyz"), "line": f"{name}{n}"}
            | dict.fromkeys(draw.choice(["a", "b", "ab"]), f"{name}{n}")
            for n in range(9)
        ]
        project.write(name, as_lines(lines))
        rows |= {f"{name}:{n}": row for n, row in enumerate(lines, 1)}
    project.run(command)

    def said(field, **key):
        """The latest first."""
        found = [(at, row) for at, row in reversed(rows.items()) if key.items() <= row.items()]
        return [(row[field], at) for at, row in found if field in row]

    told = why(project, "User", "u")
    first = said("id", id="u")[-1][1]
    for field in "ab":
        values = said(field, id="u")[:: 1 if strategy == "merge" else -1]
        if strategy == "unique" and field not in rows[first]:
            assert given(told, field) == (None, [], values)
        else:
            assert given(told, field) == (values[0][0], [values[0][1]], values[1:])
    assert len(told["edges"]) == len({team for team, _ in said("team", id="u")})
    for edge in told["edges"]:
        (value, position), *lost = said("line", id="u", **edge["target"]["key"])
        assert given(edge, "line") == (value, [position], lost)


def test_records_that_agree_are_told_as_one_and_so_are_too_many_that_do_not(project):
    def spans(suppliers):
        return [(s["position"], s.get("last_position"), s.get("records")) for s in suppliers]

    usual = [{"id": "a", "name": "x", "city": "c"}] * 2000
    many = [{"id": "b", "name": f"n{n}"} for n in range(1001)]
    write_people(project, [*usual, {"id": "a", "name": "y", "city": "c"}, *usual, *many])
    project.run("load")
    told = why(project, "Person", "a")
    assert given(told, "name")[2] == [("y", "people.jsonl:2001")]
    assert spans(told["properties"]["name"]["supplied"]) == [
        ("people.jsonl:2002", "people.jsonl:4001", 2000),
        ("people.jsonl:1", "people.jsonl:2000", 2000),
    ]
    assert spans(told["edges"][0]["suppliers"]) == [("people.jsonl:1", "people.jsonl:4001", 4001)]
    told = why(project, "Person", "b")
    assert spans(told["suppliers"]) == [("people.jsonl:4002", "people.jsonl:5002", 1001)]


def test_an_event_and_what_was_adopted(project):
    write_people(project, [{"id": "a", "name": "x"}, {"id": 7}])
    assert "no ledger" in project.run("why", "Person", "a", code=5).stderr
    project.run("load")
    assert why(project, "Person", 7)["key"] == {"id": 7}

    project.write("events.jsonl", as_lines(event("c", person) for person in crowd([1, 2])))
    project.run("follow", "--events", "events.jsonl")
    assert given(why(project, "Person", "p2"), "name") == ("n2", ["events.jsonl:2"], [])
    project.run("sync", "--take-over", "--state-dir", "other")
    assert given(why(project, "Person", "p2", "--state-dir", "other"), "name")[1] == ["the target"]


def test_lookups_attached_values_and_edge_ids(project):
    describe(
        project,
        [
            "{name: Firm, identity: [id], properties: [code, rating],"
            " secondary_identities: [{name: by_code, fields: [code]}]}",
            "{name: Agency, identity: [agency]}",
        ],
        [
            "{name: firms, sync: {key: [id]}, pipeline: [{vertex: Firm}]}",
            "{name: ratings, sync: {key: [ref]},"
            " pipeline: [{vertex: Firm, find: by_code}, {vertex: Agency}]}",
        ],
        ["{source: Agency, target: Firm, relation: rates, id: ref, properties: [ref]}"],
    )
    project.write("firms.csv", "id,code,rating\nacme,x,low\n")
    project.write("ratings.csv", "ref,code,rating,agency\nr1,x,high,m\n")
    project.run("load")
    told = why(project, "Firm", "acme")
    assert given(told, "rating") == ("high", ["ratings.csv:2"], [("low", "firms.csv:2")])
    assert edges(told) == {"Agency(m) rates Firm(acme)": ["ratings.csv:2"]}
    assert told["edges"][0]["identity"] == {"ref": "r1"}

    for rows in ("", "r0,y,low,m\nr1,x,high,m\n"):
        project.write("ratings.csv", "ref,code,rating,agency\n" + rows)
        project.run("load")
    assert edges(why(project, "Firm", "acme")) == {"Agency(m) rates Firm(acme)": ["ratings.csv:3"]}


def test_a_composite_key_with_versions_also_from_the_package(project):
    describe(
        project,
        ["{name: Quote, identity: [ticker, day], properties: [price], update_strategy: version}"],
        ["{name: quotes, pipeline: [{vertex: Quote}]}"],
    )
    project.write("quotes.csv", "ticker,day,price\na,mon,1\na,tue,2\na,mon,3\n")
    project.run("load")
    told = ask(project, "Quote", "a", "mon")
    assert sorted(given(one, "price")[:2] for one in told) == [
        ("1", ["quotes.csv:2"]),
        ("3", ["quotes.csv:4"]),
    ]
    assert "has 2 fields" in project.run("why", "Quote", "a", code=2).stderr

    path, options = project.folder / "graph.yaml", {"target": project.target.url}
    assert reknit.why(path, "Quote", {"day": "mon", "ticker": "a"}, **options) == told
    reknit.delete(path, "Quote", [{"day": "mon", "ticker": "a"}], **options)
    [gone] = reknit.why(path, "Quote", {"day": "mon", "ticker": "a"}, **options)
    assert "it was deleted" in str(gone)
