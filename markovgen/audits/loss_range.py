"""A prediction range for the mean of the next losses. docs/future-loss-range.md gives the reasoning."""

import math
from typing import Any

import numpy as np
from scipy.special import fdtri, ndtr, stdtrit

from markovgen.audits.diagnostics.spectrum import degrees_of_freedom, normal_scores, serial_correlation, spectrum
from markovgen.audits.records import LossRange
from simulators.arrays import Floats
from simulators.errors import MAX_TIME, InputError, check_float, check_int
from simulators.labels import time_order

MIN_LOSSES = 10  # below this the long-run variance has no two frequencies to rest on
LEAST_SHAPE = 16.0  # of the held-out mean's gamma law; a smaller one gives upper ends that say nothing
MOST_SHAPE = 1e6  # a gamma law is normal to three digits by then, and its quantiles are still accurate
FURTHEST_SCORE = 6.0  # beyond this normal score the range is stretched, since the tail's chance would round away
MOST_RAISE = 1.7  # of the long-run variance, over its estimate
MILD_SKEW = 0.25  # of the held-out mean; up to here the gamma law's far end needs no stretch
FEWEST_STRETCHES = 8  # of the horizon's length, before the means that were seen get any weight


def future_loss_range(held_out_losses: Any, horizon: int, level: float = 0.95) -> LossRange:
    """A range for the mean of the next `horizon` losses of a fixed model.

    The losses must be in time order or have an index of times, and be from data that the model was not fitted on. They
    may be dependent, skewed and negative. The range assumes that they are stationary, which `markovgen.audit` tests.
    """
    losses = _check_losses(held_out_losses)
    horizon = check_int("horizon", horizon, 1, MAX_TIME)
    level = check_float("level", level, 0, 1, open_low=True, open_high=True)
    if losses.min() == losses.max():
        return LossRange(float(losses[0]), float(losses[0]), float(losses[0]), horizon, level, float(len(losses)))
    law = LossLaw(losses)
    lower, upper = _with_seen_means(law.losses, horizon, level, *law.ends(len(losses), horizon, level))
    # Losses that never changed sign are taken to be unable to.
    lower = max(lower, 0.0) if losses.min() >= 0 else lower
    upper = min(upper, 0.0) if losses.max() <= 0 else upper
    return LossRange(lower * law.unit, upper * law.unit, law.mean * law.unit, horizon, level, law.effective_size)


class LossLaw:
    """Means of losses as shifted gamma variables, fitted to losses that are not all equal. Values are in `unit`s."""

    def __init__(self, losses: Floats) -> None:
        # A power of two rounds nothing, and keeps the third moment from overflowing.
        self.unit = math.ldexp(1.0, math.frexp(np.abs(losses).max())[1] - 1)
        losses = losses / self.unit
        self.losses = losses
        self.mean = float(losses.mean())
        deviation = float(losses.std())
        skew = float(np.mean(((losses - self.mean) / deviation) ** 3))
        self.side = math.copysign(1.0, skew)  # that of the long tail
        self.skew = abs(skew)
        edge = self.mean - losses.min() if self.side > 0 else losses.max() - self.mean
        edge = max(float(edge), deviation / len(losses))  # the mean can round onto the edge
        # From the mean to the law's floor: where a gamma law of this skew has it, but beyond every loss seen.
        self.reach = max(edge, 2 * deviation / max(self.skew, 1e-2))
        self.tail_index = _tail_index(self.side * losses)
        # A few huge losses hide persistence from the plain correlation, but not from that of the ranks.
        plain = max(0.0, serial_correlation(losses))
        persistence = max(plain, serial_correlation(normal_scores(losses)))
        estimate = spectrum(losses, persistence)
        memory = estimate.long_run_variance / deviation**2
        self.effective_size = max(1.0, len(losses) / max(memory, 1.0))
        # More memory than an AR(1) would have means a peak at zero too narrow for the estimate to resolve.
        unexplained = memory * (1 - persistence) / (1 + persistence) / (1 - 0.5 / math.sqrt(estimate.degrees))
        # Less than it would have is most often chance, and those are the samples whose range would miss.
        shortfall = (1 + plain) / max(memory * (1 - plain), 1e-200)
        self.spectrum = estimate.raised(min(max(unexplained, shortfall, 1.0), MOST_RAISE))

    def ends(self, n: int, horizon: int, level: float) -> tuple[float, float]:
        """The range that `n` such losses would give. A ratio of two gamma means follows an F law."""
        later_shape = self._shape(self.spectrum.variance_of_mean(horizon))
        earlier_shape = math.hypot(self._shape(self.spectrum.long_run_variance / n), LEAST_SHAPE)
        # Very large shapes are brought down together, and the range is shrunk to match.
        shrink = max(1.0, min(later_shape, earlier_shape) / MOST_SHAPE)
        later_shape = min(later_shape / shrink, 1e3 * MOST_SHAPE)
        earlier_shape = min(earlier_shape / shrink, 1e3 * MOST_SHAPE)
        score = -float(stdtrit(degrees_of_freedom(n), (1 - level) / 2))
        tail = float(ndtr(-min(score, FURTHEST_SCORE)))
        stretch = max(1.0, score / FURTHEST_SCORE) / math.sqrt(shrink)
        low = float(fdtri(2 * later_shape, 2 * earlier_shape, tail))
        high = float(fdtri(2 * later_shape, 2 * earlier_shape, 1 - tail))
        unseen = horizon / (n + horizon)
        # A few skewed losses may owe their mean to one burst, which the future need not repeat.
        low **= 1 + unseen * _clipped(2 * self.skew / math.sqrt(n))
        near = max(stretch * (low - 1), -1.0)
        far = max(stretch * (high - 1), 0.0)
        # A long future meets losses larger than any seen: if these were skewed and in effect few, or if their tail
        # falls as slowly as that of a law with no mean.
        skew_of_mean = self.skew / math.sqrt(self.effective_size * n / len(self.losses))
        far *= 1 + unseen * (_clipped(2 * (skew_of_mean - MILD_SKEW)) + 3 * _clipped(self.tail_index - 1))
        lower, upper = sorted(self.mean + self.side * self.reach * end for end in (near, far))
        return lower, upper

    def _shape(self, variance: float) -> float:
        """Of the gamma law of a mean with this variance."""
        return self.reach**2 / max(variance, 1e-200)


