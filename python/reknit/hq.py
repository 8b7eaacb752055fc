"""Runs with GraFlo's names and arguments."""

import gzip
import json
import os
from collections.abc import Mapping
from datetime import date
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, NonNegativeInt, PositiveInt

from reknit import _core
from reknit._document import as_value_errors
from reknit._tables import Records, records_of
from reknit.connections import DBConfig, DBType, InMemoryConnectionProvider
from reknit.errors import DocErrorBudgetExceeded, SchemaExistsError, UnknownNameError
from reknit.manifest import GraphManifest, Schema
from reknit.report import Report

__all__ = ["DocErrorBudgetExceeded", "GraphEngine", "IngestionParams", "SchemaExistsError"]


class IngestionParams(BaseModel):
    """Unknown names are ignored. docs/python.md says what each of these does."""

    model_config = ConfigDict(extra="ignore", validate_assignment=True)

    mode: Literal["upsert", "bulk", "sync"] = "upsert"
    state_dir: Path | None = None
    staging_dir: Path | None = None
    clear_data: bool = False
    batch_size: PositiveInt = 10_000
    n_cores: PositiveInt = 1
    max_items: PositiveInt | None = None
    limit_files: NonNegativeInt | None = None
    dry: bool = False
    init_only: bool = False
    resources: list[str] | None = None
    connectors: list[str] | None = None
    vertices: list[str] | None = None
    datetime_after: str | date | None = None
    datetime_before: str | date | None = None
    datetime_column: str | None = None
    strict_references: bool = True
    strict_registry: bool = True
    on_doc_error: Literal["skip", "fail"] = "skip"
    doc_error_sink_path: Path | None = None
    max_doc_errors: NonNegativeInt | None = None


def _path(path: str | os.PathLike[str] | None) -> bytes | None:
    return None if path is None else os.fsencode(path)


def _moment(moment: str | date | None) -> str | None:
    return moment.isoformat() if isinstance(moment, date) else moment


def _engine_options(params: IngestionParams) -> dict[str, object]:
    return {
        "mode": "load" if params.mode == "bulk" else params.mode,
        "recheck": params.mode == "sync",
        "state_dir": _path(params.state_dir),
        "staging_dir": _path(params.staging_dir),
        "threads": params.n_cores if "n_cores" in params.model_fields_set else None,
        "max_records": params.max_items,
        "max_files": params.limit_files,
        "resources": params.resources,
        "connectors": params.connectors,
        "vertex_types": params.vertices,
        "after": _moment(params.datetime_after),
        "before": _moment(params.datetime_before),
        "time_column": params.datetime_column,
        "strict_registry": params.strict_registry,
        "max_rejects": 0 if params.on_doc_error == "fail" else params.max_doc_errors,
    }


def _target(config: DBConfig | str, native: _core.Manifest, namespace: str | None) -> str:
    if isinstance(config, str):
        if namespace is not None:
            raise ValueError("'graph_target_namespace' needs a config; a URL names its own graph")
        return config
    document = config.document(database=namespace)
    with document.placing():
        return _core.target_of_db_config(document.text, document.name, native.graph_name())


