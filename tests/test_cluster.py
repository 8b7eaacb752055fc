"""What a cluster leaves out never shows: each run has the report, graph and rejects of a twin.

These sort in a list where Spark would shuffle. test_spark.py has Spark itself.
"""

import json
import random

import pytest

import reknit
from harness.list_cluster import ListCluster
from harness.twins import Twins, has_note, passed_on
from model import market
from model.sources import as_json_lines
from model.worlds import WORLDS
from test_model import History, seeds

ANEW = "copy of the ledger anew"


@pytest.fixture
def cluster():
    return ListCluster(random.Random(1))


@pytest.fixture
def twins(tmp_path, cluster):
    return Twins(tmp_path / "twins", cluster.run)


def describe(twins, vertices, edges=(), **resources):
    """Each vertex type is keyed by `id`, and each resource owned by that field."""
    vertices = [{"identity": ["id"]} | vertex for vertex in vertices]
    graph = {"vertex_config": {"vertices": vertices}, "edge_config": {"edges": edges}}
    owned = [{"name": n, "sync": {"key": ["id"]}, "pipeline": p} for n, p in resources.items()]
    connectors = [{"resource_name": name, "regex": f"^{name}"} for name in resources]
    manifest = {
        "schema": {"metadata": {"name": "twins"}, "graph": graph},
        "ingestion_model": {"resources": owned},
        "bindings": {"connectors": connectors},
    }
    twins.write("graph.yaml", json.dumps(manifest))


def people(twins, ages, **more):
    """Writes a person of each age, all of one town. `more` has other towns' records."""
    records = [{"id": n, "age": age, "town": "oslo"} for n, age in enumerate(ages)]
    twins.write("people.jsonl", as_json_lines(records))
    twins.write("towns.jsonl", as_json_lines(more.get("towns", [{"id": "oslo"}])))


@pytest.fixture
def town(twins):
    """Forty people are loaded. An edge whose town is missing is rejected."""
    lives = {"source": "Person", "target": "Town", "relation": "in"}
    describe(
        twins,
        [{"name": "Person", "properties": [{"name": "age", "type": "INT"}]}, {"name": "Town"}],
        [lives | {"on_missing_endpoint": "reject"}],
        people=[
            {"vertex": "Person"},
            {"vertex": "Town", "from": {"id": "town"}, "lookup_only": True},
            {"edge": lives},
        ],
        towns=[{"vertex": "Town"}],
    )
    people(twins, range(40))
    twins.run("load")
    return twins


@pytest.mark.slow
@pytest.mark.parametrize("seed", seeds()[::3])
@pytest.mark.parametrize("world", WORLDS)
def test_a_random_history_with_local_runs_between(twins, world, seed):
    history = History(twins, world, seed, keys=7)
    twins.takes_cluster = lambda: history.rng.random() < 0.85
    history.play(steps=16)


@pytest.mark.slow
@pytest.mark.parametrize("draw", range(3))
@pytest.mark.parametrize("seed", seeds()[::3])
def test_drawn_strategies_edge_ids_and_secondary_identities(twins, seed, draw):
    rng = random.Random(f"cluster {seed} {draw}")
    rules = market.Rules.draw(rng)
    twins.write("graph.yaml", market.manifest_text(rules))
    sources = {name: [] for name in market.RESOURCES}
    for _ in range(8):
        for name, records in sources.items():
            for _ in range(rng.randrange(4) + (not records)):
                market.edit(records, name, rng)
            twins.write(f"{name}.jsonl", as_json_lines(records))
        mode = rng.choice(("load", "sync")) if rules.keyed else "load"
        names = sorted(rules.keyed if mode == "sync" else sources)
        flags = [word for name in names for word in ("--resource", name)]
        options = {"target": twins.target.url, "resources": names}
        is_ok = reknit.plan(twins.folder / twins.manifest, mode=mode, **options).ok
        twins.run(mode, *flags, "--max-delete", "100%", code=0 if is_ok else 3)


def test_only_the_change_reaches_the_committer_and_the_copy(town, cluster):
    assert passed_on(town.reports[-1]) == (41, 0)
    people(town, [*range(37), 99])
    town.run("load")
    assert passed_on(town.reports[-1]) == (1, 2)
    # Each layer has one row that is no owner's.
    assert [len(rows) - 1 for rows in cluster.layers.values()] == [41, 3]
    layers = list(cluster.layers)
    town.run("load")
    assert passed_on(town.reports[-1]) == (0, 0)
    assert list(cluster.layers) == layers
    assert not any(has_note(report, ANEW) for report in town.reports)


def test_the_ledger_rows_that_the_committer_reads_follow_the_change(town):
    rows_read = []
    for count in (300, 3000):
        people(town, range(count))
        town.run("load")
        town.run("load")
        people(town, [99, *range(1, count - 1)])
        town.run("load")
        rows_read.append(town.reports[-1]["work"]["ledger_rows_read"])
    assert rows_read[1] < 1.2 * rows_read[0]


