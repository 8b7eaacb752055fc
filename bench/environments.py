"""Virtual environments for the peers, which are no dependencies of Reknit or of its tests."""

import subprocess
import sys
import venv
from pathlib import Path


def install(folder: Path, *pip_arguments: str) -> None:
    ready = folder / "ready"
    if not ready.exists():
        print(f"    installing {folder}", file=sys.stderr, flush=True)
        venv.create(folder, clear=True, with_pip=True)
        pip = [str(folder / "bin/python"), "-m", "pip", "install", "-q"]
        subprocess.run([*pip, *pip_arguments], check=True)
        ready.touch()
