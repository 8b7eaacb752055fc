"""`reknit.load` and its kin: reports, errors, logs, threads and Ctrl-C."""

import json
import logging
import os
import signal
import threading

import pytest
import yaml

import reknit
from harness.package import run_python, start_python
from harness.program import TIMEOUT_S
from reknit.architecture.contract.bindings import ConnectorUpdate


def call(command, project, **options):
    return command(project.folder / project.manifest, target=project.target.url, **options)


def test_a_load_gives_the_native_programs_graph_and_report(shop, reference):
    report = call(reknit.load, shop)
    reference.manifest = str(shop.folder / shop.manifest)
    native = reference.run("load")
    assert shop.dump() == reference.dump()
    for part in ("records", "vertices", "edges"):
        assert report.to_dict()[part] == native.report[part]
        assert getattr(report, part)._asdict() == native.report[part]
    assert report.ok
    assert shop.run("load").changed_nothing  # The two share one ledger.


def test_a_plan_foresees_a_sync_and_writes_nothing(rows):
    rows.map_rows("name")
    rows.load([{"id": 1, "name": "a"}, {"id": 2, "name": "b"}])
    later = {"inputs": {"rows": [{"id": 2, "name": "<c>"}]}, "prune": True}
    plan = call(reknit.plan, rows, mode="sync", **later)
    assert {(change.type, change.change, change.elements) for change in plan.plan} == {
        ("Row", "updated", 1),
        ("Row", "deleted", 1),
    }
    assert rows.column("name") == {1: "a", 2: "b"}
    assert call(reknit.sync, rows, **later).vertices == plan.vertices == (0, 1, 1)
    assert rows.column("name") == {2: "<c>"}
    call(reknit.upsert, rows, inputs={"rows": [{"id": 2}, {"id": 3, "name": "d"}]})
    assert rows.column("name") == {2: "<c>", 3: "d"}


def test_a_report_prints_as_the_summary_and_shows_as_tables(rows):
    rows.describe(
        [{"name": "Row", "identity": ["id"]}],
        [{"name": "<b>", "pipeline": [{"vertex": "Row"}]}],
        [],
    )
    report = call(reknit.load, rows, inputs={"<b>": [{"id": n} for n in range(1234)]})
    assert "1,234" in str(report) == repr(report)
    assert "<tr><td>&lt;b&gt;</td><td>1,234</td><td>1,234</td></tr>" in report._repr_html_()


def test_a_manifest_may_be_a_dict_with_patches(shop, monkeypatch):
    monkeypatch.chdir(shop.folder)
    manifest = yaml.safe_load((shop.folder / shop.manifest).read_text())
    manifest["bindings"]["connectors"][1]["name"] = "catalogue"
    shop.write("data/new.csv", "sku,title,price\nhook,Crochet hook,3\n")
    patches = [{"connector": "catalogue", "regex": "^new"}]
    reknit.load(manifest, target=shop.target.url, resources=["products"], patches=patches)
    assert shop.graph().lines() == ['Product(hook) price=3.0 title="Crochet hook"']

    manifest["ingestion_model"]["resources"][1]["pipeline"][0]["vertex"] = "Produce"
    place = r"manifest\.ingestion_model\.resources\.1\.pipeline\.0\.vertex: unknown vertex type"
    with pytest.raises(reknit.ManifestError, match=place):
        reknit.load(manifest, target=shop.target.url)


