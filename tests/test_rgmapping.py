"""GART's RGMapping in place of a manifest: from files, from tables and from both."""

import csv
import gzip
import json
import shutil
from collections import Counter

import pytest

from harness.databases import SqliteFile
from harness.program import reknit

LDBC_VERTICES = 34_735
LDBC_EDGES = 70_842

BANK = """
-- A table that feeds a vertex type and two edge types, and two that feed only edges.
create property graph Bank
  vertex tables (
    People key (ID) label Person properties (id, Name as full_name),
    Accounts key (id) label Account properties (id)
  )
  edge tables (
    ACCOUNTS source key (owner) references people destination key (id) references accounts
      label owns no properties,
    accounts as parents source key (id) references accounts
      destination key (parent) references accounts no properties,
    Transfers source key (src) references accounts destination key (dst) references accounts
      label Paid properties (amount),
    knows source key (a) references people destination key (b) references people
      properties (since as id)
  );
"""
BANK_TABLES = (
    "CREATE TABLE people (id BIGINT PRIMARY KEY, name TEXT)",
    'CREATE TABLE "Accounts" ("Id" BIGINT PRIMARY KEY, owner BIGINT, parent BIGINT)',
    "CREATE TABLE transfers (id BIGINT PRIMARY KEY, src BIGINT, dst BIGINT, amount FLOAT)",
    "CREATE TABLE knows (a BIGINT, b BIGINT, since BIGINT, PRIMARY KEY (a, b))",
    "INSERT INTO people VALUES (0, 'Ada'), (1, 'Bo')",
    'INSERT INTO "Accounts" VALUES (7, 0, NULL), (8, 1, 7)',
    "INSERT INTO transfers VALUES (1, 7, 8, 2.5), (2, 7, 8, 2.5), (3, 7, 7, 0.5), (4, 7, NULL, 1)",
    "INSERT INTO knows VALUES (0, 1, 1999)",
)
BANK_GRAPH = [
    "Account(7)",
    "Account(7) Paid Account(7) amount=0.5 id=3",
    "Account(7) Paid Account(8) amount=2.5 id=1",
    "Account(7) Paid Account(8) amount=2.5 id=2",
    "Account(8)",
    "Account(8) parents Account(7)",
    "Person(0) full_name=Ada",
    "Person(0) knows Person(1) id=1999",
    "Person(0) owns Account(7)",
    "Person(1) full_name=Bo",
    "Person(1) owns Account(8)",
]
BANK_FILES = {
    "people.csv": "ID,NAME\n0,Ada\n1,Bo\n",
    "accounts.jsonl": '{"ID": 7, "Owner": 0}\n',
    "transfers.csv": "src,dst,amount\n7,7,2\n7,7,3\n7,7,\n7,,4\n7,9,5\n",
    "knows.csv": "a,b,since\n0,1,1999\n",
}


@pytest.fixture
def bank(project, tmp_path):
    """The project, with the bank's mapping and its tables in `source`."""
    project.write(project.manifest, BANK)
    project.source = SqliteFile(tmp_path)
    project.source.run(*BANK_TABLES)
    yield project
    project.source.close()


def load_files(project, files, code=0):
    for name, text in files.items():
        project.write(f"data/{name}", text)
    return project.run("load", "--input", "data", code=code)


def with_sample(project, public_data, name):
    project.manifest = name
    shutil.copy(public_data / "rgmapping" / name, project.folder)
    return project


def ldbc_tables(public_data):
    """Each table's header and rows."""
    for path in sorted((public_data / "ldbc").glob("*.csv.gz")):
        with gzip.open(path, "rt", encoding="utf-8", newline="") as file:
            header, *rows = csv.reader(file)
        yield path.name.removesuffix(".csv.gz"), header, rows


def check_ldbc(project, public_data):
    """In this mapping each type is named after its table."""
    graph = project.graph()
    assert (len(graph.vertices), len(graph.edges)) == (LDBC_VERTICES, LDBC_EDGES)
    found = Counter(
        element.get("vertex") or element["edge"] for element in graph.vertices + graph.edges
    )
    assert found == {table: len(rows) for table, _, rows in ldbc_tables(public_data)}
    return set(graph.lines())


def test_every_sample_passes_check(public_data, tmp_path):
    samples = sorted((public_data / "rgmapping").glob("rgmapping-*"))
    assert len(samples) == 6
    for sample in samples:
        result = reknit("check", sample, cwd=tmp_path)
        assert "is valid" in result.stderr
        assert "warning" not in result.stderr
    tables = public_data / "rgmapping/financial_transactions.sql"
    refusal = reknit("check", tables, cwd=tmp_path, code=2).stderr
    assert "transactions.sql:1:1: error: this SQL has no CREATE PROPERTY GRAPH" in refusal


