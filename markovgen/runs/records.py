"""What the stages hand each other. docs/results.md describes the fields as they are stored."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from markovgen.runs.spec import RunSpec
from simulators.arrays import Floats

Verdict = Literal["pass", "fail", "inconclusive", "vacuous"]
Stack = dict[str, NDArray[Any]]  # weights by name: of one replica, or each with a leading replica axis
TRANSIENT_FLOOR = 1e-9  # below this, W1 between two laws is too near its own rounding error to use


@dataclass(frozen=True)
class Cell:
    """One setting at which the bound is stated."""

    n: int
    t: float
    s: int
    future: str


@dataclass(frozen=True)
class Risk:
    value: float
    error: float  # the change at the last refinement if "numerical", the standard error if "estimated"
    kind: Literal["numerical", "estimated"]


@dataclass(frozen=True)
class Distances:
    """For each of several paths, lower ≤ distance ≤ upper, and the best guess in between."""

    value: Floats
    lower: Floats
    upper: Floats
    kind: Literal["numerical", "estimated"]

    @staticmethod
    def join(parts: "list[Distances]") -> "Distances":
        value, lower, upper = (np.concatenate([getattr(p, end) for p in parts]) for end in ("value", "lower", "upper"))
        return Distances(value, lower, upper, "estimated" if any(p.kind == "estimated" for p in parts) else "numerical")


@dataclass(frozen=True)
class Row:
    """One network in one cell. What depends on the network is None if it diverged."""

    n: int
    t: float
    s: int
    future: str
    replica: int
    w1: float | None = None
    w1_lower: float | None = None
    w1_upper: float | None = None
    w1_kind: str | None = None
    distance_lower: float | None = None  # the bracket on d_s
    distance_upper: float | None = None
    distance_kind: str | None = None
    diverged: bool = True
    empirical_risk: float | None = None
    future_risk: float | None = None
    future_risk_error: float | None = None
    future_risk_kind: str | None = None
    gap: float | None = None
    norm: float | None = None
    norm_lower: float | None = None
    norm_kind: str | None = None
    norm_converged: bool | None = None
    bound: float | None = None
    bound_kind: str | None = None
    bound_route: str | None = None
    spectral_bound: float | None = None
    norm_bound: float | None = None
    risk_bound: float | None = None
    trivial_bound: float | None = None
    vacuous: bool | None = None
    log10_class_bound: float | None = None
    class_bound_kind: str | None = None
    class_bound_vacuous: bool | None = None
    adversarial_gap: float | None = None
    adversarial_gap_error: float | None = None
    adversarial_gap_kind: str | None = None
    more: dict[str, Any] = field(default_factory=dict)  # fields that only some models, targets or losses have

    @property
    def cell(self) -> Cell:
        return Cell(self.n, self.t, self.s, self.future)


@dataclass(frozen=True)
class Case:
    """One test within a check. The claim is that the statistic is at most `limit`."""

    label: str
    verdict: Verdict
    statistic: float | None
    interval: tuple[float, float] | None
    limit: float | None
    finding: str


@dataclass(frozen=True)
class Check:
    """The verdict, statistic, interval, limit and finding are those of the case that decided it."""

    name: str
    verdict: Verdict
    claim: str
    statistic: float | None
    interval: tuple[float, float] | None
    limit: float | None
    finding: str
    cases: tuple[Case, ...]


@dataclass(frozen=True)
class Transient:
    """W1(μ_t, μ̄) from one start, beside the claimed bound D κ^t W1(μ_0, μ̄)."""

    start: str
    t: tuple[int, ...]
    w1: tuple[float, ...]
    bound: tuple[float, ...]
    exact: bool  # otherwise `w1` is a lower end
    upper: tuple[float, ...] | None = None  # an upper end, from coupled paths, where `w1` is only a lower one
    error: tuple[float, ...] = ()  # of either end, from the laws' own error and from sampling
    kind: Literal["numerical", "estimated"] = "numerical"


@dataclass(frozen=True)
class CellDistances:
    """d_s in one cell, beside its bound: on the checks' own paths, else on the training paths, else on none."""

    n: int
    t: float
    s: int
    future: str
    bound: dict[str, Any]
    paths: int = 0
    mean: float | None = None
    mean_lower: float | None = None
    mean_upper: float | None = None
    quantile: float | None = None  # at 1 − δ
    kind: str | None = None
    surely_above: int = 0  # paths whose lower end exceeds the bound
    possibly_above: int = 0  # and whose upper end does


@dataclass(frozen=True)
class RatePoint:
    """d_s to the stationary law over independent paths of one length: what the `rate` check fits."""

    s: int
    n: int
    paths: int
    mean_lower: float
    mean_upper: float
    deviation_lower: float
    deviation_upper: float
    kind: str


@dataclass(frozen=True)
class Curves:
    """The first output along the cube's diagonal: of the target, and of a few networks for each N."""

    x: list[float]
    target: list[float]
    learned: dict[int, list[list[float]]]
    signal: list[list[float]]  # for a forecast in one dimension: pairs (x, E[f*(X_{n+1}) | X_n = x])
    law_bins: list[float]  # the stationary law's mass in equal bins of the first coordinate


@dataclass(frozen=True)
class Decomposition:
    """The variance of f*(X_{n+1}) at stationarity, and the part of it that no forecaster can explain."""

    variance: Risk
    bayes_risk: Risk


@dataclass(frozen=True)
class Result:
    spec: RunSpec
    device: str
    rows: list[Row]
    seconds: dict[str, float]
    paths: Floats  # (replica, longest n, dim); a shorter path is the start of the longest
    weights: dict[int, Stack]  # by n
    checks: list[Check] = field(default_factory=list)
    distances: list[CellDistances] = field(default_factory=list)
    rates: list[RatePoint] = field(default_factory=list)
    transients: list[Transient] = field(default_factory=list)
    curves: Curves | None = None
    forecast: Decomposition | None = None
    spectra: list[dict[str, Any]] = field(default_factory=list)  # singular values of each ReLU network
    predicted: dict[str, Any] | None = None  # the second paper's rates for a drawn target
    path_length: dict[str, Any] | None = None
