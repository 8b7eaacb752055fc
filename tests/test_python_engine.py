"""GraFlo's Python API, where test_graflo.py cannot compare: sources, modes and the ledger."""

import gzip
import json
import pickle

import pydantic
import pytest
from suthing import FileHandle

from harness.streams import Topic
from reknit import (
    DBType,
    GraphEngine,
    GraphManifest,
    IngestionParams,
    SchemaExistsError,
    TableConnector,
)
from reknit.architecture.contract.bindings import ConnectorUpdate
from reknit.connections import (
    ApiAuth,
    ApiGeneralizedConnConfig,
    DBConfig,
    InMemoryConnectionProvider,
    KafkaConnConfig,
    KafkaGeneralizedConnConfig,
    PostgresConfig,
    PostgresGeneralizedConnConfig,
    RestApiConnConfig,
)
from servers import HOST
from test_patches import MANIFEST, QUERY

WEEK = {"column": "opened_at", "start": "2026-01-08", "interval": "7D"}


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(project):
    return GraphManifest.from_config(FileHandle.load(project.folder / project.manifest))


def ingest(project, manifest=None, provider=None, records=None, **params):
    return GraphEngine().ingest(
        manifest or read(project),
        project.target.url,
        IngestionParams(**params),
        provider,
        data_source_registry=None if records is None else {"rows": records},
    )


def provider_for(manifest, config):
    provider = InMemoryConnectionProvider()
    provider.bind_single_config_for_bindings(
        bindings=manifest.require_bindings(), conn_proxy="source", config=config
    )
    return provider


def postgres(database, **more):
    server = database.server
    login = {"username": server.user, "password": server.password, "database": database.name}
    config = PostgresConfig(uri=f"postgresql://{HOST}:{server.port}", **login, **more)
    return PostgresGeneralizedConnConfig(config=config)


@pytest.fixture
def plant(tables, database):
    database.run(
        "CREATE TABLE work_orders (id int PRIMARY KEY, opened_at timestamp)",
        "INSERT INTO work_orders SELECT d, make_date(2026, 1, d) FROM generate_series(1, 20) d",
    )
    tables.write(tables.manifest, MANIFEST)
    return tables


@pytest.mark.databases("postgresql")
def test_a_patched_window_is_shown_and_read(plant, database):
    manifest = GraphManifest.from_config(FileHandle.load(plant.folder / plant.manifest))
    bindings = manifest.require_bindings()
    bindings.apply_connector_update(ConnectorUpdate(connector="work_orders", time_filter=WEEK))
    assert bindings.get_connectors_for_resource("work_orders")[0].build_query() == QUERY
    report = ingest(plant, manifest, provider_for(manifest, postgres(database)))
    assert sorted(plant.target.values("WorkOrder", "id")) == list(range(8, 15))
    assert report.records.applied == 7


@pytest.mark.databases("postgresql")
def test_a_provider_bound_before_the_patch_fails_or_skips(plant, database):
    manifest = read(plant)
    provider = provider_for(manifest, postgres(database))
    ingest(plant, manifest, provider)
    update = ConnectorUpdate.model_validate({"connector": "work_orders", "time_filter": WEEK})
    manifest.require_bindings().apply_connector_update(update)
    with pytest.raises(ValueError, match="the connector 'work_orders'") as raised:
        ingest(plant, manifest, provider)
    assert raised.type is ValueError
    report = ingest(plant, manifest, provider, mode="bulk", strict_registry=False)
    assert any("'work_orders'" in text and "skipped" in text for text in report.warnings)
    assert list(plant.target.values("WorkOrder", "id")) == [1]


@pytest.mark.databases("postgresql")
def test_params_and_the_configs_schema_choose_the_rows(plant, database):
    database.run("CREATE SCHEMA other", "ALTER TABLE work_orders SET SCHEMA other")
    manifest = read(plant)
    manifest.require_bindings().replace_connector(
        "work_orders", TableConnector(table="work_orders")
    )
    provider = provider_for(manifest, postgres(database, schema_name="other"))
    window = {"datetime_after": "2026-01-18", "datetime_column": "opened_at"}
    ingest(plant, manifest, provider, **window)
    assert sorted(plant.target.values("WorkOrder", "id")) == [18, 19, 20]
    report = ingest(plant, manifest, provider, mode="bulk", max_items=2)
    assert (report.records.read, report.vertices.deleted) == (2, 0)


