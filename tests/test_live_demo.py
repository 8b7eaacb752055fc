"""The live demo, driven through its standard input."""

import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from harness.following import WAIT_S, wait_until
from harness.program import PROGRAM, ROOT, environment

pytestmark = [pytest.mark.server, pytest.mark.xdist_group("postgresql")]


def processes_under(folder):
    """Those that work in the folder, or name it."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if folder in f"{(process / 'cwd').readlink()} {(process / 'cmdline').read_bytes()}":
                found.append(process.name)
    return found


@pytest.mark.usefixtures("postgresql_server")
@pytest.mark.parametrize("ending", ["end of input", "SIGTERM"])
def test_a_changed_row_changes_the_graph_and_nothing_is_left(tmp_path, ending):
    log = tmp_path / "output"

    def shows(*changes):
        def is_shown():
            assert demo.poll() is None, log.read_text()
            return all(f"  graph {change}\n" in log.read_text() for change in changes)

        wait_until(is_shown)

    # Not under tmp_path, which the server's user cannot enter.
    with TemporaryDirectory() as scratch, open(log, "w") as output:
        Path(scratch).chmod(0o755)
        with subprocess.Popen(
            [sys.executable, "-m", "examples.live.demo"],
            cwd=ROOT,
            env=environment(REKNIT_PROGRAM=str(PROGRAM), TMPDIR=scratch),
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            bufsize=0,
        ) as demo:
            shows("+ Customer(2) lives_in City(Bergen)", "+ Customer(1) placed Order(101)")
            demo.stdin.write(b"UPDATE customers SET city = 'Oslo' WHERE id = 2;\n")
            shows("- City(Bergen)", "+ Customer(2) lives_in City(Oslo)")
            assert processes_under(scratch)
            if ending == "SIGTERM":
                demo.terminate()
                assert demo.wait(WAIT_S) == 143
            else:
                demo.communicate(b"UPDATE orders SET customer_id = 2 WHERE id = 101;\n", WAIT_S)
                assert demo.returncode == 0
                assert "graph + Customer(2) placed Order(101)\n" in log.read_text()
        assert processes_under(scratch) == []
        assert list(Path(scratch).iterdir()) == []
