"""Inputs of other shapes than the scholar workload's, each at its full size and at a tenth."""

import json
import random
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

from bench.inputs import cached
from bench.rows import Row, Samples
from bench.running import PROGRAM, Run, empty_store, output_of, read_into_cache, require_reported

MANIFEST = "manifest.yaml"
COLUMNS = 200
CUSTOMERS = 1_000
FILE_RECORDS = 10


@dataclass(frozen=True)
class Step:
    """A command that runs in the shape's folder, on the graph that the step before left."""

    name: str
    command: list[str]  # Without the manifest.
    counts: dict[str, int]
    reported: dict[str, int]


def write_manifest(folder: Path, vertices: list[str], edges: list[str], **resources: str) -> None:
    """Each resource reads the CSV files whose names start with its own."""
    listed = [f"{{name: {name}, {keys}}}" for name, keys in resources.items()]
    connectors = [f"{{resource_name: {name}, regex: '^{name}.*csv$'}}" for name in resources]
    (folder / MANIFEST).write_text(f"""
schema:
  metadata: {{name: shape}}
  graph:
    vertex_config: {{vertices: [{", ".join(vertices)}]}}
    edge_config: {{edges: [{", ".join(edges)}]}}
ingestion_model: {{resources: [{", ".join(listed)}]}}
bindings: {{connectors: [{", ".join(connectors)}]}}
""")


def vertex(name: str, key: str, /, **types: str) -> str:
    typed = [f"{{name: {field}, type: {kind}}}" for field, kind in {key: "INT", **types}.items()]
    return f"{{name: {name}, identity: [{key}], properties: [{', '.join(typed)}]}}"


def owned_by(key: str, *steps: str) -> str:
    pipeline = ", ".join(f"{{vertex: {step}}}" for step in steps)
    return f"sync: {{key: [{key}]}}, pipeline: [{pipeline}]"


def write_csv(path: Path, header: str, lines: Iterable[str]) -> None:
    with path.open("w") as file:
        file.write(f"{header}\n")
        file.writelines(f"{line}\n" for line in lines)


def shuffled(count: int) -> list[int]:
    """Keys in no order, since sorted input would flatter a sort."""
    return random.Random(count).sample(range(count), count)


def wide(folder: Path, rows: int) -> Iterator[Step]:
    rng = random.Random(rows)
    cells = {
        "INT": [str(rng.randrange(10**6)) for _ in range(1000)],
        "DOUBLE": [f"{rng.random() * 1000:.2f}" for _ in range(1000)],
        "STRING": [f"{rng.getrandbits(32):x}" for _ in range(990)] + ['"with, a comma"'] * 10,
    }
    types = {f"c{number}": list(cells)[number % 3] for number in range(1, COLUMNS)}
    columns = [rng.choices(cells[kind], k=rows) for kind in types.values()]
    write_manifest(
        folder, [vertex("Item", "id", id="STRING", **types)], [], items=owned_by("id", "Item")
    )
    lines = map(",".join, zip(map(str, shuffled(rows)), *columns, strict=True))
    write_csv(folder / "items.csv", ",".join(["id", *types]), lines)
    yield Step("loaded", ["load"], {"Item": rows}, {"records.applied": rows})


def hub(folder: Path, edges: int) -> Iterator[Step]:
    write_manifest(
        folder,
        [vertex("Hub", "hub", name="STRING"), vertex("Member", "id")],
        ["{source: Member, relation: joins, target: Hub, properties: [{name: fee, type: INT}]}"],
        hubs=owned_by("hub", "Hub"),
        members=owned_by("id", "Member", "Hub"),
    )
    keys = shuffled(edges)
    write_csv(folder / "hubs.csv", "hub,name", ["1,the hub"])
    write_csv(folder / "members.csv", "id,hub,fee", (f"{key},1,{key % 90}" for key in keys))
    write_csv(folder / "later.csv", "id,hub,fee", (f"{key},1,{key % 90 + 1}" for key in keys))
    counts = {"Hub": 1, "Member": edges, "joins": edges}
    yield Step("loaded", ["load"], counts, {"edges.created": edges})
    change = ["load", "--input", "members=later.csv"]
    yield Step("each changed", change, counts, {"edges.updated": edges})
    write_csv(folder / "renamed.csv", "hub,name", ["1,the centre"])
    rename = ["sync", "--resource", "hubs", "--input", "hubs=renamed.csv"]
    yield Step("renamed", rename, counts, {"vertices.updated": 1})
    left = {"Hub": 0, "Member": edges, "joins": 0}
    yield Step("deleted", ["delete", "Hub", "1"], left, {"edges.deleted": edges})


