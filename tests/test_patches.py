"""`--patch` and `check --show-queries`. unit/run has the same rules through the C++ API."""

import json

import pytest

from harness.program import reknit

MANIFEST = """\
schema:
  metadata: {name: plant}
  graph: {vertex_config: {vertices: [{name: WorkOrder, identity: [id]}]}}
ingestion_model:
  resources: [{name: work_orders, pipeline: [{vertex: WorkOrder}]}]
bindings:
  connectors:
    - name: work_orders
      resource_name: work_orders
      table_name: work_orders
      time_filter: {column: opened_at, start: "2026-01-01", end: "2026-01-02"}
"""
PATCH = """\
- connector: work_orders
  time_filter: {column: opened_at, start: "2026-01-08", interval: 7D}
"""
QUERY = (
    """SELECT * FROM "public"."work_orders" """
    """WHERE "opened_at" >= '2026-01-08' AND "opened_at" < '2026-01-15'"""
)


@pytest.fixture
def check(tmp_path):
    def run(patch, *flags, code=0, manifest=MANIFEST):
        (tmp_path / "m.yaml").write_text(manifest)
        (tmp_path / "p.yaml").write_text(patch)
        result = reknit("check", "m.yaml", "--patch", "p.yaml", *flags, cwd=tmp_path, code=code)
        assert (tmp_path / "m.yaml").read_text() == manifest
        return result

    return run


def test_the_query_is_shown_as_patched(check):
    heading, query = check(PATCH, "--show-queries").stdout.splitlines()
    (connector,) = json.loads(check(PATCH, "--show-queries", "--json").stdout)["connectors"]
    assert query == connector["query"] == QUERY
    assert heading == f"-- work_orders {connector['hash']}, for work_orders (patched)"
    ranged = check(PATCH, "--show-queries", "--before", "2026-01-10").stdout
    assert ranged.endswith(f"""{QUERY} AND "opened_at" < '2026-01-10'\n""")


def test_a_bad_patch_is_refused_at_its_place(check):
    for patch, message in [
        ("- {connector: work_order}", "p.yaml:1:15: error: unknown connector 'work_order'"),
        (PATCH.replace("time_filter", "time_filer"), "p.yaml:2:3: error: unknown key 'time_filer'"),
        (PATCH.replace("7D", "1M"), "cannot be in months or years"),
        ("- {time_filter: {column: c}}", "p.yaml:1:3: error: a patch needs 'connector'"),
    ]:
        assert message in check(patch, code=2).stderr


def test_patches_have_no_place_in_a_manifest(check):
    message = check("[]", code=2, manifest=MANIFEST + "  connector_updates: []\n").stderr
    assert "unknown key 'connector_updates'" in message


def test_a_patched_file_connector_reads_other_files_and_prunes_nothing(shop):
    shop.run("load")
    connectors = json.loads(shop.run("check", "--show-queries", "--json").stdout)["connectors"]
    shop.write("data/more.csv", (shop.folder / "data/customers.csv").read_text().split("\n")[0])
    shop.write("p.yaml", f"- {{connector: {connectors[0]['hash']}, regex: more}}")
    result = shop.run("load", "--patch", "p.yaml")
    assert result.report["resources"]["customers"]["records"]["read"] == 0
    assert result.changed_nothing
