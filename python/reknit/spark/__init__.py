"""Loads and syncs in which Apache Spark reads and compares, and the driver commits what differs."""

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Unpack

from reknit import _core
from reknit._compiled import Compiled
from reknit.commands import GraphOptions, Manifest, Path, WriteOptions, _compile, _for_engine
from reknit.errors import ManifestError
from reknit.report import Report

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

__all__ = ["SparkOptions", "load", "sync"]


class SparkOptions(GraphOptions, WriteOptions, total=False):
    """Those of a local run, and where Spark keeps its copy of the ledger."""

    copy_dir: Path | None
    connections: Mapping[str, str] | str | None
    full: bool
    max_delete_share: float
    max_rejects: int | None


def _written(manifest: Manifest, compiled: Compiled) -> tuple[bytes, str]:
    """The manifest's text and its name, for executors to read."""
    if compiled.document is not None:
        text, name = compiled.document.text.encode(), compiled.document.name
        if _core.Manifest.parse(text, name).connectors() != compiled.native.connectors():
            raise ManifestError(
                "Spark cannot run a manifest whose connectors were patched, replaced, added or "
                "bound after it was read\n"
                "  hint: write the change in its `bindings`, or run it on one machine"
            )
        return text, name
    assert isinstance(manifest, str | os.PathLike)
    with open(manifest, "rb") as file:
        return file.read(), os.fspath(manifest)


def _run(
    manifest: Manifest,
    frames: "Mapping[str, DataFrame] | None",
    options: SparkOptions,
    **how: object,
) -> Report:
    converted = _for_engine(options, SparkOptions.__annotations__) | how
    compiled = _compile(manifest)
    compiled.log_warnings()
    written = _written(manifest, compiled)
    try:
        from reknit.spark._cluster import SparkCluster
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(f"{error}; install Reknit with its extra 'spark'") from None

    cluster = SparkCluster(written, frames, options.get("copy_dir"))
    with compiled.running() as native, cluster:
        return Report(*_core.run_on(cluster, native, converted))


def load(
    manifest: Manifest,
    frames: "Mapping[str, DataFrame] | None" = None,
    **options: Unpack[SparkOptions],
) -> Report:
    """Makes the graph equal the sources.

    Spark reads the `frames`, by resource, and the driver any other resource. With no frames, Spark
    reads the manifest's files and PostgreSQL tables.
    """
    return _run(manifest, frames, options, mode="load")


def sync(
    manifest: Manifest,
    frames: "Mapping[str, DataFrame] | None" = None,
    *,
    prune: bool = False,
    **options: Unpack[SparkOptions],
) -> Report:
    """Replaces the owners that it reads, as `load` does. With `prune` it removes all others."""
    return _run(manifest, frames, options, mode="sync", prune=prune)
