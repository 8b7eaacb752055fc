"""Times a first load into SQLite from Python, beside the native program, as whole processes."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from bench import scholar
from bench.running import reknit, require_equal

NAME = "python"
NATIVE = "native program"
JSON_LINES = "from Python"
PARQUET = "Parquet"
# For each, what it is divided by, and the greatest ratio.
GOALS = {JSON_LINES: (NATIVE, 1.1), PARQUET: (JSON_LINES, 1.0)}

FOLDER = Path(__file__).resolve().parents[1] / "build/release/python"
LOAD = """
import json, sys, reknit
manifest, works, target, state_dir = sys.argv[1:]
report = reknit.load(manifest, inputs={"works": works}, target=target, state_dir=state_dir)
print(json.dumps(report.to_dict()))
"""


def write_works(count: int, folder: Path) -> tuple[dict[str, Path], tuple[int, int]]:
    """Returns the file of each case, and how many vertices and edges the works make."""
    import pyarrow.parquet

    works = list(scholar.generate(count))
    lines, parquet = folder / "works.jsonl", folder / "works.parquet"
    scholar.write(works, lines)
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(works), parquet)
    graph = scholar.build_graph(works)
    size = sum(map(len, graph.vertices.values())), sum(map(len, graph.edges.values()))
    return {NATIVE: lines, JSON_LINES: lines, PARQUET: parquet}, size


def time_rounds(works: int, repeats: int, folder: Path) -> Iterator[tuple[str, float]]:
    files, size = write_works(works, folder)

    def load(name: str, target: str, state_dir: str) -> str:
        if name == NATIVE:
            flags = ["--input", f"works={files[name]}", "--state-dir", state_dir, "--json"]
            return reknit("load", scholar.MANIFEST, "--target", target, *flags)
        return subprocess.check_output(
            [sys.executable, "-c", LOAD, scholar.MANIFEST, files[name], target, state_dir],
            env=os.environ | {"PYTHONPATH": str(FOLDER)},
            text=True,
        )

    for name in list(files) * repeats:
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            started = time.perf_counter()
            report = json.loads(load(name, f"sqlite:{scratch}/graph.db", f"{scratch}/state"))
            yield name, time.perf_counter() - started
        require_equal(name, (report["vertices"]["created"], report["edges"]["created"]), size)
