"""The scholar workload: works with three topics and three authorships each.

Topics and places follow a power law, so a few of them are hubs. A work takes about 420 bytes, a
quarter of them in a field that the manifest does not map.
"""

import itertools
import json
import random
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TypedDict

MANIFEST = Path(__file__).with_name("scholar.yaml")
TOPICS = 5_000
PLACES = 20_000
LINKS = 3
VOCABULARY = ("glacier", "enzyme", "tariff", "orbit", "dialect", "alloy", "pollen", "fossil")
PHRASES = [" ".join(words) for words in itertools.product(VOCABULARY, repeat=4)]
ENCODER = json.JSONEncoder(separators=(",", ":"), check_circular=False)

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


def distinct(draw: Callable[[], int]) -> tuple[int, int, int]:
    while True:
        first, second, third = draw(), draw(), draw()
        if first != second != third != first:
            return first, second, third


def revise(work: Work, number: int, every: int) -> None:
    """Revisions alternate between a new property value and a new topic and author."""
    if number // every % 2:
        work["topics"][0] = {"topic": f"T{TOPICS + number % 97}"}
        work["authorships"][0]["author"] = f"B{number}"
    else:
        work["cited"] += 1


def generate(count: int, revise_every: int = 0) -> Iterator[Work]:
    """The same works on every call, but for every `revise_every`th one."""
    uniform = random.Random(count).random  # The other methods of Random take many times as long.
    authors = max(count // 2, LINKS)

    def phrase() -> str:
        return PHRASES[int(uniform() * len(PHRASES))]

    def author() -> int:
        return int(authors * uniform())

    # Each rank is about as likely as its reciprocal.
    def topic() -> int:
        return int(TOPICS ** uniform())

    def place() -> int:
        return int(PLACES ** uniform())

    for number in range(count):
        key = f"W{number}"
        work: Work = {
            "id": key,
            "title": f"{phrase()} {phrase()}",
            "year": 1950 + int(77 * uniform()),
            "cited": int(500 * uniform()),
            "note": f"{phrase()} {phrase()} {phrase()}",
            "topics": [{"topic": f"T{rank}"} for rank in distinct(topic)],
            "authorships": [
                {"author": f"A{who}", "place": f"P{where}", "work": key}
                for who, where in zip(distinct(author), distinct(place), strict=True)
            ],
        }
        if revise_every and number % revise_every == 0:
            revise(work, number, revise_every)
        yield work


def line(work: Work) -> str:
    return ENCODER.encode(work) + "\n"


def write(works: Iterable[Work], path: Path) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(map(line, works))


def read(path: Path) -> Iterator[Work]:
    with path.open(encoding="utf-8") as file:
        yield from map(json.loads, file)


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
