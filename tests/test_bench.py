"""The benchmark measures what it says. No test here looks at a time."""

import subprocess
import sys
from xml.etree import ElementTree

import pytest

from bench import inputs, report, scholar
from bench.rows import Row, Series
from bench.running import Run
from conftest import available
from harness.program import PROGRAM, ROOT, environment
from servers.spark_cluster import spark_package


def test_a_revision_changes_the_stated_share_of_the_works():
    pairs = zip(scholar.generate(1000), scholar.generate(1000, revise_every=100), strict=True)
    assert sum(before != after for before, after in pairs) == 10


def test_each_work_has_nine_distinct_edges():
    edges = scholar.build_graph(scholar.generate(1000, revise_every=2)).edges
    assert sum(len(set(rows)) for rows in edges.values()) == 9000


@pytest.mark.parametrize("every", [1, 7])
def test_the_counts_of_a_streamed_revision_are_those_of_its_whole_graph(tmp_path, every):
    run = Run(scale=1, repeats=1, has_peers=False, inputs=tmp_path, scratch=tmp_path)
    revision = inputs.revision(run, 200, every)
    first, revised = list(scholar.generate(200)), list(scholar.generate(200, every))
    assert list(scholar.read(revision.whole.path)) == revised
    assert list(scholar.read(revision.alone.path)) == revised[::every]
    assert list(scholar.read(revision.undone.path)) == first[::every]
    assert revision.whole.counts == scholar.build_graph(revised).counts()
    assert revision.undone.counts == scholar.build_graph(first).counts()


@pytest.mark.parametrize(
    ("bounds", "verdicts"),
    [
        ({"must": 2, "aim": 1.5}, ("≤ 2, met", "≤ 1.5, not met")),
        ({"must": 1.9}, ("≤ 1.9, MISSED", "")),
        ({"must": 2.1, "aim": 2, "at_least": True}, ("≥ 2.1, MISSED", "≥ 2, met")),
    ],
)
def test_a_verdict_is_on_the_ratio_of_the_medians(bounds, verdicts):
    row = Row(Series("load", [90, 6, 1]), Series("floor", [3, 1, 4]), **bounds)
    assert report.cells(row)[3:] == ("2.00", *verdicts)


def start_bench(folder, flags, program=PROGRAM):
    tiny = ["--scale", "0.0003", "--repeats", "1", "--no-peers", "--folder", folder]
    return subprocess.run(
        [sys.executable, "-m", "bench", *tiny, "--write", folder, *flags.split()],
        cwd=ROOT,
        env=environment(REKNIT_PROGRAM=str(program)),
        capture_output=True,
        text=True,
        check=False,
    )


def bench(folder, flags):
    """The rows of the table that a tiny run writes."""
    done = start_bench(folder, flags)
    assert done.returncode == 0, done.stderr
    lines = (folder / "performance.md").read_text().splitlines()[6:]
    rows = [line[2:-2].split(" | ") for line in lines if not line.startswith("| **")]
    assert all(f"\n{row[0]} " in done.stdout for row in rows)
    return rows


def musts(rows):
    return [row[4].partition(",")[0] for row in rows if row[4]]


def test_the_sections_on_sqlite_pass_their_own_checks(tmp_path):
    rows = bench(tmp_path, "--only sqlite --only plan --only memory --only package --only shapes")
    sqlite = ["≤ 1", "≤ 12", "≤ 3", "≤ 0.2", "≤ 2", "≤ 1.5", "≤ 1"]
    assert musts(rows) == [*sqlite, "≥ 1.6", *["≤ 1"] * 4, "≤ 1.1", "≤ 1", *["≤ 12"] * 11]
    labels = set(ElementTree.parse(tmp_path / "performance.svg").getroot().itertext())
    assert {row[0] for row in rows if row[4]} <= labels


def test_a_graph_that_lacks_edges_fails_its_section(tmp_path):
    lossy = tmp_path / "lossy"
    lossy.write_text(f"""#!/bin/sh
'{PROGRAM}' "$@" || exit
for flag; do
  case $flag in
    sqlite:*) sqlite3 "${{flag#sqlite:}}" "DELETE FROM about WHERE source_id = 'W0'" ;;
  esac
done
""")
    lossy.chmod(0o755)
    done = start_bench(tmp_path, "--only memory", lossy)
    assert done.returncode == 1
    assert "'about': 897" in done.stderr
    assert not (tmp_path / "performance.md").exists()


@pytest.mark.targets("falkordb")
@pytest.mark.usefixtures("target")
def test_a_small_run_on_a_server_passes_its_own_checks(tmp_path):
    rows = bench(tmp_path, "--only falkordb")
    assert musts(rows) == ["≤ 1.1", "≤ 0.1", "≤ 0"]
    assert rows[-1][4] == "≤ 0, met"


@pytest.mark.databases("postgresql")
@pytest.mark.usefixtures("database")
def test_a_small_table_and_a_short_follow_pass_their_own_checks(tmp_path):
    names = "\n".join(row[0] for row in bench(tmp_path, "--only table --only follow-sqlite"))
    for case in ("unchanged sync", "from pgoutput", "commit to visible", "from a file", "peak"):
        assert case in names


@pytest.mark.slow
@pytest.mark.server
def test_a_small_run_on_spark_passes_its_own_checks(tmp_path):
    available(spark_package)
    rows = bench(tmp_path, "--only spark")
    assert musts(rows) == ["≤ 1.1", "≤ 2", "≤ 1.5"]
    assert rows[0][1].startswith("1.00 %")
