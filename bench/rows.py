"""What a section yields: a figure beside its baseline, with the bounds that it is held to."""

import statistics
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

MIB = 1 << 20


@dataclass(frozen=True)
class Series:
    """One value for each round."""

    name: str
    values: Sequence[float]
    unit: str = "s"

    @property
    def median(self) -> float:
        return statistics.median(self.values)


@dataclass(frozen=True)
class Row:
    """`must` and `aim` bound the ratio of the medians or, with no baseline, the median itself."""

    measured: Series
    baseline: Series | None = None
    must: float | None = None
    aim: float | None = None
    at_least: bool = False

    @property
    def figure(self) -> float:
        return self.measured.median / (self.baseline.median if self.baseline else 1)

    def meets(self, bound: float) -> bool:
        return self.figure >= bound if self.at_least else self.figure <= bound


class Samples:
    """Gathers series by name. A round takes one value of each, so a slow spell hits them all."""

    def __init__(self) -> None:
        self._series: dict[str, Series] = {}

    def __getitem__(self, name: str) -> Series:
        return self._series[name]

    def __contains__(self, name: str) -> bool:
        return name in self._series

    def add(self, name: str, value: float, unit: str = "s") -> None:
        earlier = self[name].values if name in self else ()
        self._series[name] = Series(name, (*earlier, value), unit)
        print(f"    {name}: {value:.2f} {unit}", file=sys.stderr, flush=True)

    @contextmanager
    def timing(self, name: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self.add(name, time.perf_counter() - started)
