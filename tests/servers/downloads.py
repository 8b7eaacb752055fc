"""Fetches the servers that the tests run against, once, into ~/.cache/reknit."""

import fcntl
import os
import platform
import re
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path

NEO4J_VERSION = "5.26.30"
FALKORDB_VERSION = "8.2.3-falkordb.4.16.3"
OLDEST_JAVA = (17,)
OLDEST_REDIS = (7, 2)

NEO4J_POM = f"""<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>reknit</groupId>
  <artifactId>test-server</artifactId>
  <version>1</version>
  <dependencies>
    <dependency>
      <groupId>org.neo4j</groupId>
      <artifactId>neo4j</artifactId>
      <version>{NEO4J_VERSION}</version>
    </dependency>
  </dependencies>
</project>
"""


class Unavailable(Exception):
    """This machine lacks what a server needs. The message says what to install."""


def require(program: str, purpose: str, package: str) -> str:
    path = shutil.which(program)
    if path is None:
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


def _cached(name: str, fill: Callable[[Path], None]) -> Path:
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


def java() -> str:
    package = "Java 17 or 21 (openjdk-17-jre-headless)"
    path = require("java", "Neo4j", package)
    if _version(path) < OLDEST_JAVA:
        raise Unavailable(f"Neo4j needs a newer Java: install {package}")
    return path


def neo4j_jars() -> Path:
    def fill(folder: Path) -> None:
        mvn = require("mvn", "Fetching Neo4j", "maven")
        (folder / "pom.xml").write_text(NEO4J_POM)
        run([mvn, "-B", "-q", "dependency:copy-dependencies", "-DoutputDirectory=lib"], folder)

    return _cached(f"neo4j-{NEO4J_VERSION}", fill) / "lib"


def falkordb_module() -> Path:
    if (platform.system(), platform.machine()) != ("Linux", "x86_64"):
        raise Unavailable("The FalkorDB module that the tests fetch runs on x86-64 Linux only")
    module = "package/bin/falkordb.so"

    def fill(folder: Path) -> None:
        npm = require("npm", "Fetching FalkorDB", "npm")
        run([npm, "pack", f"@falkordblite/linux-x64@{FALKORDB_VERSION}"], folder)
        (archive,) = folder.glob("*.tgz")
        run(["tar", "xzf", archive.name, module], folder)
        archive.unlink()
        (folder / module).chmod(0o755)

    return _cached(f"falkordb-{FALKORDB_VERSION}", fill) / module


def redis_server() -> str:
    installed = shutil.which("redis-server")
    if installed and _version(installed) >= OLDEST_REDIS:
        return installed

    def fill(folder: Path) -> None:
        micromamba = shutil.which("micromamba")
        if micromamba is None:
            raise Unavailable(
                "FalkorDB needs Redis 7.2 or newer: install such a redis-server, "
                "or micromamba to fetch one"
            )
        prefix = str(folder / "env")
        run(
            [micromamba, "create", "-y", "-p", prefix, "-c", "conda-forge", "redis-server=8"],
            folder,
        )

    return str(_cached("redis-8", fill) / "env/bin/redis-server")
