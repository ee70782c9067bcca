"""Taylor series of the elementary functions in ball arithmetic, from + − × ÷ and √ alone: libm plays no part.

A ball is (middle, radius). A ball that is lost has a NaN or an infinity in it.
"""

import math

import numpy as np

from markovgen.certificates.enclosure.rounding import SLACK, TINY, UNIT
from simulators.arrays import Floats
from simulators.kernel import kernel

Ball = tuple[float, float]

FUNCTIONS = ("gelu", "swish", "sigmoid", "softplus", "exp", "sin", "cos", "log1p", "reciprocal", "sqrt", "rsqrt")
GELU, SWISH, SIGMOID, SOFTPLUS, EXP, SIN, COS, LOG1P, RECIPROCAL, SQRT, RSQRT = range(len(FUNCTIONS))
EXTRA = 6  # terms past the degree, which bound the tail more closely than Cauchy's estimate does
ZERO, ONE = (0.0, 0.0), (1.0, 0.0)
DENSITY = (0.3989422804014327, 1e-16)  # 1/√(2π)


@kernel
def _ball(middle: float, radius: float) -> Ball:
    return middle, (radius + UNIT * abs(middle)) * SLACK + TINY


@kernel
def _add(a: Ball, b: Ball) -> Ball:
    return _ball(a[0] + b[0], a[1] + b[1])


@kernel
def _mul(a: Ball, b: Ball) -> Ball:
    return _ball(a[0] * b[0], abs(a[0]) * b[1] + a[1] * (abs(b[0]) + b[1]))


@kernel
def _ratio(a: float, b: float) -> Ball:
    return _ball(a / b, 0.0)


@kernel
def _div(a: Ball, b: Ball) -> Ball:
    middle, least = a[0] / b[0], abs(b[0]) - b[1]
    return _ball(middle, (a[1] + (abs(middle) + TINY) * b[1] + TINY) / least if least > 0 else math.inf)


@kernel
def _sqrt(a: Ball) -> Ball:
    return _ball(np.sqrt(a[0]), a[1] / np.sqrt(a[0]) if a[0] > a[1] else math.inf)


@kernel
def _size(a: Ball) -> float:
    return (abs(a[0]) + a[1]) * SLACK


@kernel
def _exp(x: Ball) -> Ball:
    if x[0] + x[1] < -231:
        return 0.0, TINY
    if not _size(x) < 700:
        return 0.0, math.inf
    scale, total = 1.0, (1.0, 0.5)
    while _size(x) > scale / 4:
        scale *= 2
    for j in range(13, 0, -1):
        total = _add(ONE, _mul(total, _mul(x, _ratio(1.0, scale * j))))
    while scale > 1:
        total, scale = _mul(total, total), scale / 2
    return total


@kernel
def _cos_sin(x: float) -> tuple[Ball, Ball]:
    if not abs(x) < 1e9:
        return (0.0, 1.0), (0.0, 1.0)
    scale, cos, sin = 1.0, (1.0, 0.5), (0.0, 0.5)
    while abs(x) > scale / 4:
        scale *= 2
    for j in range(13, 0, -1):
        cos, sin = _add(ONE, _mul(sin, _ratio(-x, scale * j))), _mul(cos, _ratio(x, scale * j))
    while scale > 1:
        cos, sin = _add(_mul(cos, cos), _mul(sin, (-sin[0], sin[1]))), _mul(_add(cos, cos), sin)
        scale /= 2
    return cos, sin


@kernel
def _log1p(y: Ball) -> Ball:
    scale = 1.0
    while not _size(y) <= 1 / 16:
        if scale > 2**16:
            return 0.0, math.inf
        y, scale = _div(y, _add(ONE, _sqrt(_add(ONE, y)))), 2 * scale
    total = (0.0, 1.0)
    for j in range(14, 0, -1):
        total = _add(_ratio(1.0, float(j)), _mul(total, (-y[0], y[1])))
    return _mul(_mul(total, y), (scale, 0.0))


@kernel
def _normal(x: float, density: Ball) -> Ball:
    """Φ(x) = 1/2 + φ(x) Σ x^(2n+1)/(2n+1)!!, or Mills' bound far out."""
    if not abs(x) < 8:
        return 1.0 if x > 0 else 0.0, _size(density) / 8
    square, term, total, odd = _mul((x, 0.0), (x, 0.0)), (x, 0.0), (x, 0.0), 3.0
    while odd < 2 * _size(square) or abs(term[0]) > UNIT * abs(total[0]):
        term = _mul(term, _mul(square, _ratio(1.0, odd)))
        total, odd = _add(total, term), odd + 2
    return _add((0.5, 0.0), _mul(density, _add(total, (0.0, _size(term)))))


@kernel
def _geometric(first: float, ratio: float, skipped: int) -> float:
    """Above Σ_{j ≥ skipped} first·ratio^j."""
    ratio = ratio * SLACK + TINY
    for _ in range(skipped):
        first = first * ratio * SLACK + TINY
    return first / (1 - ratio) * SLACK if ratio < 1 else math.inf


@kernel
def _put(a: Floats, j: int, value: Ball) -> Ball:
    a[j, 0], a[j, 1] = value
    return value