def test_layers_that_outgrow_the_first_are_made_one(town, cluster):
    for turn, layers in enumerate((2, 3, 1, 2)):
        people(town, [100 + turn] * 15 + [*range(15, 40)])
        town.run("load")
        assert len(cluster.layers) == layers


def test_unchanged_records_that_lose_an_end_are_reported_where_they_are_now(town):
    people(town, range(40), towns=[{"id": "bergen"}])
    town.write("people.jsonl", "\n\n" + (town.folder / "people.jsonl").read_text())
    assert town.run("load", "--max-delete", "100%", code=3).outcomes["dangling"] == 40
    people(town, range(40))
    assert town.run("load").changes["edges"]["created"] == 40


def test_an_unchanged_record_brings_back_a_deleted_vertex(town):
    town.run("delete", "Town", "oslo")
    assert town.run("sync", "--resource", "people", code=3).outcomes == {"dangling": 40}
    describe(
        town,
        [{"name": "Person"}, {"name": "Town"}],
        [{"source": "Person", "target": "Town", "relation": "in"}],
        people=[{"vertex": "Person"}, {"vertex": "Town", "from": {"id": "town"}}],
    )
    town.run("load", "--max-delete", "100%")
    town.run("delete", "Town", "oslo")
    assert town.run("sync").changes["edges"]["created"] == 40


def test_a_reject_goes_when_its_owner_is_read_as_it_was_from_another_file(town):
    people(town, ["old", *range(1, 40)])
    town.run("sync", code=3)
    people(town, range(40))
    (town.folder / "people.jsonl").rename(town.folder / "people-2.jsonl")
    town.run("sync")
    assert town.twin.rejects() == []
    town.run("sync")
    assert passed_on(town.reports[-1]) == (0, 0)


def test_the_fields_that_events_may_leave_out_are_kept_current(twins):
    is_filled = {"module": "builtins", "foo": "bool", "input": "text", "output": "has_text"}
    describe(
        twins,
        [{"name": "Note", "properties": ["has_text"]}],
        notes=[{"transform": {"call": is_filled}}, {"vertex": "Note"}],
    )
    for text, passed in (("one", 1), ("two", 1), ("two", 0)):
        twins.write("notes.jsonl", as_json_lines([{"id": 1, "text": text}]))
        twins.run("load")
        assert passed_on(twins.reports[-1]) == (passed, 0)
    assert twins.reports[-1]["epoch"] == 1


def test_a_restored_ledger_that_reaches_the_same_epoch_has_another_copy(town):
    backup = town.folder / "backup"
    town.twin.run("backup", "-o", backup)
    restore_target = town.twin.target.back_up()
    people(town, [70, *range(1, 40)])
    epoch = town.run("load").report["epoch"]
    town.twin.run("restore", backup)
    restore_target()
    people(town, [80, *range(1, 40)])
    assert town.twin.run("load").report["epoch"] == epoch
    people(town, [70, *range(1, 40)])
    assert town.cluster_alone("load")["records"]["applied"] == 1
    town.check_equal()


def test_a_follower_moves_the_ledger_between_two_runs(town):
    event = {"op": "u", "after": {"id": 3, "age": 9, "town": "oslo"}, "source": {"table": "people"}}
    town.run("follow", "--events", town.write("events", json.dumps(event)))
    assert town.run("load").outcomes == {"applied": 1, "unchanged": 40}
    assert has_note(town.reports[-1], ANEW)


def test_no_other_writer_can_move_the_ledger_during_the_job(town, cluster):
    refusals = []
    cluster.after_cast = lambda rows: refusals.append(town.twin.run("load", code=5)) or rows
    town.run("load")
    assert len(refusals) == 1


def parts(project, *ways):
    steps = [{"vertex": "Part"}, {"vertex": "Maker", "from": {"id": "maker"}}]
    steps += [{"edge": {"source": "Part", "target": "Maker", "relation_field": "how"}}]
    edges = [{"source": "Part", "target": "Maker"}]
    describe(project, [{"name": "Part"}, {"name": "Maker"}], edges, parts=steps)
    records = [{"id": n, "maker": "m", "how": how} for n, how in enumerate(ways * 3)]
    project.write("parts.jsonl", as_json_lines(records))


def test_relations_that_records_name_get_their_ids_from_the_committer(twins, cluster):
    parts(twins, "made", "sold", "lent")
    for jobs in (2, 3):
        twins.run("load")
        assert cluster.jobs == jobs
    assert twins.twin.target.count_edges("sold") == 3


@pytest.mark.targets("falkordb")
def test_a_relation_that_the_target_cannot_hold_makes_its_record_invalid(project, cluster):
    parts(project, "made", "back`tick")
    report = cluster.run("load", str(project.folder / "graph.yaml"), {"target": project.target.url})
    assert (report["records"]["applied"], report["records"]["invalid"]) == (3, 3)
    assert project.run("load", code=3).changed_nothing


