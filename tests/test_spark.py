"""On Spark with two executor processes, from the wheel, beside local runs on a graph of their own.

They share one application, which the last test kills.
"""

import gzip
import json
import os
import re
import shutil
import sqlite3
import subprocess
from contextlib import closing, suppress
from pathlib import Path

import pyarrow
import pyarrow.parquet
import pytest

import reknit
from harness.column_types import TYPES
from harness.databases import PostgresDatabase
from harness.program import ROOT, environment
from harness.spark import TIMEOUT_S, Raised
from harness.twins import Twins, comparable, has_note, passed_on
from manual.blocks import marked
from model.sources import as_json_lines
from test_cluster import ANEW, describe
from test_model import History

pytestmark = [pytest.mark.slow, pytest.mark.server, pytest.mark.xdist_group("mariadb")]

# Each partition of the frame goes through `hinder`, which the test defines.
WORKS_AS_A_FRAME = """
import os, signal
from pyspark import TaskContext
works = spark.read.json(path)
works = works.repartitionByRange(3, "id").mapInArrow(hinder, works.schema)
result = reknit.spark.sync(manifest, {"works": works}, prune=True, **options).to_dict()
"""
MISSED_COLUMNS = [
    f"<works>: no column '{name}', so it has no value in any row"
    for name in ("author_position", "score")
]
UNHINDERED = "def hinder(batches): return batches"
KILLING_AN_EXECUTOR = """
def hinder(batches):
    for batch in batches:
        yield batch
        if TaskContext.get().partitionId() == 2 and not os.path.exists(manifest + ".killed"):
            open(manifest + ".killed", "w").close()
            # A Python worker is the child of a daemon that the executor started.
            with open(f"/proc/{os.getppid()}/stat") as status:
                os.kill(int(status.read().rpartition(")")[2].split()[1]), signal.SIGKILL)
"""
FAILING = """
def hinder(batches):
    if TaskContext.get().partitionId() == 2:
        raise OSError("the lake is away")
    return batches
"""


@pytest.fixture
def twins(tmp_path, spark):
    return Twins(tmp_path / "twins", spark.run)


def executors_of(spark):
    def is_executor(pid):
        with suppress(OSError):
            return b"CoarseGrainedExecutorBackend" in Path(f"/proc/{pid}/cmdline").read_bytes()

    return set(filter(is_executor, spark.processes()))


def test_openalex_from_frames_with_a_failed_job_and_a_killed_executor(twins, spark, public_data):
    data = public_data / "openalex"
    manifest = twins.write("graph.yaml", (ROOT / "examples/openalex/openalex.yaml").read_bytes())
    options = {"target": twins.twin.target.url, "max_delete_share": 1}

    def on_spark(version, hinder):
        path = str(data / version / "works.jsonl.gz")
        names = {"path": path, "manifest": str(manifest), "options": options}
        report = spark.call(hinder + WORKS_AS_A_FRAME, **names)
        # Only a table has columns to miss, and a file of JSON gives no such warning.
        warnings = [text for text in report["warnings"] if text not in MISSED_COLUMNS]
        return report | {"warnings": warnings}

    def locally(project, version):
        return project.run("sync", "--prune", "--max-delete", "100%", "--input", data / version)

    local = super(Twins, twins)
    assert comparable(on_spark("v1", UNHINDERED)) == comparable(locally(local, "v1").report)
    with pytest.raises(Raised, match=r"(?s)^SourceError.*the lake is away"):
        on_spark("v2", FAILING)
    twins.check_equal()

    executors = executors_of(spark)
    report = on_spark("v2", KILLING_AN_EXECUTOR)
    assert len(executors) == 2
    assert len(executors - executors_of(spark)) == 1
    assert comparable(report) == comparable(locally(local, "v2").report)
    assert passed_on(report)[0] == report["records"]["applied"]
    twins.check_equal()

    checkpoint = twins.twin.target.checkpoint()
    assert locally(twins.twin, "v2").outcomes == {"unchanged": 289}
    assert twins.twin.target.checkpoint() == checkpoint
    # And the reverse, through Spark's reader of lines.
    assert not locally(twins.twin, "v1").changed_nothing
    checkpoint = twins.twin.target.checkpoint()
    twins.write("data/works.jsonl.gz", (data / "v1/works.jsonl.gz").read_bytes())
    report = twins.cluster_alone("sync", "--prune")
    assert report["records"]["unchanged"] == report["records"]["read"] > 0
    assert passed_on(report) == (0, 0)
    assert twins.twin.target.checkpoint() == checkpoint


