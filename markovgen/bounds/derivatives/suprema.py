"""Certified suprema of the derivatives of functions of one variable.

The functions are the activations and the layer norm's profile t/√(1 + t²). Each derivative is evaluated from
an exact integer polynomial in 60-digit decimal arithmetic, and its supremum is enclosed by bisection: on an interval
of width h, |f| is at most its larger end value plus h²/8 · sup|f″|. A decreasing majorant covers the tail.
docs/theory/derivative-proof.md derives the majorants.
"""

import heapq
import itertools
import math
from collections.abc import Callable
from decimal import Context, Decimal, localcontext
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from markovgen.bounds.derivatives.series import ZERO, Logs, log

ACTIVATIONS = ("softplus", "gelu", "tanh", "swish", "sigmoid")
MAX_ORDER = 40  # the polynomials cancel up to 30 of the 60 digits here

_CONTEXT = Context(prec=60)
# Enough for exp and sqrt. Each either scales the result or, in u, moves x by 1e-18; neither meets the cancellation.
_SHORT = Context(prec=19)
_GAP = 1e-12  # bisection stops at this relative distance between the two ends
_OUTWARD = 1 + 1e-13  # covers the conversion to float64 and the few float operations after it
_INTERVALS = 64
_LOG_HUGE = 40.0  # past e^40, an activation equals its asymptote to the last bit

Coefficients = tuple[int, ...]  # lowest degree first


def _step(p: Coefficients, on_slope: Coefficients, on_value: Coefficients) -> Coefficients:
    """on_slope · p′ + on_value · p."""
    out = [0] * (len(p) + 1)
    for k, c in enumerate(p):
        if k > 0:
            for j, factor in enumerate(on_slope):
                out[k - 1 + j] += factor * k * c
        for j, factor in enumerate(on_value):
            out[k + j] += factor * c
    return tuple(out)


@cache
def _sigmoid_polynomial(n: int) -> Coefficients:
    """sigmoid⁽ⁿ⁾(x) as a polynomial in u = sigmoid(−x), for which u′ = u² − u."""
    if n == 0:
        return (1, -1)
    return _step(_sigmoid_polynomial(n - 1), on_slope=(0, -1, 1), on_value=())


@cache
def _gelu_polynomial(n: int) -> Coefficients:
    """GELU⁽ⁿ⁾(x) over the normal density, for n ≥ 2."""
    if n <= 2:
        return (2, 0, -1)
    return _step(_gelu_polynomial(n - 1), on_slope=(1,), on_value=(0, -1))


@cache
def _profile_polynomial(n: int) -> Coefficients:
    """The n-th derivative of t/√(1 + t²), times (1 + t²)^(n + 1/2)."""
    if n == 0:
        return (0, 1)
    return _step(_profile_polynomial(n - 1), on_slope=(1, 0, 1), on_value=(0, 1 - 2 * n))


@cache
def _decimals(polynomial: Callable[[int], Coefficients], n: int, majorant: bool, stride: int) -> tuple[Decimal, ...]:
    """Every stride-th coefficient, from the leading one down."""
    leading_first = tuple(itertools.dropwhile(lambda c: c == 0, reversed(polynomial(n))))
    return tuple(Decimal(abs(c) if majorant else c) for c in leading_first[::stride])


def _horner(coefficients: tuple[Decimal, ...], x: Decimal) -> Decimal:
    total = Decimal(0)
    for c in coefficients:
        total = total * x + c
    return total


@lru_cache(maxsize=4096)
def _exp(x: Decimal) -> Decimal:
    return _SHORT.exp(x)


def _sigmoid(n: int, x: Decimal, majorant: bool) -> Decimal:
    return _horner(_decimals(_sigmoid_polynomial, n, majorant, 1), 1 / (1 + _exp(x)))


def _swish(n: int, x: Decimal, majorant: bool) -> Decimal:
    return n * _sigmoid(n - 1, x, majorant) + x * _sigmoid(n, x, majorant)


def _gelu(n: int, x: Decimal, majorant: bool) -> Decimal:
    density = _exp(-x * x / 2) / Decimal(math.sqrt(2 * math.pi))
    if n > 1:
        even = _horner(_decimals(_gelu_polynomial, n, majorant, 2), x * x)
        return density * (x * even if n % 2 else even)
    normal_cdf = 1 if majorant else math.erfc(-float(x) / math.sqrt(2)) / 2
    return Decimal(normal_cdf) + x * density


def _profile(n: int, x: Decimal, majorant: bool) -> Decimal:
    square = 1 + x * x
    even = _horner(_decimals(_profile_polynomial, n, majorant, 2), x * x)
    return (even if n % 2 else x * even) / (square**n * _SHORT.sqrt(square))


def _density_ceiling(k: int) -> float:
    return 2 ** ((k + 1) / 2) * math.gamma((k + 1) / 2) / (2 * math.pi)


class _Family(NamedTuple):
    """A function with |f⁽ⁿ⁾(−x)| ≤ |f⁽ⁿ⁾(x)| for x ≥ 0, so that only x ≥ 0 is searched."""

    derivative: Callable[[int, Decimal, bool], Decimal]  # with True: a majorant on [x, ∞), for x ≥ tail
    ceiling: Callable[[int, float], float]  # a rough bound on |f⁽ⁿ⁾| over [x, ∞), for n ≥ 3
    tail: float = 8.0  # from here on the majorant decreases and is below the peak, at every order allowed


