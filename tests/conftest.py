import os
import shutil
import sys
import sysconfig
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness")

from harness.databases import MariaDatabase, PostgresDatabase, SqliteFile, Tables  # noqa: E402
from harness.following import FollowedPostgres, Follower, Notes  # noqa: E402
from harness.program import PROGRAM, ROOT, Project  # noqa: E402
from harness.sanitizers import IS_SANITIZED, Reports  # noqa: E402
from harness.server_targets import FalkorDbGraph, Neo4jGraph  # noqa: E402
from harness.spark import Spark  # noqa: E402
from harness.streams import Api, Broker, Stream  # noqa: E402
from harness.targets import Sqlite  # noqa: E402
from servers import FalkorDB, Kafka, MariaDB, Neo4j, PostgreSQL, Unavailable  # noqa: E402

TARGETS = ("sqlite", "falkordb", "neo4j")
DATABASES = ("sqlite", "postgresql", "mariadb")
# It holds what a URL must escape.
PASSWORD = "p@ss:w/rd%1"

# These need the package, the library or the simulator, none of which is built with sanitizers.
BEYOND_THE_PROGRAM = [
    "test_python_*",
    "test_install*",
    "test_docs.py",
    "test_bench.py",
    "test_simulator.py",
    "test_spark.py",
]
collect_ignore_glob = BEYOND_THE_PROGRAM if IS_SANITIZED else ["test_sanitizers.py"]


def pytest_addoption(parser):
    parser.addoption(
        "--target",
        action="append",
        choices=TARGETS,
        help="test this target only; repeatable (default: all)",
    )
    parser.addoption("--mysql", action="store_true", help="run the tests that need MySQL, too")


def parametrize_databases(metafunc):
    """One worker runs all the tests of a source server, so that each starts once."""
    only = metafunc.definition.get_closest_marker("databases")
    cases = [
        pytest.param(name, marks=[pytest.mark.server, pytest.mark.xdist_group(name)])
        if name != "sqlite"
        else name
        for name in (only.args if only else DATABASES)
    ]
    metafunc.parametrize("database", cases, indirect=True)


def pytest_generate_tests(metafunc):
    if "database" in metafunc.fixturenames:
        parametrize_databases(metafunc)
    if "target" not in metafunc.fixturenames:
        return
    # Neo4j has one database and is slow to start and warm up, so one worker runs all its tests.
    marks = {
        "falkordb": [pytest.mark.server],
        "neo4j": [pytest.mark.server, pytest.mark.xdist_group("neo4j")],
    }
    only = metafunc.definition.get_closest_marker("targets")
    names = only.args if only else TARGETS
    cases = [pytest.param(name, marks=marks.get(name, ())) for name in names]
    metafunc.parametrize("target", cases, indirect=True)


def pytest_collection_modifyitems(config, items):
    def is_wanted(item):
        if item.get_closest_marker("mysql") and not config.getoption("--mysql"):
            return False
        name = item.callspec.params.get("target") if hasattr(item, "callspec") else None
        return name in (None, *(config.getoption("--target") or TARGETS))

    items[:] = filter(is_wanted, items)
    items.sort(key=lambda item: item.get_closest_marker("restarts") is not None)


def do_without(reason):
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)


def available(kind, **options):
    """Makes a server, or skips the test with a line that says what to install."""
    try:
        return kind(**options)
    except Unavailable as reason:
        do_without(str(reason))


@pytest.fixture(scope="session", autouse=IS_SANITIZED)
def sanitizer_reports(tmp_path_factory):
    reports = Reports(tmp_path_factory.mktemp("reports"))
    os.environ.update(reports.variables)
    return reports


@pytest.fixture(autouse=IS_SANITIZED)
def no_sanitizer_report(sanitizer_reports):
    yield
    if text := sanitizer_reports.take():
        pytest.fail(text, pytrace=False)


@pytest.fixture(scope="session")
def neo4j_graph():
    # Small enough that a transaction of unbounded size would fail.
    settings = {"dbms.memory.transaction.total.max": "192m"}
    server = available(Neo4j, password=PASSWORD, tls=True, settings=settings)
    with server, Neo4jGraph(server) as graph:
        yield graph


@pytest.fixture(scope="session")
def falkordb_graph():
    server = available(FalkorDB, password=PASSWORD, tls=True, user="loader")
    with server, FalkorDbGraph(server) as graph:
        yield graph


@pytest.fixture
def target(request, tmp_path):
    """An empty graph, once for each kind of target, or for those in the mark `targets`."""
    if request.param == "sqlite":
        return Sqlite(tmp_path)
    graph = request.getfixturevalue(f"{request.param}_graph")
    graph.reset()
    return graph


