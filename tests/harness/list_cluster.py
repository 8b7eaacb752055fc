"""A cluster that sorts in a list, for the faults that Spark cannot be made to have on cue, and for
more histories than Spark has time for. The engine and the executors' tasks are the real ones."""

import os
import zlib
from functools import partial
from pathlib import Path

import pyarrow

from reknit import Report, _core
from reknit.commands import _connections
from reknit.spark._listing import local_files
from reknit.spark._rows import ARROW_SCHEMA, drain, from_arrow, to_arrow
from reknit.spark._tasks import FILE, START, Assignment, cast_rows, of_files, sift_rows


def rows_of(batches):
    return [row for batch in batches for row in zip(*batch.to_pydict().values(), strict=True)]


def batches_of(rows, size):
    for first in range(0, len(rows), size):
        columns = [list(column) for column in zip(*rows[first : first + size], strict=True)]
        yield pyarrow.record_batch(columns, schema=ARROW_SCHEMA)


class ListCluster:
    frames = ()
    table_parts = 1

    def __init__(self, rng):
        self.rng = rng
        self.note = b""
        self.layers = {}
        self.jobs = 0
        # Each may change the rows on their way.
        self.after_cast = self.after_sieves = lambda rows: rows
        self.run_task = lambda task: task()

    def run(self, mode, manifest, options, native=None):
        self.manifest = Path(manifest).read_bytes(), manifest
        options = options | {"mode": mode, "connections": _connections({})}
        native = native or _core.Manifest.read(os.fsencode(manifest))
        return Report(*_core.run_on(self, native, options)).to_dict()

    def list_folder(self, definition, path):
        return path, {name: file.stamp for name, file in local_files(path).items()}

    def open_copy(self, state_dir, scratch_dir):
        return self.note

    def add_layer(self, name, take):
        self.layers[name] = rows_of(map(to_arrow, drain(take)))

    def keep(self, note, layers):
        self.note, self.layers = note, {name: self.layers[name] for name in layers}

    def cast_file(self, assignment, number, way, path):
        content, name = Path(path).read_bytes(), os.path.basename(path)
        way = "file" if not content or name.endswith(".gz") else way
        values = [content] if way == "file" else content.splitlines()
        starts = sorted(self.rng.randrange(4) for _ in values)
        batch = pyarrow.record_batch({"value": values, FILE: [name] * len(values), START: starts})
        return rows_of(cast_rows(assignment, way, {name: number}, of_files([batch])))

    def compare(self, brief, shares, layers):
        self.jobs += 1
        assignment = Assignment(*self.manifest, brief)
        rows = []
        for number, (way, _, _, path, _) in enumerate(shares):
            rows += self.run_task(partial(self.cast_file, assignment, number, way, path))
        rows = self.after_cast(rows) + [row for name in layers for row in self.layers[name]]
        passed = []
        for part in range(3):
            own = sorted(row for row in rows if zlib.crc32(row[0]) % 3 == part)
            passed += rows_of(sift_rows(assignment, batches_of(own, self.rng.randint(1, 9))))
        self.rng.shuffle(passed)
        return map(from_arrow, batches_of(self.after_sieves(passed), 100))
