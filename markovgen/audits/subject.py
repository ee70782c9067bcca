"""What is audited: the series as it is forecast, and any predictions or losses that came with it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from markovgen.audits.diagnostics.autoregression import Rows, run_lengths
from markovgen.audits.matching import beside, from_array
from markovgen.audits.settings import AuditSettings
from markovgen.common import text
from markovgen.reading import Series
from markovgen.reading.calendar_words import names_a_cutoff
from simulators.arrays import Floats
from simulators.errors import InputError

FEWEST_TRAINING = 40
FEWEST_HELD_OUT = 20
MAX_COLUMNS = 32
LARGEST = 1e60  # so that the variance of squared errors is a float
SMALLEST = 1e-60
ROUNDING = 16 * np.finfo(float).eps

Read = Callable[[list[Any] | None], Series]
"""From a list of columns, or None for all, to their values."""


@dataclass(frozen=True)
class Subject:
    source: str  # a file's or an example's name
    reading: Series  # every column that was read, as it was read
    names: tuple[str, ...]  # of the columns forecast; none if only losses were given
    values: Floats  # (rows, columns), after the transform
    runs: Rows  # see run_lengths
    targets: Floats  # what is forecast: the values, or after a transform the change over the whole lead
    predictions: Floats | None  # like targets
    losses: Floats | None  # (rows,)

    def repeated(self, lag: int, settings: AuditSettings) -> Floats:
        """The forecast that the original series is as it was `lag` rows before, as a forecast of the targets."""
        raw = self.reading.values[:, : len(self.names)]
        before = _earlier(raw, self.reading, settings.steps_ahead)
        return _transformed(_earlier(raw, self.reading, lag), before, settings.transform)


def _earlier(raw: Floats, reading: Series, lag: int) -> Floats:
    """The values `lag` rows before each row. There are none across a gap."""
    earlier = np.full(raw.shape, np.nan)
    gaps_so_far = np.cumsum(reading.gaps)
    unbroken = gaps_so_far[lag:] == gaps_so_far[:-lag]
    earlier[lag:][unbroken] = raw[:-lag][unbroken]
    return earlier


def gather(
    source: str,
    read: Read | None,
    column: Any,
    predictions: Any,
    losses: Any,
    settings: AuditSettings,
    data: Any = None,
) -> Subject:
    """`predictions` and `losses` name columns, or are arrays with an entry for each row. `read` reads `data`."""
    if predictions is not None and losses is not None:
        raise InputError("give --predictions or --losses, not both")
    what = "losses" if predictions is None else "predictions"
    supplied = losses if predictions is None else predictions
    if supplied is not None and (settings.model is not None or settings.steps is not None):
        raise InputError(f"with --{what} nothing is trained; drop --model and --steps")
    reading, extra = _read_all(read, data, _listed(column), supplied, what)
    count = len(reading.names) - extra
    if supplied is not None:
        _check_supplied(reading, extra, 1 if what == "losses" else count, what)
    raw = reading.values[:, :count]
    given = reading.values[:, count:]
    if count > MAX_COLUMNS:
        remedy = "transpose the data if time runs across them" if count > len(raw) else "choose with --column"
        raise InputError(f"an audit takes up to {MAX_COLUMNS} columns; got {count}, so {remedy}")
    if not count and (settings.transform != "none" or settings.window):
        raise InputError("--transform and --window apply to a series, not to losses; drop them, or give --column")
    _check_sizes(reading, count if predictions is None else count + extra, settings.transform)
    if losses is not None:
        _check_only_losses(settings)
    if settings.metric.name == "mape":
        _check_no_zero(reading, raw)
    values = _transformed(raw, _earlier(raw, reading, 1), settings.transform)
    runs = run_lengths(values, reading.gaps)
    if count:
        _check_series(reading, values, runs, settings.transform)
    at_the_origin = _earlier(raw, reading, settings.steps_ahead)
    return Subject(
        source=source,
        reading=_with_a_warning_of_merged_forecasts(reading, supplied is not None),
        names=reading.names[:count],
        values=values,
        runs=runs,
        targets=_transformed(raw, at_the_origin, settings.transform),
        predictions=None if predictions is None else _transformed(given, at_the_origin, settings.transform),
        losses=None if losses is None else given[:, 0],
    )


def _listed(column: Any) -> list[Any]:
    if column is None:
        return []
    return list(column) if np.ndim(column) else [column]


def _read_all(read: Read | None, data: Any, columns: list[Any], supplied: Any, what: str) -> tuple[Series, int]:
    """The series' columns and then the supplied ones, and how many the latter are."""
    named = _names(supplied)
    if what == "predictions" and named and not columns:
        raise InputError("--predictions needs the column that they forecast; name it with --column")
    if read is None:
        if supplied is None or what != "losses" or named or columns:
            raise InputError("there is no series to audit; give one, or an array of losses alone")
        return from_array(supplied, "losses"), 1
    reading = read([*columns, *named] or None)
    if len(reading.names) < len(columns) + len(named):
        raise InputError("a column is named twice, among --column, --predictions and --losses; name each once")
    if not columns and not named and len(reading.names) > 1 and reading.source.get("file"):
        choices = ", ".join(map(text.spelled_out, reading.names[:20]))
        raise InputError(f"there are {len(reading.names)} columns of numbers; choose with --column from: {choices}")
    if supplied is not None and not named:
        return beside(reading, data, supplied, what)
    return reading, len(named)


