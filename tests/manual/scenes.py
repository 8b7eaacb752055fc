"""What stands around a block that runs. Its mark names one of these."""

import gzip
import json
import shlex
import shutil

import pytest

from harness.databases import MariaDatabase, PostgresDatabase
from harness.program import PROGRAM, ROOT
from harness.streams import Reply, Topic
from manual.blocks import FRAMES
from servers import HOST, Neo4j

SCENES = {}
BANK = {
    "people": ("id,name", "1,2"),
    "accounts": ("id,owner", "7,1"),
    "transfers": ("id,src,dst,amount", "1,7,7,50"),
}


def scene(server=None):
    """`server` is the one whose tests share a worker with it."""

    def register(function):
        function.marks = [pytest.mark.server, pytest.mark.xdist_group(server)] if server else []
        SCENES[function.__name__] = function
        return function

    return register


def with_connector(**keys):
    """The frame `orders`, with one connector."""
    frame = (FRAMES / "orders.yaml").read_text()
    return frame.replace("&connectors []", json.dumps([keys | {"resource_name": "orders"}]))


def empty_graph(stage, kind):
    graph = stage.fixture(f"{kind}_graph")
    graph.reset()
    graph.wipe()
    return graph


def postgresql(stage):
    database = PostgresDatabase(stage.fixture("postgresql_server"))
    stage.variables["REKNIT_CONNECTION"] = database.url
    for shown in ("me@localhost/shop", "loader@db/shop", "loader@db/chinook", "loader@db/bank"):
        stage.stand_ins[f"postgresql://{shown}"] = database.url
    # `infer` keeps the password out of the command that it suggests.
    stage.variables["REKNIT_CONNECTION_PASSWORD"] = database.server.password
    return database


@scene()
def shop(stage, block):
    """A copy of the shop example, and of all the examples under examples/."""
    leftovers = shutil.ignore_patterns(".reknit", "*.db*")
    shutil.copytree(ROOT / "examples/shop", stage.folder, ignore=leftovers, dirs_exist_ok=True)
    shutil.copytree(ROOT / "examples", stage.folder / "examples", ignore=leftovers)


@scene()
def loaded(stage, block):
    shop(stage, block)
    stage.reknit("load", "shop.yaml")


@scene("neo4j")
def servers(stage, block):
    shop(stage, block)
    neo4j, falkordb = stage.graphs = [empty_graph(stage, kind) for kind in ("neo4j", "falkordb")]
    stage.stand_ins |= {
        "neo4j+s://loader@db.example.com/shop": f"neo4j+s://neo4j@{HOST}:{neo4j.server.tls_port}",
        "falkordb://[::1]:6379/shop": falkordb.url,
        "p@ss/word": neo4j.server.password,
    }
    stage.variables["SSL_CERT_FILE"] = str(neo4j.server.certificate)


@scene("neo4j")
def loaded_servers(stage, block):
    servers(stage, block)
    for graph in stage.graphs:
        stage.reknit("load", "shop.yaml", "--target", graph.url)


@scene("neo4j")
def people(stage, block):
    stage.write("people.yaml", block.last("yaml").manifest())
    stage.write("people.csv", "id,name,age,city\n1,Ada,36,Oslo\n")
    stage.stand_ins["neo4j://neo4j@localhost"] = empty_graph(stage, "neo4j").url


@scene("importer")
def importer(stage, block):
    loaded(stage, block)
    server = stage.fixture("make_server")(Neo4j)
    settings = [f"{name}={value}" for name, value in server.admin_variables.items()]
    stage.add_tool("neo4j-admin", shlex.join(["env", *settings, *server.admin_command]) + ' "$@"')


@scene("falkordb")
def db_config(stage, block):
    shop(stage, block)
    url = empty_graph(stage, "falkordb").url
    stage.write("db.yaml", f"db_type: falkordb\nuri: {url}\n")
    for name in ("manifest.yaml", "lifted.yaml"):
        shutil.copy(stage.folder / "shop.yaml", stage.folder / name)
    stage.stand_ins["falkordb://localhost:6379/shop"] = url
    stage.stand_ins["/tmp/stage"] = str(stage.tools / "stage")


@scene()
def checkout(stage, block):
    """`make` does not build again under the running tests, and only lists what `make test` does."""
    dist = stage.folder / "dist"
    make = shlex.join([shutil.which("make"), "-C", str(ROOT), "-o", "all", f"DIST={dist}"])
    stage.add_tool("make", f'[ "$1" = test ] && exec {make} -n "$@"; exec {make} "$@"')


@scene("falkordb")
def checkout_and_falkordb(stage, block):
    checkout(stage, block)
    stage.stand_ins["falkordb://localhost/demo"] = empty_graph(stage, "falkordb").url


