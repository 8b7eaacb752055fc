"""The scholar workload: works with three topics and three authorships each.

Topics and places follow a power law, so a few of them are hubs. A work takes about 420 bytes, a
quarter of them in a field that the manifest does not map.
"""

import json
import random
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TypedDict

MANIFEST = Path(__file__).with_name("scholar.yaml")
TOPICS = 5_000
PLACES = 20_000
LINKS = 3
VOCABULARY = ("glacier", "enzyme", "tariff", "orbit", "dialect", "alloy", "pollen", "fossil")

Row = tuple[str | int, ...]


class Authorship(TypedDict):
    author: str
    place: str
    work: str


class Work(TypedDict):
    id: str
    title: str
    year: int
    cited: int
    note: str
    topics: list[dict[str, str]]
    authorships: list[Authorship]


@dataclass
class Graph:
    """Rows by vertex type, key first, and by relation: source, target, then identity."""

    vertices: dict[str, list[Row]]
    edges: dict[str, list[Row]]

    def counts(self) -> dict[str, int]:
        return {name: len(rows) for name, rows in (self.vertices | self.edges).items()}


def popular(rng: random.Random, population: int) -> list[int]:
    """Distinct ranks, each about as likely as its reciprocal."""
    while True:
        ranks = [int(population ** rng.random()) for _ in range(LINKS)]
        if len(set(ranks)) == LINKS:
            return ranks


def generate(count: int, revise_every: int = 0) -> Iterator[Work]:
    """The same works on every call, but for every `revise_every`th one.

    Revisions alternate between a new property value and a new topic and author.
    """
    rng = random.Random(count)
    authors = range(max(count // 2, LINKS))
    for number in range(count):
        key = f"W{number}"
        work = Work(
            id=key,
            title=" ".join(rng.choices(VOCABULARY, k=8)),
            year=rng.randint(1950, 2026),
            cited=rng.randrange(500),
            note=" ".join(rng.choices(VOCABULARY, k=12)),
            topics=[{"topic": f"T{rank}"} for rank in popular(rng, TOPICS)],
            authorships=[
                Authorship(author=f"A{author}", place=f"P{place}", work=key)
                for author, place in zip(
                    rng.sample(authors, LINKS), popular(rng, PLACES), strict=True
                )
            ],
        )
        if revise_every and number % revise_every == 0:
            if number // revise_every % 2:
                work["topics"][0] = {"topic": f"T{TOPICS + number % 97}"}
                work["authorships"][0]["author"] = f"A{count + number}"
            else:
                work["cited"] += 1
        yield work


def write(works: Iterable[Work], path: Path) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(work, separators=(",", ":")) + "\n" for work in works)


def build_graph(works: Iterable[Work]) -> Graph:
    rows: list[Row] = []
    about: list[Row] = []
    wrote: list[Row] = []
    at: list[Row] = []
    for work in works:
        rows.append((work["id"], work["title"], work["year"], work["cited"]))
        about += [(work["id"], topic["topic"]) for topic in work["topics"]]
        wrote += [(each["author"], work["id"]) for each in work["authorships"]]
        at += [(each["author"], each["place"], work["id"]) for each in work["authorships"]]

    def ends(edges: list[Row], column: int) -> list[Row]:
        return list(dict.fromkeys((edge[column],) for edge in edges))

    return Graph(
        {"Work": rows, "Topic": ends(about, 1), "Author": ends(wrote, 0), "Place": ends(at, 1)},
        {"about": about, "wrote": wrote, "at": at},
    )