def _check_supplied(reading: Series, columns: int, wanted: int, what: str) -> None:
    # The reader counts an infinity as missing, which here would hide a model's worst failures.
    if reading.infinities:
        raise InputError(f"{reading.infinities[0]}; no mean loss exists then, so mend that or blank it")
    if columns != wanted:
        raise InputError(f"--{what} must have {text.count(wanted, 'column')}; got {columns}")


def _names(supplied: Any) -> list[Any]:
    """The columns that it names. There are none if it holds the values themselves."""
    if isinstance(supplied, str | int):
        return [supplied]
    if isinstance(supplied, list | tuple) and all(isinstance(each, str) for each in supplied):
        return list(supplied)
    return []


def _transformed(now: Floats, before: Floats, transform: str) -> Floats:
    if transform == "none":
        return now
    return now - before if transform == "difference" else np.log(now / before)


def _check_only_losses(settings: AuditSettings) -> None:
    if settings.metric.name not in ("squared", "absolute") or settings.lead or settings.season:
        raise InputError("--loss, --lead and --season apply to forecasts, and --losses are scored already; drop them")


def _check_no_zero(reading: Series, raw: Floats) -> None:
    if (raw == 0).any():
        row, column = np.argwhere(raw == 0)[0]
        raise InputError(
            f"MAPE divides by the values, and column {reading.names[column]!r} is 0 at {reading.label(row)}; "
            "use --loss smape or mase"
        )


def _with_a_warning_of_merged_forecasts(reading: Series, supplied: bool) -> Series:
    """A rolling backtest has a row for each time and cutoff, and an audit takes one for each time."""
    merged = reading.source.get("duplicates")
    has_cutoffs = any(names_a_cutoff(name) for name in reading.source.get("all_columns", ()))
    if merged and supplied:
        problem = f"{text.count(merged, 'row')} with a repeated time were merged before the forecasts were scored"
    elif has_cutoffs:
        problem = "the table has a column of cutoffs, which an audit does not use"
    else:
        return reading
    warning = f"{problem}; if it is a rolling backtest, `markovgen compare` scores each lead time apart"
    return replace(reading, warnings=(*reading.warnings, warning))


def _check_sizes(reading: Series, transformed: int, transform: str) -> None:
    for index, (name, column) in enumerate(zip(reading.names, reading.values.T, strict=True)):
        top = np.abs(column[np.isfinite(column)]).max(initial=0.0)
        if top > LARGEST or 0 < top < SMALLEST:
            raise InputError(f"column {name!r} reaches {top:.3g}, too far from 1 to square safely; rescale it")
        if transform == "log-return" and index < transformed and (column <= 0).any():
            row = int(np.argmax(column <= 0))
            raise InputError(
                f"log returns need positive values, and column {name!r} is {column[row]:g} at {reading.label(row)}; "
                "use --transform difference, or --missing if that value means missing"
            )


def _check_series(reading: Series, values: Floats, runs: Rows, transform: str) -> None:
    least = FEWEST_TRAINING + FEWEST_HELD_OUT
    pairs = int(np.count_nonzero(runs > 1))
    if pairs < least:
        remedy = "give a longer series"
        if len(reading.source.get("all_columns", ())) > len(values):
            remedy += ", or transpose the table if time runs across its columns"
        raise InputError(
            f"the series is too short: {len(values):,} rows give {pairs:,} steps with no value missing and no gap, "
            f"and an audit needs {least}; {remedy}"
        )
    for name, column, raw in zip(reading.names, values[runs > 0].T, reading.values.T, strict=False):
        size = 1.0 if transform == "log-return" else np.nanmax(np.abs(raw))
        if np.ptp(column) <= ROUNDING * size:
            after = "" if transform == "none" else f" after --transform {transform}"
            raise InputError(
                f"column {name!r} is constant ({column[0]:g}){after}, so there is nothing to forecast; choose another"
            )
