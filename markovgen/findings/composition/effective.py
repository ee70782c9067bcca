"""A learning curve on one Markov path, against the same learner's on independent points of the same law."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from markovgen.findings.answer import AGREES, DISAGREES, INCONCLUSIVE, Analysis, Answer, table
from markovgen.findings.composition.drawing import MOST_PANELS, Curve, against_n
from markovgen.findings.composition.learners import LearningProblem, TrainedLearner, learning_problems, the
from markovgen.findings.composition.seeds import FEWEST_SEEDS, UNRESOLVED, Mean, mean, method
from markovgen.findings.labels import canonical, is_process_parameter
from markovgen.findings.pool import Pool
from markovgen.findings.setups import Setup
from markovgen.findings.words import none_or, part_of, span
from markovgen.pages.parts import Badge, Figures, Panel, Part, Table, Value, shown
from markovgen.statistics.estimates import Estimate
from simulators.arrays import Floats

PREDICTED = (
    "Neither paper has a rate for this. The mean of N steps of an autoregression with correlation κ is as precise as "
    "that of N(1 − κ)/(1 + κ) independent points. If this formula holds for learning too, then the learning curves of "
    "all κ coincide when they are drawn against it."
)
TOLERANCE = 0.1  # in log error
ACCURATE = Badge("accounts for it", "good")
PESSIMISTIC = Badge("pessimistic", "bad")
OPTIMISTIC = Badge("optimistic", "bad")
COLUMNS = ("learner", "κ", "N", "error / independent", "formula's N", "equivalent N", "error / formula's", "verdict")
ByKappa = dict[float, TrainedLearner]  # from κ = 0 up


@dataclass(frozen=True)
class PathWorth:
    """What a path of one length is worth to one learner. Each mean is of a logarithm."""

    label: str
    kappa: float
    n: int
    cost: Mean | None  # the error, over that on N independent points
    excess: Mean | None  # the error, over that on the formula's number of them
    equivalent: Mean | None  # the number of independent points that gives the same error

    @property
    def formula(self) -> float:
        return self.n * effective_share(self.kappa)

    @property
    def verdict(self) -> Badge | None:
        if not self.excess:
            return None
        low, high = self.excess.ends
        if max(-low, high) <= TOLERANCE:
            return ACCURATE
        if high < 0:
            return PESSIMISTIC
        return OPTIMISTIC if low > 0 else UNRESOLVED


def effective_share(kappa: float) -> float:
    return (1 - kappa) / (1 + kappa)


def answer(pool: Pool) -> Answer | None:
    problems = learning_problems(pool)
    families = _families(problems)
    if not families:
        return None
    worths = []
    findings = []
    for label, by_kappa in families.items():
        of_this_learner = _worths(label, by_kappa)
        worths += of_this_learner
        findings += _findings(label, of_this_learner)
    panels = []
    for label in list(families)[:MOST_PANELS]:
        panels += _panels(label, families[label])
    parts: list[Part] = [Figures(panels), _table(problems, worths)]
    verdict, headline = _conclusion(worths)
    return Answer("Learning from one path", PREDICTED, verdict, headline, findings, parts)


def _suits_the_formula(setup: Setup) -> bool:
    """Only processes with the uniform law are compared, so that nothing but their dependence differs."""
    name = setup.process.name
    parameters = setup.process.parameters
    if setup.settings.window != 1:
        return False
    if name == "iid":
        return parameters.get("a", 1) == parameters.get("b", 1) == 1
    if name == "copula-ar":
        return parameters.get("a", 0) >= 0  # κ is the size of a negative correlation, which the formula would misread
    return name == "reflected-bm"


def _families(problems: Sequence[LearningProblem]) -> dict[str, ByKappa]:
    """The same learner and target, on independent points and on at least one path."""
    families: dict[str, ByKappa] = defaultdict(dict)
    labels: dict[str, str] = {}
    suitable = [problem for problem in problems if problem.drawn and _suits_the_formula(problem.setup)]
    for problem in sorted(suitable, key=_true_kappa):
        for learner in problem.learners:
            family = _apart_from_the_process(learner.setup)
            families[family].setdefault(_true_kappa(problem), learner)
            labels.setdefault(family, f"{learner.name} on {problem.label.replace(', κ = 0', '')}")
    return {labels[family]: by_kappa for family, by_kappa in families.items() if 0 in by_kappa and len(by_kappa) > 1}


def _true_kappa(problem: LearningProblem) -> float:
    return problem.setup.process.kappa or 0.0


def _apart_from_the_process(setup: Setup) -> str:
    names = [name for name in setup.by_name if name != "process" and not is_process_parameter(name)]
    return canonical({name: setup.by_name[name] for name in names})


def _worths(label: str, by_kappa: ByKappa) -> list[PathWorth]:
    independent = by_kappa[0].log_errors
    worths = []
    for kappa, learner in by_kappa.items():
        if kappa > 0:
            worths += [_worth(label, kappa, n, independent, learner.log_errors[n]) for n in learner.log_errors]
    return worths


def _worth(label: str, kappa: float, n: float, independent: pd.DataFrame, on_the_path: pd.Series) -> PathWorth:
    independent, on_the_path = independent.dropna().align(on_the_path.dropna(), "inner", axis=0)
    log_sizes = np.log(independent.columns.to_numpy(float))
    curves = independent.to_numpy()
    path = on_the_path.to_numpy()

    def over_independent(size: float) -> Mean | None:
        return mean(path - [np.interp(math.log(size), log_sizes, curve, np.nan, np.nan) for curve in curves])

    cost = over_independent(n)
    excess = over_independent(n * effective_share(kappa))
    return PathWorth(label, kappa, int(n), cost, excess, _equivalent(log_sizes, curves, path))


def _equivalent(log_sizes: Floats, curves: Floats, path: Floats) -> Mean | None:
    """Where the mean independent curve has the path's error. One seed's own curve need not fall, so it is not used."""

    def crossing(kept: Sequence[int]) -> float:
        falling = np.minimum.accumulate(curves[kept].mean(0))
        return float(np.interp(-path[kept].mean(), -falling, log_sizes, np.nan, np.nan))

    count = len(path)
    units = list(range(count))
    value = crossing(units) if count else math.nan
    if math.isnan(value):
        return None
    if count < FEWEST_SEEDS:
        return Mean(value, count, None)
    without_each = [crossing(units[:unit] + units[unit + 1 :]) for unit in units]
    error = float(np.std(without_each)) * math.sqrt(count - 1)
    return Mean(value, count, None if math.isnan(error) else Estimate(value, error, count - 1))


def _conclusion(worths: Sequence[PathWorth]) -> tuple[Badge, str]:
    verdicts = [each.verdict for each in worths if each.verdict]
    if not verdicts:
        return INCONCLUSIVE, "No independent run is as short as N(1 − κ)/(1 + κ), so that formula cannot be tested."
    headline = (
        "A path of N steps gives a lower error than N(1 − κ)/(1 + κ) independent points in "
        f"{part_of(verdicts.count(PESSIMISTIC), len(verdicts), 'comparison')}, and a higher one in "
        f"{none_or(verdicts.count(OPTIMISTIC))}. The two errors agree to within {TOLERANCE:.0%} in "
        f"{none_or(verdicts.count(ACCURATE))}."
    )
    if PESSIMISTIC in verdicts or OPTIMISTIC in verdicts:
        return DISAGREES, headline
    verdict = AGREES if set(verdicts) == {ACCURATE} else INCONCLUSIVE
    return verdict, headline


def _findings(label: str, worths: Sequence[PathWorth]) -> list[str]:
    n = max(each.n for each in worths)
    costs = [f"{shown(each.cost.exp)} at κ = {each.kappa:g}" for each in worths if each.n == n and each.cost]
    ratios = [math.exp(each.equivalent.value) / each.formula for each in worths if each.equivalent]
    sentences = []
    if costs:
        sentences.append(f"For {the(label)} at N = {n:,}, dependence multiplies the error by {'; '.join(costs)}.")
    if ratios:
        sentences.append(f"Over all lengths, a path is worth {span(ratios)} times the formula's number of points.")
    return [" ".join(sentences)] if sentences else []


def _table(problems: Sequence[LearningProblem], worths: Sequence[PathWorth]) -> Table:
    def exp(log: Mean | None) -> Value:
        return log.exp if log else None

    rows: list[list[Value]] = [
        [
            each.label,
            f"{each.kappa:g}",
            each.n,
            exp(each.cost),
            each.formula,
            exp(each.equivalent),
            exp(each.excess),
            each.verdict,
        ]
        for each in worths
    ]
    caption = (
        "Estimates. The path's error is divided by that on N independent points, and by that on the formula's number "
        "of them. The equivalent N is the number of independent points that gives the path's error, with a jackknife "
        "interval. The curve for independent points is interpolated in logarithms; a dash marks a value beyond its "
        f"ends. The formula accounts for an error if the last interval lies within {TOLERANCE:.0%} of 1. "
        f"{method(problems)}"
    )
    return table("effective-sample", COLUMNS, rows, caption)


def _panels(label: str, by_kappa: ByKappa) -> list[Panel]:
    against_length = []
    against_formula = []
    for style, (kappa, learner) in enumerate(by_kappa.items()):
        logs = learner.log_errors
        rescaled = logs.set_axis(logs.columns * effective_share(kappa), axis=1)
        against_length.append(Curve(f"κ = {kappa:g}", logs, style, band=False))
        against_formula.append(Curve(f"κ = {kappa:g}", rescaled, style, band=False))
    return [
        against_n(f"path-{label}", against_length, label, "test loss"),
        against_n(f"effective-{label}", against_formula, label, "test loss", xlabel="N(1 − κ)/(1 + κ)"),
    ]


ANALYSIS = Analysis(answer, "one learner on a drawn target, on independent uniform points and on copula-ar")
