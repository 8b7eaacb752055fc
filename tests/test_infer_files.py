"""`infer` on files and folders."""

import csv
import gzip
import json
import shutil
import subprocess
import sys

import pytest

from harness.drafts import Draft, counts, links
from harness.program import PROGRAM, environment
from harness.sanitizers import bounds_cost


@pytest.fixture
def draft(tmp_path):
    """Writes files into data/, with | for a line end, and drafts from that folder."""

    def make(files, *sources):
        for name, content in files.items():
            path = tmp_path / "data" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            is_text = isinstance(content, str)
            path.write_bytes(content.replace("|", "\n").encode() if is_text else content)
        return Draft(tmp_path, *(sources or ["data"]))

    return make


def rows_of(path):
    with gzip.open(path, "rt", newline="") as file:
        return list(csv.DictReader(file))


def numbered(header, rows):
    return "|".join([header, *(",".join(map(str, row)) for row in rows)])


@pytest.mark.slow
def test_openflights_has_its_published_keys_and_references(public_data, tmp_path):
    shutil.copytree(public_data / "openflights/v1", tmp_path / "data")
    drafted = Draft(tmp_path, "data")
    assert drafted.keys() == {
        "airlines": ["id"],
        "airports": ["id"],
        "countries": ["name"],
        "routes": ["airline", "src", "dst"],
    }
    drafted.load()
    later = Draft(tmp_path / "later", public_data / "openflights/v2")
    assert (later.keys(), later.edges()) == (drafted.keys(), drafted.edges())

    loaded = later.load().report
    rows = {
        name: rows_of(public_data / f"openflights/v2/{name}.csv.gz") for name in later.resources
    }
    references = {
        "Airline -[HAS_COUNTRY]-> Country": ("airlines", "country", "countries", "name"),
        "Airport -[HAS_COUNTRY]-> Country": ("airports", "country", "countries", "name"),
        "Route -[HAS_AIRLINE]-> Airline": ("routes", "airline_id", "airlines", "id"),
        "Route -[HAS_DST]-> Airport": ("routes", "dst_id", "airports", "id"),
        "Route -[HAS_SRC]-> Airport": ("routes", "src_id", "airports", "id"),
    }
    assert later.edges() == list(references)
    edges = 0
    for source, column, target, key in references.values():
        keys = {row[key] for row in rows[target]}
        edges += sum(row[column] in keys for row in rows[source])
    assert loaded["vertices"]["created"] == sum(map(len, rows.values()))
    assert loaded["edges"]["created"] == edges


# The types of each file's ends, from the benchmark's schema.
LDBC_EDGES = """
    comment_hascreator Comment Person     comment_hastag Comment Tag
    comment_islocationin Comment Place    forum_containerof Forum Post
    forum_hasmember Forum Person          forum_hasmoderator Forum Person
    forum_hastag Forum Tag                hastype Tag Tagclass
    ispartof Place Place                  issubclassof Tagclass Tagclass
    knows Person Person                   likes_comment Person Comment
    likes_post Person Post                org_islocationin Organisation Place
    person_hasinterest Person Tag         person_islocationin Person Place
    post_hascreator Post Person           post_hastag Post Tag
    post_islocationin Post Place          replyof_comment Comment Comment
    replyof_post Comment Post             studyat Person Organisation
    workat Person Organisation
"""


@pytest.mark.slow
def test_ldbc_has_its_schema_though_ids_overlap(public_data, tmp_path):
    words = LDBC_EDGES.split()
    expected = {}
    for name, source, target in zip(words[::3], words[1::3], words[2::3], strict=True):
        for counted, file in [((source, name.upper(), target), name), (target, target.lower())]:
            expected[counted] = len(rows_of(public_data / f"ldbc/{file}.csv.gz"))
    expected["Forum"] = len(rows_of(public_data / "ldbc/forum.csv.gz"))

    drafted = Draft(tmp_path, public_data / "ldbc")
    assert "studyat: dst is taken to refer to organisation, but" in drafted.said
    assert drafted.load().outcomes == {"applied": sum(expected.values())}
    assert counts(drafted.graph()) == expected


