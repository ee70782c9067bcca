"""Majorant series, held as natural logarithms.

A series holds one bound for each kind of partial derivative: entry 0 bounds the function itself and entry 1 its
first partials. By level a kind is an order n. By type it is a partition of n, so (2, 1) stands for every
∂_i² ∂_j with i ≠ j. The product rule and the chain rule have non-negative coefficients, so they hold for bounds.
An entry depends only on entries of its own order or lower.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

Logs = NDArray[np.float64]
Partition = tuple[int, ...]

ZERO = -math.inf  # the logarithm of a bound of zero
MAX_TYPE_ORDER = 12  # the product's table roughly doubles with each order


def log(x: float) -> float:
    return math.log(x) if x > 0 else ZERO


def partitions(n: int, parts: int, largest: int | None = None) -> Iterator[Partition]:
    """The partitions of n into at most `parts` parts, starting with (n,)."""
    if n == 0:
        yield ()
    elif parts:
        for first in range(min(n, largest or n), 0, -1):
            for rest in partitions(n - first, parts - 1, first):
                yield (first, *rest)


@cache
def _splits(alpha: Partition) -> Counter[tuple[Partition, Partition]]:
    """Leibniz's rule: how often each pair of types (β, α − β) occurs in ∂^α of a product."""
    if not alpha:
        return Counter({((), ()): 1})

    def insert(part: int, rest: Partition) -> Partition:
        if part == 0:
            return rest
        return tuple(sorted((part, *rest), reverse=True))

    out: Counter[tuple[Partition, Partition]] = Counter()
    for (left, right), count in _splits(alpha[1:]).items():
        for k in range(alpha[0] + 1):
            out[insert(k, left), insert(alpha[0] - k, right)] += count * math.comb(alpha[0], k)
    return out


class Algebra:
    """The arithmetic of series up to one order. Series lie along the last axis of an array."""

    def __init__(self, order: int, parts: int) -> None:
        self.order = order
        self.mixed = parts > 1
        self.kinds = tuple(alpha for n in range(order + 1) for alpha in partitions(n, parts))
        self.orders = np.array([sum(alpha) for alpha in self.kinds])
        position = {alpha: i for i, alpha in enumerate(self.kinds)}
        terms = [term for alpha in self.kinds for term in _splits(alpha).items()]
        self._left = np.array([position[left] for (left, _), _ in terms])
        self._right = np.array([position[right] for (_, right), _ in terms])
        self._counts = np.array([math.log(count) for _, count in terms])
        self._starts = np.cumsum([0] + [len(_splits(alpha)) for alpha in self.kinds[:-1]])

    def zeros(self, *shape: int) -> Logs:
        return np.full((*shape, len(self.kinds)), ZERO)

    def product(self, a: Logs, b: Logs) -> Logs:
        terms = a.take(self._left, axis=-1) + b.take(self._right, axis=-1) + self._counts
        return np.logaddexp.reduceat(terms, self._starts, axis=-1)

    def power_sum(self, coefficients: Sequence[Logs], inner: Logs) -> Logs:
        """Σ_k coefficients[k] · inner^k / k!, with series as coefficients and inner's entry 0 left out."""
        inner = derivatives_only(inner)
        total = coefficients[-1]
        for k in range(len(coefficients) - 1, 0, -1):
            total = np.logaddexp(coefficients[k - 1], self.product(inner, total) - math.log(k))
        return total

    def compose(self, outer: Logs, inner: Logs, summed: Logs | None = None) -> Logs:
        """Faà di Bruno's bound Σ_{k≥1} outer[k] · inner^k / k!, by Horner's rule. Entry 0 of the result is zero.

        outer[k] bounds the outer map's k-th derivative as a k-linear map, in the norm in which inner is measured.
        If `summed` is given, it replaces one factor of each power: that bounds a sum of compositions whose inner
        series are each below `inner` and add up to at most `summed`.
        """
        inner = derivatives_only(inner)
        total = self.zeros()
        total[0] = outer[self.order]
        for k in range(self.order - 1, 0, -1):
            total = self.product(inner, total) - math.log(k + 1)
            total[0] = outer[k]
        return self.product(inner if summed is None else derivatives_only(summed), total)

    def by_level(self, series: Logs) -> Logs:
        """The largest entry of each order 0..order."""
        return np.maximum.reduceat(series, np.searchsorted(self.orders, np.arange(self.order + 1)))


def derivatives_only(series: Logs) -> Logs:
    out = series.copy()
    out[..., 0] = ZERO
    return out


@lru_cache(maxsize=128)
def by_level(order: int) -> Algebra:
    """One entry an order. It bounds mixed partials too: Leibniz's counts of each order add up to C(n, k)."""
    return Algebra(order, 1)


@lru_cache(maxsize=128)
def by_type(order: int, variables: int) -> Algebra:
    return Algebra(order, min(order, variables))
