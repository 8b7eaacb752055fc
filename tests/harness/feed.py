"""Reads a change feed, and makes the graph from it."""

import json

from harness.graph import show_element

FEED = ("--changes", "feed.jsonl")


def read_feed(project, name="feed.jsonl"):
    return [json.loads(line) for line in (project.folder / name).read_text().splitlines()]


def replay(changes, identities=()):
    """Fails on a change that is repeated, is out of order, or changes nothing.

    `identities` names the properties that tell parallel edges apart.
    """
    graph = {}
    for change in changes:
        kept = {name: value for name, value in change["properties"].items() if name in identities}
        name = show_element(change | {"properties": kept})
        assert (name in graph) == (change["change"] != "created"), change
        for end in ("source", "target") if "edge" in change else ():
            assert show_element(change[end] | {"properties": {}}) in graph, change
        if change["change"] == "deleted":
            del graph[name]
        else:
            assert graph.get(name) != show_element(change)
            graph[name] = show_element(change)
    return sorted(graph.values())
