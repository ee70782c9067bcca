"""How Adam's settings, and the penalty's strength, move over a training run."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

REGULARISERS = ("weight-decay", "complexity", "f1-product")
REFERENCE_N = 2000  # the N at which a penalty has its stated strength
WARM_UP = 100


class Phase(NamedTuple):
    rate: float  # as a share of the peak
    beta1: float
    beta2: float
    penalty: float  # as a share of the full strength


def _one_cycle(step: int, steps: int) -> Phase:
    """torch's OneCycleLR with its defaults."""
    peak = 0.3 * steps - 1
    if step <= peak:
        floor = 1 / 25
        height = (1 - math.cos(math.pi * step / peak)) / 2
    else:
        floor = 1 / 25e4
        height = (1 + math.cos(math.pi * (step - peak) / (steps - 1 - peak))) / 2
    return Phase(floor + (1 - floor) * height, 0.95 - 0.1 * height, 0.999, _ramp(step, steps))


def _cosine(step: int, steps: int) -> Phase:
    warm = min(1.0, (step + 1) / min(WARM_UP, steps / 10 + 1))
    return Phase(warm * (1 + math.cos(math.pi * step / steps)) / 2, 0.9, 0.99, _ramp(step, steps))


def _three_phase(step: int, steps: int) -> Phase:
    """Appendix A.2 of "How DNNs break the Curse of Dimensionality", at a rate of 1.5e-3 and a penalty of 5e-3."""
    rate, penalty = ((1.0, 0.0), (0.4 / 1.5, 0.4), (0.1 / 1.5, 1.0))[3 * step // steps]
    return Phase(rate, 0.9, 0.999, penalty)


def _ramp(step: int, steps: int) -> float:
    # At full strength from the start, a penalty pulls a deep network to zero before it has found the signal.
    return min(1.0, 5 * (step + 1) / steps)


SCHEDULES: dict[str, Callable[[int, int], Phase]] = {
    "one-cycle": _one_cycle,
    "cosine": _cosine,
    "three-phase": _three_phase,
}


@dataclass(frozen=True)
class Schedule:
    steps: int
    batch: int
    learning_rate: float  # the peak
    name: str = "one-cycle"
    regulariser: str = "weight-decay"
    penalty: float = 0.0
    penalty_exponent: float = 0.0
    compiled: bool = False

    def phase(self, step: int) -> Phase:
        """At a step counted from 0."""
        return SCHEDULES[self.name](step, self.steps)

    def strength(self, n: int) -> float:
        """The penalty's full strength on n examples."""
        return self.penalty * (REFERENCE_N / n) ** self.penalty_exponent
