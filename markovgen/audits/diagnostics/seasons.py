"""Cycles of a fixed period: peaks of the periodogram that stand far above their neighbours."""

from dataclasses import dataclass

import numpy as np
from scipy.fft import next_fast_len, rfft
from scipy.special import gammaincc

from markovgen.audits.diagnostics.autoregression import Rows, least_squares, standardised, with_constant
from markovgen.audits.diagnostics.spectrum import serial_correlation
from simulators.arrays import Floats

PADDING = 4  # the periodogram's points for each independent frequency
NEIGHBOURS = 12  # independent frequencies on each side of a peak
GUARD = 2  # those left out next to it
FEWEST_CYCLES = 3
MOST_PEAKS = 8
REMOVAL_LEVEL = 1e-3
HARMONICS = (1, 2, 3, 4, 7)  # two rush hours are a harmonic of the day, and the day is one of the week
STEPS_IN_A_DAY = (24, 48, 96, 144, 288)
WEEKLY_HARMONICS = (1, 2, 3, 4, 5, 6, 8, 9, 13, 15)  # those in which weekends and their daily shape show most


@dataclass(frozen=True)
class Season:
    p: float
    period: float  # in rows, of the strongest cycle, or of one that it is a harmonic of
    share: float  # of the variance about a straight line, in all the cycles removed
    adjusted: Floats  # the column, standardised, without those cycles


def season(column: Floats, natural_period: int | None = None, week: int | None = None) -> Season:
    """Half of the level goes to the calendar's period, if there is one, and the rest to a search of all periods.

    `week` is its number of rows, where the natural period is a day.
    """
    cycles = _season(column, natural_period, week)
    day = round(cycles.period)
    if natural_period is None and cycles.share and day in STEPS_IN_A_DAY:  # undated rows, which look like hours
        return _season(column, None, 7 * day)
    return cycles


def _season(column: Floats, natural_period: int | None, week: int | None) -> Season:
    adjusted = standardised(column)
    rows = np.flatnonzero(np.isfinite(column))
    line = with_constant(standardised(rows.astype(float)))
    rest = np.full(len(column), np.nan)
    rest[rows] = adjusted[rows] - line @ least_squares(line, adjusted[rows])
    total = float(np.nanvar(rest))
    least_p = 1.0
    period = float(natural_period or 0)
    removed: list[tuple[float, float]] = []  # each cycle's variance and period

    def remove(cycle: Floats, cycle_period: float) -> None:
        rest[rows] -= cycle
        adjusted[rows] -= cycle
        removed.append((float(cycle.var()), cycle_period))

    if week and len(rows) >= FEWEST_CYCLES * week and total > 1e-16:
        weekly_p = _weekly_p(rest, rows, week)
        if weekly_p < REMOVAL_LEVEL:
            least_p = weekly_p
            remove(_profile(rest[rows], rows, week), week)
    while len(removed) < MOST_PEAKS and np.nanvar(rest) > 1e-16:
        p, frequency = _best_peak(rest, natural_period)
        least_p = min(least_p, p)
        period = 1 / frequency
        if p >= REMOVAL_LEVEL:
            break
        waves = np.c_[np.cos(2 * np.pi * frequency * rows), np.sin(2 * np.pi * frequency * rows)]
        waves = np.c_[waves, waves * line[:, 1:]]  # these take up a small error in the frequency
        remove(waves @ least_squares(np.c_[waves, line], rest[rows])[:4], period)
    if not removed:
        return Season(least_p, period, 0.0, adjusted)
    share = min(1.0, sum(variance for variance, _ in removed) / total)
    return Season(least_p, _fundamental(removed), share, adjusted)


def _profile(values: Floats, rows: Rows, period: int) -> Floats:
    """At each row, the mean of the values at the same place in the cycle."""
    places = rows % period
    return np.bincount(places, values)[places] / np.bincount(places)[places]


