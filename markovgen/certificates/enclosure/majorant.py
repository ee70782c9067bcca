"""Coarse enclosures that hold on a box of any size, in any dimension.

Each function has an interval for its values, and numbers b_k with |∂^α f| ≤ k!·b_k whenever |α| = k ≥ 1. Read as a
power series in one variable, these bound a product by their product and a composition by their composition.
"""

import math
from typing import Self

import numpy as np

from markovgen.certificates.enclosure import elementary
from markovgen.certificates.enclosure.affine import Affine, product
from markovgen.certificates.enclosure.arrays import Enclosed
from markovgen.certificates.enclosure.rounding import TINY, above, below, up
from simulators.arrays import Floats

# Above sup |f^(k)| on the whole line, for k = 1 to 4.
SLOPES = {
    "gelu": (1.13, 0.8, 0.78, 1.6),
    "swish": (1.1, 0.501, 0.31, 0.501),
    "sigmoid": (0.251, 0.097, 0.126, 0.128),
    "softplus": (1.0, 0.251, 0.097, 0.126),
    "sin": (1.0, 1.0, 1.0, 1.0),
    "cos": (1.0, 1.0, 1.0, 1.0),
}
DIPS = {"gelu": -0.17, "swish": -0.28}  # below the one minimum, which lies in [−2, 0]
POWERS = {"reciprocal": -1.0, "rsqrt": -0.5, "sqrt": 0.5, "log1p": 0.0}


class Majorant(Enclosed):
    """`data` holds the lower end, the upper end, then b_1, b_2, …"""

    @classmethod
    def of(cls, low: Floats, high: Floats, slopes: Floats) -> Self:
        """A NaN is a bound that was lost."""
        low = np.where(np.isnan(low), -np.inf, low)
        high = np.where(np.isnan(high), np.inf, high)
        slopes = np.where(np.isnan(slopes), np.inf, slopes)
        return cls(np.concatenate([low, high, slopes], axis=-2))

    @classmethod
    def inputs(cls, low: Floats, high: Floats, order: int) -> Self:
        return cls.of(low[:, None], high[:, None], np.eye(order, 1) * np.ones_like(low[:, None]))

    @property
    def parts(self) -> tuple[Floats, Floats, Floats]:
        return self.data[..., :1, :], self.data[..., 1:2, :], self.data[..., 2:, :]

    @property
    def _size(self) -> Floats:
        return np.abs(self.data[..., :2, :]).max(-2, keepdims=True)

    def like(self, data: Floats) -> Self:
        return type(self)(data)

    def constant(self, value: float) -> Self:
        data = np.zeros(self.data.shape[-2:])
        data[:2] = value
        return self.like(data)

    def plus(self, other: Self) -> Self:
        low, high, slopes = self.like(self.data + other.data).parts
        return self.of(np.where(low == 0, 0, below(low)), above(high), up(slopes))  # a sum of zero is exact

    def dot(self, other: Self) -> Self:
        (a, b, slopes) = self.parts
        (c, d, others) = other.parts
        corners = np.array([a * c, a * d, b * c, b * d])
        low = below(corners.min(0))
        high = above(corners.max(0))
        low = np.where((other is self) | ((a >= 0) & (c >= 0)), np.maximum(low, 0), low)
        terms = self.of(low, high, up(self._size * others + other._size * slopes + _times(slopes, others)))
        while terms.shape[-1] > 1:
            half = terms.shape[-1] // 2
            terms = terms[..., :half].plus(terms[..., half : 2 * half]).join(terms[..., 2 * half :])
        return terms[..., 0]

    def map(self, affine: Affine) -> Self:
        low, high, slopes = self.parts
        middle = low / 2 + high / 2
        radius = up(np.maximum(high - middle, middle - low))
        size = affine.size[:, 1:]
        slip = affine.slip[:, 1:]
        radius = up(product(size, radius, -3) + product(slip, np.abs(middle), -3) + affine.slip[:, :1, None])
        middle = product(affine.middle[:, 1:], middle, -3) + affine.middle[:, :1, None]
        radius[~np.isfinite(middle)] = np.inf
        return self.of(below(middle - radius), above(middle + radius), up(product(size, slopes, -3)))

    def apply(self, function: str) -> Self:
        low, high, slopes = self.parts
        low_down, low_up = _value(function, low)
        high_down, high_up = _value(function, high)
        least = np.minimum(low_down, high_down)
        most = np.maximum(low_up, high_up)
        orders = range(1, slopes.shape[-2] + 1)
        if function in SLOPES:
            outer = [up(SLOPES[function][k - 1] / math.factorial(k)) for k in orders]
        elif function == "exp":
            outer = [up(most / math.factorial(k)) for k in orders]
        else:  # a power or a logarithm, whose derivatives are largest nearest its singularity
            distance = below(low + 1) if function == "log1p" else np.maximum(low, -high)
            inside = (distance > 0) & ((low > -1) | (function == "reciprocal"))
            inverse = np.where(inside, up(1 / distance), np.inf)
            nearest = 1.0 if function == "log1p" else np.where(low > 0, low_up, np.maximum(-least, most))
            outer = _binomials(POWERS[function], len(orders), nearest, inverse)
            least = np.where(inside, least, -np.inf)
            most = np.where(inside, most, np.inf)
        if function in DIPS:
            least = np.where((low < 0) & (high > -2), DIPS[function], least)
        elif function in ("sin", "cos"):
            reach = up((high - low) / 2)
            least = np.maximum(below(least - reach), -1)
            most = np.minimum(above(most + reach), 1)
        elif function in POWERS:
            least = np.where(low >= 0, np.maximum(least, 0), least)
        else:  # exp, sigmoid and softplus are positive
            least = np.maximum(least, 0)
        return self.of(least, most, _compose(outer, slopes))

    def softmax(self) -> Self:
        # With s the shares and δ the scores' increments, each share is s_i exp(δ_i) / (1 + Σ s_j (exp(δ_j) − 1)).
        low, _, slopes = self.parts
        order = slopes.shape[-2]
        growth = _compose([up(1 / math.factorial(k + 1)) for k in range(order)], slopes.max(-3, keepdims=True))
        shares = up(2 * _compose([1.0] * order, growth))  # (1 + G)/(1 − G) − 1
        return self.of(np.zeros_like(low), np.ones_like(low), np.broadcast_to(shares, slopes.shape))

    def normalise(self, weight: float) -> Self:
        # Scaled by the root at the point itself, the features have a weighted mean square below 1. If D bounds the
        # weighted root mean square of their increments, the root changes by a factor within (1 − 2D − D²)^(−1/2).
        low, high, slopes = self.parts
        share = up(weight / self.shape[-1])
        limit = up(math.sqrt(self.shape[-1] / weight))
        spread = up(np.sqrt(up(share * up((slopes * slopes).sum(-3, keepdims=True)))))
        change = _compose(_binomials(-0.5, slopes.shape[-2], 1.0, 1.0), up(2 * spread + _times(spread, spread)))
        size = np.minimum(self._size, limit)
        low = np.clip(low, -limit, 0)
        high = np.clip(high, 0, limit)
        return self.of(low, high, up(slopes + size * change + _times(slopes, change)))


