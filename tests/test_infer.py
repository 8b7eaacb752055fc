"""`infer` on databases, and its command line."""

import gzip
import json
import sqlite3
from contextlib import closing
from urllib.parse import quote

import pytest

from harness.drafts import Draft, counts, links
from harness.program import reknit


@pytest.fixture
def draft(database, tmp_path):
    """Drafts from a URL with the password in it, and loads as the last line says."""

    def make(*flags):
        made = Draft(tmp_path / "project", database.url, "--force", *flags)
        if database.kind != "sqlite":
            password = database.server.password
            assert "put the password in REKNIT_CONNECTION_PASSWORD" in made.said
            assert str(database.server.port) not in made.text
            assert database.server.user not in made.text
            for spelling in (password, quote(password, safe="")):
                assert spelling not in made.said + made.text
            made.variables = {"REKNIT_CONNECTION_PASSWORD": password}
        return made

    return make


CHINOOK_TABLES = (
    "artist genre media_type album track playlist employee customer invoice invoice_line"
)
CHINOOK_EDGES = {
    ("Album", "HAS_ARTIST", "Artist"): "album_id, artist_id FROM album",
    ("Track", "HAS_ALBUM", "Album"): "track_id, album_id FROM track",
    ("Track", "HAS_GENRE", "Genre"): "track_id, genre_id FROM track",
    ("Track", "HAS_MEDIA_TYPE", "MediaType"): "track_id, media_type_id FROM track",
    ("Playlist", "PLAYLIST_TRACK", "Track"): "playlist_id, track_id FROM playlist_track",
    ("Employee", "REPORTS_TO", "Employee"): "employee_id, reports_to FROM employee",
    ("Customer", "HAS_SUPPORT_REP", "Employee"): "customer_id, support_rep_id FROM customer",
    ("Invoice", "HAS_CUSTOMER", "Customer"): "invoice_id, customer_id FROM invoice",
    ("InvoiceLine", "HAS_INVOICE", "Invoice"): "invoice_line_id, invoice_id FROM invoice_line",
    ("InvoiceLine", "HAS_TRACK", "Track"): "invoice_line_id, track_id FROM invoice_line",
}


def check_chinook(database, graph):
    expected = {
        table.title().replace("_", ""): database.run(f"SELECT count(*) FROM {table}")[0][0]
        for table in CHINOOK_TABLES.split()
    }
    lines = []
    for (source, relation, target), query in CHINOOK_EDGES.items():
        pairs = [pair for pair in database.run(f"SELECT {query}") if None not in pair]
        expected[source, relation, target] = len(pairs)
        lines += [f"{source}({one}) {relation} {target}({other})" for one, other in pairs]
    assert counts(graph) == expected
    assert links(graph) == sorted(lines)


@pytest.mark.databases("postgresql")
def test_chinook_becomes_a_graph_and_stays_current(database, draft, public_data):
    script = gzip.decompress((public_data / "chinook/chinook.sql.gz").read_bytes()).decode()
    database.run(script[script.index("CREATE TABLE") :])
    chinook = draft()
    assert chinook.load().outcomes == {"applied": 15607}
    before = chinook.graph()
    check_chinook(database, before)
    assert {
        "vertex": "Invoice",
        "key": {"invoice_id": 2},
        "properties": {
            "invoice_date": "2021-01-02T00:00:00",
            "billing_address": "Ullevålsveien 14",
            "billing_city": "Oslo",
            "billing_country": "Norway",
            "billing_postal_code": "0171",
            "total": 3.96,
        },
    } in before.vertices

    database.run(
        "INSERT INTO artist VALUES (900, 'New')",
        "INSERT INTO album VALUES (900, 'First', 900)",
        "INSERT INTO playlist_track VALUES (2, 1)",
        "UPDATE track SET unit_price = 1.49, composer = NULL WHERE track_id <= 3",
        "UPDATE track SET album_id = 900 WHERE track_id = 10",
        "UPDATE employee SET reports_to = 8 WHERE employee_id = 8",
        "UPDATE customer SET support_rep_id = NULL WHERE customer_id = 1",
        "DELETE FROM invoice_line WHERE invoice_id = 1",
        "DELETE FROM invoice WHERE invoice_id = 1",
        "DELETE FROM playlist_track WHERE playlist_id = 18",
    )
    result = chinook.load()
    assert result.outcomes["applied"] == 9
    assert result.changes == {
        "vertices": {"created": 2, "updated": 3, "deleted": 3},
        "edges": {"created": 4, "updated": 0, "deleted": 9},
    }
    after = chinook.graph()
    check_chinook(database, after)
    assert before.changes_to(after, ()) == result.changes
    chinook.load("--target", "sqlite:fresh.db")
    assert chinook.graph("--target", "sqlite:fresh.db") == after
    assert chinook.load().changed_nothing


