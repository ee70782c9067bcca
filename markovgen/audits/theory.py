"""The theory's bound on the gap between training and long-run error, with estimates in place of known constants."""

import math

import numpy as np

from markovgen.audits.diagnosis import Diagnosis
from markovgen.audits.forecasting import Forecasting, ScoredModel
from markovgen.audits.page.words import number
from markovgen.audits.plan import ForecastPlan
from markovgen.audits.records import BoundTerms, OrderFacts, TheoryBound, Withholding
from markovgen.audits.settings import AuditSettings
from markovgen.audits.subject import Subject
from markovgen.bounds.mean_distance import ModeVariance, mean_distance_bound

SLOPE_WINDOWS = 1000
NUDGE = 1e-5
BROKEN = {
    "trend": "has a trend",
    "seasonality": "has a season",
    "break": "changes level",
    "variance": "changes variance",
    "range": "leaves the range seen",
}


def conditional_bound(
    subject: Subject, settings: AuditSettings, plan: ForecastPlan | None, model: ScoredModel, diagnosis: Diagnosis
) -> TheoryBound:
    """‖g‖_1 times the bound of docs/theory/distance-bound.md, for a chain that need not be reversible."""
    reason = _withheld(settings, model, diagnosis)
    if reason:
        return TheoryBound("withheld", None, f"Withheld: {reason}.", withheld=Withholding(reason))
    assert plan is not None
    assert diagnosis.kappa is not None
    kappa = diagnosis.kappa.upper
    distance = _distance_bound(kappa, len(subject.names), plan.window + 1, len(plan.training), settings.level)
    slope = _slope(subject, settings, plan, model)
    largest = float(model.losses.max())
    value = slope * distance
    vacuous = bool(value >= largest)
    finding = (
        f"If the series is a Markov chain that stays in the range seen and contracts at κ ≤ {kappa:.3g}, and the "
        f"loss is nowhere steeper than on the training windows, then with chance {settings.level:.3g} the long-run "
        f"error is within {number(value)} of the training error. These are estimates, so it is no guarantee."
    )
    if vacuous:
        finding += f" It is vacuous: the largest loss seen is only {number(largest)}."
    return TheoryBound("conditional", value, finding, terms=BoundTerms(vacuous, distance, slope, kappa, largest))


def _distance_bound(kappa: float, dim: int, span: int, n: int, level: float) -> float:
    proxy = dim**2 / 4  # the variance proxy of any law on the cube
    memory = span / (1 - kappa)
    spread = math.sqrt(proxy / (1 - kappa**2))
    start = memory * kappa * dim / n
    mean = mean_distance_bound(n, 1, ModeVariance(kappa, dim, span, mean_square=1.0, eigenvalues=None, spread=spread))
    deviation = memory * math.sqrt(-2 * proxy * math.log(1 - level) / n)
    return start + mean + deviation


def _withheld(settings: AuditSettings, model: ScoredModel, diagnosis: Diagnosis) -> str | None:
    if diagnosis.kappa is None:
        return "the bound is about the series, and only losses were given"
    if settings.metric.name not in ("squared", "absolute") or settings.steps_ahead > 1:
        return "it is worked out only for the squared or absolute error, one step ahead"
    tests = [test for test in diagnosis.assumptions if test.on == "series"]
    broken = dict.fromkeys(BROKEN[test.name] for test in tests if test.verdict == "fail" and test.name in BROKEN)
    if broken:
        return f"the theory needs a law that stays the same, and the series {', '.join(broken)}"
    if diagnosis.kappa.upper >= 1 or not all(each.memory.forgets for each in diagnosis.columns):
        return "the theory needs a series that forgets its past, and these data do not rule out κ = 1"
    if any(test.facts.order != 1 for test in tests if isinstance(test.facts, OrderFacts)):
        return "the theory needs a Markov chain, and these data do not show that one step holds all the memory"
    if model.predict is None:
        return f"it needs the slope of the loss, which is not known for {model.name}"
    return None


def _slope(subject: Subject, settings: AuditSettings, plan: ForecastPlan, model: ScoredModel) -> float:
    """The largest partial derivative of the loss on some training windows, with each column scaled to [0, 1]."""
    assert model.predict is not None
    predict = model.predict
    rows = plan.training[:: math.ceil(len(plan.training) / SLOPE_WINDOWS)]
    x = np.concatenate([plan.windows(subject.values, rows), subject.values[rows, None]], axis=1)
    sides = np.nanmax(subject.values, axis=0) - np.nanmin(subject.values, axis=0)

    def losses(spans: np.ndarray) -> np.ndarray:
        return Forecasting(subject, settings, plan).losses(spans[:, -1], predict(spans[:, :-1]))

    here = losses(x)
    steepest = 0.0
    for step, column in np.ndindex(*x.shape[1:]):
        moved = x.copy()
        moved[:, step, column] += NUDGE * sides[column]
        steepest = max(steepest, float(np.abs(losses(moved) - here).max()) / NUDGE)
    return steepest