def test_warnings_of_the_cast_count_all_pieces(twins):
    number = {"module": "builtins", "foo": "int", "input": "size", "output": "size"}
    steps = [{"transform": {"call": number}}, {"vertex": "Box"}]
    describe(twins, [{"name": "Box", "properties": ["size"]}], boxes=steps)
    records = [{"id": n, "size": "1"} for n in range(20)]
    records += [{"id": f"b{n}", "size": "big"} for n in range(20)]
    twins.write("boxes.jsonl", as_json_lines(records))
    for _ in range(2):
        mixed, failed = twins.run("load").report["warnings"]
        assert "both as numbers and as text" in mixed
        assert failed.endswith("20 records, first at " + str(twins.folder / "boxes.jsonl:21"))


@pytest.mark.parametrize(
    ("ages", "flags", "said"),
    [
        (range(5), ["load"], "remove 35 of the 40 owners"),
        (["old", *range(1, 40)], ["load", "--max-rejects", "0"], "rejects 1 record"),
    ],
)
def test_the_guards_count_what_the_cluster_left_out(town, ages, flags, said):
    people(town, ages)
    with pytest.raises(reknit.GuardError, match=said):
        town.cluster_alone(*flags)
    town.check_equal()


def test_a_key_that_cannot_be_read_keeps_the_owners_that_were_not_seen(town):
    people(town, range(38))
    town.write("people-2.jsonl", '{"id":\n')
    with pytest.raises(reknit.GuardError, match=r"people-2\.jsonl has an invalid record"):
        town.cluster_alone("sync", "--prune")
    assert town.run("load", code=3).changed_nothing


def test_an_error_of_a_piece_is_that_of_a_local_run(town):
    town.write("people.csv", "number,age\n1,2\n")
    with pytest.raises(reknit.SourceError) as raised:
        town.cluster_alone("load")
    assert str(raised.value).splitlines()[0] in town.twin.run("load", code=4).stderr


def of_an_owner(rows):
    return next(row for row in sorted(rows) if row[0][:1] == b"\0")


@pytest.mark.parametrize("step", ["after_cast", "after_sieves"])
@pytest.mark.parametrize(
    "fault",
    [
        lambda rows: [row for row in rows if row != of_an_owner(rows)],
        lambda rows: [*rows, of_an_owner(rows)],
    ],
    ids=["lost", "doubled"],
)
def test_a_row_that_is_lost_or_doubled_fails_the_run(town, cluster, step, fault):
    people(town, [99, *range(1, 39)])
    setattr(cluster, step, fault)
    with pytest.raises(reknit.SourceError, match="lost or changed records"):
        town.cluster_alone("load")
    town.check_equal()


def test_a_job_that_hands_over_nothing_fails_the_run(town, cluster):
    cluster.after_sieves = lambda _: []
    with pytest.raises(reknit.SourceError, match="did not read the copy of the ledger whole"):
        town.cluster_alone("load")


@pytest.mark.parametrize("damage", ["a row", "the note"])
def test_a_damaged_copy_is_written_anew(town, cluster, damage):
    if damage == "a row":
        next(iter(cluster.layers.values())).pop()
    else:
        cluster.note = cluster.note[:-1]
    people(town, range(39), towns=[{"id": "oslo"}, {"id": "bergen"}])
    town.run("load")
    assert has_note(town.reports[-1], ANEW)


def test_a_copy_that_cannot_be_updated_costs_only_the_next_run(town, cluster):
    def refuse(note, layers):
        raise reknit.SourceError("the lake is full")

    cluster.keep = refuse
    people(town, [99, *range(1, 40)])
    assert "the lake is full" in town.cluster_alone("load")["warnings"][0]
    del cluster.keep
    people(town, range(40))
    assert town.cluster_alone("load")["records"]["applied"] == 1
    town.check_equal()


def test_an_executor_with_another_manifest_is_refused(town, cluster):
    compare = cluster.compare

    def with_an_edit(*arguments):
        cluster.manifest = cluster.manifest[0] + b"\n", cluster.manifest[1]
        return compare(*arguments)

    cluster.compare = with_an_edit
    with pytest.raises(reknit.ManifestError, match="another manifest"):
        town.cluster_alone("load")


def test_versions_with_no_key_are_read_by_the_driver_and_refused_in_a_frame(twins, cluster):
    price = {"name": "Price", "properties": ["close"], "update_strategy": "version"}
    describe(twins, [price], prices=[{"vertex": "Price"}])
    twins.write("prices.jsonl", as_json_lines([{"id": 1, "close": 2}] * 2))
    assert twins.run("load").changes["vertices"]["created"] == 2
    assert cluster.jobs == 0
    cluster.frames = ["prices"]
    with pytest.raises(reknit.ManifestError, match="give that type a `version_key`"):
        twins.cluster_alone("load")
