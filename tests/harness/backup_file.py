"""Reads a backup without Reknit."""

import struct
import subprocess

HISTORY = 0xFF


def read_backup(path):
    """Returns the ledger's format, and its rows as (table, key, value)."""
    _, version, rest = subprocess.check_output(["zstd", "-dc", path]).split(b"\n", 2)
    rows, at = [], 0
    while rest[at] != HISTORY:
        table, key_size, value_size = struct.unpack_from(">BII", rest, at)
        key, value, at = at + 9, at + 9 + key_size, at + 9 + key_size + value_size
        rows.append((table, rest[key:value], rest[value:at]))
    return int(version), rows
