"""A manifest that is built or changed in Python."""

from collections.abc import Mapping
from contextlib import suppress
from copy import deepcopy
from typing import Any, Self, TypeVar

from reknit import _core
from reknit._block import Block
from reknit._compiled import Compiled
from reknit._document import Document, as_value_errors
from reknit.architecture.contract.bindings import Bindings
from reknit.errors import ManifestError, UnknownNameError

_Part = TypeVar("_Part")


class Schema(Block):
    """The block `schema`. It knows its manifest, whose resources tell what a vertex owns."""

    manifest: "GraphManifest"


def _required(part: _Part | None, name: str) -> _Part:
    if part is None:
        raise ValueError(f"the manifest has no '{name}'")
    return part


class GraphManifest:
    """Takes the blocks of a manifest. Its relative paths start at the working directory."""

    def __init__(self, **blocks: Any) -> None:
        given = {name: block for name, block in blocks.items() if block is not None}
        bindings = given.pop("bindings", None)
        with Document("GraphManifest", None).validating():
            document = Document("GraphManifest", given | {"bindings": _written(bindings)})
        # Until finish_init(), the bindings may still gain what a name refers to.
        with document.validating(), suppress(UnknownNameError):
            if not given and bindings is None:
                raise ManifestError("it needs 'schema', 'ingestion_model' or 'bindings'")
            _parse(document, given)
        self.bindings: Bindings | None = (
            Bindings(**bindings) if isinstance(bindings, Mapping) else bindings
        )
        self._blocks = {
            name: block.to_dict() if isinstance(block, Block) else deepcopy(block)
            for name, block in given.items()
        }

    @classmethod
    def from_config(cls, data: Mapping[str, Any]) -> Self:
        if not isinstance(data, Mapping) or not all(isinstance(key, str) for key in data):
            with Document("GraphManifest", None).validating():
                raise ManifestError("it must be a mapping of 'schema' and the other blocks")
        return cls(**data)

    from_dict = model_validate = from_config

    @property
    def graph_schema(self) -> Schema | None:
        fields = self._blocks.get("schema") or self._blocks.get("graph_schema")
        if fields is None:
            return None
        schema = Schema(fields)
        schema.__dict__["manifest"] = self
        return schema

    @property
    def ingestion_model(self) -> Block | None:
        fields = self._blocks.get("ingestion_model")
        return None if fields is None else Block(fields)

    def require_schema(self) -> Schema:
        return _required(self.graph_schema, "schema")

    def require_ingestion_model(self) -> Block:
        return _required(self.ingestion_model, "ingestion_model")

    def require_bindings(self) -> Bindings:
        return _required(self.bindings, "bindings")

    def finish_init(self, **_: object) -> None:
        """Raises a ValueError for each name that refers to nothing."""
        with as_value_errors():
            self.compile(needs_schema=False)

    def compile(self, *, needs_schema: bool = True) -> Compiled:
        """The engine's form of the manifest as it is now."""
        if needs_schema:
            self.require_schema()
        document = Document("manifest", self._blocks | {"bindings": _written(self.bindings)})
        with document.placing():
            native = _parse(document, self._blocks)
        if self.bindings is not None:
            with Document("bindings", None).placing():
                self.bindings.repeat_changes(native)
        return Compiled(native, document)


def _written(bindings: object) -> object:
    return bindings.written if isinstance(bindings, Bindings) else bindings


def _parse(document: Document, blocks: Mapping[str, object]) -> _core.Manifest:
    has_schema = "schema" in blocks or "graph_schema" in blocks
    parse = _core.Manifest.parse if has_schema else _core.Manifest.parse_without_schema
    return parse(document.text, document.name)
