"""Exact W1 between weighted points, for the ℓ1 metric, by POT's network simplex."""

import importlib.util
import math

import numpy as np
from scipy.spatial.distance import cdist

from markovgen.distances.measures import Points
from simulators.arrays import Floats
from simulators.errors import ComputationError, InputError

MAX_ITERATIONS = 10**8
OPTIMAL = 1  # POT's result code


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


def paired_cost(first: Points, second: Points) -> float:
    """The cost of matching the points in the order given, or infinity if their weights differ. It is at least W1."""
    if not np.array_equal(first.weights, second.weights):
        return math.inf
    return float(first.weights @ np.abs(first.at - second.at).sum(axis=1))