@pytest.mark.slow
@pytest.mark.targets("sqlite")
def test_ldbc_from_files_in_both_forms(project, reference, public_data):
    with_sample(project, public_data, "rgmapping-ldbc.yaml")
    with_sample(reference, public_data, "rgmapping-ldbc.sql")
    for each in (project, reference):
        each.run("load", "--input", public_data / "ldbc")
    lines = check_ldbc(project, public_data)
    assert 'person("8796093022220") studyat organisation("2435") sa_class_year="2008"' in lines
    assert project.dump() == reference.dump()


@pytest.mark.slow
@pytest.mark.databases("postgresql")
def test_ldbc_from_postgresql(tables, database, public_data):
    with database.connect() as connection:
        for table, header, rows in ldbc_tables(public_data):
            kinds = [
                "BIGINT" if all(row[at].isdigit() for row in rows) else "TEXT"
                for at in range(len(header))
            ]
            columns = ", ".join(map(" ".join, zip(header, kinds, strict=True)))
            key = "src, dst" if header[0] == "src" else header[0]
            connection.execute(f"CREATE TABLE {table} ({columns}, PRIMARY KEY ({key}))")
            with connection.cursor().copy(f"COPY {table} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row([cell or None for cell in row])
    with_sample(tables, public_data, "rgmapping-ldbc.yaml").read("load")
    lines = check_ldbc(tables, public_data)
    assert "person(8796093022220) studyat organisation(2435) sa_class_year=2008" in lines
    assert "organisation(0) org_islocationin place(59)" in lines


@pytest.mark.targets("sqlite")
def test_smallbank_forms_differ_only_in_labels(project, reference, public_data):
    files = {
        "accounts.csv": "custid,name\n1,Ada\n",
        "savings.csv": "custid,bal\n1,5\n",
        "checking.csv": "custid,bal\n1,6\n",
    }
    load_files(with_sample(project, public_data, "rgmapping-smallbank.sql"), files)
    load_files(with_sample(reference, public_data, "rgmapping-smallbank.yaml"), files)
    assert project.graph().lines() == [
        'Account("1") checking_account Checking("1")',
        'Account("1") name=Ada',
        'Account("1") saving_account Saving("1")',
        'Checking("1") bal="6"',
        'Saving("1") bal="5"',
    ]
    assert project.dump().lower() == reference.dump().lower()


def test_each_row_of_a_database_is_a_vertex_or_an_edge(tables, database):
    database.run(*BANK_TABLES)
    tables.write(tables.manifest, BANK)
    assert tables.read("load").outcomes == {"applied": 9}
    assert tables.graph().lines() == BANK_GRAPH
    assert tables.read("load").changed_nothing

    database.run("UPDATE knows SET since = 2001", "DELETE FROM transfers WHERE id = 1")
    assert tables.read("load").changes["edges"] == {"created": 0, "updated": 1, "deleted": 1}
    assert tables.dump() == tables.fresh()


def test_tables_settle_one_by_one_with_edges_before_their_ends(bank):
    for table in ("knows", "People", "Transfers", "Accounts"):
        bank.run("sync", "--resource", table, "--connection", bank.source.url)
    assert bank.graph().lines() == BANK_GRAPH
    bank.run("verify")


def test_files_and_then_tables_share_keys_of_text(bank):
    assert load_files(bank, BANK_FILES).outcomes == {"applied": 8, "deferred": 1}
    assert bank.graph().lines() == [
        'Account("7")',
        'Account("7") Paid Account("7")',
        'Account("7") Paid Account("7") amount="2"',
        'Account("7") Paid Account("7") amount="3"',
        'Person("0") full_name=Ada',
        'Person("0") knows Person("1") id="1999"',
        'Person("0") owns Account("7")',
        'Person("1") full_name=Bo',
    ]
    flags = ("--resource", "People", "--resource", "knows", "--connection", bank.source.url)
    assert bank.run("sync", *flags).outcomes == {"unchanged": 3}

    bank.run("load", "--rebuild", "--connection", bank.source.url)
    assert bank.graph().lines() == BANK_GRAPH


@pytest.mark.targets("sqlite")
def test_every_command_goes_by_the_recorded_choice(bank):
    assert (
        json.loads(bank.run("plan", "--json", "--connection", bank.source.url).stdout)["edges"][
            "created"
        ]
        == 7
    )
    bank.run("load", "--connection", bank.source.url)
    bank.write("paid.csv", "ID,src,dst,amount\n1,7,8,2.5\n2,8,7,4\n")
    synced = bank.run("sync", "--resource", "Transfers", "--input", "Transfers=paid.csv")
    assert synced.outcomes == {"applied": 1, "unchanged": 1}
    assert "Account(8) Paid Account(7) amount=4.0 id=2" in bank.graph().lines()
    bank.run("verify")
    assert (
        "leaves its types to the ledger" in bank.run("dump", "--state-dir", "lost", code=5).stderr
    )
    bank.run("export", "--format", "graphml", "-o", "bank.graphml")
    assert (bank.folder / "bank.graphml").read_text().count("<edge ") == 7
    assert bank.run("lift", "--aspect", "sync").stdout == BANK
    assert bank.run("delete", "Person", "1").changes["vertices"]["deleted"] == 1


@pytest.mark.targets("sqlite")
def test_a_changed_key_needs_a_rebuild_even_while_its_edges_only_wait(bank):
    flags = ("--resource", "knows", "--connection", bank.source.url)
    assert bank.run("sync", *flags).outcomes == {"deferred": 1}
    bank.write(bank.manifest, BANK.replace("key (ID)", "key (name)"))
    assert "the identity of Person has changed" in bank.run("sync", *flags, code=2).stderr


SITES = """
CREATE PROPERTY GRAPH sites VERTEX TABLES (staff PROPERTIES ARE ALL COLUMNS EXCEPT (boss, SECRET))
EDGE TABLES (
  staff AS reports SOURCE KEY (site, num) REFERENCES staff
    DESTINATION KEY (site, boss) REFERENCES staff NO PROPERTIES,
  notes SOURCE KEY (site, writer) REFERENCES staff DESTINATION KEY (site, reader) REFERENCES staff
)"""


def test_the_catalog_gives_composite_keys_and_all_columns(tables, database):
    database.run(
        "CREATE TABLE staff (site VARCHAR(9), num INT, boss INT, secret TEXT,"
        " PRIMARY KEY (site, num))",
        "CREATE TABLE notes (site VARCHAR(9), writer INT, reader INT, source TEXT)",
        "INSERT INTO staff VALUES ('Oslo', 1, NULL, 'x'), ('Oslo', 2, 1, 'y')",
        "INSERT INTO notes VALUES ('Oslo', 1, 2, 'mail'), ('Oslo', 1, 2, NULL)",
    )
    tables.write(tables.manifest, SITES)
    tables.read("load")
    database.run("ALTER TABLE staff ADD age INT", "UPDATE staff SET age = 40 WHERE num = 1")
    tables.read("load")
    assert tables.graph().lines() == [
        "staff(1,Oslo) age=40",
        "staff(1,Oslo) notes staff(2,Oslo) reader=2 site=Oslo source=mail writer=1",
        "staff(1,Oslo) notes staff(2,Oslo) reader=2 site=Oslo writer=1",
        "staff(2,Oslo)",
        "staff(2,Oslo) reports staff(1,Oslo)",
    ]


@pytest.mark.targets("sqlite")
def test_files_give_all_columns_only_by_a_header_and_never_a_key(project):
    project.write(project.manifest, "CREATE PROPERTY GRAPH g\nVERTEX TABLES (t)")
    refusal = load_files(project, {"t.jsonl": '{"id": 1}\n'}, code=2).stderr
    assert "graph.yaml:2:16: error: 't' has no KEY, and no primary key is known" in refusal
    assert "graph.yaml:2:16: error: t takes all columns of 't', and this source does not" in refusal

    (project.folder / "data/t.jsonl").unlink()
    project.write(project.manifest, "CREATE PROPERTY GRAPH g\nVERTEX TABLES (t KEY (ID))")
    load_files(project, {"t.csv": "id;Name\na;Ada\n"})
    assert project.graph().lines() == ["t(a) Name=Ada"]


@pytest.mark.databases("postgresql")
def test_schemas_and_views_are_found_in_any_case(tables, database):
    database.run(
        "CREATE SCHEMA other",
        "CREATE VIEW other.\"Odd one\" AS SELECT 1 AS n, DATE '2026-01-02' AS day",
    )
    tables.write(
        tables.manifest, 'CREATE PROPERTY GRAPH g VERTEX TABLES (OTHER."odd ONE" AS V KEY (N))'
    )
    tables.read("load")
    assert tables.graph().lines() == ['V(1) day="2026-01-02"']


@pytest.mark.databases("postgresql")
def test_yaml_may_name_a_tables_schema(tables, database):
    database.run("CREATE SCHEMA other", "CREATE TABLE other.t AS SELECT 1 AS n")
    vertex = "{type_name: V, dataSourceName: other.t, idFieldName: n}"
    tables.write(tables.manifest, f"{{graph: g, vertexMappings: {{vertex_types: [{vertex}]}}}}")
    tables.read("load")
    tables.write("e.jsonl", '{"op":"c","after":{"n":2},"source":{"schema":"other","table":"t"}}')
    tables.run("follow", "--events", "e.jsonl")
    assert tables.graph().lines() == ["V(1)", "V(2)"]


@pytest.mark.targets("sqlite")
@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("DROP TABLE knows", "no such table"),
        ("ALTER TABLE transfers DROP dst", "no column for the key 'dst'"),
    ],
)
def test_a_missing_table_or_end_column_stops_the_load(bank, change, message):
    bank.source.run(change)
    assert message in bank.run("load", "--connection", bank.source.url, code=4).stderr
    assert bank.dump() == ""


