"""The check on the laws themselves: `transient`."""

import math
from collections.abc import Sequence

import numpy as np

from markovgen.checks.fits import fit_slope
from markovgen.checks.verdicts import LEVEL, combine
from markovgen.core.records import TRANSIENT_FLOOR, Case, Check, Transient, Verdict

TOLERANCE = 1e-3  # from the worst start the claim can be an equality
CLAIM = "the law at t approaches the stationary one as fast as D κ^t says"


def transient_times(kappa: float) -> tuple[int, ...]:
    """Spread out until κ^t reaches the floor."""
    last = max(4.0, math.log(TRANSIENT_FLOOR) / math.log(kappa)) if kappa else 4.0
    return tuple(int(t) for t in np.unique(np.r_[np.geomspace(1, last, 16), np.linspace(1, last, 16)].round()))


def check_transient(curves: Sequence[Transient], kappa: float) -> Check:
    cases = [case for curve in curves for case in (_size_case(curve), _decay_case(curve, kappa)) if case]
    unknown = Case("any start", "inconclusive", None, None, None, "the process does not give its laws' marginals")
    return combine("transient", CLAIM, cases or [unknown])


def _size_case(curve: Transient) -> Case:
    ratios = np.array(curve.w1) / np.maximum(curve.bound, TRANSIENT_FLOOR)
    worst = int(ratios.argmax())
    ratio = float(ratios[worst])
    verdict: Verdict = "fail" if ratio > 1 + TOLERANCE else "pass" if curve.exact else "inconclusive"
    finding = f"W1 reaches {ratio:.3g} times its bound, at t = {curve.t[worst]}"
    interval = ratio / (1 + TOLERANCE), ratio * (1 + TOLERANCE)
    return Case(f"size from {curve.start}", verdict, ratio, interval, 1.0, finding)


def _decay_case(curve: Transient, kappa: float) -> Case | None:
    """None if W1 falls to the floor too soon to fit."""
    t, w1 = np.array(curve.t, dtype=float), np.array(curve.w1)
    t, w1 = t[w1 > TRANSIENT_FLOOR], w1[w1 > TRANSIENT_FLOOR]
    if len(t) < 3:
        return None
    tail = t >= min(t[-1] / 2, t[-3])
    slope = fit_slope(t[tail], np.log(w1[tail]), LEVEL)
    slower = kappa == 0 or slope.at_least > (1 - TOLERANCE) * math.log(kappa)
    verdict: Verdict = "fail" if slower else "pass" if curve.exact else "inconclusive"
    decay, low, high = (math.exp(value) for value in (slope.value, *slope.interval))
    finding = f"W1 shrinks by a factor {decay:.4g} a step, against κ = {kappa:.4g}"
    return Case(f"decay from {curve.start}", verdict, decay, (low, high), kappa, finding)
