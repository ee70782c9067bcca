"""A panel as SVG, PNG or PDF."""

import io
import warnings
from typing import Any, Literal

import matplotlib
from matplotlib.figure import Figure

from markovgen.pages.canvas import fill_figure
from markovgen.pages.parts import Panel
from markovgen.pages.style import STYLE

PNG_DPI = 90
PNG_COLOURS = 256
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
    figure = Figure()
    fill_figure(figure, panel)
    return figure


def _fewer_colours(png: io.BytesIO) -> bytes:
    """A third of the size, which matters for files kept in a repository."""
    from PIL import Image  # matplotlib requires it

    content = io.BytesIO()
    picture = Image.open(png).convert("RGB").quantize(PNG_COLOURS, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)
    picture.save(content, "png", optimize=True)
    return content.getvalue()
