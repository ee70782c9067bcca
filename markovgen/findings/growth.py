"""The constant in front of the rate in N, along a parameter that moves κ."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pandas as pd

from markovgen.bounds.rates import rate_exponents
from markovgen.common.strict_json import Json
from markovgen.findings.answer import exp_interval
from markovgen.findings.exponents import over_seeds
from markovgen.findings.labels import canonical, describe, is_process_parameter, only, varying
from markovgen.findings.pool import Pool, by_path, groups
from markovgen.findings.setups import Setup
from markovgen.pages.parts import Interval
from markovgen.runs.checks.paths import long_enough
from markovgen.statistics.estimates import Fit, LogAverages
from simulators.arrays import Floats

SLOW = 0.75  # the growth is asymptotic, and is fitted from this κ on: the factor √(1 + κ) then adds at most 0.04


@dataclass(frozen=True)
class Growth:
    """One process along a parameter that moves κ. Each constant is a mean at the longest N, over its rate."""

    label: str
    paper: float  # the exponent in the paper's bound
    kappa: Floats
    n: Floats
    constants: list[Interval]
    bounds: Floats  # on the distance, over the same rate
    fit: Fit
    gap: Fit | None  # of gap / norm

    @property
    def fitted_kappa(self) -> Floats:
        return self.kappa[self.kappa >= SLOW]

    @property
    def bound_exponent(self) -> float:
        bounds = self.bounds[self.kappa >= SLOW]
        if not np.isfinite(bounds).all():
            return np.nan
        return np.polyfit(_log_memory(self.fitted_kappa), np.log(bounds), 1)[0]


@dataclass(frozen=True)
class _Family:
    """Setups that differ only in parameters that move κ."""

    shared: Json
    setups: list[Setup]


@dataclass(frozen=True)
class _Longest:
    """A setup's rows at its longest N."""

    setup: Setup
    n: float
    rows: pd.DataFrame


def growths(pool: Pool) -> list[Growth]:
    rows_of = groups(pool.stationary, ["setup", "s"])
    families = _families([setup for setup in pool.setups if not setup.control])
    naming_settings = ["process", *varying(family.shared for family in families)]
    fitted = []
    for family in families:
        for s in sorted({s for _, s in rows_of}):
            label = describe(only(family.shared, naming_settings))
            if "s" in pool.varied:
                label += f", s = {s:.0f}"
            longest = [_longest(each, rows_of[each.index, s]) for each in family.setups if (each.index, s) in rows_of]
            growth = _growth(pool, label, int(s), longest)
            if growth:
                fitted.append(growth)
    return fitted


def _families(setups: list[Setup]) -> list[_Family]:
    """A parameter that leaves κ alone, as a start does, splits a family."""
    with_one_kappa = defaultdict(list)
    for setup in setups:
        with_one_kappa[setup.process.name, setup.process.kappa].append(setup)
    leaves_kappa_alone = defaultdict(set)  # by process
    for (process, _), alike in with_one_kappa.items():
        leaves_kappa_alone[process].update(varying(setup.by_name for setup in alike))
    families: dict[str, _Family] = {}
    for setup in setups:
        shared = {
            name: value
            for name, value in setup.by_name.items()
            if not is_process_parameter(name) or name in leaves_kappa_alone[setup.process.name]
        }
        families.setdefault(canonical(shared), _Family(shared, [])).setups.append(setup)
    return list(families.values())


def _longest(setup: Setup, rows: pd.DataFrame) -> _Longest:
    n = rows["n"].max()
    return _Longest(setup, n, rows[rows["n"] == n].assign(kappa=setup.kappa))


def _growth(pool: Pool, label: str, s: int, longest: list[_Longest]) -> Growth | None:
    by_kappa = {each.setup.kappa: each for each in longest if long_enough(int(each.n), each.setup.kappa)}
    kappa = np.array(sorted(by_kappa))
    slow = kappa >= SLOW
    if slow.sum() < 2:
        return None
    points = [by_kappa[each] for each in kappa]
    rows = pd.concat([point.rows for point in points])
    distances = _mean_distances(pool, s, points, rows)
    if distances is None:
        return None
    _, rate, paper = rate_exponents(points[0].setup.inputs, s)
    n = np.array([point.n for point in points])
    log_scale = rate * np.log(n)
    x = _log_memory(kappa[slow])
    constants = distances.scaled(log_scale)
    _, ratios = by_path(rows, "kappa", rows["gap"] / rows["norm"].where(rows["norm"] > 0))
    gaps = LogAverages.of_paths(ratios, ratios, geometric=True)
    return Growth(
        label=label,
        paper=paper,
        kappa=kappa,
        n=n,
        constants=[exp_interval(constants.level(index)) for index in range(len(kappa))],
        bounds=np.array([point.rows["distance_bound"].iloc[0] for point in points]) * np.exp(log_scale),
        fit=constants.at(slow).slope(x),
        gap=gaps.scaled(log_scale).at(slow).slope(x) if gaps else None,
    )


def _mean_distances(pool: Pool, s: int, points: list[_Longest], rows: pd.DataFrame) -> LogAverages | None:
    """At each κ: on the checks' own paths if every κ has them, and otherwise on the training paths."""
    rates = pool.rates[pool.rates["s"] == s]
    fresh = [rates[(rates["setup"] == point.setup.index) & (rates["n"] == point.n)] for point in points]
    if all(len(records) for records in fresh):
        return over_seeds(fresh, independent=False)  # one seed gives every κ the same noise
    _, lower = by_path(rows, "kappa", rows["distance_lower"])
    _, upper = by_path(rows, "kappa", rows["distance_upper"])
    return LogAverages.of_paths(lower, upper)


def _log_memory(kappa: Floats) -> Floats:
    """log(1/(1 − κ))."""
    return -np.log1p(-kappa)
