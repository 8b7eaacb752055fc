"""Times an unchanged sync of a PostgreSQL table, beside psql copying that table to a file."""

import secrets
from collections.abc import Iterator
from pathlib import Path

from bench.rows import Row, Samples
from bench.running import Run, empty_store, output_of, reknit, require_reported
from tests.servers import PostgreSQL
from tests.servers.sql_servers import postgres_program

COPY = "psql's copy to a file"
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


def order_counts(rows: int) -> dict[str, int]:
    return {"Order": rows, "Customer": min(rows, 50_000), "placed": rows}


def section(run: Run) -> Iterator[Row]:
    rows = run.size(1_000_000)
    sync = f"unchanged sync, {rows:,} rows"
    samples = Samples()
    with PostgreSQL(password=secrets.token_hex(8)) as server, empty_store("sqlite", run) as store:
        flags = [str(MANIFEST), "--connection", server.url(), "--json", *store.flags]
        counts = order_counts(rows)

        def psql(command: str) -> None:
            options = ["-X", "-q", "-v", "ON_ERROR_STOP=1", "-c", command]
            output_of(postgres_program("psql"), *options, server.url())

        psql(TABLE)
        psql(ROWS.format(first=1, last=rows))
        psql("VACUUM (FREEZE, ANALYZE) orders")
        psql("CHECKPOINT")
        require_reported("load", reknit("load", *flags), {"records.applied": rows})
        for _ in range(run.repeats):
            with samples.timing(COPY):
                psql(f"\\copy orders TO '{run.scratch}/orders.tsv'")
            with samples.timing(sync):
                report = reknit("sync", *flags)
            require_reported(sync, report, {"records.unchanged": rows})
            store.require_counts(sync, counts)
    yield Row(samples[sync], samples[COPY], must=2)
