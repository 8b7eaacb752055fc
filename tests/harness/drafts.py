"""Runs `infer`, and then the command that it prints."""

import json
import shlex
from collections import Counter

from harness.graph import Graph
from harness.program import check_accounts, reknit


class Draft:
    """A manifest that was drafted into the folder. Its graph is the default one."""

    def __init__(self, folder, *words, manifest="graph.yaml", **variables):
        folder.mkdir(exist_ok=True)
        self.folder, self.manifest, self.variables = folder, manifest, variables
        result = reknit("infer", *words, "-o", manifest, "--json", cwd=folder, **variables)
        self.said = result.stderr
        self.text = (folder / manifest).read_text()
        printed = json.loads(result.stdout)
        self.resources = {resource["name"]: resource for resource in printed["resources"]}
        assert self.said.endswith(f"run:\n  {printed['next_command']}\n")
        self.program, *self.command = shlex.split(printed["next_command"])

    def load(self, *flags, code=0, **variables):
        """Nothing in a draft may earn a warning."""
        words = [*self.command, "--json", *flags]
        variables = self.variables | variables
        result = reknit(*words, cwd=self.folder, program=self.program, code=code, **variables)
        result.report = json.loads(result.stdout)
        check_accounts(result.report)
        assert result.report["warnings"] == []
        return result

    def graph(self, *flags):
        return Graph.from_dump(reknit("dump", self.manifest, *flags, cwd=self.folder).stdout)

    def keys(self):
        return {name: resource["key"] for name, resource in self.resources.items()}

    def edges(self):
        return sorted(edge for resource in self.resources.values() for edge in resource["edges"])


def counts(graph):
    """By vertex type, and by source type, relation and target type."""
    return Counter(vertex["vertex"] for vertex in graph.vertices) + Counter(
        (edge["source"]["vertex"], edge["edge"], edge["target"]["vertex"]) for edge in graph.edges
    )


def links(graph):
    """The edges, as Graph.lines() writes them."""
    return Graph(edges=graph.edges).lines()
