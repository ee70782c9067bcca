"""An audit's figures."""

from typing import TYPE_CHECKING

import numpy as np

from markovgen.audits.document import AuditDocument
from markovgen.audits.page.words import loss_name
from markovgen.audits.records import BacktestRecord, BreakFacts, TrendFacts, VarianceFacts
from markovgen.pages.style import BLUE, GREEN, GREY, ORANGE, PURPLE

if TYPE_CHECKING:
    from matplotlib.axes import Axes

FUTURE = 0.1  # the share of the time axis on which the range is drawn
LONGEST_NAME = 70


def series(axes: "Axes", document: AuditDocument, index: int) -> None:
    drawn, name = document.pictures.series[index], document.settings.columns[index]
    axes.fill_between(drawn.rows, drawn.low, drawn.high, color=BLUE, linewidth=0.8)
    _time(axes, document)
    tests = (test for test in document.assumptions if test.on == "series" and test.column == name)
    failed = [test.facts for test in tests if test.verdict == "fail"]
    trend_share = max((facts.share for facts in failed if isinstance(facts, TrendFacts)), default=0.0)
    for facts in failed:
        if isinstance(facts, BreakFacts) and facts.share >= trend_share:
            axes.axvline(facts.row, color=ORANGE, linestyle="--", label="change in level")
        if isinstance(facts, VarianceFacts):
            axes.axvline(facts.row, color=PURPLE, linestyle="--", label="change in variance")
    transform = document.settings.transform
    short = name if len(name) <= LONGEST_NAME else name[:LONGEST_NAME] + "…"
    axes.set(title=short, ylabel="value" if transform == "none" else transform.replace("-", " "))


def losses(axes: "Axes", document: AuditDocument) -> None:
    found, end, curves = document.range, document.split.rows, document.pictures.losses
    for curve, colour in zip(curves, (BLUE, GREY), strict=False):
        main = colour == BLUE
        axes.plot(curve.rows, curve.means, ".-", color=colour, linewidth=0.9, label=curve.name, zorder=2 + main)
    first = _time(axes, document)
    if document.training_error is not None:
        axes.hlines(document.training_error, 0, first, ORANGE, label="training error")
    axes.hlines(found.mean, first, end, GREEN, label="held-out error")
    label = f"range for the next {found.horizon:,}"
    axes.fill_between([end, end * (1 + FUTURE)], found.lower, found.upper, color=GREEN, alpha=0.3, label=label)
    axes.set(title=f"Means over about {curves[0].size:,} steps", ylabel=loss_name(document))
    _log_if_wide(axes, [mean for curve in curves for mean in curve.means])


def backtest(axes: "Axes", document: AuditDocument, tried: BacktestRecord) -> None:
    trials = tried.trials
    lower, upper, later, held = (
        np.array([getattr(each, key) for each in trials]) for key in ("lower", "upper", "later", "held")
    )
    places = np.arange(len(trials))
    axes.vlines(places, lower, upper, GREEN, alpha=0.35, linewidth=min(9, 150 / len(trials)), label="range")
    axes.plot(places[held], later[held], "o", color=BLUE, label="what followed")
    if not held.all():
        axes.plot(places[~held], later[~held], "X", color=ORANGE, markersize=7, label="missed")
    ticks = np.unique(np.linspace(0, len(trials) - 1, 3).astype(int))
    axes.set_xticks(ticks, [trials[at].origin[:16] for at in ticks])
    axes.set(title=f"With {tried.model}", ylabel=f"mean {loss_name(document)}", xlabel="origin")
    axes.margins(x=0.1)
    _log_if_wide(axes, [*later, *upper])


def _time(axes: "Axes", document: AuditDocument) -> int:
    first, end = document.split.first_held_out_row, document.split.rows
    axes.axvspan(first, end, color=GREY, alpha=0.12, linewidth=0, label="held out")
    rows, labels = zip(*document.pictures.ticks, strict=True)
    axes.set_xticks(rows, [label[:16] for label in labels])
    axes.set_xlim(-0.01 * end, (1 + FUTURE) * end)
    return first


def _log_if_wide(axes: "Axes", values: list[float]) -> None:
    if min(values) > 0 and max(values) > 50 * min(values):
        axes.set_yscale("log")
