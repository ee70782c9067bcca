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
ZERO = (0.0, 0.0)
ONE = (1.0, 0.0)
DENSITY = (0.3989422804014327, 1e-16)  # 1/√(2π)
FIRST = np.int64(0)  # a literal 0 would have numba compile a second copy of each kernel that it is passed to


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
    middle = a[0] / b[0]
    least = abs(b[0]) - b[1]
    if not least > 0:
        return _ball(middle, math.inf)
    return _ball(middle, (a[1] + (abs(middle) + TINY) * b[1] + TINY) / least)


@kernel
def _sqrt(a: Ball) -> Ball:
    root = np.sqrt(a[0])
    return _ball(root, a[1] / root if a[0] > a[1] else math.inf)


@kernel
def _negative(a: Ball) -> Ball:
    return -a[0], a[1]


@kernel
def _size(a: Ball) -> float:
    return (abs(a[0]) + a[1]) * SLACK


@kernel
def _exp(x: Ball) -> Ball:
    if x[0] + x[1] < -231:
        return 0.0, TINY
    if not _size(x) < 700:
        return 0.0, math.inf
    scale = 1.0
    total = (1.0, 0.5)
    while _size(x) > scale / 4:
        scale *= 2
    for j in range(13, 0, -1):
        total = _add(ONE, _mul(total, _mul(x, _ratio(1.0, scale * j))))
    while scale > 1:
        total = _mul(total, total)
        scale = scale / 2
    return total


@kernel
def _cos_sin(x: float) -> tuple[Ball, Ball]:
    if not abs(x) < 1e9:
        return (0.0, 1.0), (0.0, 1.0)
    scale = 1.0
    cos = (1.0, 0.5)
    sin = (0.0, 0.5)
    while abs(x) > scale / 4:
        scale *= 2
    for j in range(13, 0, -1):
        cos, sin = _add(ONE, _mul(sin, _ratio(-x, scale * j))), _mul(cos, _ratio(x, scale * j))
    while scale > 1:
        cos, sin = _add(_mul(cos, cos), _mul(sin, _negative(sin))), _mul(_add(cos, cos), sin)
        scale /= 2
    return cos, sin


@kernel
def _log1p(y: Ball) -> Ball:
    scale = 1.0
    while not _size(y) <= 1 / 16:
        if scale > 2**16:
            return 0.0, math.inf
        y = _div(y, _add(ONE, _sqrt(_add(ONE, y))))
        scale = 2 * scale
    total = (0.0, 1.0)
    for j in range(14, 0, -1):
        total = _add(_ratio(1.0, float(j)), _mul(total, _negative(y)))
    return _mul(_mul(total, y), (scale, 0.0))


@kernel
def _normal(x: float, density: Ball) -> Ball:
    """Φ(x) = 1/2 + φ(x) Σ x^(2n+1)/(2n+1)!!, or Mills' bound far out."""
    if not abs(x) < 8:
        return 1.0 if x > 0 else 0.0, _size(density) / 8
    square = _mul((x, 0.0), (x, 0.0))
    term = (x, 0.0)
    total = (x, 0.0)
    odd = 3.0
    while odd < 2 * _size(square) or abs(term[0]) > UNIT * abs(total[0]):
        term = _mul(term, _mul(square, _ratio(1.0, odd)))
        total = _add(total, term)
        odd = odd + 2
    return _add((0.5, 0.0), _mul(density, _add(total, (0.0, _size(term)))))


@kernel
def _geometric(first: float, ratio: float, skipped: int) -> float:
    """Above Σ_{j ≥ skipped} first·ratio^j."""
    ratio = ratio * SLACK + TINY
    for _ in range(skipped):
        first = first * ratio * SLACK + TINY
    return first / (1 - ratio) * SLACK if ratio < 1 else math.inf


@kernel
def _get(a: Floats, j: int) -> Ball:
    return a[j, 0], a[j, 1]


@kernel
def _put(a: Floats, j: int, value: Ball) -> None:
    a[j, 0], a[j, 1] = value


# Each kernel from here to `_series` writes the series of one function at x + reach·v into `a`, which holds zeros, and
# returns a bound on the sum of the rest.


@kernel
def _normal_series(x: float, reach: float, a: Floats) -> float:
    last = len(a) - 1
    r = (reach, 0.0)
    half_square = _mul((x, 0.0), _ratio(-x, 2.0))
    flat = math.inf  # how far Φ is from 0 or 1 on the whole disc
    if abs(x) > 2 * reach + 1:
        swing = _add(_mul((abs(x), 0.0), r), _mul(r, _ratio(reach, 2.0)))
        flat = (reach + 1) * _size(_exp(_add(half_square, swing)))
    disc = max(np.sqrt(last), 1.25 * reach)
    peak = _exp(_mul(_add(_mul((disc, 0.0), (disc, 0.0)), half_square), (0.5, 0.0)))
    tail = _geometric(_size(peak) * reach / (last + 1) + TINY, reach / disc, last)
    if flat < UNIT or flat < tail:  # saturated on the whole box, however wide that is
        a[0, 0] = 1.0 if x > 0 else 0.0
        return flat
    before = ZERO
    term = _mul(DENSITY, _exp(half_square))
    _put(a, FIRST, _normal(x, term))
    slope = _mul((-x, 0.0), r)
    bend = _mul((-reach, 0.0), r)
    for j in range(1, last + 1):
        _put(a, j, _mul(term, _ratio(reach, float(j))))
        before, term = term, _mul(_add(_mul(slope, term), _mul(bend, before)), _ratio(1.0, float(j)))
    return tail


