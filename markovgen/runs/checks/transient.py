"""The check on the laws themselves: `transient`."""

import math
from collections.abc import Sequence

import numpy as np

from markovgen.runs.checks.evidence import Evidence
from markovgen.runs.checks.verdicts import LEVEL, combine
from markovgen.runs.records import TRANSIENT_FLOOR, Case, Check, Transient, Verdict
from markovgen.statistics.fits import fit_slope
from simulators.arrays import Floats

TOLERANCE = 1e-3  # from the worst start the claim can be an equality
ROUNDING = 1e-11  # of W1 between two laws
CLEARANCE = 10  # a value is resolved if it is this many times its error
NEGLIGIBLE = 1e-5  # an error this small resolves any bound, even 0
CLAIM = "the law at t approaches the stationary one as fast as D κ^t says"


def transient_times(kappa: float) -> tuple[int, ...]:
    """Spread out until κ^t reaches the floor."""
    last = min(max(4.0, math.log(TRANSIENT_FLOOR) / math.log(kappa)), 1e14) if kappa else 4.0
    return tuple(int(t) for t in np.unique(np.r_[np.geomspace(1, last, 16), np.linspace(1, last, 16)].round()))


def transient(evidence: Evidence) -> Check:
    return check_transient(evidence.transients(), evidence.kappa)


def check_transient(curves: Sequence[Transient], kappa: float) -> Check:
    cases = [case for curve in curves for case in (_size_case(curve), _decay_case(curve, kappa)) if case]
    unknown = Case("any start", "inconclusive", None, None, None, "the process does not give its laws' marginals")
    return combine("transient", CLAIM, cases or [unknown])


def _ends(curve: Transient) -> tuple[Floats, Floats | None, Floats]:
    """The lower end, the upper end if there is one, and the error of either."""
    lower = np.array(curve.w1)
    upper = lower if curve.exact else None if curve.upper is None else np.array(curve.upper)
    return lower, upper, np.array(curve.error or np.zeros(len(lower))) + ROUNDING


def _size_case(curve: Transient) -> Case:
    """It fails on the lower end and passes on the upper, each with the benefit of its error."""
    (lower, upper, error), bound = _ends(curve), np.maximum(curve.bound, TRANSIENT_FLOOR)
    label, resolved = f"size from {curve.start}", bound >= CLEARANCE * error
    verdict: Verdict = "inconclusive"
    shown = lower if upper is None else upper
    if (telling := lower - error > (1 + TOLERANCE) * bound).any():
        verdict, shown = "fail", lower
    elif not (telling := shown - error > (1 + TOLERANCE) * bound).any():
        if not resolved.any() and error.max() > NEGLIGIBLE:
            return Case(label, verdict, None, None, 1.0, f"the laws' error, {error.min():.2g}, hides the bound")
        verdict, telling = "inconclusive" if upper is None else "pass", resolved
    worst = int(np.where(telling, shown / bound, -1).argmax())
    ratio, slack = float(shown[worst] / bound[worst]), float(error[worst] / bound[worst])
    end = "W1" if curve.exact else f"W1's {'lower' if shown is lower else 'upper'} end"
    finding = f"{end} reaches {ratio:.3g} times its bound, at t = {curve.t[worst]}"
    interval = max(ratio - slack, 0) / (1 + TOLERANCE), (ratio + slack) * (1 + TOLERANCE)
    return Case(label, verdict, ratio, interval, 1.0, finding)


def _decay_case(curve: Transient, kappa: float) -> Case | None:
    """None if W1 sinks into its error too soon to fit."""
    lower, upper, error = _ends(curve)
    shown = lower if upper is None else upper
    clear = np.flatnonzero(shown > np.maximum(TRANSIENT_FLOOR, CLEARANCE * error))
    if len(clear) < 3:
        return None
    t = np.array(curve.t, dtype=float)
    # With D > 1, W1 may stay level and then drop at once. That plateau is not its tail.
    last = clear[-1]
    drops = ((shown + error)[last + 1 :] < (lower - error)[last] * kappa ** (t[last + 1 :] - t[last])).any()
    tail = clear[t[clear] >= min(t[clear[-1]] / 2, t[clear[-3]])]
    t, lower, shown, error = t[tail], lower[tail], shown[tail], error[tail]
    slope, leverage = fit_slope(t, np.log(shown), LEVEL), (t - t.mean()) / (len(t) * t.var())
    limit = (1 - TOLERANCE) * math.log(kappa) if kappa else -math.inf

    def slower(late: Floats) -> bool:
        """Even with the early values as high, and the late ones as low, as their errors allow?"""
        steepest = np.where(leverage > 0, np.maximum(late - error, ROUNDING), shown + error)
        return bool(slope.at_least + leverage @ np.log(steepest / shown) > limit)

    verdict: Verdict = "pass"
    if upper is None or slower(shown):
        verdict = "fail" if slower(lower) else "inconclusive"
    if verdict == "fail" and drops:
        return None
    decay, low, high = (math.exp(value) for value in (slope.value, *slope.interval))
    end = "W1" if curve.exact else f"W1's {'lower' if upper is None else 'upper'} end"
    digits = 4 + int(-math.log10(1 - kappa))  # a slow chain's κ must not print as 1
    finding = f"{end} shrinks by a factor {decay:.{digits}g} a step, against κ = {kappa:.{digits}g}"
    return Case(f"decay from {curve.start}", verdict, decay, (low, high), kappa, finding)
