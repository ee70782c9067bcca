"""A learning curve on one Markov path, against the same learner's on independent points of the same law."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from markovgen.findings.answer import AGREES, DISAGREES, INCONCLUSIVE, Analysis, Answer, part_of, span, table
from markovgen.findings.composition.drawing import EXAMPLES, MOST_PANELS, Curve, against_n
from markovgen.findings.composition.learners import Learner, Problem, problems, the
from markovgen.findings.composition.seeds import FEWEST, UNRESOLVED, Mean, mean, method
from markovgen.findings.evidence import Evidence, Setup, key
from markovgen.pages.parts import Badge, Figures, Panel, Value, shown
from markovgen.statistics.estimates import Estimate
from simulators.arrays import Floats

PREDICTED = (
    "Neither paper has a rate for this. The mean of an autoregression with correlation κ is as precise as that of "
    "N(1 − κ)/(1 + κ) independent points. If that accounts for learning too, the curves fall on one line against it."
)
TOLERANCE = 0.1  # in log error
FITS, BETTER, WORSE = Badge("accounts for it", "good"), Badge("pessimistic", "bad"), Badge("optimistic", "bad")
COLUMNS = ("learner", "κ", "N", "error / independent", "formula's N", "equivalent N", "error / formula's", "verdict")


@dataclass(frozen=True)
class Point:
    """One learner on a path of one length."""

    label: str
    kappa: float
    n: int
    cost: Mean | None  # log error, less that on as many independent points
    excess: Mean | None  # and less that on the formula's number of them
    equivalent: Mean | None  # the log of the number that gives the same error

    @property
    def formula(self) -> float:
        return self.n * share(self.kappa)

    @property
    def verdict(self) -> Badge | None:
        if not self.excess:
            return None
        low, high = self.excess.ends
        if max(-low, high) <= TOLERANCE:
            return FITS
        return BETTER if high < 0 else WORSE if low > 0 else UNRESOLVED

    def entries(self) -> list[Value]:
        cost, equivalent, excess = (each.exp if each else None for each in (self.cost, self.equivalent, self.excess))
        return [self.label, f"{self.kappa:g}", self.n, cost, self.formula, equivalent, excess, self.verdict]


def share(kappa: float) -> float:
    return (1 - kappa) / (1 + kappa)


def answer(evidence: Evidence) -> Answer | None:
    found = problems(evidence)
    if not (families := _families(found)):
        return None
    points = {
        label: [
            _point(label, kappa, n, by[0].errors, by[kappa].errors[n])
            for kappa in by
            if kappa
            for n in by[kappa].errors
        ]
        for label, by in families.items()
    }
    every = [point for some in points.values() for point in some]
    panels = [_panel(*family, scaled) for family in list(families.items())[:MOST_PANELS] for scaled in (False, True)]
    caption = (
        "Estimates. The independent curve is interpolated in logarithms, and never extended, so a dash is a point "
        "beyond its ends. The equivalent N is where it has the path's error, with a jackknife interval. The formula "
        f"accounts for a point if the last interval lies within {TOLERANCE:.0%} of 1. {method(found)}"
    )
    blocks = Figures(panels), table("effective-sample", COLUMNS, [point.entries() for point in every], caption)
    findings = [sentence for label, some in points.items() if (sentence := _finding(label, some))]
    return Answer("Learning from one path", PREDICTED, *_conclusion(every), findings, blocks)


def _is_uniform(setup: Setup) -> bool:
    """The processes known to share a law, so that only their dependence differs."""
    name, parameters = setup.process["name"], setup.process.get("parameters", {})
    return name in ("copula-ar", "reflected-bm") or (
        name == "iid" and parameters.get("a", 1) == parameters.get("b", 1) == 1
    )


def _families(found: Sequence[Problem]) -> dict[str, dict[float, Learner]]:
    """The same learner and target, by κ from 0 up."""
    families: dict[str, dict[float, Learner]] = defaultdict(dict)
    labels: dict[str, str] = {}
    for problem in sorted((p for p in found if p.predicted), key=lambda p: p.setup.process["kappa"]):
        settings = problem.setup.settings
        # The formula is wrong in sign for a negative correlation, whose κ is its size.
        if _is_uniform(problem.setup) and settings.get("window", 1) == 1 and settings.get("param.a", 0) >= 0:
            for learner in problem.learners:
                rest = {
                    k: v for k, v in learner.setup.settings.items() if k != "process" and not k.startswith("param.")
                }
                families[key(rest)].setdefault(problem.setup.process["kappa"], learner)
                labels.setdefault(key(rest), f"{learner.name} on {problem.label.replace(', κ = 0', '')}")
    return {labels[name]: by for name, by in families.items() if 0 in by and len(by) > 1}


def _point(label: str, kappa: float, n: float, independent: pd.DataFrame, errors: pd.Series) -> Point:
    independent, errors = independent.dropna().align(errors.dropna(), "inner", axis=0)
    x, curves, path = np.log(independent.columns.to_numpy(float)), independent.to_numpy(), errors.to_numpy()

    def over(size: float) -> Mean | None:
        return mean(path - [np.interp(math.log(size), x, curve, np.nan, np.nan) for curve in curves])

    return Point(label, kappa, int(n), over(n), over(n * share(kappa)), _equivalent(x, curves, path))


def _equivalent(x: Floats, curves: Floats, path: Floats) -> Mean | None:
    """From the mean curve, since one seed's need not fall."""

    def crossing(kept: Sequence[int]) -> float:
        falling = np.minimum.accumulate(curves[kept].mean(0))
        return float(np.interp(-path[kept].mean(), -falling, x, np.nan, np.nan))

    units = list(range(count := len(path)))
    if not count or math.isnan(value := crossing(units)):
        return None
    without = [crossing(units[:i] + units[i + 1 :]) for i in units] if count >= FEWEST else [math.nan]
    error = float(np.std(without)) * math.sqrt(count - 1)
    return Mean(value, count, None if math.isnan(error) else Estimate(value, error, count - 1))


