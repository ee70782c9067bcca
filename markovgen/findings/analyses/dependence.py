"""How the constant in front of the rate grows as κ nears 1."""

import numpy as np

from markovgen.findings import plots
from markovgen.findings.answer import AGREES, DISAGREES, INCONCLUSIVE, LOOSE, Analysis, Answer, entry, interval, table
from markovgen.findings.exponents import surely_above, surely_below
from markovgen.findings.growth import SLOW, Growth, growths
from markovgen.findings.pool import Pool
from markovgen.findings.words import listing, noisy_gap_findings, part_of, span
from markovgen.pages.numbers import number
from markovgen.pages.parts import Badge, Figures, Part, Table, Value, shown
from markovgen.runs.checks.paths import ALLOWANCE
from markovgen.statistics.shares import FAMILY_LEVEL

NEAR = 0.15  # an exponent within this of 1/2, or of the paper's, is "like" it
ROOT = Badge("like the square root", "good")
PAPER = Badge("as the paper says", "good")
BELOW = Badge("below the paper's", "good")
ABOVE = Badge("above the paper's", "bad")
PREDICTED = (
    "A path's mean distance from the law is about C/√N, where the constant C grows as κ nears 1 and the chain "
    "forgets more slowly. In the paper's bound C grows like 1/(1 − κ), which is an exponent of 1. If a path were worth "
    "N(1 − κ)/(1 + κ) independent points, C would grow like the square root of that, an exponent of 1/2. This is for "
    "d ≤ 2s. For d > 2s the distance falls like N to the power −s/d, and both give an exponent of s/d."
)


def answer(pool: Pool) -> Answer | None:
    fits = growths(pool)
    if not fits:
        return None
    verdicts = _verdicts(fits)
    findings = [_on_the_distance(fits)]
    of_bounds = [each.bound_exponent for each in fits if np.isfinite(each.bound_exponent)]
    if of_bounds:
        findings.append(f"For our bound on the distance, the exponent is {span(of_bounds)}.")
    of_gaps = [each.gap.upper.value for each in fits if each.gap]
    if of_gaps:
        findings.append(
            f"For a network's gap divided by its loss's norm, it is {span(of_gaps)}. The theory only bounds that "
            "ratio from above, and predicts no exponent for it."
        )
        findings += noisy_gap_findings(pool.stationary)
    for verdict in (ABOVE, INCONCLUSIVE):
        labels = [each.label for each, own in zip(fits, verdicts, strict=True) if own == verdict]
        if labels:
            findings.append(f"{verdict.text.capitalize()}: {listing(labels)}.")
    parts: list[Part] = [_figures(fits), _exponent_table(fits, verdicts), _constant_table(fits)]
    overall, headline = _conclusion(verdicts)
    return Answer("Dependence", PREDICTED, overall, headline, findings, parts)


def _on_the_distance(fits: list[Growth]) -> str:
    worst = max(fits, key=lambda each: each.fit.upper.value - each.paper)
    comparison = f"{shown(interval(worst.fit.upper))} for {worst.label}, where the paper's bound has {worst.paper:.3g}"
    opening = "The mean distance grows like 1/(1 − κ) to the power"
    if len(fits) == 1:
        return f"{opening} {comparison}."
    exponents = span(each.fit.upper.value for each in fits)
    return f"{opening} {exponents}. Beside the paper's exponent, the highest is {comparison}."


def _conclusion(verdicts: list[Badge]) -> tuple[Badge, str]:
    def share(verdict: Badge) -> str:
        return part_of(verdicts.count(verdict), len(verdicts), "fit")

    opening = "As κ nears 1, the distance from the law grows"
    if ABOVE in verdicts:
        return DISAGREES, f"{opening} faster than the paper's bound allows, in {share(ABOVE)}."
    ways = {
        ROOT: "like the square root of 1/(1 − κ), which is slower than the paper's bound,",
        BELOW: "more slowly than the paper's bound",
        PAPER: "as fast as the paper's bound",
    }
    clauses = [f"{words} in {share(verdict)}" for verdict, words in ways.items() if verdict in verdicts]
    if not clauses:
        return INCONCLUSIVE, "The data cannot tell how fast the distance from the law grows as κ nears 1."
    headline = f"{opening} {'; and '.join(clauses)}."
    if INCONCLUSIVE in verdicts:
        return INCONCLUSIVE, headline
    overall = AGREES if PAPER in verdicts else LOOSE
    return overall, headline


