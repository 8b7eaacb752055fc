"""Reads a change feed, and makes the graph from it."""

import json

from harness.graph import show_element

FEED = ("--changes", "feed.jsonl")


def read_feed(project, name="feed.jsonl"):
    return [json.loads(line) for line in (project.folder / name).read_text().splitlines()]


def replay(changes):
    """Fails on a change that is repeated, is out of order, or changes nothing."""
    graph = {}
    for change in changes:
        name = show_element(change | {"properties": {}})
        assert (name in graph) == (change["change"] != "created"), change
        for end in ("source", "target") if "edge" in change else ():
            assert show_element(change[end] | {"properties": {}}) in graph, change
        if change["change"] == "deleted":
            del graph[name]
        else:
            assert graph.get(name) != show_element(change)
            graph[name] = show_element(change)
    return sorted(graph.values())