@scene("postgresql")
def orders_table(stage, block):
    """The page's last fragment is the manifest, if it has one."""
    database = postgresql(stage)
    database.run(
        "CREATE TABLE orders (id INT PRIMARY KEY, updated_at TIMESTAMP)",
        "INSERT INTO orders VALUES (1, '2026-01-08'), (2, '2026-01-09')",
    )
    database.close()
    if any(earlier.language == "yaml" for earlier in block.earlier):
        stage.write("shop.yaml", block.last("yaml").manifest())


def end_when_idle(stage, then="true"):
    """As if the reader pressed Ctrl-C once `follow` had caught up."""
    stage.add_tool(
        "reknit",
        f'[ "$1" = follow ] || exec {PROGRAM} "$@"\n'
        f'shift; {PROGRAM} follow "$@" --until-idle 0.1 && {then}',
    )


@scene("postgresql")
def followed_table(stage, block):
    orders_table(stage, block)
    stage.write("shop.yaml", with_connector(table_name="orders"))
    if "infer" in block.text:
        (stage.folder / "shop.yaml").unlink()
    end_when_idle(stage, then=f'{PROGRAM} drop-slot "$@"')


@scene("postgresql")
def open_slot(stage, block):
    followed_table(stage, block)
    url = stage.variables["REKNIT_CONNECTION"]
    stage.reknit("follow", "shop.yaml", "--events", url, "--until-idle", "0.1")


@scene("kafka")
def followed_topics(stage, block):
    orders, transactions = (Topic(stage.fixture("broker")) for _ in range(2))
    orders.send({"op": "c", "after": {"id": 1}, "source": {"table": "orders"}})
    stage.write("shop.yaml", with_connector(table_name="orders"))
    shown = "kafka://localhost:9092/shop.public.orders,shop.transaction"
    stage.stand_ins[shown] = f"{orders.url}/{orders.name},{transactions.name}"
    end_when_idle(stage)


@scene("postgresql")
def checkout_and_postgresql(stage, block):
    stage.fixture("postgresql_server")  # Skips where there is none to start.
    checkout(stage, block)


@scene("postgresql")
def chinook(stage, block):
    path = stage.fixture("public_data") / "chinook/chinook.sql.gz"
    script = gzip.decompress(path.read_bytes()).decode()
    database = postgresql(stage)
    database.run(script[script.index("CREATE TABLE") :])
    database.close()


@scene("mariadb")
def erp(stage, block):
    database = MariaDatabase(stage.fixture("mariadb_server"))
    database.run("CREATE TABLE orders (id INT PRIMARY KEY)", "INSERT INTO orders VALUES (1)")
    database.close()
    stage.write("shop.yaml", with_connector(table_name="orders", conn_proxy="my-erp"))
    stage.stand_ins["mysql://erp/stock"] = f"mysql://{HOST}:{database.server.port}/shop"
    stage.variables["ERP_SECRET"] = database.server.password


@scene("kafka")
def orders_topic(stage, block):
    topic = Topic(stage.fixture("broker"))
    topic.send({"id": 1})
    manifest = block.last("yaml").manifest()
    stage.write("shop.yaml", manifest.replace("[orders]", f"[{topic.name}]"))
    stage.stand_ins["kafka://localhost:9092"] = topic.url


@scene()
def orders_api(stage, block):
    api = stage.fixture("api")
    api.answer = lambda request: (
        {"data": [{"id": 1}], "meta": {"next": None}}
        if request.path == "/orders" and request.headers["Authorization"]
        else Reply(status=401)
    )
    stage.write("shop.yaml", block.last("yaml").manifest())
    stage.stand_ins["https://api.example.com/v1"] = api.url


@scene()
def plant(stage, block):
    manifest = with_connector(name="orders", table_name="orders")
    stage.write("plant.yaml", manifest.replace("orders", "work_orders"))


@scene()
def flights(stage, block):
    shop(stage, block)
    for name in ("exports", "DIR"):
        (stage.folder / name).symlink_to(stage.fixture("public_data") / "openflights/v2")


@scene()
def exports(stage, block):
    shutil.copytree(ROOT / "examples/shop/data", stage.folder / "exports")


@scene()
def works(stage, block):
    shop(stage, block)
    (stage.folder / "DIR").symlink_to(stage.fixture("public_data") / "openalex/v2")


@scene("postgresql")
def bank(stage, block):
    """The mapping is the page's SQL statement."""
    stage.write("bank.sql", block.next("sql").text)
    end_when_idle(stage, then=f'{PROGRAM} drop-slot "$@"')
    database = postgresql(stage)
    for name, (header, row) in BANK.items():
        stage.write(f"export/{name}.csv", f"{header}\n{row}\n")
        columns = header.replace(",", " INT, ").replace("INT", "INT PRIMARY KEY", 1)
        database.run(f"CREATE TABLE {name} ({columns} INT)", f"INSERT INTO {name} VALUES ({row})")
    database.close()
