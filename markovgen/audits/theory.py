"""The theory's bound on the gap between training and long-run error, with estimates in place of known constants."""

import math
from typing import Any

import numpy as np

from markovgen.audits.diagnosis import Diagnosis
from markovgen.audits.forecasting import Plan, Scored, losses_of, windows
from markovgen.audits.page.words import number
from markovgen.audits.settings import Settings
from markovgen.audits.subject import Subject
from markovgen.bounds.mean_distance import ModeVariance, mean_distance_bound

SLOPE_WINDOWS, NUDGE = 1000, 1e-5
BROKEN = {
    "trend": "has a trend",
    "seasonality": "has a season",
    "break": "changes level",
    "variance": "changes variance",
    "range": "leaves the range seen",
}


def conditional_bound(
    subject: Subject, settings: Settings, plan: Plan | None, model: Scored, diagnosis: Diagnosis
) -> dict[str, Any]:
    """‖g‖_1 times the bound of docs/distance-bound.md, for a chain that need not be reversible."""
    if reason := _withheld(model, diagnosis):
        return {"kind": "withheld", "value": None, "reason": reason, "finding": f"Withheld: {reason}."}
    assert plan is not None
    assert diagnosis.kappa is not None
    kappa, dim, span, n = diagnosis.kappa.upper, len(subject.names), plan.window + 1, len(plan.training)
    proxy, memory = dim**2 / 4, span / (1 - kappa)  # the proxy of any law on the cube
    start = memory * kappa * dim / n
    variance = ModeVariance(
        kappa, dim, span, mean_square=1.0, eigenvalues=None, spread=math.sqrt(proxy / (1 - kappa**2))
    )
    mean = mean_distance_bound(n, 1, variance)
    distance = start + mean + memory * math.sqrt(-2 * proxy * math.log(1 - settings.level) / n)
    slope, largest = _slope(subject, settings, plan, model), float(model.losses.max())
    value, vacuous = slope * distance, slope * distance >= largest
    finding = (
        f"If the series is a Markov chain that stays in the range seen and contracts at κ ≤ {kappa:.3g}, and the "
        f"loss is nowhere steeper than on the training windows, then with chance {settings.level:.3g} the long-run "
        f"error is within {number(value)} of the training error. These are estimates, so it is no guarantee."
    )
    if vacuous:
        finding += f" It is vacuous: the largest loss seen is only {number(largest)}."
    terms = {"distance_bound": distance, "slope": slope, "kappa": kappa, "largest_loss": largest}
    return {"kind": "conditional", "value": value, "vacuous": vacuous, **terms, "finding": finding}


def _withheld(model: Scored, diagnosis: Diagnosis) -> str | None:
    if diagnosis.kappa is None:
        return "the bound is about the series, and only losses were given"
    tests = [test for test in diagnosis.assumptions if test.on == "series"]
    if broken := dict.fromkeys(BROKEN[test.name] for test in tests if test.verdict == "fail" and test.name in BROKEN):
        return f"the theory needs a law that stays the same, and the series {', '.join(broken)}"
    if diagnosis.kappa.upper >= 1 or not all(each.memory.forgets for each in diagnosis.columns):
        return "the theory needs a series that forgets its past, and these data do not rule out κ = 1"
    if any(test.facts.get("order") != 1 for test in tests if test.name == "order"):
        return "the theory needs a Markov chain, and these data do not show that one step holds all the memory"
    if model.predict is None:
        return f"it needs the slope of the loss, which is not known for {model.name}"
    return None


def _slope(subject: Subject, settings: Settings, plan: Plan, model: Scored) -> float:
    """The largest partial derivative of the loss on some training windows, with each column scaled to [0, 1]."""
    assert model.predict is not None
    predict, rows = model.predict, plan.training[:: math.ceil(len(plan.training) / SLOPE_WINDOWS)]
    x = windows(subject.values, rows + 1, plan.window + 1)
    sides = np.nanmax(subject.values, axis=0) - np.nanmin(subject.values, axis=0)

    def losses(spans: np.ndarray) -> np.ndarray:
        return losses_of(predict(spans[:, :-1]) - spans[:, -1], settings.loss, plan.weights)

    here, steepest = losses(x), 0.0
    for step, column in np.ndindex(*x.shape[1:]):
        moved = x.copy()
        moved[:, step, column] += NUDGE * sides[column]
        steepest = max(steepest, float(np.abs(losses(moved) - here).max()) / NUDGE)
    return steepest