def test_a_patch_replaces_whole_fields_and_moves_the_hash(rows):
    rows.write(rows.manifest, MANIFEST)
    bindings = read(rows).require_bindings()
    (old,) = bindings.connectors
    bad = WEEK | {"interval": "1M"}
    with pytest.raises(pydantic.ValidationError, match=r"time_filter\.interval"):
        bindings.apply_connector_update(ConnectorUpdate(connector=old.hash, time_filter=bad))
    assert bindings.connectors[0].hash == old.hash
    bindings.apply_connector_update(ConnectorUpdate(connector=old.hash, time_filter=WEEK))
    (new,) = pickle.loads(pickle.dumps(bindings)).get_connectors_for_resource("work_orders")
    assert (new.name, dict(new.time_filter)) == ("work_orders", WEEK)
    with pytest.raises(ValueError, match="unknown connector"):
        bindings.apply_connector_update(ConnectorUpdate(connector=old.hash))
    with pytest.raises(KeyError):
        bindings.replace_connector(old, new)


def test_the_modes_are_upsert_load_and_sync(rows, tmp_path):
    rows.map_rows("a", "b")
    ingest(rows, records=[{"id": 1, "a": 1}, {"id": 2, "a": 1}])
    ingest(rows, records=[{"id": 1, "b": 2}])
    assert (rows.column("a"), rows.column("b")) == ({1: 1, 2: 1}, {1: 2})
    ingest(rows, records=[{"id": 1, "b": 2}], mode="sync", staging_dir=tmp_path / "stage")
    assert (rows.column("a"), rows.column("b")) == ({2: 1}, {1: 2})
    assert ingest(rows, records=[{"id": 1, "b": 2}], mode="bulk").vertices.deleted == 1
    assert len(list(tmp_path.glob(".reknit/*/ledger"))) == 1


@pytest.mark.parametrize("dry", [False, True])
@pytest.mark.parametrize("choice", ["resources", "connectors", "vertices"])
def test_an_empty_choice_reads_and_removes_nothing(rows, choice, dry):
    rows.map_rows()
    manifest = read(rows)
    GraphEngine().ingest(manifest, rows.target.url, data_source_registry={"rows": [{"id": 2}]})
    params = IngestionParams(mode="bulk", dry=dry, **{choice: []})
    report = GraphEngine().ingest(
        manifest, rows.target.url, params, data_source_registry={"rows": [{"id": 3}]}
    )
    assert (report.records.read, report.vertices, rows.ids()) == (0, (0, 0, 0), [2])


def test_max_items_limits_given_records_and_prunes_nothing(rows):
    rows.map_rows()
    engine, url = GraphEngine(), rows.target.url
    engine.ingest(read(rows), url, data_source_registry={"rows": [{"id": 9}]})
    given = {"rows": [{"id": n} for n in range(5)]}
    params = IngestionParams(mode="bulk", max_items=2)
    engine.ingest(read(rows), url, params, data_source_registry=given)
    assert rows.ids() == [0, 1, 9]


def test_arguments_that_cannot_be_honoured_are_refused(rows):
    rows.map_rows()
    with pytest.raises(TypeError, match="from_config"):
        GraphEngine().ingest(FileHandle.load(rows.path), rows.target.url)
    with pytest.raises(ValueError, match="a URL names its own graph"):
        GraphEngine().ingest(read(rows), rows.target.url, graph_target_namespace="other")
    with pytest.raises(TypeError, match="wrap the config"):
        InMemoryConnectionProvider().register_generalized_config(
            conn_proxy="erp", config=PostgresConfig()
        )


def test_init_only_makes_the_tables_and_reads_nothing(rows):
    rows.map_rows("a")
    assert ingest(rows, records=[{"id": 1}], init_only=True).records.read == 0
    assert rows.target.count_vertices("Row") == 0
    assert ingest(rows, records=[{"id": 1}]).vertices.created == 1


def test_delete_vertices_finds_the_ledger_by_its_folder(rows, tmp_path):
    rows.map_rows()
    ingest(rows, records=[{"id": 1}, {"id": 2}], state_dir="state")
    schema = read(rows).require_schema()
    GraphEngine().delete_vertices(rows.target.url, schema, "Row", [{"id": "1"}], state_dir="state")
    assert list(rows.column("id")) == [2]
    assert not (tmp_path / ".reknit").exists()


