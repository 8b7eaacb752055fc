"""A second world, whose rules are drawn too: update strategies, edge ids and secondary identities.

Firms come from two resources and have a `code` that others find them by. Prices keep versions.
Debts are edges with an id.
"""

import json
from dataclasses import dataclass

RESOURCES = ("firms", "ratings", "filings", "prices", "funds", "debts")


@dataclass(frozen=True)
class Rules:
    strategy: str
    on_ambiguous: str
    on_ambiguous_price: str
    has_version_key: bool
    has_revision: bool
    on_conflict: str
    on_missing_firm: str
    keyed: frozenset  # The resources whose owners are their records' `batch`.

    @classmethod
    def draw(cls, rng):
        return cls(
            rng.choice(("merge", "unique")),
            rng.choice(("all", "first", "skip", "error")),
            rng.choice(("all", "skip")),
            rng.random() < 0.5,
            rng.random() < 0.5,
            rng.choice(("reject", "replace")),
            rng.choice(("create", "defer")),
            frozenset(name for name in RESOURCES if rng.random() < 0.6),
        )


def manifest_text(rules):
    def looked_up(vertex, **keys):
        return {"vertex": vertex, "lookup_only": True} | keys

    firm = {"name": "Firm", "identity": ["firm"], "properties": ["code", "rating", "size"]}
    firm |= {"secondary_identities": ["code"], "update_strategy": rules.strategy}
    price = {"name": "Price", "identity": ["symbol"], "properties": ["day", "close"]}
    price |= {"update_strategy": "version", "on_ambiguous": rules.on_ambiguous_price}
    price |= {"version_key": ["day"]} if rules.has_version_key else {}
    holds = {"source": "Fund", "target": "Firm", "relation": "holds"}
    owes = {"source": "Firm", "target": "Firm", "relation": "owes", "properties": ["sum", "rev"]}
    owes |= {"id": "ref", "on_conflict": rules.on_conflict}
    owes |= {"on_missing_endpoint": rules.on_missing_firm}
    owes |= {"revision": "rev"} if rules.has_revision else {}
    edges = [
        holds,
        owes,
        {"source": "Price", "target": "Firm", "relation": "of"},
        {"source": "Fund", "target": "Price", "relation": "tracks"},
    ]
    pipelines = {
        "firms": [{"vertex": "Firm"}],
        "ratings": [{"vertex": "Firm", "find": "secondary"}],
        "filings": [{"vertex": "Firm"}],
        "prices": [{"vertex": "Price"}, looked_up("Firm"), {"from": "Price", "to": "Firm"}],
        "funds": [
            {"vertex": "Fund"},
            looked_up("Firm"),
            looked_up("Price"),
            holds | {"target_match": ["code"]},
            {"from": "Fund", "to": "Price"},
        ],
        "debts": [
            *(looked_up("Firm", role=end, **{"from": {"firm": end}}) for end in ("by", "to")),
            {"source_role": "by", "target_role": "to"},
        ],
    }
    resources = {
        name: {"name": name, "infer_edges": False, "pipeline": pipelines[name]}
        | ({"sync": {"key": ["batch"]}} if name in rules.keyed else {})
        for name in RESOURCES
    }
    resources["funds"]["extra_weights"] = [
        holds | {"vertex_weights": [{"name": "Firm", "map": {"rating": "grade"}}]}
    ]
    graph = {
        "vertex_config": {"vertices": [firm, price, {"name": "Fund", "identity": ["fund"]}]},
        "edge_config": {"edges": edges},
    }
    return json.dumps(
        {
            "schema": {"metadata": {"name": "market"}, "graph": graph},
            "ingestion_model": {
                "endpoints_on_ambiguous": rules.on_ambiguous,
                "resources": list(resources.values()),
            },
            "bindings": {
                "connectors": [{"regex": f"^{name}", "resource_name": name} for name in RESOURCES]
            },
        }
    )


def new_record(resource, rng):
    def pick(prefix, count):
        return f"{prefix}{rng.randrange(count)}"

    def sometimes(**fields):
        return {name: value for name, value in fields.items() if rng.random() < 0.7}

    firm, code, symbol, small = pick("f", 6), pick("c", 4), pick("s", 3), rng.randrange(2)
    described = {"firm": firm} | sometimes(code=code, rating=pick("r", 3), size=small)
    return {"batch": pick("b", 4)} | {
        "firms": described,
        "filings": described,
        "ratings": {"code": code} | sometimes(rating=pick("r", 3), size=small),
        "prices": {"symbol": symbol, "day": pick("d", 2)} | sometimes(close=small, firm=firm),
        "funds": {"fund": pick("u", 4)} | sometimes(code=code, symbol=symbol),
        "debts": {"ref": pick("i", 6), "by": pick("f", 2), "to": firm, "sum": small}
        | sometimes(rev=rng.choice((8, 9, 10))),
    }[resource]


def edit(records, resource, rng):
    """Inserts, copies, removes or changes one record."""
    action = rng.choice(("insert", "copy", "remove", "remove", "change", "change"))
    place = rng.randint(0, len(records))
    if action == "insert" or len(records) < 3:
        records.insert(place, new_record(resource, rng))
    elif action == "copy":
        records.insert(place, dict(rng.choice(records)))
    elif action == "remove":
        del records[place - 1]
    else:
        records[place - 1] |= [rng.choice(list(new_record(resource, rng).items()))]
