"""What a cluster could miss or read twice fails the run, which then writes and prunes nothing."""

import gzip
import json
import os
import sys
import zlib

import pytest

import reknit
import reknit.spark
import test_cluster
from harness.twins import passed_on
from model.sources import as_json_lines
from reknit.architecture.contract.bindings import ConnectorUpdate
from reknit.spark import __main__ as program
from test_cluster import people

cluster, town, twins = test_cluster.cluster, test_cluster.town, test_cluster.twins

SUMMARY, CLOSING = b"\3", b"\4"  # The first byte of a row's body.
LOST = "lost or changed records"


def check_refused(project, said):
    with pytest.raises(reknit.SourceError, match=said):
        project.cluster_alone("load", "--max-delete", "100%")
    project.check_equal()


def without_first(kind):
    def drop(rows):
        first = min(row for row in rows if row[2].startswith(kind))
        return [row for row in rows if row != first]

    return drop


@pytest.mark.parametrize("step", ["after_cast", "after_sieves"])
@pytest.mark.parametrize("kind", [SUMMARY, CLOSING], ids=["summary", "closing"])
def test_a_lost_row_that_holds_no_record(town, cluster, step, kind):
    if kind == SUMMARY:
        town.write("people-0.csv", "number,age\n1,2\n")  # Only its summary tells of the error.
    setattr(cluster, step, without_first(kind))
    check_refused(town, LOST)


def test_a_piece_that_is_lost_with_its_summary(town, cluster):
    def drop(rows):
        piece = min(place for _, place, body in rows if body.startswith(SUMMARY))
        return [row for row in rows if not row[1].startswith(piece)]

    cluster.after_cast = drop
    check_refused(town, LOST)


def test_a_file_that_no_task_read(town, cluster):
    cluster.run_task = lambda task: [] if task.args[-1].endswith("people.jsonl") else task()
    check_refused(town, r"people\.jsonl: the cluster did not read it")


def attempts_of(task, cluster):
    """Spark cuts a file alike for each attempt."""
    state = cluster.rng.getstate()
    first = task()
    cluster.rng.setstate(state)
    return first, task()


def test_a_speculative_task_changes_nothing_whichever_attempt_each_sieve_fetches(town, cluster):
    def mix(task):
        attempts = enumerate(attempts_of(task, cluster))
        return [row for at, rows in attempts for row in rows if zlib.crc32(row[0]) % 2 == at]

    cluster.run_task = mix
    people(town, [99, *range(1, 39)])
    town.run("load")
    assert passed_on(town.reports[-1]) == (1, 1)


def test_a_speculative_task_whose_attempts_both_arrive(town, cluster):
    cluster.run_task = lambda task: [row for rows in attempts_of(task, cluster) for row in rows]
    check_refused(town, "two results for one piece")


def test_two_tasks_that_give_other_records_one_piece_s_id(town, cluster):
    def twice(task):
        state, first = cluster.rng.getstate(), task()
        other = town.write("other/people.jsonl", as_json_lines([{"id": n} for n in range(40)]))
        cluster.rng.setstate(state)
        return first + task.func(*task.args[:-1], other)

    cluster.run_task = twice
    check_refused(town, "two results for one piece")


@pytest.mark.parametrize("change", ["size", "time", "gone"])
def test_a_file_that_changes_during_the_job(town, cluster, change):
    path = town.folder / "people.jsonl"

    def alter(rows):
        status = path.stat()
        if change == "gone":
            path.unlink()
            return rows
        path.write_text(path.read_text() + "\n" * (change == "size"))
        os.utime(path, ns=(0, status.st_mtime_ns + (change == "time") * 10**9))
        return rows

    cluster.after_cast = alter
    check_refused(town, r"people\.jsonl: the file changed while the cluster read it")


@pytest.mark.parametrize("make", [lambda path: path.symlink_to("nowhere"), os.mkfifo])
def test_a_broken_link_or_a_pipe_matters_only_if_the_connector_matches_it(town, make):
    make(town.folder / "others.jsonl")
    assert town.cluster_alone("load")["records"]["unchanged"] == 41
    make(town.folder / "people-2.jsonl")
    check_refused(town, r"people-2\.jsonl: cannot read the file")


def test_a_compressed_file_that_is_named_as_a_plain_one(town):
    town.write("people.jsonl", gzip.compress(b'{"id": 1}\n'))
    check_refused(town, r"(?s)people\.jsonl: it is compressed.*add \.gz")


@pytest.mark.parametrize("change", ["patch", "replace", "add"])
def test_connectors_that_executors_would_not_know_of(town, change):
    path = town.folder / "graph.yaml"
    written = json.loads(path.read_text())
    written["bindings"]["connectors"][0]["name"] = "c"
    manifest = reknit.GraphManifest.from_config(written)
    assert reknit.spark._written(manifest, manifest.compile())
    other = reknit.FileConnector(regex="^people", sub_path=str(town.folder), null_values=["NA"])
    if change == "patch":
        manifest.bindings.apply_connector_update(ConnectorUpdate(connector="c", regex="^people-1"))
    elif change == "replace":
        manifest.bindings.replace_connector("c", other)
    else:
        manifest.bindings.add_connector(other)
    with pytest.raises(reknit.ManifestError, match="connectors were patched"):
        reknit.spark.load(manifest)


def test_the_seal_covers_the_connectors(town, cluster):
    path = town.folder / "graph.yaml"
    native = reknit._core.Manifest.read(os.fsencode(path))
    native.patch(
        json.dumps({"connector": native.connectors()[0][2], "null_values": ["7"]}), "patch"
    )
    with pytest.raises(reknit.ManifestError, match="another manifest"):
        cluster.run("load", str(path), {"target": town.twin.target.url}, native)


@pytest.mark.parametrize(("size", "count"), [("512MiB", 512 << 20), ("2 gb", 2 * 10**9)])
def test_the_program_takes_a_size_and_quotes_no_cause(monkeypatch, capsys, size, count):
    def load(manifest, memory_limit_bytes, connections):
        raise reknit.SourceError(f"{memory_limit_bytes} bytes") from ValueError("a record's value")

    monkeypatch.setattr(reknit.spark, "load", load)
    monkeypatch.setattr(program.logging, "getLogger", lambda _=None: program.logging.Logger("own"))
    monkeypatch.setattr(sys, "argv", ["", "load", "graph.yaml", "--memory-limit", size])
    assert program.main() == 4
    assert capsys.readouterr().err == f"cause: ValueError\nerror: {count} bytes\n"
