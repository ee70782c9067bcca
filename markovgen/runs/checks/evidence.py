"""What a check may look at. The costly parts are made on first use."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from markovgen.runs.records import Cell, Distances, Row, Transient
from markovgen.runs.spec import RunSpec

FreshPaths = tuple[dict[Cell, Distances], dict[int, dict[int, Distances]]]


@dataclass(frozen=True)
class Evidence:
    spec: RunSpec
    kappa: float  # the one under test
    rows: Sequence[Row]
    bounds: Mapping[Cell, float]  # on the distance
    measure_paths: Callable[[], FreshPaths]
    measure_transients: Callable[[], list[Transient]]

    @cached_property
    def fresh_paths(self) -> FreshPaths:
        """d_s in each cell, and d_s to the stationary law by s and N, on paths that no network saw."""
        return self.measure_paths()

    @cached_property
    def transients(self) -> list[Transient]:
        return self.measure_transients()
