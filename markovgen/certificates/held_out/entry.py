"""`certify_losses`: check what a user gives, and certify it."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from markovgen.certificates.held_out.certificate import Certifier, HeldOutCertificate, for_an_unseen_path
from markovgen.common.arrays import as_floats, rounding_of
from simulators import Process, mixing_of
from simulators.arrays import Floats
from simulators.errors import InputError, check_float, check_int
from simulators.labels import time_order
from simulators.mixing.base import AssumedMixing, Mixing
from simulators.mixing.stated import stated_mixing

MAX_SPAN = 10**6
MixingLike = Process | Mixing | Callable[[int], Any]


def certify_losses(
    losses: ArrayLike,
    loss_max: float,
    mixing: MixingLike,
    span: int = 1,
    training_losses: ArrayLike | None = None,
    delta: float = 0.05,
) -> HeldOutCertificate:
    """An upper end of a fixed model's stationary risk, which holds with probability at least 1 − `delta`.

    losses[i] is the loss of the window of `span` states that starts i + 1 steps after the training data ends. No window
    at all may have a loss outside [0, `loss_max`]. `mixing` is the process that made the data, what
    `estimate_mixing` returns, or a function from a lag to a bound on the total variation between the stationary law and
    that of the whole future from that lag on, given the whole past. `training_losses` guide the choice of bets.

    With an estimate, the losses must depend only on symbols of the chain that it came from. That is not checked.
    """
    loss_max = check_float("loss_max", loss_max, 0, math.inf, open_low=True, open_high=True)
    span = check_int("span", span, 1, MAX_SPAN)
    delta = check_delta(delta)
    held_out = _check_losses("losses", losses, loss_max)
    training = None if training_losses is None else _check_losses("training_losses", training_losses, loss_max)
    bound = for_an_unseen_path(as_mixing(mixing), len(held_out), delta)
    return Certifier(bound, len(held_out), span, delta).certify(held_out, loss_max, training)


def check_delta(delta: object) -> float:
    return check_float("delta", delta, 0, 1, open_low=True, open_high=True)


def as_mixing(given: object) -> Mixing:
    if isinstance(given, Mixing):  # apart from its process, nothing shows that it holds for these data
        return AssumedMixing(given) if given.kind == "proved" else given
    if isinstance(given, Process):
        return mixing_of(given)
    if callable(given):
        return stated_mixing(given)
    raise InputError(
        f"mixing must be a process, a function from a lag to a bound on the total variation, or what estimate_mixing "
        f"returns; got a {type(given).__name__}"
    )


def _check_losses(name: str, given: Any, loss_max: float) -> Floats:
    losses = as_floats(given)
    if losses is None or losses.shape not in ((losses.size,), (losses.size, 1)) or not losses.size:
        raise InputError(f"{name} must be a list of at least one number; give one loss for each window, in time order")
    losses = losses.ravel()
    if np.isnan(losses).any():
        place = np.isnan(losses).argmax()
        raise InputError(f"{name}[{place}] is NaN; leaving a window out could hide a high loss, so give it loss_max")
    # A loss that was capped in a narrower type can lie one rounding above the cap.
    slack = rounding_of(given)
    if (outside := (losses < 0) | (losses > loss_max * (1 + slack))).any():
        place = outside.argmax()
        raise InputError(
            f"{name}[{place}] is {losses[place]:.9g}, outside [0, {loss_max:.9g}]; loss_max must bound every loss that "
            "could occur, so clip the model or cap the loss"
        )
    return np.minimum(losses, loss_max)[time_order(given, name)]
