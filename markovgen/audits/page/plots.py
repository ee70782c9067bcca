"""An audit's figures."""

from typing import TYPE_CHECKING

import numpy as np

from markovgen.audits.document import AuditDocument
from markovgen.audits.page.words import error_name
from markovgen.audits.records import BacktestRecord, BreakFacts, CappedCertificate, TrendFacts, VarianceFacts
from markovgen.pages.style import BLUE, GREEN, GREY, ORANGE, PURPLE

if TYPE_CHECKING:
    from matplotlib.axes import Axes

FUTURE = 0.1  # the share of the time axis on which the range is drawn
LONGEST_NAME = 70


def series(axes: "Axes", document: AuditDocument, index: int) -> None:
    drawn = document.pictures.series[index]
    name = document.settings.columns[index]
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
    ahead = document.range
    first = document.split.first_held_out_row
    end = document.split.rows
    curves = document.pictures.losses
    for curve, colour, layer in zip(curves, (BLUE, GREY), (3, 2), strict=False):
        axes.plot(curve.rows, curve.means, ".-", color=colour, linewidth=0.9, label=curve.name, zorder=layer)
    _time(axes, document)
    if document.training_error is not None:
        axes.hlines(document.training_error, 0, first, ORANGE, label="training error")
    axes.hlines(ahead.mean, first, end, GREEN, label="held-out error")
    label = f"range for the next {ahead.horizon:,}"
    axes.fill_between([end, end * (1 + FUTURE)], ahead.lower, ahead.upper, color=GREEN, alpha=0.3, label=label)
    axes.set(title=f"The error over about {curves[0].size:,} steps at a time", ylabel=error_name(document))
    _log_if_wide(axes, [ahead.upper, *(mean for curve in curves for mean in curve.means)])


def backtest(axes: "Axes", document: AuditDocument, tried: BacktestRecord) -> None:
    trials = tried.trials
    lower = [trial.lower for trial in trials]
    upper = [trial.upper for trial in trials]
    later = np.array([trial.later for trial in trials])
    held = np.array([trial.held for trial in trials])
    places = np.arange(len(trials))
    axes.vlines(places, lower, upper, GREEN, alpha=0.35, linewidth=min(9, 150 / len(trials)), label="range")
    axes.plot(places[held], later[held], "o", color=BLUE, label="what followed")
    if not held.all():
        axes.plot(places[~held], later[~held], "X", color=ORANGE, markersize=7, label="missed")
    ticks = np.unique(np.linspace(0, len(trials) - 1, 3).astype(int))
    axes.set_xticks(ticks, [trials[at].origin[:16] for at in ticks])
    axes.set(title=f"With {tried.model}", ylabel=error_name(document), xlabel="origin")
    axes.margins(x=0.1)
    _log_if_wide(axes, [*later, *upper])


def certificate(axes: "Axes", document: AuditDocument, capped: CappedCertificate) -> None:
    times = [each.mixing_time for each in capped.bounds]
    axes.plot(times, [each.upper for each in capped.bounds], "o-", color=BLUE, label="bound")
    last = capped.bounds[-1]
    if last.vacuous:
        axes.plot(last.mixing_time, last.upper, "X", color=ORANGE, markersize=8, label="vacuous")
    axes.axhline(capped.held_out_error, color=GREEN, label="held-out error")
    axes.set(xscale="log", xlabel="assumed mixing time, in steps", ylabel=f"capped {error_name(document)}")
    axes.set_xticks(times, [str(time) for time in times])
    axes.set(title="The bound on the long-run error", ylim=(0, None))


def _time(axes: "Axes", document: AuditDocument) -> None:
    end = document.split.rows
    axes.axvspan(document.split.first_held_out_row, end, color=GREY, alpha=0.12, linewidth=0, label="held out")
    rows, labels = zip(*document.pictures.ticks, strict=True)
    axes.set_xticks(rows, [label[:16] for label in labels])
    axes.set_xlim(-0.01 * end, (1 + FUTURE) * end)


def _log_if_wide(axes: "Axes", values: list[float]) -> None:
    if min(values) > 0 and max(values) > 50 * min(values):
        axes.set_yscale("log")
