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
    return expected_losses(lambda points: loss(points)[None], law, samples, rng)[0]


def expected_losses(losses: Callable[[Floats], Floats], law: Law, samples: int, rng: np.random.Generator) -> list[Risk]:
    """A sum over the law's atoms, else quadrature in at most three random coordinates, else Monte Carlo.

    `losses` gives several at once, as (losses, points). The first decides when a rule is fine enough.
    """
    if atoms := _atoms(law):
        return [Risk(value, 0.0, "numerical") for value in _integrals(losses, atoms).tolist()]
    sizes, enough = REFINEMENTS.get(law.random_dim, ((), 0.0))
    values = errors = np.full(1, math.inf)
    for nodes in sizes:
        if (rule := _rule(law, nodes)) is None:
            break
        previous = values
        values = _integrals(losses, rule)
        with np.errstate(invalid="ignore"):
            errors = np.abs(values - previous)
        if errors[0] <= enough * values[0]:
            break
    if errors[0] < math.inf:
        return [Risk(value, error, "numerical") for value, error in zip(values.tolist(), errors.tolist(), strict=True)]
    return sample_means(losses(law.sample(samples, rng)))


def sample_means(draws: Floats) -> list[Risk]:
    """Of each row."""
    return [sample_mean(row) for row in draws]


def sample_mean(draws: Floats) -> Risk:
    """Of independent draws, with its standard error."""
    return Risk(float(draws.mean()), float(draws.std(ddof=1)) / math.sqrt(len(draws)), "estimated")


def _integrals(losses: Callable[[Floats], Floats], rule: Quadrature) -> Floats:
    return (rule.weights * losses(rule.points)).sum(axis=1)


@functools.lru_cache(maxsize=16)
def _rule(law: Law, nodes: int) -> Quadrature | None:
    return law.quadrature(nodes)


@functools.lru_cache(maxsize=4)
def _atoms(law: Law) -> Quadrature | None:
    return law.atoms()
