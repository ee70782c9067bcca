"""Whether the future forgets as fast as κ says."""

import numpy as np
import pandas as pd

from markovgen.findings import plots
from markovgen.findings.answer import AGREES, DISAGREES, INCONCLUSIVE, Analysis, Answer, table
from markovgen.findings.decays import PATH_END, Decay, conditional_decays, marginal_decays, risk_shifts, worst_of
from markovgen.findings.pool import Pool
from markovgen.findings.words import listing, part_of, span
from markovgen.pages.numbers import number
from markovgen.pages.parts import Badge, Figures, Panel, Part, Table, Value
from markovgen.runs.checks.networks import ROUNDING

PREDICTED = (
    "The transient is what remains of the starting point. The law at time t is within a multiple of κᵗ of the "
    "stationary law. If the whole path is given, its last state is the new starting point: a network's future risk "
    "then differs from its limit by at most the loss's norm times a multiple of κ to the power t − N."
)
SHOWN_FOLDS = 16  # the figures end where the bound has fallen by a factor of e this many times


def answer(pool: Pool) -> Answer | None:
    shifts = risk_shifts(pool)
    decays = [*marginal_decays(pool), *conditional_decays(pool, shifts)]
    if not decays:
        return None
    tested = [each for each in decays if not each.setup.control] or decays
    findings = _futures_compared(shifts)
    findings += [_finding(start, some) for start, some in _by_start(tested).items()]
    for verdict, words in ((DISAGREES, "Above its bound, or slower than κ says"), (INCONCLUSIVE, "Not resolved")):
        names = [f"{each.label} from {each.start}" for each in decays if each.verdict == verdict]
        if names:
            findings.append(f"{words}: {listing(names)}.")
    overall, headline = _conclusion(tested, beside_controls=len(tested) < len(decays))
    return Answer("The transient", PREDICTED, overall, headline, findings, [*_figures(decays), _table(decays)])


def _by_start(decays: list[Decay]) -> dict[str, list[Decay]]:
    by_start: dict[str, list[Decay]] = {}
    for each in decays:
        by_start.setdefault(each.start, []).append(each)
    return by_start


def _conclusion(decays: list[Decay], beside_controls: bool) -> tuple[Badge, str]:
    verdicts = [each.verdict for each in decays]
    overall = worst_of(verdicts)
    whose = " outside the controls" if beside_controls else ""
    if overall == DISAGREES:
        share = part_of(verdicts.count(DISAGREES), len(decays), "curve")
        return overall, f"The future forgets more slowly than its bound allows in {share}{whose}."
    share = part_of(verdicts.count(AGREES), len(decays), "curve")
    headline = f"The future forgets at least as fast as its bound says in {share}{whose}"
    conditional = sum(each.start == PATH_END for each in decays)
    if overall == AGREES and 0 < conditional < len(decays):
        headline += f": {len(decays) - conditional} from a fixed start, and {conditional} from the path's end"
    return overall, f"{headline}."


def _finding(start: str, decays: list[Decay]) -> str:
    what = "a network's future risk" if start == PATH_END else "the law"
    speeds = [each.speed for each in decays if each.speed is not None]
    pace = f"{span(speeds)} times as fast as κ says" if speeds else "too soon for its speed to be fitted"
    sentence = f"From {start}, {what} approaches its limit {pace}."
    ratios = [(each.ratio, each.label) for each in decays if each.ratio is not None]
    if ratios:
        largest, label = max(ratios)
        sentence += f" Its distance from that limit reaches at most {number(largest)} times the bound ({label})"
        if len(ratios) > 1:
            sentence += f", and {number(float(np.median([ratio for ratio, _ in ratios])))} times on the median curve"
        sentence += "."
    return sentence


def _futures_compared(shifts: pd.DataFrame) -> list[str]:
    soonest = shifts[(shifts["lag"] == shifts["lag"].min()) & (shifts["limit"] > 0)]
    shares = (soonest["shift"] / soonest["limit"]).groupby(soonest["future"]).median()
    if len(shares) < 2:
        return []

    def size(future: str) -> str:
        return f"{number(100 * shares[future])}%" if shares[future] > ROUNDING else "no more than rounding"

    return [
        f"At t − N = {soonest['lag'].iloc[0]:.0f}, the median network's future risk differs from its limit by "
        f"{size('conditional')} if the path is given, and by {size('marginal')} if only the start is."
    ]


def _table(decays: list[Decay]) -> Table:
    rows: list[list[Value]] = [
        [each.label, each.start, each.setup.kappa, each.factor, each.speed, each.ratio, each.verdict] for each in decays
    ]
    columns = "setup", "from", "κ", "factor a step", "speed", "largest ratio to the bound", "verdict"
    caption = (
        "The factor is that by which a curve shrinks in one step, fitted on its last points, with a 95% interval. The "
        "speed is log(factor) / log(κ), which the theory says is at least 1 for large t. For a curve from the path's "
        "end, the verdict rests only on the largest ratio."
    )
    return table("transients", columns, rows, caption)


def _figures(decays: list[Decay]) -> list[Part]:
    panels = [panel for start, some in _by_start(decays).items() if (panel := _panel(start, some))]
    caption = (
        "Time is multiplied by log(1/κ), so that every process has the same bound: the dotted line. A curve stops "
        "where it becomes as small as its own error."
    )
    return [Figures(panels, caption)] if panels else []


def _panel(start: str, decays: list[Decay]) -> Panel | None:
    curves = []
    for each in decays:
        if each.setup.kappa > 0:
            folds = -np.log(each.setup.kappa) * each.t
            early = folds <= SHOWN_FOLDS
            curves.append(plots.Line(each.label, folds[early], each.size[early], style=each.setup.index))
    if not any(np.size(curve.x) for curve in curves):
        return None
    if start == PATH_END:
        title = "Conditional: from the path's end"
        xlabel = "(t − N) log(1/κ)"
        ylabel = "risk from its limit / bound at t = N"
    else:
        title = f"Marginal: from {start}"
        xlabel = "t log(1/κ)"
        ylabel = "W1 from the limit / bound at t = 0"
    ends = np.array([0, SHOWN_FOLDS])
    bound = plots.Guide("the bound", ends, np.exp(-ends))
    name = f"transient from {start}".replace("'", "")
    return plots.lines(name, curves, title=title, xlabel=xlabel, ylabel=ylabel, guides=[bound], xscale="linear")


ANALYSIS = Analysis(answer, "the transient check, or a conditional future at finite t beside t = inf")