def test_a_random_history_with_local_runs_between(twins, spark):
    spark.call("spark.conf.set('spark.sql.files.maxPartitionBytes', 1000)")
    history = History(twins, "general", seed=1, keys=7)
    history.play(steps=7)
    spark.call("spark.conf.unset('spark.sql.files.maxPartitionBytes')")
    assert len(twins.reports) >= 3


def test_an_owner_folds_in_the_order_of_files_of_every_kind(twins, spark):
    fields = ["a", "b", "c", "d", {"name": "n", "type": "INT"}]
    describe(twins, [{"name": "Row", "properties": fields}], rows=[{"vertex": "Row"}])
    lines = [{"id": n % 3, "n": n, "a": "lines", "b": "lines", "c": "lines"} for n in range(250)]
    lines += [{"id": 7, "n": "many"}]
    twins.write("rows-1 [é]%20.jsonl", "\r\n" + as_json_lines(lines))
    twins.write("rows-2.csv", 'id;b;c;n\n1;"csv;\n";csv;\n8;;;x\n')
    table = pyarrow.table({"id": [1, 1, 9], "c": ["early", "parquet", None], "unmapped": [0] * 3})
    pyarrow.parquet.write_table(table, twins.folder / "rows-3.parquet", row_group_size=1)
    twins.write("rows-4.jsonl.gz", gzip.compress(b'{"id": 1, "d": "packed"}\n{"id": "\xff"}'))
    twins.write("rows-5.jsonl", "")
    twins.write("rows-6.jsonl.gz", gzip.compress(b""))
    # Spark's own reader would refuse this file beside the other, or change its values.
    kinds = {"id": (30, "int32"), "a": (5, "duration[s]"), "c ": (1, "timestamp[ns]")}
    table = pyarrow.table({name: pyarrow.array([v], kind) for name, (v, kind) in kinds.items()})
    pyarrow.parquet.write_table(table, twins.folder / "rows-7.parquet")
    manifest, twin = twins.folder / "graph.yaml", twins.twin.target
    manifest.write_text(manifest.read_text().replace('"a",', '{"name": "id", "type": "INT"}, "a",'))

    report = twins.cluster_alone("load")
    # Only the package reads Parquet.
    assert comparable(report) == comparable(
        reknit.load(manifest, target=twins.target.url).to_dict()
    )
    twins.check_equal()
    folded = twin.query("SELECT n, a, b, c, d FROM Row WHERE id = 1")
    assert folded == [(247, "lines", "csv;\n", "parquet", "packed")]
    positions = {Path(reject["position"]).name for reject in twins.twin.rejects()}
    assert positions == {"rows-1 [é]%20.jsonl:252", "rows-2.csv:4", "rows-4.jsonl.gz:2"}

    assert twin.query("SELECT a FROM Row WHERE id = 30") == [(5,)]

    colon = twins.write("rows-10:00.jsonl", '{"id": 20}')
    with pytest.raises(Raised, match=r"rows-10:00\.jsonl: Spark cannot open a file with ':'"):
        twins.cluster_alone("load")
    colon.unlink()
    colon.with_name("rows-8.jsonl").symlink_to("nowhere")
    with pytest.raises(Raised, match=r"rows-8\.jsonl: cannot read the file"):
        twins.cluster_alone("load")
    colon.with_name("rows-8.jsonl").unlink()
    twins.write("_rows.jsonl", '{"id": 20}')
    manifest.write_text(manifest.read_text().replace("^rows", "rows"))
    with pytest.raises(Raised, match="Spark passes over some of the files"):
        twins.cluster_alone("load")


