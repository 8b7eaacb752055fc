"""Measures Reknit beside a baseline for each case, and checks the graph after every run.

Rows go to standard output, and each single timing to standard error. A missed bound is a result;
the exit code is 1 only if a program failed or a graph was wrong.
"""

import argparse
import gc
import shlex
import sys
import tempfile
import time
import traceback
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from bench import chart, follow, loads, package, report, shapes, spark, table
from bench.rows import Row
from bench.running import BUILD, Failed, Run
from tests.servers import Unavailable

TABLE_HEADING = "## Figures\n\n"

# The cheap ones come first. `graflo`, `memory` and each `follow` always take one round.
SECTIONS: dict[str, tuple[str, Callable[[Run], Iterator[Row]]]] = {
    "table": ("A PostgreSQL table as the source", table.section),
    "package": ("First load from Python", package.section),
    "falkordb": ("FalkorDB", partial(loads.server, "falkordb")),
    "plan": ("Planning a first load", loads.plan),
    "follow-falkordb": ("Following into FalkorDB", partial(follow.section, "falkordb")),
    "follow-neo4j": ("Following into Neo4j", partial(follow.section, "neo4j")),
    "follow-sqlite": ("Following into SQLite", partial(follow.section, "sqlite")),
    "shapes": ("Other shapes, into SQLite", shapes.section),
    "spark": ("On Spark, into SQLite", spark.section),
    "sqlite": ("SQLite", loads.sqlite),
    "graflo": ("GraFlo", loads.graflo),
    "memory": ("Memory, into SQLite", loads.memory),
    "neo4j": ("Neo4j", partial(loads.server, "neo4j")),
}


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    add = parser.add_argument
    for flag, meaning in (
        ("--only", f"runs these, in the order given: {', '.join(SECTIONS)}"),
        ("--once", "takes one round of these"),
    ):
        add(flag, action="append", default=[], choices=SECTIONS, metavar="SECTION", help=meaning)
    add("--scale", type=float, default=1.0, help="multiplies every size; default: 1")
    add("--repeats", type=int, default=3, help="rounds for each median; default: 3")
    add("--no-peers", action="store_true", help="leaves out the loaders that come from PyPI")
    add(
        "--write",
        type=Path,
        metavar="DIR",
        help="writes performance.svg there, and the table at the end of performance.md",
    )
    add(
        "--folder",
        type=Path,
        default=BUILD / "bench",
        metavar="DIR",
        help="keeps the inputs, and holds the graphs while they are timed; default: build/bench",
    )
    options = parser.parse_args()
    if not options.scale > 0 or options.repeats < 1:
        parser.error("--scale and --repeats must be positive")
    return options


def write(folder: Path, sections: dict[str, list[Row]]) -> None:
    flags = shlex.join(sys.argv[1:])
    folder.mkdir(parents=True, exist_ok=True)
    page = folder / "performance.md"
    start = page.read_text(encoding="utf-8").partition(TABLE_HEADING)[0] if page.exists() else ""
    figures = report.markdown(sections, f"make bench ARGS={shlex.quote(flags)}")
    page.write_text(f"{start}{TABLE_HEADING}{figures}", encoding="utf-8")
    (folder / "performance.svg").write_text(chart.svg(sections), encoding="utf-8")


def main() -> None:
    options = parse_options()
    # Collections would walk the floor's ten million rows, and slow down the floor.
    gc.disable()
    folder = options.folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    results: dict[str, list[Row]] = {}
    failed = []
    print(f"On {report.hardware()}\n")
    report.print_line(report.HEADINGS)
    run = Run(options.scale, options.repeats, not options.no_peers, folder / "inputs", folder)
    for name in dict.fromkeys(options.only or SECTIONS):
        title, section = SECTIONS[name]
        print(f"\n{title}", flush=True)
        started = time.perf_counter()
        repeats = 1 if name in options.once else options.repeats
        try:
            with tempfile.TemporaryDirectory(prefix="scratch-", dir=folder) as scratch:
                for row in section(replace(run, repeats=repeats, scratch=Path(scratch))):
                    report.print_line(report.cells(row))
                    results.setdefault(title, []).append(row)
                    if options.write:
                        write(options.write, results)
        except Unavailable as reason:
            print(f"Left out. {reason}", flush=True)
        except Exception as error:  # One section's failure should not cost the rest of a long run.
            print(error if isinstance(error, Failed) else traceback.format_exc(), file=sys.stderr)
            failed.append(name)
        gc.collect()
        print(f"    {name} took {time.perf_counter() - started:.0f} s", file=sys.stderr, flush=True)
    if failed:
        sys.exit(f"These sections failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
