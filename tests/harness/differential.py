"""Plays the cases of graflo_cases/ through GraFlo and through Reknit."""

import json
import re
import subprocess
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from bench import peer
from harness.graph import show_value
from harness.program import environment
from servers import HOST

UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


@dataclass
class Case:
    """One entry of a file of cases; tests/README.md explains the fields."""

    case: str
    records: dict
    later: dict | None = None
    manifest: dict | None = None
    vertices: list = field(default_factory=list)
    edges: list = field(default_factory=list)
    resources: list = field(default_factory=list)
    vertex_config: dict = field(default_factory=dict)
    edge_config: dict = field(default_factory=dict)
    db_profile: dict = field(default_factory=dict)
    ingestion_model: dict = field(default_factory=dict)
    encoding: str = "utf-8"
    indexes: bool = False
    rejects: bool = False
    warns: str = ""
    departure: str | None = None
    graflo: list | None = None
    reknit: list | None = None

    @property
    def names_its_graph(self):
        return "target_namespace" in self.db_profile

    @property
    def document(self):
        graph = {
            "vertex_config": {"vertices": self.vertices, **self.vertex_config},
            "edge_config": {"edges": self.edges, **self.edge_config},
        }
        blocks = self.manifest or {
            "schema": {"metadata": {"name": "g"}, "graph": graph, "db_profile": self.db_profile},
            "ingestion_model": {"resources": self.resources, **self.ingestion_model},
        }
        connectors = [{"regex": rf"^{name}\.", "resource_name": name} for name in self.records]
        return blocks | {"bindings": {"connectors": connectors}}

    def runs(self, project):
        """Writes the files of each run in turn, and yields whether it is the first."""
        project.write(project.manifest, yaml.safe_dump(self.document, sort_keys=False))
        for sources in filter(None, [self.records, self.later]):
            for name, records in sources.items():
                if isinstance(records, str):
                    project.write(f"{name}.csv", records.encode(self.encoding))
                else:
                    project.write(f"{name}.jsonl", "".join(json.dumps(r) + "\n" for r in records))
            yield sources is self.records


def read_cases(folder):
    cases = {}
    for path in sorted(folder.glob("*.yaml")):
        for entry in yaml.load(path.read_text(encoding="utf-8"), yaml.CSafeLoader):
            name = f"{path.stem}/{entry['case']}"
            assert name not in cases, f"two cases are named {name}"
            cases[name] = Case(**entry)
    return cases


class GraFlo(AbstractContextManager):
    def __init__(self, server):
        self.server = server
        self.process = subprocess.Popen(
            [peer.PYTHON, "-P", Path(__file__).with_name("graflo_worker.py")],
            env=environment(TZ="UTC"),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def __exit__(self, *exception):
        self.process.kill()
        self.process.communicate()

    def ingest(self, case, folder, is_first):
        """Returns the error that stopped the run, if one did."""
        config = {
            "db_type": "falkordb",
            "uri": f"redis://{HOST}:{self.server.port}",
            "database": None if case.names_its_graph else self.server.default_path,
        }
        request = {"folder": str(folder), "config": config, "is_first": is_first}
        print(json.dumps(request), file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())


def read_graph(target, case):
    """Lines such as `A(a=1) to B(b=x) w=2`, sorted. A UUID that no record gave shows as `?`."""
    given = json.dumps([case.records, case.later]).lower()

    def show(properties):
        text = " ".join(f"{name}={show_value(properties[name])}" for name in sorted(properties))
        return re.sub(
            f'"?({UUID.pattern})"?', lambda found: found[1] if found[1] in given else "?", text
        )

    def show_node(node):
        return f"{':'.join(node.labels)}({show(node.properties)})"

    lines = [show_node(node) for (node,) in target.query("MATCH (n) WHERE NOT n:_Reknit RETURN n")]
    for start, edge, end in target.query("MATCH (a)-[e]->(b) RETURN a, e, b"):
        words = [show_node(start), edge.relation, show_node(end), show(edge.properties)]
        lines.append(" ".join(words).rstrip())
    if case.indexes:
        for label, names in target.query("CALL db.indexes() YIELD label, properties"):
            lines += [f"index {label}.{name}" for name in names if label != "_Reknit"]
    return sorted(lines)
