"""Runs that are killed or that meet another run. REKNIT_KILLS sets the kills of each test."""

import os
import random
import shutil
import signal
import subprocess
import time
from contextlib import contextmanager

import pytest

from bench import scholar
from harness.program import TIMEOUT_S, Project
from harness.targets import Sqlite

# Staging and the lock are the same on every target. test_cuts.py kills runs on the servers.
pytestmark = [pytest.mark.slow, pytest.mark.targets("sqlite")]

KILLS = int(os.environ.get("REKNIT_KILLS", "12"))
WORKS = 4000
IN_MEMORY = ()
SPILLING = ("--memory-limit", "1MiB", "--staging-dir", "staging")
each_memory_limit = pytest.mark.parametrize("flags", [IN_MEMORY, SPILLING], ids=["memory", "spill"])


def prepare(project):
    project.write("graph.yaml", scholar.MANIFEST.read_bytes())
    project.lift()


class Version:
    """A source file, and what an undisturbed load of it leaves."""

    def __init__(self, folder, works):
        project = Project(folder, Sqlite(folder))
        prepare(project)
        self.path = folder / "works.jsonl"
        scholar.write(works, self.path)
        project.run("load")
        self.dump = project.dump().split("\n")
        self.hashes = project.target.values("Work", "sync_hash")
        self.counts = scholar.build_graph(works).counts()

    def install(self, project):
        shutil.copy(self.path, project.folder)

    def check(self, project):
        assert project.dump().split("\n") == self.dump
        assert project.target.values("Work", "sync_hash") == self.hashes
        for relation in ("about", "wrote", "at"):
            assert project.target.count_edges(relation) == self.counts[relation]


@pytest.fixture(scope="module")
def versions(tmp_path_factory):
    """Two versions, each with works that the other lacks or has in another form."""
    first = list(scholar.generate(WORKS))[: -WORKS // 10]
    second = list(scholar.generate(WORKS, revise_every=2))[WORKS // 10 :]
    return [Version(tmp_path_factory.mktemp("version"), works) for works in (first, second)]


def timed(project, *command):
    started = time.monotonic()
    project.run(*command)
    return time.monotonic() - started


def moments(seed):
    """Shares of a run's time: one at random in each of KILLS equal slices."""
    rng = random.Random(seed)
    return [(index + rng.random()) / KILLS for index in range(KILLS)]


def kill_after(seconds, project, *command):
    """Returns whether the run was still going when it was killed."""
    print(f"kill {command[0]} after {seconds:.3f} s")
    with project.start(*command) as process:
        try:
            process.wait(seconds)
        except subprocess.TimeoutExpired:
            process.kill()
    assert process.returncode in (0, -signal.SIGKILL)
    return process.returncode != 0


def start_afresh(project):
    project.target.wipe()
    shutil.rmtree(project.folder / ".reknit")


def staged_files(project):
    return [name for _, _, names in os.walk(project.folder / "staging") for name in names]


@contextmanager
def paused_while_staging(project, command):
    """A run that is frozen once it has staged something, and killed on leaving."""
    deadline = time.monotonic() + TIMEOUT_S
    with project.start(command, *SPILLING) as process:
        try:
            while not staged_files(project):
                assert process.poll() is None, "the run ended without staging anything"
                assert time.monotonic() < deadline
                time.sleep(0.001)
            process.send_signal(signal.SIGSTOP)
            yield process
        finally:
            process.kill()


@each_memory_limit
def test_killed_first_load_is_finished_by_the_same_command(project, versions, flags):
    prepare(project)
    versions[0].install(project)
    seconds = timed(project, "load", *flags)
    kills = 0
    for share in moments("load"):
        start_afresh(project)
        kills += kill_after(share * seconds, project, "load", *flags)
        project.run("load", *flags)
        versions[0].check(project)
    assert kills > 0
    assert project.run("sync", *flags).outcomes == {"unchanged": versions[0].counts["Work"]}


@each_memory_limit
def test_killed_sync_is_finished_by_the_same_command(project, versions, flags):
    command = ("sync", "--prune", *flags)
    prepare(project)
    versions[0].install(project)
    project.run("load")
    versions[1].install(project)
    seconds = timed(project, *command)
    kills = 0
    for turn, share in enumerate(moments("sync")):
        version = versions[turn % 2]
        version.install(project)
        kills += kill_after(share * seconds, project, *command)
        project.run(*command)
        version.check(project)
    assert kills > 0


@pytest.mark.targets("sqlite", "falkordb", "neo4j")
def test_kills_in_a_row_while_the_source_changes(project, versions):
    prepare(project)
    versions[0].install(project)
    seconds = timed(project, "load", *SPILLING)
    start_afresh(project)
    rng = random.Random("in a row")
    for _ in range(KILLS):
        rng.choice(versions).install(project)
        kill_after(rng.uniform(0.2, 1.2) * seconds, project, "load", *SPILLING)
    versions[1].install(project)
    project.run("load", *SPILLING)
    versions[1].check(project)


def test_stopped_run_resumes_and_leaves_no_staged_files(project, versions):
    prepare(project)
    versions[0].install(project)
    with paused_while_staging(project, "load"):
        pass
    result = project.run("load", *SPILLING)
    assert result.report["records"]["read"] == versions[0].counts["Work"]
    versions[0].check(project)
    assert not staged_files(project)


def test_staged_work_of_other_sources_is_discarded_with_a_note(project, versions):
    prepare(project)
    versions[0].install(project)
    with paused_while_staging(project, "load"):
        pass
    versions[1].install(project)
    result = project.run("load", *SPILLING)
    versions[1].check(project)
    assert "discard" in " ".join(result.report["notes"]).lower()


def test_files_of_others_in_the_staging_folder_survive(project, versions):
    prepare(project)
    versions[0].install(project)
    project.write("staging/notes.txt", "keep me")
    project.run("load", *SPILLING)
    assert staged_files(project) == ["notes.txt"]


def test_second_writer_is_refused_while_readers_carry_on(project, versions):
    prepare(project)
    versions[0].install(project)
    project.run("load")
    versions[1].install(project)
    with paused_while_staging(project, "load") as first:
        for command in (["load", *SPILLING], ["upsert"], ["delete", "Work", "W1"]):
            assert "lock" in project.run(*command, code=5).stderr
        assert project.rejects() == []
        assert project.target.count_vertices("Work") > 0
        first.send_signal(signal.SIGCONT)
        assert first.wait(TIMEOUT_S) == 0
    versions[1].check(project)
