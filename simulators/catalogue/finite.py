"""finite: a given transition matrix on given points of the cube."""

import copy
import functools
import math
from collections.abc import Sequence
from typing import Self

import numpy as np

from simulators.arrays import Floats
from simulators.base import MAX_DIM, Assumptions, Constant, Constants
from simulators.catalogue.common import Parametric, walk_states
from simulators.errors import InputError, check_int
from simulators.labels import Labels, row_labels, row_order, warn_caller
from simulators.laws import Law
from simulators.matrices import read_numbers, read_square, stochastic
from simulators.mixing.base import Mixing
from simulators.mixing.matrices import FiniteMixing
from simulators.transitions.finite import ALLOWANCE, FiniteChain, FiniteLaw

MAX_STATES = 512
POINT_TOLERANCE = 1e-6  # a path may have been kept in float32
WALK = (
    (0.6, 0.3, 0.1, 0.0, 0.0),
    (0.3, 0.4, 0.2, 0.1, 0.0),
    (0.1, 0.2, 0.4, 0.2, 0.1),
    (0.0, 0.1, 0.2, 0.4, 0.3),
    (0.0, 0.0, 0.1, 0.3, 0.6),
)


class Finite(Parametric):
    """A transition `matrix` on `points`, one for each state, from the state numbered `start`, counting from 0.

    By default state i of S lies at ((i + j) mod S)/(S − 1) in coordinate j.
    """

    name = "finite"

    def __init__(
        self,
        dim: int = 1,
        matrix: Sequence[Sequence[float]] = WALK,
        points: Sequence[float] | Sequence[Sequence[float]] | None = None,
        start: int = 0,
    ) -> None:
        self.dim = check_int("dim", dim, 1, MAX_DIM)
        self.matrix = _check_matrix(matrix)
        size = len(self.matrix)
        states = row_labels(matrix)
        self.points = None if points is None else _check_points(points, size, self.dim, states)
        self.start = check_int("start, the number of a state,", start, 0, size - 1)
        _warn_if_start_is_a_label(self.start, states)
        places = self.points
        if places is None:
            places = np.add.outer(np.arange(size), np.arange(self.dim)) % size / (size - 1)
        self.chain = _chain(self.matrix.tobytes(), places.tobytes(), size)

    @property
    def constants(self) -> Constants:
        contraction = self.chain.contraction
        return Constants(
            coupling=Constant(contraction.coupling, "numerical"),
            kappa=Constant(contraction.kappa, "numerical"),
            variance_proxy=Constant(contraction.variance_proxy, "proved"),
            log_sobolev=None,
            reversible=self.chain.reversible,
        )

    @property
    def assumptions(self) -> Assumptions:
        # A function can be flat at each of two atoms and still differ between them.
        every_step_is_certain = bool(np.count_nonzero(self.matrix, axis=1).max() == 1)
        return Assumptions(markov=True, log_sobolev=every_step_is_certain, contracts=True)

    def mixing_bound(self) -> Mixing:
        return FiniteMixing(self.chain.matrix)

    def check_path(self, path: Floats) -> None:
        from scipy.spatial import KDTree

        remedy = "give a path of this chain, or the chain that made the path"
        misses, states = KDTree(self.chain.points).query(path)
        if misses.max() > POINT_TOLERANCE:
            raise InputError(f"row {misses.argmax()} of the path is none of the chain's points; {remedy}")
        impossible = self.chain.matrix[states[:-1], states[1:]] == 0
        if impossible.any():
            raise InputError(f"the chain never makes the move after row {impossible.argmax()} of the path; {remedy}")

    @property
    def finite_chain(self) -> FiniteChain:
        return self.chain

    @property
    def step_variance(self) -> float:
        rows = self.chain.matrix
        if self.chain.contraction.discrete:
            likeliest = max(float(rows.max(axis=1).min()), 0.5)
            return likeliest * (1 - likeliest) + ALLOWANCE
        x = self.chain.points[:, 0]
        return float((rows * (x - (rows @ x)[:, None]) ** 2).sum(axis=1).max())

    def start_distance(self) -> float:
        return float(self._start_distances()[self.start])

    def started_at(self, state: Floats) -> Self:
        matches = np.flatnonzero((self.chain.points == state).all(axis=1))
        if not len(matches):
            raise InputError(f"{np.asarray(state).tolist()} is not a state of this chain; use one of its points")
        other = copy.copy(self)
        other.start = int(matches[0])
        return other

    def worst_start(self) -> Floats:
        # In the discrete metric many states tie, so the one farthest in ℓ1 is preferred.
        order = np.lexsort((self.chain.distances @ self.chain.stationary, self._start_distances()))
        return self.chain.points[order[-1]].copy()

    def _start_distances(self) -> Floats:
        chain = self.chain
        distances = np.sign(chain.distances) if chain.contraction.discrete else chain.distances
        return distances @ chain.stationary

    def _start(self) -> Floats:
        return self.chain.points[self.start]

    def _fill_paths(self, paths: Floats, seed: int, stream: tuple[int, ...], first: int) -> None:
        from simulators.catalogue.kernels import finite_paths
        from simulators.noise import path_words

        words = path_words(seed, stream, first, len(paths))
        walk_states(paths, words, self.start, finite_paths, self.chain.points, *self.chain.aliases)

    def _law(self, first: float, states: int) -> Law:
        if first >= self.chain.mixing_time:
            return FiniteLaw(self.chain, 0, math.inf, states)
        return FiniteLaw(self.chain, self.start, first, states)


@functools.lru_cache(maxsize=4)
def _chain(matrix: bytes, points: bytes, size: int) -> FiniteChain:
    """A run makes its process several times, and the matrix's powers are costly."""
    rows = np.frombuffer(matrix).reshape(size, size)
    return FiniteChain(rows / rows.sum(axis=1, keepdims=True), np.frombuffer(points).reshape(size, -1))


def _check_matrix(value: object) -> Floats:
    matrix = read_square("matrix", value, "[[0.9,0.1],[0.2,0.8]]")
    if not 2 <= len(matrix) <= MAX_STATES:
        raise InputError(f"matrix must have 2 to {MAX_STATES} states; got {len(matrix):,}")
    return stochastic("matrix", matrix)


def _check_points(value: object, size: int, dim: int, states: Labels) -> Floats:
    points = read_numbers("points", value, "[0,0.5,1] or [[0,0],[1,0.5]]")
    if points.shape != (size, dim) and (points.shape, dim) != ((size,), 1):
        raise InputError(f"points must have a row for each of {size} states, of length dim = {dim}; got {points.shape}")
    if points.min() < 0 or points.max() > 1:
        raise InputError(f"points must lie in [0, 1]; rescale them from [{points.min():g}, {points.max():g}]")
    if len(np.unique(points, axis=0)) < size:
        raise InputError("points must be distinct, or the path would not be Markov; move those that coincide apart")
    return points.reshape(size, dim)[row_order(row_labels(value), states, "points", "matrix")]


def _warn_if_start_is_a_label(start: int, states: Labels) -> None:
    if states is not None and states.dtype.kind in "iu" and start in states and states[start] != start:
        warn_caller(
            f"start counts the rows of matrix from 0, so {start} is the state labelled {states[start]}; for the state "
            f"labelled {start}, give start={list(states).index(start)}"
        )
