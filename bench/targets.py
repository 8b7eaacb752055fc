"""Each target's floor: a hand-written loader that already holds the graph and only writes it."""

import sqlite3
import time
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, closing, nullcontext
from pathlib import Path
from typing import Protocol

from bench.scholar import Graph, Row
from bench.server_targets import start_falkordb, start_neo4j


class Target(Protocol):
    """An empty graph, made with a scratch folder of its own."""

    url: str

    def time_floor(self, graph: Graph) -> float:
        """Writes the graph as fast as the target allows, and returns the seconds taken."""

    def counts(self, names: Iterable[str]) -> dict[str, int]:
        """Counts the elements of these vertex types and relations, without Reknit."""

    def newest(self, vertex_type: str, known: int) -> int:
        """The greatest `id` of the type, which is at least `known`."""


class Sqlite:
    def __init__(self, scratch: Path) -> None:
        self.path = scratch / "graph.db"
        self.url = f"sqlite:{self.path}"
        self.sorting_seconds = 0.0  # The floor's.

    def time_floor(self, graph: Graph) -> float:
        with closing(sqlite3.connect(self.path, isolation_level=None)) as database:

            def fill(table: str, rows: list[Row], key_width: int) -> None:
                columns = [f"column{number}" for number in range(len(rows[0]))]
                layout = f"{', '.join(columns)}, PRIMARY KEY ({', '.join(columns[:key_width])})"
                database.execute(f'CREATE TABLE "{table}" ({layout}) WITHOUT ROWID')
                slots = ", ".join("?" for _ in columns)
                unsorted = time.perf_counter()
                rows = sorted(rows)
                self.sorting_seconds += time.perf_counter() - unsorted
                database.executemany(f'INSERT INTO "{table}" VALUES ({slots})', rows)

            started = time.perf_counter()
            database.execute("PRAGMA journal_mode = WAL")
            database.execute("BEGIN")
            for vertex_type, rows in graph.vertices.items():
                fill(vertex_type, rows, key_width=1)
            for relation, rows in graph.edges.items():
                fill(relation, rows, key_width=len(rows[0]))
                database.execute(f'CREATE INDEX "{relation}_reverse" ON "{relation}" (column1)')
            database.execute("COMMIT")
            return time.perf_counter() - started

    def time_change(self, before: Graph, after: Graph) -> float:
        """The floor of a change to the floor's own tables. It leaves orphans, and has no hashes."""
        old, new = (
            {n: set(rows) for n, rows in (g.vertices | g.edges).items()} for g in (before, after)
        )
        gone = {relation: sorted(old[relation] - new[relation]) for relation in before.edges}
        come = {table: sorted(new[table] - old[table]) for table in new}
        started = time.perf_counter()
        with closing(sqlite3.connect(self.path, isolation_level=None)) as database:
            database.execute("PRAGMA cache_size = -262144")
            database.execute("BEGIN")
            for table, rows in gone.items():
                if rows:
                    key = " AND ".join(f"column{number} = ?" for number in range(len(rows[0])))
                    database.executemany(f'DELETE FROM "{table}" WHERE {key}', rows)
            for table, rows in come.items():
                if rows:
                    slots = ", ".join("?" for _ in rows[0])
                    database.executemany(f'REPLACE INTO "{table}" VALUES ({slots})', rows)
            database.execute("COMMIT")
        return time.perf_counter() - started

    def counts(self, names: Iterable[str]) -> dict[str, int]:
        with closing(sqlite3.connect(self.path)) as database:
            return {
                name: database.execute(f'SELECT count(*) FROM "{name}"').fetchone()[0]
                for name in names
            }

    def newest(self, vertex_type: str, known: int) -> int:
        with closing(sqlite3.connect(self.path)) as database:
            return database.execute(f'SELECT max(id) FROM "{vertex_type}"').fetchone()[0] or known


TARGETS: dict[str, Callable[[Path], AbstractContextManager[Target]]] = {
    "sqlite": lambda scratch: nullcontext(Sqlite(scratch)),
    "falkordb": start_falkordb,
    "neo4j": start_neo4j,
}
