"""A backtest's long table, read and checked. Its rows are sorted, so their order in the table changes nothing."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from markovgen.audits.subject import LARGEST
from markovgen.common.text import count
from markovgen.comparisons.settings import ColumnChoice
from markovgen.reading.calendar_words import role
from markovgen.reading.long_tables import LongTable, Stamps
from markovgen.reading.options import listed
from markovgen.reading.quoting import folded, quoted, several
from simulators.arrays import Floats
from simulators.errors import InputError

USUAL_NAMES = {  # Nixtla's and Prophet's come first
    "series": ("unique_id", "series", "series_id", "item_id"),
    "time": ("ds", "time", "date", "timestamp"),
    "cutoff": ("cutoff", "origin"),
    "actual": ("y", "actual"),
}
NO_FORECAST = re.compile(r".*-(lo|hi)-[\d.]+|yhat_(lower|upper)|unnamed: \d+|lead|horizon|h|step|fold|window")
MAX_MODELS = 50
ONLY_SERIES = "series"


@dataclass(frozen=True)
class Observations:
    """Sorted by series and then by time."""

    series: np.ndarray  # each row's place among the labels
    times: np.ndarray  # datetime64, or float64 for steps
    actual: Floats


@dataclass(frozen=True)
class BacktestTable:
    source: str  # a file's name
    labels: list[Any]  # of the series
    models: list[str]
    rows: Observations  # rows of one time are sorted by cutoff
    cutoffs: np.ndarray
    forecasts: Floats  # (rows, models), NaN where there is none
    history: Observations | None
    notes: list[str]  # how the table was read
    warnings: list[str]


@dataclass(frozen=True)
class _Keys:
    """The positions of the columns that are no forecasts."""

    series: int | None
    time: int
    cutoff: int
    actual: int


def read_backtest(data: Any, history: Any, choice: ColumnChoice, reading: dict[str, Any]) -> BacktestTable:
    for name in ("columns", "duplicates"):
        if name in reading:
            raise InputError(f"compare has no keyword `{name}`; choose the forecasts with `models`")
    table = LongTable(data, **reading)
    keys = _keys(table, choice)
    models, left_out = _models(table, keys, choice.models)
    labels, series = _series(table, keys.series)
    stamps = [table.times(keys.time), table.times(keys.cutoff)]
    actual = table.observations(keys.actual)
    forecasts = np.column_stack([table.numbers(at) for at in models])
    past_table = None
    if history is not None:
        same_form = {name: value for name, value in reading.items() if name in ("missing", "date_format")}
        past_table, past_series, past_stamps, past_actual = _read_history(history, same_form, table, keys, labels)
        stamps.append(past_stamps)
    times, cutoffs, *past_times = _on_one_clock(stamps)

    _refuse_late_cutoffs(table, keys, times, cutoffs)
    order = np.lexsort((cutoffs, times, series))
    rows = Observations(series[order], times[order], actual[order])
    _refuse_repeats(table, keys, order, rows, cutoffs[order])
    _refuse_two_actuals(table, keys, order, rows)
    _refuse_no_rows(table, keys, models, actual, forecasts)
    warnings = list(table.notes.warnings)
    past = None
    if past_table:
        past = _sorted_history(Observations(past_series, past_times[0], past_actual), past_table)
        warnings += [f"in the history: {warning}" for warning in past_table.notes.warnings]
    return BacktestTable(
        source=Path(data).name if isinstance(data, str | os.PathLike) else "",
        labels=labels,
        models=[table.columns.names[at] for at in models],
        rows=rows,
        cutoffs=cutoffs[order],
        forecasts=forecasts[order],
        history=past,
        notes=_notes(table, keys, left_out, actual),
        warnings=warnings,
    )


def _keys(table: LongTable, choice: ColumnChoice) -> _Keys:
    positions = {}
    names = [folded(name) for name in table.columns.names]
    for purpose, usual in USUAL_NAMES.items():
        given = getattr(choice, purpose)
        present = [name for name in usual if name in names]
        if given is not None:
            positions[purpose] = table.find(given)
        elif present:
            positions[purpose] = names.index(present[0])
        elif purpose != "series":
            raise InputError(
                f"the table has no column {quoted(usual[0])}; name the column of {purpose} values with --{purpose}, "
                f"from: {table.columns.listing()}"
            )
    if len(set(positions.values())) < len(positions):
        raise InputError("one column is named twice, among --series, --time, --cutoff and --actual; name each once")
    return _Keys(positions.get("series"), positions["time"], positions["cutoff"], positions["actual"])


def _models(table: LongTable, keys: _Keys, given: Any) -> tuple[list[int], list[int]]:
    """The columns of forecasts, and the others that are no keys."""
    taken = {*vars(keys).values(), *(table.find(name) for name, _ in table.options.where)}
    free = [at for at in range(len(table.columns.all)) if at not in taken]
    if listed(given):
        models = list(dict.fromkeys(table.find(each) for each in listed(given)))
        if not taken.isdisjoint(models):
            raise InputError("--model names a column of series, times, cutoffs or actual values; name only forecasts")
    else:
        models = [at for at in free if _may_be_a_model(table, at)]
    if not models:
        raise InputError(f"no column holds forecasts; add one, or choose with --model from: {table.columns.listing()}")
    if len(models) > MAX_MODELS:
        raise InputError(f"there are {len(models)} models, and the limit is {MAX_MODELS}; choose some with --model")
    named = [at for at in free if table.columns.all[at].name]
    return models, [at for at in named if at not in models]


def _may_be_a_model(table: LongTable, at: int) -> bool:
    column = table.columns.all[at]
    if column.is_index or not column.name or role(column.name) == "counter":
        return False
    return not NO_FORECAST.fullmatch(folded(column.name)) and table.holds_numbers(at)


def _series(table: LongTable, at: int | None) -> tuple[list[Any], np.ndarray]:
    if at is None:
        return [ONLY_SERIES], np.zeros(len(table.columns.lines), np.intp)
    return table.labels(at)


def _read_history(
    history: Any, reading: dict[str, Any], table: LongTable, keys: _Keys, labels: list[Any]
) -> tuple[LongTable, np.ndarray, Stamps, Floats]:
    """It has the table's names for its columns. A series that the table lacks gets the place −1."""
    names = table.columns.names
    try:
        past = LongTable(history, **reading)
        past_labels, which = _series(past, None if keys.series is None else past.find(names[keys.series]))
        stamps = past.times(past.find(names[keys.time]))
        actual = past.observations(past.find(names[keys.actual]))
    except InputError as error:
        raise InputError(f"in the history: {error}") from None
    places = {str(label): place for place, label in enumerate(labels)}
    series = np.array([places.get(str(label), -1) for label in past_labels])[which]
    if (series < 0).all():
        raise InputError(f"the history has none of the table's series, such as {quoted(labels[0])}; give another")
    return past, series, stamps, actual


