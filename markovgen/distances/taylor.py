"""An upper end of d_s from Taylor's theorem. It is the best one when the points are close together."""

import math
from typing import NamedTuple

import numpy as np

from markovgen.distances.measures import EPSILON, Points
from simulators.arrays import Floats

MAX_ORDER = 12
MAX_VALUES = 2**20  # points times monomials of one degree


class _Term(NamedTuple):
    values: Floats  # z^α/α! at each point, times its signed weight
    last_axis: int  # that α uses
    last_power: int  # α's entry there


def taylor_upper(first: Points, second: Points, s: int) -> float:
    """The least over j ≤ s of Σ_{0<|α|<j} |(μ − ν)[z^α]| / α! + (μ + ν)[|z|_1^j] / j!, for z = x − the common mean."""
    if (len(first) + len(second)) * first.at.shape[1] > MAX_VALUES:
        return math.inf
    dim = first.at.shape[1]
    weights = np.r_[first.weights, -second.weights]
    z = np.vstack([first.at, second.at])
    z -= np.abs(weights) @ z / 2
    radii = np.abs(z).sum(axis=1)
    terms = [_Term(weights, 0, 0)]
    known = 0.0
    best = math.inf
    for order in range(1, min(s, MAX_ORDER) + 1):
        remainder = float(np.abs(weights) @ radii**order) / math.factorial(order)
        best = min(best, known + remainder)
        if order == s or math.comb(dim + order - 1, order) * (len(z) + 256) > MAX_VALUES:
            break
        terms = _next_degree(terms, z)
        known += sum(abs(float(term.values.sum())) for term in terms) + EPSILON * (len(z) + order) * remainder
    return best


def _next_degree(terms: list[_Term], z: Floats) -> list[_Term]:
    """Raising only the last axis in use, or a later one, reaches each α once."""
    raised = []
    for term in terms:
        for axis in range(term.last_axis, z.shape[1]):
            power = term.last_power + 1 if axis == term.last_axis else 1
            raised.append(_Term(term.values * z[:, axis] / power, axis, power))
    return raised
