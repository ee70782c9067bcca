"""The losses that a trained model can be judged by: those of a run, two that need no gradient, and a user's own."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from markovgen.certificates.held_out.bounded import BoundedLoss
from markovgen.common.blame import blame
from markovgen.learning.losses import ALL_LOSSES, Loss
from simulators.errors import InputError, check_choice


class _NotTrained(Loss):
    def gradient(self, outputs: Any, labels: Any, xp: Any) -> Any:
        raise NotImplementedError(f"nothing is trained under the loss {self.name}")

    def limits(self, radius: float, outputs: int) -> tuple[float, float]:
        return np.inf, np.inf


class Absolute(_NotTrained):
    def of(self, outputs: Any, labels: Any, xp: Any) -> Any:
        return xp.abs(outputs - labels).sum(-1)


class ZeroOne(_NotTrained):
    classifies = True
    ceiling = 1.0

    def of(self, outputs: Any, labels: Any, xp: Any) -> Any:
        guesses = np.eye(outputs.shape[-1])[outputs.argmax(-1)]
        return 1 - (guesses * labels).sum(-1)


@dataclass(frozen=True)
class OwnLoss(_NotTrained):
    function: Callable[[Any, Any], Any]

    def of(self, outputs: Any, labels: Any, xp: Any) -> Any:
        rule = (
            "it must take outputs and labels, NumPy arrays of (examples, outputs), to one number ≥ 0 for each example"
        )
        with blame("the loss failed", rule):
            values = np.array(self.function(np.array(outputs), np.array(labels)), dtype=float)
        if values.shape not in ((len(outputs),), (len(outputs), 1)):
            raise InputError(f"the loss returned shape {values.shape} for {outputs.shape}; {rule}")
        if not (values >= 0).all():
            raise InputError(f"the loss returned NaN or a negative number; {rule}")
        return values.ravel()


NAMED: dict[str, Loss] = {
    **ALL_LOSSES,
    "absolute": Absolute("absolute", "the sum of the residuals' sizes"),
    "zero-one": ZeroOne("zero-one", "1 where the largest output is not the class"),
}


def for_outputs_alone(bounded: BoundedLoss) -> BoundedLoss:
    """It changes a model's outputs in the same way, and can be pickled with that model, which a lambda cannot."""
    return replace(bounded, loss=NAMED["absolute"])


def choose_loss(loss: Any, cap: float | None) -> Loss:
    if not callable(loss):
        return NAMED[check_choice("loss", loss, NAMED)]
    if cap is None:
        raise InputError("nothing is known of your own loss's size; name a level to cap it at, as loss_cap=")
    return OwnLoss("your own", "your own", loss)
