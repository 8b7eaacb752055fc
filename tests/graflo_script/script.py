"""A script as a user of GraFlo would write it. Takes FalkorDB's host, port and graph.

It prints a JSON object that holds, for each step, what it gave or the type of what it raised.
"""

import json
import sys
from copy import deepcopy

import pydantic
from falkordb import FalkorDB
from graflo import (
    APIConnector,
    Bindings,
    DBType,
    FileConnector,
    GraphEngine,
    GraphManifest,
    KafkaConnector,
    TableConnector,
)
from graflo.architecture.contract.bindings import ConnectorUpdate
from graflo.connections import (
    ApiAuth,
    ApiGeneralizedConnConfig,
    DBConfig,
    FalkordbConfig,
    InMemoryConnectionProvider,
    KafkaConnConfig,
    KafkaGeneralizedConnConfig,
    Neo4jConfig,
    PostgresConfig,
    PostgresGeneralizedConnConfig,
    RestApiConnConfig,
)
from graflo.hq import IngestionParams
from suthing import FileHandle

HOST, PORT, GRAPH = sys.argv[1:]
PLANT = FileHandle.load("plant.yaml")
WINDOW = {"column": "opened_at", "start": "2026-01-08", "interval": "7D"}

target = FalkordbConfig(uri=f"redis://{HOST}:{PORT}", database=GRAPH)
engine = GraphEngine(target_db_flavor=DBType.FALKORDB)
seen = {}


def step(name, action):
    try:
        seen[name] = action()
    except Exception as error:
        kinds = (pydantic.ValidationError, KeyError, ValueError, RuntimeError, TypeError)
        bases = [kind.__name__ for kind in kinds if isinstance(error, kind)]
        seen[name] = {"raises": type(error).__name__, "is a": bases}


def graph():
    query = FalkorDB(host=HOST, port=int(PORT)).select_graph(GRAPH).query
    vertices = query("MATCH (n) WHERE NOT n:_Reknit RETURN labels(n), properties(n)")
    edges = query("MATCH (a)-[e]->(b) RETURN a.number, type(e), b.serial")
    return sorted(json.dumps(row, sort_keys=True) for row in vertices.result_set + edges.result_set)


def plant(**blocks):
    manifest = GraphManifest.from_config(deepcopy(PLANT) | blocks)
    manifest.finish_init()
    return manifest


def reading(name):
    manifest = plant()
    update = ConnectorUpdate(connector="orders", regex=f"^{name}")
    manifest.require_bindings().apply_connector_update(update)
    return manifest


def ingest(manifest, **params):
    engine.ingest(manifest, target, IngestionParams(**params))
    return graph()


def define(manifest, recreate_schema=True, **params):
    params = IngestionParams(**params)
    engine.define_and_ingest(manifest, target, params, recreate_schema=recreate_schema)
    return graph()


def delete(vertex, keys):
    engine.delete_vertices(target, plant().require_schema(), vertex, keys)
    return graph()


def with_new_connector():
    manifest = plant()
    # GraFlo reads a resource's connectors at once, so they must not disagree on an order.
    connector = FileConnector(name="later", sub_path="data", regex="^march")
    manifest.require_bindings().add_connector(connector)
    manifest.require_bindings().bind_resource("orders", connector)
    return manifest


def runs():
    step("define", lambda: define(plant()))
    step("define over data", lambda: define(plant(), recreate_schema=False))
    step("ingest a patched manifest", lambda: ingest(reading("february")))
    step("dry", lambda: ingest(reading("faulty"), dry=True))
    step("skip bad records", lambda: ingest(reading("faulty")))
    step("too many bad records", lambda: ingest(reading("faulty"), max_doc_errors=1))
    step("fail on a bad record", lambda: ingest(reading("faulty"), on_doc_error="fail"))
    step("delete", lambda: delete("Order", [{"number": 1}, {"number": 4}]))
    step("delete an unknown type", lambda: delete("Invoice", [{"number": 1}]))
    step("clear", lambda: ingest(reading("february"), clear_data=True))
    step("one resource", lambda: define(plant(), resources=["machines"]))
    step("an unknown resource", lambda: ingest(plant(), resources=["invoices"]))
    step("no resource", lambda: define(plant(), resources=[]))
    step("no vertex type", lambda: define(plant(), vertices=[]))
    step("no connector at all", lambda: define(plant(), connectors=[]))
    step("one vertex type", lambda: define(plant(), vertices=["Order"]))
    step("the first records", lambda: define(plant(), max_items=1))
    step("an added connector", lambda: define(with_new_connector()))
    step("one connector", lambda: define(with_new_connector(), connectors=["later", "machines"]))
    step("an unknown param", lambda: define(plant(), colour="red", batch_size=1, n_cores=1))
    step("a bad param", lambda: IngestionParams(on_doc_error="shrug"))
    step("no bindings", lambda: define(plant(bindings=None)))


