"""The parts of an audit's stored document. It imports nothing heavy, so that a stored audit opens quickly."""

from dataclasses import dataclass
from typing import Literal

from markovgen.common.documents import inline
from markovgen.common.text import count
from markovgen.pages.views import View, Viewable, view

Verdict = Literal["trust", "do not trust", "cannot tell"]
TestName = Literal["trend", "seasonality", "break", "variance", "range", "order"]
TestVerdict = Literal["pass", "fail", "inconclusive"]
TestedOn = Literal["series", "losses"]


@dataclass(frozen=True, repr=False)
class LossRange(Viewable):
    """The mean of the next `horizon` losses is estimated to lie from `lower` to `upper`, with chance `level`."""

    lower: float
    upper: float
    mean: float  # of the held-out losses
    horizon: int
    level: float
    effective_size: float  # the number of independent losses whose mean would be as precise
    kind: str = "estimated"
    drift: bool = False  # whether it allows the level of the losses to move

    def _view(self) -> View:
        assumes = (
            "It allows the losses' level to drift." if self.drift else "It assumes that the losses are stationary."
        )
        return view(
            f"{100 * self.level:g}% range for the error over {count(self.horizon, 'more step')} ({self.kind})",
            columns=("lower", "upper", "held-out error", "effective number of losses"),
            rows=[(self.lower, self.upper, self.mean, round(self.effective_size))],
            note=assumes,
        )


@dataclass(frozen=True)
class OutlookRecord:
    """What the verdict rests on."""

    factor: float
    chance_off: float | None  # that the later error is not within that factor of the held-out one
    recent_error: float  # with more weight on the latest losses
    level_moves: bool  # more than that of independent losses would
    stationary_lower: float  # the range if the law of the losses stays the same
    stationary_upper: float


@dataclass(frozen=True)
class AssumedBound:
    mixing_time: int
    upper: float  # of the long-run error, with each loss capped
    vacuous: bool


@dataclass(frozen=True)
class CappedCertificate:
    kind: Literal["assumed"]
    loss_max: float
    span: int  # the rows that one loss depends on
    losses: int
    capped: int  # those of them that were above the cap
    held_out_error: float  # with each loss capped
    bounds: list[AssumedBound]  # by rising mixing time, up to the first that is vacuous


@dataclass(frozen=True)
class ModelRow:
    """The audited model or a baseline."""

    name: str
    held_out: int  # the number of losses
    held_out_error: float
    lower: float  # of its range
    upper: float
    training_error: float | None
    change: float | None  # the held-out error over the training error, less 1
    change_beyond_chance: bool | None
    audited_ratio: float | None  # the audited model's error over this one's, on the same rows
    audited_p: float | None  # for the claim that the two are equally good


@dataclass(frozen=True)
class MemoryEstimate:
    """With its 95% interval."""

    value: float
    lower: float
    upper: float


@dataclass(frozen=True)
class MemoryRecord:
    lag1_correlation: MemoryEstimate
    effective_sample_size: MemoryEstimate
    kappa: MemoryEstimate
    unit_root_p: float
    values: int  # that are not missing
    season_removed: bool


@dataclass(frozen=True)
class ColumnMemory(MemoryRecord):
    name: str


@dataclass(frozen=True)
class TrendFacts:
    rise: float  # of a straight line, from the first row to the last
    share: float  # of the variance, which the line explains


@dataclass(frozen=True)
class SeasonFacts:
    period: float  # in rows
    share: float


@dataclass(frozen=True)
class BreakFacts:
    row: int  # the first after the break
    before: float  # the mean
    after: float
    share: float


@dataclass(frozen=True)
class VarianceFacts:
    row: int
    ratio: float  # of the variance after that row to the variance before


@dataclass(frozen=True)
class RangeFacts:
    outside: int  # later values that lie outside the range seen
    of: int
    seen: tuple[float, float]
    later: tuple[float, float]
    left_for_good: bool


@dataclass(frozen=True)
class OrderFacts:
    window: int
    order: int | None  # the least that passes; None if the window does not, or if it was not tested
    through_spread: bool


@dataclass(frozen=True)
class NoFacts:
    """The data were too few, or had no noise."""


Facts = TrendFacts | SeasonFacts | BreakFacts | VarianceFacts | RangeFacts | OrderFacts | NoFacts


@dataclass(frozen=True)
class AssumptionRecord:
    name: TestName
    on: TestedOn
    column: str | None
    p: float | None
    facts: Facts
    adjusted_p: float | None
    verdict: TestVerdict
    finding: str


@dataclass(frozen=True)
class TrialRecord:
    row: int  # of the first loss that was foretold
    lower: float
    upper: float
    later: float  # the mean loss that followed
    held: bool
    naive_held: bool | None  # whether the training error's interval for independent losses held it
    origin: str  # the row's label. It is stored as "from", which is a keyword in Python


@dataclass(frozen=True)
class BacktestRecord:
    model: str
    horizon: int
    held: int
    naive_held: int | None
    p: float  # the chance of so many misses, if a range missed twice as often as it claims
    trials: list[TrialRecord]


@dataclass(frozen=True)
class DataNeeded:
    """For a range of ± `precision` of the mean loss. A count is None if no amount of data is enough."""

    precision: float
    held_out_losses: int | None  # if the horizon is as long as the held-out part
    rows: int | None
    held_out_losses_at_this_horizon: int | None
    kind: str
    finding: str


@dataclass(frozen=True)
class BoundTerms:
    vacuous: bool
    distance_bound: float
    slope: float
    kappa: float
    largest_loss: float


@dataclass(frozen=True)
class Withholding:
    reason: str


@dataclass(frozen=True)
class TheoryBound:
    kind: Literal["conditional", "withheld"]
    value: float | None
    finding: str
    terms: BoundTerms | None = inline()
    withheld: Withholding | None = inline()


@dataclass(frozen=True)
class SettingsRecord:
    """As they were used, with every default resolved."""

    transform: str
    loss: str
    level: float
    train_share: float | None
    seed: int
    model: str
    columns: list[str]
    horizon: int
    window: int | None
    linear_order: int | None
    steps: int | None
    lead: int
    season: int | None
    quantile: float | None


@dataclass(frozen=True)
class SplitRecord:
    rows: int
    training: int  # losses
    held_out: int
    first_held_out_row: int
    first_held_out: str  # its label


@dataclass(frozen=True)
class SeriesPicture:
    """The least and the largest value in each of some hundred bins of rows. They are NaN for an empty bin."""

    rows: list[int]  # where each bin starts
    low: list[float]
    high: list[float]


@dataclass(frozen=True)
class LossPicture:
    name: str  # the model's
    size: int  # about how many losses are in each mean
    rows: list[int]
    means: list[float]


@dataclass(frozen=True)
class Pictures:
    ticks: list[tuple[int, str]]  # rows and their labels
    series: list[SeriesPicture]
    losses: list[LossPicture]
