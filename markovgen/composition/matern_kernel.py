"""The compiled sum of waves behind a Matérn function."""

import math

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from simulators.arrays import Floats
from simulators.kernel import kernel

LANES = 128  # points taken at a time: their inputs, waves and outputs stay in the first cache
GROUP = 4  # waves taken at a time, which quarters the loads and stores; the number of waves is a multiple of it


def _polynomial(odd: int) -> tuple[float, ...]:
    """cos(πt), or sin(πt)/t if odd, in t², highest power first: Chebyshev's 8 terms, good to 3e-15 on |t| ≤ 1/2."""
    taylor = Polynomial([(-1) ** k * math.pi ** (2 * k + odd) / math.factorial(2 * k + odd) for k in range(14)])
    short = taylor.convert(kind=Chebyshev, domain=[0, 0.25]).truncate(8).convert(kind=Polynomial)
    return tuple(short.coef[::-1].tolist())


_COSINE = _polynomial(odd=0)
_SINE = _polynomial(odd=1)


@kernel
def _cos_sin(turns: Floats, cosines: Floats, sines: Floats) -> None:
    """cos and sin of 2π·turns, from the half angle, in a loop that vectorises."""
    for p in range(turns.size):
        t = turns[p] - np.rint(turns[p])
        square = t * t
        sine = _SINE[0]
        cosine = _COSINE[0]
        for k in range(1, len(_SINE)):
            sine = sine * square + _SINE[k]
            cosine = cosine * square + _COSINE[k]
        sine *= t
        cosines[p] = 1 - 2 * sine * sine
        sines[p] = 2 * sine * cosine


@kernel
def sum_waves(points: Floats, cycles: Floats, amplitudes: Floats, values: Floats) -> None:
    """values[p] = Σ_k amplitudes[k, 0]·cos(2π cycles[k]·points[p]) + amplitudes[k, 1]·sin(the same).

    A short last block is worked at full length, so that every point meets the same operations in the same order.
    """
    inputs = points.shape[1]
    outputs = values.shape[1]
    x = np.zeros((inputs, LANES))
    y = np.empty((outputs, LANES))
    turns = np.empty((GROUP, LANES))
    cos = np.empty((GROUP, LANES))
    sin = np.empty((GROUP, LANES))
    for first in range(0, len(points), LANES):
        count = min(LANES, len(points) - first)
        for p in range(count):
            for i in range(inputs):
                x[i, p] = points[first + p, i]
        y[:] = 0
        for k in range(0, len(cycles), GROUP):
            turns[:] = 0
            for i in range(inputs):
                w0, w1, w2, w3 = cycles[k, i], cycles[k + 1, i], cycles[k + 2, i], cycles[k + 3, i]
                for p in range(LANES):
                    entry = x[i, p]
                    turns[0, p] += w0 * entry
                    turns[1, p] += w1 * entry
                    turns[2, p] += w2 * entry
                    turns[3, p] += w3 * entry
            _cos_sin(turns.reshape(-1), cos.reshape(-1), sin.reshape(-1))
            a = amplitudes[k : k + GROUP]
            for o in range(outputs):
                a0, a1, a2, a3 = a[0, 0, o], a[1, 0, o], a[2, 0, o], a[3, 0, o]
                b0, b1, b2, b3 = a[0, 1, o], a[1, 1, o], a[2, 1, o], a[3, 1, o]
                for p in range(LANES):
                    with_cosines = y[o, p] + a0 * cos[0, p] + a1 * cos[1, p] + a2 * cos[2, p] + a3 * cos[3, p]
                    y[o, p] = with_cosines + b0 * sin[0, p] + b1 * sin[1, p] + b2 * sin[2, p] + b3 * sin[3, p]
        for p in range(count):
            for o in range(outputs):
                values[first + p, o] = y[o, p]
