"""The examples of update strategies and edge ids, run as their manifests say."""

import csv
import json
import shutil
import signal

import pytest

from harness.program import ROOT, TIMEOUT_S
from servers.proxy import Cut, Proxy


def install(project, name):
    shutil.copytree(ROOT / "examples" / name, project.folder, dirs_exist_ok=True)
    project.manifest = f"{name}.yaml"


def append(project, name, text):
    project.write(name, (project.folder / name).read_text() + text)


def test_an_extract_gives_each_customer_its_first_row(project):
    install(project, "extract")
    project.run("load")
    lines = project.graph().lines()
    assert [line for line in lines if line.startswith("Customer")] == [
        'Customer(c1) city=Bergen name="Harbour Cafe"',
        'Customer(c2) city=Porto name="Corner Library"',
    ]
    assert project.target.count_edges("to") == project.target.count_edges("of") == 4


def test_two_systems_merge_and_part_again(project):
    install(project, "customers")
    project.run("load")
    assert project.target.values("Customer", "credit_limit") == {1: 500, 2: 120.5}
    emails = {1: "invoices@harbour.example", 2: "desk@library.example"}
    assert project.target.values("Customer", "email") == emails
    project.write("billing.jsonl", '{"account": 2, "credit_limit": 120.5}\n')
    project.run("load")
    assert project.target.values("Customer", "email") == emails | {1: "hello@harbour.example"}
    assert project.target.values("Customer", "credit_limit") == {2: 120.5}


def test_a_month_of_upserts_equals_one_load(project, reference):
    install(project, "prices")
    days = sorted((project.folder / "days").iterdir())
    for day in days:
        project.run("upsert", "--input", f"prices={day}")
    assert project.run("upsert", "--input", f"prices={days[3]}").changed_nothing

    rows = [row for day in days for row in csv.DictReader(day.read_text().splitlines())]
    assert len(rows) == project.target.count_edges("closed_at") == 40
    assert sorted(
        (vertex["key"]["symbol"], vertex["properties"]["day"], vertex["properties"]["close"])
        for vertex in project.graph().vertices
        if vertex["vertex"] == "Price"
    ) == sorted((row["symbol"], row["day"], float(row["close"])) for row in rows)
    install(reference, "prices")
    reference.run("load")
    assert project.dump() == reference.dump()


@pytest.mark.parametrize(("policy", "waiting"), [("reject", "dangling"), ("defer", "deferred")])
def test_each_dependency_has_its_outcome(project, policy, waiting):
    install(project, "dependencies")
    manifest = project.folder / project.manifest
    manifest.write_text(manifest.read_text().replace(": reject", f": {policy}"))
    outcomes = ["applied", "unchanged", "conflict", waiting, "invalid"]

    project.run("plan", "--records", "outcomes.jsonl", code=3)
    planned = map(json.loads, (project.folder / "outcomes.jsonl").read_text().splitlines())
    assert [line["outcome"] for line in planned if line["resource"] == "dependencies"] == outcomes
    assert project.dump() == ""

    report = project.run("load", code=3).report
    counts = report["resources"]["dependencies"]["records"]
    assert [counts[outcome] for outcome in ("read", *outcomes)] == [5, 1, 1, 1, 1, 1]
    assert report["run_id"]
    assert len({each["source_version"] for each in report["resources"].values()} - {""}) == 2
    listed = [(reject["position"][-1], reject["outcome"]) for reject in project.rejects()]
    assert listed == [("4", "conflict"), ("5", waiting), ("6", "invalid")]

    for command in ("load", "upsert"):
        assert project.run(command, code=3).changed_nothing
    assert project.target.count_edges("DEPENDS_ON") == 1

    append(project, "assets.csv", "bakup\n")
    project.run("load", "--resource", "assets")
    if policy == "reject":
        assert project.target.count_edges("DEPENDS_ON") == 1
        project.run("rejects", "--retry")
    assert [line for line in project.graph().lines() if "DEPENDS_ON" in line] == [
        "Asset(database) DEPENDS_ON Asset(bakup) cost=40.0 import_id=d2 minutes=60",
        "Asset(shop) DEPENDS_ON Asset(database) cost=120.0 import_id=d1 minutes=5",
    ]


@pytest.mark.targets("falkordb", "neo4j")
@pytest.mark.parametrize("cut", Cut, ids=lambda cut: cut.value)
def test_a_kill_in_the_third_chunk_adds_no_dependency(project, cut):
    install(project, "dependencies")
    append(project, "dependencies.csv", "".join(f"e{n},shop,database,5,1\n" for n in range(40)))
    flags = ("load", "--chunk-rows", "8")
    with Proxy(project.target.server) as proxy:
        project.target.url = proxy.url
        plan = iter([None, None, cut])
        proxy.plan = lambda: next(plan, None)
        proxy.on_cut = lambda: running.kill()
        running = project.start(*flags)
        assert running.wait(TIMEOUT_S) == -signal.SIGKILL
        assert 0 < project.target.count_edges("DEPENDS_ON") < 41
        project.run(*flags, code=3)
    ids = project.target.query("MATCH ()-[e:DEPENDS_ON]->() RETURN e.import_id")
    assert sorted(row[0] for row in ids) == sorted(["d1", *(f"e{n}" for n in range(40))])
