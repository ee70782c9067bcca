"""Singular values, and whether they reveal the target's middle dimension. Figure 4 of the paper."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from markovgen.composition.complexity import MIDDLE_TOLERANCE
from markovgen.findings.answer import AGREES, DISAGREES, Analysis, Answer, listing, part_of, table
from markovgen.findings.composition.drawing import some_of, style
from markovgen.findings.composition.learners import Learner, Problem, capital, problems, the
from markovgen.findings.composition.slopes import PARTLY
from markovgen.findings.evidence import Evidence
from markovgen.findings.plots import COLOURS, MARKERS
from markovgen.pages.parts import Figures, Interval, Panel, Value
from markovgen.pages.style import GREY
from markovgen.statistics.shares import share_interval

PREDICTED = (
    "Weight decay leaves a middle matrix with as many large singular values as the target has middle dimensions, and "
    "more clearly at a larger N."
)
SHOWN, FLOOR = 12, 1e-3  # how many singular values are drawn, and down to what share of the largest
SPECTRA = {"activation_singular_values": "activations", "singular_values": "weights"}
Spectra = Mapping[str, Any]


@dataclass(frozen=True)
class Group:
    """One learner's networks at one N."""

    problem: Problem
    learner: Learner
    n: int
    found: list[int]
    spectra: list[Spectra]

    @property
    def true(self) -> int:
        return int(min(self.problem.predicted["dims"][1:-1]))

    @property
    def right(self) -> int:
        return self.found.count(self.true)

    def entries(self) -> list[Value]:
        total = len(self.found)
        share = Interval(self.right / total, *share_interval(self.right, self.right, total))
        by_weights = " ".join(str(_count(_narrowest(each, "singular_values"))) for each in self.spectra)
        return [self.problem.label, self.learner.name, self.n, " ".join(map(str, self.found)), share, by_weights]


def answer(evidence: Evidence) -> Answer | None:
    groups = [
        group
        for problem in problems(evidence)
        if len(problem.predicted.get("dims", ())) > 2
        for learner in problem.learners
        for group in _groups(problem, learner)
    ]
    if not groups:
        return None
    tallies = defaultdict(list)
    for group in sorted(groups, key=lambda group: -group.n):
        tallies[group.learner.name, group.n].append(group)
    (name, n), first = next(iter(tallies.items()))
    right, total = sum(group.right for group in first), sum(len(group.found) for group in first)
    verdict = AGREES if right == total else PARTLY if 2 * right > total else DISAGREES
    trues = listing((str(group.true) for group in first), "or")
    headline = f"At N = {n:,} the middle dimension, {trues}, is read correctly from {part_of(right, total, name)}."
    drawn, words = some_of(list(dict.fromkeys(group.problem for group in groups)))
    panels = [_panel([g for g in groups if g.problem is problem], field) for problem in drawn for field in SPECTRA]
    legend = (
        "One line for each network, at the junction where the fewest values are large: solid at the largest N, and "
        f"dashed at the smallest. Values below {FLOOR:g} are drawn there.{words}"
    )
    caption = (
        f"The estimate is the least count, over the junctions, of the activations' singular values above "
        f"{MIDDLE_TOLERANCE:g} of the largest. The last column applies that rule to the weights. The 95% intervals "
        "are exact if the networks are independent, as those of different seeds are."
    )
    columns = ("problem", "learner", "N", "estimates", "share right", "from the weights")
    blocks = Figures(panels, legend), table("middle-dimensions", columns, [g.entries() for g in groups], caption)
    findings = [_finding(*place, some) for place, some in tallies.items()]
    return Answer("The middle dimension", PREDICTED, verdict, headline, findings, blocks)


def _groups(problem: Problem, learner: Learner) -> list[Group]:
    spectra = {
        (run.document["settings"].get("seed", 0), each["replica"], each["n"]): each
        for run in learner.setup.runs
        for each in run.document.get("spectra") or ()
    }
    groups = []
    for n, rows in learner.rows[learner.values("middle_dimension").notna()].groupby("n"):
        own = [spectra[seed, replica, n] for seed, replica in zip(rows["seed"], rows["replica"], strict=True)]
        groups.append(Group(problem, learner, int(n), rows["middle_dimension"].astype(int).tolist(), own))
    return groups


def _finding(name: str, n: int, some: Sequence[Group]) -> str:
    misses = np.sign([found - group.true for group in some for found in group.found]).tolist()
    by_weights = sum(_count(_narrowest(each, "singular_values")) == g.true for g in some for each in g.spectra)
    wrong = [f"too {word} in {misses.count(sign)}" for word, sign in (("high", 1), ("low", -1)) if sign in misses]
    right = f"right in {part_of(misses.count(0), len(misses), 'case')}"
    return capital(
        f"{the(name)}'s estimate at N = {n:,} is {listing([right, *wrong])}. From the weights it would be right in "
        f"{by_weights or 'none'}."
    )


def _count(values: Sequence[float]) -> int:
    return sum(value > MIDDLE_TOLERANCE * values[0] for value in values)


def _narrowest(spectra: Spectra, field: str) -> Sequence[float]:
    """Among equals, the one that drops most after its large values."""
    junctions: list[list[float]] = spectra[field]
    return min(junctions, key=lambda values: (_count(values), [*values, 0][_count(values)] / (values[0] or 1)))


def _panel(groups: Sequence[Group], field: str) -> Panel:
    problem, lengths = groups[0].problem, [group.n for group in groups]
    title = f"{capital(SPECTRA[field])}: {problem.label}"

    def draw(axes: Axes) -> None:
        axes.set(title=title, xlabel="rank", ylabel="singular value / the largest", yscale="log")
        for group in (group for group in groups if group.n in (min(lengths), max(lengths))):
            look, large = style(problem, group.learner) % len(COLOURS), group.n == max(lengths)
            for index, each in enumerate(group.spectra):
                values = np.array(_narrowest(each, field)[:SHOWN])
                axes.plot(
                    np.arange(1, len(values) + 1),
                    (values / (values[0] or 1)).clip(FLOOR),
                    MARKERS[look] + "-" if large else "--",
                    color=COLOURS[look],
                    linewidth=1 if large else 0.7,
                    alpha=0.85 if large else 0.55,
                    label=None if index else f"{group.learner.name}, N = {group.n}",
                )
        axes.axhline(MIDDLE_TOLERANCE, color=GREY, linestyle=":", label="the threshold")
        axes.axvspan(0.5, groups[0].true + 0.5, color=GREY, alpha=0.12, linewidth=0, label="the true dimensions")
        axes.set_xticks(range(1, SHOWN + 1))

    return Panel(f"singular-values-{SPECTRA[field]}-{problem.label}", draw, title, height=2.9)


ANALYSIS = Analysis(answer, "a deep ReLU network on a composed target")
