"""An audit's verdict, and the reasons for it. They rest on the audited model's losses alone."""

import math
from dataclasses import dataclass

import numpy as np

from markovgen.audits.metrics import Metric
from markovgen.audits.page.words import change, next_steps, number
from markovgen.audits.ranges.outlook import (
    DISTRUSTED_CHANCE,
    FACTOR,
    FEWEST_LOSSES,
    FURTHEST,
    TRUSTED_CHANCE,
    Outlook,
)
from markovgen.audits.records import Verdict
from simulators.arrays import Floats

MOVING = 2.5  # times the slow variance of independent losses, which pass that once in a hundred
NOTABLE_CHANGE = 1.15  # of the error's level
LARGEST_SHARE = 0.25  # of the total loss, in one loss
TOP_PERCENT_SHARE = 0.4  # squared normal errors give the top 1% about 0.08


@dataclass(frozen=True)
class Decision:
    verdict: Verdict
    reasons: list[str]
    level_moves: bool  # more than that of independent losses would


def decide(losses: Floats, ahead: Outlook, metric: Metric, exact: bool) -> Decision:
    """`ahead` is the outlook of these held-out losses. `exact` says that they are only rounding errors."""
    if exact or math.isnan(ahead.chance_off[0]):
        reason = (
            "The held-out losses do not vary, beyond rounding. Either the series has no noise, or the forecasts saw "
            "the values that they forecast."
        )
        return Decision("cannot tell", [reason], level_moves=False)
    if ahead.n < FEWEST_LOSSES:
        reason = f"Only {ahead.n} losses were held out, and a verdict needs {FEWEST_LOSSES}."
        return Decision("cannot tell", [reason], level_moves=False)
    verdict = ahead.verdicts()[0]
    level_moves = bool(ahead.slow_over_chance[0] >= MOVING)
    reasons = [_chance(losses, ahead)]
    if ahead.horizon > FURTHEST * ahead.n:
        reasons.append(
            f"The horizon is over {FURTHEST} times the {ahead.n:,} held-out losses, which is too far for “trust”: a "
            "drift too slow to see could matter."
        )
    reasons.append(_movement(losses, ahead, metric, level_moves))
    if verdict != "trust":
        earlier = _movement_in_training(ahead, metric)
        reasons += earlier
        reasons += _noise(losses, ahead, level_moves or bool(earlier))
    reasons.append(f"The {ahead.n:,} held-out losses count as about {ahead.effective_size[0]:,.0f} independent ones.")
    return Decision(verdict, reasons, level_moves)


def _chance(losses: Floats, ahead: Outlook) -> str:
    chance = float(ahead.chance_off[0])
    if chance < 0.05:
        estimate = "under 5%"
    elif chance > 0.9:
        estimate = "over 90%"
    else:
        estimate = f"{chance:.0%}"
    words = (
        f"The estimated chance that the error over {next_steps(ahead.horizon)} is more than {FACTOR} times higher or "
        f"lower than the held-out error is {estimate}. “Trust” means at most {TRUSTED_CHANCE:.0%}, and “do not trust” "
        f"at least {DISTRUSTED_CHANCE:.0%}."
    )
    if losses.min() < 0:
        words += f" Some losses are negative, so both errors are measured from the least, {number(losses.min())}."
    return words


def _movement(losses: Floats, ahead: Outlook, metric: Metric, level_moves: bool) -> str:
    if level_moves:
        factor = metric.error(math.exp(ahead.drift[0]))
        words = f"The level of the error moves within the held-out steps, typically by a factor of {factor:.2f}."
    else:
        words = "The level of the error shows no clear movement within the held-out steps."
    if losses.min() < 0:
        return words
    recent = metric.error(float(ahead.recent[0] / ahead.mean[0]))
    if 1 / NOTABLE_CHANGE < recent < NOTABLE_CHANGE:
        return words
    return f"{words} The latest errors are {change(recent)} than the held-out error, and the range leans that way."


def _movement_in_training(ahead: Outlook, metric: Metric) -> list[str]:
    moved = ahead.in_training
    if moved is None or moved.over_chance < MOVING:
        return []
    factor = metric.error(math.exp(moved.size))
    if factor < NOTABLE_CHANGE:
        return []
    return [f"Within the training steps the level moved, typically by a factor of {factor:.2f}, and it may again."]


def _noise(losses: Floats, ahead: Outlook, level_moves: bool) -> list[str]:
    """Why a mean of these losses is unsteady, apart from any movement."""
    sizes = np.sort(np.abs(losses))[::-1]
    for count, limit in ((1, LARGEST_SHARE), (math.ceil(ahead.n / 100), TOP_PERCENT_SHARE)):
        share = sizes[:count].sum() / sizes.sum()
        if share > limit:
            few = "One loss makes" if count == 1 else f"The {count:,} largest losses make"
            return [f"{few} up {share:.0%} of the held-out total, so rare events decide the mean, and few were seen."]
    if 2 * ahead.horizon <= ahead.n:
        return [f"The error over {next_steps(ahead.horizon)} varies by chance; a longer --horizon is steadier."]
    if not level_moves and ahead.horizon <= FURTHEST * ahead.n:
        return ["The losses are too few, for how much they vary, to fix their mean closely."]
    return []
