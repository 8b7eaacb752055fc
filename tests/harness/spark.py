"""A Spark application in processes of its own, which runs what a test sends it."""

import json
import os
import select
import signal
import subprocess
import textwrap
import time
from contextlib import suppress
from pathlib import Path

from harness.program import environment
from servers import downloads
from servers.spark_cluster import QUICK_START, make_spark_home

TIMEOUT_S = 600
SETTINGS = {
    "spark.driver.extraJavaOptions": QUICK_START,
    "spark.executor.extraJavaOptions": QUICK_START,
    # So that a few records are cut into several partitions and batches.
    "spark.sql.shuffle.partitions": "2",
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.files.openCostInBytes": "256",
    "spark.sql.execution.arrow.maxRecordsPerBatch": "100",
    "spark.locality.wait": "0",
    "spark.shuffle.io.maxRetries": "0",
}


class Raised(Exception):
    """What the driver raised, with its traceback."""


def family_of(root):
    """A process and all below it."""
    pairs = []
    for status in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            pairs.append(
                (int(status.parent.name), int(status.read_bytes().rpartition(b")")[2].split()[1]))
            )
    found = [root]
    for parent in found:
        found.extend(pid for pid, its_parent in pairs if its_parent == parent)
    return found


class Spark:
    def __init__(self, folder, python, variables):
        self.folder = folder
        (jar,) = downloads.maven_jars("org.postgresql", "postgresql", "42.7.4").glob("postgresql*")
        paths = {f"spark.{role}.extraClassPath": str(jar) for role in ("driver", "executor")}
        self.variables = variables | make_spark_home(folder / "home", python, SETTINGS | paths)
        self.submit = folder / "home/bin/spark-submit"
        self.python = Path(python)
        self.process = None

    def start(self):
        pipes = [self.folder / name for name in ("requests", "answers")]
        for pipe in pipes:
            pipe.unlink(missing_ok=True)
            os.mkfifo(pipe)
        # Opened both ways, so that opening waits for nobody.
        self._requests, self._answers = (open(pipe, "r+b", 0) for pipe in pipes)  # noqa: SIM115
        # Away from the harness, whose modules would hide the driver's.
        driver = self.folder / "driver.py"
        driver.write_bytes(Path(__file__).with_name("spark_driver.py").read_bytes())
        with (self.folder / "log").open("ab") as log:
            self.process = subprocess.Popen(
                [self.submit, driver, *pipes],
                cwd=self.folder,
                env=environment(**self.variables),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    def send(self, code, **names):
        if self.process is None:
            self.start()
        self._requests.write(json.dumps([textwrap.dedent(code), names]).encode() + b"\n")

    def wait_until(self, is_done):
        deadline = time.monotonic() + TIMEOUT_S
        while not is_done():
            is_alive = self.process.poll() is None and time.monotonic() < deadline
            assert is_alive, (self.folder / "log").read_text(errors="replace")[-6000:]
            time.sleep(0.02)

    def answer(self):
        self.wait_until(lambda: select.select([self._answers], [], [], 0)[0])
        answer = json.loads(self._answers.readline())
        if "kind" in answer:
            raise Raised(f"{answer['kind']}\n{answer['text']}")
        return answer["result"]

    def call(self, code, **names):
        self.send(code, **names)
        return self.answer()

    def run(self, mode, manifest, options):
        code = "result = getattr(reknit.spark, mode)(manifest, **options).to_dict()"
        return self.call(code, mode=mode, manifest=manifest, options=options)

    def scripts(self):
        """The folder with reknit-spark.py, which only an installation has."""
        if (self.python.parent / "reknit-spark.py").exists():
            return self.python.parent
        script = self.folder / "reknit-spark.py"
        script.write_text("from reknit.spark.__main__ import main\nraise SystemExit(main())\n")
        script.chmod(0o755)
        return self.folder

    def processes(self):
        return family_of(self.process.pid)

    def kill(self):
        if self.process is None:
            return
        # From the leaves up, so that the Python driver gets no word of the others' end.
        for pid in reversed(self.processes()):
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        self.process.wait()
        self._requests.close()
        self._answers.close()
        self.process = None
