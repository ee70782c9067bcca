"""The variance of a mean of dependent values, from their cosine transform."""

from dataclasses import dataclass

import numpy as np
from scipy.fft import dct
from scipy.special import ndtri

from simulators.arrays import Floats

TERMS_PER_SIZE = 0.45  # times n^(2/3) low frequencies are averaged


@dataclass(frozen=True)
class CosineSpectrum:
    """The equal-weighted cosine estimate of the long-run variance, with its Student law.

    It departs from the plain estimate in one way: each term is first divided by the shape of an AR(1) spectrum, which
    removes most of the bias that persistence causes.
    """

    power: Floats  # at the frequencies πj/n for j = 1..n − 1, with the lowest smoothed
    long_run_variance: float
    degrees: int  # of freedom

    def variance_of_mean(self, count: float) -> float:
        """Of `count` values in a row. A short mean also feels the high frequencies, such as those of a season."""
        n = len(self.power) + 1
        if count >= n / 2:
            return self.long_run_variance / count
        halves = np.pi * np.arange(1, n) / (2 * n)
        gain = (np.sin(count * halves) / (count * np.sin(halves))) ** 2
        return float(self.long_run_variance / 2 + self.power @ gain) / n

    def raised(self, factor: float) -> "CosineSpectrum":
        """With the lowest frequencies this much stronger."""
        power = np.r_[factor * self.power[: self.degrees], self.power[self.degrees :]]
        return CosineSpectrum(power, factor * self.long_run_variance, self.degrees)


def degrees_of_freedom(n: float) -> int:
    return max(2, round(TERMS_PER_SIZE * n ** (2 / 3)))


def spectrum(values: Floats, persistence: float | None = None, fewest_degrees: int = 0) -> CosineSpectrum:
    """`persistence` is the lag-1 correlation to assume; by default that of the values."""
    n = len(values)
    centred = values - values.mean()
    r = serial_correlation(centred) if persistence is None else persistence
    r = float(np.clip(r + (1 + 3 * r) / n, 0, 1 - 2 / n))  # the estimate is low by (1 + 3r)/n
    power = dct(centred, norm="ortho")[1:] ** 2
    degrees = max(degrees_of_freedom(n), fewest_degrees)
    shape = (1 - r) ** 2 / ((1 - r) ** 2 + 4 * r * np.sin(np.pi * np.arange(1, degrees + 1) / (2 * n)) ** 2)
    level = float(np.mean(power[:degrees] / shape))
    power[:degrees] = level * shape
    return CosineSpectrum(power, level, degrees)


def serial_correlation(values: Floats) -> float:
    centred = values - values.mean()
    total = centred @ centred
    return float(centred[1:] @ centred[:-1] / total) if total > 0 else 0.0


def uniform_scores(values: Floats) -> Floats:
    """Ranks, spread over (0, 1). Ties share their mean rank."""
    _, where, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - counts / 2)[where] / len(values)


def normal_scores(values: Floats) -> Floats:
    return ndtri(uniform_scores(values))
