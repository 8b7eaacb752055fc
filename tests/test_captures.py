"""Real captures of Debezium end in the graph that the final tables give, in any order."""

import gzip
import json
import random
import re
from collections import defaultdict, deque
from datetime import datetime

import pytest
import yaml

from harness.following import values
from harness.graph import Graph
from harness.program import ROOT
from harness.targets import Sqlite

CAPTURES = ("plain.jsonl", "wrapped.jsonl.gz", "replayed.jsonl")
MANIFEST = ROOT / "tests/manifests/captured_shop.yaml"
# In one row each of these holds a null, which the servers cannot store.
LISTS = ("tags", "sizes")


def read_table(path):
    """The csv module cannot tell NULL from empty text."""
    rows = [[]]
    for cell, end in re.findall(r'("(?:[^"]|"")*"|[^,\n]*)([,\n])', path.read_text()):
        rows[-1].append(cell[1:-1].replace('""', '"') if cell.startswith('"') else cell or None)
        if end == "\n":
            rows.append([])
    return [dict(zip(rows[0], row, strict=True)) for row in rows[1:-1]]


def array_of(kind):
    def read(text):
        items = re.findall(r'"[^"]*"|[^,]+', text[1:-1])
        return [None if item == "NULL" else kind(item.strip('"')) for item in items]

    return read


# How each column that is not plain text is read from its table.
COLUMNS = {
    "price": float,
    "weight": float,
    "quantity": int,
    "active": {"t": True, "f": False}.get,
    "tags": array_of(str),
    "sizes": array_of(int),
}
TIMES = ("placed", "issued", "drafted", "checked", "approved")


def by_meaning(graph):
    """Its lines, with one spelling for each time and each JSON document."""
    for element in graph.vertices:
        properties = element["properties"]
        for name in properties.keys() & TIMES:
            is_day = len(properties[name]) == len("2024-10-04")
            if not is_day:
                properties[name] = datetime.fromisoformat(properties[name]).isoformat()
        if (document := json.loads(properties.pop("specs", "null"))) is not None:
            properties["specs"] = json.dumps(document, sort_keys=True)
    return graph.lines()


def final_graph(folder, left_out=()):
    graph = Graph()

    def rows(table):
        return read_table(folder / f"final/{table}.csv")

    def properties(row):
        kept = {name: text for name, text in row.items() if name not in left_out}
        return {
            name: COLUMNS.get(name, str)(text) for name, text in kept.items() if text is not None
        }

    def vertex(kind, key):
        name, read = {"Product": ("sku", str), "Datasheet": ("id", str)}.get(kind, ("id", int))
        return {"vertex": kind, "key": {name: read(key)}}

    def add_vertex(own, row):
        graph.vertices.append(own | {"properties": properties(row)})

    def add_edge(source, relation, target, row):
        ends = {"source": source, "target": target}
        graph.edges.append({"edge": relation, **ends, "properties": properties(row)})

    for row in rows("customers"):
        add_vertex(vertex("Customer", row.pop("id")), row)
    for row in rows("products"):
        add_vertex(vertex("Product", row.pop("sku")), row)
    for row in rows("orders"):
        order = vertex("Order", row.pop("id"))
        if customer := row.pop("customer_id"):
            add_edge(vertex("Customer", customer), "placed", order, {})
        add_vertex(order, row)
    for row in rows("datasheets"):
        sheet = vertex("Datasheet", row.pop("id"))
        if sku := row.pop("sku"):
            add_edge(sheet, "describes", vertex("Product", sku), {})
        add_vertex(sheet, row)
    for row in rows("order_items"):
        order, product = vertex("Order", row.pop("order_id")), vertex("Product", row.pop("sku"))
        add_edge(order, "contains", product, row)
    for row in rows("wishes"):
        add_edge(
            vertex("Customer", row["customer_id"]), "wishes", vertex("Product", row["sku"]), {}
        )
    return by_meaning(graph)


class CapturedShop:
    def __init__(self, project, folder):
        self.project = project
        self.folder = folder
        left_out = () if isinstance(project.target, Sqlite) else LISTS
        self.expected = final_graph(folder, left_out)
        manifest = yaml.load(MANIFEST.read_text(), yaml.CSafeLoader)
        for kind in manifest["schema"]["graph"]["vertex_config"]["vertices"]:
            kind["properties"] = [one for one in kind["properties"] if one["name"] not in left_out]
        project.write(project.manifest, json.dumps(manifest))

    def messages(self, capture):
        with (gzip.open if capture.endswith(".gz") else open)(self.folder / capture, "rb") as file:
            return file.readlines()

    def follow(self, name, messages):
        self.project.write(name, b"".join(messages))
        self.project.run("follow", "--events", name)

    def check(self):
        assert by_meaning(self.project.graph()) == self.expected


@pytest.fixture
def captured(project, public_data):
    return CapturedShop(project, public_data / "debezium")


def interleave(messages, chance):
    """Keeps the order of each partition. Some run far ahead of the others, and some lag."""
    partitions = defaultdict(deque)
    for line in messages:
        message = json.loads(line)
        partitions[message["topic"], message["partition"]].append(line)
    queues = list(partitions.values())
    speeds = [chance.choice([1, 1, 5, 100]) for _ in queues]
    mixed = []
    for _ in messages:
        weights = [speed if queue else 0 for speed, queue in zip(speeds, queues, strict=True)]
        mixed.append(chance.choices(queues, weights)[0].popleft())
    return mixed


@pytest.mark.parametrize("capture", CAPTURES)
def test_a_capture_ends_in_the_final_tables(captured, capture):
    captured.follow("events.jsonl", captured.messages(capture))
    captured.check()
    assert captured.project.rejects() == []
    captured.project.run("verify")


@pytest.mark.slow
@pytest.mark.targets("sqlite")
@pytest.mark.parametrize("seed", range(100))
def test_any_interleaving_with_a_restart_ends_the_same(captured, seed):
    chance = random.Random(seed)
    messages = interleave(captured.messages(CAPTURES[seed % 3]), chance)
    stop = chance.randrange(1, len(messages))
    captured.follow("first.jsonl", messages[:stop])
    if seed % 2:
        captured.follow("rest.jsonl", messages[stop:])
    else:
        captured.follow(chance.choice(["first.jsonl", "all.jsonl"]), messages)
    captured.check()


@pytest.mark.slow
@pytest.mark.targets("sqlite")
@pytest.mark.parametrize("given", ["the rest", "all again"])
def test_a_restart_at_every_event_shows_only_whole_transactions(captured, given):
    messages = interleave(captured.messages("plain.jsonl"), random.Random(100))
    target = captured.project.target
    for at in range(len(messages)):
        captured.follow(f"{at}.jsonl", messages[at if given == "the rest" else 0 : at + 1])
        # One transaction adds this customer, and opens and then pays that order.
        customer = values(target, "Customer", "name").get(6)
        order = values(target, "Order", "status").get(105)
        assert (customer, order) in [(None, None), ("Farah", "paid")], at
    captured.check()
