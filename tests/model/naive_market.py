"""The market's rules, written the slow and obvious way."""

from collections import Counter, defaultdict

from model.market import RESOURCES


def given(record, *names):
    return {name: record[name] for name in names if name in record}


def describe(vertex_type, key, properties):
    return (vertex_type, key, tuple(sorted(properties.items())))


def facts_of(graph):
    """A dump without the ids of versions, whose form no rule gives. An end shows its properties."""
    vertices = {}
    for vertex in graph.vertices:
        (key,) = (value for name, value in vertex["key"].items() if name != "version_id")
        vertices[str(vertex["key"])] = describe(vertex["vertex"], key, vertex["properties"])
    return Counter(vertices.values()) + Counter(
        describe(
            edge["edge"],
            (vertices[str(edge["source"]["key"])], vertices[str(edge["target"]["key"])]),
            edge["properties"],
        )
        for edge in graph.edges
    )


class Market:
    def __init__(self, rules):
        self.rules = rules
        self.owners = {name: {} for name in RESOURCES}  # Their lists of (rank, subject, values).
        self.debts = {}  # By id: what it last stood for.
        self.living_debts = set()
        self.upserts = 0

    def cast(self, resource, record, earlier):
        match resource:
            case "firms" | "filings":
                yield ("Firm", record["firm"]), given(record, "code", "rating", "size")
            case "ratings":
                yield ("find", record["code"]), given(record, "rating", "size")
            case "prices":
                content = given(record, "symbol", "day", "close", "firm")
                content |= given(record, "batch") if resource in self.rules.keyed else {}
                name = str(sorted(content.items()))
                earlier[name] += 1
                version = record["day"] if self.rules.has_version_key else (name, earlier[name])
                price = ("Price", record["symbol"], version)
                yield price, given(record, "day", "close")
                if "firm" in record:
                    yield ("of", price, ("Firm", record["firm"])), {}
            case "funds":
                fund = ("Fund", record["fund"])
                yield fund, {}
                for relation, field in (("holds", "code"), ("tracks", "symbol")):
                    if field in record:
                        yield (relation, fund, record[field]), {}
            case "debts":
                yield ("owes", record["ref"]), {}

    def write(self, mode, inputs, prunes):
        """Returns how many records are in conflict, stale and dangling."""
        self.upserts += mode == "upsert"
        for resource, records in inputs.items():
            fresh, earlier = defaultdict(list), Counter()
            for line, record in enumerate(records):
                batch = record["batch"] if resource in self.rules.keyed else ""
                rank = (self.upserts * (mode == "upsert"), RESOURCES.index(resource), batch, line)
                for subject, values in self.cast(resource, record, earlier):
                    fresh[batch or subject].append((rank, subject, values))
            stored = self.owners[resource]
            if prunes:
                stored.clear()
            for owner, claims in fresh.items():
                stored[owner] = stored.get(owner, []) + claims if mode == "upsert" else claims

        outcomes = Counter(self.hear(record) for record in inputs.get("debts", ()))
        self.living_debts &= {subject[1] for subject, _ in self.claims("owes")}
        outcomes["dangling"] = sum(
            self.rules.on_ambiguous == "error" and len(self.firms_with(record.get("code"))) > 1
            for record in inputs.get("ratings", []) + inputs.get("funds", [])
        )
        return outcomes

    def hear(self, record):
        debt = given(record, "ref", "by", "to", "sum", "rev")
        known = self.debts.get(debt["ref"], debt)
        lead = debt.get("rev", 0) - known.get("rev", 0) if self.rules.has_revision else 0
        if lead < 0:
            return "ignored"
        if debt != known and lead == 0 and self.rules.on_conflict == "reject":
            return "conflict"
        self.debts[debt["ref"]] = debt
        self.living_debts.add(debt["ref"])
        return "accepted"

    def claims(self, *kinds):
        owners = (claims for stored in self.owners.values() for claims in stored.values())
        ranked = sorted((claim for claims in owners for claim in claims), key=lambda c: c[0])
        return [(subject, values) for _, subject, values in ranked if subject[0] in kinds]

    def recorded_firms(self):
        firms = defaultdict(dict)
        for firm, values in self.claims("Firm"):
            if not firms[firm] or self.rules.strategy == "merge":
                firms[firm] |= values
        return dict(firms)

    def firms_with(self, code):
        firms = self.recorded_firms()
        return sorted(firm for firm in firms if code and firms[firm].get("code") == code)

    def found_firms(self, code):
        firms = self.firms_with(code)
        if len(firms) < 2 or self.rules.on_ambiguous == "all":
            return firms
        return firms[:1] if self.rules.on_ambiguous == "first" else []

    def vertices(self):
        vertices = defaultdict(dict, self.recorded_firms())
        for subject, values in self.claims("Firm", "find", "Price", "Fund"):
            if subject[0] == "find":
                for firm in self.found_firms(subject[1]):
                    vertices[firm] |= values
            elif subject[0] != "Firm" or self.rules.strategy == "merge":
                vertices[subject] |= values
        return dict(vertices)

    def facts(self):
        vertices = self.vertices()
        edges = {}
        for (relation, source, far), _ in self.claims("of", "holds", "tracks"):
            if relation == "of":
                targets = [far] if far in vertices else []
            elif relation == "holds":
                targets = self.found_firms(far)
            else:
                targets = [vertex for vertex in vertices if vertex[:2] == ("Price", far)]
                if len(targets) > 1 and self.rules.on_ambiguous_price == "skip":
                    targets = []
            for target in targets:
                rating = vertices[target].get("rating") if relation == "holds" else None
                edges[relation, source, target, None] = {"grade": rating} if rating else {}

        declared = set(vertices)
        for debt in map(self.debts.get, self.living_debts):
            ends = (("Firm", debt["by"]), ("Firm", debt["to"]))
            if self.rules.on_missing_firm == "create" or declared.issuperset(ends):
                vertices = {end: {} for end in ends} | vertices
                edges["owes", *ends, debt["ref"]] = given(debt, "ref", "sum", "rev")

        shown = {vertex: describe(*vertex[:2], values) for vertex, values in vertices.items()}
        return Counter(shown.values()) + Counter(
            describe(relation, (shown[source], shown[target]), values)
            for (relation, source, target, _), values in edges.items()
        )
