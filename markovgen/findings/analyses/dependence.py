"""How the constant in front of the rate grows as κ nears 1."""

import numpy as np

from markovgen.findings import plots
from markovgen.findings.answer import (
    AGREES,
    DISAGREES,
    INCONCLUSIVE,
    LOOSE,
    Analysis,
    Answer,
    entry,
    interval,
    listing,
    part_of,
    quote,
    span,
    table,
)
from markovgen.findings.evidence import Evidence
from markovgen.findings.growth import SLOW, Growth, growths
from markovgen.pages.numbers import number
from markovgen.pages.parts import Badge, Figures, Interval, Part, Table, Value
from markovgen.runs.checks.paths import ALLOWANCE
from markovgen.statistics.shares import FAMILY_LEVEL, rejected

NEAR = 0.15  # an exponent within this of 1/2, or of the paper's, is "like" it
ROOT, PAPER = Badge("like the square root", "good"), Badge("as the paper says", "good")
BELOW, ABOVE = Badge("below the paper's", "good"), Badge("above the paper's", "bad")
PREDICTED = (
    "Write the mean distance as a constant times its rate in N. For d ≤ 2s the paper's bound has a constant of order "
    "1/(1 − κ): an exponent of 1. An effective sample size of N(1 − κ)/(1 + κ) would give its square root: an exponent "
    "of 1/2. For d > 2s both give s/d."
)


def answer(evidence: Evidence) -> Answer | None:
    if not (found := growths(evidence)):
        return None
    verdicts = _verdicts(found)
    worst = max(found, key=lambda each: each.fit.upper.value - each.paper)
    measured = f"{span(each.fit.upper.value for each in found)}, and at worst " * (len(found) > 1)
    findings = [
        f"The constant's exponent in 1/(1 − κ) is {measured}{quote(worst.fit.upper)} ({worst.label}), where the "
        f"paper's bound has {worst.paper:.3g}."
    ]
    if bounds := [each.bound_exponent for each in found if np.isfinite(each.bound_exponent)]:
        findings.append(f"The explicit bound's own constant has an exponent of {span(bounds)}.")
    if gaps := [each.gap.upper.value for each in found if each.gap]:
        findings.append(f"For gap / norm it is {span(gaps)}: the theory bounds that ratio's size, not its slope.")
    for verdict in (ABOVE, INCONCLUSIVE):
        if labels := [each.label for each, own in zip(found, verdicts, strict=True) if own == verdict]:
            findings.append(f"{verdict.text.capitalize()}: {listing(labels)}.")
    blocks: list[Part] = [_figures(found), *_tables(found, verdicts)]
    return Answer("Dependence", PREDICTED, *_conclusion(verdicts), findings, blocks)


def _conclusion(verdicts: list[Badge]) -> tuple[Badge, str]:
    def share(verdict: Badge) -> str:
        return part_of(verdicts.count(verdict), len(verdicts), "fit")

    if ABOVE in verdicts:
        return DISAGREES, f"The distance's constant grows with κ faster than the paper allows in {share(ABOVE)}."
    ways = {
        ROOT: "like the square root of 1/(1 − κ), more slowly than the paper's bound,",
        BELOW: "more slowly than the paper's bound",
        PAPER: "as fast as the paper's bound",
    }
    if not (parts := [f"{words} in {share(verdict)}" for verdict, words in ways.items() if verdict in verdicts]):
        return INCONCLUSIVE, "The data cannot tell how the distance's constant grows with κ."
    overall = INCONCLUSIVE if INCONCLUSIVE in verdicts else AGREES if PAPER in verdicts else LOOSE
    return overall, f"The distance's constant grows {'; and '.join(parts)}."


def _verdicts(found: list[Growth]) -> list[Badge]:
    above = rejected([e.fit.least.p_above(e.paper + ALLOWANCE) if e.fit.least else 1.0 for e in found])
    below = rejected([e.fit.greatest.p_below(e.paper - ALLOWANCE) if e.fit.greatest else 1.0 for e in found])

    def verdict(each: Growth, is_above: bool, is_below: bool) -> Badge:
        def like(exponent: float) -> bool:
            return all(abs(end - exponent) <= NEAR for end in each.fit.allowed)

        if is_below:
            return ROOT if like(0.5) else BELOW
        return ABOVE if is_above else PAPER if like(each.paper) else INCONCLUSIVE

    return [verdict(*each) for each in zip(found, above, below, strict=True)]


def _figures(found: list[Growth]) -> Figures:
    curves = [plots.Line(e.label, 1 / (1 - e.kappa), [each.value for each in e.constants], e.bounds) for e in found]
    memory = np.array([1, max(1 / (1 - each.kappa[-1]) for each in found)])
    lowest = min(each.constants[0].value * np.sqrt(1 - each.kappa[0]) for each in found)
    guides = (
        plots.Guide("slope 1", memory, 0.7 * lowest * memory, "-."),
        plots.Guide("slope 1/2", memory, 0.7 * lowest * memory**0.5),
    )
    marks = [plots.Mark(e.label, Interval(e.fit.upper.value, *e.fit.upper.interval), e.paper) for e in found]
    panels = (
        plots.lines(
            "constant-against-kappa",
            curves,
            "The constant, and its bound",
            "1 / (1 − κ)",
            "mean distance / rate in N",
            guides,
        ),
        plots.forest(
            "growth-exponents", marks, "The constant's exponent", "exponent in 1 / (1 − κ)", "the paper's bound"
        ),
    )
    return Figures(
        panels, "Solid lines are measured means. Dashed lines are the explicit bound at level 1 − δ, on the same scale."
    )


def _tables(found: list[Growth], verdicts: list[Badge]) -> list[Table]:
    fits: list[list[Value]] = [
        [
            *(e.label, f"{number(e.slow[0])} to {number(e.slow[-1])}", e.paper, interval(e.fit.upper)),
            *(entry(e.bound_exponent), interval(e.gap.upper) if e.gap else None, verdict),
        ]
        for e, verdict in zip(found, verdicts, strict=True)
    ]
    caption = (
        f"Exponents in 1/(1 − κ), fitted from κ = {SLOW} on, with 95% intervals that allow for the noise that all "
        f"values of κ share. Like means that the interval is within {NEAR}. Above and below are at level "
        f"{FAMILY_LEVEL}, after Holm's correction."
    )
    points: list[list[Value]] = [
        [each.label, float(kappa), int(n), constant, entry(bound)]
        for each in found
        for kappa, n, constant, bound in zip(each.kappa, each.n, each.constants, each.bounds, strict=True)
    ]
    return [
        table(
            "growth-exponents",
            ("process", "κ", "paper", "distance", "explicit bound", "gap / norm", "verdict"),
            fits,
            caption,
        ),
        table(
            "constants",
            ("process", "κ", "N", "constant", "of the bound"),
            points,
            "The constant at each κ, with its 95% interval.",
        ),
    ]


ANALYSIS = Analysis(answer, f"one process at two or more values of κ ≥ {SLOW}, with long enough paths")
