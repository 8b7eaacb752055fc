"""After each step of a random history, the graph equals a naive rebuild.

REKNIT_MODEL_SEEDS=50 runs the first 50 seeds, and REKNIT_MODEL_SEEDS=7..7 replays one.
"""

import json
import os
import random
import shutil

import pytest

from harness.graph import Graph
from model import market
from model.naive import Model
from model.naive_market import Market, facts_of
from model.sources import Sources, as_json_lines
from model.worlds import IDENTITIES, WORLDS, manifest_text

pytestmark = pytest.mark.slow


def seeds():
    first, _, last = os.environ.get("REKNIT_MODEL_SEEDS", "3").rpartition("..")
    return range(int(first or 1), int(last) + 1)


class History:
    def __init__(self, project, world, seed, keys):
        print(f"world {world}, seed {seed}, in {project.folder}")
        self.project = project
        self.resources = WORLDS[world]
        self.rng = random.Random(f"{world} {seed}")
        self.sources = Sources(self.resources, self.rng, keys)
        self.model = Model(self.resources)
        self.graph = Graph()
        self.always = []
        self.last_write = None
        project.write("graph.yaml", manifest_text(self.resources))
        project.lift()

    def play(self, steps):
        for step in range(steps):
            action = self.rng.choices((self.write, self.repeat, self.delete), (8, 1, 1))[0]
            result = action() if self.graph.vertices else self.write()
            before, self.graph = self.graph, self.project.graph()
            assert set(self.graph.lines()) == set(self.model.graph().lines()), f"after step {step}"
            assert result.changes == before.changes_to(self.graph, IDENTITIES), f"in step {step}"

    def run(self, command, *flags, code=0):
        print(command, *flags)
        return self.project.run(command, *flags, *self.always, code=code)

    def can_sync(self, resource):
        gives_properties = any(link.has_properties for link in resource.links)
        return resource.has_owners and not (resource.owns and gives_properties)

    def write(self):
        syncable = [resource for resource in self.resources if self.can_sync(resource)]
        modes = ["load", "load", "upsert"] + (["sync", "sync", "sync --prune"] if syncable else [])
        mode, *flags = self.rng.choice(modes).split()
        prunes = mode == "load" or "--prune" in flags
        chosen = syncable if mode == "sync" else list(self.resources)
        if self.rng.random() < 0.4:
            chosen = self.rng.sample(chosen, self.rng.randint(1, len(chosen)))

        inputs = {}
        for resource in chosen:
            for _ in range(self.rng.randrange(self.sources.keys // 2 + 1)):
                self.sources.edit(resource)
            is_delta = self.rng.random() < (0.1 if prunes else 0.5)
            inputs[resource.name] = self.sources.export(resource, is_delta, "--prune" not in flags)
            file = f"delta-{resource.name}.jsonl" if is_delta else f"{resource.name}.jsonl"
            self.project.write(file, as_json_lines(inputs[resource.name]))
            if is_delta:
                flags += ["--input", f"{resource.name}={file}"]
            if len(chosen) < len(self.resources):
                flags += ["--resource", resource.name]
        flags += ["--max-delete", "100%", "--threads", self.rng.choice((1, 2, 5))]
        if not self.always and self.rng.random() < 0.3:
            flags += ["--memory-limit", "1MiB"]
        self.last_write = (mode, flags, inputs, prunes)
        return self.repeat()

    def repeat(self):
        mode, flags, inputs, prunes = self.last_write
        expected = self.model.write(mode, inputs, prunes)
        result = self.run(mode, *flags, code=3 if expected["invalid"] else 0)
        records = result.report["records"]
        assert records["read"] == sum(map(len, inputs.values()))
        for outcome in ("invalid", "held", "deferred"):
            assert records[outcome] == expected[outcome], outcome
        return result

    def delete(self):
        vertex = self.rng.choice(self.graph.vertices)
        self.model.delete((vertex["vertex"], vertex["key"]["id"]))
        self.project.write("keys.jsonl", as_json_lines([vertex["key"]]))
        return self.run("delete", vertex["vertex"], "--keys", "keys.jsonl")


@pytest.mark.parametrize("seed", seeds())
@pytest.mark.parametrize("world", WORLDS)
def test_few_keys_that_often_collide(project, world, seed):
    History(project, world, seed, keys=7).play(steps=20)


@pytest.mark.parametrize("seed", seeds()[::3])
@pytest.mark.parametrize("world", WORLDS)
def test_more_records_than_fit_in_memory(project, world, seed):
    history = History(project, world, seed, keys=1500)
    history.always = ["--memory-limit", "1MiB"]
    history.play(steps=4)


@pytest.mark.parametrize("seed", seeds()[::3])
@pytest.mark.parametrize("world", WORLDS)
def test_a_restored_or_wiped_target_and_a_lost_ledger_are_made_good(project, world, seed):
    history = History(project, world, seed, keys=7)
    history.play(steps=3)
    restore = project.target.back_up()
    history.play(steps=4)
    project.run("verify")
    for lose in (restore, project.target.wipe):
        lose()
        project.run("verify", "--repair")
        assert project.graph() == history.graph

    shutil.rmtree(project.folder / ".reknit")
    sources, inputs = history.sources, {}
    sources.spoil = lambda *_: None  # An invalid record would keep what was adopted.
    for resource in history.resources:
        for _ in range(3):
            sources.edit(resource)
        inputs[resource.name] = sources.export(resource, False, False)
        project.write(f"{resource.name}.jsonl", as_json_lines(inputs[resource.name]))
    project.run("load", "--take-over", "--max-delete", "100%")
    fresh = Model(history.resources)
    fresh.write("load", inputs, True)
    assert project.graph().lines() == fresh.graph().lines()


@pytest.mark.parametrize("draw", range(3))
@pytest.mark.parametrize("seed", seeds())
def test_drawn_strategies_edge_ids_and_secondary_identities(project, seed, draw):
    rng = random.Random(f"market {seed} {draw}")
    rules = market.Rules.draw(rng)
    print(rules, project.folder)
    project.write("graph.yaml", market.manifest_text(rules))
    model, graph = Market(rules), Graph()
    sources = {name: [] for name in market.RESOURCES}
    for step in range(15):
        mode = rng.choice(("load", "upsert", "sync") if rules.keyed else ("load", "upsert"))
        names = [name for name in sources if mode != "sync" or name in rules.keyed]
        inputs = {}
        for name in [name for name in names if rng.random() < 0.7] or names:
            for _ in range(rng.randrange(5)):
                market.edit(sources[name], name, rng)
            inputs[name] = [row for row in sources[name] if mode == "load" or rng.random() < 0.7]
            project.write(f"{name}.jsonl", as_json_lines(inputs[name]))
        flags = [word for name in inputs for word in ("--resource", name)]
        flags += ["--max-delete", "100%"]
        print(mode, inputs)

        expected = model.write(mode, inputs, prunes=mode == "load")
        code = 3 if expected["conflict"] or expected["dangling"] else 0
        plan = rng.random() < 0.2 and project.run(
            "plan", "--mode", mode, "--json", *flags, code=code
        )
        result = project.run(mode, *flags, code=code)
        before, graph = graph, project.graph()
        assert facts_of(graph) == model.facts(), f"after step {step}"
        assert result.changes == before.changes_to(graph, {"ref"})
        for outcome in ("conflict", "dangling"):
            assert result.report["records"][outcome] == expected[outcome], outcome
        if plan:
            for part in ("records", "vertices", "edges"):
                assert json.loads(plan.stdout)[part] == result.report[part]
    project.run("verify")
