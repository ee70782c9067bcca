"""Make a loss bounded: clip the model's outputs, mix its prediction with the uniform law, or cap the loss.

Every choice here depends on the training part alone. The labels' range is known, and never estimated.
"""

import math
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from markovgen.learning.losses import Loss
from markovgen.learning.targets import LabelRange
from simulators.arrays import Floats

Change = Literal["none", "clipped", "mixed", "capped"]
UNIFORM_SHARE = 0.01  # α: it raises a cross-entropy by at most about α, and bounds it by ln(K/α)
SLACK = 1 + 1e-12  # so that no loss rounds to above its bound
SMALLEST = 1e-300
# What a bound is for, after each change.
CHANGE_WORDS = {
    "clipped": "the model with its outputs clipped to their range in training",
    "mixed": f"the model with {UNIFORM_SHARE:.0%} of its prediction spread evenly over the classes",
    "capped": "the capped loss",
}


@dataclass(frozen=True)
class BoundedLoss:
    """A loss that is at most `maximum` on every window, once the model is changed in the way that `change` says."""

    loss: Loss
    maximum: float
    change: Change
    box: tuple[Floats, Floats] | None = None  # to which each output is clipped

    def outputs(self, raw: Any, xp: Any = np) -> Any:
        """Those of the model that is certified, from those of the trained one. `xp` is numpy or torch."""
        if self.box:
            low, high = (xp.asarray(end, dtype=raw.dtype) for end in self.box)
            return xp.minimum(xp.maximum(raw, low), high)
        if self.change == "mixed":
            odds = xp.exp(raw - xp.amax(raw, -1)[..., None])
            return xp.log((1 - UNIFORM_SHARE) * odds / odds.sum(-1)[..., None] + UNIFORM_SHARE / raw.shape[-1])
        return raw

    def __call__(self, raw: Floats, labels: Floats) -> Floats:
        """Where the model gives NaN, the loss counts as the largest."""
        return np.fmin(self.loss.of(self.outputs(raw), labels, np), self.maximum).clip(0)


def bound_loss(
    loss: Loss, training_outputs: Floats, labels: LabelRange | None, cap: float | None
) -> BoundedLoss | None:
    """None if nothing bounds it. A cap that the user names comes first, as it defines the loss that they mean."""
    if cap is not None:
        return BoundedLoss(loss, cap, "capped")
    if loss.ceiling is not None:
        return BoundedLoss(loss, loss.ceiling, "none")
    if loss.of_log_odds:
        return BoundedLoss(loss, SLACK * math.log(training_outputs.shape[1] / UNIFORM_SHARE), "mixed")
    low = training_outputs.min(axis=0)
    high = training_outputs.max(axis=0)
    if loss.classifies:
        return _clipped(loss, low, high, loss.largest(np.array([high.max() - low.min()])))
    if labels is None:
        return None
    low = low.clip(labels.low, labels.high)
    high = high.clip(labels.low, labels.high)
    by_output = loss.largest(np.maximum(high - labels.low, labels.high - low))
    corner = float(np.linalg.norm(np.maximum(-low, high)))
    by_norm, _ = loss.limits(corner + labels.norm, len(low))
    return _clipped(loss, low, high, min(by_output, by_norm))


def unchanged(bounded: BoundedLoss, supremum: float) -> BoundedLoss:
    """The trained model as it is, if a certified supremum of its loss is no higher than what clipping gives."""
    if bounded.change == "clipped" and supremum <= bounded.maximum:
        return replace(bounded, maximum=max(SLACK * supremum, SMALLEST), change="none", box=None)
    return bounded


def _clipped(loss: Loss, low: Floats, high: Floats, maximum: float) -> BoundedLoss:
    return BoundedLoss(loss, max(SLACK * maximum, SMALLEST), "clipped", (low, high))
