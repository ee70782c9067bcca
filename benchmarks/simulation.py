"""Time per step of sin-bm, against vectorised NumPy. One thread.

python benchmarks/simulation.py
"""

import numpy as np
from timing import against, processor, race

import markovgen as mg


def numpy_paths(paths: int, n: int) -> np.ndarray:
    walk = np.random.default_rng(0).standard_normal((paths, n, 1)).cumsum(axis=1)
    return (np.sin(walk) + 1) / 2


def main() -> None:
    print(processor(), "· NumPy", np.__version__)
    process = mg.process("sin-bm")
    for paths, n in ((32, 16384), (1000, 16384), (8, 10**6)):
        rivals = {"ours": lambda p=paths, n=n: process.simulate(n, p), "numpy": lambda p=paths, n=n: numpy_paths(p, n)}
        ours, numpy = (1e9 * seconds / paths / n for seconds in race(rivals, rounds=7).values())
        print(f"{paths} paths of {n}: markovgen {ours:.1f} ns, NumPy {numpy:.1f} ns, {against(numpy / ours, 3.5)}")


if __name__ == "__main__":
    main()
