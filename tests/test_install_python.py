"""Installs the Python package in each way that the manual gives, in a new virtual environment."""

import re
import select
import shutil
import subprocess
import tempfile
import zipfile
from pathlib import Path

import pytest

from harness.databases import MariaDatabase
from harness.program import PROGRAM, ROOT, reknit
from manual.blocks import marked
from manual.installs import in_a_new_environment
from manual.scenes import shop, with_connector
from manual.stage import check_demo
from servers.proxy import Proxy

pytestmark = pytest.mark.slow

# What the manylinux standard promises that a system has.
SYSTEM_LIBRARY = re.compile(r"(ld-linux.*|lib(c|dl|gcc_s|m|pthread|resolv|rt|stdc\+\+|z))\.so")


@pytest.fixture
def stage(tmp_path):
    return in_a_new_environment(tmp_path)


def check_package(stage):
    stage.folder = stage.venv.with_name("elsewhere")
    stage.folder.mkdir()
    shop(stage, None)
    version = reknit("--version", cwd=ROOT).stdout
    for command in ("reknit", "ingest"):
        assert stage.call(stage.venv / "bin" / command, "--version") == version
    assert "--db-config-path" in stage.call("ingest", "--help")
    check_demo(stage, stage.venv / "bin/reknit")
    script = "import reknit; reknit.load('shop.yaml'); print(reknit.__file__)"
    assert str(stage.venv) in stage.call("python", "-c", script)
    assert stage.call("sqlite3", "shop.db", "SELECT count(*) FROM Customer") == "3\n"


def test_pip_installs_the_checkout(stage):
    (block,) = marked("pip")
    stage.folder = ROOT
    with tempfile.TemporaryDirectory(dir=ROOT / "build") as build:
        stage.variables |= {"SKBUILD_BUILD_DIR": build, "CCACHE_BASEDIR": str(ROOT)}
        stage.run(block)
    check_package(stage)


def test_pip_installs_a_git_url(stage, tmp_path):
    """The repository is one commit of the files as they are now."""
    listing = stage.call("git", "-C", ROOT, "ls-files", "-zco", "--exclude-standard")
    for name in listing.split("\0"):
        if (ROOT / name).is_file():
            (stage.folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, stage.folder / name)
    author = "-c user.name=test -c user.email=test@example.com -c commit.gpgsign=false"
    stage.run_sh(f"git init -q; git add -A; git {author} commit -qm all")
    stage.variables |= dict.fromkeys(("TMPDIR", "CCACHE_BASEDIR"), str(tmp_path))
    stage.variables["SKBUILD_BUILD_DIR"] = "build/pip"
    (block,) = marked("git")
    stage.run(block)
    check_package(stage)


def hide_the_machine_s_libraries(stage):
    """An empty file, first on the loader's path, hides each library that the program links."""
    folder = stage.tools / "hidden"
    folder.mkdir()
    for name in re.findall(r"(\S+) => ", stage.call("ldd", PROGRAM)):
        if not SYSTEM_LIBRARY.match(name):
            (folder / name).touch()
    # The tests' own tools still need theirs.
    stage.add_tool("sqlite3", f'LD_LIBRARY_PATH= exec {shutil.which("sqlite3")} "$@"')
    return {"LD_LIBRARY_PATH": str(folder)}


class MySqlGreeter(Proxy):
    """Names MySQL 8's login in the greeting. The client loads it, and is then told the real one."""

    def _relay(self, client, server):
        greeting = server.recv(1 << 16)
        client.sendall(greeting.replace(b"mysql_native_password", b"caching_sha2_password"))
        while True:
            for end in select.select([client, server], [], [])[0]:
                if not (part := end.recv(1 << 16)):
                    return
                (client if end is server else server).sendall(part)


def check_a_login_by_plugin(stage, server):
    database = MariaDatabase(server)
    database.run("CREATE TABLE orders (id INT PRIMARY KEY)")
    database.close()
    stage.write("orders/shop.yaml", with_connector(table_name="orders"))
    with MySqlGreeter(server) as proxy:
        url = database.url.replace(f":{server.port}", f":{proxy.port}")
        load = ["reknit", "load", "orders/shop.yaml", "--connection", url]
        log = stage.call("env", "LD_DEBUG=libs", *load)
    assert re.search(r"calling init: .*/reknit/mariadb_plugins/caching_sha2_password\.so", log)


@pytest.mark.server
@pytest.mark.xdist_group("mariadb")
def test_the_wheel_carries_its_libraries(wheel_stage, mariadb_server):
    stage = wheel_stage
    (wheel,) = stage.folder.glob("dist/reknit-*-manylinux*.whl")
    with zipfile.ZipFile(wheel) as archive:
        licenses = [Path(name).name for name in archive.namelist() if "/licenses/" in name]
    assert "LICENSE" in licenses
    assert any(name.startswith("librocksdb") for name in licenses) or not shutil.which("dpkg")

    hidden = hide_the_machine_s_libraries(stage)
    assert subprocess.run([PROGRAM], env=hidden, capture_output=True, check=False).returncode == 127
    stage.variables |= hidden
    check_package(stage)
    check_a_login_by_plugin(stage, mariadb_server)
