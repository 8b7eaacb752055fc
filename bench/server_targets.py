"""The floors on Neo4j and FalkorDB: UNWIND and CREATE through the makers' drivers.

Each graph is a server that has just started, so the floor and Reknit meet it equally cold.
"""

import json
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import neo4j
import redis

from bench.scholar import Graph, Row
from tests import servers

BATCH_ROWS = 10_000
WRITES = {
    "Work": "CREATE (:Work {id: r[0], title: r[1], year: r[2], cited: r[3]})",
    "Topic": "CREATE (:Topic {id: r[0]})",
    "Author": "CREATE (:Author {id: r[0]})",
    "Place": "CREATE (:Place {id: r[0]})",
    "about": "MATCH (a:Work {id: r[0]}) MATCH (b:Topic {id: r[1]}) CREATE (a)-[:about]->(b)",
    "wrote": "MATCH (a:Author {id: r[0]}) MATCH (b:Work {id: r[1]}) CREATE (a)-[:wrote]->(b)",
    "at": "MATCH (a:Author {id: r[0]}) MATCH (b:Place {id: r[1]})"
    " CREATE (a)-[:at {work: r[2]}]->(b)",
}


class ServerTarget(ABC):
    index: str  # The statement that indexes the key of a label.

    def __init__(self, server: servers.Server) -> None:
        self.server = server
        self.url = server.url()

    @abstractmethod
    def write(self, statement: str, rows: list[Row]) -> None: ...

    @abstractmethod
    def number(self, statement: str, known: int = 0) -> int:
        """The statement's one result, or 0 for null. It may use `$known`."""

    def count(self, pattern: str) -> int:
        return self.number(f"MATCH {pattern} RETURN count(x)")

    def newest(self, vertex_type: str, known: int) -> int:
        statement = f"MATCH (x:`{vertex_type}`) WHERE x.id > $known RETURN max(x.id)"
        return self.number(statement, known) or known

    def time_floor(self, graph: Graph) -> float:
        started = time.perf_counter()
        for label in graph.vertices:
            self.write(self.index.format(label), [])
        for name, rows in (graph.vertices | graph.edges).items():
            for first in range(0, len(rows), BATCH_ROWS):
                self.write(f"UNWIND $rows AS r {WRITES[name]}", rows[first : first + BATCH_ROWS])
        return time.perf_counter() - started

    def counts(self, names: Iterable[str]) -> dict[str, int]:
        return {
            name: self.count(f"(x:{name})" if name[0].isupper() else f"()-[x:{name}]->()")
            for name in names
        }


class FalkorDB(ServerTarget):
    index = "CREATE INDEX FOR (n:{}) ON (n.id)"

    def __init__(self, server: servers.FalkorDB, connection: redis.Redis) -> None:
        super().__init__(server)
        self.redis = connection

    def write(self, statement: str, rows: list[Row]) -> None:
        # These rows are plain enough for JSON to be Cypher, and it is the quickest to make.
        literal = json.dumps(rows, separators=(",", ":"))
        self.redis.execute_command(
            "GRAPH.QUERY", self.server.default_path, f"CYPHER rows={literal} {statement}"
        )

    def number(self, statement: str, known: int = 0) -> int:
        query = f"CYPHER known={known} {statement}"
        reply = self.redis.execute_command("GRAPH.RO_QUERY", self.server.default_path, query)
        return int(reply[1][0][0] or 0)


class Neo4j(ServerTarget):
    index = "CREATE CONSTRAINT FOR (n:{}) REQUIRE n.id IS UNIQUE"

    def __init__(self, server: servers.Neo4j, session: neo4j.Session) -> None:
        super().__init__(server)
        self.session = session

    def write(self, statement: str, rows: list[Row]) -> None:
        self.session.run(statement, rows=rows).consume()

    def number(self, statement: str, known: int = 0) -> int:
        return int(self.session.run(statement, known=known).value()[0] or 0)


@contextmanager
def start_falkordb(_scratch: Path) -> Iterator[FalkorDB]:
    with (
        servers.FalkorDB() as server,
        redis.Redis(servers.HOST, server.port, protocol=2, socket_timeout=None) as connection,
    ):
        yield FalkorDB(server, connection)


@contextmanager
def start_neo4j(_scratch: Path) -> Iterator[Neo4j]:
    with (
        servers.Neo4j(heap="2g", page_cache="1g", tuned=False) as server,
        neo4j.GraphDatabase.driver(
            f"bolt://{servers.HOST}:{server.port}", notifications_min_severity="OFF"
        ) as driver,
        driver.session(database=server.default_path) as session,
    ):
        yield Neo4j(server, session)
