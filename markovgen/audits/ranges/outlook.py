"""What the losses seen so far say of the next ones: the range, and the verdict. Many series are done at once."""

from dataclasses import dataclass

import numpy as np

from markovgen.audits.ranges.chance import chance_off
from markovgen.audits.ranges.drift import DriftingLaw, slow_variances
from markovgen.audits.ranges.stationary import LossLaw, safe_unit
from markovgen.audits.records import Verdict
from simulators.arrays import Floats

FACTOR = 1.5  # an error seen is a good guide if the later one is within this factor of it
TRUSTED_CHANCE = 1 / 3  # of being further off, at most
DISTRUSTED_CHANCE = 0.6  # at least
FEWEST_LOSSES = 30  # the chance was not studied on fewer
FURTHEST = 10  # times the number of losses, for a horizon that can be trusted
ROUNDING = 1e-7  # losses that differ by this share of their size do not vary


@dataclass(frozen=True)
class Movement:
    """Of the level of the training losses, relative to their own mean, so that overfitting does not count."""

    size: float  # the standard deviation of the level's logarithm, with what chance adds to it
    over_chance: float  # its square, over what independent losses would show


@dataclass(frozen=True)
class Outlook:
    """Each array has one entry for each series. Values are means of losses."""

    n: int
    horizon: int
    mean: Floats
    lower: Floats
    upper: Floats
    stationary_lower: Floats  # if the law of the losses stays the same
    stationary_upper: Floats
    effective_size: Floats
    recent: Floats  # a mean with more weight on the latest losses
    drift: Floats  # the standard deviation of the level's logarithm, from its slow movement
    slow_over_chance: Floats  # the variance of that movement, over what independent losses would show
    in_training: Movement | None  # None if there are no training losses that could show it
    chance_off: Floats  # that the later mean is not within the factor; NaN if the losses do not vary

    def verdicts(self) -> list[Verdict]:
        return [self._verdict(chance) for chance in self.chance_off]

    def _verdict(self, chance: float) -> Verdict:
        if self.n < FEWEST_LOSSES:
            return "cannot tell"
        if chance >= DISTRUSTED_CHANCE:
            return "do not trust"
        if chance <= TRUSTED_CHANCE and self.horizon <= FURTHEST * self.n:
            return "trust"
        return "cannot tell"


def outlook(
    losses: Floats, horizon: int, level: float, factor: float = FACTOR, training: Floats | None = None
) -> Outlook:
    """`losses` are finite, in time order, and of the shape (series, n) with n at least MIN_LOSSES.

    For a single series, `training` holds the same model's losses before them. Only the verdict uses these.
    """
    count, n = losses.shape
    differ = losses.min(axis=1) < losses.max(axis=1)

    def among_all(values: Floats, if_all_equal: Floats | float) -> Floats:
        merged = np.full(count, if_all_equal)
        merged[differ] = values
        return merged

    law = LossLaw(losses[differ])
    drifting = DriftingLaw(law)

    def as_losses(values: Floats) -> Floats:
        with np.errstate(over="ignore"):  # an end beyond the largest float is infinite
            return among_all(values * law.unit, losses[:, 0])

    lower, upper = drifting.range(horizon, level)
    stationary_lower, stationary_upper = law.range(horizon, level)
    in_training = None if training is None else _movement(training, losses[0])
    chances = among_all(chance_off(drifting, horizon, factor, in_training.size if in_training else None), np.nan)
    chances[np.ptp(losses / safe_unit(losses)[:, None], axis=1) <= ROUNDING] = np.nan
    return Outlook(
        n=n,
        horizon=horizon,
        mean=as_losses(law.mean),
        lower=as_losses(lower),
        upper=as_losses(upper),
        stationary_lower=as_losses(stationary_lower),
        stationary_upper=as_losses(stationary_upper),
        effective_size=among_all(law.effective_size, float(n)),
        recent=as_losses(drifting.floor + drifting.height * drifting.recent),
        drift=among_all(drifting.drift, 0.0),
        slow_over_chance=among_all(drifting.slow_over_chance, 0.0),
        in_training=in_training,
        chance_off=chances,
    )


def _movement(training: Floats, held_out: Floats) -> Movement | None:
    if len(training) < max(FEWEST_LOSSES, len(held_out) / 2):
        return None
    losses = training / safe_unit(np.concatenate([training, held_out])[None])
    if np.ptp(losses) <= ROUNDING:  # as where the model interpolates
        return None
    (slow_variance,), (by_chance,) = slow_variances(losses[None] - min(losses.min(), 0.0))
    return Movement(float(np.sqrt(slow_variance)), float(slow_variance / by_chance))