@pytest.fixture
def project(target, tmp_path):
    """An empty folder whose runs write to `target`."""
    return Project(tmp_path / "project", target)


@pytest.fixture
def reference(tmp_path):
    """A second project with a SQLite graph of its own, for the run to compare with."""
    folder = tmp_path / "reference"
    return Project(folder, Sqlite(folder))


@pytest.fixture
def public_data():
    folder = Path(os.environ.get("REKNIT_TEST_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        do_without(f"no public data in {folder}; set REKNIT_TEST_DATA to the folder that holds it")
    return folder.resolve()


@pytest.fixture
def shop(tmp_path):
    """A copy of the shop example that writes to SQLite."""
    project = Project(tmp_path / "shop", Sqlite(tmp_path))
    shutil.copytree(ROOT / "examples/shop/data", project.folder / "data")
    shutil.copy(ROOT / "examples/shop/shop.yaml", project.folder / project.manifest)
    return project


@pytest.fixture
def make_server():
    """Makes servers for this test alone to start, and stops them after it."""
    made = []

    def make(kind, **options):
        made.append(available(kind, **options))
        return made[-1]

    yield make
    for server in made:
        server.stop()


@pytest.fixture(scope="session")
def postgresql_server():
    # None of these may show in what Reknit reads.
    settings = {"timezone": "EET-2", "datestyle": "German", "extra_float_digits": "0"}
    settings |= {"bytea_output": "escape", "wal_level": "logical"}
    with available(PostgreSQL, password=PASSWORD, settings=settings) as server:
        yield server


@pytest.fixture(scope="session")
def mariadb_server():
    settings = {"default-time-zone": "+02:00", "transaction-isolation": "READ-COMMITTED"}
    with available(MariaDB, password=PASSWORD, tls=True, settings=settings) as server:
        yield server


@pytest.fixture
def database(request, tmp_path):
    """An empty source database, once for each kind, or for those in the mark `databases`."""
    if request.param == "sqlite":
        made = SqliteFile(tmp_path)
    else:
        kind = PostgresDatabase if request.param == "postgresql" else MariaDatabase
        made = kind(request.getfixturevalue(f"{request.param}_server"))
    yield made
    made.close()


@pytest.fixture
def tables(database, tmp_path):
    """An empty folder whose runs read `database` into a SQLite graph."""
    return Tables(tmp_path / "tables", database)


@pytest.fixture
def source(postgresql_server):
    """An empty PostgreSQL database to follow."""
    with closing(FollowedPostgres(postgresql_server)) as database:
        yield database


@pytest.fixture
def notes(source, tmp_path):
    return Notes(tmp_path, source)


@pytest.fixture
def follow():
    """Starts `follow` in a project, and kills what is left of it after the test."""
    with ExitStack() as started:
        yield lambda *arguments: started.enter_context(closing(Follower(*arguments)))


@pytest.fixture
def api(monkeypatch):
    """An HTTP server on a loopback port."""
    monkeypatch.setenv("no_proxy", "*")
    with Api() as server:
        yield server


@pytest.fixture
def web(api, tmp_path):
    """An empty folder whose runs read `api` into a SQLite graph."""
    return Stream(tmp_path / "web", api)


@pytest.fixture(scope="session")
def broker():
    """Its tests carry the marks `server` and `xdist_group("kafka")`, so that it starts once."""
    with available(Kafka, password=PASSWORD) as server:
        yield Broker(server)


@pytest.fixture(scope="session")
def wheel_stage(tmp_path_factory):
    """The wheel, installed. Its tests share the worker of "mariadb", so that it is built once."""
    from manual.installs import with_the_wheel

    return with_the_wheel(tmp_path_factory.mktemp("wheel"))


@pytest.fixture(scope="session")
def spark(request, tmp_path_factory):
    """Its tests carry the marks `server` and `xdist_group("mariadb")`."""
    if os.environ.get("REKNIT_SPARK_FROM_BUILD"):
        python, path = sys.executable, str(PROGRAM.parent / "python")
    else:
        # Spark needs pandas, which the tests' own environment lends it. That has no Reknit.
        python = request.getfixturevalue("wheel_stage").venv / "bin/python"
        path = sysconfig.get_path("purelib")
    folder = tmp_path_factory.mktemp("spark")
    made = available(Spark, folder=folder, python=python, variables={"PYTHONPATH": path})
    yield made
    made.kill()


@pytest.fixture
def rows(tmp_path):
    """An empty folder whose runs, by the Python package, write to a SQLite graph."""
    from harness.package import Rows  # Only its tests need the package to be built.

    return Rows(tmp_path / "rows")