def _conclusion(points: Sequence[Point]) -> tuple[Badge, str]:
    if not (verdicts := [point.verdict for point in points if point.verdict]):
        return INCONCLUSIVE, "No independent run is as short as N(1 − κ)/(1 + κ), so that formula cannot be tested."
    headline = (
        f"A path teaches more than N(1 − κ)/(1 + κ) independent points at "
        f"{part_of(verdicts.count(BETTER), len(verdicts), 'setting')}, and less at {verdicts.count(WORSE) or 'none'}. "
        f"The formula gives the error to within {TOLERANCE:.0%} at {verdicts.count(FITS) or 'none'}."
    )
    return DISAGREES if {BETTER, WORSE} & set(verdicts) else AGREES if set(verdicts) == {
        FITS
    } else INCONCLUSIVE, headline


def _finding(label: str, points: Sequence[Point]) -> str:
    n = max(point.n for point in points)
    costs = [f"{shown(p.cost.exp)} at κ = {p.kappa:g}" for p in points if p.n == n and p.cost]
    worth = [math.exp(p.equivalent.value) / p.formula for p in points if p.equivalent]
    sentences = [f"For {the(label)} at N = {n:,}, dependence multiplies the error by {'; '.join(costs)}."] * bool(costs)
    if worth:
        sentences.append(f"Over all lengths, a path is worth {span(worth)} times the formula's number of points.")
    return " ".join(sentences)


def _panel(label: str, by_kappa: dict[float, Learner], scaled: bool) -> Panel:
    curves = [
        Curve(
            f"κ = {kappa:g}", each.errors.set_axis(each.errors.columns * share(kappa * scaled), axis=1), i, band=False
        )
        for i, (kappa, each) in enumerate(by_kappa.items())
    ]
    name, xlabel = ("effective", "N(1 − κ)/(1 + κ)") if scaled else ("path", EXAMPLES)
    return against_n(f"{name}-{label}", curves, label, "test loss", xlabel=xlabel)


ANALYSIS = Analysis(answer, "one learner on a drawn target, on independent uniform points and on copula-ar")
