"""The few kinds of plot that the analyses share."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from textwrap import shorten
from typing import TypeVar

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from markovgen.pages.parts import Interval, Panel
from markovgen.pages.style import BLUE, GREEN, GREY, ORANGE, PURPLE

COLOURS = (BLUE, ORANGE, GREEN, PURPLE, "#e69f00", "#56b4e9", "#222222", "#999933", "#882255", "#8899aa")
MARKERS = "osD^vP<X>*"
MOST_LINES, MOST_MARKS = len(COLOURS), 30
FAR = 6  # orders of magnitude
LENGTH = "path length N"
T = TypeVar("T")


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
    style: str = ":"


@dataclass(frozen=True)
class Mark:
    """One row of a forest plot."""

    label: str
    found: Interval
    reference: float | None = None
    wider: tuple[float, float] | None = None


def lines(
    name: str,
    found: Sequence[Line],
    title: str,
    xlabel: str,
    ylabel: str,
    guides: Sequence[Guide] = (),
    xscale: str = "log",
) -> Panel:
    """On a logarithmic y axis, which leaves out what is not positive."""

    def positive(values: ArrayLike) -> ArrayLike:
        numbers = np.asarray(values, dtype=float)
        return np.where((numbers > 0) & np.isfinite(numbers), numbers, np.nan)

    def draw(axes: Axes) -> None:
        axes.set(
            title=_titled(title, len(found), MOST_LINES), xlabel=xlabel, ylabel=ylabel, xscale=xscale, yscale="log"
        )
        shown = spaced(found, MOST_LINES)
        styles = [line.style % MOST_LINES for line in shown if line.style is not None]
        for line, far, style in zip(
            shown, _far(shown), styles if len(set(styles)) == len(shown) else count(), strict=False
        ):
            colour, marker = COLOURS[style], MARKERS[style]
            y = np.full(np.shape(line.y), np.nan) if far else positive(line.y)
            label = brief(line.label) + ": off scale" * far
            axes.plot(line.x, y, marker=marker, color=colour, linewidth=1.1, label=label)
            if line.dashed is not None:
                axes.plot(line.x, positive(line.dashed), "_--", color=colour, linewidth=0.9, alpha=0.8)
        for guide in guides:
            axes.plot(guide.x, positive(guide.y), guide.style, color=GREY, label=guide.label)
        if xlabel == LENGTH:
            ticks = np.unique(np.concatenate([np.ravel(line.x) for line in shown]))
            ticks = ticks[:: -(-len(ticks) // 6)]
            axes.set_xticks(ticks, [f"{n:.0f}" for n in ticks])
        axes.grid(alpha=0.25)

    return Panel(name, draw, title)


def forest(name: str, marks: Sequence[Mark], title: str, xlabel: str, reference: str) -> Panel:
    shown = spaced(marks, MOST_MARKS)

    def draw(axes: Axes) -> None:
        places = np.arange(len(shown))
        values, low, high = np.array([(mark.found.value, mark.found.low, mark.found.high) for mark in shown]).T
        axes.set(title=_titled(title, len(marks), MOST_MARKS), xlabel=xlabel)
        if wider := [(i, *mark.wider) for i, mark in enumerate(shown) if mark.wider and np.isfinite(mark.wider).all()]:
            axes.hlines(*np.transpose(wider), color=BLUE, linewidth=6, alpha=0.2, label="what the bracket allows")
        axes.hlines(places, low, high, color=BLUE)
        axes.plot(values, places, "o", color=BLUE, label="measured" + ", 95% interval" * bool((low < high).any()))
        references = np.array([mark.reference for mark in shown], dtype=float)
        axes.plot(references, places, "|", color=ORANGE, markersize=13, markeredgewidth=2, label=reference)
        axes.set_yticks(places, [brief(mark.label, 28) for mark in shown], fontsize=9)
        axes.set_ylim(len(shown) - 0.4, -0.6)
        axes.locator_params("x", nbins=5)
        axes.grid(axis="x", alpha=0.25)

    return Panel(name, draw, title, height=1.3 + 0.21 * len(shown))


def spaced(items: Sequence[T], most: int) -> list[T]:
    return [items[i] for i in np.linspace(0, len(items) - 1, min(len(items), most)).round().astype(int)]


def brief(label: str, width: int = 52) -> str:
    return label if len(label) <= width else shorten(label, width, placeholder="…").lstrip("…") or label[:width] + "…"


def _far(found: Sequence[Line]) -> list[bool]:
    """Whether each line is so far from most that it would flatten them."""
    values = [np.asarray(line.y, dtype=float) for line in found]
    logs = [np.log10(each[(each > 0) & np.isfinite(each)]) for each in values]
    centres = sorted(np.median(each) for each in logs if len(each))
    return [
        len(each) > 0 and len(centres) > 2 and bool(np.abs(each - centres[len(centres) // 2]).min() > FAR)
        for each in logs
    ]


def _titled(title: str, wanted: int, most: int) -> str:
    return title + f" ({most} of {wanted})" * (wanted > most)
