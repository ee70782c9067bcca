"""Smooth losses: ℓ(y, y′) is the sum over outputs of h(y − y′)."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Loss:
    formula: str
    function: Callable[[Any, Any], Any]
    """(r, xp) -> h(r), entry by entry, where xp is numpy or torch."""
    derivative: Callable[[Any, Any], Any]
    """(r, xp) -> h′(r)."""
    derivative_bound: Callable[[int, float], float]
    """(order, radius) -> a bound on that derivative of h where |r| ≤ radius. Order 0 bounds h."""


def _squared_bound(order: int, radius: float) -> float:
    return (radius * radius, 2 * radius, 2.0, 0.0)[min(order, 3)]


def _pseudo_huber_bound(order: int, radius: float) -> float:
    # h″ = (1 + r²)^(−3/2) generates the Gegenbauer polynomials C_m^(3/2), which peak at (m + 1)(m + 2)/2.
    if order == 0:
        return min(radius * radius / 2, radius)
    return min(radius, 1.0) if order == 1 else math.factorial(order) / 2


def _cauchy_bound(order: int, radius: float) -> float:
    # h = 2 Re log(r + i), and |r + i| ≥ 1.
    if order == 0:
        return min(radius * radius, 2 * math.log1p(radius))
    return min(2 * radius, 1.0) if order == 1 else 2.0 * math.factorial(order - 1)


LOSSES = {
    "squared": Loss("r²", lambda r, xp: r * r, lambda r, xp: r + r, _squared_bound),
    "pseudo-huber": Loss(
        "√(1 + r²) − 1",
        lambda r, xp: r * r / (xp.sqrt(1 + r * r) + 1),  # so that a residual of 1e-8 does not cancel to zero
        lambda r, xp: r / xp.sqrt(1 + r * r),
        _pseudo_huber_bound,
    ),
    "cauchy": Loss("log(1 + r²)", lambda r, xp: xp.log1p(r * r), lambda r, xp: 2 * r / (1 + r * r), _cauchy_bound),
}
