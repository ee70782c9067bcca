"""The range for losses whose law stays the same. docs/theory/future-loss-range.md gives the reasoning.

Losses have the shape (series, n), and each result has one entry for each series.
"""

import math

import numpy as np
from scipy.special import fdtri, ndtr, stdtrit

from markovgen.audits.diagnostics.spectrum import degrees_of_freedom, normal_scores, serial_correlation, spectrum
from simulators.arrays import Floats

MIN_LOSSES = 10  # below this the long-run variance has no two frequencies to rest on
LEAST_SHAPE = 16.0  # of the held-out mean's gamma law; a smaller one gives upper ends that say nothing
MOST_SHAPE = 1e6  # a gamma law is normal to three digits by then, and its quantiles are still accurate
FURTHEST_SCORE = 6.0  # beyond this normal score the range is stretched, since the tail's chance would round away
MOST_RAISE = 1.7  # of the long-run variance, over its estimate
MILD_SKEW = 0.25  # of the held-out mean; up to here the gamma law's far end needs no stretch
FEWEST_STRETCHES = 8  # of the horizon's length, before the means that were seen get any weight

Ends = tuple[Floats, Floats]  # the lower and the upper


class LossLaw:
    """Means of losses as shifted gamma variables, fitted to losses that are not all equal. Values are in `unit`s."""

    def __init__(self, losses: Floats) -> None:
        self.unit = safe_unit(losses)
        losses = losses / self.unit[:, None]
        self.losses = losses
        self.n = losses.shape[1]
        self.mean = losses.mean(axis=1)
        deviation = losses.std(axis=1)
        scores = (losses - self.mean[:, None]) / deviation[:, None]
        skew = np.mean(scores * scores * scores, axis=1)
        self.side = np.copysign(1.0, skew)  # that of the long tail
        self.skew = np.abs(skew)
        edge = np.where(self.side > 0, self.mean - losses.min(axis=1), losses.max(axis=1) - self.mean)
        edge = np.maximum(edge, deviation / self.n)  # the mean can round onto the edge
        # From the mean to the law's floor: where a gamma law of this skew has it, but beyond every loss seen.
        self.reach = np.maximum(edge, 2 * deviation / np.maximum(self.skew, 1e-2))
        self.tail_index = _tail_index(self.side[:, None] * losses)
        # A few huge losses hide persistence from the plain correlation, but not from that of the ranks.
        plain = np.maximum(serial_correlation(losses), 0.0)
        persistence = np.maximum(plain, serial_correlation(normal_scores(losses)))
        estimate = spectrum(losses, persistence)
        memory = estimate.long_run_variance / deviation**2
        self.effective_size = np.maximum(self.n / np.maximum(memory, 1.0), 1.0)
        # More memory than an AR(1) would have means a peak at zero too narrow for the estimate to resolve.
        unexplained = memory * (1 - persistence) / (1 + persistence) / (1 - 0.5 / math.sqrt(estimate.degrees))
        # Less than it would have is most often chance, and those are the samples whose range would miss.
        shortfall = (1 + plain) / np.maximum(memory * (1 - plain), 1e-200)
        self.spectrum = estimate.raised(np.clip(np.maximum(unexplained, shortfall), 1.0, MOST_RAISE))

    def range(self, horizon: int, level: float) -> Ends:
        lower, upper = self._with_seen_means(horizon, level, *self.ends(self.n, horizon, level))
        # Losses that never changed sign are taken to be unable to.
        lower = np.where(self.losses.min(axis=1) >= 0, np.maximum(lower, 0.0), lower)
        upper = np.where(self.losses.max(axis=1) <= 0, np.minimum(upper, 0.0), upper)
        return lower, upper

    def ends(self, n: int, horizon: int, level: float) -> Ends:
        """What the law alone gives for `n` such losses. A ratio of two gamma means follows an F law."""
        later_shape = self._shape(self.spectrum.variance_of_mean(horizon))
        earlier_shape = np.hypot(self._shape(self.spectrum.long_run_variance / n), LEAST_SHAPE)
        # Very large shapes are brought down together, and the range is shrunk to match.
        shrink = np.maximum(np.minimum(later_shape, earlier_shape) / MOST_SHAPE, 1.0)
        later_shape = np.minimum(later_shape / shrink, 1e3 * MOST_SHAPE)
        earlier_shape = np.minimum(earlier_shape / shrink, 1e3 * MOST_SHAPE)
        score = -float(stdtrit(degrees_of_freedom(n), (1 - level) / 2))
        tail = float(ndtr(-min(score, FURTHEST_SCORE)))
        stretch = max(1.0, score / FURTHEST_SCORE) / np.sqrt(shrink)
        low = fdtri(2 * later_shape, 2 * earlier_shape, tail)
        high = fdtri(2 * later_shape, 2 * earlier_shape, 1 - tail)
        unseen = horizon / (n + horizon)
        # A few skewed losses may owe their mean to one burst, which the future need not repeat.
        low **= 1 + unseen * _clipped(2 * self.skew / math.sqrt(n))
        near = np.maximum(stretch * (low - 1), -1.0)
        far = np.maximum(stretch * (high - 1), 0.0)
        # A long future meets losses larger than any seen: if these were skewed and in effect few, or if their tail
        # falls as slowly as that of a law with no mean.
        skew_of_mean = self.skew / np.sqrt(self.effective_size * n / self.n)
        far *= 1 + unseen * (_clipped(2 * (skew_of_mean - MILD_SKEW)) + 3 * _clipped(self.tail_index - 1))
        near_end = self.mean + self.side * self.reach * near
        far_end = self.mean + self.side * self.reach * far
        return np.minimum(near_end, far_end), np.maximum(near_end, far_end)

    def _shape(self, variance: Floats) -> Floats:
        """Of the gamma law of a mean with this variance."""
        return self.reach**2 / np.maximum(variance, 1e-200)

    def _with_seen_means(self, horizon: int, level: float, lower: Floats, upper: Floats) -> Ends:
        """Where many stretches of the horizon's length were seen, their means give the shape better than the law."""
        stretches = self.n / horizon
        tail = (1 - level) / 2
        if stretches <= FEWEST_STRETCHES:
            return lower, upper
        outer = max(0.0, tail - 0.5 / stretches)
        low, high = np.quantile(moving_means(self.losses, horizon), [outer, 1 - outer], axis=1)
        beyond = (stretches - FEWEST_STRETCHES) * tail  # about how many stretches lie beyond each end
        weight = 0.5 / (0.5 + beyond)
        return low + weight * np.minimum(lower - low, 0.0), high + weight * np.maximum(upper - high, 0.0)


