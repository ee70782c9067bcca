"""The radii within which the modes' martingales stay, for one N and δ. Each is a bound on a sum, divided by N.

A martingale's variance is an average along the path, which the martingales of the single coordinates bound in turn.
docs/theory/certificate.md shows why that circle costs no δ.
"""

import math

import numpy as np

from markovgen.bounds.martingales import ball_radius, bennett
from markovgen.certificates.spectral.averages import holder_choices, product_average
from markovgen.certificates.spectral.bands import Band, band_sums, bands_between, largest_combination
from markovgen.certificates.spectral.modes import Modes
from markovgen.certificates.spectral.series import Degrees, outer
from markovgen.certificates.spectral.shares import mode_log_odds
from simulators.arrays import Floats

BAND_SHARE = 0.6  # of a state's δ; the single modes have the rest
ROUNDS = 12  # of lowering the radii and the variances in turn. Any number is sound


def coordinate_drifts(modes: Modes, dim: int, n: int, delta: float) -> Floats:
    """For each k and each coordinate, N times this bounds every partial sum of ψ_k − Pψ_k along the path.

    That holds on the event of the `StateRadii` that are made from it, with the same modes, N and δ.
    """
    along_one_axis = (modes.count,) + (1,) * (dim - 1)
    log_odds = mode_log_odds(along_one_axis, (1 - BAND_SHARE) * delta).ravel()
    reach = modes.basis.heights + modes.mean_heights
    bounds = modes.variances.means
    variances = bounds.peaks
    for _ in range(ROUNDS):
        drifts = bennett(variances / n, reach / n, log_odds) + reach / n
        variances = bounds.given(drifts)
    return drifts


class StateRadii:
    """For the martingales of Π_i ψ_{k_i}(x_i), over the coordinates of one state. It fails with a chance of `delta`."""

    def __init__(self, modes: Modes, dim: int, n: int, delta: float, drifts: Floats) -> None:
        self._modes = modes
        self._dim = dim
        self._n = n
        self.delta = delta
        self._variances = modes.variances.given(drifts)
        self._squares = modes.mean_squares.given(drifts) if dim > 1 else None
        self.bands = self._band_radii(drifts) if modes.has_bands else {}

    def largest(self, weights: Floats) -> float:
        """Bounds the combination of the martingales that has these weights."""
        return largest_combination(weights, self.singles(weights.shape), self.bands)

    def singles(self, shape: Degrees) -> Floats:
        heights = outer([self._modes.basis.heights] * self._dim, shape)
        mean_heights = outer([self._modes.mean_heights] * self._dim, shape)
        log_odds = mode_log_odds(shape, (1 - BAND_SHARE) * self.delta)
        return bennett(self._mode_variances(shape) / self._n, (heights + mean_heights) / self._n, log_odds)

    def _mode_variances(self, shape: Degrees) -> Floats:
        if self._squares is None:
            return self._variances.means[: shape[0]]
        efron_stein = np.zeros(shape)
        for axis in range(self._dim):
            factors = [self._squares] * self._dim
            factors[axis] = self._variances
            efron_stein += product_average(factors, shape)
        variances = np.minimum(efron_stein, product_average([self._squares] * self._dim, shape))
        for axis, count in enumerate(shape):  # these are the variances that `coordinate_drifts` counts on
            one_coordinate = tuple(slice(None) if other == axis else 0 for other in range(self._dim))
            variances[one_coordinate] = self._variances.means[:count]
        return variances

    def _band_radii(self, drifts: Floats) -> dict[Band, float]:
        modes = self._modes
        bands = bands_between(modes.edges)
        factors = [self._variances] if self._squares is None else [self._squares] * self._dim
        traces = np.min([band_sums(choice, bands) for choice in holder_choices(factors)], axis=0)
        reaches = np.sqrt(band_sums([modes.basis.heights**2] * self._dim, bands))
        reaches += np.sqrt(band_sums([modes.mean_heights**2] * self._dim, bands))
        if self._dim == 1:
            by_edge = modes.covariance_norms.given(drifts)
        else:
            by_edge = modes.product_norms.given(drifts) * modes.product_norms.peaks ** (self._dim - 1)
        log_odds = math.log(len(bands) / BAND_SHARE) - math.log(self.delta)
        radii = {}
        for (low, high), trace, reach in zip(bands, traces, reaches, strict=True):
            largest = min(by_edge[modes.edges.index(high)], trace)
            radii[low, high] = ball_radius(self._n * trace, self._n * largest, reach, log_odds) / self._n
        return radii


class WindowRadii:
    """For Π_{i<j} ψ_{k_i}(x_i) · (ψ_{k_j}(x_j) − Pψ_{k_j}(x_{j−1})) along the windows of a chain on the line.

    For each j it fails with a chance of `delta`, on the event that gives the `drifts`.
    """

    def __init__(self, modes: Modes, n: int, delta: float, drifts: Floats) -> None:
        self._modes = modes
        self._n = n
        self._delta = delta
        self._older = modes.own_squares.given(drifts)
        self._newest = modes.variances.given(drifts)

    def largest(self, weights: Floats) -> float:
        return float((np.abs(weights) * self.singles(weights.shape)).sum())

    def singles(self, shape: Degrees) -> Floats:
        older = len(shape) - 1
        heights = self._modes.basis.heights
        reach = outer([heights] * older + [heights + self._modes.mean_heights], shape)
        variances = product_average([self._older] * older + [self._newest], shape)
        radii = np.minimum(bennett(variances / self._n, reach / self._n, mode_log_odds(shape, self._delta)), reach)
        radii[..., 0] = 0  # a constant has no martingale
        return radii