def test_each_kind_of_failure_has_its_exception(rows):
    rows.map_rows()
    many = [{"id": n} for n in range(100)]
    rows.load(many)
    for error, message, records, options in [
        (reknit.ManifestError, "no resource 'row'", many, {"resources": ["row"]}),
        (reknit.ManifestError, "names none", many, {"resources": []}),
        (reknit.ManifestError, "from 0 to 1", many, {"max_delete_share": 25}),
        (reknit.SourceError, "no file", None, {}),
        (reknit.GuardError, "nothing was written", many[:1], {}),
        (reknit.DocErrorBudgetExceeded, "1 record", [*many, {"id": "x"}], {"max_rejects": 0}),
        (TypeError, "no option 'thread'", many, {"thread": 1}),
        (TypeError, "'threads' has the wrong type", many, {"threads": "2"}),
        (reknit.ManifestError, "from 1 to 1,024", many, {"threads": -1}),
        (reknit.ManifestError, "at least 1,048,576", many, {"memory_limit_bytes": 512}),
        (reknit.ManifestError, "at least 0", many, {"retry_seconds": float("nan")}),
        (reknit.ManifestError, "names none", many, {"resources": ()}),
        (TypeError, "a list of names", many, {"resources": "rows"}),
        (TypeError, "put a single record in a list", many[0], {}),
    ]:
        with pytest.raises(error, match=message):
            rows.load(records, **options)
    assert len(rows.column("id")) == 100
    with pytest.raises(reknit.TargetError):
        reknit.load(rows.path, target=f"sqlite:{rows.path}", inputs={"rows": many})


def test_a_connection_of_the_wrong_type_is_not_quoted(rows):
    rows.map_rows()
    url = "postgresql://me:secret@db/shop"
    for connections in ({None: url}, {"erp": [url]}, [url]):
        with pytest.raises(TypeError, match="URL") as raised:
            rows.load([], connections=connections)
        assert "secret" not in str(raised.value)
    connector = reknit.APIConnector(path="/rows", headers={"X-Key": "secret"})
    assert repr(connector) == "APIConnector(headers={'X-Key': '***'}, path='/rows')"


def test_a_connector_update_among_the_patches_may_clear_a_field(rows):
    rows.map_rows("name", connector={"name": "files", "regex": "^rows", "null_values": ["NA"]})
    rows.write("rows.csv", "id,name\n1,NA\n")
    rows.load(patches=[ConnectorUpdate(connector="files", null_values=None)])
    assert rows.column("name") == {1: "NA"}


def test_warnings_go_to_logging_and_nothing_is_printed(rows, caplog, capfd):
    rows.map_rows("colour")
    rows.write("rows.csv", "id,color\n1,red\n")
    with caplog.at_level(logging.DEBUG, "reknit"):
        report = rows.load()
    (warning,) = report.warnings
    assert "no column 'colour'" in warning
    assert ("reknit", logging.WARNING, warning) in caplog.record_tuples
    assert ("reknit", logging.DEBUG, "stage: read") in caplog.record_tuples
    assert capfd.readouterr() == ("", "")


def test_other_threads_run_while_the_engine_works(web, api):
    # The server is a thread of this process, so a run that held the GIL would get no answer.
    web.map_rows(path="/rows", timeout=20)
    servers = []
    api.answer = lambda request: servers.append(threading.current_thread()) or [{"id": 1}]
    assert call(reknit.load, web, connections=api.url).records.applied == 1
    assert threading.current_thread() not in servers


# Each source is endless. While the engine reads the pipe, no Python code runs.
INTERRUPTED = """
import itertools, os, subprocess, sys, reknit

def generator():
    for n in itertools.count():
        if n == 50_000:
            print("reading", flush=True)
        yield {"id": n}

def pipe():
    os.mkfifo("rows.csv")
    feed = "(echo id; seq 200000; echo reading >&3; seq inf) 3>&1 >rows.csv"
    subprocess.Popen(["sh", "-c", feed])
    return "rows.csv"

try:
    reknit.load("graph.yaml", inputs={"rows": globals()[sys.argv[1]]()})
except KeyboardInterrupt:
    # The lock is free, and nothing of the stopped run has landed.
    print(reknit.load("graph.yaml", inputs={"rows": [{"id": 1}]}).vertices)
"""


@pytest.mark.parametrize("source", ["generator", "pipe"])
def test_ctrl_c_stops_a_run_and_the_process_can_run_again(rows, source):
    rows.map_rows()
    with start_python("-c", INTERRUPTED, source, cwd=rows.folder) as process:
        try:
            assert process.stdout.readline() == "reading\n"
            process.send_signal(signal.SIGINT)
            output, errors = process.communicate(timeout=TIMEOUT_S)
        finally:
            process.kill()
    assert output == "ChangeCounts(created=1, updated=0, deleted=0)\n", errors


