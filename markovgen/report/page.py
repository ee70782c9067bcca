"""A run as one self-contained HTML page."""

from collections.abc import Callable
from functools import partial
from itertools import count

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from markovgen.core.losses import LOSSES
from markovgen.core.records import TRANSIENT_FLOOR
from markovgen.core.targets import TARGETS
from markovgen.report import figures, summary
from simulators.arrays import Floats

MAX_DRAWN_SERIES = 8


def render_page(document: summary.Document, path: Floats) -> str:
    """`path` is the first replica's, as (n, dim)."""
    names = count()

    def panel(draw: Callable[..., None], **arguments: object) -> Markup:
        return Markup(figures.svg(f"panel{next(names)}", partial(draw, **arguments)))

    series, settings, curves = summary.series(document), document["settings"], document["curves"]
    stationary = next((cells for cells in series.values() if cells[0].distances["t"] == "inf"), None)
    function_panels = [panel(figures.functions, curves=curves)]
    if settings["task"] == "fit":
        function_panels.append(panel(figures.errors, curves=curves))
    elif document["forecast"] and stationary:
        function_panels.append(panel(figures.decomposition, cells=stationary, forecast=document["forecast"]))
    environment = Environment(loader=PackageLoader("markovgen.report", "."), autoescape=True, undefined=StrictUndefined)
    environment.filters["number"] = summary.number
    return environment.get_template("page.html").render(
        document=document,
        settings=settings,
        subject=summary.subject(document),
        headline=summary.headline(document),
        findings=summary.findings(document),
        kinds=summary.kinds(document),
        failed=any(check["verdict"] == "fail" for check in document["checks"]),
        series=series,
        target=TARGETS[settings["target"]].formula,
        loss=LOSSES[settings["loss"]].formula,
        path_panels=[
            panel(figures.path, states=path),
            panel(figures.histogram, states=path, law_bins=curves["law_bins"]),
        ],
        function_panels=function_panels,
        stationary=stationary,
        series_panels={
            title: [panel(figures.gaps, cells=cells), panel(figures.distances, cells=cells, document=document)]
            for title, cells in list(series.items())[:MAX_DRAWN_SERIES]
        },
        transient_panels=[
            panel(figures.transient, curve=each, floor=TRANSIENT_FLOOR) for each in document["transients"]
        ],
    )
