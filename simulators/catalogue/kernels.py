"""The steps of the catalogue's processes. Most overwrite (n, dim) noise with the path, and move `state` to its end."""

import math

import numpy as np
from numpy.typing import NDArray

from simulators.arrays import Floats
from simulators.kernel import kernel

Indices = NDArray[np.int32]


@kernel
def folded_path(values: Floats, state: Floats, sigma: float, pull: float) -> None:
    for i in range(values.shape[0]):
        for j in range(state.size):
            y = state[j] + sigma * values[i, j]
            if pull:
                y += pull * math.sin(4 * math.pi * state[j])
            values[i, j] = state[j] = abs(y - 2 * np.rint(y / 2))


@kernel
def tanh_path(values: Floats, state: Floats, matrix: Floats, sigma: float) -> None:
    """`state` is u = 2X − 1."""
    for i in range(values.shape[0]):
        for j in range(state.size):
            y = sigma * values[i, j]
            for k in range(state.size):
                y += matrix[j, k] * state[k]
            values[i, j] = 1 / (1 + math.exp(-2 * y))
        for j in range(state.size):
            state[j] = 2 * values[i, j] - 1


@kernel
def _normal_cdf(z: float) -> float:
    """Never rounded to 0 or 1, from where no path could go on."""
    return min(max(math.erfc(-z * math.sqrt(0.5)) / 2, 1e-300), 1 - 2.0**-53)


@kernel
def copula_path(values: Floats, state: Floats, a: float, scale: float) -> None:
    """`state` is Z = Φ⁻¹(X)."""
    for i in range(values.shape[0]):
        for j in range(state.size):
            state[j] = a * state[j] + scale * values[i, j]
            values[i, j] = _normal_cdf(state[j])


@kernel
def sigmoid_path(values: Floats, state: Floats, sigma: float) -> None:
    """`state` is the Brownian motion."""
    for i in range(values.shape[0]):
        for j in range(state.size):
            state[j] += sigma * values[i, j]
            values[i, j] = 1 / (1 + math.exp(min(-state[j], 700.0)))


@kernel
def rotation_path(path: Floats, start: Floats, alpha: Floats) -> None:
    for i in range(path.shape[0]):
        for j in range(start.size):
            path[i, j] = (start[j] + (i + 1) * alpha[j]) % 1.0


@kernel
def gibbs_path(path: Floats, state: Floats, n: int, a: float, b: float, rng: np.random.Generator) -> None:
    """A Beta draw takes a varying amount of noise, so this kernel holds the generator."""
    uniform = n == 0 and a == 1 and b == 1
    for i in range(path.shape[0]):
        for j in range(state.size):
            k = 0
            for _ in range(n):
                k += rng.random() < state[j]
            path[i, j] = state[j] = rng.random() if uniform else rng.beta(a + k, b + n - k)


@kernel
def fractional_path(values: Floats, start: Floats, ratios: Floats, weights: Floats) -> None:
    """Φ(Z), where Z_0 = `start`, Var Z = 1 and Cov(Z_0, Z_k) = Σ_i weights_i ratios_i^(k − 1) for k ≥ 1.

    This is Schur's algorithm for the Cholesky factor of a Toeplitz matrix. Its two vectors, the covariances of the
    future with the forward and the backward prediction error, stay sums of the same exponentials, so a step costs
    their number and not the length of the past.
    """
    forward = weights.copy()
    backward = weights.copy()
    variance = 1.0
    total = weights.sum()
    memory = start.reshape(-1, 1) * weights  # each coordinate's forecast, by exponential
    for i in range(values.shape[0]):
        reflection = total / variance
        total = 0.0
        variance *= 1 - reflection * reflection
        for m in range(ratios.size):
            shifted = ratios[m] * backward[m]
            forward[m], backward[m] = forward[m] - reflection * shifted, shifted - reflection * forward[m]
            total += backward[m]
        scale = math.sqrt(variance)
        for j in range(start.size):
            z = scale * values[i, j]
            gain = values[i, j] / scale
            for m in range(ratios.size):
                z += memory[j, m]
                memory[j, m] = ratios[m] * memory[j, m] + gain * forward[m]
            values[i, j] = _normal_cdf(z)


@kernel
def alias_tables(matrix: Floats) -> tuple[Floats, Indices]:
    """Walker's alias method (Vose, 1991): from row i, pick a slot j evenly; keep it with `keep`, else take `alias`."""
    size = matrix.shape[1]
    keep = matrix * size
    alias = np.empty(matrix.shape, np.int32)
    for i in range(len(matrix)):
        alias[i] = matrix[i].argmax()
        small = [j for j in range(size) if keep[i, j] < 1]
        large = [j for j in range(size) if keep[i, j] >= 1]
        while small and large:
            j = small.pop()
            donor = large[-1]
            alias[i, j] = donor
            keep[i, donor] -= 1 - keep[i, j]
            if keep[i, donor] < 1:
                small.append(large.pop())
    return keep, alias


@kernel
def finite_paths(
    paths: Floats, first: int, uniforms: Floats, states: Indices, points: Floats, keep: Floats, alias: Indices
) -> None:
    """Steps from `first` on. A uniform draw's whole part, once scaled, is the slot, and its fraction decides."""
    size = len(keep)
    for p in range(len(paths)):
        path = paths[p, first:]
        here = np.uint64(states[p])
        for i in range(uniforms.shape[1]):
            scaled = uniforms[p, i] * size
            slot = min(int(scaled), size - 1)
            other = np.uint64(alias[here, np.uint64(slot)])
            kept = scaled - slot < keep[here, np.uint64(slot)]
            here = other + np.uint64(kept) * (np.uint64(slot) - other)  # a branch would often be mispredicted
            for j in range(path.shape[1]):
                path[i, j] = points[here, j]
        states[p] = here


@kernel
def token_paths(paths: Floats, first: int, uniforms: Floats, contexts: Indices, keep: Floats, alias: Indices) -> None:
    """The same for one-hot symbols, whose row is that of their context."""
    count, symbols = keep.shape
    shifted = (np.arange(count) * symbols % count).astype(np.uint64)  # a table is faster than a division
    for p in range(len(paths)):
        path = paths[p, first : first + uniforms.shape[1]]
        path.reshape(-1)[:] = 0.0
        here = np.uint64(contexts[p])
        for i in range(uniforms.shape[1]):
            scaled = uniforms[p, i] * symbols
            slot = min(int(scaled), symbols - 1)
            other = np.uint64(alias[here, np.uint64(slot)])
            kept = scaled - slot < keep[here, np.uint64(slot)]
            symbol = other + np.uint64(kept) * (np.uint64(slot) - other)
            path[i, symbol] = 1.0
            here = shifted[here] + symbol
        contexts[p] = here
