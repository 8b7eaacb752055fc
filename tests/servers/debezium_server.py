"""Debezium, from Maven Central, in a standalone Kafka Connect."""

import json
from contextlib import closing, suppress
from http.client import HTTPConnection

from . import downloads, kafka_server
from .neo4j_server import FOR_TESTS_JAVA
from .server import HOST, Server, write_properties

VERSION = "3.7.1.Final"
CONVERTER = "org.apache.kafka.connect.json.JsonConverter"


class Debezium(Server):
    """Sends a database of PostgreSQL or MySQL to topics whose names start with `prefix`.

    It takes its snapshot just after it has started. After a kill it sends up to a second of events
    again.
    """

    def __init__(self, broker: Server, source: Server, database: str, prefix: str) -> None:
        java = downloads.java("Debezium")
        connect = downloads.maven_jars("org.apache.kafka", "connect-runtime", kafka_server.VERSION)
        log = downloads.maven_jars("org.slf4j", "slf4j-simple", "1.7.36")
        kind = "postgres" if source.scheme == "postgresql" else "mysql"
        plugin = downloads.maven_jars("io.debezium", f"debezium-connector-{kind}", VERSION)
        self._java = [java, "-Xmx384m", *FOR_TESTS_JAVA, "-cp", f"{connect}/*:{log}/*"]
        self._prefix = prefix
        super().__init__("", None, tls=False)
        (self.folder / "plugins").mkdir()
        (self.folder / "plugins" / kind).symlink_to(plugin)
        worker = {
            "bootstrap.servers": f"{HOST}:{broker.port}",
            "listeners": f"http://{HOST}:{self.port}",
            "plugin.path": self.folder / "plugins",
            "plugin.discovery": "service_load",
            "offset.storage.file.filename": self.folder / "offsets",
            "offset.flush.interval.ms": 1000,
            "key.converter": CONVERTER,
            "value.converter": CONVERTER,
            "value.converter.replace.null.with.default": "false",
        }
        connector = {
            "name": prefix,
            "topic.prefix": prefix,
            "database.hostname": HOST,
            "database.port": source.port,
            "database.user": source.user,
            "database.password": source.password,
            "provide.transaction.metadata": "true",
            "skipped.operations": "none",
            "poll.interval.ms": 50,
        }
        own: dict[str, dict[str, object]] = {
            "postgres": {
                "connector.class": "io.debezium.connector.postgresql.PostgresConnector",
                "plugin.name": "pgoutput",
                "database.dbname": database,
            },
            "mysql": {
                "connector.class": "io.debezium.connector.mysql.MySqlConnector",
                "database.include.list": database,
                "database.server.id": 2,
                "include.schema.changes": "false",
                "schema.history.internal": "io.debezium.storage.file.history.FileSchemaHistory",
                "schema.history.internal.file.filename": self.folder / "history",
            },
        }
        write_properties(self.folder / "worker.properties", worker)
        write_properties(self.folder / "connector.properties", connector | own[kind])

    def _command(self) -> list[str]:
        return [
            *self._java,
            "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
            "org.apache.kafka.connect.cli.ConnectStandalone",
            "worker.properties",
            "connector.properties",
        ]

    def _is_ready(self, output: str) -> bool:
        with suppress(OSError), closing(HTTPConnection(HOST, self.port, timeout=5)) as client:
            client.request("GET", f"/connectors/{self._prefix}/status")
            reply = client.getresponse()
            for task in json.load(reply)["tasks"] if reply.status == 200 else ():
                if task["state"] == "FAILED":
                    raise RuntimeError(f"the connector failed:\n{task['trace']}")
                return bool(task["state"] == "RUNNING")
        return False
