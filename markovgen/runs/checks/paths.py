"""The two checks on independent paths: `coverage` and `rate`."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from markovgen.distances.brackets import Distances
from markovgen.runs.checks.evidence import Evidence
from markovgen.runs.checks.verdicts import LEVEL, combine, scenario_label, share_case
from markovgen.runs.records import Case, Check, Scenario, Verdict
from markovgen.statistics.fits import Slope, fit_slope
from simulators.arrays import Floats

MIN_EFFECTIVE_LENGTH = 20  # the rate is asymptotic: it is fitted only where N(1 − κ) is at least this
ALLOWANCE = 0.05
NEGLIGIBLE = 1e-9  # a mean distance this small is rounding
TOO_WIDE = 0.25  # a range of exponents that could hold both −1/4 and −1/2


def coverage(evidence: Evidence) -> Check:
    diameter = evidence.settings.span * evidence.process.diameter
    return check_coverage(evidence.fresh_paths().by_scenario, evidence.bounds, diameter, evidence.settings.delta)


def rate(evidence: Evidence) -> Check:
    atoms = evidence.process.law().atoms()
    rarest = float(atoms.weights[atoms.weights > 0].min()) if atoms else math.inf
    return check_rate(evidence.fresh_paths().by_order, evidence.kappa, evidence.inputs, rarest)


def check_coverage(
    distances: Mapping[Scenario, Distances], bounds: Mapping[Scenario, float], diameter: float, delta: float
) -> Check:
    cases = []
    for scenario, measured in distances.items():
        bound = bounds[scenario]
        surely = int((measured.lower > bound).sum())
        possibly = int((measured.upper > bound).sum())
        vacuous = f"the bound, {bound:.3g}, is above the largest possible distance" if bound >= diameter else None
        label = scenario_label(scenario)
        paths = len(measured.lower)
        cases.append(share_case(label, surely, possibly, paths, delta, len(distances), "fresh paths", vacuous))
    return combine("coverage", f"the distance exceeds its bound on at most a share {delta:g} of paths", cases)


def long_enough(n: int, kappa: float) -> bool:
    return n * (1 - kappa) >= MIN_EFFECTIVE_LENGTH


def predicted_exponent(lengths: ArrayLike, kappa: float, dim: int, s: int) -> float:
    """−min(s/d, 1/2). At d = 2s a factor √log((1 − κ)N) looks like a slower power over any finite range."""
    log_n = np.log(lengths)
    critical = np.polyfit(log_n, np.log(log_n + np.log1p(-kappa)) / 2, 1)[0] if dim == 2 * s else 0.0
    return float(critical - min(s / dim, 0.5))


def check_rate(
    distances: Mapping[int, Mapping[int, Distances]], kappa: float, dim: int, rarest: float = math.inf
) -> Check:
    """`distances[s][n]` is d_s to the stationary law, on paths that are independent across n. Only means matter.

    `rarest` is the least mass among that law's atoms. Until paths visit an atom, its share of the distance is flat.
    """
    cases = []
    for s, by_length in distances.items():
        case = _rate_case(s, by_length, kappa, dim, LEVEL / len(distances))
        if case.verdict == "fail" and min(by_length) * (1 - kappa) * rarest < MIN_EFFECTIVE_LENGTH:
            case = replace(case, verdict="inconclusive", finding=f"{case.finding}, but a state is too rare for these N")
        cases.append(case)
    return combine("rate", "the distance falls with N no more slowly than the theory says", cases)


def _rate_case(s: int, by_length: Mapping[int, Distances], kappa: float, dim: int, level: float) -> Case:
    label = f"s = {s}"
    fitted = {n: ends for n, ends in by_length.items() if long_enough(n, kappa)}
    if len(fitted) < 2:
        finding = f"a fit needs two lengths with N(1 − κ) ≥ {MIN_EFFECTIVE_LENGTH}"
        return Case(label, "inconclusive", None, None, None, finding)
    if not (upper := _exponent({n: ends.upper for n, ends in fitted.items()}, level)):
        if fitted[max(fitted)].upper.mean() <= NEGLIGIBLE:
            return Case(label, "pass", None, None, None, f"the distance is zero to rounding at N = {max(fitted)}")
        return Case(label, "inconclusive", None, None, None, "the distance is zero at some N, so no power fits it")
    theory = predicted_exponent(list(fitted), kappa, dim, s)
    limit = theory + ALLOWANCE

    fastest, slowest = exponent_range(fitted, level)
    verdict: Verdict = "pass" if upper.interval[1] <= limit else "inconclusive"
    slope = upper
    name = "the exponent of the upper end"
    if fastest and fastest.at_least > limit:
        verdict = "fail"
        slope = fastest
        name = "the fastest exponent within the bracket"
    exact = all(np.allclose(ends.lower, ends.upper, rtol=1e-3, atol=0) for ends in fitted.values())
    low, high = slope.interval
    finding = f"{'the exponent' if exact else name} is {slope.value:.3f} [{low:.3f}, {high:.3f}]"
    finding += f", against the theory's {theory:.3f}"
    if not exact and verdict != "fail":
        finding += _width_remark(fastest, slowest)
    return Case(label, verdict, slope.value, slope.interval, limit, finding)


def exponent_range(by_length: Mapping[int, Distances], level: float) -> tuple[Slope | None, Slope | None]:
    """The fastest and the slowest fit that any distances inside the brackets could give. None is no limit.

    A fitted slope falls as the values on the left rise and as those on the right fall, so the extremes use the ends.
    """
    centre = np.average(np.log(list(by_length)), weights=[len(ends.upper) for ends in by_length.values()])
    fastest, slowest = (
        _exponent({n: e.upper if side * (np.log(n) - centre) > 0 else e.lower for n, e in by_length.items()}, level)
        for side in (-1, 1)
    )
    return fastest, slowest


def _exponent(by_length: Mapping[int, Floats], level: float) -> Slope | None:
    """The slope of the mean's logarithm in log N, or None if a mean is zero.

    One path's distance can be zero, so each path enters through the logarithm's tangent at the mean (the delta method).
    """
    if min(values.mean() for values in by_length.values()) <= NEGLIGIBLE:
        return None
    log_n = np.concatenate([np.full(len(values), np.log(n)) for n, values in by_length.items()])
    logs = np.concatenate([np.log(values.mean()) + values / values.mean() - 1 for values in by_length.values()])
    return fit_slope(log_n, logs, level)


def _width_remark(fastest: Slope | None, slowest: Slope | None) -> str:
    if fastest is None or slowest is None:
        return "; the bracket is too wide to tell the true exponent, since its lower end reaches zero"
    allowed = f"; distances between the two ends would give {fastest.value:.3f} to {slowest.value:.3f}"
    return allowed + (", too wide to tell the true exponent" if slowest.value - fastest.value >= TOO_WIDE else "")
