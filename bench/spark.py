"""Times syncs on Spark's test cluster, and the part of each that one machine must do."""

import json
import os
import shutil
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from bench import inputs
from bench.loads import FEW_CHANGES, WORKS, arguments, mebibytes
from bench.rows import Row, Samples, Series
from bench.running import BUILD, Run, empty_store, output_of, require_equal
from tests.servers.spark_cluster import make_spark_home

SETTINGS = {"spark.sql.shuffle.partitions": "16"}


def section(run: Run) -> Iterator[Row]:
    count = run.size(WORKS)
    whole, tenth = inputs.works(run, count), inputs.works(run, count // 10)
    changed = f"1% of {count:,} works changed"
    as_many = "as many in a tenth of the works"
    spacing = max(1, count // 10 // run.size(FEW_CHANGES))
    few = f"{count // 10 // spacing:,} works changed"
    few_in_tenth = "as few in a tenth of the works"
    first, unchanged = f"first load, {count:,} works", "nothing changed"
    variables = os.environ | make_spark_home(run.scratch / "home", sys.executable, SETTINGS)
    folders = [os.environ.get("PYTHONPATH"), str(BUILD / "release/python"), str(BUILD.parent)]
    variables["PYTHONPATH"] = os.pathsep.join(filter(None, folders))
    manifest = arguments(run, whole)[0]

    samples = Samples()
    with empty_store("sqlite", run) as large, empty_store("sqlite", run) as small:
        steps = [("", small, tenth), (first, large, whole)]
        changes = [
            (changed, large, whole, 100),
            (as_many, small, tenth, 10),
            (few, large, whole, 10 * spacing),
            (few_in_tenth, small, tenth, spacing),
        ]
        for _ in range(run.repeats):
            steps.append((unchanged, large, replace(whole, changed=0)))
            for name, store, works, every in changes:
                revised = inputs.revision(run, works.changed, every).whole
                # Going back is as large a change.
                undone = replace(works, changed=revised.changed)
                steps += [(name, store, revised), (name, store, undone)]
        plan, results = run.scratch / "plan.json", run.scratch / "reports.json"
        jobs = [[str(works.path), store.target.url, str(store.state)] for _, store, works in steps]
        plan.write_text(json.dumps(jobs))
        # Away from this folder, whose modules would hide the driver's.
        driver = shutil.copy(Path(__file__).with_name("spark_driver.py"), run.scratch)
        submit = run.scratch / "home/bin/spark-submit"
        output_of(submit, driver, manifest, plan, results, env=variables, cwd=run.scratch)

        for (name, _, works), report in zip(steps, json.loads(results.read_text()), strict=True):
            require_equal(f"{name}, applied", report["records"]["applied"], works.changed)
            if not name:
                continue
            seconds = report["seconds"]
            passed = int(report["notes"][-1].partition("passed on ")[2].partition(",")[0])
            samples.add(f"{name}: records received", 100 * passed / report["records"]["read"], "%")
            samples.add(f"{name}: committer", seconds["total"] - seconds["cluster"])
            samples.add(f"{name}: cluster", seconds["cluster"])
            samples.add(f"{name}: updating the copy", seconds["copy"])
        large.require_counts(changed, whole.counts)
        small.require_counts(as_many, tenth.counts)
        copy_size = Series("the copy on disk", [mebibytes(large.state / "spark")], "MiB")

    yield Row(samples[f"{changed}: records received"], must=1.1)
    yield Row(samples[f"{changed}: committer"], samples[f"{as_many}: committer"], must=2, aim=1.2)
    yield Row(samples[f"{few}: committer"], samples[f"{few_in_tenth}: committer"], must=1.5)
    yield Row(samples[f"{changed}: committer"], samples[f"{few}: committer"])
    yield Row(samples[f"{changed}: committer"], samples[f"{first}: committer"])
    yield Row(samples[f"{unchanged}: committer"])
    yield Row(samples[f"{changed}: cluster"], samples[f"{as_many}: cluster"])
    yield Row(samples[f"{first}: cluster"])
    yield Row(samples[f"{first}: updating the copy"])
    yield Row(copy_size)
