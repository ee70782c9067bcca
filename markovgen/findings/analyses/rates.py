"""The exponents of the distance and of the gap in N, beside the predicted ones."""

from markovgen.findings import plots
from markovgen.findings.answer import AGREES, DISAGREES, INCONCLUSIVE, MOSTLY, Analysis, Answer, table
from markovgen.findings.exponents import FASTER, SLOWER, Exponent, distance_exponents, exponent_table, gap_exponents
from markovgen.findings.pool import Pool
from markovgen.findings.words import listing, naming, noisy_gap_findings, part_of, span
from markovgen.pages.numbers import number
from markovgen.pages.parts import Badge, Figures, Panel, Part, Table, Value, shown
from markovgen.runs.checks.paths import ALLOWANCE, MIN_EFFECTIVE_LENGTH
from markovgen.statistics.shares import FAMILY_LEVEL

PREDICTED = (
    "A path's mean distance from the law falls at least as fast as N to the power −min(s/d, 1/2), where d counts the "
    "inputs and s is the order of smoothness. A network's gap is at most the norm of its loss times that distance."
)
NEEDS = f"four paths at two lengths with N(1 − κ) ≥ {MIN_EFFECTIVE_LENGTH}"
METHOD = (
    f"Fitted where N(1 − κ) ≥ {MIN_EFFECTIVE_LENGTH}, with 95% intervals. An exponent is called slower or faster if "
    f"it is more than {ALLOWANCE} from the prediction, by a test at level {FAMILY_LEVEL} after Holm's correction."
)


def answer(pool: Pool) -> Answer | None:
    distances = distance_exponents(pool)
    gaps = gap_exponents(pool, over_norm=False)
    over_norm = gap_exponents(pool, over_norm=True)
    if not (distances or gaps):
        return None
    findings = []
    parts: list[Part] = [_figures(distances, gaps, over_norm)]
    if distances:
        findings += distance_findings(distances)
        parts.append(_distance_table(distances))
    fitted = {each.setup.paths_key for each in (*distances, *gaps)}
    unfitted = [setup.label for setup in pool.setups if setup.paths_key not in fitted]
    if unfitted:
        findings.append(f"Not fitted, since a fit needs {NEEDS}: {listing(unfitted)}.")
    if gaps:
        findings += _gap_findings(gaps, over_norm)
        findings += noisy_gap_findings(pool.stationary)
        parts.append(_gap_table(gaps, over_norm))
    if distances:
        verdict, headline = conclusion(distances)
    else:
        verdict = INCONCLUSIVE
        headline = f"The gap's exponent in N is {span(each.measured.value for each in gaps)}."
    return Answer("Rates in N", PREDICTED, verdict, headline, findings, parts)


def conclusion(exponents: list[Exponent]) -> tuple[Badge, str]:
    """The theory speaks for no control, so controls decide only if there is nothing else."""
    tested = _without_controls(exponents) or exponents
    theory = "claimed" if tested[0].setup.control else "predicted"
    whose = " outside the controls" if len(tested) < len(exponents) else ""
    slower = sum(each.verdict == SLOWER for each in tested)
    if slower:
        share = part_of(slower, len(tested), "fit")
        return DISAGREES, f"The distance falls with N more slowly than {theory} in {share}{whose}."
    settled = sum(each.verdict != INCONCLUSIVE for each in tested)
    if not settled:
        return INCONCLUSIVE, f"The data cannot tell whether the distance falls with N as fast as {theory}."
    sentence = f"The distance falls with N as fast as {theory} in {part_of(settled, len(tested), 'fit')}{whose}"
    if settled == len(tested):
        return AGREES, f"{sentence}."
    verdict = MOSTLY if 2 * settled > len(tested) else INCONCLUSIVE
    return verdict, f"{sentence}; for the rest, the data cannot tell."


