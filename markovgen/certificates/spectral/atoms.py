"""A chain on finitely many points, for which only the loss at those points matters.

Its states are put at the Chebyshev nodes, in the order of their coordinates. Every function of a window is then a
polynomial, so the event for polynomials serves.
"""

import functools
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from markovgen.certificates.spectral.series import TRANSFORM_ROUNDING
from simulators.arrays import Floats
from simulators.base import Process
from simulators.steps import ALLOWANCE, ChebyshevStep, chebyshev_angles, to_series, trimmed_step
from simulators.transitions.finite import FiniteChain

MOST_WINDOWS = 2**18  # counting those that cannot occur
LONGEST_WINDOW = 8


@dataclass(frozen=True, eq=False)
class AtomLoss:
    """On each window that can occur, g is within `error` of the series, and its range is at most `height`."""

    coefficients: Floats
    error: float
    height: float


@dataclass(frozen=True, eq=False)
class AtomWindows:
    possible: NDArray[np.bool_]  # with one axis for each state of a window, oldest first
    points: Floats  # the possible windows, flattened

    def loss(self, values: Floats, error: float) -> AtomLoss | None:
        """From g at `points`, to within `error`. None if it is not finite there."""
        if not np.isfinite(np.abs(values).sum() + error):
            return None
        coefficients = np.full(self.possible.shape, values.mean())  # any value serves where the chain never goes
        coefficients[self.possible] = values
        for _ in range(coefficients.ndim):
            coefficients = np.moveaxis(to_series(coefficients), -1, 0)
        rounding = TRANSFORM_ROUNDING * coefficients.ndim * float(np.abs(values).max())
        return AtomLoss(coefficients, error + rounding, float(np.ptp(values)) + 2 * error)


def atom_windows(process: Process, window: int) -> AtomWindows | None:
    """None unless the process is a finite chain with few enough windows to list."""
    chain = process.finite_chain
    if chain is None or window > LONGEST_WINDOW or len(chain.matrix) ** window > MOST_WINDOWS:
        return None
    return _windows(chain, window)


@functools.lru_cache(maxsize=4)
def atom_step(chain: FiniteChain) -> ChebyshevStep:
    matrix, _ = _in_order(chain)
    at_states = np.cos(np.outer(np.arange(2 * len(matrix) - 1), chebyshev_angles(len(matrix))))
    return trimmed_step(to_series(at_states @ matrix.T), ALLOWANCE)


@functools.lru_cache(maxsize=4)
def _windows(chain: FiniteChain, window: int) -> AtomWindows:
    matrix, points = _in_order(chain)
    possible = np.ones(len(matrix), dtype=bool)
    for _ in range(window - 1):
        possible = possible[..., None] & (matrix > 0)
    routes = np.argwhere(possible)
    return AtomWindows(possible, points[routes].reshape(len(routes), -1))


def _in_order(chain: FiniteChain) -> tuple[Floats, Floats]:
    """The matrix and the points. Neighbours then tend to have similar losses, which keeps a series short."""
    order = np.lexsort(chain.points.T[::-1])
    return chain.matrix[np.ix_(order, order)], chain.points[order]
