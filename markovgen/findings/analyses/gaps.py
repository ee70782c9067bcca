"""How large the gaps and their bounds are: the worst scenario beside the typical one."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from markovgen.common.text import count
from markovgen.findings import plots
from markovgen.findings.answer import INFORMATIVE, NO_BOUND, VACUOUS, Analysis, Answer, entry, table
from markovgen.findings.pool import Pool
from markovgen.findings.setups import SCENARIO
from markovgen.findings.words import has_noisy_gap, in_prose, kinds, noisy_gap_findings, part_of
from markovgen.pages.numbers import number
from markovgen.pages.parts import Badge, Figures, Part, Table, Value
from markovgen.runs.page.summary import NOISY_SHARE

PREDICTED = (
    "The gap is the difference between a network's future risk and its training risk. For one network in one scenario, "
    "it is at most that network's own bound with probability 1 − δ. The theory does not say how close the bound is. "
    "A bound that reaches the whole range of the loss says nothing, and is called vacuous."
)
MEASURES = {
    "empirical_risk": "training risk",
    "gap": "gap",
    "relative_gap": "gap / training risk",
    "bound": "bound on the gap",
    "paper_gap": "paper's form",
    "relative_bound": "gap bound / training risk",
    "slack": "gap bound / gap",
    "risk_bound": "bound on the future risk",
    "held_out_bound": "held-out bound",
    "log10_class_bound": "log10 of the class bound",
}
PER_SCENARIO = ("empirical_risk", "gap", "bound", "paper_gap", "slack", "risk_bound", "held_out_bound")


@dataclass(frozen=True)
class Extremes:
    """Of one measure. A scenario's value is the median over its networks."""

    typical: float  # the median over scenarios
    worst: float
    worst_place: str
    worst_network: float


def answer(pool: Pool) -> Answer | None:
    rows = _with_ratios(pool.rows.dropna(subset="gap"))
    if rows.empty:
        return None
    grouped = rows.groupby(["setup", *SCENARIO])
    medians = grouped[list(MEASURES)].median()
    medians = medians.assign(networks=grouped.size(), vacuous=grouped["vacuous"].sum(), noisy=grouped["noisy"].sum())
    extremes = {name: _extremes(pool, medians[name], rows[name]) for name in MEASURES if medians[name].notna().any()}

    def compare(name: str, subject: str, other: str, as_size: Callable[[float], str]) -> list[str]:
        if name not in extremes:
            return []
        each = extremes[name]
        sentence = f"For the median network, {subject} is {as_size(each.typical)} {other}"
        if len(medians) > 1:
            sentence += f" in the typical scenario, and {as_size(each.worst)} it in the worst ({each.worst_place})"
        return [f"{sentence}."]

    findings = [
        *compare("relative_gap", "the gap", "the training risk", _share_or_times),
        *noisy_gap_findings(rows),
        *compare("relative_bound", "the bound on the gap", "the training risk", _share_or_times),
        *compare("slack", "the bound", "the gap", _times),
    ]
    bounded = rows.dropna(subset="bound")
    if bounded.empty:
        verdict = NO_BOUND
        headline = findings[0] if findings else "The gaps have no bound."
    else:
        findings.append(
            f"The norms are {kinds(bounded['norm_kind'])}, and the bounds are {kinds(bounded['bound_kind'])}."
        )
        verdict, headline = _conclusion(bounded)
    parts = [*_figures(pool, medians), _extremes_table(extremes, len(medians)), _scenario_table(pool, medians)]
    return Answer("Gaps and their bounds", PREDICTED, verdict, headline, findings, parts)


def _with_ratios(rows: pd.DataFrame) -> pd.DataFrame:
    risk = rows["empirical_risk"].where(rows["empirical_risk"] > 0)
    return rows.assign(
        relative_gap=rows["gap"] / risk,
        paper_gap=rows["norm"] * rows["paper_form"],
        relative_bound=rows["bound"] / risk,
        slack=rows["bound"] / rows["gap"].where(rows["gap"] > 0),
        vacuous=rows["vacuous"].eq(True),
        noisy=has_noisy_gap(rows),
    )


