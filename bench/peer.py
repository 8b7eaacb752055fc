"""GraFlo, as a black box in a virtual environment of its own."""

import subprocess
import sys
import tempfile
import venv
from pathlib import Path

from bench import scholar
from tests import servers

VERSION = "1.24.0"
NAME = f"GraFlo {VERSION}"
ENVIRONMENT = Path(__file__).resolve().parents[1] / f"build/graflo-{VERSION}"
PYTHON = ENVIRONMENT / "bin/python"


def install() -> None:
    ready = ENVIRONMENT / "ready"
    if not ready.exists():
        print(f"installing {NAME} in {ENVIRONMENT}", file=sys.stderr)
        venv.create(ENVIRONMENT, clear=True, with_pip=True)
        # Compiling all that it depends on would take longer than the rest of the install.
        flags = ["-q", "--no-compile"]
        subprocess.run([PYTHON, "-m", "pip", "install", *flags, f"graflo=={VERSION}"], check=True)
        ready.touch()


def time_load(works: Path, falkordb: servers.Server) -> float:
    install()
    uri = f"redis://{servers.HOST}:{falkordb.port}"
    script = Path(__file__).with_name("graflo_load.py")
    with tempfile.TemporaryDirectory(dir=works.parent) as folder:
        Path(folder, "works.jsonl").hardlink_to(works)
        done = subprocess.run(
            [PYTHON, "-P", script, scholar.MANIFEST, uri, falkordb.default_path],
            cwd=folder,
            capture_output=True,
            text=True,
            check=False,
        )
    if done.returncode != 0:
        sys.exit(f"{NAME} failed: {done.stderr.strip().splitlines()[-1:]}")
    return float(done.stdout.split()[-1])
