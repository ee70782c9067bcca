"""What the losses seen so far say of the next ones: the range, and the verdict. Many series are done at once."""

from dataclasses import dataclass

import numpy as np

from markovgen.audits.ranges.drift import DriftingLaw
from markovgen.audits.ranges.stationary import LossLaw, safe_unit
from markovgen.audits.records import Verdict
from simulators.arrays import Floats

FACTOR = 1.5  # an error seen is a good guide if the later one is within this factor of it
TRUSTED_CHANCE = 0.3  # of being further off, at most
DISTRUSTED_CHANCE = 0.6  # at least
FEWEST_LOSSES = 30  # the chance was not studied on fewer
FURTHEST = 10  # times the number of losses, for a horizon that can be trusted
ROUNDING = 1e-7  # losses that differ by this share of their size do not vary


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
    chance_off: Floats  # that the later mean is not within the factor; NaN if the losses do not vary

    def verdicts(self) -> list[Verdict]:
        return [self._verdict(chance) for chance in self.chance_off]

    def _verdict(self, chance_off: float) -> Verdict:
        if self.n < FEWEST_LOSSES:
            return "cannot tell"
        if chance_off >= DISTRUSTED_CHANCE:
            return "do not trust"
        if chance_off <= TRUSTED_CHANCE and self.horizon <= FURTHEST * self.n:
            return "trust"
        return "cannot tell"


def outlook(losses: Floats, horizon: int, level: float, factor: float = FACTOR) -> Outlook:
    """`losses` are finite, in time order, and of the shape (series, n) with n at least MIN_LOSSES."""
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
    chance_off = among_all(drifting.chance_off(horizon, factor), np.nan)
    chance_off[np.ptp(losses / safe_unit(losses)[:, None], axis=1) <= ROUNDING] = np.nan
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
        chance_off=chance_off,
    )
