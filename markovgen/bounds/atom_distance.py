"""A bound on the mean of W1 between a finite chain's stationary path and its law, from the chain's own atoms.

Mass is moved along the edges of a tree on the atoms. An edge carries the path's excess of visits to the atoms beyond
it, whose variance the Poisson equation gives. docs/theory/distance-bound.md derives it.
"""

import functools
import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from simulators.arrays import Floats
from simulators.transitions.finite import FiniteChain

MOST_WINDOWS = 1200  # of positive mass. The work grows with their cube
ROUNDING = 1e-12  # allowed on a residual, relative to the solution


@dataclass(frozen=True)
class _TreeCost:
    """The mean cost of the transport is at most spread/√N + ends/N + residual."""

    spread: float
    ends: float
    residual: float


def atom_mean_bound(chain: FiniteChain, window: int, n: int) -> float:
    """For a path of `n` windows. It is infinite if there are too many to list."""
    costs = _tree_costs(chain, window)
    return min((cost.spread / math.sqrt(n) + cost.ends / n + cost.residual for cost in costs), default=math.inf)


@functools.lru_cache(maxsize=8)
def _tree_costs(chain: FiniteChain, window: int) -> list[_TreeCost]:
    from scipy.sparse.csgraph import minimum_spanning_tree
    from scipy.spatial.distance import cdist

    windows = _window_chain(chain, window)
    if windows is None:
        return []
    points, masses, matrix = windows
    distances = cdist(points, points, "cityblock")
    # A star from the coordinates' medians suits many dimensions, and the shortest tree suits few.
    centre = [_median(column, masses) for column in points.T]
    star = _cost(np.eye(len(points)), np.abs(points - centre).sum(axis=1), masses, matrix)
    beyond, lengths = _edges(minimum_spanning_tree(_as_graph(distances)), distances)
    return [star, _cost(beyond, lengths, masses, matrix)]


def _window_chain(chain: FiniteChain, window: int) -> tuple[Floats, Floats, Floats] | None:
    """The windows that a stationary path visits: their points, their masses and their transition matrix."""
    routes = _recurrent_states(chain)[:, None]
    masses = chain.stationary[routes[:, 0]]
    for _ in range(window - 1):
        onward = chain.matrix[routes[:, -1]]
        if np.count_nonzero(onward) > MOST_WINDOWS:
            return None
        route, state = np.nonzero(onward)
        routes = np.column_stack([routes[route], state])
        masses = masses[route] * onward[route, state]
    follows = np.ones((len(routes), len(routes)), dtype=bool)
    for position in range(window - 1):
        follows &= routes[:, None, position + 1] == routes[None, :, position]
    matrix = np.where(follows, chain.matrix[np.ix_(routes[:, -1], routes[:, -1])], 0.0)
    return chain.points[routes].reshape(len(routes), -1), masses, matrix


def _recurrent_states(chain: FiniteChain) -> NDArray[np.intp]:
    """Those that can be reached from the likeliest one. No step leaves them."""
    from scipy.sparse.csgraph import breadth_first_order

    likeliest = int(chain.stationary.argmax())
    return np.sort(breadth_first_order(_as_graph(chain.matrix), likeliest, return_predecessors=False))


def _as_graph(weights: Floats) -> object:
    """SciPy would take an entry of a dense array below 1e-8 for a missing edge."""
    from scipy.sparse import csr_matrix

    return csr_matrix(weights)


def _median(values: Floats, masses: Floats) -> float:
    order = np.argsort(values)
    return float(values[order][np.searchsorted(masses[order].cumsum(), masses.sum() / 2)])


def _edges(tree: object, distances: Floats) -> tuple[Floats, Floats]:
    """For each atom, as a column: the indicator of the atoms beyond the edge to its parent. And the edges' lengths."""
    from scipy.sparse.csgraph import breadth_first_order

    order, parents = breadth_first_order(tree, 0, directed=False)
    beyond = np.eye(len(order))
    lengths = np.zeros(len(order))
    for atom in order[:0:-1]:
        beyond[:, parents[atom]] += beyond[:, atom]
        lengths[atom] = distances[atom, parents[atom]]
    return beyond, lengths


def _cost(indicators: Floats, lengths: Floats, masses: Floats, matrix: Floats) -> _TreeCost:
    """Each indicator is a constant + h − Ph + a residual, and the average of h − Ph is a martingale's plus two ends."""
    solutions = np.linalg.solve(np.eye(len(matrix)) - matrix + masses, indicators - masses @ indicators)
    stepped = matrix @ solutions
    sizes = np.abs(solutions).max(axis=0)
    residuals = np.ptp(indicators - solutions + stepped, axis=0) + ROUNDING * sizes
    variances = np.maximum(masses @ (matrix @ solutions**2 - stepped**2), 0) + ROUNDING * sizes**2
    ends = 2 * masses @ np.abs(stepped)
    return _TreeCost(float(lengths @ np.sqrt(variances)), float(lengths @ ends), float(lengths @ residuals))
