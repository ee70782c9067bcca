"""Cycles of a fixed period: peaks of the periodogram that stand far above their neighbours."""

from dataclasses import dataclass

import numpy as np
from scipy.fft import next_fast_len, rfft

from markovgen.audits.diagnostics.autoregression import least_squares, standardised, with_constant
from markovgen.audits.diagnostics.spectrum import serial_correlation
from simulators.arrays import Floats

PADDING = 4  # the periodogram's points for each independent frequency
NEIGHBOURS, GUARD = 12, 2  # independent frequencies on each side of a peak, and those left out next to it
FEWEST_CYCLES = 3
MOST_PEAKS = 8
REMOVAL_LEVEL = 1e-3


@dataclass(frozen=True)
class Season:
    p: float
    period: float  # in rows, of the strongest cycle, or of one that it is a harmonic of
    share: float  # of the variance about a straight line, in all the cycles removed
    adjusted: Floats  # the column, standardised, without those cycles


def season(column: Floats, natural_period: int | None = None) -> Season:
    """Half of the level goes to the calendar's period, if there is one, and the rest to a search of all periods."""
    adjusted, rows = standardised(column), np.flatnonzero(np.isfinite(column))
    line = with_constant(standardised(rows.astype(float)))
    rest = adjusted - np.nan
    rest[rows] = adjusted[rows] - line @ least_squares(line, adjusted[rows])
    total, least_p, period = np.nanvar(rest), 1.0, float(natural_period or 0)
    removed: list[tuple[float, float]] = []  # each cycle's variance and period
    while len(removed) < MOST_PEAKS and np.nanvar(rest) > 1e-16:
        p, frequency = _best_peak(rest, natural_period)
        least_p, period = min(least_p, p), period if removed else 1 / frequency
        if p >= REMOVAL_LEVEL:
            break
        waves = np.c_[np.cos(2 * np.pi * frequency * rows), np.sin(2 * np.pi * frequency * rows)]
        waves = np.c_[waves, waves * line[:, 1:]]  # these take up a small error in the frequency
        cycle = waves @ least_squares(np.c_[waves, line], rest[rows])[:4]
        rest[rows] -= cycle
        adjusted[rows] -= cycle
        removed.append((float(cycle.var()), 1 / frequency))
    share = min(1.0, sum(variance for variance, _ in removed) / float(total)) if removed else 0.0
    return Season(least_p, _fundamental(removed) if removed else period, share, adjusted)


def _fundamental(cycles: list[tuple[float, float]]) -> float:
    """The strongest cycle may be a harmonic, as two rush hours are of a day."""
    strongest = max(cycles)[1]
    return max(period for _, period in cycles for k in (1, 2, 3, 4) if abs(period / strongest - k) < 0.02 * k)


def _best_peak(values: Floats, natural_period: int | None) -> tuple[float, float]:
    """Its p-value, which allows for the search, and its frequency."""
    n, size = len(values), 2 * next_fast_len(PADDING * len(values) // 2)
    # Whitening levels the background, and keeps a strong low frequency from leaking into the others.
    filled = np.nan_to_num(values)
    white = np.nan_to_num(values[1:] - serial_correlation(filled) * values[:-1])
    power, step = np.abs(rfft(white - white.mean(), size)) ** 2, size / n
    sums, points = np.r_[0.0, np.cumsum(power)], np.arange(len(power))
    near, far = round(GUARD * step), round((GUARD + NEIGHBOURS) * step)
    a, b, c, d = (np.clip(points + shift, round(step), len(power)) for shift in (-far, -near, near + 1, far + 1))
    background = sums[b] - sums[a] + sums[d] - sums[c] + 1e-12 * sums[-1] + 1e-300
    # An exponential variable over the sum of k others exceeds x with chance (1 + x)^−k.
    ratios = step * power / background
    ratios[-round(step / 2) :] /= 2  # at the last frequency the power is one square, with twice the tail
    log_p = -(b - a + d - c) / step * np.log1p(ratios)
    log_p[: round(FEWEST_CYCLES * step)] = 0.0
    best = int(np.argmin(log_p))
    p = 1.5 * n * np.exp(log_p[best])  # a continuous search counts for about three times the n/2 frequencies
    if natural_period and 2 <= natural_period <= n / FEWEST_CYCLES:
        known = round(size / natural_period)
        if np.exp(log_p[known]) < p and abs(known - best) > step:
            return min(1.0, 2 * float(np.exp(log_p[known]))), 1 / natural_period
        p = 2 * min(p, np.exp(log_p[known]))
    return min(1.0, float(p)), _summit(power, max(best, 2), round(step)) / size


def _summit(power: Floats, point: int, reach: int) -> float:
    """The top of the peak near `point`, by a parabola through three points."""
    first = max(1, point - reach // 2)
    point = first + int(np.argmax(power[first : point + reach // 2 + 1]))
    if point == len(power) - 1:
        return point
    left, middle, right = np.sqrt(power[point - 1 : point + 2])
    bend = 2 * middle - left - right
    return point + float(np.clip((right - left) / (2 * bend), -0.5, 0.5)) if bend > 0 else point
