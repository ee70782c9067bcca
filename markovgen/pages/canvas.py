"""A panel drawn with matplotlib: as a whole figure, or on axes that belong to a user."""

import math
import re
from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import FixedLocator, FuncFormatter, LogFormatter, NullLocator

from markovgen.common.text import printable
from markovgen.pages.numbers import power_of_ten
from markovgen.pages.parts import Panel

# In inches.
WIDTH = 4.8
FULL_WIDTH = 9.8
LEGEND_ROW = 0.2
LEGEND_HANDLE = 0.55
LEGEND_LETTER = 0.068


def fill_figure(figure: Figure, panel: Panel) -> Axes:
    """Size an empty figure for the panel, and draw it there with its legend below."""
    width = FULL_WIDTH if panel.wide else WIDTH
    figure.set_size_inches(width, panel.height)
    figure.set_layout_engine("constrained")
    axes = figure.add_subplot()
    labels = _draw(axes, panel)
    if labels:
        columns = _legend_columns(labels, width)
        figure.set_figheight(panel.height + 0.15 + LEGEND_ROW * math.ceil(len(labels) / columns))
        figure.legend(loc="outside lower center", ncols=columns, columnspacing=1)
    for each in figure.axes:  # a colour bar has axes of its own
        _plain_log_ticks(each.xaxis)
        _plain_log_ticks(each.yaxis)
    _plain_text(figure.findobj(Text))
    return axes


def fill_axes(axes: Axes, panel: Panel) -> None:
    """The legend goes below the axes if the figure's layout makes room for it there, and otherwise inside them."""
    labels = _draw(axes, panel)
    figure: Any = axes.figure.figure  # the whole figure, if the axes are in a subfigure
    if labels and figure.get_layout_engine():
        inches = figure.dpi_scale_trans.inverted()
        width, height = axes.bbox.transformed(inches).size
        below_the_label = (0.5, -0.7 / height)
        columns = _legend_columns(labels, width)
        axes.legend(loc="upper center", bbox_to_anchor=below_the_label, ncols=columns, fontsize="small", frameon=False)
    elif labels:
        axes.legend(fontsize="x-small", framealpha=0.7)
    _plain_log_ticks(axes.xaxis)
    _plain_log_ticks(axes.yaxis)
    _plain_text(axes.findobj(Text))


def _draw(axes: Axes, panel: Panel) -> list[str]:
    """It returns the legend's labels."""
    panel.draw(axes)
    artists: list[Any] = [*axes.get_children(), *axes.containers]
    for artist in artists:
        label = artist.get_label()
        if isinstance(label, str) and re.match("_(?!child|container|nolegend_)", label):
            artist.set_label(" " + label)  # a legend leaves out what starts with an underscore
    return axes.get_legend_handles_labels()[1]


def _legend_columns(labels: Sequence[str], width: float) -> int:
    column_width = LEGEND_HANDLE + LEGEND_LETTER * max(map(len, labels))
    return max(1, min(len(labels), int(width / column_width)))


def _plain_text(texts: Sequence[Text]) -> None:
    """A user's label may hold control characters, or dollar signs that matplotlib would read as TeX."""
    for text in texts:
        lines = text.get_text().split("\n")
        text.set_text("\n".join(map(printable, lines)))
        if "$" in text.get_text() and "\\mathdefault" not in text.get_text():  # the latter is matplotlib's own
            text.set_parse_math(False)


def _plain_log_ticks(axis: Axis) -> None:
    """matplotlib labels a log axis in TeX, which a report switches off."""
    logarithmic = axis.get_scale() == "log"
    if logarithmic:
        axis.set_minor_locator(NullLocator())
    if not isinstance(axis.get_major_formatter(), LogFormatter):
        return
    low, high = sorted(axis.get_view_interval())
    if logarithmic and high < 300 * low and not isinstance(axis.get_major_locator(), FixedLocator):
        powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
        ticks = [step * 10.0**power for power in powers for step in _steps_in_a_decade(high / low)]
        axis.set_major_locator(FixedLocator(ticks))
    decimal = low >= 1e-3 and high < 1e5

    def label(value: float, position: int) -> str:
        return f"{value:g}" if decimal or value <= 0 else power_of_ten(math.log10(value))

    axis.set_major_formatter(FuncFormatter(label))


def _steps_in_a_decade(ratio: float) -> Sequence[float]:
    """For an axis whose ends have this ratio."""
    if ratio > 30:
        return 1, 3
    if ratio > 5:
        return 1, 2, 5
    return 1, 1.2, 1.5, 2, 3, 4, 5, 6, 8