def _verdicts(fits: list[Growth]) -> list[Badge]:
    slopes = [each.fit for each in fits]
    above = surely_above(slopes, [each.paper + ALLOWANCE for each in fits])
    below = surely_below(slopes, [each.paper - ALLOWANCE for each in fits])
    return [_verdict(*each) for each in zip(fits, above, below, strict=True)]


def _verdict(growth: Growth, is_above: bool, is_below: bool) -> Badge:
    def like(exponent: float) -> bool:
        return all(abs(end - exponent) <= NEAR for end in growth.fit.allowed)

    if is_below:
        return ROOT if like(0.5) else BELOW
    if is_above:
        return ABOVE
    return PAPER if like(growth.paper) else INCONCLUSIVE


def _figures(fits: list[Growth]) -> Figures:
    curves = [
        plots.Line(each.label, 1 / (1 - each.kappa), [constant.value for constant in each.constants], each.bounds)
        for each in fits
    ]
    memory = np.array([1, max(1 / (1 - each.kappa[-1]) for each in fits)])
    below_the_curves = 0.7 * min(each.constants[0].value * np.sqrt(1 - each.kappa[0]) for each in fits)
    constants = plots.lines(
        "constant-against-kappa",
        curves,
        title="The constant C, and its bound",
        xlabel="1 / (1 − κ)",
        ylabel="mean distance / rate in N",
        guides=[
            plots.Guide("slope 1", memory, below_the_curves * memory, "-."),
            plots.Guide("slope 1/2", memory, below_the_curves * memory**0.5),
        ],
    )
    exponents = plots.forest(
        "growth-exponents",
        [plots.Mark(each.label, interval(each.fit.upper), each.paper) for each in fits],
        title="The exponent of C",
        xlabel="exponent in 1 / (1 − κ)",
        reference="the paper's bound",
    )
    caption = (
        "Solid lines are measured means. Dashed lines are our bound on the distance's 1 − δ quantile, divided by the "
        "same rate."
    )
    return Figures([constants, exponents], caption)


def _exponent_table(fits: list[Growth], verdicts: list[Badge]) -> Table:
    rows: list[list[Value]] = [
        [
            each.label,
            f"{number(each.fitted_kappa[0])} to {number(each.fitted_kappa[-1])}",
            each.paper,
            interval(each.fit.upper),
            entry(each.bound_exponent),
            interval(each.gap.upper) if each.gap else None,
            verdict,
        ]
        for each, verdict in zip(fits, verdicts, strict=True)
    ]
    caption = (
        f"Exponents in 1/(1 − κ), fitted where κ ≥ {SLOW}. The 95% intervals allow for the noise that all values of "
        f"κ share. An exponent is called like another if its whole interval is within {NEAR} of it. It is called above "
        f"or below the paper's by a test at level {FAMILY_LEVEL}, after Holm's correction."
    )
    columns = ("process", "κ", "paper", "distance", "our bound", "gap / norm", "verdict")
    return table("growth-exponents", columns, rows, caption)


def _constant_table(fits: list[Growth]) -> Table:
    rows: list[list[Value]] = []
    for each in fits:
        for kappa, n, constant, bound in zip(each.kappa, each.n, each.constants, each.bounds, strict=True):
            rows.append([each.label, float(kappa), int(n), constant, entry(bound)])
    caption = "The constant C at each κ, with its 95% interval, and the same constant for our bound."
    return table("constants", ("process", "κ", "N", "constant", "our bound's"), rows, caption)


ANALYSIS = Analysis(answer, f"one process at two or more values of κ ≥ {SLOW}, with long enough paths")
