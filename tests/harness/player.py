"""Plays a scenario's steps. A step `verb` is the method `step_verb`."""

import gzip
import json
import re
import shlex
import shutil
import subprocess
from fnmatch import fnmatchcase
from functools import reduce
from pathlib import PurePath

import yaml

from harness.graph import Graph, read_value, show_element, show_vertex
from harness.program import WITHOUT_TARGET, WRITERS
from harness.targets import Vertex

COMMANDS = (*WRITERS, *WITHOUT_TARGET, "dump", "rejects", "verify")
SECTIONS = ("vertices", "edges", "resources", "connectors")
MANIFEST = """\
schema:
  metadata: {{name: scenario}}
  graph:
    vertex_config:
      vertices:{vertices}
    edge_config:
      edges:{edges}
ingestion_model:
  resources:{resources}
bindings:
  connectors:{connectors}
"""


def build_manifest(sections):
    names = re.findall(r"^- \{?name: (\w+)", "\n".join(sections["resources"]), re.MULTILINE)
    by_name = [f"- {{regex: '^{name}[.-]', resource_name: {name}}}" for name in names]
    filled = {"edges": [], "connectors": by_name} | sections
    return MANIFEST.format_map(
        {
            name: "".join(f"\n        {line}" for line in lines) or " []"
            for name, lines in filled.items()
        }
    )


def compress(name, content):
    if name.lower().endswith(".gz"):
        return gzip.compress(content)
    if name.lower().endswith(".zst"):
        return subprocess.run(["zstd", "-c"], input=content, capture_output=True, check=True).stdout
    return content


def read_vertex(text):
    vertex_type, key = re.fullmatch(r"(\w+)\((.*)\)", text).groups()
    return Vertex(vertex_type, read_value(key))


def read_pairs(text):
    pairs = (word.split("=", 1) for word in text.split())
    return {name: read_value(value) for name, value in pairs}


def read_event(line):
    if not (short := re.fullmatch(r"([crudt]) ([\w.]+) ?(.*)", line)):
        return line
    op, table, rest = short.groups()
    schema, _, table = table.rpartition(".")
    event = yaml.safe_load(f"{{{rest}}}")
    source = event.get("source", {}) | {"table": table} | ({"schema": schema} if schema else {})
    return json.dumps({"before": None, "after": None} | event | {"op": op, "source": source})


def without_version_ids(lines):
    return sorted(re.sub(r',"?[0-9a-f]{32}"?\)', ",*)", line) for line in lines)


def show_reject(reject):
    subject = show_vertex(reject["missing"]) if "missing" in reject else reject.get("field")
    return f"{reject['outcome']} {PurePath(reject['position']).name} {subject or ''}".strip()


