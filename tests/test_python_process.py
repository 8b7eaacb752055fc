"""The package in a process that imports, forks, is interrupted or ends while a run is under way."""

import pytest

from harness.package import run_python


def calling(module):
    call = {"module": module, "foo": "work", "input": "id", "output": "n"}
    return [{"transform": {"call": call}}]


IMPORTED = """
import reknit

def work(number):
    return number + 1

print(reknit.load("graph.yaml", inputs={"rows": [{"id": 1}]}).ok)
"""


def test_a_module_may_run_its_own_function_while_it_is_imported(rows):
    rows.map_rows("n", steps=calling("job"))
    rows.write("job.py", IMPORTED)
    assert run_python("-c", "import job", cwd=rows.folder)[0] == "True\n"


# The child's rows are too many for the ledger's log, so RocksDB has work to do in the background.
FORKED = """
import os, signal, reknit

def load(count, letter):
    records = ({"id": n, "text": letter * 40_000} for n in range(count))
    return reknit.load("graph.yaml", inputs={"rows": records}).records.applied

load(1, "a")
if os.fork() == 0:
    signal.alarm(100)
    print([load(100, letter) for letter in "bcdefgh"])
else:
    os.wait()
"""


def test_a_child_that_is_forked_after_a_run_can_run(rows):
    rows.map_rows("text")
    assert run_python("-c", FORKED, cwd=rows.folder)[0] == f"{[100] * 7}\n"


# While this object is let go of, Python ends any other thread that asks for the GIL.
SLOW_EXIT = """
import os, signal, sys, threading, time, reknit

class Lingering:
    def __del__(self, sleep=time.sleep):
        sleep(0.3)

sys.lingering = Lingering()
"""

SLOW_FUNCTION = """
calls = 0

def work(number):
    global calls
    calls += 1
    for _ in range(int(sys.argv[1]) if calls == 1 else 0):
        os.kill(os.getpid(), signal.SIGINT)
        time.sleep(0.2)
    time.sleep(0.1)

try:
    reknit.load("graph.yaml", inputs={"rows": [{"id": n} for n in range(200)]})
except KeyboardInterrupt:
    print(calls)
"""


@pytest.mark.parametrize("presses", [1, 2])
def test_ctrl_c_does_not_wait_for_a_batch_of_slow_calls(rows, presses):
    rows.map_rows("n", steps=calling("__main__"))
    output, _ = run_python("-c", SLOW_EXIT + SLOW_FUNCTION, presses, cwd=rows.folder)
    assert int(output) < 200


DAEMON = """
import itertools
has_begun = threading.Event()

def work(number):
    has_begun.set()

def follow():
    os.mkfifo("events")
    with open("events", "r+b", buffering=0):  # Open, it has no end.
        reknit.follow("graph.yaml", "events", on_status=work)

def load():
    reknit.load("graph.yaml", inputs={"rows": ({"id": n} for n in itertools.count())})

threading.Thread(target=globals()[sys.argv[1]], daemon=True).start()
has_begun.wait()
"""


@pytest.mark.parametrize("command", ["follow", "load"])
def test_python_may_end_while_a_daemon_thread_runs(rows, command):
    rows.map_rows("n", steps=calling("__main__"))
    assert run_python("-c", SLOW_EXIT + DAEMON, command, cwd=rows.folder) == ("", "")
