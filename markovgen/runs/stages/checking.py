"""Run the checks that the spec asks for, and keep their evidence."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from functools import partial

import numpy as np

from markovgen.bounds.distance import DistanceBound
from markovgen.runs.checks import CHECKS
from markovgen.runs.checks.evidence import Evidence
from markovgen.runs.records import Cell, CellDistances, Check, Distances, RatePoint, Row, Transient
from markovgen.runs.stages.context import Context
from markovgen.runs.stages.distances import own_distances
from markovgen.runs.stages.transients import transients


def run_checks(
    context: Context, rows: Sequence[Row], measured: Mapping[Cell, Distances], bounds: Mapping[Cell, DistanceBound]
) -> tuple[list[Check], list[CellDistances], list[RatePoint], list[Transient]]:
    spec = context.spec
    values = {cell: bound.value for cell, bound in bounds.items()}
    evidence = Evidence(
        spec, context.kappa, rows, values, partial(own_distances, context), partial(transients, context)
    )
    checks = [CHECKS[name](evidence) for name in spec.checks if name in CHECKS]
    by_cell, by_length = vars(evidence).get("fresh_paths", (measured, {}))  # only if a check asked for them
    return (
        checks,
        [_summarise(cell, by_cell.get(cell), bound, spec.delta) for cell, bound in bounds.items()],
        [_rate_point(s, n, found) for s, lengths in by_length.items() for n, found in lengths.items()],
        vars(evidence).get("transients", []),
    )


def _summarise(cell: Cell, found: Distances | None, bound: DistanceBound, delta: float) -> CellDistances:
    if found is None:
        return CellDistances(**asdict(cell), bound=asdict(bound))
    return CellDistances(
        **asdict(cell),
        bound=asdict(bound),
        paths=len(found.value),
        mean=float(found.value.mean()),
        mean_lower=float(found.lower.mean()),
        mean_upper=float(found.upper.mean()),
        quantile=float(np.quantile(found.value, 1 - delta)),
        kind=found.kind,
        surely_above=int((found.lower > bound.value).sum()),
        possibly_above=int((found.upper > bound.value).sum()),
    )


def _rate_point(s: int, n: int, found: Distances) -> RatePoint:
    ends = np.array([found.lower, found.upper])
    (mean_lower, mean_upper), (low, high) = ends.mean(1).tolist(), ends.std(1, ddof=1).tolist()
    return RatePoint(s, n, len(found.value), mean_lower, mean_upper, low, high, found.kind)
