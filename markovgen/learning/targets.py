"""The functions f* that a network learns."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from simulators.arrays import Floats
from simulators.registry import Registry


@dataclass(frozen=True)
class LabelRange:
    """What is known of every label, before any is seen."""

    low: float  # of each output
    high: float
    norm: float = math.inf  # a bound on the Euclidean norm


@dataclass(frozen=True)
class Target:
    name: str
    formula: str
    function: Callable[[Any, Any], Any]
    """(x, xp) -> y, from (..., window, dim) to (..., outputs), where xp is numpy."""

    def limits(self, inputs: int, outputs: int) -> tuple[float, float] | None:
        """Proved bounds on the Euclidean norm of f*, and of each of its first partial derivatives, on the cube."""
        return None

    def label_range(self, inputs: int, outputs: int) -> LabelRange | None:
        limits = self.limits(inputs, outputs)
        return limits and LabelRange(-limits[0], limits[0], limits[0])

    def act(self, points: Floats, rng: np.random.Generator) -> Floats | None:
        """If f* has a group of symmetries: each row of `points`, moved by a random one of them."""
        return None


def in_rows(function: Callable[[Floats], Floats]) -> Callable[[Any, Any], Any]:
    """A target's `function`, from one that takes (points, window, dim) and nothing else."""
    return lambda x, xp: function(x.reshape(-1, *x.shape[-2:])).reshape(*x.shape[:-2], -1)


@dataclass(frozen=True)
class SmoothTarget(Target):
    """A formula that is 1-Lipschitz for the ℓ1 metric, and whose `xp` may also be torch."""

    derivative_bound: Callable[[int, int], float]
    """(order, window·dim) -> a bound on each partial derivative of each output on the cube. Order 0 bounds |f*|."""
    per_coordinate: bool = False
    signed: bool = True  # whether it can be negative

    def outputs(self, dim: int) -> int:
        return dim if self.per_coordinate else 1

    def limits(self, inputs: int, outputs: int) -> tuple[float, float]:
        return self.derivative_bound(0, inputs) * outputs**0.5, self.derivative_bound(1, inputs) * outputs**0.5

    def label_range(self, inputs: int, outputs: int) -> LabelRange:
        size = self.derivative_bound(0, inputs)
        return LabelRange(-size if self.signed else 0.0, size)


def _sine(x: Any, xp: Any) -> Any:
    return xp.sin(math.tau * x) / math.tau


_ALL = (
    SmoothTarget(
        "sine",
        "the mean of sin(2πx)/(2π) over the window's entries",
        lambda x, xp: _sine(x, xp).mean((-2, -1))[..., None],
        lambda order, inputs: math.tau ** (order - 1) / (inputs if order else 1),
    ),
    SmoothTarget(
        "square",
        "the mean of x²/2 over the window's entries",
        lambda x, xp: (x * x / 2).mean((-2, -1))[..., None],
        lambda order, inputs: 0.5 if order == 0 else (order <= 2) / inputs,
        signed=False,
    ),
    SmoothTarget(
        "ridge",
        "sin(πu)/π, where u is the sum of the window's entries",
        lambda x, xp: xp.sin(math.pi * x.sum((-2, -1)))[..., None] / math.pi,
        lambda order, inputs: math.pi ** (order - 1),
    ),
    SmoothTarget(
        "sines",
        "sin(2πx)/(2π) for each coordinate of the newest state",
        lambda x, xp: _sine(x[..., -1, :], xp),
        lambda order, inputs: math.tau ** (order - 1),
        per_coordinate=True,
    ),
    SmoothTarget(
        "next",
        "the next state itself",
        lambda x, xp: x[..., -1, :],
        lambda order, inputs: 1.0 if order <= 1 else 0.0,
        per_coordinate=True,
        signed=False,
    ),
)
TARGETS: Registry[SmoothTarget] = Registry({target.name: target for target in _ALL})
