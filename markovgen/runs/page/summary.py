"""A run's numbers, gathered over the networks of each scenario."""

import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from statistics import median

from markovgen.runs.document import RunDocument
from markovgen.runs.records import Row, Scenario, ScenarioDistances

NOISY_SHARE = 0.1  # of the gap
Number = Callable[[Row], float | None]
Flag = Callable[[Row], bool | None]
Label = Callable[[Row], str | None]


@dataclass(frozen=True)
class Summary:
    """Of one scenario."""

    n: int
    t: float
    s: int
    rows: list[Row]  # the networks that did not diverge
    distances: ScenarioDistances | None  # only a process has them

    def values(self, of: Number) -> list[float]:
        return [value for value in map(of, self.rows) if value is not None]

    def median(self, of: Number) -> float | None:
        values = self.values(of)
        return float(median(values)) if values else None

    def over_risk(self, of: Number) -> list[float]:
        """For each network, a number over its training risk."""
        pairs = ((of(row), row.empirical_risk) for row in self.rows)
        return [value / risk for value, risk in pairs if value is not None and risk]

    def count(self, flag: Flag) -> int:
        return sum(bool(flag(row)) for row in self.rows)

    def mostly(self, flag: Flag) -> bool:
        return bool(self.rows) and 2 * self.count(flag) >= len(self.rows)

    def kind(self, of: Label) -> str:
        return " or ".join(sorted({label for label in map(of, self.rows) if label}))

    @property
    def training_risk(self) -> float | None:
        return self.median(lambda row: row.empirical_risk)

    @property
    def future_risk(self) -> float | None:
        return self.median(lambda row: row.future_risk)

    @property
    def future_risk_error(self) -> float | None:
        return self.median(lambda row: row.future_risk_error)

    @property
    def gap(self) -> float | None:
        return self.median(lambda row: row.gap)

    @property
    def noisy_gap(self) -> bool:
        """Whether the future risk's error is too large for the gap to be quoted alone."""
        return (self.future_risk_error or 0.0) > NOISY_SHARE * (self.gap or 0.0)

    @property
    def bound(self) -> float | None:
        return self.median(lambda row: row.bound)

    @property
    def bound_kind(self) -> str:
        return self.kind(lambda row: row.bound_kind)

    @property
    def vacuous(self) -> bool:
        """Whether the bound on the gap is, for at least half of the networks."""
        return self.mostly(lambda row: row.vacuous)

    @property
    def held_out_states(self) -> int:
        return max((row.held_out_n or 0 for row in self.rows), default=0)

    @property
    def held_out_bound(self) -> float | None:
        return self.median(lambda row: row.held_out_bound)

    @property
    def held_out_kind(self) -> str:
        return self.kind(lambda row: row.held_out_kind)

    @property
    def held_out_vacuous(self) -> bool:
        """Whether it is for at least half of the networks."""
        return self.mostly(lambda row: row.held_out_vacuous)

    @property
    def measured(self) -> ScenarioDistances | None:
        """`distances`, if it was measured on any path."""
        return self.distances if self.distances and self.distances.paths else None

    @property
    def distance_name(self) -> str:
        return "W1" if self.s == 1 else f"d_{self.s}"

    @property
    def measured_name(self) -> str:
        measured = self.measured
        if measured and measured.mean_lower != measured.mean == measured.mean_upper:
            return f"{self.distance_name}'s upper end"
        return self.distance_name


def series(document: RunDocument) -> dict[str, list[Summary]]:
    """For each t, s and kind of future: a title, and its summaries in order of N."""
    rows_of: dict[Scenario, list[Row]] = defaultdict(list)
    for row in document.rows:
        rows_of[row.scenario].append(row)
    distances = {each.scenario: each for each in document.distances}
    is_a_process = document.process.constants or not document.process.bounded
    held_out = "symbols" if document.tokens else "rows"
    titled = defaultdict(list)
    for scenario, rows in rows_of.items():
        live = [row for row in rows if not row.diverged]
        title = _title(scenario) if is_a_process else f"on the {held_out} held out"
        titled[title].append(Summary(scenario.n, scenario.t, scenario.s, live, distances.get(scenario)))
    return dict(titled)


def leading(document: RunDocument) -> Summary:
    """The one that a run's sentences are about: in the first series, the longest path on which a network survived."""
    first = next(iter(series(document).values()))
    return [summary for summary in first if summary.rows][-1]


def _title(scenario: Scenario) -> str:
    time = "∞" if scenario.t == math.inf else scenario.t
    return f"t = {time}, s = {scenario.s}, {scenario.future} future"
