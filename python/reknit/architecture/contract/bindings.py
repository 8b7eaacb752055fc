"""Where a manifest's records are: its connectors, and patches to them."""

import json
from collections.abc import Mapping
from copy import deepcopy
from typing import Any, Self

from pydantic import BaseModel, ConfigDict

from reknit import _core
from reknit._connectors import (
    KINDS,
    APIConnector,
    Connector,
    FileConnector,
    KafkaConnector,
    TableConnector,
)
from reknit._document import Document, as_value_errors

__all__ = [
    "APIConnector",
    "Bindings",
    "ConnectorUpdate",
    "FileConnector",
    "KafkaConnector",
    "TableConnector",
]

# A method of the engine's manifest, and its arguments.
_Change = tuple[str, tuple[str, ...]]


class ConnectorUpdate(BaseModel):
    """A connector's name or hash, and fields that replace that connector's whole."""

    model_config = ConfigDict(extra="allow", hide_input_in_errors=True)

    connector: str


class Bindings:
    """The block `bindings`, and the changes made to it since.

    A run repeats the changes on the whole manifest, so that the engine knows what was patched.
    """

    def __init__(self, **fields: Any) -> None:
        document = Document("Bindings", {"bindings": fields})
        with document.validating():
            self.native = _core.Manifest.parse_without_schema(document.text, document.name)
        self.written: dict[str, Any] = deepcopy(fields)
        self._changes: list[_Change] = []

    @classmethod
    def model_validate(cls, fields: Mapping[str, Any]) -> Self:
        return cls(**fields)

    from_dict = model_validate

    def __getstate__(self) -> tuple[dict[str, Any], list[_Change]]:
        return self.written, self._changes

    def __setstate__(self, state: tuple[dict[str, Any], list[_Change]]) -> None:
        Bindings.__init__(self, **state[0])
        self._changes = list(state[1])
        self.repeat_changes(self.native)

    def _change(self, method: str, *arguments: str) -> None:
        getattr(self.native, method)(*arguments)
        self._changes.append((method, arguments))

    def repeat_changes(self, native: _core.Manifest) -> None:
        for method, arguments in self._changes:
            getattr(native, method)(*arguments)

    def _connectors(self, resource: str | None) -> list[Any]:
        return [
            KINDS[kind](**json.loads(definition) | ({"name": name} if name else {}))
            for kind, name, _, _, resources, definition in self.native.connectors()
            if resource is None or resource in resources
        ]

    @property
    def connectors(self) -> list[Any]:
        """Each is a FileConnector, a TableConnector, an APIConnector or a KafkaConnector."""
        return self._connectors(None)

    def get_connectors_for_resource(self, resource_name: str) -> list[Any]:
        return self._connectors(resource_name)

    def _reference(self, connector: Connector | str) -> str:
        if isinstance(connector, str):
            return connector
        if all(hash_ != connector.hash for _, _, hash_, *_ in self.native.connectors()):
            raise KeyError(f"the bindings have no connector '{connector.name or connector.hash}'")
        return connector.hash

    def apply_connector_update(self, update: ConnectorUpdate) -> None:
        """One that fails leaves the connector as it was."""
        document = Document("ConnectorUpdate", dict(update))
        with document.validating(but_for_names=True):
            self._change("patch", document.text, document.name)

    def replace_connector(self, old: Connector | str, new: Connector) -> None:
        """The new one inherits the resources and the proxy, and the name if it has none."""
        self._change_to(new, "replace_connector", self._reference(old))

    def add_connector(self, connector: Connector) -> None:
        self._change_to(connector, "add_connector")

    def _change_to(self, connector: Connector, method: str, *arguments: str) -> None:
        document = Document("connector", connector)
        with as_value_errors(), document.placing():
            self._change(method, *arguments, document.text)

    def bind_resource(self, resource_name: str, connector: Connector | str) -> None:
        with as_value_errors(), Document("connector", None).placing():
            self._change("bind_resource", resource_name, self._reference(connector))
