"""Runs in GraFlo's own environment, and stays up because its imports take seconds.

Each line of input asks for one run. Each line of output is null, or the error that stopped it.
"""

import json
import logging
import os
import sys
from pathlib import Path

import yaml
from graflo import GraphEngine, GraphManifest, IngestionParams
from graflo.connections import DBConfig


def ingest(folder, config, is_first):
    os.chdir(folder)
    manifest = GraphManifest.from_config(yaml.safe_load(Path("graph.yaml").read_text()))
    manifest.finish_init()
    database = DBConfig.from_dict(config)
    engine = GraphEngine(target_db_flavor=database.connection_type)
    if is_first:
        engine.define_and_ingest(manifest, database, IngestionParams(), recreate_schema=True)
    else:
        engine.ingest(manifest, database, IngestionParams())


def main():
    logging.disable()
    replies, sys.stdout = sys.stdout, sys.stderr
    for line in sys.stdin:
        failure = None
        try:
            ingest(**json.loads(line))
        except Exception as error:
            failure = f"{type(error).__name__}: {error}"
        print(json.dumps(failure), file=replies, flush=True)


if __name__ == "__main__":
    main()
