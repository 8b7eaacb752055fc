"""The benchmark measures what it says. No test here looks at a time."""

import subprocess
import sys

import pytest

from bench import scholar
from harness.program import PROGRAM, ROOT, environment


def test_a_revision_changes_the_stated_share_of_the_works():
    pairs = zip(scholar.generate(1000), scholar.generate(1000, revise_every=100), strict=True)
    assert sum(before != after for before, after in pairs) == 10


def test_each_work_has_nine_distinct_edges():
    edges = scholar.build_graph(scholar.generate(1000, revise_every=2)).edges
    assert sum(len(set(rows)) for rows in edges.values()) == 9000


def bench(flags):
    done = subprocess.run(
        [sys.executable, "-m", "bench", *flags.split()],
        cwd=ROOT,
        env=environment(REKNIT_PROGRAM=str(PROGRAM)),
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.targets("sqlite", "falkordb")
def test_a_small_run_passes_its_own_checks(target):
    output = bench(f"--works 300 --repeats 1 --no-peer --target {target.url.partition(':')[0]}")
    for case in ("floor", "first load", "unchanged sync", "1% changed"):
        assert f"\n{case}" in output


@pytest.mark.databases("postgresql")
@pytest.mark.usefixtures("database")
def test_a_small_table_passes_its_own_checks():
    assert "\nunchanged sync" in bench("--source postgresql --rows 300 --repeats 1")


def test_small_loads_from_python_pass_their_own_checks():
    output = bench("--source python --works 300 --repeats 1")
    for case in ("native program", "from Python", "Parquet"):
        assert f"\n{case}" in output


@pytest.mark.databases("postgresql")
@pytest.mark.usefixtures("database")
def test_a_short_follow_passes_its_own_checks():
    output = bench("--follow --target sqlite --events 300 --seconds 1")
    for case in ("catch-up from pgoutput", "commit to visible", "catch-up from a file", "peak"):
        assert f"\n{case}" in output