def manifests():
    unknown_vertex = deepcopy(PLANT["ingestion_model"])
    unknown_vertex["resources"][1]["pipeline"].append({"vertex": "Invoice"})
    schema_alone = {"schema": PLANT["schema"]}
    step("an unknown key", lambda: plant(connector_updates=[]))
    step("no block", lambda: GraphManifest.from_config({}))
    step("an unknown vertex", lambda: define(plant(ingestion_model=unknown_vertex)))
    step("a missing block", lambda: GraphManifest.from_config(schema_alone).require_bindings())
    step("the name", lambda: plant().require_schema().metadata.name)
    step("resources", lambda: [r.name for r in plant().require_ingestion_model().resources])


def tables():
    return Bindings(
        connectors=[TableConnector(name="orders", table_name="work_orders")],
        resource_connector=[{"resource": "orders", "connector": "orders"}],
    )


def query_after(change):
    bindings = tables()
    change(bindings)
    (connector,) = bindings.get_connectors_for_resource("orders")
    return [connector.name, connector.build_query()]


def patched(**row):
    return query_after(lambda b: b.apply_connector_update(ConnectorUpdate.model_validate(row)))


def patches():
    other = TableConnector(table_name="archive")
    step("a window", lambda: patched(connector="orders", time_filter=WINDOW))
    step("by hash", lambda: patched(connector=tables().connectors[0].hash, table_name="jobs"))
    step("an empty patch", lambda: patched(connector="orders"))
    step("no connector", lambda: patched(time_filter=WINDOW))
    step("an unknown connector", lambda: patched(connector="order", time_filter=WINDOW))
    step("a misspelled field", lambda: patched(connector="orders", time_filer=WINDOW))
    step("months", lambda: patched(connector="orders", time_filter=WINDOW | {"interval": "1M"}))
    step("replace", lambda: query_after(lambda b: b.replace_connector("orders", other)))
    step("replace a stranger", lambda: query_after(lambda b: b.replace_connector(other, other)))
    step("replace a wrong name", lambda: query_after(lambda b: b.replace_connector("o", other)))
    step("a schema", lambda: other.build_query(effective_schema="old"))
    step("a window on files", lambda: FileConnector(regex="a", time_filter=WINDOW))
    step("an API", lambda: APIConnector(path="/orders", params={"a": 1}).path)
    step("a topic", lambda: KafkaConnector(topics=["orders"], group_id="g").topics)
    step("no topic", lambda: KafkaConnector(group_id="g"))


def register(config):
    InMemoryConnectionProvider().register_generalized_config(conn_proxy="source", config=config)


def configs():
    neo4j = {"db_type": "neo4j", "url": "bolt://db:7687", "cred_name": "ada"}
    postgres = PostgresConfig(uri="postgresql://db:5432", database="plant", schema_name="old")
    api = RestApiConnConfig(base_url="http://api", auth=ApiAuth(auth_type="bearer", token="t"))
    kafka = KafkaConnConfig(bootstrap_servers="broker:9092")
    step("a config's class", lambda: isinstance(DBConfig.from_dict(neo4j), Neo4jConfig))
    step("a config's aliases", lambda: [DBConfig.from_dict(neo4j).username, postgres.schema_name])
    step("no db type", lambda: DBConfig.from_dict({"uri": "bolt://db:7687"}))
    step("a bad login type", lambda: ApiAuth(auth_type="handshake"))
    step("register a database", lambda: register(PostgresGeneralizedConnConfig(config=postgres)))
    step("register an API", lambda: register(ApiGeneralizedConnConfig(config=api)))
    step("register a broker", lambda: register(KafkaGeneralizedConnConfig(config=kafka)))


for steps in (runs, manifests, patches, configs):
    steps()
print(json.dumps(seen))
