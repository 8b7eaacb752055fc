"""What is timed, and the goal that each time is held to."""

from dataclasses import dataclass, field

FLOOR = "floor"
FIRST_LOAD = "first load"
PEER_GOAL = 20  # GraFlo takes at least this many first loads.


@dataclass(frozen=True)
class Case:
    name: str
    command: str
    revise_every: int  # Which version of the works is read; 0 is the first.
    baseline: str  # The case whose time this one's is divided by.
    goals: dict[str, float] = field(default_factory=dict)  # The greatest ratio, by target.


# In the order in which they run, each on the graph that the one before left.
CASES = (
    Case(FIRST_LOAD, "load", 0, FLOOR, {"sqlite": 1.5, "falkordb": 1.25, "neo4j": 1.25}),
    Case("unchanged sync", "sync", 0, FIRST_LOAD, {"sqlite": 0.2}),
    Case("1% changed", "sync", 100, FIRST_LOAD, {"falkordb": 0.1, "neo4j": 0.1}),
)
