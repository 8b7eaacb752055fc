"""Runs the Python package, in this process or in one of its own."""

import subprocess
import sys
from pathlib import Path

import reknit
from harness.databases import Tables
from harness.program import TIMEOUT_S, Project, environment
from harness.targets import Sqlite

FOLDER = str(Path(reknit.__file__).parents[1])


def start_python(*arguments, cwd, python=sys.executable):
    return subprocess.Popen(
        # A shell's background job ignores Ctrl-C, and Python would keep to that.
        ["env", "--default-signal=INT", python, *map(str, arguments)],
        cwd=cwd,
        env=environment(PYTHONPATH=FOLDER),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def run_python(*arguments, cwd, code=0, python=sys.executable):
    """Returns its standard output and error."""
    with start_python(*arguments, cwd=cwd, python=python) as process:
        try:
            output, errors = process.communicate(timeout=TIMEOUT_S)
        finally:
            process.kill()
    assert process.returncode == code, errors
    return output, errors


class Rows(Tables):
    """A project whose resource `rows` the package loads, and the native program reads back."""

    def __init__(self, folder):
        Project.__init__(self, folder, Sqlite(folder))
        self.path = folder / self.manifest

    def map_rows(self, *properties, steps=(), connector=None, **resource):
        """Each record becomes a Row, keyed by `id`. A property is `name` or `name:TYPE`."""
        declared = [
            dict(zip(("name", "type", "item_type"), text.split(":"), strict=False))
            for text in ("id:INT", *properties)
        ]
        pipeline = [*steps, {"vertex": "Row"}]
        self.describe(
            [{"name": "Row", "identity": ["id"], "properties": declared}],
            [{"name": "rows", "sync": {"key": ["id"]}, "pipeline": pipeline} | resource],
            [{"resource_name": "rows"} | (connector or {"regex": "^rows"})],
        )

    def load(self, records=None, **options):
        inputs = None if records is None else {"rows": records}
        return reknit.load(self.path, target=self.target.url, inputs=inputs, **options)

    def column(self, name):
        """Read without Reknit, which cannot open a manifest that names a Python function."""
        return self.target.values("Row", name)

    def reasons(self):
        rejects = reknit.rejects(self.path, target=self.target.url)
        return {reject["position"]: reject["reason"] for reject in rejects}
