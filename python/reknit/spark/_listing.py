"""The files of a connector's folder, with what tells whether one has changed."""

import os
import stat
from contextlib import suppress
from typing import NamedTuple

from reknit.errors import SourceError


class File(NamedTuple):
    size: int = 0
    stamp: str = ""  # Empty for what Spark cannot read.


def local_files(folder: str) -> dict[str, File]:
    """Hadoop's own list leaves out a broken link, whose owners would then be pruned."""
    try:
        names = os.listdir(folder or ".")
    except OSError as error:
        raise SourceError(
            f"{folder}: cannot list the folder: {error.strerror}\n"
            "  hint: check the path; `sub_path` starts at the manifest's folder"
        ) from None
    files = {}
    for name in names:
        shown, file = os.fsencode(name).decode(errors="replace"), File()
        with suppress(OSError):
            status = os.stat(os.path.join(folder, name))
            if stat.S_ISDIR(status.st_mode):
                continue
            if stat.S_ISREG(status.st_mode) and shown == name:
                size = status.st_size
                file = File(size, f"{size} {status.st_mtime_ns} {status.st_ino}")
        files[shown] = file
    return files
