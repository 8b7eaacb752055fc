"""Connectors, with the keys that they have in a manifest."""

import json
from collections.abc import Mapping
from typing import Any, ClassVar, Self

from reknit import _core
from reknit._block import Block
from reknit._document import Document


class Connector(Block):
    kind: ClassVar[str]
    hash: str
    _native: _core.Manifest

    def __init__(self, **fields: Any) -> None:
        document = Document(type(self).__name__, fields)
        with document.validating():
            native = _core.Manifest.parse_connector(document.text, self.kind, document.name)
        _, _, hash_, _, _, definition = native.connectors()[0]
        super().__init__(json.loads(definition))
        self.__dict__.update(hash=hash_, _native=native)

    @classmethod
    def model_validate(cls, fields: Mapping[str, Any]) -> Self:
        return cls(**fields)

    from_dict = model_validate

    def __reduce__(self) -> tuple[object, ...]:
        return self.model_validate, (self.to_dict(),)

    @property
    def name(self) -> str | None:
        return self.get("name")

    @property
    def resource_name(self) -> str | None:
        return self.get("resource_name")


class FileConnector(Connector):
    kind = "file"


class TableConnector(Connector):
    kind = "table"

    @property
    def table_name(self) -> str | None:
        return self.get("table_name") or self.get("table")

    @property
    def schema_name(self) -> str | None:
        return self.get("schema_name") or self.get("schema")

    @property
    def time_filter(self) -> Block | None:
        return self.get("time_filter")

    @property
    def filters(self) -> list[Any]:
        return self.get("filters") or []

    def build_query(self, effective_schema: str | None = None) -> str:
        """Its SELECT with the values written in, where a run binds them."""
        if effective_schema and not self.schema_name:
            return type(self)(**self.to_dict() | {"schema_name": effective_schema}).build_query()
        return self._native.build_query(self.hash)


class APIConnector(Connector):
    kind = "api"

    def __repr__(self) -> str:
        hidden = {"headers": dict.fromkeys(self["headers"], "***")} if self.get("headers") else {}
        return repr(Block(self._fields | hidden)).replace("Block", type(self).__name__, 1)


class KafkaConnector(Connector):
    kind = "kafka"


KINDS = {kind.kind: kind for kind in (FileConnector, TableConnector, APIConnector, KafkaConnector)}
