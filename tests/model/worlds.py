"""The manifests of the model test, as data that both Reknit and the model can be given.

Every vertex type is keyed by `id`. A record is one top-level vertex and lists of linked ones.
No two types share a property name, so a field can only mean one thing.
"""

import json
from dataclasses import dataclass

# A vertex type's key type and its properties.
VERTICES = {
    "Work": ("INT", {"title": "STRING", "year": "INT"}),
    "Author": ("STRING", {"name": "STRING", "born": "INT"}),
    "Topic": ("STRING", {"label": "STRING", "level": "INT"}),
    "Place": ("INT", {"town": "STRING", "size": "INT"}),
}


@dataclass(frozen=True)
class EdgeType:
    source: str
    target: str
    properties: dict
    identity: tuple = ()


EDGES = {
    "about": EdgeType("Work", "Topic", {"weight": "INT", "note": "STRING"}),
    "cites": EdgeType("Work", "Work", {}),
    "wrote": EdgeType("Author", "Work", {"part": "STRING", "pages": "INT"}, ("part",)),
    "lives": EdgeType("Author", "Place", {"since": "INT"}),
    "studied": EdgeType("Topic", "Place", {"work": "INT"}, ("work",)),
}
IDENTITIES = {name for edge in EDGES.values() for name in edge.identity}


@dataclass(frozen=True)
class Link:
    """A list under the field `relation`, whose items are the other ends of that relation."""

    relation: str
    lookup_only: bool = False
    on_missing: str | None = None
    has_properties: bool = False  # Whether items give properties of their vertex.
    has_place: bool = False  # Whether items name a Place, for a `studied` edge with an owner field.

    def far_type(self, own_type):
        edge = EDGES[self.relation]
        return edge.target if edge.source == own_type else edge.source

    def is_outgoing(self, own_type):
        return EDGES[self.relation].source == own_type


@dataclass(frozen=True)
class Resource:
    name: str
    vertex: str
    links: tuple = ()
    owns: bool = False
    key: str | None = None  # `id`, or `batch` for owners that cut across vertices.
    is_ordered: bool = False

    @property
    def has_owners(self):
        return self.owns or self.key is not None


WORLDS = {
    "exclusive": (
        Resource(
            "works",
            "Work",
            (Link("about", has_place=True), Link("cites"), Link("wrote", on_missing="defer")),
            owns=True,
        ),
        Resource("authors", "Author", (Link("lives", lookup_only=True),), owns=True),
        Resource("places", "Place", owns=True),
    ),
    "general": (
        Resource(
            "works",
            "Work",
            (Link("about", has_properties=True), Link("wrote", lookup_only=True)),
            key="id",
        ),
        Resource(
            "edits",
            "Work",
            (Link("about", lookup_only=True), Link("cites", lookup_only=True, on_missing="create")),
            key="batch",
            is_ordered=True,
        ),
        Resource(
            "authors",
            "Author",
            (Link("wrote", lookup_only=True, on_missing="create"),),
            key="batch",
        ),
    ),
    "ownerless": (
        Resource("works", "Work", (Link("about", has_properties=True), Link("wrote", True))),
        Resource("authors", "Author", (Link("lives", has_properties=True), Link("wrote", True))),
        Resource("topics", "Topic", (Link("about", lookup_only=True, on_missing="create"),)),
    ),
    "mixed": (
        Resource("places", "Place", (Link("lives", lookup_only=True),)),
        Resource(
            "works",
            "Work",
            (Link("about", has_properties=True), Link("cites", on_missing="defer"), Link("wrote")),
            owns=True,
        ),
        Resource(
            "authors", "Author", (Link("lives", has_properties=True),), key="id", is_ordered=True
        ),
        Resource("topics", "Topic", key="batch"),
    ),
}


def typed(properties):
    return [{"name": name, "type": kind} for name, kind in properties.items()]


def edge_name(relation):
    edge = EDGES[relation]
    return {"source": edge.source, "target": edge.target, "relation": relation}


def describe_resource(resource):
    pipeline = [{"vertex": resource.vertex}]
    owned_edges = []
    for link in resource.links:
        steps = [{"vertex": link.far_type(resource.vertex), "lookup_only": link.lookup_only}]
        if link.has_place:
            steps += [{"vertex": "Place", "from": {"id": "place"}}, {"edge": edge_name("studied")}]
            owned_edges.append(edge_name("studied") | {"owner_field": "work"})
        near, far = ("source", "target")[:: 1 if link.is_outgoing(resource.vertex) else -1]
        edge = edge_name(link.relation) | {f"match_{far}": link.relation}
        if any(other.relation == "cites" for other in resource.links):
            edge[f"exclude_{near}"] = "cites"
        if link.on_missing:
            edge["on_missing_endpoint"] = link.on_missing
        pipeline += [{"key": link.relation, "apply": steps}, {"edge": edge}]
        owned_edges.append(edge_name(link.relation))
    described = {"name": resource.name, "infer_edges": False, "pipeline": pipeline}
    if resource.owns:
        described["sync"] = {"owns": resource.vertex, "edges": owned_edges}
    elif resource.key:
        described["sync"] = {"key": [resource.key]}
    if resource.is_ordered:
        described["order_by"] = "stamp"
    return described


def manifest_text(resources):
    vertices = [
        {"name": name, "properties": typed({"id": key_type} | properties), "identity": ["id"]}
        for name, (key_type, properties) in VERTICES.items()
    ]
    edges = [
        edge_name(relation)
        | {"properties": typed(edge.properties)}
        | ({"identities": [["source", "target", *edge.identity]]} if edge.identity else {})
        for relation, edge in EDGES.items()
    ]
    connectors = [
        {"regex": f"^{resource.name}[.]jsonl$", "resource_name": resource.name}
        for resource in resources
    ]
    graph = {"vertex_config": {"vertices": vertices}, "edge_config": {"edges": edges}}
    manifest = {
        "schema": {"metadata": {"name": "model"}, "graph": graph},
        "ingestion_model": {"resources": [describe_resource(each) for each in resources]},
        "bindings": {"connectors": connectors},
    }
    return json.dumps(manifest, indent=2)