def safe_unit(losses: Floats) -> Floats:
    """A power of two near the largest loss. It rounds nothing, and keeps the third moment from overflowing."""
    _, exponents = np.frexp(np.abs(losses).max(axis=1))
    return np.ldexp(1.0, exponents - 1)


def moving_means(losses: Floats, length: int) -> Floats:
    if length == 1:
        return losses
    sums = np.cumsum(np.pad(losses, ((0, 0), (1, 0))), axis=1)
    return (sums[:, length:] - sums[:, :-length]) / length


def losses_needed(losses: Floats, share: float, level: float, horizon: int | None = None) -> int | None:
    """How many losses like those of one series give a range no wider than twice `share` of their mean.

    None if no number does. Without a horizon, it is as long as the held-out part.
    """
    if losses.min() == losses.max():
        return MIN_LOSSES
    law = LossLaw(losses[None])

    def enough(n: int) -> bool:
        lower, upper = law.ends(n, horizon or n, level)
        return bool(upper[0] - lower[0] <= 2 * share * abs(law.mean[0]))

    low = MIN_LOSSES
    high = 10**10
    if not enough(high):
        return None
    while high - low > max(1, low // 200):
        middle = max(low + 1, math.isqrt(low * high))
        if enough(middle):
            high = middle
        else:
            low = middle
    return high


def _clipped(values: Floats) -> Floats:
    return np.clip(values, 0.0, 1.0)


def _tail_index(values: Floats) -> Floats:
    """Hill's estimate from the √n/2 largest values, taken as heights above the least. Heights of zero are left out."""
    ascending = np.sort(values, axis=1)
    count = 1 + round(math.sqrt(values.shape[1]) / 2)
    heights = ascending[:, -count:] - ascending[:, :1]
    logs = np.log(np.where(heights > 0, heights, np.nan))
    excesses = logs - np.nanmin(logs, axis=1, keepdims=True)
    return np.nansum(excesses, axis=1) / np.maximum(np.count_nonzero(heights, axis=1) - 1, 1)
