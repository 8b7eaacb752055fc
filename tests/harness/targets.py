"""Each target, reached without Reknit: to check its word, and to play someone else."""

import sqlite3
from abc import ABC, abstractmethod
from contextlib import closing
from typing import NamedTuple


class Vertex(NamedTuple):
    """A vertex of a type that is keyed by `id`."""

    type: str
    id: int | str


class Target(ABC):
    """A graph that starts empty."""

    url: str

    def before_run(self, manifest):  # noqa: B027
        """Hears the path of the manifest that is about to be run."""

    @abstractmethod
    def count_vertices(self, vertex_type): ...

    @abstractmethod
    def count_edges(self, relation): ...

    @abstractmethod
    def values(self, vertex_type, name):
        """Maps the id of each vertex that has this property to its value."""

    @abstractmethod
    def checkpoint(self):
        """A value that moves whenever Reknit writes data."""

    @abstractmethod
    def drop_checkpoint(self): ...

    @abstractmethod
    def set_property(self, vertex, name, value):
        """Sets a property, declared or not; None clears it."""

    @abstractmethod
    def add_vertex(self, vertex): ...

    @abstractmethod
    def add_edge(self, source, relation, target): ...

    @abstractmethod
    def remove_vertex(self, vertex):
        """Removes a vertex that has no edges."""

    @abstractmethod
    def remove_edge(self, source, relation, target): ...

    @abstractmethod
    def require_unique(self, vertex_type, name):
        """Makes the target refuse a second vertex with the same value of this property."""

    @abstractmethod
    def back_up(self):
        """Returns a function that puts the graph back as it is now, the checkpoint included."""

    @abstractmethod
    def wipe(self):
        """Removes everything, the checkpoint included."""


class Sqlite(Target):
    def __init__(self, scratch):
        self.path = scratch / "graph.db"
        self.url = f"sqlite:{self.path}"

    def query(self, statement, *parameters):
        with closing(sqlite3.connect(self.path, isolation_level=None)) as database:
            return database.execute(statement, parameters).fetchall()

    def columns(self, table):
        return dict(self.query("SELECT name, type FROM pragma_table_info(?)", table))

    def count_vertices(self, vertex_type):
        return self.query(f'SELECT count(*) FROM "{vertex_type}"')[0][0]

    def count_edges(self, relation):
        return self.query(f'SELECT count(*) FROM "{relation}"')[0][0]

    def values(self, vertex_type, name):
        if name not in self.columns(vertex_type):
            return {}
        return dict(self.query(f'SELECT id, "{name}" FROM "{vertex_type}" WHERE "{name}" NOT NULL'))

    def checkpoint(self):
        return self.query("SELECT ledger, epoch, rows FROM _reknit_checkpoint")

    def drop_checkpoint(self):
        self.query("DROP TABLE _reknit_checkpoint")

    def set_property(self, vertex, name, value):
        if name not in self.columns(vertex.type):
            self.query(f'ALTER TABLE "{vertex.type}" ADD COLUMN "{name}"')
        statement = f'UPDATE "{vertex.type}" SET "{name}" = ? WHERE id = ? RETURNING id'
        assert self.query(statement, value, vertex.id), f"{vertex} is not in the graph"

    def add_vertex(self, vertex):
        self.query(f'INSERT INTO "{vertex.type}" (id) VALUES (?)', vertex.id)

    def add_edge(self, source, relation, target):
        statement = f'INSERT INTO "{relation}" (source_id, target_id) VALUES (?, ?)'
        self.query(statement, source.id, target.id)

    def remove_vertex(self, vertex):
        assert self.query(f'DELETE FROM "{vertex.type}" WHERE id = ? RETURNING 1', vertex.id)

    def remove_edge(self, source, relation, target):
        statement = f'DELETE FROM "{relation}" WHERE source_id = ? AND target_id = ? RETURNING 1'
        assert self.query(statement, source.id, target.id)

    def require_unique(self, vertex_type, name):
        self.query(f'CREATE UNIQUE INDEX outsiders ON "{vertex_type}" ("{name}")')

    def back_up(self):
        self.query("PRAGMA wal_checkpoint(TRUNCATE)")
        saved = self.path.read_bytes()

        def restore():
            self.wipe()
            self.path.write_bytes(saved)

        return restore

    def wipe(self):
        for suffix in ("", "-wal", "-shm"):
            self.path.with_name(self.path.name + suffix).unlink(missing_ok=True)