def test_a_frame_is_numbered_across_partitions_and_a_torn_copy_is_replaced(twins, spark, tmp_path):
    size = {"name": "size", "type": "INT"}
    describe(twins, [{"name": "Row", "properties": [size]}], rows=[{"vertex": "Row"}])
    manifest, copy = str(twins.folder / "graph.yaml"), tmp_path / "lake [1]"
    options = {"target": twins.twin.target.url, "copy_dir": f"file://{copy}"}

    def load(*columns):
        code = """
        frame = spark.range(0, 500, numPartitions=2).selectExpr(*columns)
        result = reknit.spark.load(manifest, {"rows": frame}, **options).to_dict()
        """
        return spark.call(code, columns=columns, manifest=manifest, options=options)

    with pytest.raises(Raised, match="<rows>: no column for the key 'id'"):
        load("id AS number")
    columns = "id % 50 AS id", "IF(id = 420, 'big', string(id)) AS size", "raise_error('read') AS x"
    records = [{"id": n % 50, "size": "big" if n == 420 else str(n)} for n in range(500)]
    local = reknit.load(manifest, inputs={"rows": records}, target=twins.target.url)
    assert comparable(load(*columns)) == comparable(local.to_dict())
    assert [reject["position"] for reject in twins.twin.rejects()] == ["<rows>:421"]
    twins.check_equal()

    (part,) = copy.glob("epoch-1-*/part-*")
    part.write_bytes(part.read_bytes()[:-9])
    report = load(*columns)
    assert has_note(report, ANEW)
    assert passed_on(report) == (10, 0)
    assert sorted(path.name[:5] for path in copy.glob("[!.]*")) == ["copy.", "epoch"]


def test_a_frame_that_the_driver_holds_keeps_its_order_and_its_handover_is_private(twins, spark):
    describe(twins, [{"name": "Row", "properties": ["v"]}], rows=[{"vertex": "Row"}])
    code = """
    import pandas
    from reknit.spark._copy import CopyFiles
    from unittest import mock
    import os
    modes, read = [], CopyFiles.read_handover
    def noting_the_mode(files, name):
        modes.append(os.stat(os.path.join(options["copy_dir"], name)).st_mode & 0o777)
        return read(files, name)
    frame = spark.createDataFrame(pandas.DataFrame(records))
    with mock.patch.object(CopyFiles, "read_handover", noting_the_mode):
        report = reknit.spark.load(manifest, {"rows": frame}, **options)
    result = report.to_dict(), frame.rdd.getNumPartitions(), modes
    """
    # The owner 9 ends the first partition and starts the second.
    records = [{"id": key, "v": at} for at, key in enumerate((1, 2, 3, 9, 9, 4, 5, 6))]
    manifest = str(twins.folder / "graph.yaml")
    options = {"target": twins.twin.target.url, "copy_dir": str(twins.folder / "copy")}
    report, parts, modes = spark.call(code, records=records, manifest=manifest, options=options)
    assert (parts, modes) == (2, [0o700])
    assert report["records"]["read"] == 8
    assert twins.twin.target.query("SELECT v FROM Row WHERE id = 9") == [(4,)]


def test_passwords_leave_the_url_that_spark_logs():
    from reknit.spark._readers import without_passwords  # It imports pyspark.

    address = "//db/shop?password=a%26b+c&sslmode=require&sslpassword=d"
    passwords = {"password": "a&b+c", "sslpassword": "d"}
    assert without_passwords(address) == ("//db/shop?sslmode=require", passwords)