def test_every_shape_of_foreign_key_is_an_edge(database, draft):
    database.run(
        "CREATE TABLE people (id INT PRIMARY KEY, mail VARCHAR(20) UNIQUE, boss INT, "
        "FOREIGN KEY (boss) REFERENCES people (id))",
        "INSERT INTO people VALUES (1, 'a@x', 1), (2, 'b@x', 1), (3, NULL, NULL)",
        "CREATE TABLE desks (floor INT, seat INT, hall INT, tag INT, PRIMARY KEY (floor, seat), "
        "UNIQUE (hall, tag))",
        "INSERT INTO desks VALUES (1, 2, 7, 8), (2, 1, 8, 7)",
        "CREATE TABLE tickets (id INT PRIMARY KEY, opened_by INT, closed_by INT, cc VARCHAR(20), "
        "a INT, b INT, h INT, t INT, FOREIGN KEY (opened_by) REFERENCES people (id), "
        "FOREIGN KEY (closed_by) REFERENCES people (id), "
        "FOREIGN KEY (cc) REFERENCES people (mail), "
        "FOREIGN KEY (b, a) REFERENCES desks (floor, seat), "
        "FOREIGN KEY (h, t) REFERENCES desks (hall, tag))",
        "INSERT INTO tickets VALUES (1, 1, 2, 'b@x', 2, 1, 8, 7), "
        "(2, 3, 3, NULL, 5, NULL, 7, NULL)",
        "CREATE TABLE badges (person_id INT PRIMARY KEY, "
        "FOREIGN KEY (person_id) REFERENCES people (id))",
        "INSERT INTO badges VALUES (2)",
    )
    drafted = draft()
    assert drafted.load().outcomes == {"applied": 8}
    assert drafted.graph().lines() == [
        "Badge(2)",
        "Badge(2) HAS_PERSON Person(2)",
        "Desk(1,2) hall=7 tag=8",
        "Desk(2,1) hall=8 tag=7",
        "Person(1) HAS_BOSS Person(1)",
        'Person(1) mail="a@x"',
        "Person(2) HAS_BOSS Person(1)",
        'Person(2) mail="b@x"',
        "Person(3)",
        "Ticket(1) CLOSED_BY Person(2)",
        "Ticket(1) HAS_CC Person(2)",
        "Ticket(1) HAS_DESK Desk(1,2)",
        "Ticket(1) HAS_DESK_2 Desk(2,1)",
        "Ticket(1) OPENED_BY Person(1)",
        "Ticket(1) a=2 b=1 h=8 t=7",
        "Ticket(2) CLOSED_BY Person(3)",
        "Ticket(2) OPENED_BY Person(3)",
        "Ticket(2) a=5 h=7",
    ]


