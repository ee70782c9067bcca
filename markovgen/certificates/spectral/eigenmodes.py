"""The event for a chain whose eigenfunctions are the Chebyshev modes, as those of `sin-bm` are.

Then d_n = f_k(X_n) − λ_k f_k(X_{n−1}) is a martingale difference, from any start. The event bounds the average of each,
and the ℓ2 norm of those averages over bands of total degree. docs/certificate.md has the proofs.
"""

import functools
import itertools
import math
from collections.abc import Callable

import numpy as np

from markovgen.bounds.martingales import ball_radius, bernstein
from markovgen.certificates.spectral.modes import Shape, degrees, mode_log_odds
from simulators.arrays import Floats

BAND_SHARE = 0.6  # of the event's δ; the single modes have the rest
EDGES = (0, 8, 12, 16, 20, 24, 30, 38, 48, 64, 96, 128)
# A band holds the k with low < |k|_1 ≤ high: from the first mode to each edge, and from each edge to the next.
BANDS = sorted({*((0, edge) for edge in EDGES[1:]), *itertools.pairwise(EDGES)})
SUMMED_DEGREES = 2**14  # an eigenvalue past these must be below rounding, or the bands are not used


def step_variances(eigenvalues: Callable[[Floats], Floats], k: Floats) -> Floats:
    """The largest variance of T_k under one step, from 2 T_k² = 1 + T_2k."""
    doubled = eigenvalues(2 * k)
    return (1 - doubled) / 2 + np.maximum(doubled - eigenvalues(k) ** 2, 0)


class EigenModes:
    """It fails with a chance of at most `delta`. The law that it compares with is `steps` after a known state."""

    def __init__(self, eigenvalues: Callable[[Floats], Floats], dim: int, n: int, steps: float, delta: float) -> None:
        self._eigenvalues, self._n, self._steps, self._delta = eigenvalues, n, steps, delta
        self._modes = functools.lru_cache(maxsize=32)(self._mode_terms)
        self.band_radii = self._band_radii(dim)

    def gap(self, coefficients: Floats, slope: float, height: float) -> float:
        """Bounds the gap of a polynomial, whatever its slope and range."""
        eigenvalues, norms, radii, total = self._modes(coefficients.shape)
        sizes = np.abs(coefficients).ravel()[1:]
        # In units of the orthonormal modes' martingales, the path's average of p is Σ ±weights_k · (their averages).
        weights = sizes * norms / (1 - eigenvalues)
        ends = 2 * sizes * eigenvalues / (1 - eigenvalues) / self._n
        singly = float(sizes @ self.radii(coefficients.shape))

        def cost(low: int, high: int) -> float:
            inside = (low < total) & (total <= high)
            return _largest_sum(weights[inside], radii[inside], self.band_radii[low, high])

        best = 0.0  # for the modes up to an edge
        for low, high in itertools.pairwise(EDGES):
            if low < total.max(initial=0):
                best = min(best + cost(low, high), cost(0, high))
        beyond = total > EDGES[-1]
        banded = best + float(weights[beyond] @ radii[beyond] + ends.sum())
        return min(singly, banded) + float(sizes @ eigenvalues**self._steps)

    def radii(self, shape: Shape) -> Floats:
        """ε_k, which bounds |average of f_k|, for each k ≠ 0 in the order of `ravel`."""
        eigenvalues, norms, radii, _ = self._modes(shape)
        return np.minimum((norms * radii + 2 * eigenvalues / self._n) / (1 - eigenvalues), 1)

    def _mode_terms(self, shape: Shape) -> tuple[Floats, Floats, Floats, Floats]:
        """For each k ≠ 0: λ_k, the root mean square of f_k, the radius for d_n's average over that, and |k|_1."""
        axes = degrees(shape)
        eigenvalues = math.prod(self._eigenvalues(k) for k in axes)
        squares = [(1 + self._eigenvalues(2 * k)) / 2 for k in axes]  # each bounds T_k's mean square under one step
        efron_stein = sum(step_variances(self._eigenvalues, k) / each for k, each in zip(axes, squares, strict=True))
        variances = math.prod(squares) * np.minimum(efron_stein, 1)
        log_odds = mode_log_odds(shape, (1 - BAND_SHARE) * self._delta)
        radii = bernstein(variances / self._n, (1 + eigenvalues) / self._n, log_odds)
        norms = math.sqrt(0.5) ** sum(np.sign(k) for k in axes)
        first, second, third, fourth = (np.ravel(each)[1:] for each in (eigenvalues, norms, radii / norms, sum(axes)))
        return first, second, third, fourth

    def _band_radii(self, dim: int) -> dict[tuple[int, int], float]:
        values = self._eigenvalues(np.arange(SUMMED_DEGREES + 1.0))
        if values[-1] > 1e-30:
            return dict.fromkeys(BANDS, math.inf)
        density = (2 * float(values.sum()) - 1) ** dim  # the largest of one step, relative to the arcsine law

        def by_total_degree(terms: Floats) -> Floats:
            """Σ Π_i terms[k_i] over the k of each |k|_1, where a degree of 0 counts as 1."""
            return functools.reduce(np.convolve, [np.r_[1.0, terms[1 : EDGES[-1] + 1]]] * dim)

        sums = [by_total_degree(terms) for terms in (1 + values[::2], np.full(len(values), 2.0), 2 * values**2)]
        log_odds, n, radii = math.log(len(BANDS) / BAND_SHARE) - math.log(self._delta), self._n, {}
        for low, high in BANDS:
            trace, now, before = (float(each[low + 1 : high + 1].sum()) for each in sums)
            reach = math.sqrt(now) + math.sqrt(before)
            radii[low, high] = ball_radius(n * trace, n * min(density, trace), reach, log_odds) / n
        return radii


def _largest_sum(weights: Floats, radii: Floats, radius: float) -> float:
    """Bounds Σ weights_k z_k over the z with each |z_k| ≤ radii_k and ‖z‖ ≤ radius.

    Any split of the weights between the box and the ball gives a bound. The best cuts weights/radii off at a level.
    """
    box = float(weights @ radii)
    if not box or radius == math.inf:
        return box
    scale = weights.max()  # so that no square underflows unless it is negligible
    order = np.argsort(-weights / radii)
    weights, radii = weights[order] / scale, radii[order]
    levels, squares = weights / radii, np.cumsum(radii**2)
    below = np.r_[np.cumsum(weights[:0:-1] ** 2)[::-1], 0]
    splits = np.cumsum(weights * radii) - levels * squares + radius * np.sqrt(levels**2 * squares + below)
    return min(box, float(scale * splits.min()))
