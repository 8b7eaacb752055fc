"""Times an unchanged sync of a PostgreSQL table, beside psql copying that table to a file."""

import json
import secrets
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from tests.servers import PostgreSQL
from tests.servers.sql_servers import postgres_program

NAME = "postgresql"
COPY = "psql \\copy"
SYNC = "unchanged sync"
GOAL = 2.0  # The greatest ratio.
MANIFEST = Path(__file__).with_name("orders.yaml")

# The manifest maps every column, so both read the same bytes.
TABLE = """
CREATE TABLE orders (id bigint PRIMARY KEY, customer_id integer, status text, total numeric(10, 2),
                     placed_at timestamptz, note text)
"""
ROWS = """
INSERT INTO orders
SELECT n, 1 + n::bigint * 7919 % 50000, (ARRAY['open', 'paid', 'sent'])[1 + n % 3],
       n % 100000 / 100.0, timestamptz '2025-01-01Z' + n * interval '17 s', md5(n::text)
FROM generate_series({first}, {last}) n
"""


def time_rounds(
    rows: int, repeats: int, folder: Path, reknit: Callable[..., str]
) -> Iterator[tuple[str, float]]:
    with PostgreSQL(password=secrets.token_hex(8)) as server:

        def psql(command: str) -> None:
            flags = ["-X", "-q", "-v", "ON_ERROR_STOP=1", "-c", command]
            subprocess.run([postgres_program("psql"), *flags, server.url()], check=True)

        def run(command: str, outcome: str) -> None:
            flags = ["--target", f"sqlite:{folder}/orders.db", "--state-dir", folder / "orders"]
            report = reknit(command, MANIFEST, "--connection", server.url(), "--json", *flags)
            if (found := json.loads(report)["records"][outcome]) != rows:
                sys.exit(f"{command}: {found} records were {outcome}, expected {rows}")

        psql(TABLE)
        psql(ROWS.format(first=1, last=rows))
        psql("VACUUM (FREEZE, ANALYZE) orders")
        psql("CHECKPOINT")
        run("load", "applied")
        for _ in range(repeats):
            started = time.perf_counter()
            psql(f"\\copy orders TO '{folder}/orders.tsv'")
            copied = time.perf_counter()
            run("sync", "unchanged")
            yield from ((COPY, copied - started), (SYNC, time.perf_counter() - copied))