class Player:
    def __init__(self, project):
        self.project = project
        self.target = project.target
        self.sections = {}
        self.manifest = ""
        self.is_lifted = False
        self.is_saved = False
        self.result = None
        self.epochs = []
        self.checkpoint_before = None
        self.restore = None
        # The graph after the last run; None once anything but a run may have changed the dump.
        self.known = Graph()

    def play(self, case):
        for step in case.steps:
            try:
                if step.verb in COMMANDS:
                    self.run(step)
                elif step.verb in SECTIONS:
                    self.sections[step.verb] = step.lines
                    if "resources" in self.sections:
                        self.set_manifest(build_manifest(self.sections))
                else:
                    getattr(self, f"step_{step.verb}")(step)
            except Exception as error:
                error.add_note(f"at {step.where}: {step.verb} {step.argument}")
                raise

    def set_manifest(self, text):
        self.manifest = text
        self.is_saved = False
        if self.epochs:
            self.known = None

    def save_manifest(self):
        if not self.is_saved:
            self.project.write("graph.yaml", self.manifest)
            if self.is_lifted:
                self.project.lift()
            self.is_saved = True

    def run(self, step):
        flags, _, code = step.argument.partition("=>")
        self.save_manifest()
        if step.verb == "follow" and step.lines:
            name = f"events{len(self.epochs) + 1}.jsonl"
            self.project.write(name, "".join(f"{read_event(line)}\n" for line in step.lines))
            flags += f" --events {name}"
        if self.epochs and self.known is not None:
            self.checkpoint_before = self.target.checkpoint()
        else:
            self.checkpoint_before = None
        self.result = self.project.run(step.verb, *shlex.split(flags), code=int(code or 0))
        if self.result.report:
            self.epochs.append(self.result.report["epoch"])
            before, self.known = self.known, self.project.graph()
            is_whole = "--rebuild" not in flags and not self.result.report["unapplied"]
            if before is not None and is_whole:
                lists = "".join(re.findall(r"\bidentities: \[.*?\]|, id: \w+", self.manifest))
                identities = set(re.findall(r"\w+", lists))
                assert self.result.changes == before.changes_to(self.known, identities)
        elif step.verb in WRITERS:
            if self.checkpoint_before is not None:
                assert self.project.graph() == self.known, "a refused run changed the graph"
        elif "--retry" in flags or "--repair" in flags:
            self.known = None

    def graph(self):
        return self.project.graph() if self.known is None else self.known

    # Setting the scene.

    def step_manifest(self, step):
        self.set_manifest("\n".join(step.lines) + "\n")

    def step_edit(self, step):
        old, _, new = (text.strip() for text in step.argument.partition("=>"))
        assert self.manifest.count(old) == 1, f"the manifest must hold {old!r} exactly once"
        self.set_manifest(self.manifest.replace(old, new))

    def step_lifted(self, _step):
        self.is_lifted = True
        self.is_saved = False

    def step_write(self, step):
        content = "".join(f"{line}\n" for line in step.lines).encode()
        self.project.write(step.argument, compress(step.argument, content))

    def step_bytes(self, step):
        content = "".join(step.lines).encode().decode("unicode_escape").encode("latin-1")
        self.project.write(step.argument, content)

    def step_remove(self, step):
        path = self.project.folder / step.argument
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink()

    def step_copy(self, step):
        shutil.copytree(*(self.project.folder / name for name in step.argument.split()))

    def step_outsider(self, step):
        match step.argument.split():
            case ["sets", vertex, pair]:
                for name, value in read_pairs(pair).items():
                    self.target.set_property(read_vertex(vertex), name, value)
            case ["adds", vertex]:
                self.target.add_vertex(read_vertex(vertex))
            case ["adds", source, relation, target]:
                self.target.add_edge(read_vertex(source), relation, read_vertex(target))
            case ["removes", vertex]:
                self.target.remove_vertex(read_vertex(vertex))
            case ["removes", source, relation, target]:
                self.target.remove_edge(read_vertex(source), relation, read_vertex(target))
            case ["requires", "unique", vertex_type, name]:
                self.target.require_unique(vertex_type, name)
            case ["backs", "up"]:
                self.restore = self.target.back_up()
            case ["restores"]:
                self.restore()
            case ["drops", "the", "checkpoint"]:
                self.target.drop_checkpoint()
            case ["wipes"]:
                self.target.wipe()
            case _:
                raise ValueError("tests/README.md lists what an outsider can do")
        self.known = None

    # Expectations.

    def step_says(self, step):
        for text in step.lines:
            assert text in self.result.stderr + self.result.stdout

    def step_hides(self, step):
        for text in step.lines:
            assert text not in self.result.stderr + self.result.stdout

    def step_prints(self, step):
        assert self.result.stdout == "".join(f"{line}\n" for line in step.lines)

    def step_warns(self, step):
        remarks = str(self.result.report["warnings"] + self.result.report["notes"])
        for text in step.lines:
            assert text in remarks

    def step_records(self, step):
        assert self.result.outcomes == read_pairs(step.argument)

    def step_report(self, step):
        for path, value in read_pairs(step.argument).items():
            assert reduce(dict.get, path.split("."), self.result.report) == value, path

    def step_untouched(self, _step):
        assert self.result.changed_nothing
        assert self.epochs[-1] == self.epochs[-2]
        if self.checkpoint_before is not None:
            assert self.target.checkpoint() == self.checkpoint_before

    def step_graph(self, step):
        assert without_version_ids(self.graph().lines()) == sorted(step.lines)

    def step_links(self, step):
        assert without_version_ids(map(show_element, self.graph().edges)) == sorted(step.lines)

    def step_has(self, step):
        lines = without_version_ids(self.graph().lines())
        for line in step.lines:
            assert line in lines

    def step_count(self, step):
        for name, count in read_pairs(step.argument).items():
            is_vertex_type = name[0].isupper()
            counter = self.target.count_vertices if is_vertex_type else self.target.count_edges
            assert counter(name) == count, name

    def step_hashed(self, step):
        vertex_type, *keys = step.argument.split()
        assert set(self.target.values(vertex_type, "sync_hash")) == set(map(read_value, keys))

    def step_listed(self, step):
        listed = sorted(map(show_reject, self.project.rejects()))
        assert len(listed) == len(step.lines), listed
        for line, pattern in zip(listed, sorted(step.lines), strict=True):
            assert fnmatchcase(line, pattern), listed
