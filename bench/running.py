"""What all the sections share: the run's settings, the program, an empty store, and the checks."""

import json
import os
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.rows import MIB
from bench.targets import TARGETS, Target

BUILD = Path(__file__).resolve().parents[1] / "build"
PROGRAM = Path(os.environ.get("REKNIT_PROGRAM", BUILD / "release/reknit")).resolve()


class Failed(Exception):
    """A program failed or a result was wrong, so the section's figures mean nothing."""


@dataclass(frozen=True)
class Run:
    scale: float
    repeats: int
    has_peers: bool
    inputs: Path  # Kept from run to run.
    scratch: Path

    def size(self, full: int) -> int:
        """A multiple of ten, so that a tenth of it is exact."""
        return 10 * max(1, round(full * self.scale / 10))


def output_of(*command: str | Path, **options: Any) -> str:
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    if done.returncode != 0:
        name = Path(command[0]).name
        raise Failed(f"{name} exited with {done.returncode}:\n{done.stderr[-4000:]}")
    return str(done.stdout)


def reknit(*arguments: str | Path) -> str:
    return output_of(PROGRAM, *arguments)


def read_into_cache(*paths: Path) -> None:
    """A machine may drop its page cache at any time, which would hit only one side of a ratio."""
    for path in filter(Path.is_file, paths):
        with path.open("rb", buffering=0) as file:
            while file.read(MIB):
                pass


def require_equal(what: str, found: object, expected: object) -> None:
    if found != expected:
        raise Failed(f"{what}: found {found}, expected {expected}")


def require_reported(what: str, report: str, expected: Mapping[str, int]) -> None:
    """The keys are paths in the JSON report, such as `records.applied`."""
    groups = json.loads(report)
    for path, count in expected.items():
        group, name = path.split(".")
        require_equal(f"{what}, {path}", groups[group][name], count)


@dataclass(frozen=True)
class Store:
    """A target and its ledger."""

    target: Target
    state: Path

    @property
    def flags(self) -> list[str]:
        return ["--target", self.target.url, "--state-dir", str(self.state)]

    def require_counts(self, what: str, expected: Mapping[str, int]) -> None:
        require_equal(what, self.target.counts(expected), expected)


@contextmanager
def empty_store(target_name: str, run: Run) -> Iterator[Store]:
    with (
        tempfile.TemporaryDirectory(dir=run.scratch) as scratch,
        TARGETS[target_name](Path(scratch)) as target,
    ):
        yield Store(target, Path(scratch, "state"))
