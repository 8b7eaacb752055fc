"""Source files that change at random."""

import copy
import json

from model.naive import BAD_NUMBER, UNREADABLE
from model.worlds import EDGES, VERTICES

WORDS = ("ash", "birch", "cedar", "")


def as_json_lines(records):
    return "".join('{"id":\n' if r is UNREADABLE else json.dumps(r) + "\n" for r in records)


class Sources:
    """The records of each resource. `keys` is the number of keys that each vertex type draws on."""

    def __init__(self, resources, rng, keys):
        self.rng = rng
        self.keys = keys
        self.records = {
            resource.name: [self.new_record(resource) for _ in range(keys)]
            for resource in resources
        }

    def key(self, vertex_type):
        # One key in four is the hub. The others straddle zero and ten, where order as text and
        # order as numbers differ.
        number = 0 if self.rng.random() < 0.25 else 3 * self.rng.randrange(self.keys) - 6
        return number if VERTICES[vertex_type][0] == "INT" else f"k{number}"

    def fields(self, properties):
        """Each property is absent, null, or one of few values, so that records often agree."""
        choices = {"INT": (1, 2, 3, None), "STRING": (*WORDS, None)}
        return {
            name: self.rng.choice(choices[kind])
            for name, kind in properties.items()
            if self.rng.random() < 0.7
        }

    def new_item(self, resource, link):
        far_type = link.far_type(resource.vertex)
        item = {"id": self.key(far_type)} | self.fields(EDGES[link.relation].properties)
        if link.has_properties:
            item |= self.fields(VERTICES[far_type][1])
        if link.has_place:
            item["place"] = self.rng.choice((None, self.key("Place")))
        return item

    def new_record(self, resource):
        record = {"id": self.key(resource.vertex)} | self.fields(VERTICES[resource.vertex][1])
        if resource.key == "batch":
            record["batch"] = f"b{self.rng.randrange(self.keys)}"
        for link in resource.links:
            items = [self.new_item(resource, link) for _ in range(self.rng.randrange(3))]
            record[link.relation] = list({item["id"]: item for item in items}.values())
        return record

    def edit(self, resource):
        """Inserts, removes, changes, moves or merely touches one record."""
        records = self.records[resource.name]
        action = self.rng.choice(("insert", "remove", "change", "change", "move", "touch"))
        if action == "insert" or len(records) < self.keys // 2:
            records.insert(self.rng.randint(0, len(records)), self.new_record(resource))
            return
        index = self.rng.randrange(len(records))
        if action == "remove":
            del records[index]
        elif action == "move":
            records.insert(self.rng.randrange(len(records)), records.pop(index))
        elif action == "touch":
            records[index]["unmapped"] = self.rng.random()
        else:
            name, value = self.rng.choice(list(self.new_record(resource).items()))
            records[index][name] = value

    def spoil(self, resource, records):
        """Gives one record a number that is none: on its vertex, a linked one or an edge."""
        record = self.rng.choice(records)
        spots = [(record, VERTICES[resource.vertex][1])]
        for link in resource.links:
            for item in record[link.relation]:
                spots.append((item, EDGES[link.relation].properties))
                if link.has_properties:
                    spots.append((item, VERTICES[link.far_type(resource.vertex)][1]))
        numbers = [(at, name) for at, types in spots for name in types if types[name] == "INT"]
        fields, name = self.rng.choice(numbers)
        fields[name] = BAD_NUMBER

    def export(self, resource, is_delta, may_be_unreadable):
        """The records for one run, with whatever goes wrong in that export alone."""
        records = copy.deepcopy(self.records[resource.name])
        if is_delta:
            records = [record for record in records if self.rng.random() < 0.4]
        if resource.is_ordered:
            # One stamp for all of an owner's records, which changes with their number.
            owners = [record[resource.key] for record in records]
            for record in records:
                owner = record[resource.key]
                record["stamp"] = 8 + (sum(str(owner).encode()) + owners.count(owner)) % 4
        if records and self.rng.random() < 0.2:
            self.spoil(resource, records)
        if may_be_unreadable and self.rng.random() < 0.05:
            records.insert(self.rng.randint(0, len(records)), UNREADABLE)
        return records