def test_link_tables_are_edges_and_tables_need_no_key(database, draft):
    ends = "FOREIGN KEY (a) REFERENCES node (id), FOREIGN KEY (b) REFERENCES node (id)"
    database.run(
        "CREATE TABLE node (id INT PRIMARY KEY)",
        "INSERT INTO node VALUES (1), (2)",
        f"CREATE TABLE knows (a INT, b INT, since INT, PRIMARY KEY (a, b), {ends})",
        "INSERT INTO knows VALUES (1, 2, 1999), (2, 2, NULL)",
        f"CREATE TABLE calls (a INT, b INT, n INT, secs INT, PRIMARY KEY (a, b, n), {ends})",
        "INSERT INTO calls VALUES (1, 2, 1, 30), (1, 2, 2, 30)",
        f"CREATE TABLE likes (id INT PRIMARY KEY, a INT, b INT, UNIQUE (a, b), {ends})",
        "INSERT INTO likes VALUES (77, 2, 1)",
        f"CREATE TABLE sees (a INT, b INT, n INT, {ends})",
        "INSERT INTO sees VALUES (1, 2, 5), (1, 2, 5), (1, 2, NULL), (1, NULL, 6), (NULL, NULL, 7)",
        f"CREATE TABLE deals (id INT PRIMARY KEY, a INT, b INT, {ends})",
        "INSERT INTO deals VALUES (9, 1, 2)",
        "CREATE TABLE codes (n INT UNIQUE, code INT NOT NULL UNIQUE)",
        "INSERT INTO codes VALUES (NULL, 4)",
        "CREATE TABLE log (id INT, a INT, FOREIGN KEY (a) REFERENCES node (id))",
        "INSERT INTO log VALUES (5, 1), (5, 1), (5, 2), (NULL, NULL)",
    )
    drafted = draft()
    drafted.load()
    graph = drafted.graph()
    assert [line for line in graph.lines() if not line.startswith("Log(")] == [
        "Code(4)",
        "Deal(9)",
        "Deal(9) HAS_A Node(1)",
        "Deal(9) HAS_B Node(2)",
        "Node(1)",
        "Node(1) CALLS Node(2) n=1 secs=30",
        "Node(1) CALLS Node(2) n=2 secs=30",
        "Node(1) KNOWS Node(2) since=1999",
        "Node(1) SEES Node(2)",
        "Node(1) SEES Node(2) n=5",
        "Node(2)",
        "Node(2) KNOWS Node(2)",
        "Node(2) LIKES Node(1) id_2=77",
    ]
    logged = [vertex["properties"] for vertex in graph.vertices if vertex["vertex"] == "Log"]
    assert sorted(logged, key=len) == [{}, {"id_2": 5}, {"id_2": 5}]
    assert counts(graph)["Log", "HAS_A", "Node"] == 2

    database.run("DELETE FROM log WHERE a = 2", "DELETE FROM sees WHERE n = 5", "DELETE FROM likes")
    assert drafted.load().changes == {
        "vertices": {"created": 0, "updated": 0, "deleted": 1},
        "edges": {"created": 0, "updated": 0, "deleted": 3},
    }


def test_awkward_names_stay_text(database, draft):
    table = '"it\'s: {a} ""table"" #1"'
    names = ["null", "a.b", "x: [y], z", "sync_hash", "größe", "back`tick\\", "two\nlines", "007"]
    columns = ", ".join(f'"{name}" INT' for name in names)
    database.run(
        f'CREATE TABLE {table} ("all" INT PRIMARY KEY, {columns})',
        f"INSERT INTO {table} VALUES (0, 1, 2, 3, 4, 5, 6, 7, 8)",
        'CREATE TABLE "Order" ("key" INT PRIMARY KEY, "from.id" INT, '
        f'FOREIGN KEY ("from.id") REFERENCES {table} ("all"))',
        'INSERT INTO "Order" VALUES (1, 0)',
        'CREATE TABLE orders ("<<" INT PRIMARY KEY)',
        'CREATE TABLE "???" (id INT PRIMARY KEY)',
        'CREATE TABLE "注文" (id INT PRIMARY KEY)',
        *(f'INSERT INTO "{name}" VALUES (2)' for name in ("orders", "???", "注文")),
    )
    drafted = draft()
    drafted.load()
    graph = drafted.graph()
    assert links(graph) == ["Order(1) FROM ItSATable1(0)"]
    assert {vertex["vertex"] for vertex in graph.vertices} == {
        *("ItSATable1", "Order", "Order2", "Record", "注文")
    }
    stored = [*names[:3], "sync_hash_2", "größe", "back_tick\\", "two_lines", "007"]
    assert graph.vertices[0]["properties"] == dict(zip(stored, range(1, 9), strict=True))


