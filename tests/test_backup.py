"""`backup` and `restore`, and the commands that read beside a running `follow`."""

import json
import os
import shutil
import subprocess

import pytest

import reknit
from harness.following import repeating, values, wait_until
from harness.player import build_manifest
from harness.state import ANY_SHARE, as_lines, crowd, event, state_dir, write_people
from harness.targets import Vertex

pytestmark = pytest.mark.targets("sqlite")
OLD = crowd(range(20))
NEWER = [*crowd(range(5, 10), "m"), *crowd(range(10, 30))]
NEWEST = [*crowd(range(8)), *crowd(range(15, 25), "k"), *crowd(range(28, 33))]


def fresh(reference, people):
    write_people(reference, people)
    reference.run("load", *ANY_SHARE)
    return reference.dump()


def back_up_old(project):
    write_people(project, OLD)
    project.run("load")
    project.run("backup", "-o", "old")


def test_a_restored_ledger_goes_on_as_the_lost_one_would(project):
    write_people(project, [*OLD, {"id": "bad", "age": "x"}])
    assert "no ledger" in project.run("backup", "-o", "saved", code=5).stderr
    project.run("load", code=3)
    before = project.rejects(), project.run("why", "Person", "p1").stdout
    path, options = project.folder / "graph.yaml", {"target": project.target.url}
    assert reknit.backup(path, project.folder / "saved", **options) == 1
    assert (project.folder / "saved").stat().st_mode & 0o077 == 0
    shutil.rmtree(state_dir(project))
    assert reknit.restore(path, project.folder / "saved", **options) == 1

    assert (project.rejects(), project.run("why", "Person", "p1").stdout) == before
    result = project.run("load", code=3)
    assert (result.outcomes, result.report["notes"]) == ({"invalid": 1, "unchanged": 20}, [])
    assert reknit.status(path, **options)["alerts"] == []


@pytest.mark.targets("sqlite", "falkordb", "neo4j")
def test_an_old_ledger_and_a_newer_target_end_in_the_right_graph(project, reference):
    back_up_old(project)
    write_people(project, NEWER)
    epoch = project.run("load", *ANY_SHARE).report["epoch"]
    project.target.set_property(Vertex("Person", "p29"), "score", 1)
    project.run("restore", "old")
    write_people(project, NEWEST)
    assert project.run("load", *ANY_SHARE).report["epoch"] > epoch
    assert project.target.values("Person", "score") == {"p29": 1}
    project.target.set_property(Vertex("Person", "p29"), "score", None)
    assert project.dump() == fresh(reference, NEWEST)
    project.run("verify")


@pytest.mark.parametrize(
    ("command", "code"), [(["delete", "Person", "p0"], 0), (["load", "--max-rejects", "0"], 5)]
)
def test_a_run_that_leaves_the_values_of_a_backup_says_so(project, command, code):
    back_up_old(project)
    renamed = [OLD[0], *({**person, "name": "new"} for person in OLD[1:4]), *OLD[4:]]
    write_people(project, renamed)
    project.run("load")
    project.run("restore", "old")
    assert "restored ledger" in project.run("plan", code=5).stderr
    write_people(project, [*renamed, {"id": "bad", "age": "x"}])
    assert "3 elements back as in the backup" in project.run(*command, code=code).stderr
    assert project.target.values("Person", "name")["p1"] == "n1"


def test_a_plan_does_not_count_the_epoch_that_a_writer_beside_it_is_delivering(project):
    back_up_old(project)
    write_people(project, crowd(range(200)))
    with project.start("load", "--max-rate", "5") as writer:
        try:
            wait_until(lambda: len(project.target.values("Person", "name")) > len(OLD))
            report = json.loads(project.run("plan", "--json").stdout)
        finally:
            writer.kill()
    assert (report["vertices"]["created"], report["notes"]) == (0, [])
    assert json.loads(project.run("plan", "--json").stdout)["vertices"]["created"] == 180


def test_a_follower_replays_what_came_after_the_backup(project, reference):
    back_up_old(project)
    events = [event("c", person) for person in crowd([20, 21])]
    project.write("events.jsonl", as_lines(events))
    project.run("follow", "--events", "events.jsonl")
    project.run("restore", "old")
    project.write("events.jsonl", as_lines([*events, event("d", {"id": "p21"})]))
    project.run("follow", "--events", "events.jsonl")
    assert project.dump() == fresh(reference, crowd(range(21)))

    project.run("restore", "old")
    project.run("verify", "--repair")
    assert project.dump() == fresh(reference, OLD)


