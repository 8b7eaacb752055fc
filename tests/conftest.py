import os
import shutil
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness")

from harness.program import ROOT, Project  # noqa: E402
from harness.targets import TARGETS  # noqa: E402


def pytest_addoption(parser):
    parser.addoption(
        "--target",
        action="append",
        choices=sorted(TARGETS),
        help="test this target only; repeatable (default: all)",
    )


def pytest_generate_tests(metafunc):
    if "target" in metafunc.fixturenames:
        names = metafunc.config.getoption("--target") or list(TARGETS)
        metafunc.parametrize("target", names, indirect=True)


@pytest.fixture
def target(request, tmp_path):
    """An empty graph, once for each kind of target."""
    return TARGETS[request.param](tmp_path)


@pytest.fixture
def project(target, tmp_path):
    """An empty folder whose runs write to `target`."""
    return Project(tmp_path / "project", target)


@pytest.fixture
def reference(tmp_path):
    """A second project with a SQLite graph of its own, for the run to compare with."""
    folder = tmp_path / "reference"
    return Project(folder, TARGETS["sqlite"](folder))


@pytest.fixture
def public_data():
    folder = Path(os.environ.get("REKNIT_TEST_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop(f"no public data in {folder}; set REKNIT_TEST_DATA to the folder that holds it")
    return folder.resolve()


@pytest.fixture
def shop(tmp_path):
    """A copy of the shop example that writes to SQLite."""
    project = Project(tmp_path / "shop", TARGETS["sqlite"](tmp_path))
    shutil.copytree(ROOT / "examples/shop/data", project.folder / "data")
    shutil.copy(ROOT / "examples/shop/shop.yaml", project.folder / project.manifest)
    return project