def _sorted_history(past: Observations, table: LongTable) -> Observations:
    order = np.lexsort((past.times, past.series))
    order = order[(past.series[order] >= 0) & ~np.isnan(past.actual[order])]
    rows = Observations(past.series[order], past.times[order], past.actual[order])
    repeats = np.flatnonzero(_same_time_as_next(rows))
    if len(repeats):
        both = _two_places(table, order[repeats[0] : repeats[0] + 2])
        raise InputError(f"in the history: {both} have the same series and time; keep one")
    return rows


def _on_one_clock(columns: list[Stamps]) -> list[np.ndarray]:
    """Times within the day go by UTC, so that a change of the clocks is no gap. Daily ones keep their own dates."""
    if len({each.local.dtype.kind for each in columns}) > 1:
        raise InputError("some of the times and cutoffs are dates, and others are numbers; give all in one form")
    if len({each.offsets is None for each in columns}) > 1:
        raise InputError("some of the times and cutoffs have a zone, and others have none; give all in one form")
    times = columns[0].local
    if columns[0].offsets is None or all(_at_the_hour_of(each.local, times[0]) for each in columns):
        return [each.local for each in columns]
    return [each.local - each.offsets.astype("m8[us]") for each in columns if each.offsets is not None]


def _at_the_hour_of(times: np.ndarray, first: np.datetime64) -> bool:
    return not ((times - first) % np.timedelta64(1, "D")).any()


