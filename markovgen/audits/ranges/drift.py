"""The stationary range, moved and widened for a level that drifts, as that of real errors does.

docs/theory/future-loss-range.md gives the reasoning. The constants were set on the development series of
benchmarks/ranges/real_series.py. Losses have the shape (series, n), and each result has one entry for each series.
"""

import numpy as np
from scipy.special import ndtri, stdtrit

from markovgen.audits.diagnostics.spectrum import cosine_terms
from markovgen.audits.ranges.stationary import Ends, LossLaw, moving_means
from simulators.arrays import Floats

SLOW_TERMS = 8  # cosine terms, so the slow movement is that over an eighth of the losses or more
KEPT_SHARE = 0.25  # of the slow variance, even where chance could explain it all
MOST_DRIFT = 1.5  # in logarithms. Only losses that are nearly all zero go beyond it
RECENT_SHARE = 0.25  # of the losses: over so many, the weight in the recent level falls by a factor e
RECENT_WEIGHT = 0.6  # of the recent level in the centre, on the scale of logarithms
LEAST_RECENT = 0.01  # of the mean
UPWARDS = 1.2  # times the drift: the scale of the later level's Student law, above the centre
DOWNWARDS = 0.7  # and below it
DRIFT_DEGREES = 3
HORIZON_POWER = 0.18  # the room above grows with this power of the horizon over n
FURTHEST_GROWTH = 10  # times n, after which it grows no more


class DriftingLaw:
    """Values are in the units of the stationary `law`. Ratios are of heights above the `floor`."""

    def __init__(self, law: LossLaw) -> None:
        self.law = law
        self.floor = np.minimum(law.losses.min(axis=1), 0.0)
        heights = law.losses - self.floor[:, None]
        self.height = heights.mean(axis=1)
        self.relative = heights / self.height[:, None]

        ages = np.arange(law.n)[::-1]
        weights = np.exp(-ages / (RECENT_SHARE * law.n))
        self.recent = self.relative @ weights / weights.sum()  # over the mean
        self.centre = RECENT_WEIGHT * np.log(np.maximum(self.recent, LEAST_RECENT))

        slow_variance, by_chance = slow_variances(self.relative)
        self.movement = np.sqrt(slow_variance)
        self.slow_over_chance = slow_variance / np.maximum(by_chance, 1e-300)
        drift_variance = np.maximum(slow_variance - by_chance, KEPT_SHARE * slow_variance)
        self.drift = np.minimum(np.sqrt(drift_variance), MOST_DRIFT)

    def range(self, horizon: int, level: float) -> Ends:
        stationary_lower, stationary_upper = self.law.range(horizon, level)
        low, high = self._log_ends(stationary_lower, stationary_upper, horizon, level)
        lower = self.floor + self.height * np.exp(low)
        upper = self.floor + self.height * np.exp(high)
        # The least of some negative losses is no true floor.
        below_the_floor = (self.floor < 0) & (stationary_lower < self.floor)
        return np.where(below_the_floor, stationary_lower, lower), upper

    def _log_ends(self, stationary_lower: Floats, stationary_upper: Floats, horizon: int, level: float) -> Ends:
        """Of the later mean over the held-out one."""
        n = self.law.n
        tail = (1 - level) / 2
        above = _log((stationary_upper - self.floor) / self.height)
        below = -_log((stationary_lower - self.floor) / self.height)
        # The gamma law's lower end falls towards zero much faster than any stretch of real losses does.
        least_seen = moving_means(self.relative, min(horizon, n // 4)).min(axis=1)
        below = np.minimum(below, -_log(least_seen) * ndtri(tail) / ndtri(0.025))
        room = -stdtrit(DRIFT_DEGREES, tail) * self.drift
        growth = min(horizon / n, FURTHEST_GROWTH) ** HORIZON_POWER
        low = self.centre - _widened(below, DOWNWARDS * room)
        high = self.centre + _widened(above, UPWARDS * room * growth)
        return np.minimum(low, high), high


def slow_variances(heights: Floats) -> tuple[Floats, Floats]:
    """Of the level's logarithm, and what independent losses would show of it. No height is negative."""
    n = heights.shape[1]
    # Roots tame the largest losses. Scaled so, a small change in them is the change in the level's logarithm.
    roots = np.sqrt(heights)
    roots *= 2 / roots.mean(axis=1, keepdims=True)
    slow_variance = np.sum(cosine_terms(roots)[:, :SLOW_TERMS] ** 2, axis=1) / n
    return slow_variance, SLOW_TERMS * roots.var(axis=1) / n


def _log(ratios: Floats) -> Floats:
    """A ratio of zero or less gets a logarithm whose exponential is zero."""
    return np.log(np.where(ratios > 0, ratios, 1.0)) - np.where(ratios > 0, 0.0, 1e4)


def _widened(half: Floats, room: Floats) -> Floats:
    """Two independent sources of doubt add in squares. At a low level, a skewed law's half can be negative."""
    return np.minimum(half, 0.0) + np.hypot(np.maximum(half, 0.0), room)
