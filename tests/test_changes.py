"""`--changes`: replaying the feed gives the graph, whatever befell the runs. And `--max-rate`."""

import json
import resource
import subprocess
import time

import pytest

import reknit
from harness.feed import FEED, read_feed, replay
from harness.following import values, wait_until
from harness.graph import show_element
from harness.program import PROGRAM, environment
from harness.state import ANY_SHARE, PEOPLE, as_lines, crowd, event, write_people
from harness.targets import Vertex

pytestmark = pytest.mark.targets("sqlite")


@pytest.mark.targets("sqlite", "falkordb", "neo4j")
def test_every_writing_command_feeds_its_changes_with_their_epoch(project):
    def check(command, *flags):
        known = len(read_feed(project))
        report = project.run(command, *flags, *FEED).report
        feed = read_feed(project)
        assert {change["epoch"] for change in feed[known:]} == {report["epoch"]}
        assert replay(feed) == project.graph().lines()

    project.write("feed.jsonl", "")
    write_people(project, crowd(range(9)))
    check("load")
    write_people(project, [*crowd(range(3, 6), "m"), *crowd(range(6, 12))])
    check("sync", "--prune")
    write_people(project, [{"id": "p3", "age": 30}])
    check("upsert")
    check("delete", "City", "c4")
    events = [event("d", {"id": "p5"}), event("u", {"id": "p6", "city": "far"})]
    project.write("events.jsonl", as_lines(events))
    check("follow", "--events", "events.jsonl")
    project.write("graph.yaml", PEOPLE.replace("[name, ", "[{name: id, type: STRING}, name, "))
    check("load", "--rebuild")

    before = read_feed(project)
    project.run("load", *FEED)
    assert read_feed(project) == before


def test_a_repair_is_fed_and_a_vertex_that_the_target_keeps_is_not_deleted(project):
    project.write(
        "graph.yaml", PEOPLE.replace("[city]", "[id]").replace("City}]", "City, from: {id: city}}]")
    )
    project.write("people.jsonl", as_lines(crowd([1])))
    project.run("load")
    project.target.set_property(Vertex("Person", "p1"), "name", "other")
    project.target.set_property(Vertex("City", "c1"), "score", 1)
    project.run("verify", "--repair", *FEED)
    project.write("people.jsonl", as_lines([{"id": "p1", "name": "n1"}]))
    project.run("load", *FEED)
    assert [(line["change"], show_element(line)) for line in read_feed(project)] == [
        ("updated", "Person(p1) name=n1"),
        ("deleted", "Person(p1) lives_in City(c1)"),
    ]


def kill_in_delivery(project, *flags):
    with project.start("load", "--max-rate", 20, *flags) as process:
        wait_until(lambda: values(project.target, "Person", "name"))
        process.kill()
    assert project.target.count_edges("lives_in") == 0


def test_a_run_that_is_killed_after_its_commit_loses_no_change(project):
    write_people(project, crowd(range(2000)))
    kill_in_delivery(project, *FEED)
    assert read_feed(project) == []
    assert "keeps changes" in project.run("load").stderr
    write_people(project, crowd(range(1, 2001)))
    project.run("load", *FEED)
    assert replay(read_feed(project)) == project.graph().lines()


def test_a_feed_says_that_it_lacks_what_a_run_without_one_began(project):
    write_people(project, crowd(range(2000)))
    kill_in_delivery(project)
    assert "lacks its changes" in project.run("load", *FEED).stderr


@pytest.mark.parametrize("is_moved", [False, True])
def test_a_run_that_dies_inside_a_line_of_the_feed_is_finished(project, is_moved):
    # The run dies where the file reaches this size, which no other file does.
    most_bytes, filler = 2 << 20, json.dumps("x" * 1_900_000) + "\n"
    write_people(project, crowd(range(2000)))
    path = project.write("feed.jsonl", filler)
    died = subprocess.run(
        [PROGRAM, "load", "graph.yaml", "--target", project.target.url, "-q", *FEED],
        cwd=project.folder,
        env=environment(),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, most_bytes)),
        check=False,
    )
    assert died.returncode != 0
    assert path.stat().st_size == most_bytes
    if is_moved:
        path.write_text('"other"\n')
    project.run("load", *FEED)
    assert replay(read_feed(project)[1:]) == project.graph().lines()


def test_a_feed_may_be_standard_output_and_must_be_writable(project):
    write_people(project, crowd([1]))
    assert "cannot write" in project.run("load", "--changes", ".", code=2).stderr
    project.run("plan", *FEED)
    assert not (project.folder / "feed.jsonl").exists()
    project.run("load")
    project.target.wipe()
    shown = project.run("rejects", "--retry", "--changes", "/dev/stdout").stdout
    assert replay(map(json.loads, shown.splitlines())) == project.graph().lines()


def test_the_package_feeds_changes(rows):
    rows.map_rows("name")
    rows.load([{"id": 1, "name": "a"}], changes=rows.folder / "feed.jsonl", max_rate=1000)
    assert replay(read_feed(rows)) == ["Row(1) name=a"]
    with pytest.raises(reknit.ManifestError, match="max-rate"):
        rows.load([], max_rate=-1)


@pytest.mark.parametrize("command", [["load"], ["follow", "--events", "events.jsonl"]])
def test_a_run_is_no_faster_than_its_rate(project, command):
    people = crowd(range(100))
    write_people(project, people)
    project.write("events.jsonl", as_lines(event("c", person) for person in people))
    started = time.monotonic()
    project.run(*command, *ANY_SHARE, "--max-rate", 200)
    assert time.monotonic() - started >= 207 / 200
    assert len(project.graph().lines()) == 207
    project.run(*command, "--max-rate", 0, code=2)
