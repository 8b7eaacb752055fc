from pathlib import Path

import pytest

from harness.player import Player
from harness.scenario import read_cases

FILES = sorted(Path(__file__).with_name("scenarios").glob("*/*.scenario"))


@pytest.mark.parametrize(
    "case", [case for path in FILES for case in read_cases(path)], ids=lambda case: case.name
)
def test_scenario(case, project):
    Player(project).play(case)