@kernel
def _sigmoid_series(x: float, reach: float, a: Floats) -> float:
    last = len(a) - 1
    nearest = _size(_exp(_add((reach, 0.0), (-abs(x), 0.0))))
    flat = _geometric(nearest, nearest, FIRST)
    tail = _geometric(7.1, reach / 3, last + 1)
    if flat < UNIT or flat < tail:  # saturated on the whole box, however wide that is
        a[0, 0] = 1.0 if x > 0 else 0.0
        return flat
    small = _exp((-abs(x), 0.0))
    term = _div(small, _add(ONE, small))  # σ(−|x|), which keeps its relative accuracy
    _put(a, FIRST, term)
    step = -reach if x > 0 else reach
    for j in range(last):  # σ′ = σ − σ²
        for i in range(j + 1):
            term = _add(term, _mul(_negative(_get(a, i)), _get(a, j - i)))
        term = _mul(term, _ratio(step, j + 1.0))
        _put(a, j + 1, term)
    if x > 0:  # σ(x) = 1 − σ(−x)
        for j in range(last + 1):
            a[j, 0] = -a[j, 0]
        _put(a, FIRST, _add(ONE, _get(a, FIRST)))
    return tail


@kernel
def _times_argument(x: float, reach: float, a: Floats, tail: float) -> float:
    """Multiply the series in `a`, whose rest is at most `tail`, by x + reach·v."""
    last = len(a) - 1
    top = _size(_get(a, last))
    for j in range(last, 0, -1):
        _put(a, j, _add(_mul(_get(a, j - 1), (reach, 0.0)), _mul(_get(a, j), (x, 0.0))))
    _put(a, FIRST, _mul(_get(a, FIRST), (x, 0.0)))
    return (top + tail) * reach + tail * abs(x)


@kernel
def _softplus_series(x: float, reach: float, a: Floats) -> float:
    """It is the integral of the sigmoid."""
    last = len(a) - 1
    tail = _sigmoid_series(x, reach, a)
    top = _size(_get(a, last))
    for j in range(last, 0, -1):
        _put(a, j, _mul(_get(a, j - 1), _ratio(reach, float(j))))
    _put(a, FIRST, _add((max(x, 0.0), 0.0), _log1p(_exp((-abs(x), 0.0)))))
    return (top + tail) * reach


@kernel
def _exp_series(x: float, reach: float, a: Floats) -> float:
    last = len(a) - 1
    flat = _size(_exp(_add((x, 0.0), (reach, 0.0))))
    if flat < UNIT or reach > last / 2:
        return flat
    term = _exp((x, 0.0))
    for j in range(last + 1):
        _put(a, j, term)
        term = _mul(term, _ratio(reach, j + 1.0))
    return _geometric(_size(term), reach / (last + 2), FIRST)


@kernel
def _wave_series(term: Ball, slope: Ball, reach: float, a: Floats) -> float:
    """For the solution of f″ = −f that has this value and slope at x."""
    last = len(a) - 1
    for j in range(last + 1):
        _put(a, j, term)
        step = _ratio(reach, j + 1.0)
        term, slope = _mul(slope, step), _mul(term, _negative(step))
    return _geometric(_size(term) + _size(slope), reach / (last + 2), FIRST)


@kernel
def _power_series(power: float, base: Ball, value: Ball, reach: float, a: Floats) -> float:
    """For this power of base + reach·v, or for its logarithm if the power is 0. `value` is that at v = 0."""
    ratio = _div((reach, 0.0), base)
    term = value
    _put(a, FIRST, term)
    for j in range(1, len(a)):
        factor = _mul(ratio, _ratio(power - j + 1, float(j)))
        term = ratio if power == 0 and j == 1 else _mul(term, factor)
        _put(a, j, term)
    return _geometric(_size(term), _size(ratio), FIRST + 1)


@kernel
def _series(kind: int, x: float, reach: float, a: Floats) -> float:
    point = (x, 0.0)
    if kind == GELU:
        return _times_argument(x, reach, a, _normal_series(x, reach, a))
    if kind == SWISH:
        return _times_argument(x, reach, a, _sigmoid_series(x, reach, a))
    if kind == SIGMOID:
        return _sigmoid_series(x, reach, a)
    if kind == SOFTPLUS:
        return _softplus_series(x, reach, a)
    if kind == EXP:
        return _exp_series(x, reach, a)
    if kind == SIN:
        cos, sin = _cos_sin(x)
        return _wave_series(sin, cos, reach, a)
    if kind == COS:
        cos, sin = _cos_sin(x)
        return _wave_series(cos, _negative(sin), reach, a)
    if kind == LOG1P:
        return _power_series(0.0, _add(ONE, point), _log1p(point), reach, a)
    if kind == RECIPROCAL:
        return _power_series(-1.0, point, _div(ONE, point), reach, a)
    if kind == SQRT:
        return _power_series(0.5, point, _sqrt(point), reach, a)
    return _power_series(-0.5, point, _div(ONE, _sqrt(point)), reach, a)


@kernel
def expand(kind: int, centres: Floats, reach: Floats, out: Floats) -> None:
    """out[row, :-1, c] is the series of f(centre + reach·v), and out[row, -1, c] bounds its error in ℓ1."""
    kept = out.shape[1] - 1
    a = np.empty((kept + EXTRA, 2))
    for row in range(out.shape[0]):
        for c in range(out.shape[2]):
            for j in range(len(a)):
                a[j, 0] = a[j, 1] = 0.0
            x = centres[row, c]
            r = reach[row, c]
            error = _series(kind, x, r, a) if abs(x) + r < math.inf else math.inf
            for j in range(len(a)):
                error += a[j, 1] + (UNIT if j < kept else 1.0) * abs(a[j, 0])
            for j in range(kept):
                out[row, j, c] = a[j, 0]
            out[row, kept, c] = error * SLACK + TINY
