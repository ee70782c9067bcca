"""A prediction range for the mean of the next losses. docs/theory/future-loss-range.md gives the reasoning."""

from typing import Any

import numpy as np

from markovgen.audits.ranges.outlook import outlook
from markovgen.audits.ranges.stationary import MIN_LOSSES
from markovgen.audits.records import LossRange
from simulators.arrays import Floats
from simulators.errors import MAX_TIME, InputError, check_float, check_int
from simulators.labels import time_order


def future_loss_range(held_out_losses: Any, horizon: int, level: float = 0.95, *, drift: bool = False) -> LossRange:
    """A range for the mean of the next `horizon` losses of a fixed model.

    The losses must be in time order or have an index of times, and be from data that the model was not fitted on. They
    may be dependent, skewed and negative. By default they are taken to be stationary. With `drift` the range allows
    their level to move, as it does on most real series: that is the range of `audit` and `compare`.
    """
    losses = _check_losses(held_out_losses)
    horizon = check_int("horizon", horizon, 1, MAX_TIME)
    level = check_float("level", level, 0, 1, open_low=True, open_high=True)
    if not isinstance(drift, bool | np.bool_):
        raise InputError(f"drift must be True or False; got {drift!r}")
    ahead = outlook(losses[None], horizon, level)
    return LossRange(
        lower=float(ahead.lower[0] if drift else ahead.stationary_lower[0]),
        upper=float(ahead.upper[0] if drift else ahead.stationary_upper[0]),
        mean=float(ahead.mean[0]),
        horizon=horizon,
        level=level,
        effective_size=float(ahead.effective_size[0]),
        drift=bool(drift),
    )


def _check_losses(given: Any) -> Floats:
    try:
        values = given.detach().cpu().double() if hasattr(given, "detach") else given
        if np.iscomplexobj(values) or np.asarray(values).dtype.kind in "mMUS":
            raise TypeError
        losses = np.ma.filled(np.ma.asarray(values, dtype=np.float64), np.nan)
    except (TypeError, ValueError):
        raise InputError("held_out_losses must be real numbers, one for each step; pass a list or an array") from None
    if losses.ndim == 2 and losses.shape[1] == 1:
        losses = losses[:, 0]
    if losses.ndim != 1:
        raise InputError(f"held_out_losses must hold one loss for each step; got shape {losses.shape}")
    bad = np.flatnonzero(~np.isfinite(losses))
    if len(bad):
        raise InputError(
            f"held_out_losses has {len(bad):,} missing or infinite values, the first at index {bad[0]}; "
            "drop the missing ones, and find out why a loss is infinite"
        )
    if len(losses) < MIN_LOSSES:
        raise InputError(f"a range needs at least {MIN_LOSSES} held-out losses; got {len(losses)}, so hold out more")
    return losses[time_order(given, "held_out_losses")]
