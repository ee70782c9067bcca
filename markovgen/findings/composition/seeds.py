"""Estimates from one number for each seed, and the comparison of two learners on the same seeds."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from markovgen.findings.answer import exp_interval, interval
from markovgen.findings.composition.learners import LearningProblem, TrainedLearner
from markovgen.pages.parts import Badge, Interval
from markovgen.statistics.estimates import Estimate

FEWEST_SEEDS = 3
LOWER = Badge("lower", "good")
HIGHER = Badge("higher", "bad")
UNRESOLVED = Badge("not resolved")


@dataclass(frozen=True)
class Mean:
    value: float
    count: int
    estimate: Estimate | None  # None with fewer than FEWEST_SEEDS values

    @property
    def ends(self) -> tuple[float, float]:
        return self.estimate.interval if self.estimate else (-math.inf, math.inf)

    @property
    def entry(self) -> Interval | float:
        return interval(self.estimate) if self.estimate else self.value

    @property
    def exp(self) -> Interval | float:
        """For a mean of logarithms."""
        if self.estimate:
            return exp_interval(self.estimate)
        with np.errstate(over="ignore"):
            return float(np.exp(self.value))

    def side(self, of: float = 0.0) -> Badge:
        low, high = self.ends
        if high < of:
            return LOWER
        return HIGHER if low > of else UNRESOLVED


def mean(values: ArrayLike) -> Mean | None:
    """With Student's interval. None if no value is finite."""
    numbers = np.asarray(values, dtype=float)
    known = numbers[np.isfinite(numbers)]
    count = len(known)
    if not count:
        return None
    value = float(known.mean())
    if count < FEWEST_SEEDS:
        return Mean(value, count, None)
    error = float(known.std(ddof=1)) / math.sqrt(count)
    return Mean(value, count, Estimate(value, error, count - 1))


def slopes_by_unit(logs: pd.DataFrame) -> pd.Series:
    """Least squares against log N. A unit that lacks an N is left out, since its slope would span another range."""
    if len(logs.columns) < 2:
        return pd.Series(dtype=float)
    x = np.log(logs.columns.to_numpy(float))
    centred = x - x.mean()
    return logs.dropna() @ (centred / (centred**2).sum())


def mean_slope(logs: pd.DataFrame) -> Mean | None:
    return mean(slopes_by_unit(logs))


def geometric_mean(logs: pd.DataFrame, n: float) -> Interval | float | None:
    """At one N, as a table's entry."""
    average = mean(logs[n]) if n in logs else None
    return average.exp if average else None


def at_the_largest_n(logs: pd.DataFrame) -> float:
    """The geometric mean there."""
    return math.exp(logs.iloc[:, -1].mean())


@dataclass(frozen=True)
class Contest:
    """The log of one learner's value over another's, paired by unit, at the largest N that both have."""

    problem: LearningProblem
    first: TrainedLearner
    second: TrainedLearner
    n: int
    log_ratio: Mean

    @property
    def verdict(self) -> Badge:
        return self.log_ratio.side()

    @property
    def ratio(self) -> Interval | float:
        return self.log_ratio.exp


def contest(problem: LearningProblem, first: TrainedLearner, second: TrainedLearner, column: str) -> Contest | None:
    differences = (first.logs(column) - second.logs(column)).dropna(axis=1, how="all")
    if differences.empty:
        return None
    n = differences.columns.max()
    log_ratio = mean(differences[n])
    return Contest(problem, first, second, int(n), log_ratio) if log_ratio else None


def first_against_the_rest(problems: Iterable[LearningProblem], column: str) -> list[Contest]:
    contests = []
    for problem in problems:
        first, *rivals = problem.learners
        contests += [contest(problem, first, rival, column) for rival in rivals]
    return [each for each in contests if each]


def method(problems: Iterable[LearningProblem]) -> str:
    """What the intervals cover, for a caption."""
    words = {
        "seed": "Each seed draws its own target, data and starting weights.",
        "replica": "With only one seed the intervals are over replicas, and so hold only for that seed's target.",
        "table": "For a table, each seed splits the same rows again, so the intervals ignore the chance in those rows.",
    }
    units = dict.fromkeys(problem.unit if problem.drawn else "table" for problem in problems)
    return (
        f"Means are geometric. The 95% intervals are Student's, over at least {FEWEST_SEEDS} seeds, and are not "
        f"corrected for their number. {' '.join(words[unit] for unit in units)}"
    )
