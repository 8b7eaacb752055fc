"""Two stores' own bulk loaders. Each starts from the finished graph, as CSV files."""

import json
import tempfile
import time
from pathlib import Path

from bench import environments
from bench.inputs import ENDS
from bench.running import BUILD, Run, output_of, require_equal
from bench.server_targets import start_falkordb
from tests import servers

LADYBUG_VERSION = "0.22.0"
BULK_INSERT_VERSION = "1.2.0"
LADYBUG = f"Ladybug {LADYBUG_VERSION}'s COPY"
BULK_INSERT = f"falkordb-bulk-insert {BULK_INSERT_VERSION}"
ENVIRONMENT = BUILD / f"bulk-loaders-{LADYBUG_VERSION}-{BULK_INSERT_VERSION}"


def program(name: str) -> Path:
    packages = f"ladybug=={LADYBUG_VERSION}", f"falkordb-bulk-loader=={BULK_INSERT_VERSION}"
    environments.install(ENVIRONMENT, *packages)
    return ENVIRONMENT / "bin" / name


def time_ladybug(run: Run, files: Path, counts: dict[str, int]) -> float:
    script = Path(__file__).with_name("ladybug_load.py")
    with tempfile.TemporaryDirectory(dir=run.scratch) as scratch:
        result = json.loads(output_of(program("python"), "-P", script, files, f"{scratch}/graph"))
    require_equal(LADYBUG, result["counts"], counts)
    return float(result["seconds"])


def time_bulk_insert(run: Run, files: Path, counts: dict[str, int]) -> float:
    loader = program("falkordb-bulk-insert")
    flags = ["--enforce-schema"]
    for name in counts:
        file = f"{files}/{name}.csv"
        flags += ["-r", file] if name in ENDS else ["-n", file, "-i", f"{name}:id"]
    with start_falkordb(run.scratch) as target:
        url = f"redis://{servers.HOST}:{target.server.port}"
        started = time.perf_counter()
        output_of(loader, target.server.default_path, "-u", url, *flags)
        seconds = time.perf_counter() - started
        require_equal(BULK_INSERT, target.counts(counts), counts)
    return seconds
