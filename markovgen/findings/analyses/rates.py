"""The exponents of the distance and of the gap in N, beside the predicted ones."""

import numpy as np

from markovgen.findings import plots
from markovgen.findings.answer import (
    AGREES,
    DISAGREES,
    INCONCLUSIVE,
    MOSTLY,
    Analysis,
    Answer,
    listing,
    part_of,
    span,
    table,
)
from markovgen.findings.evidence import Evidence
from markovgen.findings.exponents import COLUMNS, FASTER, SLOWER, Exponent, distance_exponents, gap_exponents
from markovgen.pages.numbers import number
from markovgen.pages.parts import Badge, Figures, Panel, Part, shown
from markovgen.runs.checks.paths import ALLOWANCE, MIN_EFFECTIVE_LENGTH
from markovgen.statistics.shares import FAMILY_LEVEL

PREDICTED = (
    "A path's mean distance from the law falls at least as fast as N to the power −min(s/d, 1/2), where d counts the "
    "inputs. A network's gap is at most its loss's norm times that distance."
)
NEEDS = f"four paths at two lengths with N(1 − κ) ≥ {MIN_EFFECTIVE_LENGTH}"
METHOD = (
    f"Fitted where N(1 − κ) ≥ {MIN_EFFECTIVE_LENGTH}, with 95% intervals. Slower and faster mean by more than "
    f"{ALLOWANCE}, at level {FAMILY_LEVEL} after Holm's correction."
)


def answer(evidence: Evidence) -> Answer | None:
    distances, scaled = distance_exponents(evidence), gap_exponents(evidence, over_norm=True)
    gaps = gap_exponents(evidence, over_norm=False)
    if not (distances or gaps):
        return None
    findings, blocks = [], list[Part]()
    if distances:
        findings += distance_findings(distances)
        blocks += distance_blocks(distances)
    fitted = {each.setup.paths_key for each in (*distances, *gaps)}
    if unfitted := [setup.label for setup in evidence.setups if setup.paths_key not in fitted]:
        findings.append(f"Not fitted, for want of {NEEDS}: {listing(unfitted)}.")
    if gaps:
        findings += _gap_findings(gaps, scaled)
        blocks += _gap_blocks(gaps, scaled)
    if distances:
        verdict, headline = conclusion(distances)
    else:
        verdict, headline = INCONCLUSIVE, f"The gap's exponent in N is {span(e.measured.value for e in gaps)}."
    return Answer("Rates in N", PREDICTED, verdict, headline, findings, blocks)


def conclusion(found: list[Exponent]) -> tuple[Badge, str]:
    """The theory speaks for no control, so controls decide only if there is nothing else."""
    tested = [each for each in found if not each.setup.control] or found
    theory = "claimed" if tested[0].setup.control else "predicted"

    def share(some: list[Exponent]) -> str:
        return part_of(len(some), len(tested), "fit") + " outside the controls" * (len(tested) < len(found))

    if slower := [each for each in tested if each.verdict == SLOWER]:
        return DISAGREES, f"The distance falls with N more slowly than {theory} in {share(slower)}."
    if not (settled := [each for each in tested if each.verdict != INCONCLUSIVE]):
        return INCONCLUSIVE, f"The data cannot tell whether the distance falls with N as fast as {theory}."
    verdict = AGREES if len(settled) == len(tested) else MOSTLY if 2 * len(settled) > len(tested) else INCONCLUSIVE
    rest = f"; the other {len(tested) - len(settled)} cannot tell".replace("other 1 ", "other ") * (verdict != AGREES)
    return verdict, f"The distance falls with N as fast as {theory} in {share(settled)}{rest}."


