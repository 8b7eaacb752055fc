"""Each way of failing to reach a server gets one clear line, and no password is ever shown."""

from contextlib import ExitStack, contextmanager, suppress
from urllib.parse import quote

import neo4j
import pytest

from harness.program import ROOT, reknit
from servers import HOST, free_port

pytestmark = pytest.mark.targets("falkordb", "neo4j")

SHOP = ROOT / "examples/shop/shop.yaml"
WRONG = "not-the-password"


@pytest.fixture
def load(target, tmp_path):
    """Loads the shop, and checks that no password is in the output or in any file left behind."""
    password = target.server.password
    target.before_run(SHOP)

    def run(url, code=0, **variables):
        flags = ["--target", url, "--state-dir", "state", "--report", "report.json", "--json"]
        result = reknit("load", SHOP, *flags, cwd=tmp_path, code=code, **variables)
        left = [(str(path), path.read_bytes()) for path in tmp_path.rglob("*") if path.is_file()]
        for secret in (password, quote(password, safe=""), WRONG):
            assert secret not in result.stdout + result.stderr
            assert not [name for name, content in left if secret.encode() in content]
        return result

    return run


def assert_one_line(result, words):
    error, hint = result.stderr.splitlines()
    assert error.startswith("error: ")
    assert words in error
    assert hint.startswith("  hint: ")


def with_login(server, login):
    return f"{server.scheme}://{login}@{HOST}:{server.port}/{server.default_path}"


def test_the_state_folder_is_named_after_the_graph_and_not_the_login(project, target):
    server = target.server
    project.write("graph.yaml", SHOP.read_text().replace("sub_path: ", f"sub_path: {SHOP.parent}/"))
    project.run("load")
    url = with_login(server, server.user)
    arguments = ("load", "graph.yaml", "--target", url)
    reknit(*arguments, cwd=project.folder, REKNIT_TARGET_PASSWORD=server.password)
    [folder] = (project.folder / ".reknit").iterdir()
    assert folder.name[:-9] == f"{server.scheme}---127-0-0-1-{server.port}-{server.default_path}"


def test_wrong_password(load, target):
    url = with_login(target.server, f"{target.server.user}:{WRONG}")
    assert_one_line(load(url, code=4), "refused the user or password")


def test_closed_port(load, target):
    port = free_port()
    assert_one_line(load(target.server.url(port=port), code=4), f"cannot connect to {HOST}:{port}")


def test_mistyped_url(load, target):
    assert_one_line(load(target.url + "?timeut=1", code=2), "has an option that cannot be used")
    assert_one_line(load("x" + target.url, code=2), "not an address that Reknit knows")


def test_certificate_must_be_trusted(load, target):
    server = target.server
    assert_one_line(load(server.url("+s"), code=4), "is not trusted")
    load(server.url("+s"), SSL_CERT_FILE=str(server.certificate))
    assert target.count_vertices("Customer") > 0
    load(server.url("+ssc"))


@pytest.mark.targets("neo4j")
def test_routing(load, target):
    load(target.url.replace("bolt:", "neo4j:"))
    assert target.count_vertices("Customer") > 0


@contextmanager
def full_falkordb(target):
    target.redis.config_set("maxmemory", 1)
    try:
        yield
    finally:
        target.redis.config_set("maxmemory", 0)


@contextmanager
def full_neo4j(target):
    """Open transactions, ever smaller, take all the memory that transactions may use."""
    ballast = "UNWIND range(1, $megabytes) AS i CREATE (:Ballast {text: $text + i})"
    with ExitStack() as held:
        for megabytes in (32, 4, 1, 0):
            with suppress(neo4j.exceptions.TransientError):
                for _ in range(20):
                    transaction = held.enter_context(target.driver.session()).begin_transaction()
                    transaction.run(ballast, megabytes=megabytes, text="x" * (1 << 19)).consume()
        yield


def test_full_server(load, target):
    with (full_neo4j if target.server.scheme == "bolt" else full_falkordb)(target):
        assert_one_line(load(target.url, code=4), "is out of memory")
    load(target.url)
    assert target.count_vertices("Customer") > 0
