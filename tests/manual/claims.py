"""Blocks that show data, settings or output. The mark names one of these, which proves it."""

import json

import yaml

from manual.scenes import (
    BANK,
    checkout_and_postgresql,
    empty_graph,
    plant,
    postgresql,
    scene,
    shop,
    with_connector,
)


def claim(server=None):
    def register(function):
        function.is_claim = True
        return scene(server)(function)

    return register


def dump_of(stage, manifest):
    stage.reknit("load", manifest)
    return [json.loads(line) for line in stage.reknit("dump", manifest).stdout.splitlines()]


def orders_in(stage, name, text, **options):
    stage.write(name, text)
    stage.write("shop.yaml", with_connector(regex=name, **options))
    return [vertex["key"] | vertex["properties"] for vertex in dump_of(stage, "shop.yaml")]


@claim()
def stock_file(stage, block):
    (order,) = orders_in(stage, "stock.csv", block.text)
    assert (order["id"], order["name"]) == (1, "Bolt; zinc")


@claim()
def two_records(stage, block):
    assert len(orders_in(stage, "page.json", block.text, records_path="data.items")) == 2


@claim()
def loan_record(stage, block):
    stage.write("library.yaml", block.last("yaml").manifest())
    stage.write("data/members.jsonl", block.text)
    *vertices, edge = dump_of(stage, "library.yaml")
    assert [vertex["vertex"] for vertex in vertices] == ["Book", "Member"]
    assert (edge["edge"], list(edge["properties"])) == ("BORROWED", ["due"])


@claim()
def misspelled_book(stage, block):
    stage.write("library.yaml", block.last("yaml").text.replace("vertex: Book", "vertex: Bok"))
    assert stage.reknit("check", "library.yaml", code=2).stderr == block.text


@claim()
def shop_plan(stage, block):
    shop(stage, block)
    stage.reknit("load", "shop.yaml")
    path = stage.folder / "data/customers.csv"
    path.write_text(path.read_text().replace("Harbour Cafe", "Harbour Inn"))
    path = stage.folder / "data/orders.jsonl"
    path.write_text(path.read_text().replace(', {"sku": "needles", "quantity": 1}', ""))
    assert stage.reknit("plan", "shop.yaml").stdout == block.text


@claim()
def shop_dump(stage, block):
    shop(stage, block)
    stage.reknit("load", "shop.yaml")
    assert set(block.text.splitlines()) <= set(stage.reknit("dump", "shop.yaml").stdout.split("\n"))


@claim()
def connections(stage, block):
    """Reknit reads the file whole. The shop's connectors read files, so nothing connects."""
    shop(stage, block)
    stage.write("connections.yaml", block.text)
    stage.reknit("load", "shop.yaml", "--connections", "connections.yaml")


@claim("neo4j")
def neo4j_config(stage, block):
    shop(stage, block)
    graph = empty_graph(stage, "neo4j")
    # The Community edition has one database.
    stage.stand_ins["database: shop"] = "database: neo4j"
    stage.stand_ins["bolt://localhost:7687"] = "bolt://" + graph.url.split("@")[1].split("/")[0]
    stage.write("db.yaml", stage.localised(block.text))
    stage.variables["NEO4J_PASSWORD"] = graph.server.password
    stage.reknit("ingest", "--db-config-path", "db.yaml", "--schema-path", "shop.yaml")
    assert graph.count_vertices("Customer") == 3


@claim()
def patches(stage, block):
    plant(stage, block)
    manifest = yaml.safe_load((stage.folder / "plant.yaml").read_text())
    manifest["bindings"]["connectors"].append({"name": "exports", "resource_name": "work_orders"})
    stage.write("plant.yaml", json.dumps(manifest))
    stage.write("patch.yaml", block.text)
    shown = stage.reknit("check", "plant.yaml", "--patch", "patch.yaml", "--show-queries").stdout
    assert shown.count("(patched)") == 2


@claim("postgresql")
def window_query(stage, block):
    window = {"column": "opened_at", "start": "2026-01-08", "interval": "7D"}
    stage.write("plant.yaml", with_connector(table_name="work_orders", time_filter=window))
    assert stage.reknit("check", "plant.yaml", "--show-queries").stdout.endswith("\n" + block.text)
    database = postgresql(stage)
    rows = database.run(
        "CREATE TABLE work_orders (id INT, opened_at DATE)",
        "INSERT INTO work_orders VALUES (7, '2026-01-07'), (8, '2026-01-08'), (15, '2026-01-15')",
        block.text,
    )
    database.close()
    assert [row[0] for row in rows] == [8]


@claim()
def person_event(stage, block):
    stage.write("shop.yaml", with_connector(table_name="people"))
    stage.write("events.json", block.text)
    stage.reknit("follow", "shop.yaml", "--events", "events.json")
    assert json.loads(stage.reknit("dump", "shop.yaml").stdout)["properties"]["name"] == "Ada"


@claim("postgresql")
def live_change(stage, block):
    checkout_and_postgresql(stage, block)
    typed, *shown = block.text.removeprefix("shop=# ").splitlines()
    stage.write("typed.sql", typed)
    assert set(shown) <= set(stage.run_sh("make demo-live < typed.sql").splitlines())


def edges_of(stage, block, tables):
    stage.write("mapping", block.text)
    for name, lines in tables.items():
        stage.write(f"export/{name}.csv", "\n".join(lines))
    stage.reknit("load", "mapping", "--input", "export")
    lines = map(json.loads, stage.reknit("dump", "mapping").stdout.splitlines())
    return {line["edge"]: line["properties"] for line in lines if "edge" in line}


@claim()
def bank_statement(stage, block):
    assert edges_of(stage, block, BANK) == {"owns": {}, "paid": {"amount": "50"}}


@claim()
def bank_mapping(stage, block):
    tables = {"people": ("id,name", "1,Ada", "2,Bo"), "knows": ("a,b,since", "1,2,1999")}
    assert edges_of(stage, block, tables) == {"knows": {"since": "1999"}}
