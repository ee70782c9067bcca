"""The variance of a mean of dependent values, from their cosine transform.

Time runs along the last axis, so every function here takes one series or a stack of them.
"""

from dataclasses import dataclass

import numpy as np
from scipy.fft import dct
from scipy.special import ndtri

from simulators.arrays import Floats

TERMS_PER_SIZE = 0.45  # times n^(2/3) low frequencies are averaged


@dataclass(frozen=True)
class CosineSpectrum:
    """The equal-weighted cosine estimate of the long-run variance, with its Student law.

    It is that of Lazarus, Lewis, Stock and Watson, "HAR Inference: Recommendations for Practice", but for one thing:
    each term is first divided by the shape of an AR(1) spectrum, which removes most of the bias from persistence.
    """

    power: Floats  # at the frequencies πj/n for j = 1..n − 1, with the lowest smoothed
    long_run_variance: Floats
    degrees: int  # of freedom

    def variance_of_mean(self, count: float) -> Floats:
        """Of `count` values in a row. A short mean also feels the high frequencies, such as those of a season."""
        n = self.power.shape[-1] + 1
        if count >= n / 2:
            return self.long_run_variance / count
        halves = np.pi * np.arange(1, n) / (2 * n)
        gain = (np.sin(count * halves) / (count * np.sin(halves))) ** 2
        return (self.long_run_variance / 2 + self.power @ gain) / n

    def raised(self, factor: Floats) -> "CosineSpectrum":
        """With the lowest frequencies this much stronger."""
        power = self.power.copy()
        power[..., : self.degrees] *= factor[..., None]
        return CosineSpectrum(power, factor * self.long_run_variance, self.degrees)


def degrees_of_freedom(n: float) -> int:
    return max(2, round(TERMS_PER_SIZE * n ** (2 / 3)))


def spectrum(values: Floats, persistence: Floats | None = None, fewest_degrees: int = 0) -> CosineSpectrum:
    """`persistence` is the lag-1 correlation to assume; by default that of the values."""
    n = values.shape[-1]
    degrees = max(degrees_of_freedom(n), fewest_degrees)
    shape = autoregressive_shape(serial_correlation(values) if persistence is None else persistence, n, degrees)
    power = cosine_terms(values) ** 2
    level = np.mean(power[..., :degrees] / shape, axis=-1)
    power[..., :degrees] = level[..., None] * shape
    return CosineSpectrum(power, level, degrees)


def cosine_terms(values: Floats) -> Floats:
    """The orthonormal cosine transform, without the term of the mean."""
    return dct(centred(values), norm="ortho")[..., 1:]


def autoregressive_shape(correlation: Floats, n: int, degrees: int) -> Floats:
    """The spectrum of an AR(1) at the lowest frequencies, over its value at zero. `correlation` is an estimate."""
    unbiased = correlation + (1 + 3 * correlation) / n
    r = np.clip(unbiased, 0, 1 - 2 / n)[..., None]
    return (1 - r) ** 2 / ((1 - r) ** 2 + 4 * r * np.sin(np.pi * np.arange(1, degrees + 1) / (2 * n)) ** 2)


def centred(values: Floats) -> Floats:
    return values - values.mean(axis=-1, keepdims=True)


def serial_correlation(values: Floats) -> Floats:
    """0 for values that do not vary."""
    deviations = centred(values)
    total = np.sum(deviations**2, axis=-1)
    return np.sum(deviations[..., 1:] * deviations[..., :-1], axis=-1) / np.where(total > 0, total, 1.0)


def uniform_scores(values: Floats) -> Floats:
    """Ranks, spread over (0, 1). Ties share their mean rank."""
    n = values.shape[-1]
    order = np.argsort(values, axis=-1)
    ascending = np.take_along_axis(values, order, axis=-1)
    starts_a_tie = np.ones(values.shape, bool)
    starts_a_tie[..., 1:] = ascending[..., 1:] != ascending[..., :-1]
    ends_a_tie = np.roll(starts_a_tie, -1, axis=-1)
    places = np.arange(n)
    first = np.maximum.accumulate(np.where(starts_a_tie, places, 0), axis=-1)
    last = np.minimum.accumulate(np.where(ends_a_tie, places, n)[..., ::-1], axis=-1)[..., ::-1]
    scores = np.empty(values.shape)
    np.put_along_axis(scores, order, (first + last + 1) / 2 / n, axis=-1)
    return scores


def normal_scores(values: Floats) -> Floats:
    return ndtri(uniform_scores(values))
