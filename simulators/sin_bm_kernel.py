"""The step of sin-bm."""

import math

import numpy as np

from simulators.arrays import Floats
from simulators.kernel import kernel

BLOCK = 2048  # steps between two wraps of the angle; a block stays in the first-level cache
# Taylor coefficients of sin(πr)/r in r². On |r| ≤ 1/2 the remainder is below 2e-18.
SINE = np.array([(-1) ** k * math.pi ** (2 * k + 1) / math.factorial(2 * k + 1) for k in range(11)])


@kernel
def noise_to_path(values: Floats, turns: Floats, step: float) -> None:
    """Overwrite flat (n·dim) noise with the path X = sin²(π·turns), and move `turns` to the path's end."""
    dim = turns.size
    for first in range(0, values.size, BLOCK * dim):
        block = values[first : first + BLOCK * dim]
        for coordinate in range(dim):
            column, angle = block[coordinate::dim], turns[coordinate]
            for i in range(column.size):
                angle += step * column[i]
                column[i] = angle
            turns[coordinate] = angle - np.rint(angle)
        for i in range(block.size):  # unlike a call of the C library's sine, this loop vectorises
            r = block[i] - np.rint(block[i])
            square = r * r
            fourth, even, odd = square * square, SINE[10], 0.0
            for k in range(4, -1, -1):  # two short chains, which the processor overlaps
                even, odd = even * fourth + SINE[2 * k], odd * fourth + SINE[2 * k + 1]
            x = square * (even + square * odd) ** 2
            block[i] = x if x < 1.0 else 1.0