@kernel
def _step(kind: int, x: float, reach: float, a: Floats) -> float:
    """Write the series of Φ or the sigmoid at x + reach·v into `a`, and return a bound on the sum of the rest."""
    last, first, r = len(a) - 1, np.int64(0), (reach, 0.0)
    if kind == GELU:
        half_square = _mul((x, 0.0), _ratio(-x, 2.0))
        swing = _add(_mul((abs(x), 0.0), r), _mul(r, _ratio(reach, 2.0)))
        flat = (reach + 1) * _size(_exp(_add(half_square, swing))) if abs(x) > 2 * reach + 1 else math.inf
        disc = max(np.sqrt(last), 1.25 * reach)
        peak = _exp(_mul(_add(_mul((disc, 0.0), (disc, 0.0)), half_square), (0.5, 0.0)))
        tail = _geometric(_size(peak) * reach / (last + 1) + TINY, reach / disc, last)
    else:
        y = _size(_exp(_add(r, (-abs(x), 0.0))))
        flat, tail = _geometric(y, y, first), _geometric(7.1, reach / 3, last + 1)
    if flat < UNIT or flat < tail:  # saturated on the whole cell, however wide that is
        a[0, 0] = 1.0 if x > 0 else 0.0
        return flat
    if kind == GELU:
        before, term = ZERO, _mul(DENSITY, _exp(half_square))
        _put(a, first, _normal(x, term))
        slope, bend = _mul((-x, 0.0), r), _mul((-reach, 0.0), r)
        for j in range(1, last + 1):
            _put(a, j, _mul(term, _ratio(reach, float(j))))
            before, term = term, _mul(_add(_mul(slope, term), _mul(bend, before)), _ratio(1.0, float(j)))
        return tail
    small = _exp((-abs(x), 0.0))
    term = low = _div(small, _add(ONE, small))  # σ(−|x|), which keeps its relative accuracy
    _put(a, first, low)
    for j in range(last):  # σ′ = σ − σ²
        for i in range(j + 1):
            term = _add(term, _mul((-a[i, 0], a[i, 1]), (a[j - i, 0], a[j - i, 1])))
        term = _put(a, j + 1, _mul(term, _ratio(-reach if x > 0 else reach, j + 1.0)))
    if x > 0:
        for j in range(last + 1):
            a[j, 0] = -a[j, 0]
        _put(a, first, _add(ONE, (a[0, 0], a[0, 1])))
    return tail


@kernel
def _series(kind: int, x: float, reach: float, a: Floats) -> float:
    """Write the series of f(x + reach·v) into `a`, which holds zeros. Return a bound on the sum of the rest."""
    last, first, r, point = len(a) - 1, np.int64(0), (reach, 0.0), (x, 0.0)
    if kind <= SOFTPLUS:
        tail = _step(kind, x, reach, a)
        top = _size((a[last, 0], a[last, 1]))
        if kind == SIGMOID:
            return tail
        for j in range(last, 0, -1):
            lower = _mul((a[j - 1, 0], a[j - 1, 1]), _ratio(reach, float(j)) if kind == SOFTPLUS else r)
            _put(a, j, lower if kind == SOFTPLUS else _add(lower, _mul((a[j, 0], a[j, 1]), point)))
        if kind == SOFTPLUS:
            _put(a, first, _add((max(x, 0.0), 0.0), _log1p(_exp((-abs(x), 0.0)))))
            return (top + tail) * reach
        _put(a, first, _mul((a[0, 0], a[0, 1]), point))
        return (top + tail) * reach + tail * abs(x)
    if kind == EXP:
        flat = _size(_exp(_add(point, r)))
        if flat < UNIT or reach > last / 2:
            return flat
    if kind <= COS:
        term, slope = _cos_sin(x) if kind != EXP else (_exp(point), ZERO)
        term, slope = (slope, term) if kind == SIN else (term, (-slope[0], slope[1]))
        for j in range(last + 1):
            _put(a, j, term)
            step = _ratio(reach, j + 1.0)
            term, slope = (
                (_mul(term, step), ZERO) if kind == EXP else (_mul(slope, step), _mul(term, (-step[0], step[1])))
            )
        return _geometric(_size(term) + _size(slope), reach / (last + 2), first)
    base = _add(ONE, point) if kind == LOG1P else point
    ratio, power = _div(r, base), 0.5 if kind == SQRT else -0.5 if kind == RSQRT else -1.0 if kind != LOG1P else 0.0
    root = base if kind == RECIPROCAL else _sqrt(base)
    term = _put(a, first, _log1p(point) if kind == LOG1P else root if kind == SQRT else _div(ONE, root))
    for j in range(1, last + 1):
        term = ratio if kind == LOG1P and j == 1 else _mul(term, _mul(ratio, _ratio(power - j + 1, float(j))))
        _put(a, j, term)
    return _geometric(_size(term), _size(ratio), first + 1)


@kernel
def expand(kind: int, centres: Floats, reach: Floats, out: Floats) -> None:
    """out[row, :-1, c] is the series of f(centre + reach·v), and out[row, -1, c] bounds its error in ℓ1."""
    kept = out.shape[1] - 1
    a = np.empty((kept + EXTRA, 2))
    for row in range(out.shape[0]):
        for c in range(out.shape[2]):
            for j in range(len(a)):
                a[j, 0] = a[j, 1] = 0.0
            x, r = centres[row, c], reach[row, c]
            error = _series(kind, x, r, a) if abs(x) + r < math.inf else math.inf
            for j in range(len(a)):
                error += a[j, 1] + (UNIT if j < kept else 1.0) * abs(a[j, 0])
            for j in range(kept):
                out[row, j, c] = a[j, 0]
            out[row, kept, c] = error * SLACK + TINY
