"""Source databases, each behind a driver that is not Reknit's, and a manifest that reads them."""

import json
import sqlite3
import ssl
from contextlib import closing

import psycopg
import pymysql

from harness.program import Project
from harness.targets import Sqlite
from servers import HOST


class Database:
    """An empty database. Statements quote names in double quotes, in all three."""

    def __init__(self):
        self._own = self.connect()

    def run(self, *statements):
        """Commits each statement, and returns the rows of the last."""
        with closing(self._own.cursor()) as cursor:
            for statement in statements:
                cursor.execute(statement)
            return [tuple(row) for row in cursor.fetchall()] if cursor.description else []

    def close(self):
        self._own.close()


class SqliteFile(Database):
    kind = "sqlite"
    timestamp = "TIMESTAMP"

    def __init__(self, folder):
        self.path = folder / "source.db"
        self.url = f"sqlite:{self.path}"
        super().__init__()

    def connect(self):
        return sqlite3.connect(self.path, isolation_level=None)


class ServerDatabase(Database):
    name = "shop"

    def __init__(self, server):
        self.server = server
        self.url = server.url(path=self.name)
        with closing(self.connect(server.default_path)) as admin:
            for statement in self.reset:
                admin.cursor().execute(statement)
        super().__init__()

    def _login(self):
        server = self.server
        return {"host": HOST, "port": server.port, "user": server.user, "password": server.password}


class PostgresDatabase(ServerDatabase):
    kind = "postgresql"
    timestamp = "TIMESTAMP"
    name = "postgres"  # A new schema is much quicker to make than a new database.
    reset = ("DROP SCHEMA IF EXISTS public, other CASCADE", "CREATE SCHEMA public")

    def connect(self, name=name):
        return psycopg.connect(dbname=name, autocommit=True, **self._login())


class MariaDatabase(ServerDatabase):
    kind = "mariadb"
    timestamp = "DATETIME(6)"
    reset = (
        "DROP DATABASE IF EXISTS shop",
        "DROP DATABASE IF EXISTS other",
        "CREATE DATABASE shop",
    )

    def connect(self, name="shop"):
        return pymysql.connect(
            database=name,
            autocommit=True,
            sql_mode="ANSI_QUOTES,NO_BACKSLASH_ESCAPES",
            ssl_disabled=True,
            **self._login(),
        )


class MySqlDatabase(MariaDatabase):
    kind = "mysql"

    def connect(self, name="shop"):
        """Without TLS, its first login would need another Python package."""
        tls = ssl.create_default_context()
        tls.check_hostname, tls.verify_mode = False, ssl.CERT_NONE
        return pymysql.connect(database=name, autocommit=True, ssl=tls, **self._login())


class Tables(Project):
    """A project that reads one database into a SQLite graph."""

    def __init__(self, folder, database):
        super().__init__(folder, Sqlite(folder))
        self.url = database.url

    def describe(self, vertices, resources, connectors, edges=()):
        graph = {"vertex_config": {"vertices": vertices}, "edge_config": {"edges": edges}}
        manifest = {
            "schema": {"metadata": {"name": "shop"}, "graph": graph},
            "ingestion_model": {"resources": resources},
            "bindings": {"connectors": connectors},
        }
        self.write(self.manifest, json.dumps(manifest))

    def map_rows(self, *properties, table="t", owned=True, **connector):
        """Each row of the table becomes a Row, keyed by `id`."""
        resource = {"name": "rows", "pipeline": [{"vertex": "Row"}]}
        self.describe(
            [{"name": "Row", "identity": ["id"], "properties": properties}],
            [resource | ({"sync": {"key": ["id"]}} if owned else {})],
            [{"name": "c", "resource_name": "rows", "table_name": table} | connector],
        )

    def read(self, command, *flags, code=0, **variables):
        return self.run(command, "--connection", self.url, *flags, code=code, **variables)

    def catch_up(self, *flags, idle=0.5, code=0):
        return self.run("follow", "--events", self.url, "--until-idle", idle, *flags, code=code)

    def rows(self):
        return {vertex["key"]["id"]: vertex["properties"] for vertex in self.graph().vertices}

    def ids(self):
        return sorted(self.rows())

    def fresh(self):
        """The dump of one load of the same manifest into an empty graph."""
        name = f"fresh-{len(list(self.folder.glob('fresh-*')))}"
        other = Project(self.folder / name, Sqlite(self.folder / name))
        other.write(other.manifest, (self.folder / self.manifest).read_text())
        other.run("load", "--connection", self.url)
        return other.dump()
