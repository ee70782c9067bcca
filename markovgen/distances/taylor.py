"""An upper end of d_s from Taylor's theorem. It is the best one when the points are close together."""

import math

import numpy as np

from markovgen.distances.measures import EPSILON, Points

MAX_ORDER = 12
MAX_VALUES = 2**20  # points times monomials of one degree


def taylor_upper(first: Points, second: Points, s: int) -> float:
    """The least over j ≤ s of Σ_{0<|α|<j} |(μ − ν)[z^α]| / α! + (μ + ν)[|z|_1^j] / j!, for z = x − the common mean."""
    if (len(first) + len(second)) * first.at.shape[1] > MAX_VALUES:
        return math.inf
    dim, weights = first.at.shape[1], np.r_[first.weights, -second.weights]
    z = np.vstack([first.at, second.at])
    z -= np.abs(weights) @ z / 2
    radii = np.abs(z).sum(axis=1)
    # Each term is z^α/α! times the weights, with the last axis that α uses and its power of it.
    terms, known, best = [(weights, 0, 0)], 0.0, math.inf
    for order in range(1, min(s, MAX_ORDER) + 1):
        remainder = float(np.abs(weights) @ radii**order) / math.factorial(order)
        best = min(best, known + remainder)
        if order == s or math.comb(dim + order - 1, order) * (len(z) + 256) > MAX_VALUES:
            break
        terms = [
            (term * z[:, axis] / (power := used + 1 if axis == last else 1), axis, power)
            for term, last, used in terms
            for axis in range(last, dim)
        ]
        known += sum(abs(float(term.sum())) for term, _, _ in terms) + EPSILON * (len(z) + order) * remainder
    return best
