"""What a run did."""

import html
import json
from typing import Any, Literal, NamedTuple, NotRequired, TypedDict


class RecordCounts(NamedTuple):
    """Each record that was read has exactly one of the other outcomes."""

    read: int
    invalid: int
    conflict: int
    held: int
    dangling: int
    deferred: int
    ignored: int
    applied: int
    unchanged: int


class ChangeCounts(NamedTuple):
    created: int
    updated: int
    deleted: int


class ResourceReport(NamedTuple):
    records: RecordCounts
    vertices: ChangeCounts
    edges: ChangeCounts
    source_version: str


class PlannedChange(NamedTuple):
    type: str
    change: Literal["created", "updated", "deleted"]
    elements: int
    examples: list[str]


class FollowStatus(NamedTuple):
    position: str  # Up to which the graph is current.
    epoch: int
    events_per_second: float
    lag_seconds: float
    waiting_events: int  # For the rest of their transactions.


class Reject(TypedDict):
    """A line of `reknit rejects --json`."""

    resource: str
    position: str
    outcome: str
    field: str
    reason: str
    value: NotRequired[str]
    edge: NotRequired[str]
    missing: NotRequired[dict[str, object]]


def _counts(fields: dict[str, Any]) -> tuple[RecordCounts, ChangeCounts, ChangeCounts]:
    return (
        RecordCounts(*(fields["records"][name] for name in RecordCounts._fields)),
        ChangeCounts(**fields["vertices"]),
        ChangeCounts(**fields["edges"]),
    )


def _table(heads: tuple[str, ...], rows: list[tuple[str | int, ...]]) -> str:
    def row(tag: str, cells: tuple[str | int, ...]) -> str:
        texts = (f"{cell:,}" if isinstance(cell, int) else html.escape(cell) for cell in cells)
        return "<tr>" + "".join(f"<{tag}>{text}</{tag}>" for text in texts) + "</tr>"

    body = "".join(row("td", cells) for cells in rows)
    return f"<table><thead>{row('th', heads)}</thead><tbody>{body}</tbody></table>" if rows else ""


class Report:
    """Prints as the command line's summary, and shows as tables in a notebook."""

    def __init__(self, as_json: str, as_text: str) -> None:
        self._json, self._text = as_json, as_text
        fields = self.to_dict()
        self.run_id: str = fields["run_id"]
        self.epoch: int = fields["epoch"]
        self.records, self.vertices, self.edges = _counts(fields)
        self.unapplied: int = fields["unapplied"]
        self.resources = {
            name: ResourceReport(*_counts(own), own["source_version"])
            for name, own in fields["resources"].items()
        }
        self.seconds: dict[str, float] = fields["seconds"]
        self.warnings: list[str] = fields["warnings"]
        self.notes: list[str] = fields["notes"]
        self.plan = (
            [
                PlannedChange(p["type"], p["change"], p["count"], p["examples"])
                for p in fields["plan"]
            ]
            if "plan" in fields
            else None
        )

    @property
    def ok(self) -> bool:
        """False where the command line would exit with 3."""
        records = self.records
        return not (records.invalid or records.conflict or records.dangling or self.unapplied)

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        fields: dict[str, Any] = json.loads(self._json)
        return fields

    def __repr__(self) -> str:
        return self._text

    def _repr_html_(self) -> str:
        shown = tuple(name for name in RecordCounts._fields if getattr(self.records, name))
        by_resource = [
            (name, *(getattr(own.records, outcome) for outcome in shown))
            for name, own in self.resources.items()
        ]
        changes = [("vertices", *self.vertices), ("edges", *self.edges)]
        planned = [(p.type, p.change, p.elements, "; ".join(p.examples)) for p in self.plan or ()]
        lines = [*(f"warning: {text}" for text in self.warnings), self._text.rpartition("\n")[2]]
        return (
            _table(("records", *shown), list(by_resource))
            + _table(("", *ChangeCounts._fields), list(changes))
            + _table(("type", "to be", "count", "examples"), list(planned))
            + "".join(f"<p>{html.escape(line)}</p>" for line in lines)
        )


class Explanation(dict[str, Any]):
    """A line of `reknit why --json`, which prints as the command's text."""

    def __init__(self, as_json: str, as_text: str) -> None:
        super().__init__(json.loads(as_json))
        self._text = as_text

    def __str__(self) -> str:
        return self._text


class Status(dict[str, Any]):
    """What `reknit status --json` prints. It prints as the command's text, and has its page."""

    def __init__(self, as_json: str, as_text: str, as_html: str) -> None:
        super().__init__(json.loads(as_json))
        self._text, self.html = as_text, as_html

    def __str__(self) -> str:
        return self._text

    def _repr_html_(self) -> str:
        # In a frame, so that the page's style leaves the notebook alone.
        style = "width:100%;height:640px;border:0"
        return f'<iframe sandbox style="{style}" srcdoc="{html.escape(self.html)}"></iframe>'
