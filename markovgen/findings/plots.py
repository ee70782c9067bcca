"""The few kinds of plot that the analyses share."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from textwrap import shorten
from typing import TypeVar

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from markovgen.common.text import printable
from markovgen.pages.parts import Interval, Panel
from markovgen.pages.style import BLUE, GREEN, GREY, ORANGE, PURPLE
from simulators.arrays import Floats

COLOURS = (BLUE, ORANGE, GREEN, PURPLE, "#e69f00", "#56b4e9", "#222222", "#999933", "#882255", "#8899aa")
MARKERS = "osD^vP<X>*"
MOST_LINES = len(COLOURS)
MOST_MARKS = 30
MOST_TICKS = 6
OFF_SCALE = 6  # orders of magnitude from the other lines
LENGTH = "path length N"
Item = TypeVar("Item")


@dataclass(frozen=True)
class Line:
    label: str
    x: ArrayLike
    y: ArrayLike
    dashed: ArrayLike | None = None  # at the same x: what y is to be compared with
    style: int | None = None  # so that a setup keeps its colour from one figure to the next


@dataclass(frozen=True)
class Guide:
    """A grey line that shows a slope or a limit."""

    label: str
    x: ArrayLike
    y: ArrayLike
    dashes: str = ":"


@dataclass(frozen=True)
class Mark:
    """One row of a forest plot."""

    label: str
    measured: Interval
    reference: float | None = None
    allowed: tuple[float, float] | None = None  # a wider range, for a quantity known only within a bracket


def lines(
    name: str,
    curves: Sequence[Line],
    *,
    title: str,
    xlabel: str,
    ylabel: str,
    guides: Sequence[Guide] = (),
    xscale: str = "log",
) -> Panel:
    """On a logarithmic y axis, which leaves out what is not positive."""
    drawn = spaced(curves, MOST_LINES)

    def draw(axes: Axes) -> None:
        heading = _with_count(title, len(drawn), len(curves))
        axes.set(title=heading, xlabel=xlabel, ylabel=ylabel, xscale=xscale, yscale="log")
        for line, off_scale, style in zip(drawn, _off_scale(drawn), _styles(drawn), strict=True):
            y = positive(line.y)
            label = brief(line.label)
            if off_scale:
                y = np.full_like(y, np.nan)
                label += ": off scale"
            axes.plot(line.x, y, marker=MARKERS[style], color=COLOURS[style], linewidth=1.1, label=label)
            if line.dashed is not None:
                axes.plot(line.x, positive(line.dashed), "_--", color=COLOURS[style], linewidth=0.9, alpha=0.8)
        for guide in guides:
            axes.plot(guide.x, positive(guide.y), guide.dashes, color=GREY, label=guide.label)
        if xlabel == LENGTH:
            tick_lengths(axes, (n for line in drawn for n in np.ravel(line.x)))
        axes.grid(alpha=0.25)

    return Panel(name, draw, title)


def forest(name: str, marks: Sequence[Mark], *, title: str, xlabel: str, reference: str) -> Panel:
    drawn = spaced(marks, MOST_MARKS)

    def draw(axes: Axes) -> None:
        axes.set(title=_with_count(title, len(drawn), len(marks)), xlabel=xlabel)
        places = np.arange(len(drawn))
        allowed = np.array([mark.allowed or (np.nan, np.nan) for mark in drawn])
        bracketed = np.isfinite(allowed).all(axis=1)
        if bracketed.any():
            least, greatest = allowed[bracketed].T
            label = "what the bracket allows"
            axes.hlines(places[bracketed], least, greatest, color=BLUE, linewidth=6, alpha=0.2, label=label)
        low = np.array([mark.measured.low for mark in drawn])
        high = np.array([mark.measured.high for mark in drawn])
        axes.hlines(places, low, high, color=BLUE)
        label = "measured, 95% interval" if (low < high).any() else "measured"
        axes.plot([mark.measured.value for mark in drawn], places, "o", color=BLUE, label=label)
        references = np.array([mark.reference for mark in drawn], dtype=float)
        axes.plot(references, places, "|", color=ORANGE, markersize=13, markeredgewidth=2, label=reference)
        axes.set_yticks(places, [brief(mark.label, 28) for mark in drawn], fontsize=9)
        axes.set_ylim(len(drawn) - 0.4, -0.6)
        axes.locator_params("x", nbins=5)
        axes.grid(axis="x", alpha=0.25)

    return Panel(name, draw, title, height=1.3 + 0.21 * len(drawn))


def positive(values: ArrayLike) -> Floats:
    """With NaN for what a logarithmic axis cannot show."""
    numbers = np.asarray(values, dtype=float)
    return np.where((numbers > 0) & np.isfinite(numbers), numbers, np.nan)


def tick_lengths(axes: Axes, lengths: Iterable[float]) -> None:
    """Label the x axis with some of the values of N themselves."""
    distinct = sorted(set(lengths))
    ticks = distinct[:: math.ceil(len(distinct) / MOST_TICKS)]
    axes.set_xticks(ticks, [f"{n:.0f}" for n in ticks])


def spaced(items: Sequence[Item], most: int) -> list[Item]:
    """At most this many, spread evenly from the first to the last."""
    places = np.linspace(0, len(items) - 1, min(len(items), most))
    return [items[index] for index in places.round().astype(int)]


def brief(label: str, width: int = 52) -> str:
    label = printable(label)
    if len(label) <= width:
        return label
    whole_words = shorten(label, width, placeholder="…")
    return label[:width] + "…" if whole_words == "…" else whole_words


def _styles(curves: Sequence[Line]) -> Sequence[int]:
    """Each line's own, unless two would then look alike."""
    own = [line.style % MOST_LINES for line in curves if line.style is not None]
    return own if len(set(own)) == len(curves) else range(len(curves))


def _off_scale(curves: Sequence[Line]) -> list[bool]:
    """Whether each line is so far from most that it would flatten them."""
    logs = []
    for line in curves:
        values = positive(line.y)
        logs.append(np.log10(values[~np.isnan(values)]))
    centres = sorted(np.median(each) for each in logs if len(each))
    if len(centres) <= 2:
        return [False for _ in curves]
    middle = centres[len(centres) // 2]
    return [len(each) > 0 and bool(np.abs(each - middle).min() > OFF_SCALE) for each in logs]


def _with_count(title: str, drawn: int, wanted: int) -> str:
    return title if drawn == wanted else f"{title} ({drawn} of {wanted})"
