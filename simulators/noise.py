"""Standard normal noise: the draws of NumPy's `standard_normal` on SFC64, to rounding, several times faster.

NumPy calls its generator through a pointer and branches on each draw's sign, which costs more than all the rest of
a step. Here both the generator (Doty-Humphrey) and the ziggurat (Marsaglia and Tsang, 2000) are in one loop.
"""

import math

import numpy as np
from numpy.typing import NDArray

from simulators.arrays import Floats
from simulators.kernel import kernel

TAIL = 3.6541528853610088  # where the tail starts if 256 layers of equal area cover the density
U = np.uint64
WARM_UP = 24  # twice the rounds that NumPy discards, since numbered seeds differ in few bits


def _layers() -> tuple[Floats, Floats, Floats]:
    """Each layer's width, the part of it that lies wholly under the density, and the density at its edge."""
    height = math.exp(-TAIL * TAIL / 2)
    area = TAIL * height + math.sqrt(math.pi / 2) * math.erfc(TAIL / math.sqrt(2))
    edges = np.zeros(256)
    edges[255] = TAIL
    for i in range(254, 0, -1):
        edges[i] = math.sqrt(-2 * math.log(area / edges[i + 1] + math.exp(-(edges[i + 1] ** 2) / 2)))
    return np.r_[area / height, edges[1:]], np.r_[TAIL, edges[:-1]], np.exp(-edges * edges / 2)


WIDTH, INSIDE, HEIGHT = _layers()


@kernel
def _next(state: tuple[U, U, U, U]) -> tuple[U, tuple[U, U, U, U]]:
    a, b, c, count = state
    bits = a + b + count
    return bits, (b ^ (b >> U(11)), c + (c << U(3)), ((c << U(24)) | (c >> U(40))) + bits, count + U(1))


@kernel
def _uniform(state: tuple[U, U, U, U]) -> tuple[float, tuple[U, U, U, U]]:
    bits, state = _next(state)
    return float(np.int64(bits >> U(11))) * 2.0**-53, state


@kernel
def fill_normal(values: Floats, words: NDArray[np.uint64]) -> None:
    """Fill a flat array, and advance `words`, which come from `generator_words`."""
    state = (words[0], words[1], words[2], words[3])
    for i in range(values.size):
        while True:
            bits, state = _next(state)
            layer, sign = bits & U(255), (bits >> U(8)) & U(1)
            x = float(np.int64((bits >> U(9)) & U(2**52 - 1))) * 2.0**-52 * WIDTH[layer]
            if x < INSIDE[layer]:
                break
            if layer == 0:
                while True:
                    u, state = _uniform(state)
                    v, state = _uniform(state)
                    x = -math.log1p(-u) / TAIL
                    if -2 * math.log1p(-v) > x * x:
                        break
                x, sign = TAIL + x, (bits >> U(17)) & U(1)
                break
            u, state = _uniform(state)
            if (HEIGHT[layer - U(1)] - HEIGHT[layer]) * u + HEIGHT[layer] < math.exp(-x * x / 2):
                break
        values[i] = x * float(1 - 2 * np.int64(sign))
    words[0], words[1], words[2], words[3] = state


@kernel
def numbered_words(key: NDArray[np.uint64], first: int, count: int) -> NDArray[np.uint64]:
    """The states of `count` generators, numbered from `first`, without the cost of NumPy's seeding.

    SFC64 takes any three words as a seed, and is then run until they are mixed.
    """
    words = np.empty((count, 4), np.uint64)
    for i in range(count):
        state = (key[0], key[1] ^ U(first + i), key[2], U(1))
        for _ in range(WARM_UP):
            _, state = _next(state)
        words[i, 0], words[i, 1], words[i, 2], words[i, 3] = state
    return words


@kernel
def fill_uniform(values: Floats, words: NDArray[np.uint64]) -> None:
    """Fill each row of `values` from the generator in that row of `words`, and advance it."""
    for i in range(len(values)):
        state = (words[i, 0], words[i, 1], words[i, 2], words[i, 3])
        for j in range(values.shape[1]):
            values[i, j], state = _uniform(state)
        words[i, 0], words[i, 1], words[i, 2], words[i, 3] = state


def generator_words(rng: np.random.Generator) -> NDArray[np.uint64]:
    """A copy of an SFC64 generator's state. Draw from the copy or from the generator, never from both."""
    return rng.bit_generator.state["state"]["state"]
