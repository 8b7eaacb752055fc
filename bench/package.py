"""Times a first load into SQLite from Python, beside the native program, as whole processes."""

import os
import sys
from collections.abc import Iterator

from bench import inputs, scholar
from bench.rows import Row, Samples
from bench.running import BUILD, Run, empty_store, output_of, reknit

NATIVE = "the native program"
LOAD = """
import sys, reknit
manifest, works, target, state_dir = sys.argv[1:]
reknit.load(manifest, inputs={"works": works}, target=target, state_dir=state_dir)
"""


def section(run: Run) -> Iterator[Row]:
    import pyarrow.json
    import pyarrow.parquet

    works = inputs.works(run, run.size(1_000_000))
    parquet = run.scratch / "works.parquet"
    pyarrow.parquet.write_table(pyarrow.json.read_json(works.path), parquet)
    from_lines, from_parquet = f"JSON lines, {works.changed:,} works", "Parquet"
    folders = [os.environ.get("PYTHONPATH"), str(BUILD / "release/python")]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, folders))}

    samples = Samples()
    cases = {NATIVE: works.path, from_lines: works.path, from_parquet: parquet}
    for name, path in list(cases.items()) * run.repeats:
        with empty_store("sqlite", run) as store:
            with samples.timing(name):
                if name == NATIVE:
                    reknit("load", scholar.MANIFEST, "--input", f"works={path}", *store.flags)
                else:
                    arguments = scholar.MANIFEST, path, store.target.url, store.state
                    output_of(sys.executable, "-c", LOAD, *arguments, env=environment)
            store.require_counts(name, works.counts)
    yield Row(samples[from_lines], samples[NATIVE], must=1.1)
    yield Row(samples[from_parquet], samples[from_lines], must=1)
