"""Exact W1 between weighted points, for the ℓ1 metric, by POT's network simplex."""

import importlib.util
import math

import numpy as np
from scipy.sparse import coo_matrix
from scipy.spatial.distance import cdist

from markovgen.distances.measures import Points
from simulators.arrays import Floats
from simulators.errors import ComputationError, InputError

MAX_ITERATIONS = 10**8
OPTIMAL = 1  # POT's result code
NEARLY = 2e-3
FEW_POINTS = 64  # on either side make a solve quick on all routes
ROUTES = 8  # added for each point in a round
MOST_ROUNDS = 12


def has_solver() -> bool:
    return importlib.util.find_spec("ot") is not None


def require_solver() -> None:
    if not has_solver():
        raise InputError("distances in more than one dimension need POT; run: pip install POT")


def transport_cost(x: Floats, y: Floats, x_weights: Floats | None = None, y_weights: Floats | None = None) -> float:
    return solve_transport(x, y, x_weights, y_weights)[0]


def solve_transport(
    x: Floats, y: Floats, x_weights: Floats | None = None, y_weights: Floats | None = None
) -> tuple[float, Floats]:
    """The least cost, and the dual potential at `x`."""
    require_solver()
    import ot

    # POT's own default cost is squared, and it turns a NaN cost, or float32 data far from zero, into 0.
    costs = cdist(np.asarray(x, np.float64), np.asarray(y, np.float64), "cityblock")
    if not np.isfinite(costs).all():
        raise InputError("points must be finite; remove NaN and infinite values")
    a = np.full(len(x), 1 / len(x)) if x_weights is None else x_weights
    b = np.full(len(y), 1 / len(y)) if y_weights is None else y_weights
    scale = float(costs.max()) or 1.0  # the solver's tolerance is absolute
    costs /= scale
    cost, log = ot.emd2(a, b, costs, numItermax=MAX_ITERATIONS, log=True)
    if log["result_code"] != OPTIMAL:  # POT only warns, and returns a cost that is too high
        raise ComputationError(f"the transport solver stopped before the optimum ({log['warning']}); use fewer points")
    return scale * float(cost), scale * log["u"]


def nearly_solve_transport(first: Points, second: Points) -> tuple[float, Floats]:
    """The cost of a plan within NEARLY of the least, and a dual potential at `first`, in a fraction of the time.

    It solves on a few routes for each point, and adds those that the potentials show to be too cheap to leave out.
    """
    if min(len(first), len(second)) <= FEW_POINTS:
        return solve_transport(first.at, second.at, first.weights, second.weights)
    require_solver()
    import ot

    from markovgen.distances.kernels import nearest_sites

    x, y = (np.array(each.at, float, order="C") for each in (first, second))
    routes = _staircase(first.weights, second.weights)  # each is numbered i·len(y) + j
    potential = np.zeros(len(x))
    cost = math.inf
    for _ in range(MOST_ROUNDS):
        slack, sources = nearest_sites(y, x.T.copy(), -potential, ROUTES)
        least = first.weights @ potential + second.weights @ slack[:, 0]  # by duality
        if cost <= least * (1 + NEARLY):
            return cost, potential
        _, sinks = nearest_sites(x, y.T.copy(), -slack[:, 0], min(ROUTES * math.ceil(len(y) / len(x)), len(y)))
        into_each = sources * len(y) + np.arange(len(y))[:, None]
        out_of_each = np.arange(len(x))[:, None] * len(y) + sinks
        routes = np.unique(np.r_[routes, into_each.ravel(), out_of_each.ravel()])
        i, j = np.divmod(routes, len(y))
        lengths = np.abs(x[i] - y[j]).sum(axis=1)
        costs = coo_matrix((lengths, (i, j)), (len(x), len(y)))
        _, log = ot.emd(first.weights, second.weights, costs, numItermax=MAX_ITERATIONS, log=True)
        if log["result_code"] != OPTIMAL:
            break
        cost = float(log["cost"])
        potential = log["u"]
    return solve_transport(first.at, second.at, first.weights, second.weights)


def _staircase(first: Floats, second: Floats) -> np.ndarray:
    """Routes on which some plan exists: both lists of weights in order, with a neighbour each way for rounding."""
    levels = np.union1d(first.cumsum(), second.cumsum())
    i = np.searchsorted(first.cumsum(), levels)[:, None] + [0, 0, 1]
    j = np.searchsorted(second.cumsum(), levels)[:, None] + [0, 1, 0]
    return (i.clip(max=len(first) - 1) * len(second) + j.clip(max=len(second) - 1)).ravel()


def paired_cost(first: Points, second: Points) -> float:
    """The cost of matching the points in the order given, or infinity if their weights differ. It is at least W1."""
    if not np.array_equal(first.weights, second.weights):
        return math.inf
    return float(first.weights @ np.abs(first.at - second.at).sum(axis=1))
