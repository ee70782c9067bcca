"""The future risk: the mean of a loss under a law."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from simulators.arrays import Floats
from simulators.laws import Law, Quadrature

# By number of random coordinates: the nodes per coordinate to try in turn, and the relative change that is enough.
REFINEMENTS = {
    0: ((1, 1), 0.0),
    1: ((128, 256, 1024, 4096), 1e-10),
    2: ((48, 64, 128, 256), 1e-6),
    3: ((24, 32, 48), 1e-4),
}


@dataclass(frozen=True)
class Risk:
    value: float
    error: float  # the change at the last refinement if "numerical", the standard error if "estimated"
    kind: Literal["numerical", "estimated"]


def expected_loss(loss: Callable[[Floats], Floats], law: Law, samples: int, rng: np.random.Generator) -> Risk:
    """A sum over the law's atoms, else quadrature in at most three random coordinates, else Monte Carlo."""
    if atoms := _atoms(law):
        return Risk(float((atoms.weights * loss(atoms.points)).sum()), 0.0, "numerical")
    sizes, enough = REFINEMENTS.get(law.random_dim, ((), 0.0))
    value = error = math.inf
    for nodes in sizes:
        if (rule := _rule(law, nodes)) is None:
            break
        previous = value
        value = float((rule.weights * loss(rule.points)).sum())
        error = abs(value - previous)
        if error <= enough * value:
            break
    if error < math.inf:
        return Risk(value, error, "numerical")
    return sample_mean(loss(law.sample(samples, rng)))


def sample_mean(draws: Floats) -> Risk:
    """Of independent draws, with its standard error."""
    return Risk(float(draws.mean()), float(draws.std(ddof=1)) / math.sqrt(len(draws)), "estimated")


@functools.lru_cache(maxsize=16)
def _rule(law: Law, nodes: int) -> Quadrature | None:
    return law.quadrature(nodes)


@functools.lru_cache(maxsize=4)
def _atoms(law: Law) -> Quadrature | None:
    return law.atoms()