def _value(function: str, x: Floats) -> tuple[Floats, Floats]:
    out = np.empty((1, 2, x.size))
    reach = np.full((1, x.size), TINY)
    elementary.expand(elementary.FUNCTIONS.index(function), x.reshape(1, -1).copy(), reach, out)
    middle, radius = out[0].reshape(2, *x.shape)
    return below(middle - radius), above(middle + radius)


def _binomials(power: float, order: int, value: Floats | float, inverse: Floats | float) -> list[Floats | float]:
    """The sizes of the Taylor coefficients of x^power, or for power 0 of the logarithm, where 1/|x| is `inverse`."""
    terms = [value]
    for k in range(order):
        factor = 1.0 if power == k else abs(power - k)  # the first derivative of the logarithm brings down nothing
        terms.append(up(terms[-1] * (inverse * factor / (k + 1))))
    return terms[1:]


def _times(a: Floats, b: Floats) -> Floats:
    """The product of two series with no constant term."""
    out = np.zeros(np.broadcast_shapes(a.shape, b.shape))
    for k in range(1, a.shape[-2]):
        out[..., k:, :] += a[..., k - 1 : k, :] * b[..., :-k, :]
    return up(out)


def _compose(outer: list[Floats | float], inner: Floats) -> Floats:
    """Σ_j outer[j − 1]·inner^j."""
    total = outer[0] * inner
    power = inner
    for j in range(1, len(outer)):
        power = _times(power, inner)
        total[..., j:, :] += outer[j] * power[..., j:, :]
    return up(total)