def test_a_mistake_that_shows_in_a_run_is_placed_in_the_dict(rows):
    rows.map_rows()
    manifest = json.loads(rows.path.read_text()) | {"bindings": None}
    place = r"^manifest\.ingestion_model\.resources\.0\.name: no connector feeds 'rows'"
    with pytest.raises(reknit.ManifestError, match=place):
        reknit.load(manifest, target=rows.target.url)


def event(key, name):
    return json.dumps({"op": "c", "after": {"id": key, "name": name}, "source": {"table": "rows"}})


def test_follow_applies_a_file_through_a_python_function(rows):
    call_it = {"module": "string", "foo": "capwords", "input": "name"}
    rows.map_rows("name", steps=[{"transform": {"call": call_it}}])
    rows.load([{"id": 1, "name": "ada"}])
    events = rows.write("events.jsonl", event(1, "ada king") + event(2, "bo"))
    statuses = []
    assert call(reknit.follow, rows, events=events, on_status=statuses.append).vertices == (1, 1, 0)
    assert rows.column("name") == {1: "Ada King", 2: "Bo"}
    assert statuses[-1].epoch == 2


FOLLOWING = """
import sys, threading, reknit

stop = threading.Event()

def tell(status):
    if status.epoch > 0:
        stop.set() if sys.argv[1] == "stop" else print("applied", flush=True)

try:
    print(reknit.follow("graph.yaml", "events", target=sys.argv[2], stop=stop, on_status=tell).ok)
except KeyboardInterrupt:
    print("interrupted")
"""


@pytest.mark.parametrize(("how", "last_word"), [("stop", "True"), ("signal", "interrupted")])
def test_follow_ends_when_it_is_told_to(rows, how, last_word):
    rows.map_rows("name")
    os.mkfifo(rows.folder / "events")
    with (
        open(rows.folder / "events", "r+b", buffering=0) as events,  # Open, it has no end.
        start_python("-c", FOLLOWING, how, rows.target.url, cwd=rows.folder) as process,
    ):
        try:
            events.write(event(1, "a").encode() + b"\n")
            if how == "signal":
                assert process.stdout.readline() == "applied\n"
                process.send_signal(signal.SIGINT)
            output, errors = process.communicate(timeout=TIMEOUT_S)
        finally:
            process.kill()
    assert output.split()[-1:] == [last_word], errors
    assert rows.column("name") == {1: "a"}


def test_follow_reads_postgresql_and_its_slot_can_be_dropped(source, notes):
    stop = threading.Event()

    def write_and_watch(_):
        source.run("INSERT INTO t VALUES (3, 'c') ON CONFLICT DO NOTHING")
        if 3 in notes.notes():
            stop.set()

    call(reknit.follow, notes, events=source.url, stop=stop, on_status=write_and_watch)
    assert notes.notes() == {1: "a", 2: "b", 3: "c"}
    [slot] = source.slots()
    assert call(reknit.drop_slot, notes, events=source.url) == slot
    assert source.slots() == []
    assert call(reknit.drop_slot, notes, events=source.url) is None


def test_the_package_has_the_command_line(shop):
    words = ["-m", "reknit", "load", shop.manifest, "--target", shop.target.url, "--json"]
    output, _ = run_python(*words, cwd=shop.folder)
    assert json.loads(output)["records"]["applied"] == shop.run("load").outcomes["unchanged"]
    _, errors = run_python("-m", "reknit", "load", "absent.yaml", cwd=shop.folder, code=2)
    assert "absent.yaml" in errors
    output, _ = run_python("-m", "reknit", "--version", cwd=shop.folder)
    assert reknit.__version__ in output


def test_every_public_name_can_be_imported():
    assert all(getattr(reknit, name) for name in reknit.__all__)
