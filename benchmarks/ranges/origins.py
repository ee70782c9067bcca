"""Audit a series as it stood at a past origin, and see what followed."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from markovgen.audits.entry import load_subject
from markovgen.audits.forecasting import Forecasting
from markovgen.audits.plan import plan_between, split_row
from markovgen.audits.ranges.outlook import FACTOR, outlook
from markovgen.audits.settings import AuditSettings
from markovgen.common.progress import no_progress
from simulators.arrays import Floats

LEVEL = 0.95
LOWER_LEVEL = 0.8
LEAST = 0.01  # of the held-out error. A lower end of 0 would otherwise have an infinite score


@dataclass(frozen=True)
class Outcome:
    """One audit, against the error that followed. A pair is for the audit's range and for the stationary one."""

    held: tuple[bool, bool]
    scores: tuple[float, float]
    above: bool
    held_at_lower_level: bool
    verdict: str
    off: bool  # the later error was not within the verdict's factor of the held-out one
    spread: float  # the range's upper end over its lower end


@dataclass(frozen=True)
class LossesAround:
    """Of one model: those that an audit sees, and those from its origin on."""

    training: Floats | None
    held_out: Floats
    later: Floats


def losses_around(values: Floats, origin: int, model: str, loss: str) -> LossesAround:
    settings = AuditSettings(model=model, loss=loss)
    subject = load_subject(values, None, None, None, None, settings, {})
    plan = plan_between(subject, settings, split_row(np.arange(origin), None), len(values), None)
    assert plan is not None
    scored = Forecasting(subject, settings, plan).audited(model, no_progress)
    seen = scored.held_rows < origin
    return LossesAround(scored.training, scored.held_out[seen], scored.held_out[~seen])


def outcomes(losses: LossesAround, shares: list[float]) -> Iterator[tuple[float, Outcome]]:
    """For each horizon that fits, given as a share of the held-out losses."""
    for share in shares:
        horizon = int(share * len(losses.held_out))
        if horizon <= len(losses.later):
            yield share, _outcome(losses, horizon)


def _outcome(losses: LossesAround, horizon: int) -> Outcome:
    held_out = losses.held_out
    later = float(losses.later[:horizon].mean())
    ahead = outlook(held_out[None], horizon, LEVEL, training=losses.training)
    narrower = outlook(held_out[None], horizon, LOWER_LEVEL)
    mean = float(ahead.mean[0])
    ours = float(ahead.lower[0]), float(ahead.upper[0])
    stationary = float(ahead.stationary_lower[0]), float(ahead.stationary_upper[0])
    least = LEAST * (mean or later or 1.0)  # persistence makes no error while a series stands still
    return Outcome(
        held=(ours[0] <= later <= ours[1], stationary[0] <= later <= stationary[1]),
        scores=(interval_score(*ours, later, least), interval_score(*stationary, later, least)),
        above=later > ours[1],
        held_at_lower_level=bool(narrower.lower[0] <= later <= narrower.upper[0]),
        verdict=ahead.verdicts()[0],
        off=not mean / FACTOR <= later <= mean * FACTOR,
        spread=ours[1] / max(ours[0], least),
    )


def interval_score(lower: float, upper: float, later: float, least: float) -> float:
    """Gneiting and Raftery's, of the logarithms: the width, and 2/α times any miss. Lower is better."""
    lower, upper, later = (math.log(max(value, least)) for value in (lower, upper, later))
    miss = max(lower - later, later - upper, 0.0)
    return upper - lower + 2 / (1 - LEVEL) * miss
