"""Runs under spark-submit: a sync for each step of a plan, all in one application."""

import json
import sys
from pathlib import Path

import reknit.spark
from bench.running import read_into_cache

manifest, plan, results = map(Path, sys.argv[1:])
reports = []
for works, target, state_dir in json.loads(plan.read_text()):
    link = manifest.with_name("works.jsonl")
    link.unlink(missing_ok=True)
    link.symlink_to(works)
    read_into_cache(link, *Path(state_dir).parent.rglob("*"))
    report = reknit.spark.sync(manifest, prune=True, target=target, state_dir=state_dir)
    reports.append(report.to_dict())
results.write_text(json.dumps(reports))
