"""Fetches the servers that the tests run against, once, into ~/.cache/reknit."""

import fcntl
import os
import re
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path

POM = """<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>reknit</groupId>
  <artifactId>test-server</artifactId>
  <version>1</version>
  <dependencies>
    <dependency>
      <groupId>{}</groupId>
      <artifactId>{}</artifactId>
      <version>{}</version>
    </dependency>
  </dependencies>
</project>
"""


class Unavailable(Exception):
    """This machine lacks what a server needs. The message says what to install."""


def require(program: str, purpose: str, package: str, oldest: tuple[int, ...] = ()) -> str:
    """The path of an installed program, of at least that version."""
    path = shutil.which(program)
    if path is None or (oldest and _version(path) < oldest):
        raise Unavailable(f"{purpose} needs {program}: install {package}")
    return path


def run(command: list[str], folder: Path, environment: dict[str, str] | None = None) -> None:
    """Runs a command, and shows its output only if it fails."""
    done = subprocess.run(
        command,
        cwd=folder,
        env={**os.environ, **(environment or {})},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    if done.returncode != 0:
        raise RuntimeError(f"{command[0]} failed:\n{done.stdout[-4000:]}")


def _version(program: str) -> tuple[int, ...]:
    output = subprocess.run([program, "--version"], capture_output=True, text=True, check=False)
    found = re.search(r"\d+(\.\d+)*", output.stdout)
    return tuple(map(int, found.group().split("."))) if found else ()


def cached(name: str, fill: Callable[[Path], None]) -> Path:
    """The folder of this name, filled on first use. A fetch that was cut short starts again."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "reknit"
    cache.mkdir(parents=True, exist_ok=True)
    folder = cache / name
    with open(cache / f"{name}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "complete").exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            fill(folder)
            (folder / "complete").touch()
    return folder


def java(purpose: str) -> str:
    return require("java", purpose, "Java 17 or 21 (default-jre-headless)", oldest=(17,))


def maven_jars(group: str, artifact: str, version: str) -> Path:
    """A folder with the artifact's jar and those of all that it needs."""

    def fill(folder: Path) -> None:
        mvn = require("mvn", f"Fetching {artifact}", "maven")
        (folder / "pom.xml").write_text(POM.format(group, artifact, version))
        run([mvn, "-B", "-q", "dependency:copy-dependencies", "-DoutputDirectory=lib"], folder)

    return cached(f"{artifact}-{version}", fill) / "lib"


def conda_programs(package: str, version: str) -> Path:
    """The folder with the programs of a conda-forge package."""

    def fill(folder: Path) -> None:
        advice = f"micromamba, or {package} {version} itself"
        micromamba = require("micromamba", f"Fetching {package}", advice)
        create = [micromamba, "create", "-y", "-p", str(folder / "env")]
        run([*create, "-c", "conda-forge", f"{package}={version}"], folder)

    return cached(f"{package}-{version}", fill) / "env/bin"
