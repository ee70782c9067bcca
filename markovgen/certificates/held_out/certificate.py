"""The held-out certificate: from losses and a mixing bound to a labelled upper end of the risk."""

import math
from dataclasses import dataclass

import numpy as np

from markovgen.certificates.held_out.bets import Planner
from markovgen.certificates.held_out.lags import LagTable
from markovgen.certificates.held_out.wealth import upper_end
from markovgen.certificates.unknown_chain.estimate import PREMISES
from markovgen.pages.numbers import confidence, number, rounded
from markovgen.pages.views import View, Viewable, view
from simulators.arrays import Floats
from simulators.errors import InputError
from simulators.mixing.base import Mixing

ROUNDING = 1 + 1e-6  # a sum of 10⁷ losses loses under a part in 10⁸
LEAST_GAIN = 0.2  # a bound that goes less of the way from the largest loss to the mean one is not worth stating
STRAY_SHARE = 0.01  # of δ, for the chance that a chain with no worst state strays far
# How a sentence begins that states a bound with each label.
STANDINGS = {"certified": "Certified:", "assumed": "If the stated mixing bound holds, then", **PREMISES}


@dataclass(frozen=True, repr=False)
class HeldOutCertificate(Viewable):
    """With probability at least 1 − `delta`, the stationary mean of the loss is at most `upper`."""

    upper: float
    mean: float  # of the held-out losses
    n: int  # their number
    loss_max: float
    delta: float
    kind: str  # "certified" only if the mixing bound is proved
    vacuous: bool  # whether `upper` is `loss_max`, which needs no data
    reason: str = ""  # why it is vacuous

    def _view(self) -> View:
        return view(
            "Held-out certificate",
            self.sentence(),
            rows=[("mean held-out loss", self.mean), ("losses", self.n), ("largest possible loss", self.loss_max)],
        )

    def sentence(self) -> str:
        if self.vacuous:
            return f"The bound is vacuous: {self.reason}."
        bound = number(rounded(self.upper, 3, up=True))
        return f"{STANDINGS[self.kind]} with probability {confidence(self.delta)}, the future risk is at most {bound}."


class Certifier:
    """For stretches of `count` losses, each on `span` states. Several models may share one."""

    def __init__(self, mixing: Mixing, count: int, span: int, delta: float, planning: Mixing | None = None) -> None:
        """`planning` stands in for `mixing` when the bets are chosen. It must owe nothing to the held-out stretch."""
        if mixing.delta >= delta:
            raise InputError(
                f"the mixing bound spends a δ of {mixing.delta:g}, and the certificate has only {delta:g}; "
                "estimate it with a smaller delta"
            )
        self.mixing = mixing
        self.span = span
        self.delta = delta
        self._own_delta = delta - mixing.delta
        self._table = LagTable(mixing, count)
        self._lag_is_free = planning is not None or not mixing.from_the_path
        planning_table = self._table if planning is None else LagTable(planning, count)
        self._planner = Planner(planning_table, count, span, self._own_delta)

    def certify(self, losses: Floats, loss_max: float, training_losses: Floats | None) -> HeldOutCertificate:
        """All losses are in [0, `loss_max`], and losses[i] is of the window that starts i + 1 steps after training."""
        training = None if training_losses is None else training_losses / loss_max
        bets = self._planner.bets(training) if self._lag_is_free else self._planner.bets_at_every_lag(training)
        share = upper_end(losses / loss_max, bets, self._table, self.span, self._own_delta) * ROUNDING
        mean = float(losses.mean())
        vacuous = share >= 1 or 1 - share <= LEAST_GAIN * (1 - mean / loss_max)
        return HeldOutCertificate(
            upper=loss_max if vacuous else loss_max * share,
            mean=mean,
            n=len(losses),
            loss_max=loss_max,
            delta=self.delta,
            kind="certified" if self.mixing.kind == "proved" else self.mixing.kind,
            vacuous=vacuous,
            reason=self._reason(len(losses)) if vacuous else "",
        )

    def _reason(self, count: int) -> str:
        if doubts := self.mixing.doubts():
            return doubts
        if self._table.total_variation(count // 4 + 1) > 0.5:
            return "the mixing bound does not fall far enough within the held-out stretch"
        return "the held-out stretch is too short, or its losses are too near their bound"


def for_an_unseen_path(mixing: Mixing, count: int, delta: float) -> Mixing:
    """One that holds at the end of training, and at the start of each of `count` windows after it."""
    return mixing.likely(count + 1, STRAY_SHARE * delta)


def bound_at(certificate: HeldOutCertificate, mixing: Mixing, lag: float) -> float:
    """On the mean loss of the window that starts `lag` steps after a state for which `mixing` holds."""
    if lag == math.inf:
        return certificate.upper
    if lag < 1:
        return certificate.loss_max
    earlier = np.unique(np.ceil(np.geomspace(1, lag, 8)).clip(max=lag))  # their bounds hold at this lag too
    remembered = float(mixing.total_variation(earlier).min())
    return min(certificate.upper + certificate.loss_max * remembered * ROUNDING, certificate.loss_max)