def _write_rejects(path: Path, native: _core.Manifest, options: dict[str, object]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with gzip.open(path, "at", encoding="utf-8") as sink:
        for line in _core.rejects(native, options, False):
            if json.loads(line)["outcome"] != "deferred":
                print(line, file=sink)


class GraphEngine:
    """Each target may also be a URL, such as "sqlite:shop.db"."""

    def __init__(self, target_db_flavor: DBType | None = None) -> None:
        self.target_db_flavor = target_db_flavor  # Each call's config tells it anyway.

    def ingest(
        self,
        manifest: GraphManifest,
        target_db_config: DBConfig | str,
        ingestion_params: IngestionParams | None = None,
        connection_provider: InMemoryConnectionProvider | None = None,
        graph_target_namespace: str | None = None,
        data_source_registry: Mapping[str, Records] | None = None,
    ) -> Report:
        """`data_source_registry` gives resources their records, in place of their connectors."""
        ingestion = _Ingestion(manifest, target_db_config, ingestion_params, graph_target_namespace)
        if data_source_registry is not None and not isinstance(data_source_registry, Mapping):
            raise TypeError("'data_source_registry' must be a dict of each resource's records")
        ingestion.options["records"] = {
            name: records_of(records, f"<{name}>")
            for name, records in (data_source_registry or {}).items()
        }
        return ingestion.run(connection_provider, clears=ingestion.params.clear_data)

    def define_and_ingest(
        self,
        manifest: GraphManifest,
        target_db_config: DBConfig | str,
        ingestion_params: IngestionParams | None = None,
        connection_provider: InMemoryConnectionProvider | None = None,
        recreate_schema: bool | None = None,
        clear_data: bool | None = None,
        create_namespace: bool = True,
        graph_target_namespace: str | None = None,
    ) -> Report:
        """Starts from an empty graph. One that holds data is cleared only if that is asked for."""
        ingestion = _Ingestion(manifest, target_db_config, ingestion_params, graph_target_namespace)
        may_clear = ingestion.params.clear_data if clear_data is None else clear_data
        if recreate_schema or may_clear:
            return ingestion.run(connection_provider, clears=True)
        if ingestion.finds_data():
            raise SchemaExistsError(
                "the target already holds data\n"
                "  hint: call ingest to add to it, or pass recreate_schema=True to replace it"
            )
        # Otherwise a ledger that has outlived the graph would bring it back.
        ingestion.options["clear"] = True
        return ingestion.run(connection_provider, clears=False)

    def delete_vertices(
        self,
        target_db_config: DBConfig | str,
        schema: Schema,
        vertex: str,
        key_docs: Records,
        state_dir: str | os.PathLike[str] | None = None,
    ) -> Report:
        """Removes the vertices with these keys, with their edges and all that their records own."""
        with as_value_errors():
            native = schema.manifest.compile().native
            target = _target(target_db_config, native, None)
            options: dict[str, object] = {"target": target, "state_dir": _path(state_dir)}
            try:
                keys = records_of(key_docs, "<keys>")
                return Report(*_core.delete_vertices(native, options, vertex, keys, False))
            except UnknownNameError as error:
                raise KeyError(str(error)) from None


class _Ingestion:
    def __init__(
        self,
        manifest: GraphManifest,
        config: DBConfig | str,
        params: IngestionParams | None,
        namespace: str | None,
    ) -> None:
        if not isinstance(manifest, GraphManifest):
            raise TypeError("the manifest must be a GraphManifest; from_config makes one of a dict")
        self.params = params or IngestionParams()
        with as_value_errors():
            self.compiled = manifest.compile()
            target = _target(config, self.compiled.native, namespace)
        self.options = _engine_options(self.params) | {"target": target}
        self.compiled.log_warnings()

    def finds_data(self) -> bool:
        with as_value_errors():
            return _core.holds_data(self.compiled.native, self.options)

    def run(self, provider: InMemoryConnectionProvider | None, *, clears: bool) -> Report:
        params = self.params
        options = self.options
        if clears and not params.dry:
            # Whoever asks for an empty graph has no use for another ledger's checkpoint.
            options |= {"clear": True, "take_over": True}
        if provider is not None:
            options["connections"] = provider.native
        # To the engine, an empty list means all.
        chooses_nothing = [] in (params.resources, params.connectors, params.vertices)
        if chooses_nothing:
            options["max_records"] = 0
        try:
            with as_value_errors(), self.compiled.running() as native:
                if (params.init_only or chooses_nothing) and not params.dry:
                    return Report(*_core.prepare(native, options, "clear" in options))
                report = Report(*_core.run(native, options, params.dry))
        except DocErrorBudgetExceeded as error:
            if params.on_doc_error == "fail":
                raise ValueError(str(error)) from None
            raise
        if params.doc_error_sink_path and not report.ok and not params.dry:
            _write_rejects(params.doc_error_sink_path, native, options)
        return report