@pytest.mark.parametrize("old", [[], [{"id": "ada", "city": "oslo"}]])
def test_going_back_removes_the_first_values_of_a_type_that_nobody_owns(project, old):
    sections = {
        "vertices": [
            "- {name: Person, identity: [id], properties: [sync_hash]}",
            "- {name: City, identity: [city], properties: [mayor]}",
        ],
        "edges": ["- {source: Person, target: City, relation: lives_in}"],
        "resources": [
            "- {name: people, pipeline: [{vertex: Person}, {vertex: City}], sync: {owns: Person,"
            " edges: [{source: Person, target: City, relation: lives_in}]}}"
        ],
    }
    project.write("graph.yaml", build_manifest(sections))
    project.write("people.jsonl", as_lines([{"id": "cy"}, *old]))
    project.run("load")
    before = project.dump()
    project.run("backup", "-o", "old")
    newer = [
        {"id": "ada", "city": "oslo", "mayor": "A"},
        {"id": "bo", "city": "rome", "mayor": "B"},
    ]
    project.write("people.jsonl", as_lines(newer))
    project.run("load")
    assert str(project.dump()).count("mayor") == 2
    project.run("restore", "old")
    project.run("verify", "--repair")
    assert project.dump() == before


def test_a_backup_from_the_middle_of_a_delivery_is_whole(project, reference):
    write_people(project, crowd(range(500)))
    with project.start("load", "--max-rate", 20) as process:
        wait_until(lambda: values(project.target, "Person", "name"))
        project.run("backup", "-o", "saved")
        process.kill()
    project.run("restore", "saved")
    assert project.run("load").outcomes == {"unchanged": 500}
    assert project.dump() == fresh(reference, crowd(range(500)))


def test_a_backup_that_is_not_sound_replaces_nothing(project, reference):
    back_up_old(project)
    write_people(project, NEWER)
    project.run("load", *ANY_SHARE)
    sound = (project.folder / "old").read_bytes()
    later = subprocess.check_output(["zstd", "-dc"], input=sound).replace(b"\n1\n", b"\n99\n", 1)
    for content, message in [
        (b"", "cut short"),
        (sound[: len(sound) // 2], "cut short"),
        (sound[:-1], "cut short"),
        (sound[:-1] + bytes([sound[-1] ^ 1]), "checksum"),
        (sound + sound, "past its end"),
        (b"id,name\n" * 9, "not a sound backup"),
        (subprocess.check_output(["zstd", "-c"], input=later), "use the release"),
    ]:
        project.write("bad", content)
        assert message in project.run("restore", "bad", code=5).stderr
    project.run("restore", "absent", code=2)
    project.run("backup", "-o", ".", code=2)

    fresh(reference, OLD)
    reference.run("backup", "-o", project.folder / "other")
    assert "--force" in project.run("restore", "other", code=5).stderr
    assert project.run("load").report["notes"] == []
    project.run("restore", "other", "--force")
    assert "another ledger" in project.run("load", code=5).stderr


def test_a_backup_is_written_over_no_other_kind_of_file(project):
    back_up_old(project)
    project.write("empty", "")
    for name in ("old", "empty"):
        project.run("backup", "-o", name)
    packed = project.write("rows.zst", subprocess.check_output(["zstd", "-c"], input=b"{}\n" * 9))
    for path in (project.folder / "graph.yaml", project.target.path, packed):
        content = path.read_bytes()
        assert "not a backup" in project.run("backup", "-o", path, code=2).stderr
        assert path.read_bytes() == content


def test_a_backup_replaces_a_damaged_ledger(project):
    back_up_old(project)
    (state_dir(project) / "ledger/CURRENT").unlink()
    assert "`restore`" in project.run("load", code=5).stderr
    project.run("restore", "old")
    assert project.run("load").changed_nothing


@pytest.mark.slow
@pytest.mark.targets("sqlite", "falkordb", "neo4j")
def test_readers_work_beside_a_busy_follower(project, follow):
    def send():
        turn = next(turns)
        people = crowd([turn % 10, 100 + turn], f"t{turn}")
        changes = [*(event("u", person) for person in people), event("d", {"id": f"p{99 + turn}"})]
        events.write(as_lines(changes).encode())

    def status():
        return json.loads(project.run("status", "--json").stdout)

    turns = iter(range(10**9))
    back_up_old(project)
    os.mkfifo(project.folder / "events")
    with open(project.folder / "events", "r+b", buffering=0) as events, repeating(send):
        # With so little memory RocksDB soon turns over its files.
        follower = follow(project, "events", "--memory-limit", "1MiB")
        follower.wait_until(lambda: status()["epoch"] > 2)
        for command in (["load"], ["restore", "old"], ["delete", "Person", "p1"]):
            assert (
                f"`follow` (process {follower.process.pid} " in project.run(*command, code=5).stderr
            )
        for _ in range(4):
            assert project.run("verify").stdout == ""
            assert "to be updated" in project.run("plan").stdout
            assert "people.jsonl:16" in project.run("why", "Person", "p15").stdout
            assert project.rejects() == []
            project.run("backup", "-o", "live")
        told = status()
        assert (told["runs"][-1]["state"], told["alerts"]) == ("running", [])
        assert str(follower.process.pid) in told["writer"]
        assert told["position"].startswith("events")

        project.target.set_property(Vertex("Person", "p15"), "name", "other")
        [difference] = project.run("verify", code=1).stdout.splitlines()
        assert json.loads(difference)["key"] == {"id": "p15"}
        follower.terminate()
    project.run("restore", "live")
    project.run("load", *ANY_SHARE)
    assert project.target.values("Person", "name") == {p["id"]: p["name"] for p in OLD}