def _extremes(pool: Pool, of_scenarios: pd.Series, of_networks: pd.Series) -> Extremes:
    return Extremes(
        typical=float(of_scenarios.median()),
        worst=float(of_scenarios.max()),
        worst_place=pool.place(*of_scenarios.idxmax()),
        worst_network=float(of_networks.max()),
    )


def _conclusion(bounded: pd.DataFrame) -> tuple[Badge, str]:
    vacuous = int(bounded["vacuous"].sum())
    if 2 * vacuous >= len(bounded):
        return VACUOUS, f"The bound on the gap is vacuous in {part_of(vacuous, len(bounded), 'row')}."
    share = part_of(len(bounded) - vacuous, len(bounded), "row")
    headline = f"The bound on the gap is below the range of the loss, and so is not vacuous, in {share}."
    return INFORMATIVE, headline


def _times(ratio: float) -> str:
    return f"{in_prose(ratio)} times"


def _share_or_times(ratio: float) -> str:
    return f"{number(100 * ratio)}% of" if ratio < 2 else _times(ratio)


def _extremes_table(extremes: dict[str, Extremes], scenarios: int) -> Table:
    rows: list[list[Value]] = [
        [MEASURES[name], each.typical, each.worst, each.worst_place, each.worst_network]
        for name, each in extremes.items()
    ]
    columns = ("measure", "typical scenario", "worst scenario", "which is", "worst network")
    caption = (
        "A scenario's figure is the median over its networks, and the typical figure is the median of "
        f"{count(scenarios, 'scenario')}. A median of bounds is no guarantee for any one network."
    )
    if "log10_class_bound" in extremes:
        caption += " The class bound holds at once for all networks whose weights are no larger."
    return table("typical-and-worst", columns, rows, caption)


def _scenario_table(pool: Pool, medians: pd.DataFrame) -> Table:
    any_bound = medians["bound"].notna().any()
    any_noise = medians["noisy"].any()
    rows: list[list[Value]] = [
        [
            pool.place(*where),
            int(values["networks"]),
            *map(entry, values[list(PER_SCENARIO)]),
            int(values["vacuous"]) if any_bound else None,
            int(values["noisy"]) if any_noise else None,
        ]
        for where, values in medians.iterrows()
    ]
    columns = ("scenario", "networks", *(MEASURES[name] for name in PER_SCENARIO), "vacuous", "noisy")
    caption = "Medians over each scenario's networks."
    if medians["paper_gap"].notna().any():
        caption += " The paper's form is multiplied by each network's norm, and is no bound, as it lacks its constant."
    if medians["held_out_bound"].notna().any():
        caption += " The held-out bound is on the stationary risk, and uses the states after the training path."
    if any_bound:
        caption += " Vacuous counts the networks whose bound on the gap is."
    if any_noise:
        caption += f" Noisy counts those whose future risk has an error of over {NOISY_SHARE:.0%} of the gap."
    return table("gaps", columns, rows, caption)


def _figures(pool: Pool, medians: pd.DataFrame) -> list[Part]:
    titles = {
        "relative_gap": "The gap over the training risk",
        "relative_bound": "The gap's bound over the training risk",
    }
    panels = []
    for name, title in titles.items():
        curves = [
            plots.Line(pool.place(index, None, t, s, future), along_n["n"], along_n[name], style=index)
            for (index, t, s, future), along_n in medians.reset_index().groupby(["setup", "t", "s", "future"])
            if len(along_n) > 1
        ]
        if any(np.isfinite(plots.positive(curve.y)).any() for curve in curves):
            ylabel = f"median {MEASURES[name]}"
            panels.append(plots.lines(name.replace("_", "-"), curves, title=title, xlabel=plots.LENGTH, ylabel=ylabel))
    return [Figures(panels)] if panels else []


ANALYSIS = Analysis(answer, "a network that did not diverge")
