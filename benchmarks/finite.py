"""Time per step of `finite`, against QuantEcon's simulator on the same matrix. One thread.

python benchmarks/finite.py
"""

import numpy as np
import quantecon
from timing import against, processor, race

import markovgen as mg


def compare(states: int, paths: int, n: int) -> str:
    """Both return the states' values, draw their own noise, and are built before the clock starts."""
    matrix = np.random.default_rng(0).dirichlet(np.ones(states), states)
    process = mg.process("finite", matrix=matrix)
    chain, rng = quantecon.MarkovChain(matrix, state_values=np.linspace(0, 1, states)), np.random.default_rng(0)
    rivals = {
        "ours": lambda: process.simulate(n, paths),
        "theirs": lambda: chain.simulate(n + 1, init=0.0, num_reps=paths, random_state=rng),
    }
    ours, theirs = (1e9 * seconds / paths / n for seconds in race(rivals).values())
    return f"markovgen {ours:.1f} ns, QuantEcon {theirs:.1f} ns, {against(theirs / ours, 1)}"


def main() -> None:
    print(processor(), "· QuantEcon", quantecon.__version__)
    for states in (2, 5, 50, 512):
        for paths, n in ((1, 10**6), (32, 16384), (2000, 256)):
            print(f"{states} states, {paths} paths of {n}: {compare(states, paths, n)}")


if __name__ == "__main__":
    main()
