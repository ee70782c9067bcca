"""Is one model better than another? A test and an interval for paired losses that overlap and depend on each other.

The test is of Diebold and Mariano's kind, with the long-run variance of `diagnostics.spectrum` and its Student law. It
is made on the logarithm of the ratio of the mean losses, so a spell in which both models err more adds little noise.
docs/theory/comparing-forecasts.md gives the reasoning.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit

from markovgen.audits.diagnostics.spectrum import (
    autoregressive_shape,
    cosine_terms,
    degrees_of_freedom,
    serial_correlation,
)
from simulators.arrays import Floats

FEWEST_PAIRS = 8
FEWEST_OVERLAPS = 4  # stretches as long as the overlap


@dataclass(frozen=True)
class Differences:
    """Each array has one entry for each pair of models. What too few losses cannot give is NaN."""

    ratio: Floats  # of the model's mean loss to the rival's. NaN if a loss is negative
    log_error: Floats  # the standard error of its logarithm
    p: Floats  # two-sided, for the claim that the expected losses are equal
    degrees: Floats

    def interval(self, miss: float) -> tuple[Floats, Floats]:
        """For the ratio. It leaves out 1 exactly if p is under `miss`."""
        with np.errstate(over="ignore"):
            factor = np.exp(-stdtrit(self.degrees, miss / 2) * self.log_error)
            return self.ratio / factor, self.ratio * factor


def differences(own: Floats, rival: Floats, overlap: int = 1) -> Differences:
    """Losses have the shape (pairs, n). A forecast shares part of its future with the next `overlap` − 1."""
    count, n = own.shape
    own_mean = own.mean(axis=1)
    rival_mean = rival.mean(axis=1)
    signed = np.minimum(own.min(axis=1), rival.min(axis=1)) < 0
    with np.errstate(divide="ignore", invalid="ignore"):
        ratio = np.where(own_mean == rival_mean, 1.0, own_mean / rival_mean)
    ratio[signed] = np.nan
    if n < max(FEWEST_PAIRS, FEWEST_OVERLAPS * overlap):
        return Differences(ratio, np.full(count, np.nan), np.full(count, np.nan), np.ones(count))

    # Where the ratio has no logarithm, the plain difference is tested, in any common unit.
    has_a_log = ~signed & (own_mean > 0) & (rival_mean > 0)
    largest = np.maximum(np.abs(own).max(axis=1), np.abs(rival).max(axis=1))
    common_unit = np.where(largest > 0, largest, 1.0)
    own_unit = np.where(has_a_log, own_mean, common_unit)[:, None]
    rival_unit = np.where(has_a_log, rival_mean, common_unit)[:, None]
    steps = own / own_unit - rival / rival_unit
    effect = np.where(has_a_log, np.log(np.where(has_a_log, ratio, 1.0)), steps.mean(axis=1))

    # Overlap bends the spectrum from the frequency 1/overlap on, so only frequencies well below that are used.
    degrees = min(degrees_of_freedom(n), n // (2 * overlap))
    shape = autoregressive_shape(serial_correlation(steps), n, degrees)
    long_run_variance = np.mean(cosine_terms(steps)[:, :degrees] ** 2 / shape, axis=1)
    margin = 1 + 1.5 / math.sqrt(degrees)  # without it, the test rejects too often on short or skewed losses
    error = np.maximum(np.sqrt(margin * long_run_variance / n), 1e-7)  # a smaller effect is rounding
    p = 2 * stdtr(degrees, -np.abs(effect) / error)
    return Differences(ratio, np.where(has_a_log, error, np.nan), p, np.full(count, float(degrees)))
