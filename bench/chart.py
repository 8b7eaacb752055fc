"""Draws each bounded row as a bar: the share of its bound that it takes, so shorter is better."""

from html import escape

from bench.report import amount, bound, number
from bench.rows import Row

WIDTH = 940
LINE = 20
TOP = 84
BARS = 340  # Where they start.
BOUND = 140  # The length of a bar that is at its bound.
LONGEST = 1.5  # In bounds. A longer bar is cut, and ends in a point.
FIGURES = BARS + LONGEST * BOUND + 20

# It has a background of its own, since a page's theme need not be the system's.
STYLE = """
text { font: 12px system-ui, sans-serif; fill: #1f2328 }
.title { font-weight: 600 }
.page { fill: #ffffff } .mark { fill: #1f2328 } .rule { fill: #59636e }
.met { fill: #54aeff } .missed { fill: #e16f24 } .short { fill: #afb8c1 }
@media (prefers-color-scheme: dark) {
  text, .mark { fill: #e6edf3 }
  .page { fill: #0d1117 } .rule { fill: #9198a1 }
  .met { fill: #1f6feb } .missed { fill: #db6d28 } .short { fill: #57606a }
}
"""


def text(x: float, y: float, words: str, style: str = "label") -> str:
    return f'<text x="{x:.0f}" y="{y + 10}" class="{style}">{escape(words)}</text>'


def box(x: float, y: float, width: float, height: float, style: str) -> str:
    return f'<rect x="{x:.1f}" y="{y}" width="{width:.1f}" height="{height}" class="{style}"/>'


def diamond(x: float, y: float) -> str:
    return f'<path d="M{x:.1f} {y + 2}l4 4l-4 4l-4 -4z" class="mark"/>'


def bar(row: Row, limit: float, y: int) -> list[str]:
    def share(figure: float) -> float:
        return limit / figure if row.at_least else figure / limit

    style = "met" if row.meets(limit) else "short" if row.must is None else "missed"
    length = BOUND * min(share(row.figure), LONGEST)
    parts = [text(24, y, row.measured.name), box(BARS, y, length, 12, style)]
    if share(row.figure) > LONGEST:
        parts.append(f'<path d="M{BARS + length:.1f} {y}l8 6l-8 6z" class="{style}"/>')
    if row.must is not None:
        parts.append(box(BARS + BOUND - 1, y - 4, 2, LINE, "rule"))
    if row.aim is not None:
        parts.append(diamond(BARS + BOUND * share(row.aim), y))
    figure = amount(row.measured)
    if row.baseline:
        figure = f"{number(row.figure)} \N{MULTIPLICATION SIGN} {row.baseline.name}"
    kind = "aim" if row.must is None else "must be"
    return [*parts, text(FIGURES, y, f"{figure} ({kind} {bound(row, limit)})")]


def legend() -> list[str]:
    parts = [text(12, 12, "Each figure as a share of its bound. Shorter is better.", "title")]
    for x, style, words in (
        (12, "met", "within the bound"),
        (160, "missed", "misses what it must reach"),
        (365, "short", "short of an aim"),
    ):
        parts += [box(x, 38, 18, 12, style), text(x + 24, 38, words)]
    parts += [box(515, 36, 2, 16, "rule"), text(525, 38, "must reach")]
    return [*parts, diamond(625, 38), text(636, 38, "aim")]


def svg(sections: dict[str, list[Row]]) -> str:
    parts = legend()
    y = TOP - LINE
    for title, rows in sections.items():
        # A bound of zero has no shares.
        bounded = [(row, limit) for row in rows if (limit := row.must or row.aim)]
        if not bounded:
            continue
        parts.append(text(12, y + 6, title, "title"))
        y += LINE + 6
        for row, limit in bounded:
            parts += bar(row, limit, y)
            y += LINE
    height = y + 6
    size = f'width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} role="img">'
    title = "<title>Reknit's figures against their bounds</title>"
    page = box(0, 0, WIDTH, height, "page")
    return "\n".join([head, title, f"<style>{STYLE}</style>", page, *parts, "</svg>", ""])