_FAMILIES = {
    "sigmoid": _Family(_sigmoid, lambda n, x: 2.5 * math.factorial(n) / math.pi ** (n + 1)),
    "swish": _Family(_swish, lambda n, x: 2.5 * math.factorial(n) / math.pi**n),
    "gelu": _Family(_gelu, lambda n, x: _density_ceiling(n) + _density_ceiling(n - 2), tail=16.0),
    "profile": _Family(_profile, lambda n, x: math.factorial(n + 1) / 2 / (1 + x * x) ** (n / 2 + 1)),
}


@lru_cache(maxsize=1024)
def _size(family: str, n: int, x: float, majorant: bool = False) -> float:
    with localcontext(_CONTEXT):
        return abs(float(_FAMILIES[family].derivative(n, Decimal(x), majorant)))


class _Interval(NamedTuple):
    """In a heap, the one with the highest upper end comes first."""

    minus_upper: float
    left: float
    right: float
    at_left: float
    at_right: float


@cache
def _peak(family: str, n: int) -> tuple[float, float]:
    """An upper end for sup|f⁽ⁿ⁾| over the real line, and a point at which it is all but reached."""
    _, ceiling, tail = _FAMILIES[family]

    def interval(left: float, right: float, at_left: float, at_right: float) -> _Interval:
        upper = max(at_left, at_right) + (right - left) ** 2 / 8 * ceiling(n + 2, left)
        return _Interval(-upper, left, right, at_left, at_right)

    best = _size(family, n, 0.0)
    where = 0.0
    heap = [interval(0.0, tail, best, _size(family, n, tail))]
    while -heap[0].minus_upper > best * (1 + _GAP):
        highest = heapq.heappop(heap)
        middle = (highest.left + highest.right) / 2
        value = _size(family, n, middle)
        if value > best:
            best = value
            where = middle
        heapq.heappush(heap, interval(highest.left, middle, highest.at_left, value))
        heapq.heappush(heap, interval(middle, highest.right, value, highest.at_right))
    in_the_tail = _size(family, n, tail, majorant=True)
    return max(-heap[0].minus_upper, in_the_tail) * _OUTWARD, where


@cache
def _envelope(family: str, n: int) -> tuple[Logs, Logs]:
    """Knots up to the peak, and heights whose linear interpolant at r is at least sup|f⁽ⁿ⁾| over [−r, r]."""
    knots = np.linspace(0, _peak(family, n)[1], _INTERVALS + 1)
    sag = knots[1] ** 2 / 8 * _FAMILIES[family].ceiling(n + 2, 0.0)
    return knots, (np.maximum.accumulate([_size(family, n, x) for x in knots]) + sag) * _OUTWARD


def log_supremum(family: str, n: int, log_radius: float = math.inf) -> float:
    """ln of an upper end for sup|f⁽ⁿ⁾| over |x| ≤ radius, for n ≥ 1."""
    upper, where = _peak(family, n)
    if log_radius >= log(where):
        return math.log(upper)
    knots, heights = _envelope(family, n)
    on_grid = math.log(min(upper, float(np.interp(math.exp(log_radius), knots, heights))))
    # The grid's allowance does not shrink with the radius; the mean value theorem does.
    near_zero = np.logaddexp(log(_size(family, n, 0.0) * _OUTWARD), log_radius + log_supremum(family, n + 1))
    return min(on_grid, float(near_zero))


def _log_value(name: str, log_radius: float) -> float:
    """ln sup|σ| over |x| ≤ radius. Every activation here reaches it at x = radius."""
    if log_radius > _LOG_HUGE:
        return 0.0 if name in ("sigmoid", "tanh") else log_radius
    r = math.exp(log_radius)
    log_sigmoid = -math.log1p(math.exp(-r))
    if name == "sigmoid":
        return log_sigmoid
    if name == "softplus":
        return math.log(r - log_sigmoid)
    if name == "tanh":
        return log_radius if r < 1e-8 else math.log(math.tanh(r))
    if name == "swish":
        return log_radius + log_sigmoid
    return log_radius + math.log(math.erfc(-r / math.sqrt(2)) / 2)


def activation_suprema(name: str, order: int, log_radius: float = math.inf) -> Logs:
    """ln sup|σ⁽ⁿ⁾| over |x| ≤ radius, for n = 0..order."""
    out = np.full(order + 1, ZERO)
    out[0] = _log_value(name, log_radius)
    for n in range(1, order + 1):
        if name == "softplus" and n == 1:  # its derivative is the sigmoid
            out[n] = _log_value("sigmoid", log_radius)
        elif name == "softplus":
            out[n] = log_supremum("sigmoid", n - 1, log_radius)
        elif name == "tanh":  # tanh x = 2 sigmoid(2x) − 1
            out[n] = (n + 1) * math.log(2) + log_supremum("sigmoid", n, log_radius + math.log(2))
        else:
            out[n] = log_supremum(name, n, log_radius)
    return out
