"""Theorem 1 as a figure: the gap and the distance against N, and the future risk against t, under both bounds."""

import math
from collections.abc import Sequence

from markovgen.bounds.rates import rate_exponents
from markovgen.findings.answer import INFORMATIVE, NO_BOUND, VACUOUS, Analysis, Answer
from markovgen.findings.pool import Pool
from markovgen.findings.theorem.drawing import MOST_SERIES, panels_against_n, panels_against_t
from markovgen.findings.theorem.points import Point
from markovgen.findings.theorem.series import Series, all_series
from markovgen.findings.theorem.tables import distance_table, future_table, gap_table
from markovgen.findings.words import kinds, listing, noisy_gap_findings, part_of, span
from markovgen.pages.numbers import power_of_ten
from markovgen.pages.parts import Badge, Figures, Paragraph, Part
from markovgen.runs.checks.paths import MIN_EFFECTIVE_LENGTH
from markovgen.runs.page.headline import GUARANTEED
from markovgen.statistics.estimates import FEWEST_PATHS

PREDICTED = (
    "A network is trained on one path of N steps, from a chain that forgets by a factor κ in each step. Its gap is the "
    "difference between its risk at a future time t and its training risk. The gap is at most the norm of the "
    "network's loss times the path's distance from the law at t. The paper bounds that distance by an unknown constant "
    "times κᵗ + rate_s(N) + √(2 log(1/δ)/N). We call this sum the paper's form: with the constant set to 1 it shows a "
    "shape, and guarantees nothing. Our bound has explicit constants. For one network at one N and t, it holds with "
    "probability 1 − δ over the path."
)
MOST_PAGES = 4  # sets of panels. The tables have every series


def answer(pool: Pool) -> Answer | None:
    series = all_series(pool)
    if not any(each.gaps for each in series):
        return None
    parts = _figures(series)
    if any(point.paper_form is not None for each in series for point in each.gaps) or _rising(series):
        parts.append(Paragraph(_why_it_can_rise(series), lead="Why the paper's form can rise with N."))
    parts.append(gap_table(series))
    if any(each.distances for each in series):
        parts.append(distance_table(series))
    if any(each.later for each in series):
        parts.append(future_table(series))
    # The theory makes no claim for a control.
    judged = [each for each in series if each.gaps and not each.setup.control] or series
    verdict, headline = _conclusion([each.gaps[-1] for each in judged if each.gaps])
    if any(each.setup.control and each not in judged for each in series):
        headline += " This leaves out the controls."
    findings = [
        *_on_the_distance(judged),
        "A typical figure is a geometric mean over networks, and a range runs over the curves. Neither is a guarantee.",
        *_on_time(judged),
        *_on_kinds(judged),
        *_on_the_fits(series),
        *noisy_gap_findings(pool.rows),
    ]
    return Answer("The gap, the distance and their bounds", PREDICTED, verdict, headline, findings, parts)


def _conclusion(longest: Sequence[Point]) -> tuple[Badge, str]:
    ours = [point.our_bound / point.value for point in longest if point.our_bound is not None and point.value]
    papers = [point.paper_form / point.value for point in longest if point.paper_form is not None and point.value]
    opening = f"At {_the_largest_n(longest)},"
    if not ours:
        gaps = span(point.value for point in longest)
        return NO_BOUND, f"{opening} the typical gap is {gaps}, with no bound to compare it with."
    guaranteed = all(point.kind in GUARANTEED for point in longest if point.kind)
    name = "our bound" if guaranteed else f"our bound ({_kinds(longest)})"
    headline = f"{opening} {name} is typically {span(ours)} times the gap"
    if papers:
        headline += f", and the paper's form {span(papers)} times"
    headline += "."
    vacuous = sum(point.vacuous for point in longest)
    if vacuous:
        headline += f" Our bound is vacuous there for {part_of(vacuous, len(longest), 'curve')}."
    noisy = sum(point.noisy for point in longest)
    if noisy:
        headline += f" For {part_of(noisy, len(longest), 'curve')}, part of the gap may be the future risk's own error."
    verdict = VACUOUS if 2 * vacuous >= len(longest) else INFORMATIVE
    return verdict, headline


def _the_largest_n(longest: Sequence[Point]) -> str:
    lengths = {point.n for point in longest}
    return f"N = {min(lengths):,}" if len(lengths) == 1 else "each curve's largest N"


def _on_the_distance(series: Sequence[Series]) -> list[str]:
    longest = [each.distances[-1] for each in series if each.distances]
    ours = [point.our_bound / point.quantile for point in longest if point.our_bound and point.quantile]
    papers = [point.paper_form / point.quantile for point in longest if point.paper_form and point.quantile]
    if not ours:
        return []
    finding = (
        f"At {_the_largest_n(longest)}, our bound on the distance is {span(ours)} times its measured 1 − δ quantile"
    )
    if papers:
        finding += f", and the paper's form is {span(papers)} times it"
    return [f"{finding}."]


def _on_time(series: Sequence[Series]) -> list[str]:
    curves = [[at.gap for at in each.later["conditional"]] for each in series if "conditional" in each.later]
    gaps = []
    bounds = []
    for earliest, *_, latest in curves:
        if latest.value and earliest.our_bound and latest.our_bound and math.isfinite(latest.our_bound):
            gaps.append(earliest.value / latest.value)
            bounds.append(earliest.our_bound / latest.our_bound)
    if not gaps:
        return []
    return [
        f"If the path is given, the gap at the earliest t is typically {span(gaps)} times that at the latest t. For "
        f"our bound the factor is {span(bounds)}."
    ]


