"""The rows as text: for the terminal as they come, and as a Markdown table."""

import os
import re
from pathlib import Path

from bench.rows import Row, Series

HEADINGS = ("case", "median (range)", "baseline", "ratio", "must reach", "aim")
WIDTHS = (46, 24, 44, 7, 16, 0)


def number(value: float) -> str:
    """Three digits, or all that stand before the point."""
    return f"{value:,.0f}" if value >= 100 or value == 0 else f"{value:#.3g}".rstrip(".")


def amount(series: Series) -> str:
    return f"{number(series.median)} {series.unit}".strip()


def bound(row: Row, limit: float) -> str:
    return f"{'≥' if row.at_least else '≤'} {limit:g}"


def verdict(row: Row, limit: float | None, failure: str) -> str:
    return "" if limit is None else f"{bound(row, limit)}, {'met' if row.meets(limit) else failure}"


def cells(row: Row) -> tuple[str, ...]:
    values = row.measured.values
    spread = f" ({number(min(values))}-{number(max(values))})" if len(values) > 1 else ""
    return (
        row.measured.name,
        amount(row.measured) + spread,
        f"{row.baseline.name}: {amount(row.baseline)}" if row.baseline else "",
        number(row.figure) if row.baseline else "",
        verdict(row, row.must, "MISSED"),
        verdict(row, row.aim, "not met"),
    )


def print_line(texts: tuple[str, ...]) -> None:
    line = " ".join(text.ljust(width) for text, width in zip(texts, WIDTHS, strict=True))
    print(line.rstrip(), flush=True)


def hardware() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    gibibytes = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / (1 << 30)
    cores = len(os.sched_getaffinity(0))
    return f"{cores} cores{f' ({model[1]})' if model else ''} and {gibibytes:.0f} GiB of memory"


def markdown(sections: dict[str, list[Row]], command: str) -> str:
    table = [HEADINGS, ("---",) * len(HEADINGS)]
    for title, rows in sections.items():
        table += [(f"**{title}**", *[""] * (len(HEADINGS) - 1)), *map(cells, rows)]
    lines = [f"| {' | '.join(texts)} |" for texts in table]
    return "\n".join([f"Measured by `{command}` on {hardware()}.", "", *lines, ""])
