"""A cluster that sorts in a list, for the faults that Spark cannot be made to have on cue, and for
more histories than Spark has time for. The engine and the executors' tasks are the real ones."""

import os
import zlib
from pathlib import Path

import pyarrow

from reknit import Report, _core
from reknit.commands import _connections
from reknit.spark._rows import ARROW_SCHEMA, drain, from_arrow, to_arrow
from reknit.spark._tasks import FILE, START, Assignment, cast, cast_rows, sift_rows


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

    def run(self, mode, manifest, options):
        self.manifest = Path(manifest).read_bytes(), manifest
        options = options | {"mode": mode, "connections": _connections({})}
        native = _core.Manifest.read(os.fsencode(manifest))
        return Report(*_core.run_on(self, native, options)).to_dict()

    def list_folder(self, definition, path):
        return path, [entry.name for entry in os.scandir(path) if entry.is_file()]

    def open_copy(self, state_dir, scratch_dir):
        return self.note

    def add_layer(self, name, take):
        self.layers[name] = rows_of(map(to_arrow, drain(take)))

    def keep(self, note, layers):
        self.note, self.layers = note, {name: self.layers[name] for name in layers}

    def cast_file(self, assignment, number, way, path):
        content, name = Path(path).read_bytes(), os.path.basename(path)
        if way == "file" or not content or name.endswith(".gz"):
            made = cast(assignment.executor(), (number, 0, 0), content, file_name=name)
            return rows_of(map(to_arrow, made))
        lines = content.splitlines()
        starts = sorted(self.rng.randrange(4) for _ in lines)
        batch = pyarrow.record_batch({"value": lines, FILE: [""] * len(lines), START: starts})
        return rows_of(cast_rows(assignment, way, {"": number}, [batch]))

    def compare(self, brief, shares, layers):
        self.jobs += 1
        assignment = Assignment(*self.manifest, brief)
        rows = []
        for number, (way, _, _, path, _) in enumerate(shares):
            rows += self.cast_file(assignment, number, way, path)
        rows = self.after_cast(rows) + [row for name in layers for row in self.layers[name]]
        passed = []
        for part in range(3):
            own = sorted(row for row in rows if zlib.crc32(row[0]) % 3 == part)
            passed += rows_of(sift_rows(assignment, batches_of(own, self.rng.randint(1, 9))))
        self.rng.shuffle(passed)
        return map(from_arrow, batches_of(self.after_sieves(passed), 100))