def follow(project, *changes):
    """Follows TxnLog events, each given as its table, its `before` and its `after`."""
    events = (
        {
            "before": before,
            "after": after,
            "source": {"ts_ms": 1689159703811, "db": "ldbc", "table": table},
            "op": "c" if before is None else "d" if after is None else "u",
        }
        for table, before, after in changes
    )
    name = f"events-{len(list(project.folder.glob('events-*')))}.jsonl"
    project.write(name, "".join(json.dumps(event) + "\n" for event in events))
    project.run("follow", "--events", name)


@pytest.mark.slow
@pytest.mark.targets("sqlite")
def test_ldbc_from_events_and_then_its_changes(project, public_data):
    with_sample(project, public_data, "rgmapping-ldbc.yaml")
    rows = {
        table: [dict(zip(header, row, strict=True)) for row in rows]
        for table, header, rows in ldbc_tables(public_data)
    }
    follow(project, *((table, None, row) for table in rows for row in rows[table]))
    before = check_ldbc(project, public_data)

    tag, tag_type, study = rows["tag"][0], rows["hastype"][0], rows["studyat"][0]
    organisation = rows["organisation"][0]
    follow(
        project,
        ("tag", tag, tag | {"tag_name": "Renamed"}),
        ("hastype", tag_type, tag_type | {"dst": "211"}),
        ("studyat", study, None),
        ("organisation", organisation, None),
    )
    after = set(project.graph().lines())
    url = f"tag_url={json.dumps(tag['tag_url'])}"
    assert after - before == {
        f'tag("0") tag_name=Renamed {url}',
        'tag("0") hastype tagclass("211")',
    }
    assert before - after == {
        f'tag("0") tag_name=Hamid_Karzai {url}',
        'tag("0") hastype tagclass("349")',
        'person("8796093022220") studyat organisation("2435") sa_class_year="2008"',
        *(line for line in before if 'organisation("0")' in line),
    }