def repeated_customers(folder: Path, orders: int) -> Iterator[Step]:
    write_manifest(
        folder,
        [
            vertex("Order", "id", total="DOUBLE"),
            vertex("Customer", "customer", name="STRING", city="STRING"),
        ],
        ["{source: Customer, relation: placed, target: Order}"],
        orders=owned_by("id", "Order", "Customer"),
    )
    customers = [f"{key},Customer {key},City {key % 40}" for key in range(CUSTOMERS)]
    lines = (f"{key},{key % 9973 / 100},{customers[key % CUSTOMERS]}" for key in shuffled(orders))
    write_csv(folder / "orders.csv", "id,total,customer,name,city", lines)
    counts = {"Order": orders, "Customer": min(orders, CUSTOMERS), "placed": orders}
    yield Step("loaded", ["load"], counts, {"records.applied": orders})


def deferred(folder: Path, edges: int) -> Iterator[Step]:
    write_manifest(
        folder,
        [vertex("Parcel", "id"), vertex("Address", "address", street="STRING")],
        ["{source: Parcel, relation: goes_to, target: Address}"],
        parcels=owned_by("id", "Parcel", "Address, lookup_only: true"),
        addresses=owned_by("address", "Address"),
    )
    keys = shuffled(edges)
    write_csv(folder / "parcels.csv", "id,address", (f"{n},{key}" for n, key in enumerate(keys)))
    write_csv(folder / "addresses.csv", "address,street", (f"{key},Street {key}" for key in keys))
    waiting = {"Parcel": edges, "Address": 0, "goes_to": 0}
    yield Step("waiting", ["sync", "--resource", "parcels"], waiting, {"records.deferred": edges})
    joined = dict.fromkeys(waiting, edges)
    yield Step("ends arrive", ["sync", "--resource", "addresses"], joined, {"edges.created": edges})


def one_owner(folder: Path, records: int) -> Iterator[Step]:
    write_manifest(
        folder,
        [vertex("Invoice", "invoice"), vertex("Line", "id", amount="INT")],
        ["{source: Invoice, relation: lists, target: Line}"],
        lines=owned_by("invoice", "Invoice", "Line"),
    )
    lines = [f"1,{key},{key % 500}" for key in shuffled(records)]
    write_csv(folder / "lines.csv", "invoice,id,amount", lines)
    write_csv(folder / "later.csv", "invoice,id,amount", [*lines[:-1], f"{lines[-1]}1"])
    counts = {"Invoice": 1, "Line": records, "lists": records}
    yield Step("loaded", ["load"], counts, {"records.applied": records})
    change = ["sync", "--input", "lines=later.csv"]
    yield Step("one changed", change, counts, {"vertices.updated": 1})


def small_files(folder: Path, files: int) -> Iterator[Step]:
    write_manifest(
        folder,
        [vertex("Reading", "id", value="INT"), vertex("Meter", "meter")],
        ["{source: Meter, relation: gave, target: Reading}"],
        readings=owned_by("id", "Reading", "Meter"),
    )
    records = files * FILE_RECORDS
    for meter in range(files):
        lines = (f"{key},{meter},{key % 997}" for key in range(meter, records, files))
        write_csv(folder / f"readings-{meter}.csv", "id,meter,value", lines)
    counts = {"Reading": records, "Meter": files, "gave": records}
    yield Step("loaded", ["load"], counts, {"records.applied": records})


# Writes the files and the manifest for a size, and gives the steps.
Shape = Callable[[Path, int], Iterator[Step]]
SHAPES: list[tuple[Shape, int, str]] = [
    (small_files, 10_000, "{:,} small files"),
    (one_owner, 100_000, "one owner of {:,} records"),
    (wide, 100_000, f"{{:,}} rows of {COLUMNS} columns"),
    (repeated_customers, 1_000_000, f"{{:,}} orders of {CUSTOMERS:,} customers"),
    (deferred, 1_000_000, "{:,} deferred edges"),
    (hub, 1_000_000, "a hub of {:,} edges"),
]


def play(run: Run, shape: Shape, size: int, label: str, samples: Samples) -> list[str]:
    """Times each step on a new graph, and returns the names of their series."""

    def fill(folder: Path) -> None:
        steps = [asdict(step) for step in shape(folder, size)]
        (folder / "steps.json").write_text(json.dumps(steps))

    folder = cached(run, f"{shape.__name__}-{size}", fill)
    steps = [Step(**step) for step in json.loads((folder / "steps.json").read_text())]
    names = [f"{label}, {step.name}" for step in steps]
    with empty_store("sqlite", run) as store:
        for name, step in zip(names, steps, strict=True):
            command, *rest = step.command
            read_into_cache(*folder.iterdir(), *store.state.parent.rglob("*"))
            with samples.timing(name):
                flags = [*rest, *store.flags, "--json"]
                report = output_of(PROGRAM, command, MANIFEST, *flags, cwd=folder)
            require_reported(name, report, step.reported)
            store.require_counts(name, step.counts)
    return names


def section(run: Run) -> Iterator[Row]:
    for shape, full, label in SHAPES:
        size, samples = run.size(full), Samples()
        for _ in range(run.repeats):
            baselines = play(run, shape, size // 10, "a tenth", samples)
            names = play(run, shape, size, label.format(size), samples)
        for name, baseline in zip(names, baselines, strict=True):
            yield Row(samples[name], samples[baseline], must=12)
