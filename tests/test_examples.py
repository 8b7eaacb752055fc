"""The examples, on real data. Expected values come from the files, read here without Reknit."""

import csv
import gzip
import json
import subprocess

import pytest

from harness.program import PROGRAM, ROOT, environment, reknit

EXAMPLES = ROOT / "examples"


def load_both_versions(project, reference, data):
    """Loads v1, v2 and v2 again, and compares with v2 alone. Returns the second run."""
    manifest = (EXAMPLES / data.name / f"{data.name}.yaml").read_bytes()
    project.write("graph.yaml", manifest)
    reference.write("graph.yaml", manifest)

    project.run("load", "--input", data / "v1")
    second = project.run("load", "--input", data / "v2")
    reference.run("load", "--input", data / "v2")
    assert project.dump().split("\n") == reference.dump().split("\n")

    checkpoint = project.target.checkpoint()
    third = project.run("load", "--input", data / "v2")
    assert third.changed_nothing
    assert third.report["records"]["applied"] == 0
    assert third.report["records"]["deferred"] == second.report["records"]["deferred"]
    assert third.report["epoch"] == second.report["epoch"]
    assert project.target.checkpoint() == checkpoint
    return second


def read_csv(path):
    with gzip.open(path, "rt", encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.slow
def test_openflights(project, reference, public_data):
    data = public_data / "openflights"
    second = load_both_versions(project, reference, data)

    target = project.target
    assert target.count_vertices("Airport") == 7698
    assert target.count_vertices("Airline") == 6162
    assert target.count_vertices("Route") == 67663
    # Less the null references, and those to airports that do not exist.
    assert target.count_edges("flown_by") == 67663 - 479
    assert target.count_edges("departs_from") == 67663 - 220 - 263
    assert target.count_edges("arrives_at") == 67663 - 221 - 267
    routes = second.report["resources"]["routes"]["vertices"]
    assert (routes["created"], routes["deleted"]) == (12593, 13750)

    airports = read_csv(data / "v2/airports.csv.gz")
    assert target.values("Airport", "name") == {int(row["id"]): row["name"] for row in airports}
    known = {row["id"] for row in airports} | {r"\N"}
    waiting = {
        line
        for line, route in enumerate(read_csv(data / "v2/routes.csv.gz"), start=2)
        if not known.issuperset((route["src_id"], route["dst_id"]))
    }
    assert second.report["records"]["deferred"] == len(waiting) == 476
    listed = project.rejects()
    assert {reject["outcome"] for reject in listed} == {"deferred"}
    assert {int(reject["position"].rpartition(":")[2]) for reject in listed} == waiting


@pytest.mark.slow
def test_openalex(project, reference, public_data):
    data = public_data / "openalex"
    load_both_versions(project, reference, data)

    with gzip.open(data / "v2/works.jsonl.gz") as file:
        works = [json.loads(line) for line in file]
    assert len(works) == 289
    assert project.target.values("Work", "title") == {work["id"]: work["title"] for work in works}
    for vertex_type, count in {"Author": 588, "Institution": 200, "Topic": 221}.items():
        assert project.target.count_vertices(vertex_type) == count

    expected = set()
    for work in works:
        expected |= {(work["id"], "cites", cited) for cited in work["referenced_works"]}
        expected |= {(work["id"], "about", topic["id"]) for topic in work["topics"]}
        for authorship in work["authorships"]:
            if author := authorship["author"]["id"]:
                expected.add((author, "wrote", work["id"]))
                institutions = authorship["institutions"]
                expected |= {(author, "affiliated_with", each["id"]) for each in institutions}
    assert expected == {
        (edge["source"]["key"]["id"], edge["edge"], edge["target"]["key"]["id"])
        for edge in project.graph().edges
    }


@pytest.mark.parametrize("name", sorted(path.stem for path in EXAMPLES.glob("*/*.yaml")))
def test_example_passes_check_with_no_warning(name, tmp_path):
    result = reknit("check", EXAMPLES / name / f"{name}.yaml", cwd=tmp_path)
    assert "warning" not in result.stdout + result.stderr


def test_demo_shows_the_difference(tmp_path):
    done = subprocess.run(
        [EXAMPLES / "shop/demo.sh"],
        cwd=tmp_path,
        env=environment(REKNIT_PROGRAM=str(PROGRAM)),
        capture_output=True,
        text=True,
        check=True,
    )
    assert {line for line in done.stdout.splitlines() if line.startswith(("-1", "+1"))} == {
        "-101|Harbour Cafe|Bergen|Bamboo needles|1",
        "-101|Harbour Cafe|Bergen|Wool yarn|4",
        "+101|Harbour Cafe|Tromso|Bamboo needles|1",
        "+101|Harbour Cafe|Tromso|Wool yarn|4",
        "+102|Hillside School|Porto|Table loom|1",
        "-103|Corner Library|Porto|Scarf pattern|2",
    }


@pytest.mark.targets("falkordb", "neo4j")
def test_demo_runs_on_an_empty_server_only(target):
    target.before_run(EXAMPLES / "shop/shop.yaml")
    variables = environment(REKNIT_PROGRAM=str(PROGRAM), REKNIT_TARGET=target.url)
    for code in (0, 5):
        done = subprocess.run(
            [EXAMPLES / "shop/demo.sh"], env=variables, capture_output=True, text=True, check=False
        )
        assert done.returncode == code, done.stdout + done.stderr
        assert ["Tromso"] in target.query("MATCH (:Customer)-->(n:City) RETURN n.city")
