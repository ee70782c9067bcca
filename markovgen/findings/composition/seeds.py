"""Estimates from one number for each seed, and the comparison of two learners on the same seeds."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from markovgen.findings.composition.learners import Learner, Problem
from markovgen.pages.parts import Badge, Interval, Value, shown
from markovgen.statistics.estimates import Estimate

FEWEST = 3
LOWER, HIGHER, UNRESOLVED = Badge("lower", "good"), Badge("higher", "bad"), Badge("not resolved")


@dataclass(frozen=True)
class Mean:
    value: float
    count: int
    estimate: Estimate | None  # None below FEWEST values

    @property
    def ends(self) -> tuple[float, float]:
        return self.estimate.interval if self.estimate else (-math.inf, math.inf)

    @property
    def entry(self) -> Interval | float:
        return Interval(self.value, *self.ends) if self.estimate else self.value

    @property
    def exp(self) -> Interval | float:
        """For a mean of logarithms."""
        with np.errstate(over="ignore"):
            value, low, high = np.exp([self.value, *self.ends]).tolist()
        return Interval(value, low, high) if self.estimate else value

    def side(self, of: float = 0.0) -> Badge:
        return LOWER if self.ends[1] < of else HIGHER if self.ends[0] > of else UNRESOLVED


def mean(values: ArrayLike) -> Mean | None:
    """With Student's interval. None if no value is finite."""
    known = np.asarray(values, dtype=float)
    if not (count := len(known := known[np.isfinite(known)])):
        return None
    error = float(known.std(ddof=1)) / math.sqrt(count) if count >= FEWEST else None
    return Mean(float(known.mean()), count, None if error is None else Estimate(float(known.mean()), error, count - 1))


def slopes_by_unit(logs: pd.DataFrame) -> pd.Series:
    """Least squares against log N. A unit that lacks an N is left out, since its slope would span another range."""
    if logs.shape[1] < 2:
        return pd.Series(dtype=float)
    x = np.log(logs.columns.to_numpy(float))
    return logs.dropna() @ ((x - x.mean()) / ((x - x.mean()) ** 2).sum())


@dataclass(frozen=True)
class Contest:
    """The log of one learner's value over another's, paired by unit, at the largest N that both have."""

    problem: Problem
    first: Learner
    second: Learner
    n: int
    ratio: Mean

    @property
    def verdict(self) -> Badge:
        return self.ratio.side()

    def entries(self) -> list[Value]:
        return [self.problem.label, self.second.name, self.n, self.ratio.count, self.ratio.exp, self.verdict]


def contest(problem: Problem, first: Learner, second: Learner, field: str = "error") -> Contest | None:
    difference = (first.logs(field) - second.logs(field)).dropna(axis=1, how="all")
    if difference.empty or not (ratio := mean(difference[n := difference.columns.max()])):
        return None
    return Contest(problem, first, second, int(n), ratio)


def geometric(logs: pd.DataFrame, n: float) -> Interval | float | None:
    return found.exp if n in logs and (found := mean(logs[n])) else None


def each_shown(contests: Iterable[Contest]) -> str:
    return "; ".join(f"{shown(each.ratio.exp)} on {each.problem.label}" for each in contests)


def method(found: Iterable[Problem]) -> str:
    """What the intervals cover."""
    found = list(found)
    words = {
        "seed": "Each seed draws its own target, data and starting weights.",
        "replica": "With one seed they are over replicas, and speak for that seed's target alone.",
        "table": "A table's seeds split the same rows again, so they do not allow for the chance in the table itself.",
    }
    kinds = dict.fromkeys(problem.unit if problem.predicted else "table" for problem in found)
    return (
        f"Means are geometric. Intervals are Student's at 95% over at least {FEWEST} seeds, each on its own, with no "
        f"correction for their number. {' '.join(words[kind] for kind in kinds)}"
    )
