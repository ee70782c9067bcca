"""The panels. Each series has a colour: its measurement is solid, our bound dashed, and the paper's form dotted."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from matplotlib.axes import Axes

from markovgen.findings.plots import LENGTH, MARKERS, MOST_TICKS, OFF_SCALE, brief, positive, spaced, tick_lengths
from markovgen.findings.theorem.points import Point
from markovgen.findings.theorem.series import Series
from markovgen.pages.parts import Panel
from markovgen.pages.style import BLUE, GREEN, GREY, ORANGE
from simulators.arrays import Floats

COLOURS = (BLUE, "#56b4e9", GREEN, "#e69f00", ORANGE, "#882255")  # from cold to hot, as κ rises
MOST_SERIES = len(COLOURS)  # in one panel
HEIGHT = 4.1  # inches
Dashes = tuple[float, tuple[float, float]]  # as matplotlib takes them
DASHED: Dashes = (0, (5, 2))
DOTTED: Dashes = (0, (1, 1.4))
SMOOTH_POINTS = 200
INFINITY_STEP = 4  # on the axis of t − N, infinity stands this many times beyond the last finite value


@dataclass(frozen=True)
class Trace:
    """What one series shows in one panel."""

    series: Series
    points: Sequence[Point]
    colour: str
    marker: str


def panels_against_n(series: Sequence[Series], suffix: str) -> list[Panel]:
    """`suffix` follows each title."""
    panels = []
    gaps = _traces(series, lambda each: each.gaps)
    if gaps:
        draw = partial(
            _against_n, traces=gaps, title=f"The gap against N{suffix}", ylabel="|future risk − training risk|"
        )
        panels.append(Panel("gap", draw, "The gap against N, with our bound and the paper's form", height=HEIGHT))
    distances = _traces(series, lambda each: each.distances)
    if distances:
        name = "W1" if all(each.s == 1 for each in series) else "d_s"
        title = f"The distance against N{suffix}"
        draw = partial(_against_n, traces=distances, title=title, ylabel=f"{name} from the law", closed_form=True)
        description = "A path's distance from the law against N, with our bound and the paper's form"
        panels.append(Panel("distance", draw, description, height=HEIGHT))
    return panels


def panels_against_t(series: Sequence[Series], future: str, name_ending: str, suffix: str) -> list[Panel]:
    risks = _traces(series, lambda each: [at.relative_risk for at in each.later.get(future, [])])
    gaps = _traces(series, lambda each: [at.gap for at in each.later.get(future, [])])
    if not risks:
        return []
    lengths = {trace.points[0].n for trace in risks}
    at = f", at N = {min(lengths)}" if len(lengths) == 1 else ""
    of_risks = partial(
        _against_t,
        traces=risks,
        title=f"The future risk against t{at}{suffix}",
        ylabel=f"{future} risk / training risk",
    )
    of_gaps = partial(
        _against_t, traces=gaps, title=f"The gap against t{at}{suffix}", ylabel=f"|{future} risk − training risk|"
    )
    bounds = "with our bound and the paper's form"
    return [
        Panel(f"future-risk{name_ending}", of_risks, f"The {future} future risk against t, {bounds}", height=HEIGHT),
        Panel(f"gap-against-t{name_ending}", of_gaps, f"The {future} gap against t, {bounds}", height=HEIGHT),
    ]


def _traces(series: Sequence[Series], points_of: Callable[[Series], Sequence[Point]]) -> list[Trace]:
    colours = spaced(COLOURS, len(series))
    traces = [Trace(each, points_of(each), colours[place], MARKERS[place]) for place, each in enumerate(series)]
    return [trace for trace in traces if trace.points]


def _against_n(axes: Axes, traces: Sequence[Trace], title: str, ylabel: str, closed_form: bool = False) -> None:
    """With `closed_form` the paper's form is a formula in N alone, so it is drawn between the points too."""
    axes.set(title=title, xlabel=LENGTH, ylabel=ylabel, xscale="log", yscale="log")
    ceiling = _ceiling(traces)
    for trace in traces:
        n = np.array([point.n for point in trace.points], dtype=float)
        _draw_measured(axes, trace, n)
        _draw_our_bound(axes, trace, n, ceiling)
        if closed_form and len(n) > 1 and all(point.t == math.inf for point in trace.points):
            between = np.union1d(np.geomspace(n[0], n[-1], SMOOTH_POINTS), n)
            values = [trace.series.paper_form_at(each, math.inf, "marginal") for each in between]
            _draw_bound(axes, between, values, ceiling, trace.colour, DOTTED)
        else:
            _draw_bound(axes, n, [point.paper_form for point in trace.points], ceiling, trace.colour, DOTTED)
    tick_lengths(axes, (point.n for trace in traces for point in trace.points))
    _finish(axes, traces, ceiling)


