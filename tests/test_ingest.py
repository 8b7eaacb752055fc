"""`ingest`, typed as GraFlo's users type it. unit/manifest/ has the db config's spellings."""

import json
from urllib.parse import quote

import pytest

from harness.program import PROGRAM, reknit
from harness.targets import Vertex
from servers import HOST

MANIFEST = "conf/lifted.yaml"
FLAGS = ["--db-config-path", "db.yaml", "--schema-path", MANIFEST]
INGEST = PROGRAM.with_name("ingest")
on_servers = pytest.mark.targets("falkordb", "neo4j")


@pytest.fixture
def ingest(shop, target):
    """The manifest is in a folder of its own, so its data is found only from the working one."""
    manifest = (shop.folder / "graph.yaml").read_text()
    server = target.server
    # FalkorDB's graph is named after the manifest.
    named = manifest.replace("{name: shop}", f"{{name: {server.default_path}}}")
    target.before_run(shop.write(MANIFEST, named))
    kind, scheme = ("neo4j", "bolt") if server.scheme == "bolt" else ("falkordb", "redis")
    config = {"db_type": kind, "uri": f"{scheme}://{HOST}:{server.port}", "username": server.user}
    shop.write("db.yaml", json.dumps(config))

    def run(*words, password=server.password, **options):
        options[f"{kind.upper()}_PASSWORD"] = password
        return reknit(*words, *FLAGS, cwd=shop.folder, **options)

    return run


@on_servers
def test_it_upserts_and_with_sync_replaces(shop, target, ingest):
    def served():
        return reknit("dump", MANIFEST, "--target", target.url, cwd=shop.folder).stdout

    ingest("ingest")
    shop.run("upsert")
    assert "Bergen" in served()
    assert served() == shop.dump()

    customers = shop.folder / "data/customers.csv"
    customers.write_text(customers.read_text().replace("Bergen", "Tromso"))
    ingest(program=INGEST)
    assert "Bergen" in served()
    assert "Tromso" in served()

    ingest("--sync", "--staging-dir", "stage", program=INGEST)
    shop.run("load")
    assert "Bergen" not in served()
    assert served() == shop.dump()


@on_servers
def test_sync_rewrites_an_owner_whose_hash_was_cleared(target, ingest):
    ingest("ingest", "--sync")
    names = target.values("Customer", "name")
    target.set_property(Vertex("Customer", 1), "name", "Edited")
    target.set_property(Vertex("Customer", 1), "sync_hash", None)
    ingest("ingest", "--sync")
    assert target.values("Customer", "name") == names


@on_servers
def test_no_password_is_printed_or_stored(shop, target, ingest):
    wrong = ingest("ingest", password="hunter2", code=4)
    assert "password" in wrong.stderr
    assert "hunter2" not in wrong.stderr

    done = ingest("ingest", "--json", "--report", "report.json")
    assert json.loads(done.stdout)["vertices"]["created"] > 0
    files = [path.read_bytes() for path in shop.folder.rglob("*") if path.is_file()]
    for text in [done.stdout.encode(), done.stderr.encode(), *files]:
        assert target.server.password.encode() not in text
        assert quote(target.server.password, safe="").encode() not in text


def test_another_database_is_refused_by_name(shop):
    shop.write(MANIFEST, (shop.folder / "graph.yaml").read_text())
    shop.write("db.yaml", "db_type: arango")
    refusal = reknit("ingest", *FLAGS, cwd=shop.folder, code=2)
    assert "db.yaml:1:10: error: ArangoDB is not supported" in refusal.stderr
