"""What changes when the program is built with a sanitizer."""

import os

import pytest

from harness.program import PROGRAM

IS_SANITIZED = PROGRAM.is_file() and b"__sanitizer_set_report_path" in PROGRAM.read_bytes()
OPTIONS = ("ASAN_OPTIONS", "UBSAN_OPTIONS", "TSAN_OPTIONS")

bounds_cost = pytest.mark.skipif(
    IS_SANITIZED, reason="it bounds memory or processor time, which a sanitizer multiplies"
)


def options_with(option):
    return {name: f"{os.environ.get(name, '')} {option}" for name in OPTIONS}


class Reports:
    """In files, a report is seen even if its process was killed, or was expected to fail."""

    def __init__(self, folder):
        self.folder = folder
        self.variables = options_with(f"log_path='{folder}/report'")

    def take(self):
        text = ""
        for path in sorted(self.folder.iterdir()):
            text += path.read_text(errors="replace")
            path.unlink()
        return text
