"""Real servers on loopback ports, for tests and benchmarks.

    with FalkorDB(password="secret", tls=True) as server:
        server.url(), server.url("+ssc"), server.certificate
        server.kill()
        server.start()  # The same ports and the same files.

Making a server raises Unavailable if the machine lacks what it needs. To add a kind of server,
subclass Server in a file of its own, and fetch its program with `downloads`.
"""

from .debezium_server import Debezium
from .downloads import Unavailable
from .falkordb_server import FalkorDB
from .kafka_server import Kafka
from .neo4j_server import Neo4j
from .server import HOST, Server, free_port
from .sql_servers import MariaDB, MySQL, PostgreSQL

__all__ = [
    "HOST",
    "Debezium",
    "FalkorDB",
    "Kafka",
    "MariaDB",
    "MySQL",
    "Neo4j",
    "PostgreSQL",
    "Server",
    "Unavailable",
    "free_port",
]