def distance_findings(exponents: list[Exponent]) -> list[str]:
    valid = sorted(_without_controls(exponents), key=lambda each: each.measured.value - each.predicted)
    findings = []
    if len(valid) == 1:
        findings.append(f"The distance's exponent in N is {_beside_the_prediction(valid[0])}.")
    elif valid:
        median = valid[(len(valid) - 1) // 2]
        slowest = valid[-1]
        findings.append(
            f"In the median fit ({median.label}), the distance's exponent in N is {_beside_the_prediction(median)}. "
            f"In the fit that is slowest beside its prediction ({slowest.label}), it is "
            f"{_beside_the_prediction(slowest)}."
        )
        words = {SLOWER: "Slower than predicted", FASTER: "Faster than predicted", INCONCLUSIVE: "Not resolved"}
        for verdict, opening in words.items():
            labels = [each.label for each in valid if each.verdict == verdict]
            if labels:
                findings.append(f"{opening}: {listing(labels)}.")
    controls = [each for each in exponents if each.setup.control]
    if controls:
        slower = [f"{each.label} at {shown(each.measured)}" for each in controls if each.verdict == SLOWER]
        share = part_of(len(slower), len(controls), "control")
        findings.append(naming(f"The distance falls more slowly than claimed for {share}", slower))
    return findings


def _without_controls(exponents: list[Exponent]) -> list[Exponent]:
    return [each for each in exponents if not each.setup.control]


def _beside_the_prediction(exponent: Exponent) -> str:
    whose = " for the upper end of its bracket" if exponent.bracketed else ""
    return f"{shown(exponent.measured)}{whose}, against a predicted {number(exponent.predicted)}"


def _distance_table(exponents: list[Exponent]) -> Table:
    what = "the mean distance"
    if any(each.bracketed for each in exponents):
        what += ", or of the upper end of its bracket"
    return exponent_table("distance-exponents", exponents, f"The exponent of {what}. {METHOD}")


def _gap_findings(gaps: list[Exponent], over_norm: list[Exponent]) -> list[str]:
    if _without_controls(gaps):
        gaps = _without_controls(gaps)
        over_norm = _without_controls(over_norm)
    on_the_gap = f"The gap's exponent in N is {_one_or_a_range(gaps)}."
    if not over_norm:
        return [on_the_gap]
    inside = sum(each.measured.low <= each.predicted <= each.measured.high for each in over_norm)
    findings = [
        f"{on_the_gap} For the gap divided by the loss's norm it is {_one_or_a_range(over_norm)}, and the 95% interval "
        f"contains the bound's exponent in {part_of(inside, len(over_norm), 'fit')}."
    ]
    for verdict, words in ((SLOWER, "more slowly"), (FASTER, "faster")):
        labels = [each.label for each in over_norm if each.verdict == verdict]
        if labels:
            findings.append(f"The gap divided by the norm falls {words} than the bound for {listing(labels)}.")
    return findings


def _one_or_a_range(exponents: list[Exponent]) -> str:
    if len(exponents) == 1:
        return shown(exponents[0].measured)
    return span(each.measured.value for each in exponents)


def _gap_table(gaps: list[Exponent], over_norm: list[Exponent]) -> Table:
    divided = {each.label: each.measured for each in over_norm}
    rows: list[list[Value]] = [
        [each.label, each.lengths, each.averages.paths, each.predicted, each.measured, divided.get(each.label)]
        for each in gaps
    ]
    caption = (
        "The exponents of the geometric means of the gap and of gap / norm. A shorter path is the start of a longer "
        "one, so the 95% intervals come from leaving out one whole path at a time. The theory bounds only a gap's "
        "size: a gap that falls slowly but stays below its bound does not refute it."
    )
    columns = ("setup", "N", "paths", "predicted", "gap", "gap / norm")
    return table("gap-exponents", columns, rows, caption)


def _figures(distances: list[Exponent], gaps: list[Exponent], over_norm: list[Exponent]) -> Figures:
    def forest(name: str, exponents: list[Exponent], title: str, reference: str) -> Panel:
        marks = [each.mark() for each in exponents]
        return plots.forest(name, marks, title=title, xlabel="exponent in N", reference=reference)

    panels = []
    if distances:
        panels.append(forest("distance-exponents", distances, "The distance's exponent", "predicted"))
    if gaps:
        title = "The exponent of gap / norm" if over_norm else "The exponent of the gap"
        panels.append(forest("gap-exponents", over_norm or gaps, title, "the bound's rate"))
    return Figures(panels)


ANALYSIS = Analysis(answer, NEEDS, followed_by=("theorem",))
