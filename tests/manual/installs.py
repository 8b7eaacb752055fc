"""Where the blocks that install the Python package run."""

import re
import shlex
import sys

from harness.program import PROGRAM, ROOT
from manual.blocks import marked
from manual.scenes import checkout
from manual.stage import Stage


def like_the_tested_build():
    """Variables with which ccache finds the engine's objects, so that none is compiled again."""
    cache = (PROGRAM.parent / "CMakeCache.txt").read_text()
    settings = dict(re.findall(r"^(\w+):\w+=(.*)", cache, re.MULTILINE))
    is_strict = "-Werror" in (PROGRAM.parent / "build.ninja").read_text()
    flags = f"-DCMAKE_CXX_FLAGS_RELEASE={settings['CMAKE_CXX_FLAGS_RELEASE']}"
    return {
        "CXX": settings["CMAKE_CXX_COMPILER"],
        "CMAKE_CXX_COMPILER_LAUNCHER": "ccache",
        "CMAKE_ARGS": shlex.join([flags, f"-DREKNIT_WERROR={is_strict}"]),
    }


def in_a_new_environment(folder):
    """A stage with a new virtual environment active, and the checkout's program off the path."""
    made = Stage(folder)
    made.venv = folder / "venv"
    made.call(sys.executable, "-m", "venv", made.venv)
    pins = re.findall(
        r"(?:pybind11|scikit-build-core)==\S+", (ROOT / "requirements-dev.txt").read_text()
    )
    (folder / "pins.txt").write_text("\n".join(pins))
    path = made.variables["PATH"].replace(str(PROGRAM.parent), str(made.venv / "bin"))
    made.variables = like_the_tested_build() | {
        "PATH": path,
        "PYTHONPATH": "",
        "PIP_CONSTRAINT": str(folder / "pins.txt"),
    }
    return made


def with_the_wheel(folder):
    stage = in_a_new_environment(folder)
    checkout(stage, None)
    (block,) = marked("wheel")
    stage.run(block)
    return stage