# A column's type, its value, and what the graph must hold.
VALUES = {
    "postgresql": [
        ("NUMERIC(30)", "123456789012345678901234567890", "123456789012345678901234567890"),
        ("NUMERIC(9)", "7", 7),
        ("NUMERIC", "7", 7.0),
        ("DATE", "'infinity'", "infinity"),
        ("TIMESTAMPTZ", "'2026-01-08 10:00+02'", "2026-01-08T08:00:00Z"),
        ("INT[]", "'{1,2}'", [1, 2]),
        ("INT[]", "'{{1},{2}}'", "[[1],[2]]"),
        ("JSONB", """'{"a": 1}'""", '{"a": 1}'),  # As PostgreSQL spells it.
        ("BOOLEAN", "true", True),
    ],
    "mariadb": [
        ("BIGINT UNSIGNED", "18446744073709551615", "18446744073709551615"),
        ("DECIMAL(5,2)", "1.5", 1.5),
        ("DATE", "'2026-01-08'", "2026-01-08"),
        ("TIME", "'10:00'", "10:00:00"),
    ],
    "sqlite": [
        ("INT", "'many'", "many"),
        ("DATETIME", "1767866400", "1767866400"),
        ("BOOLEAN", "1", True),
        ("", "1.5", 1.5),
    ],
}


def test_types_are_those_that_the_values_bear_out(database, draft):
    kinds, values, expected = zip(*VALUES[database.kind], strict=True)
    columns = ", ".join(f"c{at} {kind}" for at, kind in enumerate(kinds))
    database.run(
        f"CREATE TABLE t (id INT PRIMARY KEY, {columns})",
        f"INSERT INTO t VALUES (1, {', '.join(values)})",
    )
    drafted = draft()
    drafted.load()
    found = drafted.graph().vertices[0]["properties"].values()
    assert json.dumps(list(found)) == json.dumps(expected)


@pytest.mark.databases("postgresql", "mariadb")
def test_a_key_that_the_database_matches_loosely_still_joins(database, draft):
    kind, spelling = ("CHAR(4)", "ab") if database.kind == "postgresql" else ("VARCHAR(4)", "AB")
    database.run(
        "CREATE TABLE lands (code VARCHAR(4) PRIMARY KEY)",
        f"CREATE TABLE towns (id INT PRIMARY KEY, land {kind}, "
        "FOREIGN KEY (land) REFERENCES lands (code))",
        "INSERT INTO lands VALUES ('ab')",
        f"INSERT INTO towns VALUES (1, '{spelling}')",
    )
    drafted = draft()
    drafted.load()
    assert links(drafted.graph()) == ["Town(1) HAS_LAND Land(ab)"]


@pytest.mark.databases("postgresql", "mariadb")
def test_other_schemas_and_views_are_named_and_left_out(database, draft, tmp_path):
    database.run("CREATE SCHEMA other", "CREATE TABLE other.t (id INT PRIMARY KEY)")
    empty = reknit("infer", database.url, "-o", "m.yaml", cwd=tmp_path, code=4).stderr
    assert "has no table that this user may read" in empty
    assert ("--schema: other" in empty) == (database.kind == "postgresql")
    assert not (tmp_path / "m.yaml").exists()

    database.run(
        "CREATE TABLE t (id INT PRIMARY KEY, up INT, FOREIGN KEY (up) REFERENCES other.t (id))",
        "CREATE VIEW v AS SELECT id FROM t",
        "INSERT INTO other.t VALUES (5)",
        "INSERT INTO t VALUES (1, 5)",
    )
    alone = draft()
    assert "t: the foreign key (up) makes no edge" in alone.said
    assert "add --schema other" in alone.said
    assert "views are left out, though a connector can read them: v\n" in alone.said
    alone.load()
    assert alone.graph().lines() == ["T(1) up=5"]

    both = draft("--schema", "public", "--schema", "other")
    both.load()
    assert both.graph().lines() == ["OtherT(5)", "T(1)", "T(1) HAS_UP OtherT(5)"]


