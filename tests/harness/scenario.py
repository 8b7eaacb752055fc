"""Reads scenario files. tests/README.md describes the format."""

import re
from dataclasses import dataclass, field

INDENT = "  "


@dataclass
class Step:
    where: str
    verb: str
    argument: str
    lines: list = field(default_factory=list)


@dataclass
class Case:
    name: str
    steps: list


def expand(line):
    """`for 1..3: row $` stands for three lines."""
    repeat = re.fullmatch(r"for (\d+)\.\.(\d+): (.*)", line)
    if not repeat:
        return [line]
    numbers = range(int(repeat[1]), int(repeat[2]) + 1)
    return [repeat[3].replace("$", str(number)) for number in numbers]


def read_steps(path):
    steps = []
    for number, line in enumerate(path.read_text(encoding="utf-8").split("\n"), start=1):
        if line.startswith(INDENT):
            steps[-1].lines += expand(line.removeprefix(INDENT))
        elif line and not line.startswith("#"):
            head, *parts = line.split(" | ")
            verb, _, argument = head.partition(" ")
            lines = [expanded for part in parts for expanded in expand(part)]
            steps.append(Step(f"{path}:{number}", verb, argument.strip(), lines))
    return steps


def read_cases(path):
    """The file's cases, each starting with the steps that stand before the first."""
    shared, cases = [], []
    for step in read_steps(path):
        if step.verb == "case":
            name = re.sub(r"\W+", "-", step.argument.lower()).strip("-")
            cases.append(Case(f"{path.parent.name}/{path.stem}/{name}", list(shared)))
        else:
            (cases[-1].steps if cases else shared).append(step)
    assert cases, f"{path} has no case"
    return cases
