"""The state folder: private, of bounded size, and refused when it is damaged."""

import os
import shutil

import pytest

from harness.backup_file import read_backup
from harness.state import ANY_SHARE, PEOPLE, as_lines, crowd, state_dir, state_files, write_people

pytestmark = pytest.mark.targets("sqlite")


def test_state_files_are_private_whatever_the_umask(project):
    write_people(project, crowd(range(10)))
    umask = os.umask(0)
    try:
        project.run("load")
        project.run("delete", "Person", "p1", "--changes", "feed")
    finally:
        os.umask(umask)
    folder = project.folder / ".reknit"
    paths = [project.folder / "feed", folder, *folder.rglob("*")]
    assert any(path.suffix == ".sst" for path in paths)
    assert [path for path in paths if path.stat().st_mode & 0o077] == []


@pytest.mark.slow
def test_the_ledger_does_not_grow_under_churn(project):
    # Each round replaces every key. RocksDB compacts now and then, so the size is a saw.
    sizes = []
    for turn in range(48):
        write_people(project, crowd(range(turn * 1000, turn * 1000 + 1000)))
        project.run("load", *ANY_SHARE, "--changes", os.devnull)
        sizes.append(sum(path.stat().st_size for path in state_files(project)))
    assert min(sizes[32:]) < 1.2 * min(sizes[16:32]), sizes
    assert max(sizes[32:]) < 1.2 * max(sizes[:32]), sizes


@pytest.mark.parametrize(("on_conflict", "most_bytes"), [("reject", 150), ("replace", 0)])
def test_an_id_keeps_little_of_an_edge_that_is_gone(project, on_conflict, most_bytes):
    edge = f"[ref, since], id: ref, on_conflict: {on_conflict}"
    project.write("graph.yaml", PEOPLE.replace("[since]", edge))
    people = [person | {"ref": person["id"]} for person in crowd(range(100), "long" * 100)]
    for records in (people, []):
        project.write("people.jsonl", as_lines(records))
        project.run("load", *ANY_SHARE)
    project.run("backup", "-o", "backup")
    meta, departed = 0, 16
    _, rows = read_backup(project.folder / "backup")
    sizes = [len(key + value) for table, key, value in rows if table not in (meta, departed)]
    assert sum(sizes) <= most_bytes * len(people)


def test_the_oldest_rejects_that_have_no_owner_make_way(project):
    write_people(project, [])
    for name, count in [("z", 4), ("m", 9999), ("a", 2)]:
        project.write(f"{name}.jsonl", as_lines([{"name": "no key"}] * count))
        project.run("sync", "--input", f"people={name}.jsonl", code=3)
    files = [reject["position"][0] for reject in project.rejects()]
    assert [files.count(name) for name in "zma"] == [1, 9999, 2]


def halve(path):
    os.truncate(path, path.stat().st_size // 2)


def spoil(path):
    content = path.read_bytes()
    path.write_bytes(content[:20] + bytes(byte ^ 1 for byte in content[20:60]) + content[60:])


def empty(path):
    path.write_bytes(b"")


@pytest.mark.parametrize("harm", [halve, spoil, empty, os.unlink])
@pytest.mark.parametrize("pattern", ["CURRENT", "MANIFEST-*", "*.sst", "*.log"])
def test_a_damaged_ledger_is_refused_with_the_way_to_recover(project, reference, pattern, harm):
    for name in "abc":
        write_people(project, crowd(range(50), name))
        project.run("load")
    path = max((state_dir(project) / "ledger").glob(pattern), key=lambda p: p.stat().st_size)
    halve(path) if (harm, pattern) == (spoil, "CURRENT") else harm(path)
    before = project.target.checkpoint()
    for each in (project, reference):
        write_people(each, crowd(range(1, 51), "d"))
    for _ in range(2):
        assert "--take-over" in project.run("load", code=5).stderr
    assert project.target.checkpoint() == before

    shutil.rmtree(state_dir(project))
    project.run("load", "--take-over")
    reference.run("load")
    assert project.dump() == reference.dump()


def test_readers_refuse_a_ledger_that_has_lost_its_last_commits(project):
    for name in "ab":
        write_people(project, crowd(range(5), name))
        project.run("load")
    project.run("backup", "-o", "good")
    good = (project.folder / "good").read_bytes()
    for log in (state_dir(project) / "ledger").glob("*.log"):
        empty(log)
    for _ in range(2):
        for command in (["status"], ["why", "Person", "p1"], ["verify"], ["backup", "-o", "good"]):
            assert "`restore` a backup" in project.run(*command, code=5).stderr
        project.run("load", code=5)
    assert (project.folder / "good").read_bytes() == good
    project.run("restore", "good")
    project.run("verify")


def test_a_ledger_that_has_its_last_commits_and_lacks_earlier_ones_is_refused(project):
    write_people(project, crowd(range(50)))
    project.run("load")
    [manifest] = (state_dir(project) / "ledger").glob("MANIFEST-*")
    first_list = manifest.read_bytes()
    write_people(project, crowd(range(51)))
    project.run("load")
    [manifest] = (state_dir(project) / "ledger").glob("MANIFEST-*")
    manifest.write_bytes(first_list)
    for command in ("verify", "load"):
        assert "lacks some of its commits" in project.run(command, code=5).stderr
