"""Slopes and ratios of averages, with intervals that allow for rows which share a path."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtr, stdtrit

from simulators.arrays import Floats

FEWEST_PATHS = 4  # below this, a t interval on skewed values misses far more often than it says


@dataclass(frozen=True)
class Estimate:
    """(value − truth) / error is taken to have Student's t law."""

    value: float
    error: float
    freedom: float

    @property
    def interval(self) -> tuple[float, float]:
        """At 95%."""
        half = self.error * float(stdtrit(self.freedom, 0.975))
        return self.value - half, self.value + half

    def p_above(self, limit: float) -> float:
        """The p-value against "the truth is at most `limit`"."""
        if not self.error:
            return float(self.value <= limit)
        return float(stdtr(self.freedom, (limit - self.value) / self.error))

    def p_below(self, limit: float) -> float:
        return Estimate(-self.value, self.error, self.freedom).p_above(-limit)


@dataclass(frozen=True)
class Fit:
    """The slope of a bracket's upper end, and the least and greatest that any values inside the bracket could give.

    Those two are None where the lower end reaches zero.
    """

    upper: Estimate
    least: Estimate | None
    greatest: Estimate | None

    @property
    def allowed(self) -> tuple[float, float]:
        """The bracket and the sampling error together."""
        low = self.least.interval[0] if self.least else -math.inf
        high = self.greatest.interval[1] if self.greatest else math.inf
        return low, high


@dataclass(frozen=True)
class LogAverages:
    """The logarithms of an average at each of several levels, such as path lengths, for both ends of a bracket."""

    lower: Floats
    upper: Floats
    spread: Floats  # A, where AᵀA is the covariance of `lower` followed by `upper`
    paths: int  # the fewest behind any level
    known_covariance: bool = True  # otherwise only its diagonal is trusted

    @classmethod
    def of_paths(cls, lower: Floats, upper: Floats, *, geometric: bool = False) -> Self | None:
        """From (path, level) arrays, with NaN where a path lacks a level. Paths must be independent; levels need not.

        The covariance is the jackknife's, leaving out one whole path at a time. None if the paths are too few, or if an
        upper end has no logarithm.
        """
        values = np.hstack([lower, upper])
        values = values[~np.isnan(values).all(axis=1)]
        present = ~np.isnan(values)
        counts = present.sum(axis=0)
        if counts.min() < FEWEST_PATHS:
            return None
        with np.errstate(divide="ignore", invalid="ignore"):
            terms = np.where(present, np.log(values) if geometric else values, 0.0)
            of_all = terms.sum(axis=0) / counts
            without_each = (terms.sum(axis=0) - terms) / (counts - present)
            if not geometric:
                of_all = np.log(of_all)
                without_each = np.log(without_each)
            spread = (without_each - without_each.mean(axis=0)) * math.sqrt(1 - 1 / len(values))
        has_an_error = np.isfinite(spread).all(axis=0)
        low, high = np.split(np.where(has_an_error, of_all, -np.inf), 2)
        if not np.isfinite(high).all():
            return None
        return cls(low, high, spread, int(counts.min()))

    @classmethod
    def of_summaries(cls, means: Floats, deviations: Floats, paths: Floats, *, independent: bool) -> Self | None:
        """From (2, level) arrays, the lower end first. Unless the levels are `independent`, errors add in full."""
        if paths.min() < FEWEST_PATHS or not (means[1] > 0).all():
            return None
        with np.errstate(divide="ignore", invalid="ignore"):
            low, high = np.log(np.maximum(means, 0))
            errors = deviations / means / np.sqrt(paths)
        return cls(low, high, np.hstack([np.diag(end) for end in errors]), int(paths.min()), independent)

    def slope(self, x: Floats) -> Fit:
        """Least squares against `x`. It is a weighted sum, so its extremes over the bracket are at the ends."""
        weights = (x - x.mean()) / ((x - x.mean()) ** 2).sum()
        positive = weights.clip(min=0)
        negative = weights.clip(max=0)
        upper = self._weighted_sum(on_lower=np.zeros_like(weights), on_upper=weights)
        assert upper is not None
        least = self._weighted_sum(on_lower=positive, on_upper=negative)
        greatest = self._weighted_sum(on_lower=negative, on_upper=positive)
        return Fit(upper, least, greatest)

    def scaled(self, log_factors: Floats) -> Self:
        return replace(self, lower=self.lower + log_factors, upper=self.upper + log_factors)

    def at(self, chosen: NDArray[np.bool_]) -> Self:
        """Only the chosen levels."""
        spread = self.spread[:, np.r_[chosen, chosen]]
        return replace(self, lower=self.lower[chosen], upper=self.upper[chosen], spread=spread)

    def level(self, index: int) -> Estimate:
        """The upper end at one level."""
        return Estimate(self.upper[index], math.hypot(*self.spread[:, len(self.lower) + index]), self.paths - 1)

    def _weighted_sum(self, on_lower: Floats, on_upper: Floats) -> Estimate | None:
        weights = np.r_[on_lower, on_upper]
        used = weights != 0
        logs = np.r_[self.lower, self.upper][used]
        if not np.isfinite(logs).all():
            return None
        spread = self.spread[:, used] * weights[used]
        exact = np.linalg.norm(spread.sum(axis=1))
        worst_case = np.linalg.norm(spread, axis=0).sum()  # all errors point one way
        error = exact if self.known_covariance else worst_case
        return Estimate(float(logs @ weights[used]), float(error), self.paths - 1)


def mean_of_paths(values: Floats) -> Estimate | None:
    """Of one number from each independent path. None if they are too few."""
    if len(values) < FEWEST_PATHS:
        return None
    return Estimate(float(values.mean()), float(values.std(ddof=1)) / math.sqrt(len(values)), len(values) - 1)
