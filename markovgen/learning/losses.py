"""Losses ℓ(y, y′) of outputs y against labels y′, both (..., outputs). `xp` is numpy or torch."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np


@dataclass(frozen=True)
class Loss(ABC):
    name: str
    formula: str
    classifies: ClassVar[bool] = False  # then a label is 1 at its class and 0 elsewhere
    of_log_odds: ClassVar[bool] = False  # whether it reads the outputs as log-probabilities, up to a constant
    ceiling: ClassVar[float | None] = None  # a bound that holds whatever the outputs and labels

    @abstractmethod
    def of(self, outputs: Any, labels: Any, xp: Any) -> Any: ...

    @abstractmethod
    def gradient(self, outputs: Any, labels: Any, xp: Any) -> Any: ...

    @abstractmethod
    def limits(self, radius: float, outputs: int) -> tuple[float, float]:
        """Bounds on the loss and on its gradient's Euclidean norm, where ‖y‖ + ‖y′‖ ≤ radius."""

    def largest(self, widths: Any) -> float:
        """A bound on the loss where each |y_i − y′_i| ≤ widths[i]. This one is for a loss that rises with each."""
        return float(self.of(widths, 0.0, np))


@dataclass(frozen=True)
class SmoothLoss(Loss):
    """The sum over outputs of h(y − y′)."""

    function: Callable[[Any, Any], Any]
    """(r, xp) -> h(r), entry by entry."""
    derivative: Callable[[Any, Any], Any]
    """(r, xp) -> h′(r)."""
    derivative_bound: Callable[[int, float], float]
    """(order, radius) -> a bound on that derivative of h where |r| ≤ radius. Order 0 bounds h."""

    def of(self, outputs: Any, labels: Any, xp: Any) -> Any:
        return self.function(outputs - labels, xp).sum(-1)

    def gradient(self, outputs: Any, labels: Any, xp: Any) -> Any:
        return self.derivative(outputs - labels, xp)

    def limits(self, radius: float, outputs: int) -> tuple[float, float]:
        slope = min(self.derivative_bound(1, radius) * outputs**0.5, self.derivative_bound(2, radius) * radius)
        return min(self.derivative_bound(0, radius) * outputs, slope * radius), slope  # h(0) = h′(0) = 0


class Euclidean(Loss):
    def of(self, outputs: Any, labels: Any, xp: Any) -> Any:
        return xp.sqrt(((outputs - labels) ** 2).sum(-1))

    def gradient(self, outputs: Any, labels: Any, xp: Any) -> Any:
        return (outputs - labels) / (self.of(outputs, labels, xp)[..., None] + 1e-30)

    def limits(self, radius: float, outputs: int) -> tuple[float, float]:
        return radius, 1.0


class Hinge(Loss):
    classifies = True

    def of(self, outputs: Any, labels: Any, xp: Any) -> Any:
        rival = xp.amax(xp.where(labels > 0, -math.inf, outputs), -1)
        return (1 + rival - (outputs * labels).sum(-1)).clip(0)

    def gradient(self, outputs: Any, labels: Any, xp: Any) -> Any:
        others = xp.where(labels > 0, -math.inf, outputs)
        rivals = (others == xp.amax(others, -1)[..., None]) * (1 - labels)
        return (rivals / rivals.sum(-1)[..., None] - labels) * (self.of(outputs, labels, xp) > 0)[..., None]

    def limits(self, radius: float, outputs: int) -> tuple[float, float]:
        return 1 + math.sqrt(2) * radius, math.sqrt(2)

    def largest(self, widths: Any) -> float:
        """Where no two outputs differ by more than the largest of `widths`."""
        return 1 + float(np.max(widths))


class CrossEntropy(Loss):
    classifies = True
    of_log_odds = True

    def of(self, outputs: Any, labels: Any, xp: Any) -> Any:
        shifted = outputs - xp.amax(outputs, -1)[..., None]
        return xp.log(xp.exp(shifted).sum(-1)) - (shifted * labels).sum(-1)

    def gradient(self, outputs: Any, labels: Any, xp: Any) -> Any:
        odds = xp.exp(outputs - xp.amax(outputs, -1)[..., None])
        return odds / odds.sum(-1)[..., None] - labels

    def limits(self, radius: float, outputs: int) -> tuple[float, float]:
        return math.log(outputs) + math.sqrt(2) * radius, math.sqrt(2)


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


_ALL = (
    SmoothLoss("squared", "r², for the residual r", lambda r, xp: r * r, lambda r, xp: r + r, _squared_bound),
    SmoothLoss(
        "pseudo-huber",
        "√(1 + r²) − 1, for the residual r",
        lambda r, xp: r * r / (xp.sqrt(1 + r * r) + 1),  # so that a residual of 1e-8 does not cancel to zero
        lambda r, xp: r / xp.sqrt(1 + r * r),
        _pseudo_huber_bound,
    ),
    SmoothLoss(
        "cauchy",
        "log(1 + r²), for the residual r",
        lambda r, xp: xp.log1p(r * r),
        lambda r, xp: 2 * r / (1 + r * r),
        _cauchy_bound,
    ),
    Euclidean("euclidean", "the Euclidean norm of the residual"),
    Hinge("hinge", "max(0, 1 − the true class's margin)"),
    CrossEntropy("cross-entropy", "−log of the true class's softmax"),
)
ALL_LOSSES = {loss.name: loss for loss in _ALL}
LOSSES = {loss.name: loss for loss in _ALL if isinstance(loss, SmoothLoss)}  # those with derivative bounds
