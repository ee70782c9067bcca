"""How large the gaps and their bounds are: the worst cell beside the typical one."""

import numpy as np
import pandas as pd

from markovgen.common.text import count
from markovgen.findings import plots
from markovgen.findings.answer import VACUOUS, Analysis, Answer, entry, kinds, part_of, table
from markovgen.findings.evidence import WHERE, Evidence
from markovgen.pages.numbers import number
from markovgen.pages.parts import Badge, Figures, Part, Value
from markovgen.runs.page.summary import NOISY_SHARE

PREDICTED = (
    "The future risk is at most the training risk plus the bound on the gap. The theory does not say how close that "
    "is. A bound above the whole range of the loss is vacuous."
)
MEASURES = {
    "empirical_risk": "training risk",
    "gap": "gap",
    "relative_gap": "gap / training risk",
    "bound": "bound on the gap",
    "relative_bound": "bound / training risk",
    "slack": "bound / gap",
    "risk_bound": "bound on the future risk",
    "log10_class_bound": "log10 of the class bound",
}
PER_CELL = ("empirical_risk", "gap", "bound", "slack", "risk_bound")


def answer(evidence: Evidence) -> Answer | None:
    rows = evidence.rows.dropna(subset="gap")
    if rows.empty:
        return None
    risk = rows["empirical_risk"].where(rows["empirical_risk"] > 0)
    rows = rows.assign(
        relative_gap=rows["gap"] / risk,
        relative_bound=rows["bound"] / risk,
        slack=rows["bound"] / rows["gap"].where(rows["gap"] > 0),
        vacuous=rows["vacuous"].eq(True),
    )
    groups = rows.groupby(["setup", *WHERE])
    cells = groups[list(MEASURES)].median().assign(networks=groups.size(), vacuous=groups["vacuous"].sum())
    extremes = {name: _extremes(evidence, cells[name], rows[name]) for name in MEASURES if cells[name].notna().any()}

    def compared(name: str, words: str, percent: bool = False) -> list[str]:
        if name not in extremes:
            return []
        typical, worst, where, _ = extremes[name]
        size = _share if percent else lambda value: f"{number(value)} times"
        return [
            words.format(size(typical)) + f", and {size(worst)} it in the worst cell ({where})" * (len(cells) > 1) + "."
        ]

    findings = compared("relative_gap", "The gap is typically {} the training risk", percent=True)
    if noisy := int((rows["future_risk_error"] > NOISY_SHARE * rows["gap"]).sum()):
        findings.append(
            f"In {part_of(noisy, len(rows), 'row')} the future risk's own error is over {NOISY_SHARE:.0%} of the gap, "
            "so part of those gaps may be error."
        )
    findings += compared("relative_bound", "Its bound is typically {} the training risk", percent=True)
    findings += compared("slack", "The bound is typically {} the gap")
    if (bounded := rows.dropna(subset="bound")).empty:
        verdict, headline = Badge("no bound"), (findings or ["The gaps have no bound."])[0]
    else:
        findings.append(
            f"The norms are {kinds(bounded['norm_kind'])}, and the bounds are {kinds(bounded['bound_kind'])}."
        )
        vacuous = int(bounded["vacuous"].sum())
        verdict = VACUOUS if 2 * vacuous >= len(bounded) else Badge("informative", "good")
        share = part_of(vacuous if verdict == VACUOUS else len(bounded) - vacuous, len(bounded), "row")
        headline = (
            f"The bound on the gap is {'vacuous' if verdict == VACUOUS else 'below the range of the loss'} in {share}."
        )
    summary: list[list[Value]] = [[MEASURES[name], *found] for name, found in extremes.items()]
    each: list[list[Value]] = [
        [
            evidence.place(*where),
            int(cell["networks"]),
            *map(entry, cell[list(PER_CELL)]),
            int(cell["vacuous"]) if len(bounded) else None,
        ]
        for where, cell in cells.iterrows()
    ]
    blocks = [
        *_figures(evidence, cells),
        table(
            "typical-and-worst",
            ("measure", "typical cell", "worst cell", "which is", "worst network"),
            summary,
            f"A cell's figure is the median over its networks. Typical is the median of {count(len(cells), 'cell')}.",
        ),
        table(
            "gaps",
            ("cell", "networks", *(MEASURES[name] for name in PER_CELL), "vacuous"),
            each,
            "Medians over each cell's networks, and the number whose bound is vacuous.",
        ),
    ]
    return Answer("Gaps and their bounds", PREDICTED, verdict, headline, findings, blocks)


def _extremes(evidence: Evidence, cells: pd.Series, rows: pd.Series) -> tuple[float, float, str, float]:
    return float(cells.median()), float(cells.max()), evidence.place(*cells.idxmax()), float(rows.max())


def _share(ratio: float) -> str:
    return f"{number(100 * ratio)}% of" if ratio < 2 else f"{number(ratio)} times"


def _figures(evidence: Evidence, cells: pd.DataFrame) -> list[Part]:
    series = [
        (evidence.place(index, None, *rest), index, group.reset_index())
        for (index, *rest), group in cells.groupby(["setup", *WHERE[1:]])
        if len(group) > 1
    ]
    panels = [
        plots.lines(
            name.replace("_", "-"),
            [plots.Line(label, group["n"], group[name], style=index) for label, index, group in series],
            title,
            plots.LENGTH,
            f"median {MEASURES[name]}",
        )
        for name, title in (("relative_gap", "The gap, against the training risk"), ("relative_bound", "Its bound"))
        if any((np.isfinite(group[name]) & (group[name] > 0)).any() for *_, group in series)
    ]
    return [Figures(panels)] if panels else []


ANALYSIS = Analysis(answer, "a network that did not diverge")
