"""Tests for a trend and for a break, whose levels hold under dependence. Values have no missing entries."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri, stdtr

from markovgen.audits.diagnostics.spectrum import spectrum, uniform_scores
from simulators.arrays import Floats

TRIM = 0.05  # a break is not sought in this share of the values at either end
CLIPPED = 0.01


@dataclass(frozen=True)
class Change:
    p: float
    fit: float  # the share of the variance that it explains
    at: int = 0  # for a break, the first value after it


def level_scores(values: Floats) -> Floats:
    """Values with their extremes pulled in, so that an outlier is not taken for a change."""
    clipped = np.clip(values, *np.quantile(values, [CLIPPED, 1 - CLIPPED]))
    return values if clipped.min() == clipped.max() else clipped


def size_scores(sizes: Floats) -> Floats:
    """Sizes, such as losses, with their ranks kept and their law made half-normal. Heavy tails then do no harm."""
    return ndtri((1 + uniform_scores(sizes)) / 2)


def trend(values: Floats) -> Change:
    """The slope of a straight line, over its standard error from the long-run variance about that line."""
    centred = values - values.mean()
    time = np.arange(len(values)) - (len(values) - 1) / 2
    time /= math.sqrt(time @ time)
    if not centred.any():
        return Change(1.0, 0.0)
    slope = float(time @ centred)
    noise = spectrum(centred - slope * time)
    degrees = max(1, noise.degrees - 1)
    variance = max(float(noise.long_run_variance) * noise.degrees / degrees, 1e-30 * centred.var())
    p = 2 * float(stdtr(degrees, -abs(slope) / math.sqrt(variance)))
    return Change(p, slope**2 / float(centred @ centred))


def level_break(values: Floats, fewest_degrees: int = 0) -> Change:
    """The largest cumulative sum, over the root of the long-run variance about the two levels.

    A Brownian bridge leaves ±x with chance at most 2 exp(−2x²). Averaged over a variance estimate with ν degrees of
    freedom, that is 2 (1 + 4x²/ν)^(−ν/2). Fitting the break is charged two degrees.
    """
    n = len(values)
    centred = values - values.mean()
    if not centred.any():
        return Change(1.0, 0.0)
    sums = np.cumsum(centred)[:-1]
    counts = np.arange(1, n)
    explained = sums**2 * n / (counts * (n - counts))
    margin = max(2, int(TRIM * n))
    at = margin + int(np.argmax(explained[margin - 1 : n - margin]))
    rest = np.r_[centred[:at] - centred[:at].mean(), centred[at:] - centred[at:].mean()]
    noise = spectrum(rest, fewest_degrees=fewest_degrees)
    degrees = max(1, noise.degrees - 2)
    variance = max(float(noise.long_run_variance) * noise.degrees / degrees, 1e-30 * centred.var())
    p = 2 * (1 + 4 * np.max(sums**2) / (n * variance * degrees)) ** (-degrees / 2)
    return Change(min(1.0, float(p)), float(explained[at - 1] / (centred @ centred)), at)
