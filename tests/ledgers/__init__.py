"""A small ledger of each format, with its graph, manifest and sources, as `FORMAT.tar.gz`."""

from pathlib import Path

FOLDER = Path(__file__).parent
STATE = ("--state-dir", "state")


def archive_of(version):
    return FOLDER / f"{version}.tar.gz"
