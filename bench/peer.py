"""GraFlo, as a black box in a virtual environment of its own."""

import tempfile
from pathlib import Path

from bench import environments, scholar
from bench.running import BUILD, output_of
from tests import servers

VERSION = "1.24.0"
NAME = f"GraFlo {VERSION}"
ENVIRONMENT = BUILD / f"graflo-{VERSION}"
PYTHON = ENVIRONMENT / "bin/python"


def install() -> None:
    # Compiling all that it depends on would take longer than the rest of the install.
    environments.install(ENVIRONMENT, "--no-compile", f"graflo=={VERSION}")


def time_load(works: Path, falkordb: servers.Server, scratch: Path) -> float:
    install()
    uri = f"redis://{servers.HOST}:{falkordb.port}"
    script = Path(__file__).with_name("graflo_load.py")
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        Path(folder, "works.jsonl").hardlink_to(works)
        arguments = [str(scholar.MANIFEST), uri, falkordb.default_path]
        return float(output_of(PYTHON, "-P", script, *arguments, cwd=folder).split()[-1])
