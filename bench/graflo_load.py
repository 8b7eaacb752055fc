"""Runs in GraFlo's own environment: loads ./works.jsonl, and prints the seconds that it took.

Its imports and the reading of the manifest are not timed.
"""

import sys
import time
from pathlib import Path

import yaml
from graflo import GraphEngine, GraphManifest, IngestionParams
from graflo.connections import DBConfig


def main(manifest_path: str, uri: str, graph_name: str) -> None:
    document = yaml.safe_load(Path(manifest_path).read_text())
    for resource in document["ingestion_model"]["resources"]:
        del resource["sync"]  # This release has no sync.
    for connector in document["bindings"]["connectors"]:
        connector["sub_path"] = "."
    manifest = GraphManifest.from_config(document)
    manifest.finish_init()
    database = DBConfig.from_dict({"db_type": "falkordb", "uri": uri, "database": graph_name})
    engine = GraphEngine(target_db_flavor=database.connection_type)

    started = time.perf_counter()
    engine.define_and_ingest(manifest, database, IngestionParams(), recreate_schema=True)
    print(time.perf_counter() - started)


if __name__ == "__main__":
    main(*sys.argv[1:])
