"""The kernels that find the extremes of polynomials on [−1, 1]^d, given by their tensor Chebyshev coefficients."""

import math

import numpy as np

from markovgen.certificates.enclosure.rounding import SLACK, TINY, UNIT
from simulators.arrays import Floats
from simulators.kernel import kernel

UPPER, ERROR, NORM, OWNER = range(4)  # what `peaks` keeps for each piece; the owner is the box that it came from


@kernel
def restrict(centres: Floats, halves: Floats, out: Floats, errors: Floats) -> None:
    """T_k(centre + half·t) is within errors[i, k] of Σ_j out[i, j, k] T_j(t), for intervals inside [−1, 1].

    A slip at step j of the recurrence reaches step k through U_(k−j), which is at most k − j + 1.
    """
    side = out.shape[1]
    count = out.shape[2]
    length = max(side, count) + 2
    for i in range(len(centres)):
        before = np.zeros(length)
        now = np.zeros(length)
        largest = 1.0
        now[0] = 1.0
        for k in range(count):
            norm = tail = 0.0
            for j in range(length):
                norm += abs(now[j])
                if j < side:
                    out[i, j, k] = now[j]
                else:
                    tail += abs(now[j])
            largest = max(largest, norm)
            errors[i, k] = (tail + 6 * k * (k + 1) * UNIT * largest) * SLACK + TINY
            for j in range(k + 2):
                if j == 0:
                    lower = 0.0
                elif j == 1:
                    lower = 2 * now[0]
                else:
                    lower = now[j - 1]
                step = 2 * centres[i] * now[j] + halves[i] * (lower + now[j + 1])
                before[j] = step - before[j] if k else step / 2
            before, now = now, before


@kernel
def _measure(a: Floats, error: float, signs: Floats, both: bool) -> tuple[float, float, float]:
    """An upper end of the function, the polynomial's best corner less its rounding, and its ℓ1 norm."""
    rest = 0.0
    best = -math.inf
    for j in range(1, len(a)):
        rest += abs(a[j])
    for corner in range(len(signs)):
        value = 0.0
        for j in range(len(a)):
            value += signs[corner, j] * a[j]
        best = max(best, abs(value) if both else value)
    norm = (abs(a[0]) + rest) * SLACK
    rounding = (len(a) + 4) * UNIT * (norm + error) + TINY
    constant = abs(a[0]) if both else a[0]
    return constant + rest + error + rounding, best - rounding, norm


@kernel
def _halve(a: Floats, matrix: Floats, stride: int, out: Floats) -> None:
    side = len(matrix)
    for first in range(0, len(a), side * stride):
        for offset in range(first, first + stride):
            for j in range(side):
                total = 0.0
                for k in range(j, side):
                    total += matrix[j, k] * a[np.uint64(offset + k * stride)]
                out[offset + j * stride] = total


@kernel
def _most_bent_stride(piece: Floats, bends: Floats, side: int) -> int:
    """The stride of the axis along which the piece is furthest from straight."""
    stride = 1
    most = -1.0
    step = len(piece)
    for axis in range(len(bends)):
        step //= side
        bend = 0.0
        for j in range(len(piece)):
            bend += bends[axis, j] * abs(piece[j])
        if bend > most:
            stride = step
            most = bend
    return stride


@kernel
def peaks(
    polynomials: Floats, errors: Floats, signs: Floats, bends: Floats, halves: Floats, slip: float, both: bool,
    floor: float, offset: float, share: float, ceiling: float, splits: int, uppers: Floats,
) -> tuple[float, int]:  # fmt: skip
    """Upper ends of functions that are within `errors` of `polynomials`; of their sizes if `both`.

    The piece with the highest upper end is halved, until none is more than share·(floor + offset) above `floor`, the
    best value surely attained. Returns the new floor and the number of `splits` left.
    """
    boxes, size = polynomials.shape
    pool = np.empty((boxes + splits + 1, size))
    piece = np.empty(size)
    facts = np.empty((len(pool), 4))
    best = np.empty(boxes)
    for i in range(boxes):
        for j in range(size):
            pool[i, j] = polynomials[i, j]
        facts[i, UPPER], best[i], facts[i, NORM] = _measure(pool[i], errors[i], signs, both)
        facts[i, ERROR] = errors[i]
        facts[i, OWNER] = i
        uppers[i] = -math.inf
        floor = max(floor, best[i] - errors[i])
    count = boxes
    while count:
        top = 0
        for i in range(count):
            if facts[i, UPPER] > facts[top, UPPER]:
                top = i
        upper = facts[top, UPPER]
        error = facts[top, ERROR]
        norm = facts[top, NORM]
        box = int(facts[top, OWNER])
        tolerance = share * max(floor + offset, 0.0)
        if min(upper, ceiling) <= floor + tolerance or not splits:
            break
        count -= 1
        for j in range(size):
            piece[j] = pool[top, j]
            pool[top, j] = pool[count, j]
        for j in range(4):
            facts[top, j] = facts[count, j]
        if upper - error - best[box] <= max(tolerance / 2, error):  # only a better polynomial would help
            uppers[box] = max(uppers[box], upper)
            continue
        stride = _most_bent_stride(piece, bends, halves.shape[1])
        error = (error + slip * norm) * SLACK + TINY
        for half in range(2):
            _halve(piece, halves[half], stride, pool[count])
            facts[count, UPPER], value, facts[count, NORM] = _measure(pool[count], error, signs, both)
            facts[count, ERROR] = error
            facts[count, OWNER] = box
            best[box] = max(best[box], value)
            floor = max(floor, value - error)
            count += 1
        splits -= 1
    for i in range(count):
        box = int(facts[i, OWNER])
        uppers[box] = max(uppers[box], facts[i, UPPER])
    return floor, splits
