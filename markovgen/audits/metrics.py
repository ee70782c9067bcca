"""The measures of a forecast's error, under their usual names. Each is the mean of a loss, or the root of one."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from markovgen.common.blame import blame
from simulators.arrays import Floats
from simulators.errors import InputError, check_choice, check_float

LossFunction = Callable[[Floats, Floats], Floats]  # from the actual values and their forecasts, entry by entry
OWN = "your loss"
MEDIAN = 0.5


@dataclass(frozen=True)
class Metric:
    name: str
    words: str  # what the error is called
    function: LossFunction
    power: int | None  # of the series' unit that a loss is in: 0 if it has no unit, and None if that is not known
    rooted: bool = False  # the error is the root of the mean loss
    scaled: bool = False  # each loss is divided by the series' mean absolute change over a season
    quantile: float | None = None

    def losses(self, actual: Floats, forecast: Floats) -> Floats:
        """Before any scaling. NaN where either is missing."""
        present = ~(np.isnan(actual) | np.isnan(forecast))
        losses = np.full(actual.shape, np.nan)
        if present.any():
            with np.errstate(over="ignore", invalid="ignore"):
                losses[present] = self.function(actual[present], forecast[present])
        return losses

    def error(self, mean_loss: Any) -> Any:
        """For a number or an array. It also maps the ends of a range, and a ratio of two mean losses."""
        return mean_loss**0.5 if self.rooted else mean_loss

    def loss_ratio(self, error_ratio: float) -> float:
        """The ratio of two mean losses whose errors have this ratio."""
        return error_ratio**2 if self.rooted else error_ratio


def _squared(actual: Floats, forecast: Floats) -> Floats:
    return (forecast - actual) ** 2


def _absolute(actual: Floats, forecast: Floats) -> Floats:
    return np.abs(forecast - actual)


def _percentage(actual: Floats, forecast: Floats) -> Floats:
    return np.abs(forecast - actual) / np.abs(actual)


def _symmetric_percentage(actual: Floats, forecast: Floats) -> Floats:
    """From 0 to 2. A forecast of zero for a zero has no error."""
    size = np.abs(actual) + np.abs(forecast)
    return 2 * np.abs(forecast - actual) / np.where(size > 0, size, 1.0)


def _pinball(actual: Floats, forecast: Floats, quantile: float) -> Floats:
    shortfall = actual - forecast
    return np.maximum(quantile * shortfall, (quantile - 1) * shortfall)


def _own(actual: Floats, forecast: Floats, function: Callable[..., Any]) -> Floats:
    with blame("the loss failed on arrays of actual values and forecasts"):
        losses = np.asarray(function(actual, forecast), dtype=float)
    if losses.shape != actual.shape:
        raise InputError(
            f"the loss must return one value for each of the {len(actual):,} forecasts, and it returned shape "
            f"{losses.shape}; leave the averaging out"
        )
    if not np.isfinite(losses).all():
        first = np.isfinite(losses).argmin()
        raise InputError(
            f"the loss is {losses[first]} for the actual value {actual[first]:g} and the forecast "
            f"{forecast[first]:g}; make it finite"
        )
    return losses


def pinball(quantile: float) -> Metric:
    return Metric("pinball", "mean pinball loss", partial(_pinball, quantile=quantile), power=1, quantile=quantile)


METRICS = {
    metric.name: metric
    for metric in (
        Metric("squared", "mean squared error", _squared, power=2),
        Metric("absolute", "mean absolute error", _absolute, power=1),
        Metric("rmse", "RMSE", _squared, power=2, rooted=True),
        Metric("mape", "MAPE", _percentage, power=0),
        Metric("smape", "sMAPE", _symmetric_percentage, power=0),
        Metric("mase", "MASE", _absolute, power=0, scaled=True),
        pinball(MEDIAN),
    )
}
ALIASES = {"mse": "squared", "mae": "absolute"}


def metric_of(loss: Any, quantile: Any = None) -> Metric:
    """From --loss and --quantile."""
    if callable(loss):
        metric = Metric(OWN, "mean loss", partial(_own, function=loss), power=None)
    else:
        name = check_choice("--loss", loss.lower() if isinstance(loss, str) else loss, [*METRICS, *ALIASES])
        metric = METRICS[ALIASES.get(name, name)]
    if quantile is None:
        return metric
    if metric.name != "pinball":
        raise InputError("--quantile is for --loss pinball; drop it, or choose that loss")
    return pinball(check_float("--quantile", quantile, 0, 1, open_low=True, open_high=True))


def error_words(name: str) -> str:
    """For a metric's stored name."""
    return METRICS[name].words if name in METRICS else "mean loss"
