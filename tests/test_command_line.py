"""Defaults, output streams and files that the commands write."""

import json
import os
import pty
import subprocess
from contextlib import suppress

import pytest

from harness.program import PROGRAM, check_accounts, environment, reknit
from harness.targets import Sqlite


def test_defaults_lie_beside_the_manifest_whatever_the_working_folder(shop, tmp_path):
    elsewhere = tmp_path / "elsewhere"
    elsewhere.mkdir()
    first = reknit("load", shop.folder / "graph.yaml", cwd=elsewhere)
    assert first.stdout == ""
    assert "created" in first.stderr
    assert (shop.folder / "shop.db").is_file()
    assert (shop.folder / ".reknit").is_dir()
    assert not list(elsewhere.iterdir())
    second = reknit("load", "graph.yaml", "--json", cwd=shop.folder)
    assert json.loads(second.stdout)["records"]["applied"] == 0


def test_each_target_has_a_ledger_of_its_own(shop):
    shop.run("load")
    other = Sqlite(shop.folder)
    reknit("load", "graph.yaml", cwd=shop.folder, REKNIT_TARGET=other.url)
    assert other.count_vertices("Customer") == 3
    assert other.checkpoint()[0][0] != shop.target.checkpoint()[0][0]
    assert shop.run("load").changed_nothing


def test_the_state_folder_can_be_named(shop):
    shop.run("load", "--state-dir", "ledger")
    assert not (shop.folder / ".reknit").exists()
    assert shop.run("load", "--state-dir", "ledger").changed_nothing


def test_the_report_goes_to_a_file_and_names_run_and_sources(shop):
    first = shop.run("load", "--report", "report.json").report
    saved = json.loads((shop.folder / "report.json").read_text())
    check_accounts(saved)
    assert saved == first

    with (shop.folder / "data/products.csv").open("a") as file:
        file.write("loom,Table loom,120\n")
    second = shop.run("load").report
    assert second["run_id"] != first["run_id"]
    assert {
        name
        for name, resource in second["resources"].items()
        if resource["source_version"] != first["resources"][name]["source_version"]
    } == {"products"}


def test_a_failed_run_writes_no_report(shop):
    (shop.folder / "data/products.csv").unlink()
    assert shop.run("load", "--report", "report.json", code=4).stdout == ""
    assert not (shop.folder / "report.json").exists()


def test_dump_rounds_floats_on_request(shop):
    shop.write("data/products.csv", "sku,title,price\nyarn,Yarn,0.30000000000000004\n")
    shop.run("load")
    assert '"price":0.30000000000000004,' in shop.dump()
    assert '"price":0.3,' in shop.run("dump", "--digits", "15").stdout


def test_lifting_twice_is_lifting_once(shop):
    manifest = shop.folder / "graph.yaml"
    manifest.write_text(manifest.read_text().replace("- {name: sync_hash, type: STRING}", ""))
    shop.lift()
    shop.run("lift", "--aspect", "sync", "-o", "twice.yaml")
    once = (shop.folder / "lifted.yaml").read_text()
    assert once.count("name: sync_hash") == 2
    assert (shop.folder / "twice.yaml").read_text() == once


def test_check_reads_no_source_and_writes_nothing(shop):
    (shop.folder / "data").rename(shop.folder / "away")
    shop.run("check")
    assert {path.name for path in shop.folder.iterdir()} == {"away", "graph.yaml"}


def test_bad_command_lines_are_refused(shop):
    assert "absent.yaml" in reknit("load", "absent.yaml", cwd=shop.folder, code=2).stderr
    assert (
        "sqlite:" in reknit("load", "graph.yaml", "--target", "x:y", cwd=shop.folder, code=2).stderr
    )
    reknit("lode", "graph.yaml", cwd=shop.folder, code=2)
    reknit("load", cwd=shop.folder, code=2)


def test_a_terminal_gets_a_summary_and_a_pipe_no_control_codes(shop):
    piped = reknit("load", "graph.yaml", cwd=shop.folder).stderr
    assert not set(piped) & {"\x1b", "\r"}

    screen, terminal = pty.openpty()
    command = [PROGRAM, "load", "graph.yaml", "--target", shop.target.url]
    shown = b""
    with subprocess.Popen(command, cwd=shop.folder, env=environment(), stderr=terminal) as process:
        os.close(terminal)
        with suppress(OSError):  # Linux ends a terminal's output with an error.
            while more := os.read(screen, 4096):
                shown += more
    os.close(screen)
    assert process.returncode == 0
    assert b"created" in shown


@pytest.mark.parametrize(
    "words",
    [
        ["falkordb://ada:hunter2@localhost/g"],
        ["shop.yaml", "falkordb://ada:hunter2@localhost/g"],
        ["shop.yaml", "--password", "hunter2"],
        ["shop.yaml", "--password=hunter2"],
    ],
)
def test_a_misplaced_password_is_not_echoed(tmp_path, words):
    assert "hunter2" not in reknit("load", *words, cwd=tmp_path, code=2).stderr


def test_a_report_that_has_no_folder_is_refused_before_the_run(shop):
    shop.run("load", "--report", "nowhere/report.json", code=2)
    assert shop.dump() == ""


@pytest.mark.parametrize(
    "words", ["status --html", "load --changes", "load --report", "plan --records"]
)
def test_the_manifest_is_not_written_over(shop, words):
    path = shop.folder / shop.manifest
    before = path.read_bytes()
    assert "is the manifest" in shop.run(*words.split(), str(path), code=2).stderr
    assert path.read_bytes() == before
