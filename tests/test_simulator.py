"""Runs the simulator's sweeps and its first seeds, which take about a minute."""

import subprocess

import pytest

from harness.program import PROGRAM

pytestmark = pytest.mark.slow


def test_no_fault_leads_to_another_graph_than_the_models():
    done = subprocess.run(
        [PROGRAM.parent / "tests/simulator/simulator", "--sweeps", "1..3500"],
        capture_output=True,
        text=True,
        timeout=900,
        check=False,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "of which 0 failed" in done.stdout
