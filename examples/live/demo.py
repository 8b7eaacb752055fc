"""Gives you psql on a throwaway PostgreSQL, and prints how the graph that follows it changes."""

import os
import secrets
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.harness.graph import Graph
from tests.servers import HOST, PostgreSQL, Unavailable
from tests.servers.sql_servers import postgres_program

HERE = Path(__file__).resolve().parent
PROGRAM = os.environ.get("REKNIT_PROGRAM", HERE.parents[1] / "build/release/reknit")
# The pause lets a statement's changes be printed before the next prompt.
PROMPT = "PROMPT1=%`sleep 0.4`shop%R%x%# "
HINTS = """
This is psql. The graph's changes are printed as they happen. Try these, and leave with \\q.

  UPDATE customers SET city = 'Oslo' WHERE id = 2;
  UPDATE orders SET customer_id = 2 WHERE id = 101;
  UPDATE customers SET id = 7 WHERE id = 1;
  DELETE FROM customers WHERE id = 2;
"""


class LiveGraph:
    def __init__(self, scratch: Path, events: str) -> None:
        self.path = scratch / "live.db"
        self._log = scratch / "follow.log"
        self._flags = [
            f"{HERE}/live.yaml",
            f"--target=sqlite:{self.path}",
            f"--state-dir={scratch}/state",
        ]
        self._follow = [PROGRAM, "follow", *self._flags, "--events", events]
        self._lines: set[str] = set()

    def catch_up(self) -> None:
        done = subprocess.run(
            [*self._follow, "--until-idle=0.3"], capture_output=True, text=True, check=False
        )
        if done.returncode not in (0, 3):
            sys.exit(done.stderr)
        self.print_changes()

    @contextmanager
    def following(self) -> Iterator[None]:
        with open(self._log, "w") as log:
            self._follower = subprocess.Popen(
                self._follow, stdin=subprocess.DEVNULL, stderr=log, start_new_session=True
            )
        with ending(self._follower):
            yield

    def watch(self, psql: subprocess.Popen[bytes]) -> None:
        while psql.poll() is None:
            if self._follower.poll() is not None:
                sys.exit(self._log.read_text())
            self.print_changes()
            time.sleep(0.1)

    def print_changes(self) -> None:
        dump = subprocess.check_output(
            [PROGRAM, "dump", *self._flags], text=True, start_new_session=True
        )
        lines = set(Graph.from_dump(dump).lines())
        for sign, changed in (("-", self._lines - lines), ("+", lines - self._lines)):
            for line in sorted(changed):
                print(f"  graph {sign} {line}", flush=True)
        self._lines = lines


@contextmanager
def ending(process: subprocess.Popen[bytes]) -> Iterator[subprocess.Popen[bytes]]:
    try:
        yield process
    finally:
        process.terminate()
        process.wait()


def main() -> None:
    # Unwinding is what stops the server and removes the files.
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda number, frame: sys.exit(128 + number))
    print("Starting PostgreSQL.", flush=True)
    server = PostgreSQL(password=secrets.token_hex(8), settings={"wal_level": "logical"})
    server.hears_terminal = False
    os.environ["PGPASSWORD"] = server.password or ""
    url = f"postgresql://{server.user}@{HOST}:{server.port}/{server.default_path}"
    psql = [postgres_program("psql"), "-X", url]
    with server, tempfile.TemporaryDirectory(prefix="reknit-live-") as scratch:
        subprocess.run([*psql, "-q", "-f", HERE / "shop.sql"], check=True)
        graph = LiveGraph(Path(scratch), url)
        print(f"\n$ reknit follow live.yaml --events {url}\n", flush=True)
        graph.catch_up()
        print(f"\nThe graph is the SQLite file {graph.path}.\n{HINTS}", flush=True)
        # From here on, Ctrl-C is for psql.
        signal.signal(signal.SIGINT, lambda number, frame: None)
        with graph.following(), ending(subprocess.Popen([*psql, "-v", PROMPT])) as session:
            graph.watch(session)
        graph.catch_up()


if __name__ == "__main__":
    try:
        with suppress(KeyboardInterrupt):
            main()
    except Unavailable as reason:
        sys.exit(str(reason))
