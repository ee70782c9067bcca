"""The linear programme behind both ends of the grid bracket: max masses·c, over c whose derivatives lie in [−1, 1].

An iteration proposes a function and flows. Neither is trusted: `norm` and `cost` turn any proposal into a valid end.
"""

import functools
import math
from typing import Literal

import numpy as np

from markovgen.distances import kernels
from markovgen.distances.measures import EPSILON
from simulators.arrays import Floats

# These steer the iteration only, and no value of theirs can make a bracket wrong.
RELAXATION = 1.8
PENALTIES = {"flows": (0.7, 0.03), "function": (3.0, 0.2)}  # the first order's, and the ratio to the next
SETTLING = 4
POWER_STEPS = 20


class Programme:
    """`factors[axis][j]` turns differences of the j-th derivative along that axis into the next derivative."""

    def __init__(self, factors: list[list[Floats]], order: int, wanted: Literal["flows", "function"]) -> None:
        dim = len(factors)
        top = len(factors[0])
        side = len(factors[0][0]) + 1
        self.shape = (side,) * dim
        self.gaps = [1 / axis[0] for axis in factors]
        self.diameter = sum(float(gaps.sum()) for gaps in self.gaps)
        partials = multi_indices(dim, order, top)
        rows = {alpha: row for row, alpha in enumerate(partials)}
        parents, strides = np.zeros((2, len(partials)), np.int64)
        scales = np.zeros((len(partials), side**dim))
        self.gains = np.ones(len(partials))
        for row, alpha in enumerate(partials[1:], 1):
            axis = int(np.flatnonzero(alpha)[0])
            parents[row] = rows[(*alpha[:axis], alpha[axis] - 1, *alpha[axis + 1 :])]
            strides[row] = side ** (dim - 1 - axis)
            factor = factors[axis][alpha[axis] - 1]
            inside = tuple(slice(side - j) for j in alpha)
            scales[row].reshape(self.shape)[inside] = factor.reshape(-1, *[1] * (dim - 1 - axis))
            self.gains[row] = self.gains[parents[row]] * 2 * factor.max()
        self.tree = (parents, strides, scales)
        self.entries = scales.size
        self.gains *= 4 * EPSILON * np.sum(partials, axis=1)  # how far rounding can move each derivative, per unit

        self.penalty, ratio = PENALTIES[wanted]
        ratio *= min(self.diameter / dim, 10.0)
        self.penalties = ratio ** (np.sum(partials, axis=1) - 1.0)
        bases, energies = zip(*(_axis_basis(axis, ratio) for axis in factors), strict=True)
        diagonal = np.zeros(side**dim)
        for alpha, penalty in zip(partials[1:], self.penalties[1:], strict=True):
            along_axes = [energies[axis][j] for axis, j in enumerate(alpha)]
            diagonal += penalty * functools.reduce(np.multiply.outer, along_axes).ravel()
        # First differences are well enough conditioned for single precision, which halves the time of a step.
        self.bases = np.array(bases, np.float32 if order == 1 and dim > 1 else np.float64)
        self.inverse = np.r_[0.0, 1 / diagonal[1:]]  # constants are free
        if order > 1 and dim > 1:  # only mixed partials are not diagonal in the basis
            self.inverse /= self._largest_eigenvalue()

    def propose(self, masses: Floats, iterations: int) -> tuple[Floats, Floats]:
        """A function, up to scale, and flows."""
        size = float(np.abs(masses).max())
        energy = 0.0
        if size > 0:
            energy = float(masses / size @ kernels.precondition(masses / size, self.bases, self.inverse))
        if not energy > 0:
            return np.zeros(len(masses)), np.zeros(self.tree[2].shape)
        # In these units the least-squares flows have entries near 1.
        unit = self.penalty * size * math.sqrt(energy / len(masses))
        function, flows = kernels.primal_dual(
            masses / unit, *self.tree, self.penalties, self.bases, self.inverse, iterations, RELAXATION, SETTLING
        )
        return function, flows * unit

    def norm(self, function: Floats) -> float:
        """At least the largest derivative of `function`, rounding included."""
        largest = np.abs(self._derivatives(function)).max(axis=1)
        return float((largest + self.gains * largest[0])[1:].max())

    def cost(self, masses: Floats, flows: Floats) -> float:
        """At least the programme's value: the flows' size, plus the cost of carrying off what they leave over."""
        sizes = np.abs(flows).sum(axis=1)
        total = sizes[1:].sum() + self.diameter * (self.gains @ sizes)
        left = (masses - self._gather(flows.copy())).reshape(self.shape)
        for gaps in self.gaps:
            carried = left.cumsum(axis=0)
            total += gaps @ np.abs(carried[:-1]).reshape(len(gaps), -1).sum(axis=1)
            left = carried[-1]
        return float(total)

    def upper(self, masses: Floats, iterations: int) -> float:
        return self.cost(masses, self.propose(masses, iterations)[1])

    def _derivatives(self, function: Floats) -> Floats:
        stack = np.empty(self.tree[2].shape)
        stack[0] = function
        kernels.differentiate(stack, *self.tree)
        return stack

    def _gather(self, stack: Floats) -> Floats:
        stack[0] = 0.0
        kernels.gather(stack, *self.tree)
        return stack[0]

    def _largest_eigenvalue(self) -> float:
        """Of the preconditioned normal matrix, with a margin. The steps converge if it is at most 1."""
        function = np.random.default_rng(0).standard_normal(len(self.inverse))
        growth = 1.0
        for _ in range(POWER_STEPS):
            pushed = self._gather(self.penalties[:, None] * self._derivatives(function))
            function = kernels.precondition(pushed, self.bases, self.inverse)
            growth = float(np.linalg.norm(function))
            function /= growth
        return 1.05 * growth


def multi_indices(dim: int, order: int, top: int) -> list[tuple[int, ...]]:
    """Every α with |α| ≤ order and no entry above `top`, each after those below it."""
    indices: list[tuple[int, ...]] = [()]
    for _ in range(dim):
        longer = []
        for alpha in indices:
            for j in range(min(top, order - sum(alpha)) + 1):
                longer.append((*alpha, j))
        indices = longer
    return indices


def _axis_basis(factors: list[Floats], ratio: float) -> tuple[Floats, Floats]:
    """Eigenvectors of one axis's normal matrix, constants first, and the squared size of each one's derivatives."""
    side = len(factors[0]) + 1
    derivatives = [np.eye(side)]  # the maps from a function to its derivative of each order
    for factor in factors:
        derivatives.append(factor[:, None] * np.diff(derivatives[-1], axis=0))
    # The normal matrix itself would square a condition number that is already large.
    stacked = np.vstack([ratio ** (j / 2) * derivative for j, derivative in enumerate(derivatives[1:])])
    _, _, right_vectors = np.linalg.svd(stacked, full_matrices=len(stacked) < side)
    basis = right_vectors[::-1].T
    energies = [((derivative @ basis) ** 2).sum(axis=0) for derivative in derivatives]
    return np.ascontiguousarray(basis), np.array(energies)
