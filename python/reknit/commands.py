"""The commands of the command line, as functions."""

import json
import math
import os
from collections.abc import Callable, Mapping, Sequence
from datetime import date
from threading import Event
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypedDict, Unpack

from reknit import _core
from reknit._compiled import Compiled
from reknit._document import Document
from reknit._tables import Records, records_of
from reknit.errors import ManifestError
from reknit.report import Explanation, FollowStatus, Reject, Report, Status

if TYPE_CHECKING:
    from reknit.manifest import GraphManifest

Path: TypeAlias = str | os.PathLike[str]
Manifest: TypeAlias = "Path | Mapping[str, Any] | GraphManifest"

_RANGES = {
    "max_delete_share": (0, 1),
    "max_rejects": (0, math.inf),
    "memory_limit_bytes": (1 << 20, math.inf),
    "retry_seconds": (0, math.inf),
    "threads": (1, 1024),
    "until_idle_seconds": (0, 10**9),
}


class LedgerOptions(TypedDict, total=False):
    """Each is the command line's flag of that name."""

    target: str | None
    state_dir: Path | None
    staging_dir: Path | None
    take_over: bool
    memory_limit_bytes: int
    threads: int
    retry_seconds: float


class GraphOptions(LedgerOptions, total=False):
    resources: Sequence[str] | None


class WriteOptions(LedgerOptions, total=False):
    changes: Path | None
    max_rate: float | None


class RunOptions(GraphOptions, WriteOptions, total=False):
    inputs: Mapping[str, Path | Records] | Path | None
    connections: Mapping[str, str] | str | None
    patches: Sequence[Mapping[str, Any]] | None
    after: str | date | None
    before: str | date | None
    time_column: str | None
    full: bool
    max_delete_share: float
    max_rejects: int | None


class FollowOptions(GraphOptions, WriteOptions, total=False):
    until_idle_seconds: float | None
    metrics: str | None
    slot: str | None
    connections: Mapping[str, str] | str | None
    max_delete_share: float


def _compile(manifest: Manifest) -> Compiled:
    if isinstance(manifest, str | os.PathLike):
        return Compiled(_core.Manifest.read(os.fsencode(manifest)))
    if not isinstance(manifest, Mapping):
        if not hasattr(manifest, "compile"):
            raise TypeError("the manifest must be a path, a dict or a GraphManifest")
        return manifest.compile()
    document = Document("manifest", manifest)
    with document.placing():
        return Compiled(_core.Manifest.parse(document.text, document.name), document)


def _for_engine(options: Mapping[str, Any], known: Mapping[str, object]) -> dict[str, Any]:
    for name in options:
        if name not in known:
            raise TypeError(f"there is no option '{name}'; there are {', '.join(known)}")
    for name, (least, most) in _RANGES.items():
        value = options.get(name)
        if isinstance(value, int | float) and not least <= value <= most:
            bounds = f"at least {least:,}" if most == math.inf else f"from {least:,} to {most:,}"
            raise ManifestError(f"'{name}' must be {bounds}")
    if isinstance(resources := options.get("resources"), str):
        raise TypeError("'resources' must be a list of names")
    if resources is not None and len(resources) == 0:
        raise ManifestError("'resources' names none; leave it out to read them all")
    converted = dict(options)
    for name, value in options.items():
        if isinstance(value, os.PathLike):
            converted[name] = os.fsencode(value)
        elif isinstance(value, date):
            converted[name] = value.isoformat()
    return converted | {"connections": _connections(options.get("connections") or {})}


def _inputs(inputs: Mapping[str, Path | Records] | Path) -> dict[str, object]:
    if isinstance(inputs, str | os.PathLike):
        return {"input_dir": os.fsencode(inputs)}
    if not isinstance(inputs, Mapping):
        raise TypeError("'inputs' must name each resource, as in inputs={'orders': frame}")
    files, records = [], {}
    for resource, given in inputs.items():
        if isinstance(given, str | os.PathLike):
            files.append((resource, os.fsencode(given)))
        else:
            records[resource] = records_of(given, f"<{resource}>")
    return {"files": files, "records": records}


def _connections(urls: Mapping[str, str] | str) -> _core.Connections:
    if not isinstance(urls, Mapping | str):
        raise TypeError("'connections' must be a URL, or a dict of each proxy's URL")
    connections = _core.Connections()
    for proxy, url in ({"": urls} if isinstance(urls, str) else urls).items():
        connections.add(proxy, url, {})
    return connections


def _run(manifest: Manifest, options: RunOptions, *, plans: bool = False, **how: object) -> Report:
    converted = _for_engine(options, RunOptions.__annotations__) | how
    compiled = _compile(manifest)
    compiled.log_warnings()
    if patches := options.get("patches"):
        document = Document("patches", patches)
        with document.placing():
            compiled.native.patch(document.text, document.name)
    if (inputs := options.get("inputs")) is not None:
        converted |= _inputs(inputs)
    with compiled.running() as native:
        return Report(*_core.run(native, converted, plans))


