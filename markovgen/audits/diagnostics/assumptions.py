"""The tests of the theory's assumptions, on a series or on losses, and the control of their false alarms."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from markovgen.audits.diagnostics.autoregression import choose_orders, residuals, run_lengths
from markovgen.audits.diagnostics.changes import level_break, level_scores, size_scores, trend
from markovgen.audits.diagnostics.memory import Estimate, Memory, lag_one_correlation, memory
from markovgen.audits.diagnostics.order import markov_order
from markovgen.audits.diagnostics.seasons import season
from markovgen.audits.diagnostics.spectrum import normal_scores
from markovgen.statistics.shares import holm
from simulators.arrays import Floats

FALSE_ALARMS = 0.05  # the chance that any test of an audit fails, if every assumption holds
ROUNDING = 1e-7  # errors this small beside the series are rounding


@dataclass(frozen=True)
class Assumption:
    name: str
    on: str  # "series" or "losses"
    column: str | None
    p: float | None  # None if the data are too few to test it
    facts: dict[str, Any]
    adjusted_p: float | None = None  # for the number of tests

    @property
    def verdict(self) -> str:
        if self.adjusted_p is None:
            return "fail" if self.facts.get("left_for_good") else "inconclusive"
        return "fail" if self.adjusted_p < FALSE_ALARMS else "pass"


@dataclass(frozen=True)
class Examined:
    assumptions: list[Assumption]
    lag_one: Estimate
    memory: Memory  # once any season is removed
    adjusted: Floats  # the column without its season, on any scale
    season_removed: bool


def examine(
    values: Floats,
    column: int,
    gaps: NDArray[np.bool_],
    *,
    name: str | None,
    split: int,
    window: int,
    period: int | None,
    stream: np.random.Generator,
) -> Examined:
    """One column of (rows, columns), whose rows before `split` are the past. Without a name, it holds losses."""
    raw = values[:, column]
    rows, runs = np.flatnonzero(np.isfinite(raw)), run_lengths(raw, gaps)
    scored = _filled(raw, rows, size_scores) if name is None else raw  # losses have tails too heavy to test as they are
    cycle = season(scored, period)
    # What is left of a cycle with no noise is only the error of fitting it.
    seasonal = cycle.share > 0 and not _noiseless(scored, runs)
    adjusted = cycle.adjusted if seasonal else scored
    orders = choose_orders(adjusted[:, None], runs)
    forgetting = memory(adjusted, runs, orders, stream)
    levels = level_scores(adjusted[rows])
    slope, step = trend(levels), level_break(levels)
    rise = float(np.polyfit(np.linspace(0, 1, len(rows)), raw[rows], 1)[0])

    others = values.copy()
    others[:, column] = adjusted if name is not None else _filled(raw, rows, normal_scores)
    order = markov_order(others, column, run_lengths(others, gaps), window)
    found = {
        "trend": (slope.p, {"rise": rise, "share": slope.fit}),
        "seasonality": (cycle.p, {"period": cycle.period, "share": cycle.share}),
        "break": (step.p, {**_sides(raw[rows], rows, step.at, np.mean), "share": step.fit}),
        "variance": _variance(residuals(adjusted, runs, orders.schwarz)),
        "range": _range(raw[rows], int(np.searchsorted(rows, split)), forgetting),
        "order": (None, {"window": window})
        if order is None
        else (order.p, {"window": window, "order": order.order, "through_spread": order.through_spread}),
    }
    assumptions = [Assumption(test, "losses" if name is None else "series", name, *found[test]) for test in found]
    return Examined(assumptions, lag_one_correlation(raw, runs, stream), forgetting, adjusted, seasonal)


def control_false_alarms(assumptions: Sequence[Assumption]) -> list[Assumption]:
    """Holm's adjustment, which holds however the tests depend on each other."""
    adjusted = iter(holm([each.p for each in assumptions if each.p is not None]).tolist())
    return [each if each.p is None else replace(each, adjusted_p=next(adjusted)) for each in assumptions]


def _filled(column: Floats, rows: NDArray[np.intp], scores: Callable[[Floats], Floats]) -> Floats:
    filled = column.copy()
    filled[rows] = scores(column[rows])
    return filled


def _noiseless(column: Floats, runs: NDArray[np.intp]) -> bool:
    return bool(np.nanstd(residuals(column, runs, choose_orders(column[:, None], runs).akaike)) < ROUNDING)


def _sides(values: Floats, rows: NDArray[np.intp], at: int, size: Callable[[Floats], Any]) -> dict[str, Any]:
    at = at or len(values) // 2
    return {"row": int(rows[at]), "before": float(size(values[:at])), "after": float(size(values[at:]))}


def _variance(errors: Floats) -> tuple[float | None, dict[str, Any]]:
    """A break in the size of an autoregression's errors. It also finds a gradual change."""
    rows = np.flatnonzero(np.isfinite(errors))
    if np.std(errors[rows]) < ROUNDING:
        return None, {}
    # Errors are less persistent than a series, so a short one can bear more frequencies, and gains power from them.
    step = level_break(size_scores(np.abs(errors[rows])), min(24, len(rows) // 8))
    sides = _sides(errors[rows], rows, step.at, lambda part: np.mean(part**2))
    return step.p, {"row": sides["row"], "ratio": sides["after"] / max(sides["before"], ROUNDING**2)}


def _range(values: Floats, split: int, forgetting: Memory) -> tuple[float | None, dict[str, Any]]:
    """If the order of independent values is arbitrary, the k largest all come late with chance (late share)^k.

    Dependent values leave the range in runs, so k is divided by the number of values that count as one, or by the
    mean length of the runs seen if that is more.
    """
    past, later = values[:split], values[split:]
    if not len(past) or not len(later):
        return None, {}
    low, high, counts = past.min(), past.max(), []
    for outside in (later < low, later > high):
        runs = np.count_nonzero(outside[1:] & ~outside[:-1]) + outside[0]
        counts.append(min(runs, outside.sum() * forgetting.effective_size.value / len(values)))
    outside = int(np.count_nonzero((later < low) | (later > high)))
    facts = {"outside": outside, "of": len(later), "seen": [low, high], "later": [later.min(), later.max()]}
    if not forgetting.forgets and outside > len(later) / 2:
        return None, facts | {"left_for_good": True}  # one long run, which no count of runs can weigh
    return min(1.0, 2 * (len(later) / len(values)) ** max(counts)), facts
