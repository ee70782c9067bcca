"""The states of sin-bm, from its angles."""

import math

import numpy as np

from simulators.arrays import Floats
from simulators.kernel import kernel

# Taylor coefficients of sin(πr)/r in r². On |r| ≤ 1/2 the remainder is below 2e-18.
SINE = np.array([(-1) ** k * math.pi ** (2 * k + 1) / math.factorial(2 * k + 1) for k in range(11)])


@kernel
def turns_to_states(values: Floats) -> None:
    """Overwrite flat angles, in turns, with X = sin²(π·turns)."""
    for i in range(values.size):  # unlike a call of the C library's sine, this loop vectorises
        r = values[i] - np.rint(values[i])
        square = r * r
        fourth = square * square
        even = SINE[10]
        odd = 0.0
        for k in range(4, -1, -1):  # two short chains, which the processor overlaps
            even = even * fourth + SINE[2 * k]
            odd = odd * fourth + SINE[2 * k + 1]
        x = square * (even + square * odd) ** 2
        values[i] = x if x < 1.0 else 1.0
