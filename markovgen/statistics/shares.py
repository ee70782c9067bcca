"""Exact statements about a share of trials, and the correction for making many."""

from collections.abc import Sequence

import numpy as np
from scipy.special import bdtrc, betainccinv, betaincinv

from simulators.arrays import Floats

FAMILY_LEVEL = 0.01  # the most that the chance of any false rejection may be, within one family of tests


def share_interval(surely: int, possibly: int, trials: int, miss: float = 0.05) -> tuple[float, float]:
    """Clopper and Pearson's interval, for a count known only to lie between `surely` and `possibly`."""
    low = betaincinv(surely, trials - surely + 1, miss / 2) if surely else 0.0
    high = betainccinv(possibly + 1, trials - possibly, miss / 2) if possibly < trials else 1.0
    return float(low), float(high)


def share_p_value(count: int, trials: int, share: float) -> float:
    """The chance of `count` or more, if each trial has chance `share`."""
    return float(bdtrc(count - 1, trials, share)) if count else 1.0


def holm(p_values: Sequence[float]) -> Floats:
    """Holm's adjusted p-values. They hold under any dependence, such as that of cells which share a seed."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return adjusted.clip(max=1)


def rejected(p_values: Sequence[float]) -> list[bool]:
    return (holm(p_values) < FAMILY_LEVEL).tolist()