def test_rejects_are_written_to_the_sink_without_values(rows, tmp_path):
    rows.map_rows("n:INT")
    sink = tmp_path / "logs/errors.jsonl.gz"
    ingest(rows, records=[{"id": 1}, {"id": 2, "n": "secret"}], doc_error_sink_path=sink)
    text = gzip.decompress(sink.read_bytes()).decode()
    assert json.loads(text).items() >= {"position": "<rows>:2", "field": "n"}.items()
    assert "secret" not in text


def test_a_limit_on_files_prunes_nothing(rows, monkeypatch):
    monkeypatch.chdir(rows.folder)
    rows.map_rows()
    for number in (1, 2):
        rows.write(f"rows-{number}.csv", f"id\n{number}\n")
    assert ingest(rows, limit_files=1).vertices.created == 1
    ingest(rows)
    assert ingest(rows, mode="bulk", limit_files=1).vertices == (0, 0, 0)


@pytest.mark.targets("falkordb", "neo4j")
def test_a_db_config_reaches_a_server_that_is_defined_once(shop, target, monkeypatch):
    monkeypatch.chdir(shop.folder)
    server = target.server
    kind, scheme = ("neo4j", "bolt") if server.scheme == "bolt" else ("falkordb", "redis")
    login = {"username": server.user, "password": server.password}
    config = DBConfig.from_dict(
        {"db_type": kind, "uri": f"{scheme}://{HOST}:{server.port}"} | login
    )
    assert server.password not in repr(config)
    engine, manifest = GraphEngine(target_db_flavor=DBType(kind)), read(shop)
    graph = {"graph_target_namespace": server.default_path or None}
    report = engine.define_and_ingest(manifest, config, **graph)
    assert target.count_vertices("Customer") == report.resources["customers"].records.read > 0
    with pytest.raises(SchemaExistsError):
        engine.define_and_ingest(manifest, config, **graph)
    params = IngestionParams(resources=["products"])
    engine.define_and_ingest(manifest, config, params, recreate_schema=True, **graph)
    assert target.count_vertices("Customer") == 0 < target.count_vertices("Product")

    for key, value in config.model_dump(exclude_none=True).items():
        monkeypatch.setenv(f"{kind}_{key}".upper(), value)
    report = engine.ingest(manifest, type(config).from_env(), **graph)
    assert target.count_vertices("Customer") == report.resources["customers"].records.read > 0


def test_an_api_is_reached_by_a_config_or_the_environment(web, api, monkeypatch):
    web.map_rows(path="/rows", conn_proxy="source")
    api.answer = lambda request: [{"id": len(api.requests)}]
    manifest = read(web)
    config = RestApiConnConfig(base_url=api.url, auth=ApiAuth(token="first"))
    ingest(web, manifest, provider_for(manifest, ApiGeneralizedConnConfig(config=config)))

    provider = InMemoryConnectionProvider()
    arguments = {"bindings": manifest.require_bindings(), "env_prefix_map": {"source": "SHOP_"}}
    with pytest.raises(ValueError, match="SHOP_BASE_URL"):
        provider.register_all_api_configs_from_env(**arguments)
    monkeypatch.setenv("SHOP_BASE_URL", api.url)
    monkeypatch.setenv("SHOP_TOKEN", "second")
    provider.register_all_api_configs_from_env(**arguments)
    ingest(web, manifest, provider)
    assert [r.headers["Authorization"] for r in api.requests] == ["Bearer first", "Bearer second"]
    assert sorted(web.target.values("Row", "id")) == [1, 2]


@pytest.mark.server
@pytest.mark.xdist_group("kafka")
def test_a_topic_is_reached_by_a_config_or_the_environment(rows, broker, monkeypatch):
    topic = Topic(broker)
    connector = {"topics": [topic.name], "group_id": topic.name, "conn_proxy": "source"}
    rows.map_rows(connector=connector)
    manifest = read(rows)
    address = broker.settings["bootstrap.servers"]
    topic.send({"id": 1})
    config = KafkaGeneralizedConnConfig(config=KafkaConnConfig(bootstrap_servers=address))
    ingest(rows, manifest, provider_for(manifest, config))

    topic.send({"id": 2})
    monkeypatch.setenv("SOURCE_BOOTSTRAP_SERVERS", address)
    provider = InMemoryConnectionProvider()
    provider.register_all_kafka_configs_from_env(bindings=manifest.require_bindings())
    ingest(rows, manifest, provider)
    assert sorted(rows.column("id")) == [1, 2]
