"""What a check may look at. The costly parts are made on first use."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from markovgen.distances.brackets import Distances
from markovgen.runs.records import Row, Scenario, Transient
from markovgen.runs.settings import RunSettings
from simulators import Process


@dataclass(frozen=True)
class FreshPaths:
    """Distances of independent paths."""

    by_scenario: dict[Scenario, Distances]
    by_order: dict[int, dict[int, Distances]]  # to the stationary law, by s and then by N


@dataclass
class Evidence:
    settings: RunSettings
    process: Process
    kappa: float  # the one under test
    rows: Sequence[Row]
    bounds: Mapping[Scenario, float]  # on the distance
    measure_paths: Callable[[], FreshPaths]
    measure_transients: Callable[[], list[Transient]]
    drawn_paths: FreshPaths | None = None  # until a check asks for them
    measured_transients: list[Transient] | None = None

    @property
    def inputs(self) -> int:
        return self.settings.span * self.process.dim

    def fresh_paths(self) -> FreshPaths:
        if self.drawn_paths is None:
            self.drawn_paths = self.measure_paths()
        return self.drawn_paths

    def transients(self) -> list[Transient]:
        if self.measured_transients is None:
            self.measured_transients = self.measure_transients()
        return self.measured_transients
