"""Taylor models: on a box x = centre + half·t with t in [−1, 1]^d, a polynomial in t and a bound on the rest.

The rest is a power series, measured by ‖Σ a_α t^α‖ = Σ |a_α| ν^|α| with ν > 1. That norm is submultiplicative, and
bounds every derivative on the box, so one number serves all orders.
"""

import functools
import itertools
import math
from fractions import Fraction
from typing import Self

import numpy as np

from markovgen.certificates.enclosure import elementary, products
from markovgen.certificates.enclosure.affine import Affine, product
from markovgen.certificates.enclosure.arrays import Enclosed
from markovgen.certificates.enclosure.rounding import UNIT, up
from simulators.arrays import Floats


def exponents(variables: int, degree: int) -> list[tuple[int, ...]]:
    """The multi-indices of exactly this degree."""
    choices = itertools.combinations_with_replacement(range(variables), degree)
    return [tuple(choice.count(i) for i in range(variables)) for choice in choices]


class TaylorBasis:
    """The monomials up to a total degree, and which pairs of them multiply to which."""

    def __init__(self, variables: int, degree: int, nu: float) -> None:
        self.variables = variables
        self.degree = degree
        self.nu = nu
        levels = [exponents(variables, k) for k in range(degree + 1)]
        index = {alpha: i for i, alpha in enumerate(itertools.chain(*levels))}
        self.size = len(index)
        self.exponents = np.array(list(index))
        self.starts = np.cumsum([0, *map(len, levels)]).astype(np.uint32)
        self.weights = np.array([float(Fraction(nu) ** k) for k in range(degree + 1)])
        # The divisors of a monomial start with 1, and read backwards they are their own cofactors.
        pairs: list[tuple[int, int]] = []
        offsets = [0]
        for alpha in index:
            below_alpha = itertools.product(*(range(power + 1) for power in alpha))
            divisors = [index[beta] for beta in below_alpha]
            pairs += zip(divisors, reversed(divisors), strict=True)
            offsets.append(len(pairs))
        self.offsets = np.array(offsets, dtype=np.uint32)
        self.pairs = np.array(pairs, dtype=np.uint32)


make_basis = functools.cache(TaylorBasis)


@functools.cache
def leverage(order: int, nu: float) -> float:
    """The largest partial of this order, on [−1, 1]^d, of a series of norm 1: max over k of k!/(k − order)!/ν^k."""
    k = order
    while k + 1 > Fraction(nu) * (k + 1 - order):  # the ratio of neighbours, which falls with k
        k += 1
    return up(float(math.perm(k, order) / Fraction(nu) ** k))


class Taylor(Enclosed):
    """`data` holds the coefficients, then the error. An error that is not finite means that nothing is known."""

    def __init__(self, basis: TaylorBasis, data: Floats) -> None:
        super().__init__(data)
        self.basis = basis

    @classmethod
    def inputs(cls, basis: TaylorBasis, centre: Floats, slopes: Floats) -> Self:
        """x_i = centre[i] + Σ_j slopes[i, j] t_j, exactly."""
        data = np.zeros((len(centre), basis.size + 1, centre.shape[1]))
        data[:, 0] = centre
        data[:, 1 : 1 + basis.variables] = slopes
        return cls(basis, data)

    @property
    def error(self) -> Floats:
        return self.data[..., -1, :]

    @property
    def _rows(self) -> Floats:
        return self.data.reshape(-1, *self.data.shape[-2:])

    @functools.cached_property
    def _grades(self) -> Floats:
        grades = np.empty((len(self._rows), self.basis.degree + 1, self.data.shape[-1]))
        products.grade(self._rows, self.basis.starts, self.basis.weights, grades)
        return grades

    @property
    def _norm(self) -> Floats:
        return self._grades.sum(1).reshape(self.error.shape)

    def like(self, data: Floats) -> Self:
        return type(self)(self.basis, data)

    def constant(self, value: float) -> Self:
        data = np.zeros(self.data.shape[-2:])
        data[0] = value
        return self.like(data)

    def plus(self, other: Self) -> Self:
        total = self.like(self.data + other.data)
        total.error[...] = up(total.error + UNIT * total._norm)
        return total

    def dot(self, other: Self) -> Self:
        terms = _terms(self.shape, other.shape)
        out = np.zeros((*terms.shape[:-2], *self.data.shape[-2:]))
        products.contract(
            self._rows, other._rows, self._grades, other._grades, terms.reshape(-1, *terms.shape[-2:]),
            self.basis.offsets, self.basis.pairs, out.reshape(-1, *out.shape[-2:]),
        )  # fmt: skip
        return self.like(out)

    def map(self, affine: Affine) -> Self:
        out = product(affine.middle[:, 1:], self.data, -3)
        out[..., 0, :] += affine.middle[:, :1]
        carried = product(affine.size[:, 1:], self.error, -2)
        out[..., -1, :] = up(carried + product(affine.slip[:, 1:], self._norm, -2) + affine.slip[:, :1])
        return self.like(out)

    def apply(self, function: str) -> Self:
        basis = self.basis
        rows = self._rows
        reach = up(self._grades[:, 1:].sum(1) + rows[:, -1])
        series = np.empty((len(rows), basis.degree + 2, rows.shape[2]))
        out = np.empty_like(rows)
        elementary.expand(elementary.FUNCTIONS.index(function), rows[:, 0].copy(), reach, series)
        products.horner(rows, self._grades, reach, series, basis.starts, basis.weights, basis.offsets, basis.pairs, out)
        return self.like(out.reshape(self.data.shape))

    def softmax(self) -> Self:
        # Any common shift leaves the softmax as it is. This one leaves the denominator with no linear term.
        scores = self.data[..., :1, :]
        top = scores.max(-3, keepdims=True)
        shares = np.exp(scores - top)
        shift = (self.data * (shares / shares.sum(-3, keepdims=True))).sum(-3, keepdims=True)
        shift[..., :1, :] = top
        shift[..., -1, :] = 0.0
        powers = self.plus(self.like(-shift)).apply("exp")
        return powers / powers.sum(-1)[..., None]

    def normalise(self, weight: float) -> Self:
        share = Affine.rounded(np.full((1, 1), weight / self.shape[-1]))
        return self * (self.dot(self)[..., None].map(share) + 1).apply("rsqrt")


@functools.lru_cache(256)
def _terms(left: tuple[int, ...], right: tuple[int, ...]) -> products.Indices:
    """For each entry of the broadcast shape, its row in each factor."""
    rows = (np.arange(math.prod(shape), dtype=np.uint32).reshape(shape) for shape in (left, right))
    return np.stack(np.broadcast_arrays(*rows), axis=-1).copy(order="C")
