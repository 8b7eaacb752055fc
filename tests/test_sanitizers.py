"""A sanitizer's report reaches the harness."""

import subprocess

from harness.program import PROGRAM, environment
from harness.sanitizers import options_with


def test_a_report_is_seen_whatever_the_exit_code(shop, sanitizer_reports):
    # Reading a file takes a larger block than this.
    options = options_with("max_allocation_size_mb=1 exitcode=0")
    command = [PROGRAM, "load", shop.manifest, "--target", shop.target.url]
    subprocess.run(command, cwd=shop.folder, env=environment(**options), check=True)
    assert "allocation-size-too-big" in sanitizer_reports.take()
