"""From a backtest's table to the loss of each model and baseline on each row."""

import math
from dataclasses import dataclass

import numpy as np

from markovgen.audits.baselines import SEASONAL, WEEKLY, seasons
from markovgen.audits.metrics import Metric
from markovgen.common.text import count
from markovgen.comparisons.inputs import BacktestTable, Observations
from markovgen.comparisons.leads import Calendar, calendar_of
from markovgen.comparisons.settings import ComparisonSettings
from markovgen.reading.quoting import quoted, several
from simulators.arrays import Floats
from simulators.errors import InputError

ROUNDING = 1e-13  # of a time that is a number
NAIVE = "naive"
BASELINES = (NAIVE, SEASONAL, WEEKLY)


@dataclass(frozen=True)
class ScoredRows:
    """Sorted by series, lead and cutoff."""

    series: np.ndarray
    lead: np.ndarray
    overlap: np.ndarray  # how many forecasts in a row at this lead share part of their future
    times: np.ndarray
    cutoffs: np.ndarray
    losses: Floats  # (rows, names), NaN where there is none
    names: list[str]  # the models', and then the baselines'
    own: int  # how many of them are the user's
    weights: Floats | None  # of each series' losses in the panel, if they need any. 0 leaves a series out
    notes: list[str]

    def pairs(self) -> list[tuple[int, int]]:
        """Each of the user's models, with each later model and each baseline."""
        return [(model, rival) for model in range(self.own) for rival in range(model + 1, len(self.names))]


@dataclass(frozen=True)
class _SeriesRows:
    lead: np.ndarray
    overlap: np.ndarray
    baselines: Floats  # (rows, BASELINES)
    values: Floats  # every actual value that is known, in time order
    seasonal_change: float  # the scale of MASE


def score(table: BacktestTable, settings: ComparisonSettings) -> ScoredRows:
    metric = settings.metric
    rows = table.rows
    parts = [_of_one_series(table, series, settings.season) for series in range(len(table.labels))]
    lead = np.concatenate([part.lead for part in parts])
    overlap = np.concatenate([part.overlap for part in parts])
    baselines = np.concatenate([part.baselines for part in parts])
    baselines[np.isnan(table.forecasts).all(axis=1)] = np.nan  # a baseline is scored only beside a model
    exists = ~np.isnan(baselines + rows.actual[:, None]).all(axis=0)
    if metric.name == "mape":
        _refuse_zeros(table)
    forecasts = [*table.forecasts.T, *baselines.T[exists]]
    losses = np.column_stack([metric.losses(rows.actual, forecast) for forecast in forecasts])
    names = list(table.models)
    for name in np.array(BASELINES)[exists].tolist():
        names.append(f"{name} (baseline)" if name in table.models else name)
    notes = _notes_on_baselines(table, losses, names)
    if metric.scaled:
        scales = np.array([part.seasonal_change for part in parts])
        _refuse_no_scale(table, scales)
        losses /= scales[rows.series, None]
        notes.append(_note_on_mase(table))
    weights = None
    if metric.power != 0 and len(parts) > 1:
        weights = _panel_weights(parts, metric)
        notes += _notes_on_weights(table, weights)
    order = np.lexsort((table.cutoffs, lead, rows.series))
    return ScoredRows(
        series=rows.series[order],
        lead=lead[order],
        overlap=overlap[order],
        times=rows.times[order],
        cutoffs=table.cutoffs[order],
        losses=losses[order],
        names=names,
        own=len(table.models),
        weights=weights,
        notes=notes,
    )


def _of_one_series(table: BacktestTable, series: int, season: int | None) -> _SeriesRows:
    own = _rows_of(table.rows, series)
    times = table.rows.times[own]
    cutoffs = table.cutoffs[own]
    past = table.history or Observations(table.rows.series[:0], times[:0], np.empty(0))
    in_the_past = _rows_of(past, series)
    calendar = calendar_of(times, cutoffs, past.times[in_the_past])
    target = calendar.steps(times)
    origin = _last_steps_seen(calendar, cutoffs, np.union1d(times, past.times[in_the_past]))
    lead = target - origin

    every_step = np.r_[target, calendar.steps(past.times[in_the_past])]
    every_value = np.r_[table.rows.actual[own], past.actual[in_the_past]]
    present = ~np.isnan(every_value)
    steps, first = np.unique(every_step[present], return_index=True)
    values = every_value[present][first]

    def value_at(wanted: np.ndarray) -> Floats:
        if not len(steps):
            return np.full(len(wanted), np.nan)
        places = np.minimum(np.searchsorted(steps, wanted), len(steps) - 1)
        return np.where(steps[places] == wanted, values[places], np.nan)

    baselines = np.full((len(times), len(BASELINES)), np.nan)
    baselines[:, 0] = value_at(origin)
    for name, period in seasons(season, calendar.period, calendar.week).items():
        baselines[:, BASELINES.index(name)] = value_at(target - period * np.ceil(lead / period).astype(np.int64))

    changes = np.abs(values - value_at(steps - (season or calendar.period or 1)))
    if table.history:
        changes = changes[steps <= origin.min()]
    changes = changes[~np.isnan(changes)]
    _, one_row_each = np.unique(cutoffs, return_index=True)
    origins, cutoffs_in_a_step = np.unique(origin[one_row_each], return_counts=True)
    spacing = np.median(np.diff(origins)) if len(origins) > 1 else 1.0
    overlap = np.ceil(lead / spacing).astype(np.int64) * cutoffs_in_a_step.max()
    return _SeriesRows(lead, overlap, baselines, values, float(changes.mean()) if len(changes) else math.nan)


