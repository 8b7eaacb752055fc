"""Loads records into a property graph and keeps it exactly current."""

from importlib import import_module
from typing import TYPE_CHECKING

from reknit._core import version as __version__

if TYPE_CHECKING:
    from reknit.architecture.contract.bindings import (
        APIConnector,
        Bindings,
        FileConnector,
        KafkaConnector,
        TableConnector,
    )
    from reknit.commands import (
        backup,
        delete,
        drop_slot,
        follow,
        load,
        plan,
        rejects,
        restore,
        status,
        sync,
        upsert,
        why,
    )
    from reknit.connections import DBType
    from reknit.errors import (
        DocErrorBudgetExceeded,
        GuardError,
        ManifestError,
        ReknitError,
        SchemaExistsError,
        SourceError,
        TargetError,
    )
    from reknit.hq import GraphEngine, IngestionParams
    from reknit.manifest import GraphManifest
    from reknit.report import Explanation, FollowStatus, Report, Status

__all__ = [
    "APIConnector",
    "Bindings",
    "DBType",
    "DocErrorBudgetExceeded",
    "Explanation",
    "FileConnector",
    "FollowStatus",
    "GraphEngine",
    "GraphManifest",
    "GuardError",
    "IngestionParams",
    "KafkaConnector",
    "ManifestError",
    "ReknitError",
    "Report",
    "SchemaExistsError",
    "SourceError",
    "Status",
    "TableConnector",
    "TargetError",
    "__version__",
    "backup",
    "delete",
    "drop_slot",
    "follow",
    "load",
    "plan",
    "rejects",
    "restore",
    "status",
    "sync",
    "upsert",
    "why",
]

if not TYPE_CHECKING:
    # Importing pydantic takes longer than a small run, so the modules that need it come last.
    _MODULES = "errors commands report architecture.contract.bindings manifest connections hq"

    def __getattr__(name: str) -> object:
        for module in _MODULES.split() if name in __all__ else ():
            if found := getattr(import_module(f"reknit.{module}"), name, None):
                return found
        raise AttributeError(f"module 'reknit' has no attribute '{name}'")

    def __dir__() -> list[str]:
        return __all__