def _against_t(axes: Axes, traces: Sequence[Trace], title: str, ylabel: str) -> None:
    lags = sorted({point.t - point.n for trace in traces for point in trace.points})
    finite = [lag for lag in lags if lag < math.inf]
    infinity = INFINITY_STEP * max(finite[-1], 1)
    axes.set(title=title, xlabel="steps past the path's end, t − N", ylabel=ylabel, yscale="log")
    if finite[0] > 0:
        axes.set_xscale("log")
    else:
        axes.set_xscale("symlog", linthresh=1, linscale=0.3)
    ceiling = _ceiling(traces)
    for trace in traces:
        x = np.array([min(point.t - point.n, infinity) for point in trace.points])
        _draw_measured(axes, trace, x)
        _draw_our_bound(axes, trace, x, ceiling)
        _draw_bound(axes, x, [point.paper_form for point in trace.points], ceiling, trace.colour, DOTTED)
    ticks = {lag: f"{lag:.0f}" for lag in spaced(finite, MOST_TICKS)}
    if math.inf in lags:
        ticks[infinity] = "∞"
        axes.axvline(infinity / math.sqrt(INFINITY_STEP), color="white", linewidth=5, zorder=2.5)  # a break in the axis
    axes.set_xticks(list(ticks), list(ticks.values()))
    axes.minorticks_off()
    _finish(axes, traces, ceiling)


def _ceiling(traces: Sequence[Trace]) -> float:
    """A bound above this would flatten everything else, and is left to the table."""
    values = positive([point.value for trace in traces for point in trace.points])
    return 10**OFF_SCALE * np.nanmax(values) if np.isfinite(values).any() else math.inf


def _draw_measured(axes: Axes, trace: Trace, x: Floats) -> None:
    points = trace.points
    colour = trace.colour
    y = positive([point.value for point in points])
    marker = trace.marker
    axes.plot(x, y, marker=marker, markersize=5, color=colour, linewidth=1.7, label=brief(trace.series.label, 34))
    unfitted = np.array([point.fitted is False for point in points])
    axes.plot(x[unfitted], y[unfitted], marker, markersize=5.5, color=colour, markerfacecolor="white", zorder=3)
    low = positive([point.interval.low if point.interval else np.nan for point in points])
    high = positive([point.interval.high if point.interval else np.nan for point in points])
    known = np.isfinite(low) & np.isfinite(high)
    if known.all() and len(points) > 1:
        axes.fill_between(x, low, high, color=colour, alpha=0.15, linewidth=0)
    else:
        axes.vlines(x[known], low[known], high[known], color=colour, linewidth=1)
    lower_ends = positive([point.lower_end or np.nan for point in points])
    bracketed = np.isfinite(lower_ends)
    axes.vlines(x[bracketed], lower_ends[bracketed], y[bracketed], color=colour, linewidth=6, alpha=0.25)


def _draw_our_bound(axes: Axes, trace: Trace, x: Floats, ceiling: float) -> None:
    bounds = [point.our_bound for point in trace.points]
    _draw_bound(axes, x, bounds, ceiling, trace.colour, DASHED)
    y = _on_the_scale(bounds, ceiling)
    vacuous = np.array([point.vacuous for point in trace.points])
    axes.plot(x[vacuous], y[vacuous], "x", markersize=6, color=trace.colour)


def _draw_bound(
    axes: Axes, x: Floats, values: Sequence[float | None], ceiling: float, colour: str, dashes: Dashes
) -> None:
    y = _on_the_scale(values, ceiling)
    known = np.isfinite(y)
    marker = "" if known.sum() > 1 else _lone_marker(dashes)
    axes.plot(x[known], y[known], linestyle=dashes, marker=marker, markersize=7, color=colour, linewidth=1.4)


def _lone_marker(dashes: Dashes) -> str:
    """One point makes no line."""
    return "_" if dashes == DASHED else "."


def _on_the_scale(values: Sequence[float | None], ceiling: float) -> Floats:
    numbers = positive(np.array(values, dtype=float))
    return np.where(numbers <= ceiling, numbers, np.nan)


def _finish(axes: Axes, traces: Sequence[Trace], ceiling: float) -> None:
    """Add to the legend, in grey, what each kind of line and mark means."""
    points = [point for trace in traces for point in trace.points]
    single = all(len(trace.points) == 1 for trace in traces)
    bounds = (
        ("our bound", DASHED, [point.our_bound for point in points]),
        ("paper's form", DOTTED, [point.paper_form for point in points]),
    )
    for label, dashes, values in bounds:
        known = [value for value in values if value is not None]
        if not known:
            continue
        if max(known) > ceiling:
            label += " (off scale)" if min(known) > ceiling else " (partly off scale)"
        if single:
            axes.plot([], [], _lone_marker(dashes), markersize=7, color=GREY, label=label)
        else:
            axes.plot([], [], linestyle=dashes, color=GREY, linewidth=1.3, label=label)
    if any(point.fitted is False for point in points):
        axes.plot([], [], "o", markersize=5.5, color=GREY, markerfacecolor="white", label="not fitted")
    if any(point.vacuous for point in points):
        axes.plot([], [], "x", markersize=6, color=GREY, label="vacuous")
    if any(point.lower_end for point in points):
        axes.plot([], [], color=GREY, linewidth=6, alpha=0.25, label="bracket")
    axes.grid(alpha=0.2)
