"""Matérn targets: time and memory against NumPy and scikit-learn, and fidelity against an exact draw.

python -m benchmarks matern    the time and the memory
python -m benchmarks.speed.matern    the fidelity
"""

import math
from collections.abc import Iterator

import numpy as np

from benchmarks.speed.rows import Row, faster, within
from benchmarks.speed.timing import peak_bytes, race
from markovgen.composition.composed import composed_target
from markovgen.composition.matern import WAVES, MaternFunction, matern_function

SEEDS = 5
OUTPUTS = 40


def measure() -> Iterator[Row]:
    composed_target(15, seed=0)(np.random.default_rng(0).random((50_000, 15)))
    memory = peak_bytes()  # taken first, since it is the whole process's
    yield from speed()
    yield within("the peak memory at 50,000 points", memory, at_most=500e6, unit="bytes")


def speed(points: int = 2000) -> Iterator[Row]:
    from sklearn.gaussian_process.kernels import Matern

    rng = np.random.default_rng(0)
    z = rng.standard_normal((points, 15))
    g = matern_function(15, 3, 8, 4, 0)
    h = matern_function(3, 20, 8, 2, 1)

    def in_numpy(f: MaternFunction, x: np.ndarray) -> np.ndarray:
        phases = (chunk @ f.frequencies.T for chunk in np.array_split(x, points // 32))
        cosines, sines = (np.ascontiguousarray(f.amplitudes[:, part]) for part in range(2))
        return np.vstack([np.cos(each) @ cosines + np.sin(each) @ sines for each in phases])

    def exactly(x: np.ndarray, outputs: int, length_scale: float) -> np.ndarray:
        factor = np.linalg.cholesky(Matern(length_scale, nu=8)(x) + 1e-9 * np.eye(points))
        return factor @ rng.standard_normal((points, outputs))

    rivals = {
        "ours": lambda: h(g(z)),
        "numpy": lambda: in_numpy(h, in_numpy(g, z)),
        "exact": lambda: exactly(exactly(z, 3, 4), 20, 2),
    }
    ours, numpy, exact = race(rivals, rounds=2).values()
    yield faster(f"a composed Matérn target, 15 → 3 → 20, at {points} points", ours, "its waves in NumPy", numpy, 1)
    yield faster("the same", ours, "an exact draw with scikit-learn's kernel", exact, 1)


def student_function(d_in: int, d_out: int, nu: float, length_scale: float, seed: int) -> MaternFunction:
    rng = np.random.default_rng(seed)
    frequencies = rng.standard_normal((WAVES, d_in)) / np.sqrt(rng.chisquare(2 * nu, (WAVES, 1)) / (2 * nu))
    return MaternFunction(frequencies / length_scale, rng.standard_normal((WAVES, 2, d_out)) / math.sqrt(WAVES))


def fidelity(nu: float, n: int = 2000) -> str:
    """Kernel regression's root mean square error on a drawn function, over its error on exact draws."""
    from scipy.linalg import solve_triangular
    from sklearn.gaussian_process.kernels import Matern

    rng = np.random.default_rng(0)
    length_scale = math.sqrt(3)
    x = rng.random((n + 500, 3))
    factor = np.linalg.cholesky(Matern(length_scale, nu=nu)(x))

    def error(y: np.ndarray) -> float:
        return math.sqrt(np.mean((factor[n:, :n] @ solve_triangular(factor[:n, :n], y[:n], lower=True) - y[n:]) ** 2))

    exact = error(factor @ rng.standard_normal((len(x), 1000)))
    parts = []
    for name, sampler in {"stratified": matern_function, "plain Student-t": student_function}.items():
        ratios = np.array([error(sampler(3, OUTPUTS, nu, length_scale, seed)(x)) for seed in range(SEEDS)]) / exact
        verdict = "within" if np.abs(ratios - 1).max() < 0.1 else "NOT within"
        parts.append(f"{name} {ratios.min():.3f} to {ratios.max():.3f} ({verdict} 10%)")
    return "; ".join(parts)


if __name__ == "__main__":
    for nu in (0.5, 1, 2):
        print(f"Regression error over an exact draw's, d = 3, ν = {nu:g}, {SEEDS} seeds:", fidelity(nu))
