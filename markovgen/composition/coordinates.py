"""The coordinates z in which the second paper's targets and models read a point x of the unit cube."""

import math

from simulators.arrays import Floats

CUBE_SCALE = 12**0.5


def centred(points: Floats) -> Floats:
    """z = √12 (x − 1/2): mean 0 and variance 1 under the uniform law on the unit cube, and |z| ≤ √3."""
    return CUBE_SCALE * (points - 0.5)


def cube_radius(inputs: int) -> float:
    """The largest Euclidean norm of z."""
    return CUBE_SCALE / 2 * math.sqrt(inputs)