# Two cells of a column, and what the graph must hold for the first.
CELLS = [
    ("7", "-8", 7),
    ("7", "2.5", 7.0),
    ("1e-3", "2", 0.001),
    ("007", "8", "007"),
    ("+4930", "+4931", "+4930"),
    ("12E3", "13E4", "12E3"),
    ("1,234", "5", "1,234"),
    ("10.100.200.250", "10.100.200.251", "10.100.200.250"),
    ("123456789012345678901", "1", "123456789012345678901"),
    ("Y", "n", True),
    ("F", "F", "F"),
    ("1", "0", 1),
    ("2026-01-08 10:00", "2026-01-09", "2026-01-08T10:00:00"),
    ("03/04/2026", "13/04/2026", "2026-04-03"),
    ("03/04/2026", "04/04/2026", "03/04/2026"),
    ("20260108", "20260109", 20260108),
    ("A" * 8 + "-AAAA" * 3 + "-" + "A" * 12, "", "a" * 8 + "-aaaa" * 3 + "-" + "a" * 12),
    ("A" * 32, "", "A" * 32),
    ("5", "\\N", 5),
    ("5", "N/A", 5),
    ("NA", "NO", "NA"),
    ("5", "NA", "5"),
]


def test_a_type_is_one_that_loses_nothing(draft):
    header = ",".join(f"c{at:02}" for at in range(len(CELLS)))
    rows = [[row + 1, *(f'"{cells[row]}"' for cells in CELLS)] for row in (0, 1)]
    drafted = draft({"t.csv": numbered(f"id,{header},unused", rows)})
    drafted.load()
    found = drafted.graph().vertices[0]["properties"].values()
    assert json.dumps(list(found)) == json.dumps([cells[2] for cells in CELLS])


