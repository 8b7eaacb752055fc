"""Where connectors connect, and that no credential shows anywhere."""

import json
import sqlite3
from urllib.parse import quote

import pytest

from harness.program import reknit
from servers import HOST, free_port

on_servers = pytest.mark.databases("postgresql", "mariadb")
on_sqlite = pytest.mark.databases("sqlite")


@pytest.fixture
def one_row(database, tables):
    database.run("CREATE TABLE t (id INT PRIMARY KEY)", "INSERT INTO t VALUES (1)")
    tables.map_rows(conn_proxy="my-db", time_filter={"column": "id", "cursor": True})


@on_sqlite
def test_the_most_particular_connection_serves(database, tables):
    names = ["flag", "file", "variable", "default", "fallback"]
    for name in names:
        with sqlite3.connect(tables.folder / name) as file:
            file.execute(f"CREATE TABLE t AS SELECT '{name}' AS id")
    tables.map_rows(conn_proxy="my-db")
    tables.write("connections.yaml", "my-db: sqlite:file\nother: {url: 'https://127.0.0.1'}")
    flags = {
        "flag": ["--connection", "my-db=sqlite:flag"],
        "file": ["--connections", "connections.yaml"],
        "default": ["--connection", "sqlite:default", "--connection", "https://127.0.0.1/?a=b"],
    }
    variables = {"variable": "MY_DB_URL", "fallback": "REKNIT_CONNECTION"}
    for at, name in enumerate(names):
        given = [word for each in names[at:] for word in flags.get(each, [])]
        found = {variables[each]: f"sqlite:{each}" for each in names[at:] if each in variables}
        tables.run("load", *given, **found)
        assert tables.ids() == [name]
    message = tables.run("load", code=2).stderr
    assert "the connector 'c' has no connection" in message
    assert "--connection my-db=postgresql://" in message
    assert "MY_DB_URL" in message


@on_sqlite
@pytest.mark.usefixtures("one_row")
def test_a_missing_file_is_not_made(tables):
    assert (
        "cannot open absent.db"
        in tables.run("load", "--connection", "sqlite:absent.db", code=4).stderr
    )
    assert not (tables.folder / "absent.db").exists()


@on_sqlite
@pytest.mark.usefixtures("one_row")
def test_an_input_needs_no_connection(tables):
    tables.write("rows.jsonl", '{"id": 2}')
    tables.run("load", "--input", "rows=rows.jsonl")
    assert tables.ids() == [2]


@on_servers
@pytest.mark.usefixtures("one_row")
def test_a_password_from_anywhere_works_and_is_kept_nowhere(database, tables):
    server = database.server
    bare = f"{server.scheme}://{HOST}:{server.port}/{database.name}"
    login = {"url": bare, "username": server.user, "password": server.password}
    config = tables.folder.parent / "connections.json"
    config.write_text(json.dumps({"my-db": login}))
    results = [
        tables.read("load", "--report", "report.json"),
        tables.run("load", "--connections", config),
        tables.run(
            "load", MY_DB_URL=bare, MY_DB_USERNAME=server.user, MY_DB_PASSWORD=server.password
        ),
    ]
    assert [result.report["records"]["read"] for result in results] == [1, 1, 1]
    kept = [path.read_bytes() for path in tables.folder.rglob("*") if path.is_file()]
    kept += [(result.stdout + result.stderr).encode() for result in results]
    for secret in (server.password, quote(server.password, safe="")):
        assert not any(secret.encode() in content for content in kept)


@on_servers
@pytest.mark.usefixtures("one_row")
def test_a_connection_that_fails_shows_no_credential(database, tables):
    scheme, port, closed = database.server.scheme, database.server.port, free_port()
    for url, code, words in [
        (f"loader:hunter2@{HOST}:{port}/shop", 4, "MY_DB_PASSWORD"),
        (
            f"loader:hunter2@{HOST}:{closed}/shop",
            4,
            f"cannot connect to {scheme}://{HOST}:{closed}",
        ),
        (f"loader:x@hunter2@{HOST}:{closed}/shop", 4, "cannot connect"),
        (f"loader:hunter2/x@{HOST}:{closed}/shop", 2, "write / as %2F"),
        (f"loader:hunter2%@{HOST}:{closed}/shop", 2, "write % as %25"),
        ("loader:hunter2/shop", 2, "no usable host and port"),
        (f"{HOST}:{closed}/shop?hunter2=1", 2, "the connection 'my-db'"),
    ]:
        message = tables.run("load", "--connection", f"my-db={scheme}://{url}", code=code).stderr
        assert words in message
        assert "hunter2" not in message
        assert "loader" not in message


@on_sqlite
@pytest.mark.usefixtures("one_row")
def test_a_slip_on_the_command_line_or_in_the_file_shows_no_credential(tables):
    url = f"postgresql://u:hunter2@{HOST}:{free_port()}/db"
    for flags in (["--conection", url], [f"--conection={url}"], [url], ["--connection", "x" + url]):
        assert "hunter2" not in tables.run("load", *flags, code=2).stderr
    for text in (
        "my-db: {password:hunter2}",
        "my-db: {password: !hunter2 x}",
        "my-db: {password: *hunter2}",
        "my-db: {password: [hunter2]}",
        "hunter2: 1\nhunter2: 2",
        "hunter2",
    ):
        tables.write("c.yaml", text)
        message = tables.run("load", "--connections", "c.yaml", code=2).stderr
        assert message.startswith("c.yaml:")
        assert "hunter2" not in message


@on_sqlite
def test_a_manifest_holds_no_connection(tables):
    tables.map_rows(conn_proxy="postgresql://u:hunter2@db/shop")
    message = reknit("check", tables.manifest, cwd=tables.folder, code=2).stderr
    assert "'conn_proxy' must be a name" in message
    assert "hunter2" not in message


@pytest.mark.databases("mariadb")
@pytest.mark.usefixtures("one_row")
def test_mariadb_over_tls(database, tables):
    trusted = f"ssl-mode=VERIFY_IDENTITY&ssl-ca={database.server.certificate}"
    for options, code in [
        ("ssl-mode=DISABLED", 0),
        ("ssl-mode=REQUIRED", 0),
        (trusted, 0),
        ("ssl-mode=VERIFY_IDENTITY", 4),
        ("ssl-mode=yes", 2),
    ]:
        tables.run("load", "--connection", f"{database.url}?{options}", code=code)
    system = {"SSL_CERT_FILE": str(database.server.certificate)}
    tables.run("load", "--connection", f"{database.url}?ssl-mode=VERIFY_IDENTITY", **system)
    wrong_name = database.url.replace(HOST, "localhost")
    tables.run("load", "--connection", f"{wrong_name}?{trusted}", code=4)
