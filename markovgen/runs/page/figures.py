"""The figures of one run. Each draws on the axes that it is given."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from markovgen.pages.numbers import percent_confidence
from markovgen.pages.style import BLUE, GREEN, GREY, ORANGE, PURPLE
from markovgen.runs.page.summary import Number, Summary
from markovgen.runs.records import TRANSIENT_FLOOR, Curves, Decomposition, Row, Transient
from simulators.arrays import Floats

PATH_STEPS = 200
SHOWN_VALUES = 16


def path(axes: Axes, states: Floats, bounded: bool) -> None:
    shown = states[:PATH_STEPS, 0]
    axes.plot(np.arange(1, len(shown) + 1), shown, ".-", color=BLUE, linewidth=0.7, markersize=3, label="replica 0")
    axes.set(title="The start of one path", xlabel="step", ylabel=_coordinate(states))
    if bounded:
        axes.set_ylim(-0.03, 1.03)


def histogram(axes: Axes, states: Floats, curves: Curves) -> None:
    law_bins = curves.law_bins
    edges = np.linspace(curves.x[0], curves.x[-1], len(law_bins) + 1)
    shown = states[:, 0].clip(edges[0], edges[-1])  # the law's outer bins hold its tails too
    axes.hist(shown, edges.tolist(), density=True, color=BLUE, alpha=0.45, label=f"its {len(states)} states")
    axes.stairs(law_bins / np.diff(edges), edges, color=ORANGE, linewidth=1.5, baseline=None, label="stationary law")
    axes.set(title="That path against the law", xlabel=_coordinate(states), ylabel="density")


def functions(axes: Axes, curves: Curves) -> None:
    axes.plot(curves.x, curves.target, color=GREY, linewidth=5, alpha=0.35, label="target")
    if curves.signal:
        axes.plot(*np.transpose(curves.signal), "o", color=GREEN, label="signal: the best forecast")
    _learned(axes, curves, 0.0)
    axes.set(title="Learned and true functions", xlabel="x", ylabel="output")


def errors(axes: Axes, curves: Curves) -> None:
    axes.axhline(0, color=GREY, linewidth=0.6)
    _learned(axes, curves, np.array(curves.target))
    axes.set(title="Learned minus true", xlabel="x", ylabel="error")


def decomposition(axes: Axes, summaries: list[Summary], forecast: Decomposition) -> None:
    live = [summary for summary in summaries if summary.rows]
    noise = forecast.bayes_risk.value
    places = np.arange(len(live))
    excess = _medians(live, lambda row: row.future_risk) - noise
    axes.bar(places, noise, color=GREY, alpha=0.45, label="noise: the Bayes risk")
    axes.bar(places, excess, bottom=noise, color=BLUE, label="signal not learned")
    axes.plot(places, _medians(live, lambda row: row.empirical_risk), "s", color=GREEN, label="training risk")
    axes.axhline(forecast.variance.value, color=ORANGE, linestyle="--", label="the target's variance")
    axes.set_xticks(places, [str(summary.n) for summary in live])
    axes.set(title="The future risk in its parts", xlabel="path length N", ylabel="median over networks")


def risks(axes: Axes, summaries: list[Summary]) -> None:
    n = [summary.n for summary in summaries]
    bounds = _medians(summaries, lambda row: row.risk_bound)
    bounds[[summary.vacuous for summary in summaries]] = np.nan
    constant = _medians(summaries, lambda row: row.constant.constant_risk if row.constant else None)
    held_out = _medians(summaries, lambda row: row.held_out_bound)
    held_out[[summary.held_out_vacuous for summary in summaries]] = np.nan
    _line(axes, n, bounds, "v-", ORANGE, f"bound from the training risk ({summaries[-1].bound_kind})")
    _line(axes, n, held_out, "D-", PURPLE, f"held-out bound ({summaries[-1].held_out_kind})")
    _line(axes, n, _medians(summaries, _capped_risk), "o:", PURPLE, "future risk of the capped loss")
    _line(axes, n, _medians(summaries, lambda row: row.future_risk), "o-", BLUE, "future risk")
    _line(axes, n, _medians(summaries, lambda row: row.empirical_risk), "s--", GREEN, "training risk")
    _line(axes, n, constant, "_:", GREY, "risk of a constant")
    _against_n(axes, n, "The learning curve", "median over networks")


def gaps(axes: Axes, summaries: list[Summary]) -> None:
    n = [summary.n for summary in summaries]
    bounds = _medians(summaries, lambda row: row.bound)
    f1_bounds = _medians(summaries, lambda row: row.relu.f1_bound if row.relu else None)
    _line(axes, n, bounds, "o-", ORANGE, f"bound on the gap ({summaries[-1].bound_kind})")
    _line(axes, n, f1_bounds, "^--", PURPLE, "F1 bound (an index)")
    _line(axes, n, _medians(summaries, lambda row: row.trivial_bound), "_:", GREY, "range of the loss")
    _line(axes, n, _medians(summaries, lambda row: row.gap), "o-", BLUE, "gap, with quartiles")
    low, high = np.array([np.quantile(each.values(lambda row: row.gap), (0.25, 0.75)) for each in summaries]).T
    axes.vlines(n, low, high, color=BLUE, linewidth=6, alpha=0.25)
    title = "The gap and its bound" if (bounds > 0).any() or (f1_bounds > 0).any() else "The gap"
    _against_n(axes, n, title, "median over networks")


def spectrum(axes: Axes, by_block: Sequence[Sequence[float]], title: str) -> None:
    for index, values in enumerate(by_block, 1):
        shown = values[:SHOWN_VALUES]
        axes.plot(range(1, len(shown) + 1), shown, "o-", label=f"after block {index}" if index <= 8 else None)
    axes.locator_params(axis="x", integer=True)
    axes.set(title=title, xlabel="rank", ylabel="singular value", ylim=(0, None))


def distances(axes: Axes, summaries: list[Summary], delta: float, diameter: int) -> None:
    measured = [summary.measured for summary in summaries if summary.measured]
    n = [each.n for each in measured]
    bounds = [each.bound for each in measured]
    axes.plot(n, [bound.value for bound in bounds], "o-", color=ORANGE, label=f"explicit bound ({bounds[0].kind})")
    # The paper's form can be 1e100 in many dimensions, and would flatten everything else.
    paper = _floats([bound.paper for bound in bounds])
    _line(axes, n, np.where(paper <= 1e3 * diameter, paper, np.nan), "^--", PURPLE, "paper's form, constant 1")
    quantiles = _floats([each.quantile for each in measured])
    axes.plot(n, quantiles, "s-", color=GREEN, label=f"{percent_confidence(delta)} quantile")
    axes.plot(n, _floats([each.mean for each in measured]), "o-", color=BLUE, label="mean")
    low = _floats([each.mean_lower for each in measured])
    high = _floats([each.mean_upper for each in measured])
    if (low != high).any():
        axes.vlines(n, low, high, color=BLUE, linewidth=6, alpha=0.25, label="bracket on the mean")
    if any(bound.vacuous for bound in bounds):
        axes.axhline(diameter, color=GREY, linestyle=":", label="the cube's diameter")
    _against_n(axes, n, "The distance from the law, and its bound", summaries[0].measured_name)


def transient(axes: Axes, curve: Transient) -> None:
    t = _floats(curve.t)
    w1 = _floats(curve.w1)
    bound = _floats(curve.bound)
    error = np.array(curve.error or 0.0)
    off_the_axis = TRANSIENT_FLOOR**2
    axes.set(title=f"From {curve.start}", xlabel="t", ylabel="W1 from the stationary law")
    axes.set(yscale="log", ylim=(TRANSIENT_FLOOR, max(1.0, w1.max(), bound.max())))
    axes.plot(t, np.maximum(bound, off_the_axis), color=ORANGE, label="bound, a multiple of κᵗ")
    ends = [(w1, "o", BLUE, "law at t" if curve.exact else "lower end")]
    if curve.upper:
        ends.append((_floats(curve.upper), "v", GREEN, "upper end"))
    for values, marker, colour, label in ends:
        clear = values > np.maximum(TRANSIENT_FLOOR, error)  # below its own error a value is noise
        axes.plot(t[clear], values[clear], marker, color=colour, label=f"{label} ({curve.kind})")
    if error.max() > TRANSIENT_FLOOR:
        axes.plot(t, np.maximum(error, off_the_axis), ":", color=GREY, label="the laws' own error")


def _capped_risk(row: Row) -> float | None:
    return row.held_out_future_risk if row.held_out_change == "capped" else None


def _floats(values: Sequence[float | None]) -> Floats:
    return np.array(values, dtype=float)


def _medians(summaries: list[Summary], of: Number) -> Floats:
    values = _floats([summary.median(of) for summary in summaries])
    return np.where(values < 1e300, values, np.nan)


def _line(axes: Axes, n: list[int], values: Floats, style: str, colour: str, label: str) -> None:
    """Unless a logarithmic axis would show none of it."""
    if (values > 0).any():
        axes.plot(n, values, style, color=colour, label=label)


def _learned(axes: Axes, curves: Curves, offset: float | Floats) -> None:
    lengths = [n for n, outputs in curves.learned.items() if outputs]
    for n, colour in zip(dict.fromkeys((lengths[0], lengths[-1])), (ORANGE, BLUE), strict=False):
        for index, outputs in enumerate(curves.learned[n]):
            label = None if index else f"N = {n}"
            axes.plot(curves.x, np.array(outputs) - offset, color=colour, linewidth=0.9, label=label)


def _against_n(axes: Axes, n: list[int], title: str, ylabel: str) -> None:
    axes.set(title=title, xlabel="path length N", ylabel=ylabel, xscale="log", yscale="log")
    ticks = n[:: -(-len(n) // 6)]
    axes.set_xticks(ticks, [str(each) for each in ticks])
    axes.grid(alpha=0.25)


def _coordinate(states: Floats) -> str:
    return "state" if states.shape[1] == 1 else "first coordinate"