ONE = ["T(1) name=Zoë price=1.5"]
LAYOUTS = {
    "semicolons": ("t.csv", "Stock||id;name;price|1;Zoë;1,5", ONE),
    "a point beside semicolons": ("t.csv", "sep=;|id;name;price;|1;Zoë;1.5;", ONE),
    "bars": ("t.dat", "id|name|price\n1|Zoë|1.5".encode(), ONE),
    "tabs, packed": ("t.tsv.gz", gzip.compress("id\tname\tprice\n1\tZoë\t1.5".encode()), ONE),
    "windows-1252": ("t.csv", "id,name,price\r\n1,Zoë,1.5".encode("cp1252"), ONE),
    "UTF-16": ("t.txt", "id\tname\tprice\n1\tZoë\t1.5".encode("utf-16"), ONE),
    "an array": ("t.json", '[{"id": 1, "name": "Zoë", "price": 1.5}]', ONE),
    "a wrapper": (
        "t.json",
        '{"n": [1], "a": {"b": [{"id": 1, "name": "Zoë", "price": 1.5}]}}',
        ONE,
    ),
    "no header": ("t.csv", "1,a|2,a", ["T(1) column_2=a", "T(2) column_2=a"]),
    "years": ("t.csv", "land,2025|se,4", ["T(se) 2025=4"]),
    "repeated names": ("t.csv", "id,a,,a,A|1,w,x,y,z", ["T(1) A_3=z a=w a_2=y column_3=x"]),
    "one column": ("t.csv", "name|a;b|c", ['T("a;b")', "T(c)"]),
    "no rows": ("t.csv", "id,name", []),
    "nesting": (
        "t.jsonl",
        '{"id": "7", "at": {"city": "Oslo", "geo": {"x": 1}}, "n": [1, 2], "m": [{"k": 1}], "v": 1}'
        '|{"id": "8", "at": null, "v": {"k": 1}}',
        [
            'T("7") at_city=Oslo at_geo_x=1 m="[{\\"k\\":1}]" n=[1,2] v="1"',
            'T("8") v="{\\"k\\":1}"',
        ],
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_layout_is_found(draft, layout):
    name, content, expected = LAYOUTS[layout]
    drafted = draft({name: content}, f"data/{name}")
    drafted.load()
    assert drafted.graph().lines() == expected


def test_references_need_more_than_small_numbers(draft):
    people = [(n, f"p{n}", max(n - 1, 1), 20 - n % 2, n % 3 + 1) for n in range(1, 21)]
    drafted = draft(
        {
            "people.csv": numbered("id,name,manager,age,store_id", people),
            "products.csv": "price,sku|1,LAMP|2,RUG|3,007",
            "orders.jsonl": '{"id": 1, "person": {"id": 2}, "skus": ["RUG", "007"], "n": 1}'
            '|{"id": 2, "person": {"id": 3}, "skus": ["LAMP", "GONE"], "n": 2}',
            "wishes.csv": "to,from|LAMP,5|RUG,6|007,6",
        }
    )
    assert drafted.edges() == [
        "Order -[HAS_PERSON]-> Person",
        "Order -[HAS_PRODUCT]-> Product",
        "Person -[HAS_MANAGER]-> Person",
        "Person -[WISHES]-> Product",
    ]
    assert "people: store_id makes no edge, but its values are all keys of" in drafted.said
    assert drafted.load().outcomes == {"applied": 27, "deferred": 1}
    assert 'Order(1) HAS_PRODUCT Product("007")' in links(drafted.graph())


def test_a_file_of_pairs_is_edges_whatever_repeats(draft):
    drafted = draft(
        {
            "towns.csv": "name,size|Oslo,1|Rome,2|Bern,3|Riga,4",
            "twins.csv": "one,other|Oslo,Rome|Rome,Bern|Bern,Riga",
            "trips.csv": "src,dst,date|Oslo,Rome,2026-01-01|Oslo,Rome,2026-01-02"
            "|Oslo,Bern,2026-01-01|Bern,Rome,2026-01-01",
            "calls.csv": "src,dst,secs|Oslo,Rome,5|Oslo,Rome,6|Oslo,Rome,6|Oslo,,7",
        }
    )
    drafted.load()
    assert counts(drafted.graph()) == {
        "Town": 4,
        ("Town", "TWINS", "Town"): 3,
        ("Town", "TRIPS", "Town"): 4,
        ("Town", "CALLS", "Town"): 2,
    }


def test_a_key_is_unique_to_the_last_record(draft):
    many = range(30_000)
    drafted = draft(
        {
            "late.csv": numbered("code,part", [*((n, "a") for n in many), (0, "b")]),
            "dirty.csv": numbered("id,n", [*((n, 0) for n in range(40)), (0, 1)]),
            "holes.csv": "id,n|1,5|,5",
            "sums.csv": "kind,total|a,1|a,2",
        }
    )
    assert drafted.keys() == {"late": ["code", "part"], "dirty": ["id"], "holes": [], "sums": []}
    assert "dirty: id repeats in 1 record" in drafted.said
    assert "holes: id is not the key, since it is missing in 1 record" in drafted.said
    assert drafted.load().report["vertices"]["created"] == 30_001 + 40 + 2 + 2


def test_a_folder_is_read_as_its_owner_would(draft, tmp_path):
    drafted = draft(
        {
            "orders-2026-01.csv": "id|1",
            "orders-2026-02.csv": "id|2",
            "t1.csv": "a|x",
            "t2.csv": "b|y",
            "a+b (copy).csv": "id,n|1,2|1,2,3",
            "README.txt": "Some words",
            ".hidden.csv": "id|9",
            "empty.csv": "",
            "broken.json": '[{"id": 1}',
            "old/t3.csv": "id|9",
        }
    )
    assert set(drafted.resources) == {"orders", "t1", "t2", "a_b_copy"}
    for message in [
        "left out data/empty.csv: the file is empty",
        "left out data/broken.json",
        "a load will reject 1 record, first data/a+b (copy).csv:3",
        "only if they are named too: data/old",
    ]:
        assert message in drafted.said

    (tmp_path / "data/a+b (copy).csv").write_text("id,n\n1,2\n")
    (tmp_path / "data/orders-2026-03.csv").write_text("id\n3\n")
    drafted.folder = tmp_path / "moved"
    drafted.folder.mkdir()
    for name in ("data", "graph.yaml"):
        (tmp_path / name).rename(drafted.folder / name)
    drafted.load()
    assert counts(drafted.graph()) == {"Order": 3, "T1": 1, "T2": 1, "ABCopy": 1}


def test_a_folder_of_folders_has_a_table_in_each(draft):
    parts = {f"{kind}/part-{n}.csv": f"id|{n}" for kind in ("cats", "dogs") for n in (1, 2)}
    drafted = draft(parts)
    drafted.load()
    assert drafted.graph().lines() == ["Cat(1)", "Cat(2)", "Dog(1)", "Dog(2)"]


@bounds_cost
@pytest.mark.slow
def test_memory_does_not_grow_with_the_file(tmp_path):
    def peak_kib(rows):
        with open(tmp_path / "t.csv", "w") as file:
            file.write("id,code\n")
            file.writelines(f"{n},c{n}\n" for n in range(rows))
        command = [PROGRAM, "infer", "t.csv", "-o", "m.yaml", "--force", "--memory-limit", "4MiB"]
        scratch = tmp_path / "scratch"
        scratch.mkdir(exist_ok=True)
        # A child of this process would start with its peak, so a small one stands between.
        measure = (
            "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
            "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
        )
        peak = subprocess.check_output(
            [sys.executable, "-c", measure, *command],
            cwd=tmp_path,
            env=environment(TMPDIR=str(scratch)),
        )
        assert "identity: [id]" in (tmp_path / "m.yaml").read_text()
        assert list(scratch.iterdir()) == []
        return int(peak)

    # The keys' digests alone grow by 28 MB.
    assert peak_kib(1_000_000) - peak_kib(250_000) < 8 << 10
