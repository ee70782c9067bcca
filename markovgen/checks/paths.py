"""The two checks on independent paths: `coverage` and `rate`."""

from collections.abc import Mapping

import numpy as np

from markovgen.checks.fits import Slope, fit_slope
from markovgen.checks.verdicts import LEVEL, cell_label, combine, share_case
from markovgen.core.records import Case, Cell, Check, Distances, Verdict

MIN_EFFECTIVE_LENGTH = 20  # the rate is asymptotic: it is fitted only where N(1 − κ) is at least this
ALLOWANCE = 0.05


def check_coverage(
    distances: Mapping[Cell, Distances], bounds: Mapping[Cell, float], diameter: float, delta: float
) -> Check:
    cases = []
    for cell, found in distances.items():
        surely, possibly = (int((end > bounds[cell]).sum()) for end in (found.lower, found.upper))
        vacuous = f"the bound, {bounds[cell]:.3g}, is above the cube's diameter" if bounds[cell] >= diameter else None
        trials = len(found.lower)
        cases.append(share_case(cell_label(cell), surely, possibly, trials, delta, len(distances), "paths", vacuous))
    return combine("coverage", f"the distance exceeds its bound on at most a share {delta:g} of paths", cases)


def long_enough(n: int, kappa: float) -> bool:
    return n * (1 - kappa) >= MIN_EFFECTIVE_LENGTH


def check_rate(distances: Mapping[int, Mapping[int, Distances]], kappa: float, dim: int) -> Check:
    """`distances[s][n]` is d_s to the stationary law, on paths that are independent across n."""
    cases = [_rate_case(s, by_length, kappa, dim, LEVEL / len(distances)) for s, by_length in distances.items()]
    return combine("rate", "the distance falls with N no more slowly than the theory says", cases)


def _rate_case(s: int, by_length: Mapping[int, Distances], kappa: float, dim: int, level: float) -> Case:
    lengths = [n for n in by_length if long_enough(n, kappa)]
    if len(lengths) < 2:
        finding = f"a fit needs two lengths with N(1 − κ) ≥ {MIN_EFFECTIVE_LENGTH}"
        return Case(f"s = {s}", "inconclusive", None, None, None, finding)
    log_n = np.concatenate([np.full(len(by_length[n].lower), np.log(n)) for n in lengths])
    found = Distances.join([by_length[n] for n in lengths])
    theory = -min(s / dim, 0.5)
    if dim == 2 * s:  # the critical case has a factor sqrt(log cN), which looks like a slower power
        theory += fit_slope(log_n, np.log(log_n + np.log1p(-kappa)) / 2, level).value
    limit = theory + ALLOWANCE

    upper: Slope = fit_slope(log_n, np.log(found.upper), level)
    lower = fit_slope(log_n, np.log(found.lower), level) if found.lower.all() else None
    verdict: Verdict = "pass" if upper.interval[1] <= limit else "inconclusive"
    slope = upper
    if lower and lower.at_least > limit:
        verdict, slope = "fail", lower
    end = "" if np.array_equal(found.lower, found.upper) else f" of the {'upper' if slope is upper else 'lower'} end"
    low, high = slope.interval
    finding = f"the exponent{end} is {slope.value:.3f} [{low:.3f}, {high:.3f}], against the theory's {theory:.3f}"
    return Case(f"s = {s}", verdict, slope.value, slope.interval, limit, finding)
