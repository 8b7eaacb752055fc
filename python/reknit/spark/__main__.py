"""The program for spark-submit: a load or a sync of the manifest's own connectors."""

import argparse
import json
import logging
import re
import sys
from pathlib import Path
from typing import Any

import reknit.spark
from reknit.errors import GuardError, InternalError, ManifestError, ReknitError

_EXIT_CODES = {ManifestError: 2, GuardError: 5, InternalError: 70, ReknitError: 4}
_HAS_REJECTS = 3


def _share(text: str) -> float:
    return float(text.removesuffix("%")) / 100


def _size(text: str) -> int:
    found = re.fullmatch(r"(\d+) *(?:([kmgtpe])(i?))?b?", text.strip().lower())
    if found is None:
        raise argparse.ArgumentTypeError("give a size, as in 512MiB")
    power = " kmgtpe".index(found[2] or " ")
    return int(int(found[1]) * (1024 if found[3] else 1000) ** power)


def _connections(given: list[str]) -> dict[str, str]:
    named = (re.fullmatch(r"(?:([^=:/]+)=)?(.*)", text, re.DOTALL) for text in given)
    return {found[1] or "": found[2] for found in named if found}


def _parse(words: list[str]) -> dict[str, Any]:
    parser = argparse.ArgumentParser(
        prog="reknit-spark.py",
        description=__doc__,
        epilog="Flags with no help here are those of `reknit load`.",
        argument_default=argparse.SUPPRESS,
    )
    add = parser.add_argument
    add("command", choices=("load", "sync"))
    add("manifest")
    add("--copy-dir", help="a folder that all machines see; default: spark/ in the state folder")
    add("--prune", action="store_true", help="for a sync: removes the owners that are not read")
    add("--full", action="store_true", help="also writes the copy of the ledger anew")
    for flag in ("--target", "--state-dir", "--staging-dir", "--changes", "--report"):
        add(flag)
    add("--take-over", action="store_true")
    for flag in ("--max-rejects", "--threads"):
        add(flag, type=int)
    add(
        "--memory-limit",
        type=_size,
        dest="memory_limit_bytes",
        metavar="SIZE",
        help="the committer's",
    )
    add("--max-rate", type=float)
    add("--max-delete", type=_share, dest="max_delete_share", metavar="25%")
    add("--resource", action="append", dest="resources")
    add("--connection", action="append", dest="connections", metavar="[PROXY=]URL")
    options = vars(parser.parse_args(words))
    if options["command"] == "load" and "prune" in options:
        parser.error("only a sync takes --prune; a load always prunes")
    return options | {"connections": _connections(options.get("connections", []))}


def main() -> int:
    options = _parse(sys.argv[1:])
    run = getattr(reknit.spark, options.pop("command"))
    report_path = options.pop("report", None)
    log = logging.getLogger("reknit")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    try:
        report = run(options.pop("manifest"), **options)
    except ReknitError as error:
        if error.__cause__ is not None:
            # Its text may quote a record.
            print(f"cause: {type(error.__cause__).__name__}", file=sys.stderr)
        print(f"error: {error}", file=sys.stderr)
        return next(code for kind, code in _EXIT_CODES.items() if isinstance(error, kind))
    print(report, file=sys.stderr)
    if report_path is not None:
        Path(report_path).write_text(json.dumps(report.to_dict()) + "\n")
    return 0 if report.ok else _HAS_REJECTS


if __name__ == "__main__":
    sys.exit(main())