def _refuse_late_cutoffs(table: LongTable, keys: _Keys, times: np.ndarray, cutoffs: np.ndarray) -> None:
    late = np.flatnonzero(cutoffs >= times)
    if len(late):
        row = int(late[0])
        relation = "is after" if cutoffs[row] > times[row] else "is equal to"
        raise InputError(
            f"the cutoff {table.cell(keys.cutoff, row)} on {table.columns.place(row)} {relation} its time "
            f"{table.cell(keys.time, row)} ({count(len(late), 'such row')} in all), so that is no forecast; a cutoff "
            "is the last time that the model saw, so remove such rows or check --time and --cutoff"
        )


def _refuse_repeats(table: LongTable, keys: _Keys, order: np.ndarray, rows: Observations, cutoffs: np.ndarray) -> None:
    repeats = np.flatnonzero(_same_time_as_next(rows) & (cutoffs[1:] == cutoffs[:-1]))
    if not len(repeats):
        return
    pair = order[repeats[0] : repeats[0] + 2]
    key = f"the time {table.cell(keys.time, pair[0])} and the cutoff {table.cell(keys.cutoff, pair[0])}"
    remedy = "if the table holds several series, name their column with --series"
    if keys.series is not None:
        key = f"the series {table.cell(keys.series, pair[0])}, {key}"
        remedy = "give each model a column of its own"
    raise InputError(
        f"{_two_places(table, pair)} both have {key} ({count(len(repeats), 'repeated key')} in all); remove the "
        f"repeats, or {remedy}"
    )


def _refuse_two_actuals(table: LongTable, keys: _Keys, order: np.ndarray, rows: Observations) -> None:
    known = ~np.isnan(rows.actual)
    present = Observations(rows.series[known], rows.times[known], rows.actual[known])
    differ = ~np.isclose(present.actual[1:], present.actual[:-1], rtol=1e-6, atol=0)  # float32 copies agree
    clashes = np.flatnonzero(_same_time_as_next(present) & differ)
    if len(clashes):
        pair = order[known][clashes[0] : clashes[0] + 2]
        raise InputError(
            f"{_two_places(table, pair)} give one series different actual values at the time "
            f"{table.cell(keys.time, pair[0])}; check --actual and --series"
        )


def _refuse_no_rows(table: LongTable, keys: _Keys, models: list[int], actual: Floats, forecasts: Floats) -> None:
    for at, values in zip([keys.actual, *models], [actual, *forecasts.T], strict=True):
        name = quoted(table.columns.names[at])
        sizes = np.abs(values[~np.isnan(values + actual)])
        if not len(sizes):
            raise InputError(f"{name} has no value that can be scored; fill it in, or choose other columns")
        if sizes.max() > LARGEST:
            raise InputError(f"{name} reaches {sizes.max():.3g}, too large to square safely; mend or rescale it")


def _same_time_as_next(rows: Observations) -> np.ndarray:
    return (rows.series[1:] == rows.series[:-1]) & (rows.times[1:] == rows.times[:-1])


def _two_places(table: LongTable, pair: np.ndarray) -> str:
    return f"{table.columns.place(pair.min())} and {table.columns.place(pair.max())}"


def _notes(table: LongTable, keys: _Keys, left_out: list[int], actual: Floats) -> list[str]:
    names = table.columns.names
    used = [f"{purpose} {quoted(names[at])}" for purpose, at in vars(keys).items() if at is not None]
    notes = [f"Columns: {', '.join(used)}."]
    if left_out:
        notes.append(f"Not taken as models: {several([names[at] for at in left_out], 10)}. --model chooses them.")
    unknown = int(np.isnan(actual).sum())
    if unknown:
        notes.append(f"Left out for want of an actual value: {count(unknown, 'row')}.")
    return notes
