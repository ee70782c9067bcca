"""Run the checks that the settings ask for, and keep their evidence."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from markovgen.bounds.distance import DistanceBound
from markovgen.distances.brackets import Distances
from markovgen.runs.checks.evidence import Evidence, FreshPaths
from markovgen.runs.records import Check, RatePoint, Row, Scenario, ScenarioDistances, Transient
from markovgen.runs.registries import CHECKS
from markovgen.runs.stages.context import ChainContext
from markovgen.runs.stages.distances import own_distances
from markovgen.runs.stages.transients import measure_transients


@dataclass(frozen=True)
class Checked:
    checks: list[Check]
    distances: list[ScenarioDistances]
    rates: list[RatePoint]
    transients: list[Transient]


def run_checks(
    context: ChainContext,
    rows: Sequence[Row],
    training_paths: Mapping[Scenario, Distances],
    bounds: Mapping[Scenario, DistanceBound],
) -> Checked:
    settings = context.settings
    vacuous = all(bound.vacuous for scenario, bound in bounds.items() if scenario.s == 1)
    evidence = Evidence(
        settings=settings,
        process=context.process,
        kappa=context.kappa,
        rows=rows,
        bounds={scenario: bound.value for scenario, bound in bounds.items()},
        measure_paths=partial(own_distances, context, training_paths, vacuous),
        measure_transients=partial(measure_transients, context.process, context.kappa, settings.seed),
    )
    checks = [CHECKS[name](evidence) for name in settings.checks if name != "none"]
    paths = evidence.drawn_paths or FreshPaths(dict(training_paths), {})
    return Checked(
        checks=checks,
        distances=[
            _summarise(each, paths.by_scenario.get(each), bound, settings.delta) for each, bound in bounds.items()
        ],
        rates=[_rate_point(s, n, each) for s, by_length in paths.by_order.items() for n, each in by_length.items()],
        transients=evidence.measured_transients or [],
    )


def _summarise(scenario: Scenario, measured: Distances | None, bound: DistanceBound, delta: float) -> ScenarioDistances:
    summary = ScenarioDistances(scenario.n, scenario.t, scenario.s, scenario.future, bound)
    if measured is None:
        return summary
    return replace(
        summary,
        paths=len(measured.value),
        mean=float(measured.value.mean()),
        mean_lower=float(measured.lower.mean()),
        mean_upper=float(measured.upper.mean()),
        quantile=float(np.quantile(measured.value, 1 - delta)),
        kind=measured.kind,
        surely_above=int((measured.lower > bound.value).sum()),
        possibly_above=int((measured.upper > bound.value).sum()),
    )


def _rate_point(s: int, n: int, measured: Distances) -> RatePoint:
    return RatePoint(
        s=s,
        n=n,
        paths=len(measured.value),
        mean_lower=float(measured.lower.mean()),
        mean_upper=float(measured.upper.mean()),
        deviation_lower=float(measured.lower.std(ddof=1)),
        deviation_upper=float(measured.upper.std(ddof=1)),
        kind=measured.kind,
    )