def _on_kinds(series: Sequence[Series]) -> list[str]:
    on_gaps = [point for each in series for point in each.gaps if point.kind]
    on_distances = [point for each in series for point in each.distances if point.kind]
    if not on_gaps:
        return []
    finding = f"Our bounds on the gap are {_kinds(on_gaps)}"
    if on_distances:
        finding += f", and those on the distance are {_kinds(on_distances)}"
    return [f"{finding}."]


def _kinds(points: Sequence[Point]) -> str:
    """One point's networks may already have several."""
    return kinds(kind for point in points if point.kind for kind in point.kind.split(" or "))


def _on_the_fits(series: Sequence[Series]) -> list[str]:
    points = [point for each in series for point in (*each.gaps, *each.distances)]
    unfitted = sum(not point.fitted for point in points)
    if not unfitted:
        return []
    return [
        f"No exponent in N is fitted to {part_of(unfitted, len(points), 'point')}, which are drawn hollow. A fit "
        f"needs {FEWEST_PATHS} paths, and two lengths with N(1 − κ) ≥ {MIN_EFFECTIVE_LENGTH}: a shorter path holds too "
        "few independent stretches for a rate to show."
    ]


def _rising(series: Sequence[Series]) -> list[Series]:
    """Those whose shortest path lies before the turn of rate_s(N)."""
    chains = [each for each in series if each.gaps and not math.isnan(each.setup.kappa)]
    return [each for each in chains if math.log10(each.gaps[0].n) < each.log10_turning_length]


def _why_it_can_rise(series: Sequence[Series]) -> str:
    text = (
        "The paper's rate_s(N) is a power of log((1 − κ)N) divided by a power of N. It is not defined until (1 − κ)N "
        "passes 1. There the logarithm starts from zero, and at first it grows faster than the power of N, so the rate "
        "climbs to a peak before it falls. The peak comes later for a larger κ, and much later with more inputs. "
        "This comes from the formula, and does not mean that more data does harm."
    )
    shapes = {(each.setup.inputs, each.s) for each in series}
    if len(shapes) == 1:
        [(inputs, s)] = shapes
        p, q, _ = rate_exponents(inputs, s)
        peak = _length(p / q / math.log(10))
        text += (
            f" Here d = {inputs} and s = {s}, so the rate is a multiple of log((1 − κ)N)^{p:.3g} / N^{q:.3g}, and its "
            f"peak is at (1 − κ)N = {peak}."
        )
    peaks = [f"N = {_length(each.log10_turning_length)} for {each.label}" for each in _rising(series)]
    if peaks:
        return f"{text} The rate rises until {listing(peaks)}."
    return f"{text} Every path here is long enough to be past the peak."


def _length(log10: float) -> str:
    if log10 >= 6:
        return power_of_ten(log10)
    return f"{10**log10:.3g}" if log10 < 2 else f"{10**log10:,.0f}"


def _figures(series: Sequence[Series]) -> list[Part]:
    pages = _in_pages(series)
    against_n = []
    against_t = []
    futures = [future for future in ("conditional", "marginal") if any(future in each.later for each in series)]
    for number, some in enumerate(pages[:MOST_PAGES], 1):
        suffix = f" ({number} of {len(pages)})" if len(pages) > 1 else ""
        against_n += panels_against_n(some, suffix)
        for future in futures:
            against_t += panels_against_t(some, future, "" if future == futures[0] else f"-{future}", suffix)
    caption = (
        "Solid lines are measured, with 95% intervals: the gap is a geometric mean over networks, and the distance "
        "is a mean over paths. Dashed lines are our bound, which has to cover a share 1 − δ of paths and not just the "
        "mean. Dotted lines are the paper's form. For the gap it is multiplied by each network's own norm, which is "
        "smaller than the paper's constant for a whole class of networks. Each network has its own bound, so a band "
        "that reaches a dashed line does not mean that a bound failed."
    )
    if any(point.interval is None for each in series for point in each.gaps):
        caption += f" An interval needs {FEWEST_PATHS} paths."
    if len(pages) > MOST_PAGES:
        caption += f" Only the first {MOST_PAGES} of {len(pages)} sets of curves are drawn; the tables have all."
    parts: list[Part] = [Figures(against_n, caption)]
    if against_t:
        parts.append(Figures(against_t, _time_caption(futures)))
    return parts


def _in_pages(series: Sequence[Series]) -> list[Sequence[Series]]:
    """As few sets as will do, of nearly equal size."""
    size = math.ceil(len(series) / math.ceil(len(series) / MOST_SERIES))
    return [series[start : start + size] for start in range(0, len(series), size)]


def _time_caption(futures: Sequence[str]) -> str:
    caption = (
        "The same lines against t. Each network's future risk is divided by its training risk, so 1 means no gap. A "
        "bound on the future risk is the training risk plus the bound on the gap."
    )
    if "conditional" in futures:
        caption += (
            " The conditional future is given the whole path, so it starts from the path's last state, and the paper's "
            "κᵗ becomes κ to the power t − N. Until that state is forgotten, it raises the risk on some paths and "
            "lowers it on others. That widens the gap, and pulls the risk's geometric mean below its plain mean."
        )
    if "marginal" in futures:
        caption += " The marginal future is given only the start, which by t ≥ N has usually been forgotten."
    return caption


ANALYSIS = Analysis(answer, "a network that did not diverge")
