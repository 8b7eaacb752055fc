"""A dump, in the short notation that scenarios and failure messages use."""

import json
import re
from dataclasses import dataclass, field


def show_value(value):
    """JSON, except that a plain word needs no quotes."""
    is_word = isinstance(value, str) and re.fullmatch(r"[^\W\d][\w.-]*", value)
    if is_word and value not in ("true", "false", "null"):
        return value
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def read_value(text):
    try:
        return json.loads(text)
    except json.JSONDecodeError:
        return text


def show_vertex(vertex):
    key = ",".join(show_value(value) for _, value in sorted(vertex["key"].items()))
    return f"{vertex['vertex']}({key})"


def show_element(element):
    if "edge" in element:
        words = [show_vertex(element["source"]), element["edge"], show_vertex(element["target"])]
    else:
        words = [show_vertex(element)]
    for name, value in sorted(element["properties"].items()):
        words.append(f"{name}={show_value(value)}")
    return " ".join(words)


@dataclass
class Graph:
    vertices: list = field(default_factory=list)
    edges: list = field(default_factory=list)

    @classmethod
    def from_dump(cls, dump):
        """Parses a dump, and checks the order that makes equal graphs equal bytes."""
        lines = dump.split("\n")
        assert lines.pop() == ""
        vertices = [line for line in lines if line.startswith('{"vertex":')]
        edges = [line for line in lines if line.startswith('{"edge":')]
        assert lines == sorted(set(vertices), key=str.encode) + sorted(set(edges), key=str.encode)
        graph = cls([json.loads(line) for line in vertices], [json.loads(line) for line in edges])
        for element in graph.vertices + graph.edges:
            assert list(element["properties"]) == sorted(element["properties"])
        present = {show_vertex(vertex) for vertex in graph.vertices}
        for edge in graph.edges:
            assert {show_vertex(edge["source"]), show_vertex(edge["target"])} <= present
        return graph

    def lines(self):
        return sorted(show_element(element) for element in self.vertices + self.edges)

    def changes_to(self, later, identities):
        """The counts that a report must give for the step from this graph to `later`.

        `identities` names the properties that tell parallel edges apart.
        """

        def by_identity(elements):
            found = {}
            for element in elements:
                properties = element["properties"]
                kept = {name: properties[name] for name in identities if name in properties}
                found[show_element(element | {"properties": kept})] = properties
            return found

        changes = {}
        for kind in ("vertices", "edges"):
            old, new = by_identity(getattr(self, kind)), by_identity(getattr(later, kind))
            changes[kind] = {
                "created": len(new.keys() - old.keys()),
                "updated": sum(old[name] != new[name] for name in old.keys() & new.keys()),
                "deleted": len(old.keys() - new.keys()),
            }
        return changes
