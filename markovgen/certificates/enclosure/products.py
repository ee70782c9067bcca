"""The kernels of Taylor models.

A model is a block (coefficients + 1, boxes): its coefficients by rising degree, then its error. Boxes come last, so
that every inner loop vectorises. A model's grades are the weighted sums of its coefficients' sizes, degree by degree.
"""

import numpy as np
from numpy.typing import NDArray

from markovgen.certificates.enclosure.rounding import SLACK, TINY, UNIT
from simulators.arrays import Floats
from simulators.kernel import kernel

Indices = NDArray[np.uint32]  # unsigned, so that numba does not test for an index from the end


@kernel
def multiply(matrix: Floats, x: Floats, out: Floats) -> None:
    """out[b] += matrix @ x[b]. Not BLAS, whose order of summation may depend on its threads."""
    rows, inner = matrix.shape
    for b in range(x.shape[0]):
        for i in range(rows):
            for quad in range(inner // 4):
                j = 4 * quad
                w0 = matrix[i, j]
                w1 = matrix[i, j + 1]
                w2 = matrix[i, j + 2]
                w3 = matrix[i, j + 3]
                for c in range(x.shape[2]):
                    out[b, i, c] += w0 * x[b, j, c] + w1 * x[b, j + 1, c] + w2 * x[b, j + 2, c] + w3 * x[b, j + 3, c]
            for j in range(inner - inner % 4, inner):
                w0 = matrix[i, j]
                for c in range(x.shape[2]):
                    out[b, i, c] += w0 * x[b, j, c]


@kernel
def grade(models: Floats, starts: Indices, weights: Floats, out: Floats) -> None:
    """Upper ends of the grades, for as many degrees as `weights` has."""
    for row in range(models.shape[0]):
        for k in range(len(weights)):
            for c in range(out.shape[2]):
                out[row, k, c] = 0.0
            for i in range(starts[k], starts[k + 1]):
                for c in range(out.shape[2]):
                    out[row, k, c] += abs(models[row, i, c])
            weight = weights[k] * SLACK
            for c in range(out.shape[2]):
                out[row, k, c] = out[row, k, c] * weight + TINY


@kernel
def _convolve(a: Floats, b: Floats, offsets: Indices, pairs: Indices, count: int, skip: int, out: Floats) -> None:
    """Add the first `count` coefficients of a·b to `out`. With skip = 1, a's constant is taken as zero."""
    for o in range(count):
        t = np.int64(offsets[o]) + skip
        end = np.int64(offsets[o + 1])
        while t + 3 <= end:
            i0 = pairs[t, 0]
            i1 = pairs[t + 1, 0]
            i2 = pairs[t + 2, 0]
            j0 = pairs[t, 1]
            j1 = pairs[t + 1, 1]
            j2 = pairs[t + 2, 1]
            for c in range(out.shape[1]):
                out[o, c] += a[i0, c] * b[j0, c] + a[i1, c] * b[j1, c] + a[i2, c] * b[j2, c]
            t += 3
        while t < end:
            i0 = pairs[t, 0]
            j0 = pairs[t, 1]
            for c in range(out.shape[1]):
                out[o, c] += a[i0, c] * b[j0, c]
            t += 1


@kernel
def _dropped(a: Floats, b: Floats, degree: int, out: Floats) -> None:
    """From the grades a and b: out = (the norm of the product's part above `degree`, a's norm, b's norm)."""
    for c in range(out.shape[1]):
        out[0, c] = out[1, c] = out[2, c] = 0.0
    for i in range(a.shape[0] - 1, degree, -1):
        for c in range(out.shape[1]):
            out[1, c] += a[i, c]
    for j in range(degree + 1):
        i = degree - j
        for c in range(out.shape[1]):
            out[0, c] += out[1, c] * b[j, c]
            out[1, c] += a[i, c]
            out[2, c] += b[j, c]


@kernel
def contract(
    a: Floats, b: Floats, a_grades: Floats, b_grades: Floats, terms: Indices, offsets: Indices, pairs: Indices,
    out: Floats,
) -> None:  # fmt: skip
    """out[row] += Σ_t a[terms[row, t, 0]] · b[terms[row, t, 1]]."""
    n = a.shape[1] - 1
    degree = a_grades.shape[1] - 1
    rounding = (n * terms.shape[1] + 1) * UNIT
    norms = np.empty((3, a.shape[2]))
    for row in range(terms.shape[0]):
        for t in range(terms.shape[1]):
            i = terms[row, t, 0]
            j = terms[row, t, 1]
            _convolve(a[i], b[j], offsets, pairs, n, np.int64(0), out[row])
            _dropped(a_grades[i], b_grades[j], degree, norms)
            for c in range(a.shape[2]):
                carried = a[i, n, c] * (norms[2, c] + b[j, n, c]) + norms[1, c] * b[j, n, c]
                out[row, n, c] += (norms[0, c] + carried + rounding * norms[1, c] * norms[2, c]) * SLACK + TINY


@kernel
def horner(
    u: Floats, grades: Floats, reach: Floats, series: Floats, starts: Indices, weights: Floats, offsets: Indices,
    pairs: Indices, out: Floats,
) -> None:  # fmt: skip
    """out = Σ_j series[j] v^j + (an error of series[-1]), where v = (u − u's constant)/reach has norm at most 1.

    The partial sum that v^j will multiply is needed only to degree p − j.
    """
    n = u.shape[1] - 1
    degree = len(weights) - 1
    boxes = u.shape[2]
    v = np.empty((n, boxes))
    v_grades = np.empty((degree + 1, boxes))
    norms = np.empty((3, boxes))
    old = np.empty((1, n, boxes))
    new = np.empty((1, n, boxes))
    old_grades = np.empty((1, degree + 1, boxes))
    for row in range(u.shape[0]):
        for i in range(n):
            for c in range(boxes):
                v[i, c] = u[row, i, c] / reach[row, c]
        for k in range(degree + 1):
            for c in range(boxes):
                v_grades[k, c] = 0.0 if k == 0 else grades[row, k, c] / reach[row, c] * SLACK + TINY
        for c in range(boxes):
            old[0, 0, c] = series[row, degree, c]
            out[row, n, c] = series[row, degree + 1, c]
        for kept in range(1, degree + 1):
            count = np.int64(starts[kept + 1])
            grade(old, starts, weights[:kept], old_grades)
            for c in range(boxes):
                old_grades[0, kept, c] = 0.0
                new[0, 0, c] = series[row, degree - kept, c]
            for i in range(1, count):
                for c in range(boxes):
                    new[0, i, c] = 0.0
            _convolve(v, old[0], offsets, pairs, count, np.int64(1), new[0])
            _dropped(v_grades, old_grades[0], kept, norms)
            for c in range(boxes):
                slip = u[row, n, c] / reach[row, c] + (n + 2) * UNIT
                out[row, n, c] += (norms[0, c] + slip * norms[2, c]) * SLACK + TINY
            old, new = new, old
        for i in range(n):
            for c in range(boxes):
                out[row, i, c] = old[0, i, c]
        for c in range(boxes):
            out[row, n, c] *= SLACK
