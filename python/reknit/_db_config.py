"""Db configs, with the keys that `ingest` reads from a file."""

from collections.abc import Mapping
from enum import StrEnum
from typing import Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict, Field

from reknit import _core
from reknit._document import Document, as_value_errors


class DBType(StrEnum):
    """All of GraFlo's, so that those which Reknit lacks are refused by name."""

    ARANGO = "arango"
    NEO4J = "neo4j"
    TIGERGRAPH = "tigergraph"
    FALKORDB = "falkordb"
    MEMGRAPH = "memgraph"
    NEBULA = "nebula"
    GRAFLO_BACKEND = "graflo_backend"
    POSTGRES = "postgres"
    MYSQL = "mysql"
    MONGODB = "mongodb"
    SQLITE = "sqlite"
    SPARQL = "sparql"


class Private(BaseModel):
    """A model whose errors quote no value."""

    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True)


def _main_keys(name: str, given: Mapping[str, Any]) -> dict[str, str]:
    document = Document(name, given)
    with document.validating():
        return _core.keys_of_db_config(document.text, name)


class DBConfig(Private):
    """What is left unset comes from the environment when the config is used."""

    connection_type: ClassVar[DBType]

    uri: str | None = Field(default=None, repr=False)  # It may hold a password too.
    username: str | None = None
    password: str | None = Field(default=None, repr=False)
    database: str | None = None
    schema_name: str | None = None
    protocol: str | None = None
    hostname: str | None = None
    port: int | None = None
    bolt_port: int | None = None
    request_timeout: float | None = None
    proxy_name: str | None = None
    alias: str | None = None

    def __init__(self, **given: Any) -> None:
        keys = _main_keys(type(self).__name__, given)
        keys.pop("db_type", None)
        super().__init__(**{"schema_name": keys.pop("schema", None), **keys})

    @classmethod
    def from_env(cls) -> Self:
        return cls()

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "DBConfig":
        db_type = _main_keys(cls.__name__, data).get("db_type")
        kind = cls if db_type is None else _KINDS.get(db_type.lower(), DBConfig)
        if kind is DBConfig:
            # The engine says what is wrong with the type, or that there is none.
            document = Document(cls.__name__, data)
            with as_value_errors(), document.placing():
                _core.target_of_db_config(document.text, document.name, "")
        return kind(**data)

    def document(self, **defaults: object) -> Document:
        fields = defaults | self.model_dump(exclude_none=True)
        return Document(type(self).__name__, fields | {"db_type": self.connection_type})


class Neo4jConfig(DBConfig):
    connection_type = DBType.NEO4J


class FalkordbConfig(DBConfig):
    connection_type = DBType.FALKORDB


class PostgresConfig(DBConfig):
    """A source. Its `schema_name` is that of each table which names none."""

    connection_type = DBType.POSTGRES


_KINDS: dict[str, type[DBConfig]] = {
    "neo4j": Neo4jConfig,
    "falkordb": FalkordbConfig,
    "postgres": PostgresConfig,
    "postgresql": PostgresConfig,
}
