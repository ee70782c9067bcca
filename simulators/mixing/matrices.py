"""Mixing bounds from the powers of a matrix: of a finite chain, and of the double well's cosine coefficients."""

import math
from collections.abc import Iterator
from functools import cached_property

import numpy as np
from scipy.special import jv

from simulators.angle_law import REACH
from simulators.arrays import Floats
from simulators.mixing.base import Mixing, over_coordinates

EPSILON = 2.0**-52
MIXED = 1e-13  # rows of a power this close are equal, to rounding
MOST_DOUBLINGS = 40
CENTRES = 513  # at which the double well's bound is evaluated. A Lipschitz term covers the gaps
STEP_ALLOWANCE = 1e-13  # for what one of its steps loses to truncation, under 1e-15, and to rounding


class Powers:
    def __init__(self, matrix: Floats) -> None:
        self._squares = [matrix]

    def square(self, doublings: int) -> Floats:
        squares = list(self._squares)  # other threads may be reading the old list
        while len(squares) <= doublings:
            squares.append(squares[-1] @ squares[-1])
        self._squares = squares
        return squares[doublings]

    def rising(self, exponents: list[int]) -> Iterator[Floats]:
        power = np.eye(len(self._squares[0]))
        reached = 0
        for exponent in exponents:
            step = exponent - reached
            for bit in range(step.bit_length()):
                if step >> bit & 1:
                    power = power @ self.square(bit)
            reached = exponent
            yield power


class FiniteMixing(Mixing):
    """`dim` independent copies of a chain with this stochastic matrix.

    The law of the path from time n + k on must be a mixture over the chain's state `k + shift` steps on, and that
    chain's start a mixture over its states.
    """

    def __init__(self, matrix: Floats, dim: int = 1, shift: int = 0) -> None:
        self._powers = Powers(matrix)
        self._size = len(matrix)
        self._dim = dim
        self._shift = shift
        self._known: dict[int, tuple[float, float]] = {}

    def total_variation(self, lags: Floats) -> Floats:
        return over_coordinates(self._bounds(lags)[:, 0], self._dim)

    def separation(self, lags: Floats) -> Floats:
        return over_coordinates(self._bounds(lags)[:, 1], self._dim)

    @cached_property
    def _doublings(self) -> int:
        """Until the rows agree, to within what rounding has gathered by then."""
        for doublings in range(MOST_DOUBLINGS):
            if np.ptp(self._powers.square(doublings), axis=0).sum() <= MIXED + 2**doublings * EPSILON:
                return doublings
        return MOST_DOUBLINGS

    def _bounds(self, lags: Floats) -> Floats:
        """The total variation and the separation of one copy, as (lags, 2)."""
        longest = 2**self._doublings
        steps = [min(int(lag) + self._shift, longest) for lag in lags]
        # The stationary law is a mixture of any power's rows, so it lies below their largest entries.
        ceiling = self._powers.square(self._doublings).max(axis=0)
        held = ceiling > 0
        # Nothing cancels in a product of such matrices, so each entry has a small relative error.
        allowance = 2 * (longest + 1) * self._size * EPSILON
        missing = sorted(set(steps) - self._known.keys())
        for step, power in zip(missing, self._powers.rising(missing), strict=True):
            variation = np.maximum(ceiling - power, 0).sum(axis=1).max()
            separation = max(1 - (power[:, held] / ceiling[held]).min(), 0.0)
            self._known[step] = variation + allowance, separation + allowance
        return np.array([self._known[step] for step in steps])


class FoldedMixing(Mixing):
    """X′ = fold(X + pull·sin 4πX + σε) in each of `dim` coordinates."""

    def __init__(self, sigma: float, pull: float, dim: int) -> None:
        degrees = np.arange(1.0, math.ceil(REACH / math.pi / sigma) + 1)
        damping = np.exp(-((degrees * math.pi * sigma) ** 2) / 2)
        self._powers = Powers(damping[:, None] * _drift_matrix(degrees, pull))
        self._dim = dim
        self._slopes = damping * degrees * math.pi  # of each coefficient of one step, as a function of its centre
        first_steps = damping[:, None] * np.cos(math.pi * np.outer(degrees, np.linspace(0, 1, CENTRES)))
        self._offsets = first_steps - first_steps.mean(axis=1, keepdims=True)
        self._known: dict[int, float] = {}

    def total_variation(self, lags: Floats) -> Floats:
        # The truth never rises, so past the lag at which the allowance takes over an earlier bound serves.
        steps = [min(int(lag) - 1, 2**30) for lag in lags]
        missing = sorted(set(steps) - self._known.keys())
        for step, power in zip(missing, self._powers.rising(missing), strict=True):
            on_the_grid = np.linalg.norm(power @ self._offsets, axis=0).max()
            between = np.linalg.norm(power, axis=0) @ self._slopes / (2 * (CENTRES - 1))
            self._known[step] = math.sqrt(2) * (on_the_grid + between) + (step + 1) * STEP_ALLOWANCE
        return over_coordinates(np.array([self._known[step] for step in steps]), self._dim)


def _drift_matrix(degrees: Floats, pull: float) -> Floats:
    """Entry (i, j) is ∫ cos(iπ m(x))·2 cos(jπx) dx over [0, 1], by the Jacobi–Anger expansion."""
    i = degrees[:, None]
    matrix = np.zeros((len(degrees), len(degrees)))
    for frequency in (degrees, -degrees):
        order, rest = np.divmod(frequency - i, 4)
        matrix += np.where(rest == 0, jv(order, i * math.pi * pull), 0.0)
    return matrix
