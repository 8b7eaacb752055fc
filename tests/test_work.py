"""Cost follows the change, as the report's `work` counts it."""

import json

import pytest

from harness.player import build_manifest

pytestmark = pytest.mark.targets("sqlite")

MANIFEST = build_manifest(
    {
        "vertices": [
            "- {name: Order, identity: [id], properties: [id, note]}",
            "- {name: Shop, identity: [shop], properties: [shop, town]}",
        ],
        "edges": ["- {source: Order, target: Shop, relation: at}"],
        "resources": [
            "- {name: orders, sync: {key: [id]}, pipeline: [{vertex: Order}, {vertex: Shop}]}"
        ],
    }
)


def write_orders(project, numbers, note="old"):
    """All of them give values to one hub."""
    rows = ({"id": n, "note": note, "shop": "hub", "town": "Oslo"} for n in numbers)
    project.write("orders.jsonl", "".join(json.dumps(row) + "\n" for row in rows))


def test_a_change_costs_the_same_in_a_graph_ten_times_larger(project):
    project.write("graph.yaml", MANIFEST)
    costs = []
    for size in (4_000, 40_000):
        write_orders(project, range(size))
        project.run("load")
        write_orders(project, range(size // 20, size, size // 10), note="new")
        result = project.run("sync")
        assert result.outcomes == {"applied": 10}
        costs.append(result.report["work"])
    small, large = costs
    for name in ("ledger_rows_read", "ledger_bytes_written"):
        assert 0 < large[name] <= 1.1 * small[name]


def test_an_unchanged_sync_reads_one_row_for_each_owner_and_writes_none(project):
    project.write("graph.yaml", MANIFEST)
    write_orders(project, range(5_000))
    project.run("load")
    work = project.run("sync").report["work"]
    assert work["records_recognised"] == 4_999  # The first is parsed all the same.
    assert work["ledger_rows_read"] <= 5_000 + 50
    assert work["ledger_bytes_written"] == 0


@pytest.mark.slow
def test_texts_that_do_not_fit_in_memory_are_parsed(project):
    project.write("graph.yaml", MANIFEST)
    write_orders(project, range(130_000))
    project.run("load")
    assert project.run("load").report["work"]["records_recognised"] >= 130_000 - 10
    result = project.run("load", "--memory-limit", "16MiB")
    assert result.outcomes == {"unchanged": 130_000}
    assert 0 < result.report["work"]["records_recognised"] < 125_000
