"""Every point of the figure, as tables."""

import math
from collections.abc import Sequence

from markovgen.findings.answer import table
from markovgen.findings.theorem.points import Point
from markovgen.findings.theorem.series import Series
from markovgen.pages.parts import Badge, Table, Value
from markovgen.runs.page.summary import NOISY_SHARE

NO_GUARANTEE = "A mean of bounds is no guarantee: each network has its own bound, in its row of the results."


def gap_table(series: Sequence[Series]) -> Table:
    rows: list[list[Value]] = [
        [
            each.label,
            point.n,
            _finite(point.t),
            point.paths,
            point.measured,
            *_bounds(point),
            _noisy(point),
            point.fitted,
        ]
        for each in series
        for point in each.gaps
    ]
    columns = ("setup", "N", "t", "networks", "gap", "our bound", "kind", "paper's form", "caution", "fitted")
    caption = f"The gap against N: geometric means over networks, with 95% intervals. {NO_GUARANTEE}"
    caption += _on_noise([point for each in series for point in each.gaps])
    return table("gap-against-n", columns, rows, caption)


def distance_table(series: Sequence[Series]) -> Table:
    rows: list[list[Value]] = []
    for each in series:
        for point in each.distances:
            measured: list[Value] = [point.paths, point.measured, point.lower_end, point.quantile]
            shape = each.paper_form_at(point.n, point.t, point.future, with_confidence=False)
            rows.append([each.label, point.n, _finite(point.t), *measured, *_bounds(point), shape, point.fitted])
    columns = (
        *("setup", "N", "t", "paths", "mean distance", "lower end", "1 − δ quantile"),
        *("our bound", "kind", "paper's form", "κᵗ + rate_s(N)", "fitted"),
    )
    caption = (
        "The distance against N: means over paths, with 95% intervals. Our bound is on the 1 − δ quantile. The paper's "
        "form is κᵗ + rate_s(N) plus its term for δ."
    )
    if any(point.lower_end is not None for each in series for point in each.distances):
        caption += " Where the distance is known only within a bracket, the mean and quantile are of its upper end."
    return table("distance-against-n", columns, rows, caption)


def future_table(series: Sequence[Series]) -> Table:
    rows: list[list[Value]] = []
    gaps = []
    for each in series:
        for future, times in each.later.items():
            for at in times:
                lag = "∞" if at.risk.t == math.inf else int(at.risk.t - at.risk.n)
                of_the_risk: list[Value] = [at.risk.value, *_bounds(at.risk), at.relative_risk.measured]
                of_the_gap: list[Value] = [at.gap.measured, at.gap.our_bound, at.gap.paper_form, _noisy(at.gap)]
                rows.append([each.label, future, at.risk.n, lag, *of_the_risk, *of_the_gap])
                gaps.append(at.gap)
    columns = (
        *("setup", "future", "N", "t − N", "future risk", "our bound", "kind", "paper's form", "risk / training risk"),
        *("gap", "our bound on the gap", "paper's form for the gap", "caution"),
    )
    caption = "The future risk and the gap against t: geometric means over networks, with 95% intervals."
    return table("risk-against-t", columns, rows, f"{caption} {NO_GUARANTEE}{_on_noise(gaps)}", folded=True)


def _bounds(point: Point) -> list[Value]:
    kind = Badge(f"{point.kind}, vacuous") if point.vacuous else point.kind
    return [point.our_bound, kind, point.paper_form]


def _finite(t: float) -> int | None:
    """So that the column is left out if every t is infinite."""
    return None if t == math.inf else int(t)


def _noisy(point: Point) -> Badge | None:
    return Badge("noisy") if point.noisy else None


def _on_noise(gaps: Sequence[Point]) -> str:
    if not any(point.noisy for point in gaps):
        return ""
    return (
        f" A gap is noisy if the future risk's error is over {NOISY_SHARE:.0%} of it for half of the networks or more."
    )
