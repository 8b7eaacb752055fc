"""Generated files, made once and kept, each with the counts of the graph that it must give."""

import csv
import hashlib
import json
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from bench import scholar
from bench.running import Run

GENERATORS = ("inputs.py", "scholar.py", "shapes.py")
MENTIONED = {"T": "Topic", "A": "Author", "B": "Author", "P": "Place"}  # By a key's first letter.
ENDS = {"about": ("Work", "Topic"), "wrote": ("Author", "Work"), "at": ("Author", "Place")}


def cached(run: Run, name: str, fill: Callable[[Path], None]) -> Path:
    """A folder that `fill` has completed since the generators last changed."""
    code = b"".join(Path(__file__).with_name(file).read_bytes() for file in GENERATORS)
    folder = run.inputs / hashlib.sha256(code).hexdigest()[:8] / name
    if not folder.exists():
        print(f"    generating {name}", file=sys.stderr, flush=True)
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=run.scratch) as scratch:
            draft = Path(scratch, name)
            draft.mkdir()
            fill(draft)
            draft.rename(folder)
    return folder


@dataclass(frozen=True)
class Works:
    path: Path
    changed: int  # Records that differ from those in the graph.
    counts: dict[str, int]  # Of the graph afterwards.


def mentions(work: scholar.Work) -> list[str]:
    keys = [topic["topic"] for topic in work["topics"]]
    for authorship in work["authorships"]:
        keys += (authorship["author"], authorship["place"])
    return keys


def save_counts(folder: Path, works: int, mentioned: Counter[str]) -> None:
    vertices = Counter(MENTIONED[key[0]] for key, times in mentioned.items() if times)
    counts = {"Work": works, **vertices, **dict.fromkeys(ENDS, scholar.LINKS * works)}
    (folder / "counts.json").write_text(json.dumps(counts))


def saved_counts(folder: Path) -> dict[str, int]:
    return dict(json.loads((folder / "counts.json").read_text()))


def works(run: Run, count: int) -> Works:
    def fill(folder: Path) -> None:
        mentioned: Counter[str] = Counter()

        def counted() -> Iterator[scholar.Work]:
            for work in scholar.generate(count):
                mentioned.update(mentions(work))
                yield work

        scholar.write(counted(), folder / "works.jsonl")
        (folder / "mentions.json").write_text(json.dumps(mentioned))
        save_counts(folder, count, mentioned)

    folder = cached(run, f"works-{count}", fill)
    return Works(folder / "works.jsonl", count, saved_counts(folder))


@dataclass(frozen=True)
class Revision:
    whole: Works  # All the works, with the revised ones among them.
    alone: Works  # Only the revised ones.
    undone: Works  # Those as they were.


def revision(run: Run, count: int, every: int) -> Revision:
    first = works(run, count)

    def fill(folder: Path) -> None:
        mentioned = Counter(json.loads(first.path.with_name("mentions.json").read_text()))
        with (
            first.path.open() as lines,
            (folder / "whole.jsonl").open("w") as whole,
            (folder / "alone.jsonl").open("w") as alone,
            (folder / "undone.jsonl").open("w") as undone,
        ):
            for number, line in enumerate(lines):
                if number % every:
                    whole.write(line)
                    continue
                work = json.loads(line)
                mentioned.subtract(mentions(work))
                scholar.revise(work, number, every)
                mentioned.update(mentions(work))
                undone.write(line)
                alone.write(scholar.line(work))
                whole.write(scholar.line(work))
        save_counts(folder, count, mentioned)

    folder = cached(run, f"works-{count}-revised-every-{every}", fill)
    changed, counts = len(range(0, count, every)), saved_counts(folder)
    return Revision(
        Works(folder / "whole.jsonl", changed, counts),
        Works(folder / "alone.jsonl", changed, counts),
        Works(folder / "undone.jsonl", changed, first.counts),
    )


def csv_header(name: str) -> list[str]:
    """As falkordb-bulk-insert wants it. Ladybug skips it."""
    if name in ENDS:
        source, target = ENDS[name]
        return [f":START_ID({source})", f":END_ID({target})", *["work:string"] * (name == "at")]
    return [f"id:ID({name})", *["title:string", "year:long", "cited:long"] * (name == "Work")]


def graph_as_csv(run: Run, graph: scholar.Graph) -> Path:
    """A folder with a file for each vertex type and relation, free of duplicates."""

    def fill(folder: Path) -> None:
        for name, rows in (graph.vertices | graph.edges).items():
            with (folder / f"{name}.csv").open("w", newline="") as file:
                csv.writer(file, lineterminator="\n").writerows([csv_header(name), *rows])

    return cached(run, f"works-{len(graph.vertices['Work'])}-csv", fill)
