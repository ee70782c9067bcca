"""What decides a comparison's numbers, checked before any work starts."""

from dataclasses import dataclass
from typing import Any

from markovgen.audits.metrics import Metric, metric_of
from simulators.errors import MAX_TIME, check_float, check_int

MAX_SEASON = 10**7


@dataclass(frozen=True)
class ColumnChoice:
    """The user's names or numbers for the table's columns. None leaves each to its usual names."""

    series: Any = None
    time: Any = None
    cutoff: Any = None
    actual: Any = None
    models: Any = None


@dataclass(frozen=True)
class ComparisonSettings:
    metric: Metric
    season: int | None  # None leaves it to each series' calendar
    horizon: int | None  # forecasts to average over; None for as many as were seen
    level: float


def checked_settings(loss: Any, quantile: Any, season: Any, horizon: Any, level: Any) -> ComparisonSettings:
    return ComparisonSettings(
        metric=metric_of(loss, quantile),
        season=None if season is None else check_int("--season", season, 1, MAX_SEASON),
        horizon=None if horizon is None else check_int("--horizon", horizon, 1, MAX_TIME),
        level=check_float("--level", level, 0.5, 0.999),
    )