def losses_needed(losses: Floats, share: float, level: float, horizon: int | None = None) -> int | None:
    """How many such losses give a range no wider than twice `share` of their mean; None if no number does.

    Without a horizon, it is as long as the held-out part.
    """
    if losses.min() == losses.max():
        return MIN_LOSSES
    law = LossLaw(losses)

    def enough(n: int) -> bool:
        lower, upper = law.ends(n, horizon or n, level)
        return upper - lower <= 2 * share * abs(law.mean)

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


def _clipped(value: float) -> float:
    return min(max(value, 0.0), 1.0)


def _tail_index(values: Floats) -> float:
    """Hill's estimate from the √n/2 largest values, taken as heights above the least. Heights of zero are left out."""
    heights = values[values > values.min()] - values.min()
    logs = np.log(np.sort(heights)[-1 - round(math.sqrt(len(values)) / 2) :])
    return float(np.mean(logs[1:] - logs[0])) if len(logs) > 1 else 0.0


def _with_seen_means(losses: Floats, horizon: int, level: float, lower: float, upper: float) -> tuple[float, float]:
    """Where many stretches of the horizon's length were seen, their means give the shape better than a gamma law."""
    stretches = len(losses) / horizon
    tail = (1 - level) / 2
    if stretches <= FEWEST_STRETCHES:
        return lower, upper
    means = losses
    if horizon > 1:
        sums = np.cumsum(np.r_[0.0, losses])
        means = (sums[horizon:] - sums[:-horizon]) / horizon
    outer = max(0.0, tail - 0.5 / stretches)
    low, high = map(float, np.quantile(means, [outer, 1 - outer]))
    beyond = (stretches - FEWEST_STRETCHES) * tail  # about how many stretches lie beyond each end
    weight = 0.5 / (0.5 + beyond)
    return low + weight * min(0.0, lower - low), high + weight * max(0.0, upper - high)


def _check_losses(given: Any) -> Floats:
    try:
        values = given.detach().cpu().double() if hasattr(given, "detach") else given
        if np.iscomplexobj(values) or np.asarray(values).dtype.kind in "mMUS":
            raise TypeError
        losses = np.ma.filled(np.ma.asarray(values, dtype=np.float64), np.nan)
    except (TypeError, ValueError):
        raise InputError("held_out_losses must be real numbers, one for each step; pass a list or an array") from None
    if losses.ndim == 2 and losses.shape[1] == 1:
        losses = losses[:, 0]
    if losses.ndim != 1:
        raise InputError(f"held_out_losses must hold one loss for each step; got shape {losses.shape}")
    bad = np.flatnonzero(~np.isfinite(losses))
    if len(bad):
        raise InputError(
            f"held_out_losses has {len(bad):,} missing or infinite values, the first at index {bad[0]}; "
            "drop the missing ones, and find out why a loss is infinite"
        )
    if len(losses) < MIN_LOSSES:
        raise InputError(f"a range needs at least {MIN_LOSSES} held-out losses; got {len(losses)}, so hold out more")
    return losses[time_order(given, "held_out_losses")]