def distance_findings(found: list[Exponent]) -> list[str]:
    def stated(each: Exponent) -> str:
        end = " for the bracket's upper end" * each.bracketed
        return f"{shown(each.measured)}{end}, against a predicted {number(each.predicted)}"

    findings = []
    ordered = sorted((e for e in found if not e.setup.control), key=lambda e: e.measured.value - e.predicted)
    if len(ordered) == 1:
        findings.append(f"The distance's exponent is {stated(ordered[0])}.")
    elif ordered:
        typical, worst = ordered[(len(ordered) - 1) // 2], ordered[-1]
        findings.append(
            f"The distance's exponent is typically {stated(typical)} ({typical.label}). "
            f"At worst it is {stated(worst)} ({worst.label})."
        )
    for verdict, words in ((SLOWER, "Slower than predicted"), (FASTER, "Faster"), (INCONCLUSIVE, "Not resolved")):
        if labels := [each.label for each in ordered if each.verdict == verdict and len(ordered) > 1]:
            findings.append(f"{words}: {listing(labels)}.")
    if controls := [each for each in found if each.setup.control]:
        slower = [f"{each.label} at {shown(each.measured)}" for each in controls if each.verdict == SLOWER]
        share = part_of(len(slower), len(controls), "control")
        findings.append(
            f"The distance is slower than claimed for {share}" + f": {listing(slower)}" * bool(slower) + "."
        )
    return findings


def distance_blocks(found: list[Exponent]) -> list[Part]:
    end = "'s upper end" * any(each.bracketed for each in found)
    marks = [each.mark() for each in found]
    panels = [
        _curves("distance-against-n", found, "The distance from the law", f"mean of d_s{end}"),
        plots.forest("distance-exponents", marks, "The distance's exponent", "exponent in N", "predicted"),
    ]
    caption = f"The exponent of the mean distance{end}. {METHOD}"
    return [Figures(panels), table("distance-exponents", COLUMNS, [each.entries() for each in found], caption)]


def _gap_findings(gaps: list[Exponent], scaled: list[Exponent]) -> list[str]:
    if 0 < sum(each.setup.control for each in gaps) < len(gaps):
        gaps, scaled = ([each for each in found if not each.setup.control] for found in (gaps, scaled))

    def stated(found: list[Exponent]) -> str:
        return shown(found[0].measured) if len(found) == 1 else span(each.measured.value for each in found)

    findings = [f"The gap's own exponent is {stated(gaps)}."]
    if scaled:
        inside = sum(each.measured.low <= each.predicted <= each.measured.high for each in scaled)
        findings[0] += (
            f" Divided by the loss's norm it is {stated(scaled)}, and the interval holds "
            f"the predicted exponent in {part_of(inside, len(scaled), 'fit')}."
        )
        for verdict, words in ((SLOWER, "more slowly"), (FASTER, "faster")):
            if labels := [each.label for each in scaled if each.verdict == verdict]:
                findings.append(f"Gap / norm falls {words} than the bound's rate for {listing(labels)}.")
    return findings


def _gap_blocks(gaps: list[Exponent], scaled: list[Exponent]) -> list[Part]:
    over_norm = {each.label: each.measured for each in scaled}
    what, marks = "gap / norm" if scaled else "the gap", [each.mark() for each in scaled or gaps]
    panels = [
        _curves("gap-against-n", gaps, "The networks' gap", "geometric mean"),
        plots.forest("gap-exponents", marks, f"The exponent of {what}", "exponent in N", "the bound's rate"),
    ]
    rows = [[*each.entries()[:5], over_norm.get(each.label)] for each in gaps]
    caption = (
        "The exponents of the geometric means of the gap and of gap / norm. The 95% intervals leave out one "
        "whole path at a time, since a shorter path is the start of a longer one. The theory bounds a gap's size, so a "
        "slower slope below the bound does not refute it."
    )
    return [Figures(panels), table("gap-exponents", [*COLUMNS[:4], "gap", "gap / norm"], rows, caption)]


def _curves(name: str, found: list[Exponent], title: str, ylabel: str) -> Panel:
    curves = [plots.Line(each.label, each.n, np.exp(each.averages.upper), style=each.setup.index) for each in found]
    n = np.array([min(each.n[0] for each in found), max(each.n[-1] for each in found)])
    levels = np.array([np.exp(each.averages.upper[0]) * np.sqrt(each.n[0]) for each in found])
    guide = plots.Guide("slope −1/2", n, 0.7 * levels[levels >= np.median(levels) / 100].min() / np.sqrt(n))
    return plots.lines(name, curves, title, plots.LENGTH, ylabel, [guide])


ANALYSIS = Analysis(answer, NEEDS)
