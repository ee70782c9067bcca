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
WRAP = 2048  # steps between two wraps of a walk; they stay in the first-level cache
U = np.uint64
LOW = 2**32 - 1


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
SIGNED_STEP = np.r_[WIDTH, -WIDTH] * 2.0**-52  # by a draw's low nine bits: its layer, then its sign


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
    _draw(values, words, None, 0.0)


@kernel
def fill_turns(rows: Floats, words: NDArray[np.uint64], turns: Floats, step: float) -> None:
    """A walk in each row, from that row's generator and angles."""
    for i in range(len(rows)):
        _walk(rows[i], words[i], turns[i], step)


@kernel
def _walk(values: Floats, words: NDArray[np.uint64], turns: Floats, step: float) -> None:
    """Fill flat (n·dim) values with a walk of normal steps from `turns`, up to whole numbers, and advance both."""
    dim = turns.size
    for first in range(0, values.size, WRAP * dim):
        block = values[first : first + WRAP * dim]
        if dim == 1:  # each sum waits for the one before, which is free while the next draw is made
            _draw(block, words, step, turns[0])
        else:
            _draw(block, words, None, 0.0)
            for j in range(dim):
                column = block[j::dim]
                total = turns[j]
                for i in range(column.size):
                    column[i] = total = total + step * column[i]
        for j in range(dim):
            turns[j] = block[j - dim] - np.rint(block[j - dim])


@kernel
def _draw(values: Floats, words: NDArray[np.uint64], step: float | None, total: float) -> None:
    """The draws, or with a step, their running sums from `total`."""
    state = (words[0], words[1], words[2], words[3])
    i = U(0)
    size = U(values.size)
    while i < size:
        while i < size:  # 99 draws in 100 stay in this loop, which calls nothing and so keeps all in registers
            bits, state = _next(state)
            x = float(np.int64((bits >> U(9)) & U(2**52 - 1))) * SIGNED_STEP[bits & U(511)]
            if abs(x) >= INSIDE[bits & U(255)]:
                break
            values[i] = total = x if step is None else total + step * x
            i += U(1)
        else:
            break
        accepted, x, state = _at_the_edge(x, bits, state)
        if accepted:
            values[i] = total = x if step is None else total + step * x
            i += U(1)
    words[0], words[1], words[2], words[3] = state


@kernel
def _at_the_edge(x: float, bits: U, state: tuple[U, U, U, U]) -> tuple[bool, float, tuple[U, U, U, U]]:
    """Judge a draw from the part of its layer that sticks out of the density. The lowest layer draws from the tail."""
    layer = bits & U(255)
    if layer != 0:
        u, state = _uniform(state)
        return (HEIGHT[layer - U(1)] - HEIGHT[layer]) * u + HEIGHT[layer] < math.exp(-x * x / 2), x, state
    while True:
        u, state = _uniform(state)
        v, state = _uniform(state)
        x = -math.log1p(-u) / TAIL
        if -2 * math.log1p(-v) > x * x:
            negative = (bits >> U(17)) & U(1)
            return True, -TAIL - x if negative else TAIL + x, state


def path_words(seed: int, stream: tuple[int, ...], first: int, count: int) -> NDArray[np.uint64]:
    """The states of `generator(seed, *stream, i)` for `count` values of i from `first`, as (count, 4).

    Making one NumPy generator costs as much as thousands of steps. So NumPy hashes what the paths share, and a kernel
    takes SeedSequence's last steps for each.
    """
    key_words = sum(2 if key >= 2**32 else 1 for key in stream)
    hashed = 16 + 4 * key_words
    pool = np.random.SeedSequence(seed, spawn_key=stream).pool
    return _finish_seeding(pool, 0x43B0D7E5 * pow(0x931E8875, hashed, 2**32) % 2**32, first, count)


@kernel
def _scramble(word: int, constant: int, factor: int) -> tuple[int, int]:
    after = constant * factor & LOW
    word = (word ^ constant) * after & LOW
    return word ^ (word >> 16), after


@kernel
def _finish_seeding(pool: NDArray[np.uint32], constant: int, first: int, count: int) -> NDArray[np.uint64]:
    words = np.zeros((count, 4), np.uint64)
    mixed = np.empty(4, np.int64)
    for i in range(count):
        mixing = constant
        drawing = 0x8B51F9DD
        for j in range(4):
            word, mixing = _scramble(first + i, mixing, 0x931E8875)
            word = (0xCA01F9DD * np.int64(pool[j]) - 0x4973F715 * word) & LOW
            mixed[j] = word ^ (word >> 16)
        for j in range(6):
            word, drawing = _scramble(mixed[j % 4], drawing, 0x58F38DED)
            words[i, j // 2] |= U(word) << U(32 * (j % 2))
        state = (words[i, 0], words[i, 1], words[i, 2], U(1))
        for _ in range(12):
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
