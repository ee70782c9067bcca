"""The parts of a run's document. docs/reference/stored-formats.md describes their fields."""

from dataclasses import dataclass, field
from typing import Any, Literal

from markovgen.bounds.distance import DistanceBound
from markovgen.common.documents import inline
from markovgen.composition.measures import BlockSpectra, KernelChoice, ReluNorms
from markovgen.composition.targets import PredictedRates
from markovgen.learning.risks import Risk
from markovgen.runs.tokens.records import ExcessRisks, MixingFacts, TokenResults
from simulators.base import Constants
from simulators.custom.contraction import Contraction

Verdict = Literal["pass", "fail", "inconclusive", "vacuous"]
TRANSIENT_FLOOR = 1e-9  # below this, W1 between two laws is too near its own rounding error to use


@dataclass(frozen=True)
class TableColumns:
    columns: tuple[str, ...]
    classes: tuple[str, ...]


@dataclass(frozen=True)
class DataRecord:
    """Where the data came from. Only a process has constants."""

    name: str
    dim: int
    parameters: dict[str, Any]
    kappa: float | None = None
    constants: Constants | None = None
    kappa_estimate: Contraction | None = None
    own: bool = False  # whether it is a user's process
    bounded: bool = True  # whether its states lie in the cube
    breaks: str | None = None
    notes: tuple[str, ...] = ()
    table: TableColumns | None = inline()


@dataclass(frozen=True)
class Scenario:
    """One N, t, s and kind of future, at which a bound is stated."""

    n: int
    t: float
    s: int
    future: str


@dataclass(frozen=True)
class ErrorRates:
    empirical_error_rate: float
    future_error_rate: float


@dataclass(frozen=True)
class ConstantRisk:
    constant_risk: float  # of predicting the mean training label


@dataclass(frozen=True)
class Invariance:
    invariance_error: float | None


@dataclass(frozen=True)
class Row:
    """One network in one scenario. What depends on the network is None if it diverged."""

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
    held_out_n: int | None = None  # states
    held_out_risk: float | None = None
    held_out_bound: float | None = None  # on `held_out_future_risk`
    held_out_kind: str | None = None
    held_out_vacuous: bool | None = None
    held_out_reason: str | None = None  # why the bound is vacuous, or absent
    held_out_loss_max: float | None = None
    held_out_change: str | None = None  # what was done to the model or the loss to bound it
    held_out_future_risk: float | None = None  # after that change
    held_out_future_risk_error: float | None = None
    # Only some models, targets or losses have these.
    error_rates: ErrorRates | None = inline()
    constant: ConstantRisk | None = inline()
    invariance: Invariance | None = inline()
    kernel: KernelChoice | None = inline()
    relu: ReluNorms | None = inline()
    excess: ExcessRisks | None = inline()
    mixing: MixingFacts | None = inline()

    @property
    def scenario(self) -> Scenario:
        return Scenario(self.n, self.t, self.s, self.future)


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
class ScenarioDistances:
    """d_s in one scenario, beside its bound: on the checks' own paths, else on the training paths, else on none."""

    n: int
    t: float
    s: int
    future: str
    bound: DistanceBound
    paths: int = 0
    mean: float | None = None
    mean_lower: float | None = None
    mean_upper: float | None = None
    quantile: float | None = None  # at 1 − δ
    kind: str | None = None
    surely_above: int | None = 0  # paths whose lower end exceeds the bound
    possibly_above: int | None = 0  # and whose upper end does. The earliest runs counted neither

    @property
    def scenario(self) -> Scenario:
        return Scenario(self.n, self.t, self.s, self.future)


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
    """The first output along a line of states: of the target, and of a few networks for each N."""

    x: list[float]
    target: list[float]
    learned: dict[int, list[list[float]]]
    signal: list[list[float]]  # for a forecast in one dimension: pairs (x, E[f*(X_{n+1}) | X_n = x])
    law_bins: list[float]  # the stationary law's mass in equal bins of the first coordinate, over `x`


@dataclass(frozen=True)
class Decomposition:
    """The variance of f*(X_{n+1}) at stationarity, and the part of it that no forecaster can explain."""

    variance: Risk
    bayes_risk: Risk


@dataclass(frozen=True)
class PathLength:
    """The N at which one network's loss has a bound of `epsilon` on its gap, which is `share` of its training risk."""

    n: int
    replica: int
    epsilon: float
    share: float
    needed: int | None


@dataclass(frozen=True)
class NetworkSpectra(BlockSpectra):
    n: int
    replica: int


@dataclass(frozen=True, kw_only=True)
class Examination:
    """The rows, and whatever else the kind of data allowed to be found."""

    rows: list[Row]
    checks: list[Check] = field(default_factory=list)
    distances: list[ScenarioDistances] = field(default_factory=list)
    rates: list[RatePoint] = field(default_factory=list)
    transients: list[Transient] = field(default_factory=list)
    curves: Curves | None = None
    forecast: Decomposition | None = None
    path_length: PathLength | None = None
    predicted: PredictedRates | None = None
    tokens: TokenResults | None = inline()
