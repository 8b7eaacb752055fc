"""Runs the C++ tests of tests/servers, which try each server's client without the engine."""

import subprocess

import pytest

from harness.program import PROGRAM, environment

NAMES = {"bolt": ("NEO4J", "*Neo4j*"), "falkordb": ("FALKORDB", "*Falkor*")}


@pytest.mark.targets("falkordb", "neo4j")
def test_client(target):
    server = target.server
    name, tests = NAMES[server.scheme]
    variables = {
        f"REKNIT_TEST_{name}": server.url(),
        f"REKNIT_TEST_{name}_TLS": server.url("+s"),
        f"REKNIT_TEST_{name}_CERTIFICATE": str(server.certificate),
    }
    done = subprocess.run(
        [PROGRAM.parent / "tests/servers/servers_test", f"--gtest_filter={tests}"],
        env=environment(**variables),
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "[       OK ]" in done.stdout
