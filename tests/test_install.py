"""Follows docs/install.md outside the checkout, and uses what that installs."""

import shlex
import shutil

import pytest

from harness.program import PROGRAM, ROOT, Project
from harness.targets import Sqlite
from manual.blocks import marked
from manual.scenes import checkout, shop
from manual.stage import Stage, check_demo

pytestmark = pytest.mark.slow

INSTALLED = [
    "bin/ingest",
    "include/reknit/graph.h",
    "share/bash-completion/completions/ingest",
    "share/bash-completion/completions/reknit",
    "share/doc/reknit/copyright",
    "share/doc/reknit/docs/cli.md",
    "share/fish/vendor_completions.d/reknit.fish",
    "share/man/man1/ingest.1.gz",
    "share/reknit/manifest.schema.json",
]


@pytest.fixture
def stage(tmp_path):
    made = Stage(tmp_path)
    checkout(made, None)
    return made


def check_prefix(stage, prefix):
    assert [name for name in INSTALLED if not (prefix / name).is_file()] == []
    stage.variables["PATH"] = f"{prefix}/bin:/usr/bin:/bin"
    check_demo(stage, "", prefix / "share/doc/reknit/examples/shop/demo.sh")
    assert "--db-config-path" in stage.call("ingest", "--help")
    assert "--max-delete" in stage.call(
        "env", "LC_ALL=C", "man", "-M", prefix / "share/man", "reknit"
    )


def test_a_program_builds_against_the_installed_library(stage, tmp_path):
    stage.variables["HOME"] = str(tmp_path)
    (stage.folder / "build").mkdir()
    (stage.folder / "build/release").symlink_to(PROGRAM.parent)
    (install,) = marked("prefix")
    stage.run(install)
    prefix = tmp_path / ".local"
    assert (prefix / "share/zsh/site-functions/_reknit").is_file()

    shop(stage, None)
    source, recipe, commands = marked("consumer")
    assert len(source.text.splitlines()) <= 10
    stage.write("load.cpp", source.text)
    stage.write("CMakeLists.txt", recipe.text)
    output = stage.run(commands)
    assert f"{prefix}/lib" in stage.call("ldd", "out/load")

    reference = Project(tmp_path / "reference", Sqlite(tmp_path / "reference"))
    shutil.copytree(ROOT / "examples/shop/data", reference.folder / "data")
    shutil.copy(ROOT / "examples/shop/shop.yaml", reference.folder / reference.manifest)
    reference.run("load")
    assert stage.reknit("dump", "shop.yaml").stdout == reference.dump()
    graph = reference.graph()
    assert output.endswith(f"\n{len(graph.vertices)} vertices, {len(graph.edges)} edges\n")
    check_prefix(stage, prefix)


@pytest.mark.skipif(not shutil.which("apt-get"), reason="this is not Debian or Ubuntu")
def test_the_debian_package(stage, tmp_path):
    """apt only resolves its dependencies. It is unpacked beside the test, and not installed."""
    root = tmp_path / "root"
    stage.add_tool("sudo", f'"$@" --simulate && dpkg-deb -x "$3" {shlex.quote(str(root))}')
    (block,) = marked("deb")
    assert "Inst reknit " in stage.run(block)
    (package,) = stage.folder.glob("dist/*.deb")
    depends = stage.call("dpkg-deb", "--field", package, "Depends")
    assert "librocksdb" in depends
    assert "-dev" not in depends
    assert (root / "usr/share/zsh/vendor-completions/_reknit").is_file()
    assert list(root.glob("usr/lib/**/cmake/reknit/reknitConfig.cmake"))
    check_prefix(stage, root / "usr")
