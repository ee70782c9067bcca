"""The check on the laws themselves: `transient`."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from markovgen.runs.checks.evidence import Evidence
from markovgen.runs.checks.mixing import mixing_cases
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
    return check_transient(
        evidence.transients(), evidence.kappa, mixing_cases(evidence.process, evidence.settings.seed)
    )


def check_transient(curves: Sequence[Transient], kappa: float, of_mixing: Sequence[Case] = ()) -> Check:
    cases = [case for curve in curves for case in (_size_case(curve), _decay_case(curve, kappa)) if case]
    unknown = Case("any start", "inconclusive", None, None, None, "the process does not give its laws' marginals")
    claim = f"{CLAIM}, and as the stated mixing bound says" if of_mixing else CLAIM
    return combine("transient", claim, [*(cases or [unknown]), *of_mixing])


@dataclass(frozen=True)
class _Ends:
    lower: Floats
    upper: Floats | None
    error: Floats  # of either

    @classmethod
    def of(cls, curve: Transient) -> Self:
        lower = np.array(curve.w1)
        error = np.array(curve.error or np.zeros(len(lower))) + ROUNDING
        if curve.exact:
            return cls(lower, lower, error)
        return cls(lower, None if curve.upper is None else np.array(curve.upper), error)

    @property
    def highest(self) -> Floats:
        """The upper end, or the lower one if there is no other."""
        return self.lower if self.upper is None else self.upper


def _name(curve: Transient, lower: bool) -> str:
    if curve.exact:
        return "W1"
    return "W1's lower end" if lower else "W1's upper end"


def _size_case(curve: Transient) -> Case:
    """It fails on the lower end and passes on the upper, each with the benefit of its error."""
    ends = _Ends.of(curve)
    bound = np.maximum(curve.bound, TRANSIENT_FLOOR)
    label = f"size from {curve.start}"
    surely_above = ends.lower - ends.error > (1 + TOLERANCE) * bound
    possibly_above = ends.highest - ends.error > (1 + TOLERANCE) * bound
    resolved = bound >= CLEARANCE * ends.error
    verdict: Verdict
    if surely_above.any():
        verdict = "fail"
        deciding = surely_above
    elif possibly_above.any():
        verdict = "inconclusive"
        deciding = possibly_above
    elif not resolved.any() and ends.error.max() > NEGLIGIBLE:
        return Case(label, "inconclusive", None, None, 1.0, f"the laws' error, {ends.error.min():.2g}, hides the bound")
    else:
        verdict = "inconclusive" if ends.upper is None else "pass"
        deciding = resolved
    shown = ends.lower if verdict == "fail" else ends.highest
    worst = int(np.where(deciding, shown / bound, -1).argmax())
    ratio = float(shown[worst] / bound[worst])
    slack = float(ends.error[worst] / bound[worst])
    finding = (
        f"between the law at t and the stationary law, the largest ratio of {_name(curve, shown is ends.lower)} to its "
        f"bound is {ratio:.3g}, at t = {curve.t[worst]}"
    )
    interval = max(ratio - slack, 0) / (1 + TOLERANCE), (ratio + slack) * (1 + TOLERANCE)
    return Case(label, verdict, ratio, interval, 1.0, finding)


def _decay_case(curve: Transient, kappa: float) -> Case | None:
    """None if W1 sinks into its error too soon to fit."""
    ends = _Ends.of(curve)
    clear = np.flatnonzero(ends.highest > np.maximum(TRANSIENT_FLOOR, CLEARANCE * ends.error))
    if len(clear) < 3:
        return None
    times = np.array(curve.t, dtype=float)
    tail = clear[times[clear] >= min(times[clear[-1]] / 2, times[clear[-3]])]
    t = times[tail]
    shown = ends.highest[tail]
    error = ends.error[tail]
    slope = fit_slope(t, np.log(shown), LEVEL)
    leverage = (t - t.mean()) / (len(t) * t.var())
    limit = (1 - TOLERANCE) * math.log(kappa) if kappa else -math.inf

    def slower(late: Floats) -> bool:
        """Even with the early values as high, and the late ones as low, as their errors allow?"""
        steepest = np.where(leverage > 0, np.maximum(late - error, ROUNDING), shown + error)
        return bool(slope.at_least + leverage @ np.log(steepest / shown) > limit)

    verdict: Verdict = "pass"
    if ends.upper is None or slower(shown):
        verdict = "fail" if slower(ends.lower[tail]) else "inconclusive"
    if verdict == "fail" and _drops_after(ends, times, clear[-1], kappa):
        return None
    decay, low, high = (math.exp(value) for value in (slope.value, *slope.interval))
    digits = 4 + int(-math.log10(1 - kappa))  # a slow chain's κ must not print as 1
    name = _name(curve, ends.upper is None)
    finding = f"{name} shrinks by a factor {decay:.{digits}g} a step, against κ = {kappa:.{digits}g}"
    return Case(f"decay from {curve.start}", verdict, decay, (low, high), kappa, finding)


def _drops_after(ends: _Ends, times: Floats, last: int, kappa: float) -> bool:
    """With D > 1, W1 may stay level and then drop at once. That plateau is not its tail."""
    later = slice(last + 1, None)
    at_the_rate = (ends.lower - ends.error)[last] * kappa ** (times[later] - times[last])
    return bool(((ends.highest + ends.error)[later] < at_the_rate).any())
