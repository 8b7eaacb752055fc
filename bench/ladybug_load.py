"""Runs in Ladybug's environment: copies a folder of CSV files, and prints the time and the counts.

Its import is not timed.
"""

import json
import sys
import time

import ladybug

VERTICES = {
    "Work": "id STRING PRIMARY KEY, title STRING, year INT64, cited INT64",
    "Topic": "id STRING PRIMARY KEY",
    "Author": "id STRING PRIMARY KEY",
    "Place": "id STRING PRIMARY KEY",
}
EDGES = {
    "about": "FROM Work TO Topic",
    "wrote": "FROM Author TO Work",
    "at": "FROM Author TO Place, work STRING",
}


def main(files: str, database: str) -> None:
    started = time.perf_counter()
    connection = ladybug.Connection(ladybug.Database(database))
    for name, columns in (VERTICES | EDGES).items():
        connection.execute(f"CREATE {'REL' if name in EDGES else 'NODE'} TABLE `{name}`({columns})")
    for name in VERTICES | EDGES:
        connection.execute(f"COPY `{name}` FROM {f'{files}/{name}.csv'!r} (header=true)")
    seconds = time.perf_counter() - started

    counts = {}
    for name in VERTICES | EDGES:
        pattern = f"()-[x:`{name}`]->()" if name in EDGES else f"(x:`{name}`)"
        counts[name] = connection.execute(f"MATCH {pattern} RETURN count(*)").get_next()[0]
    print(json.dumps({"seconds": seconds, "counts": counts}))


if __name__ == "__main__":
    main(*sys.argv[1:])