@pytest.mark.databases("postgresql")
def test_no_password_is_shown_wherever_it_is(database, tmp_path):
    database.run("CREATE TABLE t (id INT PRIMARY KEY)")
    password = quote(database.server.password, safe="")
    bare = database.url.replace(f":{password}@", "@")
    drafted = Draft(tmp_path, f"{bare}?sslmode=disable&password={password}&connect_timeout=9")
    assert drafted.command[-1] == f"{bare}?sslmode=disable&connect_timeout=9"
    drafted.load(REKNIT_CONNECTION_PASSWORD=database.server.password)

    for source, code in [
        (database.url.replace(password, "s3cr3t"), 4),
        (database.url.replace(password, "s3cr3t/"), 2),
        (database.url.replace(password, "s3cr3t").replace("postgresql", "oracle"), 2),
        ("dbname=shop password=s3cr3t", 2),
    ]:
        assert "s3cr3t" not in reknit("infer", source, "-o", "m", cwd=tmp_path, code=code).stderr


def make_file(path, script):
    with closing(sqlite3.connect(path)) as file:
        file.executescript(script)
    return path.read_bytes()


def test_sources_mix_and_none_becomes_the_target(tmp_path):
    script = "CREATE TABLE t (id INTEGER PRIMARY KEY); INSERT INTO t VALUES ({});"
    search = "CREATE VIRTUAL TABLE words USING fts5(text); CREATE VIEW broken AS SELECT * FROM gone"
    source = make_file(tmp_path / "my shop.db", script.format(1) + search)
    make_file(tmp_path / "crm.db", script.format(2))
    (tmp_path / "towns_2026-01-08.csv").write_text("name\nOslo\n")
    drafted = Draft(
        tmp_path,
        "my shop.db",
        "sqlite:crm.db",
        "towns_2026-01-08.csv",
        "--schema",
        "sales",
        manifest="my shop.yaml",
    )
    drafted.load()
    assert drafted.graph().lines() == ["CrmT(2)", "MyShopT(1)", "Town(Oslo)"]
    assert (tmp_path / "my shop.db").read_bytes() == source


def test_a_mistake_on_the_command_line_says_what_to_try(tmp_path):
    (tmp_path / "empty").mkdir()
    (tmp_path / "a.csv").write_text("id\n1\n")
    (tmp_path / "b.parquet").write_text("PAR1")
    (tmp_path / "mine.yaml").write_text("# edited")
    for words, code, message in [
        ("a.csv", 2, "--output is required"),
        ("a.csv -o mine.yaml", 2, "add --force"),
        ("a.csv -o empty", 2, "-o must name a file"),
        ("a.csv -o absent/m.yaml", 2, "there is no folder absent"),
        ("a.csv -o m.yaml --schema s", 2, "no source is a database"),
        ("absent.csv -o m.yaml", 2, "there is no file or folder 'absent.csv'"),
        ("empty -o m.yaml", 4, "the folder holds no file of records"),
        ("b.parquet -o m.yaml", 4, "export it as CSV"),
        ("sqlite:absent.db -o m.yaml", 4, "cannot open absent.db"),
    ]:
        assert message in reknit("infer", *words.split(), cwd=tmp_path, code=code).stderr
    assert (tmp_path / "mine.yaml").read_text() == "# edited"
    assert not (tmp_path / "m.yaml").exists()
