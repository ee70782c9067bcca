"""A panel as SVG, PNG or PDF."""

import io
import math
import re
import warnings
from typing import Any, Literal

import matplotlib
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import FixedLocator, FuncFormatter, LogFormatter, NullLocator

from markovgen.common.text import printable
from markovgen.pages.numbers import power_of_ten
from markovgen.pages.parts import Panel
from markovgen.pages.style import STYLE

WIDTH, WIDE = 4.8, 9.8  # inches
LEGEND_ROW, LEGEND_LETTER = 0.2, 0.068  # inches
PNG_DPI, PNG_COLOURS = 90, 256
# Without dates and versions, the same figure is the same file.
METADATA: dict[str, dict[str, Any]] = {
    "svg": dict.fromkeys(("Date", "Creator", "Format", "Type")),
    "pdf": dict.fromkeys(("CreationDate", "Creator", "Producer")),
    "png": {"Software": None},
}


def image(panel: Panel, kind: Literal["svg", "png", "pdf"], salt: str = "panel") -> bytes:
    """`salt` keeps an SVG's element ids apart from those of the others on a page."""
    # Journals refuse the Type 3 fonts that are matplotlib's default in a PDF.
    style: dict[Any, Any] = {**STYLE, "svg.hashsalt": salt, "text.parse_math": False, "pdf.fonttype": 42}
    with matplotlib.rc_context(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not|constrained_layout not")
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(style)
        content = io.BytesIO()
        _figure(panel).savefig(content, format=kind, dpi=PNG_DPI, metadata=METADATA[kind])
    return _fewer_colours(content) if kind == "png" else content.getvalue()


def _figure(panel: Panel) -> Figure:
    width = WIDE if panel.wide else WIDTH
    figure = Figure(figsize=(width, panel.height), layout="constrained")
    axes = figure.add_subplot()
    panel.draw(axes)
    artists: list[Any] = [*axes.get_children(), *axes.containers]
    for artist in artists:
        if isinstance(label := artist.get_label(), str) and re.match("_(?!child|container|nolegend_)", label):
            artist.set_label(" " + label)  # a legend leaves out what starts with an underscore
    if labels := axes.get_legend_handles_labels()[1]:
        columns = max(1, min(len(labels), int(width / (0.55 + LEGEND_LETTER * max(map(len, labels))))))
        figure.set_figheight(panel.height + 0.15 + LEGEND_ROW * math.ceil(len(labels) / columns))
        figure.legend(loc="outside lower center", ncols=columns, columnspacing=1)
    for each in figure.axes:
        for axis in (each.xaxis, each.yaxis):
            _plain_log_ticks(axis)
    for text in figure.findobj(Text):
        text.set_text("\n".join(map(printable, text.get_text().split("\n"))))
    return figure


def _plain_log_ticks(axis: Axis) -> None:
    """matplotlib labels a log axis in TeX, which is switched off."""
    if axis.get_scale() == "log":
        axis.set_minor_locator(NullLocator())
    if not isinstance(axis.get_major_formatter(), LogFormatter):
        return
    low, high = sorted(axis.get_view_interval())
    if axis.get_scale() == "log" and high < 300 * low and not isinstance(axis.get_major_locator(), FixedLocator):
        steps = (1, 3) if high > 30 * low else (1, 2, 5) if high > 5 * low else (1, 1.2, 1.5, 2, 3, 4, 5, 6, 8)
        powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
        axis.set_major_locator(FixedLocator([step * 10.0**power for power in powers for step in steps]))
    decimal = low >= 1e-3 and high < 1e5
    axis.set_major_formatter(
        FuncFormatter(lambda value, _: f"{value:g}" if decimal or value <= 0 else power_of_ten(math.log10(value)))
    )


def _fewer_colours(png: io.BytesIO) -> bytes:
    """A third of the size, which matters for files kept in a repository."""
    from PIL import Image  # matplotlib requires it

    content = io.BytesIO()
    picture = Image.open(png).convert("RGB").quantize(PNG_COLOURS, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)
    picture.save(content, "png", optimize=True)
    return content.getvalue()
