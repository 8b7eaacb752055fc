"""What all the benchmarks share: the program, an empty graph, and their checks."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bench.targets import TARGETS, Target

PROGRAM = os.environ.get(
    "REKNIT_PROGRAM", Path(__file__).resolve().parents[1] / "build/release/reknit"
)


def reknit(*arguments: str | Path) -> str:
    done = subprocess.run([PROGRAM, *arguments], capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"reknit {arguments[0]} exited with {done.returncode}:\n{done.stderr}")
    return done.stdout


def require_equal(what: str, found: object, expected: object) -> None:
    if found != expected:
        sys.exit(f"{what}: found {found}, expected {expected}")


@contextmanager
def empty_graph(target_name: str, folder: Path) -> Iterator[tuple[Target, Path]]:
    with (
        tempfile.TemporaryDirectory(dir=folder) as scratch,
        TARGETS[target_name](Path(scratch)) as target,
    ):
        yield target, Path(scratch)


def verdict(goal: str, is_met: bool) -> str:
    return f"{goal}, {'met' if is_met else 'MISSED'}"