def _weekly_p(values: Floats, rows: Rows, week: int) -> float:
    """Whether the days of the week differ.

    A week has many harmonics, which a search takes for each other's background. Over whole weeks they fall exactly on
    every k-th frequency, so each is set against the frequencies on either side that lie between harmonics.
    """
    without_the_day = values.copy()
    without_the_day[rows] -= _profile(values[rows], rows, week // 7)
    white = np.r_[0.0, _whitened(without_the_day)]
    weeks = len(white) // week
    power = np.abs(rfft(white[-weeks * week :])) ** 2
    reach = np.arange(1, min(weeks, NEIGHBOURS + 1))
    surprises = []  # minus the logarithm of each harmonic's p-value
    for peak in weeks * np.array(WEEKLY_HARMONICS):
        if peak + reach[-1] < len(power):
            background = power[peak - reach].sum() + power[peak + reach].sum() + 1e-12 * power.sum() + 1e-300
            surprises.append(2 * len(reach) * np.log1p(power[peak] / background))
    # Fisher's combination: the sum of k exponential variables has a gamma law.
    return float(gammaincc(len(surprises), sum(surprises)))


def _fundamental(cycles: list[tuple[float, float]]) -> float:
    """The longest period of which the strongest cycle is a harmonic."""
    _, strongest = max(cycles)
    return max(period for _, period in cycles for k in HARMONICS if abs(period / strongest - k) < 0.02 * k)


def _whitened(values: Floats) -> Floats:
    """That levels the background, and keeps a strong low frequency from leaking into the others."""
    correlation = serial_correlation(np.nan_to_num(values))
    return np.nan_to_num(values[1:] - correlation * values[:-1])


def _best_peak(values: Floats, natural_period: int | None) -> tuple[float, float]:
    """Its p-value, which allows for the search, and its frequency."""
    n = len(values)
    size = 2 * next_fast_len(PADDING * n // 2)
    step = size / n  # points between independent frequencies
    white = _whitened(values)
    power = np.abs(rfft(white - white.mean(), size)) ** 2
    log_p = _log_p_of_each_point(power, step)
    best = int(np.argmin(log_p))
    p = 1.5 * n * np.exp(log_p[best])  # a continuous search counts for about three times the n/2 frequencies
    if natural_period and 2 <= natural_period <= n / FEWEST_CYCLES:
        known = round(size / natural_period)
        if np.exp(log_p[known]) < p and abs(known - best) > step:
            return min(1.0, 2 * float(np.exp(log_p[known]))), 1 / natural_period
        p = 2 * min(p, np.exp(log_p[known]))
    return min(1.0, float(p)), _summit(power, max(best, 2), round(step)) / size


def _log_p_of_each_point(power: Floats, step: float) -> Floats:
    """An exponential variable over the sum of k others exceeds x with chance (1 + x)^−k."""
    sums = np.r_[0.0, np.cumsum(power)]
    near = round(GUARD * step)
    far = round((GUARD + NEIGHBOURS) * step)

    def shifted(shift: int) -> Rows:
        return np.clip(np.arange(len(power)) + shift, round(step), len(power))

    background = 1e-12 * sums[-1] + 1e-300
    points = np.zeros(len(power))
    for start, end in ((shifted(-far), shifted(-near)), (shifted(near + 1), shifted(far + 1))):
        background = background + sums[end] - sums[start]
        points += end - start
    ratios = step * power / background
    ratios[-round(step / 2) :] /= 2  # at the last frequency the power is one square, with twice the tail
    log_p = -points / step * np.log1p(ratios)
    log_p[: round(FEWEST_CYCLES * step)] = 0.0
    return log_p


def _summit(power: Floats, point: int, reach: int) -> float:
    """The top of the peak near `point`, by a parabola through three points."""
    first = max(1, point - reach // 2)
    point = first + int(np.argmax(power[first : point + reach // 2 + 1]))
    if point == len(power) - 1:
        return point
    left, middle, right = np.sqrt(power[point - 1 : point + 2])
    bend = 2 * middle - left - right
    return point + float(np.clip((right - left) / (2 * bend), -0.5, 0.5)) if bend > 0 else point