def load(manifest: Manifest, *, rebuild: bool = False, **options: Unpack[RunOptions]) -> Report:
    """Makes the graph equal the sources, and writes only the difference.

    The manifest is a path, a dict or a GraphManifest. `inputs` gives resources a file, a data
    frame or an iterable of dicts in place of their connectors.
    """
    return _run(manifest, options, mode="load", rebuild=rebuild)


def sync(
    manifest: Manifest, *, prune: bool = False, recheck: bool = False, **options: Unpack[RunOptions]
) -> Report:
    """Replaces the owners that it reads. With `prune` it removes all others."""
    return _run(manifest, options, mode="sync", prune=prune, recheck=recheck)


def upsert(manifest: Manifest, **options: Unpack[RunOptions]) -> Report:
    """Adds and overwrites, and removes nothing."""
    return _run(manifest, options, mode="upsert")


def plan(
    manifest: Manifest,
    *,
    mode: Literal["load", "sync", "upsert"] = "load",
    rebuild: bool = False,
    prune: bool = False,
    recheck: bool = False,
    **options: Unpack[RunOptions],
) -> Report:
    """Gives the report that the run would, with examples, and changes nothing."""
    if mode not in ("load", "sync", "upsert"):
        raise ManifestError("'mode' must be 'load', 'sync' or 'upsert'")
    return _run(
        manifest, options, plans=True, mode=mode, rebuild=rebuild, prune=prune, recheck=recheck
    )


def follow(
    manifest: Manifest,
    events: Path,
    *,
    stop: Event | None = None,
    on_status: Callable[[FollowStatus], object] | None = None,
    **options: Unpack[FollowOptions],
) -> Report:
    """Applies the change events of a file, a kafka:// URL or a postgresql:// URL as they come.

    It returns when they end, have been idle for `until_idle_seconds`, or `stop` is set.
    `on_status` is called about once a second, on the calling thread.
    """
    converted = _for_engine(options, FollowOptions.__annotations__)
    converted["events"] = os.fsencode(events)
    compiled = _compile(manifest)
    compiled.log_warnings()

    def tell(*fields: Any) -> None:
        if on_status is not None:
            on_status(FollowStatus(*fields))

    with compiled.running() as native:
        return Report(*_core.follow(native, converted, (stop or Event()).is_set, tell))


def drop_slot(manifest: Manifest, events: str, **options: Unpack[FollowOptions]) -> str | None:
    """Drops the PostgreSQL slot that `follow` made with these arguments, and gives its name."""
    converted = _for_engine(options, FollowOptions.__annotations__)
    converted["events"] = os.fsencode(events)
    return _core.drop_slot(_compile(manifest).native, converted)[0] or None


def rejects(
    manifest: Manifest, *, show_values: bool = False, **options: Unpack[GraphOptions]
) -> list[Reject]:
    """Lists the records that are not, or not wholly, in the graph."""
    converted = _for_engine(options, GraphOptions.__annotations__)
    lines = _core.rejects(_compile(manifest).native, converted, show_values)
    return [json.loads(line) for line in lines]


def delete(
    manifest: Manifest,
    type: str,
    keys: Records,
    *,
    erase: bool = False,
    **options: Unpack[WriteOptions],
) -> Report:
    """Removes vertices and their edges. Each key is a record of the identity fields.

    With `erase` their values also leave the ledger's files and the rejects.
    """
    converted = _for_engine(options, WriteOptions.__annotations__)
    given = records_of(keys, "<keys>")
    return Report(*_core.delete_vertices(_compile(manifest).native, converted, type, given, erase))


def why(
    manifest: Manifest,
    type: str,
    key: str | int | Mapping[str, Any],
    *,
    limit: int = 100,
    show_values: bool = False,
    **options: Unpack[LedgerOptions],
) -> list[Explanation]:
    """Tells which records made a vertex, or why it is absent.

    A key of several fields is a dict. There is one answer, unless the key has several versions.
    """
    converted = _for_engine(options, LedgerOptions.__annotations__)
    converted |= {"limit": limit, "show_values": show_values}
    given = records_of([dict(key)], "<key>") if isinstance(key, Mapping) else [str(key)]
    texts = _core.why(_compile(manifest).native, converted, type, given)
    return [Explanation(*texts[at : at + 2]) for at in range(0, len(texts), 2)]


def status(manifest: Manifest, **options: Unpack[LedgerOptions]) -> Status:
    """Gives counts, positions, lag, rejects by cause and past runs, from the ledger alone."""
    converted = _for_engine(options, LedgerOptions.__annotations__)
    return Status(*_core.status(_compile(manifest).native, converted))


def backup(manifest: Manifest, path: Path, **options: Unpack[LedgerOptions]) -> int:
    """Writes the ledger to one file, also beside a writer, and returns its epoch."""
    converted = _for_engine(options, LedgerOptions.__annotations__)
    return int(_core.backup(_compile(manifest).native, converted, os.fsencode(path))[0])


def restore(
    manifest: Manifest, path: Path, *, force: bool = False, **options: Unpack[LedgerOptions]
) -> int:
    """Puts a backup in the ledger's place, and returns its epoch. Then `load` or `follow`."""
    converted = _for_engine(options, LedgerOptions.__annotations__)
    return int(_core.restore(_compile(manifest).native, converted, os.fsencode(path), force)[0])