def test_events_of_text_reach_what_a_database_loaded(bank):
    bank.run("load", "--connection", bank.source.url)
    follow(
        bank,
        ("PEOPLE", {"id": "0"}, {"id": "0", "name": "Ida"}),
        ("knows", {"a": "0", "b": "1"}, {"a": "0", "b": "1", "since": "2001"}),
        ("transfers", {"id": "1"}, None),
    )
    changed = [line.replace("Ada", "Ida").replace("1999", "2001") for line in BANK_GRAPH]
    changed.remove("Account(7) Paid Account(8) amount=2.5 id=1")
    assert bank.graph().lines() == changed


def test_events_of_numbers_reach_what_files_loaded(bank):
    load_files(bank, BANK_FILES)
    before = set(bank.graph().lines())
    follow(
        bank,
        ("accounts", None, {"id": 9, "owner": 1, "parent": None}),
        ("knows", {"a": 0, "b": 1, "since": 1999}, {"a": 1, "b": 0, "since": 1999}),
        ("transfers", {"src": 7, "dst": 7, "amount": 2}, None),
    )
    after = set(bank.graph().lines())
    assert after - before == {
        'Account("9")',
        'Account("7") Paid Account("9") amount="5"',
        'Person("1") knows Person("0") id="1999"',
        'Person("1") owns Account("9")',
    }
    assert before - after == {
        'Account("7") Paid Account("7") amount="2"',
        'Person("0") knows Person("1") id="1999"',
    }
