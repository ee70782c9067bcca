"""The tests of the theory's assumptions, on a series or on losses, and the control of their false alarms."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from markovgen.audits.diagnostics.autoregression import choose_orders, residuals, run_lengths
from markovgen.audits.diagnostics.changes import level_break, level_scores, size_scores, trend
from markovgen.audits.diagnostics.memory import Memory, lag_one_correlation, memory
from markovgen.audits.diagnostics.order import markov_order
from markovgen.audits.diagnostics.seasons import season
from markovgen.audits.diagnostics.spectrum import normal_scores
from markovgen.audits.records import (
    BreakFacts,
    Facts,
    MemoryEstimate,
    NoFacts,
    OrderFacts,
    RangeFacts,
    SeasonFacts,
    TestedOn,
    TestName,
    TestVerdict,
    TrendFacts,
    VarianceFacts,
)
from markovgen.statistics.shares import holm
from simulators.arrays import Floats

FALSE_ALARMS = 0.05  # the chance that any test of an audit fails, if every assumption holds
ROUNDING = 1e-7  # errors this small beside the series are rounding

_Outcome = tuple[float | None, Facts]  # a test's p-value, and what it saw


@dataclass(frozen=True)
class AssumptionTest:
    name: TestName
    on: TestedOn
    column: str | None
    p: float | None  # None if the data are too few to test it
    facts: Facts
    adjusted_p: float | None = None  # for the number of tests

    @property
    def verdict(self) -> TestVerdict:
        if self.adjusted_p is not None:
            return "fail" if self.adjusted_p < FALSE_ALARMS else "pass"
        left_for_good = isinstance(self.facts, RangeFacts) and self.facts.left_for_good
        return "fail" if left_for_good else "inconclusive"


@dataclass(frozen=True)
class ExaminedColumn:
    assumptions: list[AssumptionTest]
    lag_one: MemoryEstimate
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
    week: int | None = None,
) -> ExaminedColumn:
    """One column of (rows, columns), whose rows before `split` are the past. Without a name, it holds losses."""
    on: TestedOn = "losses" if name is None else "series"
    raw = values[:, column]
    rows = np.flatnonzero(np.isfinite(raw))
    runs = run_lengths(raw, gaps)
    # Losses have tails too heavy to test as they are.
    scored = _filled(raw, rows, size_scores) if on == "losses" else raw
    cycle = season(scored, period, week)
    # What is left of a cycle with no noise is only the error of fitting it.
    seasonal = cycle.share > 0 and not _noiseless(scored, runs)
    adjusted = cycle.adjusted if seasonal else scored
    orders = choose_orders(adjusted[:, None], runs)
    forgetting = memory(adjusted, runs, orders, stream)
    levels = level_scores(adjusted[rows])
    for_the_order = values.copy()
    for_the_order[:, column] = _filled(raw, rows, normal_scores) if on == "losses" else adjusted
    outcomes: dict[TestName, _Outcome] = {
        "trend": _trend(raw[rows], levels),
        "seasonality": (cycle.p, SeasonFacts(cycle.period, cycle.share)),
        "break": _break(raw[rows], rows, levels),
        "variance": _variance(residuals(adjusted, runs, orders.schwarz)),
        "range": _range(raw[rows], int(np.searchsorted(rows, split)), forgetting),
        "order": _order(for_the_order, column, gaps, window),
    }
    tests = [AssumptionTest(test, on, name, p, facts) for test, (p, facts) in outcomes.items()]
    return ExaminedColumn(tests, lag_one_correlation(raw, runs, stream), forgetting, adjusted, seasonal)


def control_false_alarms(assumptions: Sequence[AssumptionTest]) -> list[AssumptionTest]:
    """Holm's adjustment, which holds however the tests depend on each other."""
    adjusted = iter(holm([each.p for each in assumptions if each.p is not None]).tolist())
    return [each if each.p is None else replace(each, adjusted_p=next(adjusted)) for each in assumptions]


def _filled(column: Floats, rows: NDArray[np.intp], scores: Callable[[Floats], Floats]) -> Floats:
    filled = column.copy()
    filled[rows] = scores(column[rows])
    return filled


def _noiseless(column: Floats, runs: NDArray[np.intp]) -> bool:
    order = choose_orders(column[:, None], runs).akaike
    return bool(np.nanstd(residuals(column, runs, order)) < ROUNDING)


def _trend(values: Floats, levels: Floats) -> _Outcome:
    """It is tested on the `levels`, and told in the units of the `values`."""
    slope = trend(levels)
    rise = float(np.polyfit(np.linspace(0, 1, len(values)), values, 1)[0])
    return slope.p, TrendFacts(rise, slope.fit)


def _break(values: Floats, rows: NDArray[np.intp], levels: Floats) -> _Outcome:
    step = level_break(levels)
    at = step.at or len(values) // 2
    return step.p, BreakFacts(int(rows[at]), float(values[:at].mean()), float(values[at:].mean()), step.fit)


def _variance(errors: Floats) -> _Outcome:
    """A break in the size of an autoregression's errors. It also finds a gradual change."""
    rows = np.flatnonzero(np.isfinite(errors))
    errors = errors[rows]
    if np.std(errors) < ROUNDING:
        return None, NoFacts()
    # Errors are less persistent than a series, so a short one can bear more frequencies, and gains power from them.
    step = level_break(size_scores(np.abs(errors)), min(24, len(rows) // 8))
    at = step.at or len(rows) // 2
    before = float(np.mean(errors[:at] ** 2))
    after = float(np.mean(errors[at:] ** 2))
    return step.p, VarianceFacts(int(rows[at]), after / max(before, ROUNDING**2))


def _range(values: Floats, split: int, forgetting: Memory) -> _Outcome:
    """If the order of independent values is arbitrary, the k largest all come late with chance (late share)^k.

    Dependent values leave the range in runs, so k is divided by the number of values that count as one, or by the
    mean length of the runs seen if that is more.
    """
    past, later = np.split(values, [split])
    if not len(past) or not len(later):
        return None, NoFacts()
    below = later < past.min()
    above = later > past.max()
    excursions = []
    for beyond in (below, above):
        runs = np.count_nonzero(beyond[1:] & ~beyond[:-1]) + beyond[0]
        excursions.append(min(runs, beyond.sum() * forgetting.effective_size.value / len(values)))
    outside = int(np.count_nonzero(below | above))
    left_for_good = not forgetting.forgets and outside > len(later) / 2  # one long run, which no count can weigh
    facts = RangeFacts(outside, len(later), (past.min(), past.max()), (later.min(), later.max()), left_for_good)
    if left_for_good:
        return None, facts
    return min(1.0, 2 * (len(later) / len(values)) ** max(excursions)), facts


def _order(values: Floats, column: int, gaps: NDArray[np.bool_], window: int) -> _Outcome:
    test = markov_order(values, column, run_lengths(values, gaps), window)
    if test is None:
        return None, OrderFacts(window, None, False)
    return test.p, OrderFacts(window, test.order, test.through_spread)
