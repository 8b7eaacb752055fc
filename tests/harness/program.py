"""Runs the real program as a user would."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from harness.graph import Graph
from harness.schema import check_accepted

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("REKNIT_PROGRAM", ROOT / "build/release/reknit")).resolve()
TIMEOUT_S = 120

WRITERS = ("load", "sync", "upsert", "delete", "follow")
WITHOUT_TARGET = ("check", "lift")
OUTCOMES = (
    "invalid",
    "conflict",
    "held",
    "dangling",
    "deferred",
    "ignored",
    "applied",
    "unchanged",
)
REJECTED = ("invalid", "conflict", "dangling")


@dataclass
class Result:
    code: int
    stdout: str
    stderr: str
    report: dict | None = None

    @property
    def outcomes(self):
        """How many records had each outcome, without the zeros."""
        records = self.report["records"]
        return {outcome: records[outcome] for outcome in OUTCOMES if records[outcome]}

    @property
    def changes(self):
        return {
            kind: {
                change: self.report[kind][change] for change in ("created", "updated", "deleted")
            }
            for kind in ("vertices", "edges")
        }

    @property
    def changed_nothing(self):
        return not any(count for kind in self.changes.values() for count in kind.values())


def environment(**variables):
    """The caller's environment, less any setting that could point a test at a real graph."""
    prefixes = ("REKNIT_", "NEO4J_", "FALKORDB_")
    inherited = {name: text for name, text in os.environ.items() if not name.startswith(prefixes)}
    return inherited | variables


def reknit(*arguments, cwd, code=0, program=PROGRAM, **variables):
    """Runs the program with exactly these arguments, and checks its exit code."""
    words = [str(argument) for argument in arguments]
    done = subprocess.run(
        [program, *words],
        cwd=cwd,
        env=environment(**variables),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=TIMEOUT_S,
        check=False,
    )
    result = Result(done.returncode, done.stdout.decode(), done.stderr.decode())
    assert result.code == code, f"reknit {' '.join(words)}\n{result.stderr}{result.stdout[:2000]}"
    if code in (0, 3) and words[1:] and words[0] in ("check", *WRITERS):
        manifest = Path(cwd, words[1])
        if manifest.is_file():
            check_accepted(manifest.read_bytes())
    return result


def check_accounts(report):
    """Each record read has one outcome, in the whole run and in each resource."""
    parts = [resource["records"] for resource in report["resources"].values()]
    parts += [report["unrouted"]] if "unrouted" in report else []
    for records in [report["records"], *parts]:
        assert sum(records[outcome] for outcome in OUTCOMES) == records["read"], records
    for name in ("read", *OUTCOMES):
        assert sum(records[name] for records in parts) == report["records"][name]


class Project:
    """A folder with a manifest and its sources, tied to one target."""

    def __init__(self, folder, target):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.target = target
        self.manifest = "graph.yaml"

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def lift(self):
        """Lifts graph.yaml, and uses the result from here on."""
        reknit("lift", "graph.yaml", "--aspect", "sync", "-o", "lifted.yaml", cwd=self.folder)
        self.manifest = "lifted.yaml"

    def _arguments(self, command, flags):
        arguments = [command, self.manifest, *map(str, flags)]
        if command not in WITHOUT_TARGET:
            arguments += ["--target", self.target.url]
            self.target.before_run(self.folder / self.manifest)
        return [*arguments, "--json"] if command in WRITERS else arguments

    def run(self, command, *flags, code=0, **variables):
        result = reknit(*self._arguments(command, flags), cwd=self.folder, code=code, **variables)
        if command in WRITERS and code in (0, 3):
            result.report = json.loads(result.stdout)
            check_accounts(result.report)
            has_rejects = any(outcome in REJECTED for outcome in result.outcomes)
            assert (has_rejects or result.report["unapplied"] > 0) == (code == 3)
        return result

    def start(self, command, *flags, stderr=subprocess.DEVNULL):
        return subprocess.Popen(
            [PROGRAM, *self._arguments(command, flags)],
            cwd=self.folder,
            env=environment(),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=stderr,
        )

    def dump(self, *flags):
        return self.run("dump", *flags).stdout

    def graph(self, *flags):
        return Graph.from_dump(self.dump(*flags))

    def rejects(self, *flags):
        lines = self.run("rejects", "--json", *flags).stdout.split("\n")
        return [json.loads(line) for line in lines if line]
