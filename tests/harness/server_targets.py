"""Neo4j and FalkorDB, reached through their makers' Python drivers."""

import re
import time
from abc import abstractmethod
from contextlib import AbstractContextManager, suppress

import falkordb
import neo4j
import yaml

from harness.targets import Target
from servers import HOST


def named(name):
    return "`" + name.replace("`", "``") + "`"


class ServerGraph(Target, AbstractContextManager):
    """The graph of a server that many tests use in turn."""

    def __init__(self, server):
        self.server = server
        self.url = server.url()

    @abstractmethod
    def query(self, statement, **parameters):
        """Returns the records, as lists."""

    def reset(self):
        """Undoes what an earlier test did."""
        self.url = self.server.url()
        self.wipe()

    def count_vertices(self, vertex_type):
        return self.query(f"MATCH (n:{named(vertex_type)}) RETURN count(n)")[0][0]

    def count_edges(self, relation):
        return self.query(f"MATCH ()-[e:{named(relation)}]->() RETURN count(e)")[0][0]

    def values(self, vertex_type, name):
        value = f"n.{named(name)}"
        match = f"MATCH (n:{named(vertex_type)}) WHERE {value} IS NOT NULL"
        return dict(self.query(f"{match} RETURN collect([n.id, {value}])")[0][0])

    def checkpoint(self):
        return self.query("MATCH (c:_Reknit) RETURN c.position")

    def drop_checkpoint(self):
        self.query("MATCH (c:_Reknit) DELETE c")

    def change(self, vertex, clause, **parameters):
        statement = f"MATCH (n:{named(vertex.type)} {{id: $id}}) {clause} RETURN 1"
        assert self.query(statement, id=vertex.id, **parameters), f"{vertex} is not in the graph"

    def set_property(self, vertex, name, value):
        self.change(vertex, f"SET n.{named(name)} = $value", value=value)

    def add_vertex(self, vertex):
        self.query(f"CREATE (:{named(vertex.type)} {{id: $id}})", id=vertex.id)

    def add_edge(self, source, relation, target):
        end = f"MATCH (m:{named(target.type)} {{id: $to}})"
        self.change(source, f"{end} CREATE (n)-[:{named(relation)}]->(m)", to=target.id)

    def remove_vertex(self, vertex):
        self.change(vertex, "DELETE n")

    def remove_edge(self, source, relation, target):
        edge = f"(n)-[e:{named(relation)}]->(:{named(target.type)} {{id: $to}})"
        self.change(source, f"MATCH {edge} DELETE e", to=target.id)


class FalkorDbGraph(ServerGraph):
    def __init__(self, server):
        super().__init__(server)
        login = {"username": server.user, "password": server.password} if server.password else {}
        client = falkordb.FalkorDB(HOST, server.port, **login)
        self.redis = client.connection
        self.graph = client.select_graph(server.default_path)

    def __exit__(self, *exception):
        self.redis.close()

    def query(self, statement, **parameters):
        # The driver remembers the numbers of names, which a wiped graph gives out anew.
        self.graph.schema.clear()
        return self.graph.query(statement, parameters or None).result_set

    def require_unique(self, vertex_type, name):
        self.graph.create_node_unique_constraint(vertex_type, name)
        while self.graph.list_constraints()[0]["status"] != "OPERATIONAL":
            time.sleep(0.01)

    def back_up(self):
        saved = self.redis.dump(self.graph.name)

        def restore():
            self.wipe()
            self.redis.restore(self.graph.name, 0, saved)

        return restore

    def wipe(self):
        self.redis.delete(self.graph.name)


def keys_in(manifest):
    """The [label, key field, ...] of each vertex type, as far as a plain reading finds them."""
    with suppress(yaml.YAMLError, LookupError, TypeError):
        types = yaml.load(manifest, yaml.CBaseLoader)["schema"]["graph"]["vertex_config"]
        return [[vertex["name"], *vertex["identity"]] for vertex in types["vertices"]]
    return []


class Neo4jGraph(ServerGraph):
    """Reknit's constraints outlive a test unless they are in the next one's way.

    Each change to them takes as long as a small test, and empties the cache of plans.
    """

    def __init__(self, server):
        super().__init__(server)
        self.driver = neo4j.GraphDatabase.driver(
            f"bolt://{HOST}:{server.port}",
            auth=(server.user, server.password),
            notifications_min_severity="OFF",
            liveness_check_timeout=0,
        )
        self.inherited = {}
        self.manifest = None

    def __exit__(self, *exception):
        self.driver.close()

    def query(self, statement, **parameters):
        with self.driver.session(database=self.server.default_path) as session:
            return session.run(statement, parameters).values()

    def reset(self):
        super().reset()
        self.inherited = {}
        self.manifest = None
        listing = "SHOW RANGE INDEXES YIELD name, owningConstraint, labelsOrTypes, properties"
        for name, constraint, labels, properties in self.query(listing):
            if constraint and name.startswith("reknit_"):
                self.inherited[name] = labels + properties
            else:
                self.query(f"DROP {'CONSTRAINT' if constraint else 'INDEX'} {named(name)}")

    def before_run(self, manifest):
        text = manifest.read_text(errors="replace") if manifest.exists() else ""
        if text != self.manifest:
            self.manifest = text
            words, keys = re.findall(r"\w+", text), keys_in(text)
            self.drop_inherited(lambda key: key[0] in words and key not in keys)
            self.inherited = {name: key for name, key in self.inherited.items() if key not in keys}

    def drop_inherited(self, is_in_the_way=lambda key: True):
        for name, key in list(self.inherited.items()):
            if is_in_the_way(key):
                self.query(f"DROP CONSTRAINT {name} IF EXISTS")
                del self.inherited[name]

    def require_unique(self, vertex_type, name):
        self.query(f"CREATE CONSTRAINT FOR (n:{vertex_type}) REQUIRE n.{name} IS UNIQUE")

    def back_up(self):
        nodes = self.query("MATCH (n) RETURN elementId(n), labels(n), properties(n)")
        edges = self.query(
            "MATCH (a)-[e]->(b) RETURN elementId(a), type(e), properties(e), elementId(b)"
        )

        def restore():
            self.wipe()
            create = "CREATE (n:$($labels)) SET n = $values RETURN elementId(n)"
            ids = {
                old: self.query(create, labels=labels, values=values)[0][0]
                for old, labels, values in nodes
            }
            self.query(
                "UNWIND $edges AS r MATCH (a), (b) WHERE elementId(a) = r[0]"
                " AND elementId(b) = r[3] CREATE (a)-[e:$(r[1])]->(b) SET e = r[2]",
                edges=[[ids[a], relation, values, ids[b]] for a, relation, values, b in edges],
            )

        return restore

    def wipe(self):
        for match in ("MATCH ()-[x]->()", "MATCH (x)"):
            while self.query(f"{match} WITH x LIMIT 20000 DELETE x RETURN count(*)") == [[20000]]:
                pass