def test_a_postgresql_table_gives_the_values_and_positions_of_a_local_read(
    twins, postgresql_server
):
    cases = TYPES["all"] + TYPES["postgresql"]
    names = [f"v{number}" for number in range(len(cases))]
    columns = ", ".join(f"{name} {case[0]}" for name, case in zip(names, cases, strict=True))
    with closing(PostgresDatabase(postgresql_server)) as database:
        database.run(
            f"CREATE TABLE rows (id INT PRIMARY KEY, size TEXT, {columns})",
            f"INSERT INTO rows VALUES (1, '1', {', '.join(case[1] for case in cases)})",
            "INSERT INTO rows (id, size) SELECT n * 10, n FROM generate_series(1, 30) n",
            "UPDATE rows SET size = 'big' WHERE id = 290",
        )
    size = {"name": "size", "type": "INT"}
    describe(twins, [{"name": "Row", "properties": [size, *names]}], rows=[{"vertex": "Row"}])
    manifest = json.loads((twins.folder / "graph.yaml").read_text())
    manifest["bindings"]["connectors"] = [{"resource_name": "rows", "table_name": "rows"}]
    twins.write("graph.yaml", json.dumps(manifest))
    twins.run("load", "--connection", database.url, code=3)
    assert passed_on(twins.reports[-1]) == (31, 0)
    assert [reject["position"] for reject in twins.twin.rejects()] == ["rows[id]:290"]


def test_spark_listens_on_loopback_only(spark):
    spark.call("spark.range(9).mapInArrow(lambda batches: batches, 'id long').count()")
    links = set()
    for pid in spark.processes():
        for descriptor in Path(f"/proc/{pid}/fd").glob("*"):
            with suppress(OSError):
                links.add(os.readlink(descriptor))
    tables = [path.read_text().splitlines()[1:] for path in Path("/proc/net").glob("tcp*")]
    sockets = [line.split() for table in tables for line in table]
    hosts = [
        s[1].partition(":")[0] for s in sockets if s[3] == "0A" and f"socket:[{s[9]}]" in links
    ]
    assert hosts
    assert {host[-8:] for host in hosts} == {"0100007F"}


def test_the_manual_s_script_and_a_driver_that_is_killed_as_it_commits(spark, tmp_path):
    script, command = marked("spark")
    twins = Twins(spark.folder, spark.run)  # Where the script's paths start.
    shutil.copytree(ROOT / "examples/shop/data", twins.folder / "data")
    manifest = shutil.copy(ROOT / "examples/shop/shop.yaml", twins.folder)
    twins.manifest = twins.twin.manifest = "shop.yaml"
    twins.twin.target.path = twins.folder / "shop.db"
    twins.twin.target.url = f"sqlite:{twins.twin.target.path}"
    spark.call(script.text)
    assert twins.twin.target.count_vertices("Purchase") == 3

    customers = "".join(f"{n},Customer {n},City {n % 7}\n" for n in range(1, 400))
    twins.write("data/customers.csv", "id,name,city\n" + customers)
    # At this rate, the epoch is in the ledger long before all of it is in the target.
    options = {"target": twins.twin.target.url, "max_rate": 50}
    spark.send("reknit.spark.load(manifest, **options)", manifest=str(manifest), options=options)

    def is_writing():
        with suppress(sqlite3.OperationalError):
            return twins.twin.target.count_vertices("Customer") > 3

    spark.wait_until(is_writing)
    spark.kill()
    assert twins.twin.target.count_edges("lives_in") < 399

    # One process is enough for this second application, and starts in a third of the time.
    text = re.sub(r"--master \S+", "--master local[1]", command.text)
    path = os.pathsep.join(map(str, [spark.submit.parent, spark.scripts(), os.environ["PATH"]]))
    done = subprocess.run(
        ["bash", "-euc", text.replace("s3a://lake", f"file://{tmp_path}")],
        cwd=twins.folder,
        env=environment(**spark.variables, PATH=path),
        capture_output=True,
        text=True,
        timeout=TIMEOUT_S,
        check=False,
    )
    assert done.returncode == 0, done.stderr[-6000:]
    assert "which a stopped run began" in done.stdout + done.stderr
    super(Twins, twins).run("load")
    twins.check_equal()
    twins.twin.run("verify")
