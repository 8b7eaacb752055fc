"""Runs a command with REKNIT_TARGET set to a throwaway server."""

import argparse
import os
import signal
import subprocess
import sys

from . import FalkorDB, Neo4j, Unavailable


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m tests.servers", description=__doc__)
    parser.add_argument("server", choices=["neo4j", "falkordb"])
    parser.add_argument("command", nargs="+")
    options = parser.parse_args()
    # Unwinding is what stops the server.
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    print(f"starting {options.server}", file=sys.stderr)
    try:
        with Neo4j() if options.server == "neo4j" else FalkorDB() as server:
            environment = os.environ | {"REKNIT_TARGET": server.url()}
            return subprocess.run(options.command, env=environment, check=False).returncode
    except Unavailable as reason:
        sys.exit(str(reason))


if __name__ == "__main__":
    sys.exit(main())