def _last_steps_seen(calendar: Calendar, cutoffs: np.ndarray, known: np.ndarray) -> np.ndarray:
    """A calendar rounds, so the step of a cutoff may have a value that is dated after it."""
    steps = calendar.steps(cutoffs)
    places = np.searchsorted(known, cutoffs, side="right")
    following = known[np.minimum(places, len(known) - 1)]
    later = following > cutoffs
    if cutoffs.dtype.kind == "f":
        later &= ~np.isclose(following, cutoffs, rtol=ROUNDING, atol=0)
    return np.where(later & (calendar.steps(following) == steps), steps - 1, steps)


def _rows_of(rows: Observations, series: int) -> slice:
    return slice(*np.searchsorted(rows.series, [series, series + 1]))


def _panel_weights(parts: list[_SeriesRows], metric: Metric) -> Floats:
    """One over the mean loss of forecasting each known value by the one before. No model has a say in that."""
    later = np.concatenate([part.values[1:] for part in parts])
    earlier = np.concatenate([part.values[:-1] for part in parts])
    counts = [len(part.values[1:]) for part in parts]
    owners = np.repeat(np.arange(len(parts)), counts)
    totals = np.bincount(owners, np.abs(metric.losses(later, earlier)), len(parts))
    if not totals.any():
        return np.ones(len(parts))
    return np.where(totals > 0, counts / np.where(totals > 0, totals, 1.0), 0.0)


def _refuse_zeros(table: BacktestTable) -> None:
    zeros = np.flatnonzero(table.rows.actual == 0)
    if len(zeros):
        label = quoted(table.labels[table.rows.series[zeros[0]]])
        raise InputError(
            f"MAPE divides by the actual value, which is 0 in {count(len(zeros), 'row')}, first in the series {label}; "
            "use --loss smape or mase"
        )


def _refuse_no_scale(table: BacktestTable, scales: Floats) -> None:
    lacking = [table.labels[series] for series in np.flatnonzero(~(scales > 0))]
    if lacking:
        raise InputError(
            f"MASE divides by a series' mean change over a season, which is zero or not known for {several(lacking)}; "
            "give a longer --history, --season 1, or another --loss"
        )


def _note_on_mase(table: BacktestTable) -> str:
    if table.history:
        return "MASE is scaled by each series' mean absolute change over a season, up to its first cutoff."
    return (
        "MASE is scaled by each series' mean absolute change over a season among the table's own actual values. For "
        "the usual scale, from the training data, give --history."
    )


def _notes_on_baselines(table: BacktestTable, losses: Floats, names: list[str]) -> list[str]:
    own = len(table.models)
    scored = np.count_nonzero(~np.isnan(losses[:, :own]).all(axis=1))
    source = "the table and the history" if table.history else "the table"
    remedy = "" if table.history else " With --history they would have every row."
    if own == len(names):
        return [f"There is no baseline: the actual values at the cutoffs are not in {source}. Give them in --history."]
    counts = np.count_nonzero(~np.isnan(losses[:, own:]), axis=0)
    short = [f"{name} has {rows:,}" for name, rows in zip(names[own:], counts, strict=True) if rows < scored]
    if not short:
        return []
    return [
        f"The baselines repeat actual values from {source}, so of the {scored:,} rows {', '.join(short)}. Every ratio "
        f"and test uses only the rows that both sides have.{remedy}"
    ]


def _notes_on_weights(table: BacktestTable, weights: Floats) -> list[str]:
    constant = [table.labels[series] for series in np.flatnonzero(weights == 0)]
    if not constant:
        return []
    return [f"Left out of the scaled errors and overall ratios, since their values never change: {several(constant)}."]
