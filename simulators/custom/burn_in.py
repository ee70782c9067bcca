"""Run a cloud of paths until its law has stopped moving.

A statement of how fast a process forgets sets the least burn-in. It cannot set the most: if it were false, the
"stationary" law would be wrong in just the way that hides its falsehood from the checks.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from simulators.arrays import Floats

LEVEL = 1e-4  # of the test that calls a statement false
SETTLED = 2.2  # a Kolmogorov–Smirnov statistic that two samples of one law exceed about once in 10,000 times


@dataclass(frozen=True)
class Drift:
    """Between two times, the largest difference of any coordinate's distribution functions."""

    earlier: int
    later: int
    size: float


@dataclass(frozen=True)
class BurnIn:
    steps: int
    latent: Floats  # the cloud after those steps
    drifts: list[Drift]
    settled: bool


def burn_in(
    latent: Floats,
    advance: Callable[[Floats, int], Floats],
    observe: Callable[[Floats], Floats],
    least: int,
    longest: int,
    resolution: float,
) -> BurnIn:
    """Double the steps until the second half has changed nothing. States within `resolution` count as equal."""
    steps = math.ceil(least / 2)
    latent = advance(latent, steps)
    drifts = []
    while True:
        before = observe(latent)
        latent = advance(latent, steps)
        drifts.append(Drift(steps, 2 * steps, distribution_gap(before, observe(latent), resolution)))
        steps *= 2
        settled = drifts[-1].size <= SETTLED * math.sqrt(2 / len(latent))
        if settled or 2 * steps > longest:
            return BurnIn(steps, latent, drifts, settled)


def distribution_gap(first: Floats, second: Floats, resolution: float = 0.0) -> float:
    """Of two samples, (count, dim). Between the laws themselves it is at most the total variation."""
    gap = 0.0
    for one, other in zip(np.sort(first.T), np.sort(second.T), strict=True):
        gap = max(gap, _lead(one, other, resolution), _lead(other, one, resolution))
    return gap


def sampling_margin(count: int, comparisons: int) -> float:
    """How far one sample's distribution functions may be off, by the Dvoretzky–Kiefer–Wolfowitz inequality.

    All the samples in so many comparisons of two are within their margins, except with a chance of LEVEL.
    """
    return math.sqrt(math.log(4 * comparisons / LEVEL) / (2 * count))


def _lead(one: Floats, other: Floats, resolution: float) -> float:
    """The most by which the first sorted sample's distribution function is above the other's."""
    own_levels = np.arange(1, len(one) + 1) / len(one)
    other_levels = np.searchsorted(other, one + resolution, side="right") / len(other)
    return float((own_levels - other_levels).max())
