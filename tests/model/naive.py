"""The rules, written the slow and obvious way: keep every claim, and rebuild from all of them."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from harness.graph import Graph
from model.worlds import EDGES, VERTICES

BAD_NUMBER = "many"
UNREADABLE = None  # Stands for a line that is not JSON.


@dataclass
class Claim:
    """What a record says of a vertex `(type, id)` or an edge `(relation, source, target, ids)`."""

    element: tuple
    properties: dict
    declares: bool = False
    creates: tuple = ()
    waits_for: tuple = ()
    rank: tuple = ()

    @property
    def is_vertex(self):
        return self.element[0] in VERTICES

    @property
    def names(self):
        return (self.element,) if self.is_vertex else self.element[1:3]

    @property
    def is_bad(self):
        return BAD_NUMBER in self.properties.values()


def given(record, names):
    return {name: record[name] for name in names if record.get(name) is not None}


def edge_claim(relation, source, target, fields, waits_for=()):
    properties = given(fields, EDGES[relation].properties)
    identity = tuple(properties.get(name) for name in EDGES[relation].identity)
    creates = tuple(end for end in (source, target) if end not in waits_for)
    return Claim((relation, source, target, identity), properties, False, creates, waits_for)


def declaration(vertex, fields):
    return Claim(vertex, given(fields, VERTICES[vertex[0]][1]), declares=True)


class Model:
    def __init__(self, resources):
        self.resources = resources
        self.owned_types = {resource.vertex for resource in resources if resource.owns}
        self.claims = {resource.name: {} for resource in resources}  # By resource, then by owner.
        self.deleted = set()
        self.upserts = 0

    def cast(self, resource, record):
        own = (resource.vertex, record["id"])
        claims = [declaration(own, record)]
        for link in resource.links:
            for item in record.get(link.relation, []):
                far = (link.far_type(resource.vertex), item["id"])
                declared = declaration(far, item)
                declares = not link.lookup_only
                if resource.owns:
                    declares &= bool(declared.properties) and far[0] not in self.owned_types
                if declares:
                    claims.append(declared)
                waits = link.on_missing == "defer" or (link.lookup_only and not link.on_missing)
                ends = (own, far) if link.is_outgoing(resource.vertex) else (far, own)
                claims.append(edge_claim(link.relation, *ends, item, (far,) if waits else ()))
                if item.get("place") is not None:
                    place = ("Place", item["place"])
                    claims.append(edge_claim("studied", far, place, {"work": record["id"]}))
        return claims

    def write(self, mode, inputs, prunes):
        """Takes each resource's records, and returns the counts of all but the plain outcomes."""
        self.upserts += mode == "upsert"
        outcomes = Counter()
        accepted = []
        for place, resource in enumerate(self.resources):
            if resource.name in inputs:
                rank = (self.upserts if mode == "upsert" else 0, place)
                accepted += self.admit(resource, inputs[resource.name], rank, prunes, outcomes)
        declared = self.declared()
        outcomes["deferred"] = sum(
            any(end not in declared for claim in claims for end in claim.waits_for)
            for claims in accepted
        )
        return outcomes

    def admit(self, resource, records, rank, prunes, outcomes):
        """Stores what may be stored, and returns the claims of each record that was accepted."""

        def owner_of(record, claim):
            return record[resource.key or "id"] if resource.has_owners else claim.element

        readable = [record for record in records if record is not UNREADABLE]
        cast = [(record, self.cast(resource, record)) for record in readable]
        seen = {owner_of(record, claim) for record, claims in cast for claim in claims}
        held = {
            owner_of(record, claim) for record, claims in cast for claim in claims if claim.is_bad
        }
        outcomes["invalid"] += len(records) - len(readable)

        fresh = defaultdict(list)
        accepted = []
        for line, (record, claims) in enumerate(cast):
            if any(claim.is_bad for claim in claims):
                outcomes["invalid"] += 1
                continue
            if any(owner_of(record, claim) in held for claim in claims):
                outcomes["held"] += 1
            else:
                accepted.append(claims)
            for claim in claims:
                owner = owner_of(record, claim)
                if owner not in held:
                    between = (record.get("stamp", 0), owner) if resource.has_owners else ()
                    claim.rank = (*rank, *between, line)
                    fresh[owner].append(claim)
                    self.deleted -= set(claim.names)

        stored = self.claims[resource.name]
        is_upsert = rank[0] > 0
        for owner, claims in fresh.items():
            if resource.has_owners:
                # An owner has one `order_by` value, which an upsert patches like any other.
                for claim in stored.get(owner, []):
                    claim.rank = (*claim.rank[:2], claims[0].rank[2], *claim.rank[3:])
            stored[owner] = stored.get(owner, []) + claims if is_upsert else claims
        if prunes and len(readable) == len(records):
            for owner in stored.keys() - seen:
                # With no `sync` block, the invalid record may have been about to move this edge.
                if resource.has_owners or held.isdisjoint(owner[1:3]):
                    del stored[owner]
        return accepted

    def delete(self, vertex):
        self.deleted.add(vertex)
        for resource in self.resources:
            if not resource.has_owners:
                self.claims[resource.name].pop(vertex, None)
            elif resource.vertex == vertex[0] and resource.key != "batch":
                self.claims[resource.name].pop(vertex[1], None)

    def all_claims(self):
        owners = (claims for stored in self.claims.values() for claims in stored.values())
        return sorted((claim for claims in owners for claim in claims), key=lambda c: c.rank)

    def declared(self):
        return {claim.element for claim in self.all_claims() if claim.declares} - self.deleted

    def graph(self):
        declared = self.declared()
        vertices, edges = defaultdict(dict), defaultdict(dict)
        for claim in self.all_claims():
            for end in claim.creates:
                vertices.setdefault(end, {})
            if claim.is_vertex:
                vertices[claim.element].update(claim.properties)
            elif declared.issuperset(claim.waits_for):
                edges[claim.element].update(claim.properties)

        def named(vertex):
            return {"vertex": vertex[0], "key": {"id": vertex[1]}}

        return Graph(
            [
                named(vertex) | {"properties": properties}
                for vertex, properties in vertices.items()
                if vertex not in self.deleted
            ],
            [
                {"edge": relation, "source": named(a), "target": named(b), "properties": properties}
                for (relation, a, b, _), properties in edges.items()
                if self.deleted.isdisjoint((a, b))
            ],
        )
