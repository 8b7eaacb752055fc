"""The commands `reknit` and `ingest`: the native program, with Parquet and Python's functions."""

import os
import signal
import sys

from reknit import _core


def main() -> int:
    # The native program leaves these as it finds them, and a run may be killed at any point.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    return _core.run_command_line([os.fsencode(word) for word in sys.argv])


if __name__ == "__main__":
    sys.argv[0] = "reknit"
    sys.exit(main())
