"""Singular values, and whether they reveal the target's middle dimension. Figure 4 of the paper."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes

from markovgen.composition.complexity import MIDDLE_TOLERANCE
from markovgen.findings.answer import AGREES, DISAGREES, Analysis, Answer, table
from markovgen.findings.composition.drawing import some_of, style
from markovgen.findings.composition.learners import LearningProblem, TrainedLearner, learning_problems, the
from markovgen.findings.composition.slopes import PARTLY
from markovgen.findings.plots import COLOURS, MARKERS
from markovgen.findings.pool import Pool
from markovgen.findings.words import capital, listing, none_or, part_of
from markovgen.pages.parts import Figures, Interval, Panel, Part, Table, Value
from markovgen.pages.style import GREY
from markovgen.runs.records import NetworkSpectra
from markovgen.statistics.shares import share_interval

PREDICTED = (
    "A composed target passes its inputs through a narrow middle. Under weight decay, a trained network should have a "
    "layer with as many large singular values as that middle has dimensions, and more clearly so at a larger N."
)
SHOWN = 12  # singular values in a figure
FLOOR = 1e-3  # of the largest, below which they are not told apart there
Spectrum = Sequence[float]  # singular values, the largest first
SPECTRA: dict[str, Callable[[NetworkSpectra], Sequence[Spectrum]]] = {
    "activations": lambda network: network.activation_singular_values,
    "weights": lambda network: network.singular_values,
}


@dataclass(frozen=True)
class Readings:
    """The middle dimension as read from one learner's networks at one N."""

    problem: LearningProblem
    learner: TrainedLearner
    n: int
    estimates: list[int]  # from the activations
    networks: list[NetworkSpectra]

    @property
    def truth(self) -> int:
        return min(self.problem.predicted.dims[1:-1])

    @property
    def right(self) -> int:
        return self.estimates.count(self.truth)

    @property
    def from_the_weights(self) -> list[int]:
        return [_large_values(_narrowest(network.singular_values)) for network in self.networks]


def answer(pool: Pool) -> Answer | None:
    readings = []
    for problem in learning_problems(pool):
        if problem.drawn and len(problem.predicted.dims) > 2:
            for learner in problem.learners:
                readings += _readings(problem, learner)
    if not readings:
        return None
    by_learner_and_n = defaultdict(list)
    for each in sorted(readings, key=lambda each: -each.n):
        by_learner_and_n[each.learner.name, each.n].append(each)
    (name, n), leading = next(iter(by_learner_and_n.items()))
    right = sum(each.right for each in leading)
    total = sum(len(each.estimates) for each in leading)
    verdict = DISAGREES
    if right == total:
        verdict = AGREES
    elif 2 * right > total:
        verdict = PARTLY
    truths = listing((str(each.truth) for each in leading), "or")
    headline = (
        f"At N = {n:,}, singular values give the target's middle dimension ({truths}) correctly for "
        f"{part_of(right, total, 'trained network')} of {the(name)}."
    )
    findings = [_finding(some) for some in by_learner_and_n.values()]
    parts: list[Part] = [_figures(readings), _table(readings)]
    return Answer("The middle dimension", PREDICTED, verdict, headline, findings, parts)


def _readings(problem: LearningProblem, learner: TrainedLearner) -> list[Readings]:
    spectra = {}
    for run in learner.setup.runs:
        for network in run.document.spectra:
            spectra[run.document.settings.seed, network.replica, network.n] = network
    readings = []
    for n, rows in learner.rows[learner.values("middle_dimension").notna()].groupby("n"):
        networks = [spectra[seed, replica, n] for seed, replica in zip(rows["seed"], rows["replica"], strict=True)]
        readings.append(Readings(problem, learner, int(n), rows["middle_dimension"].astype(int).tolist(), networks))
    return readings


def _finding(readings: Sequence[Readings]) -> str:
    """On one learner at one N."""
    misses = [estimate - each.truth for each in readings for estimate in each.estimates]
    clauses = [f"right for {part_of(misses.count(0), len(misses), 'network')}"]
    too_high = sum(miss > 0 for miss in misses)
    if too_high:
        clauses.append(f"too high for {too_high}")
    too_low = sum(miss < 0 for miss in misses)
    if too_low:
        clauses.append(f"too low for {too_low}")
    right_from_weights = sum(each.from_the_weights.count(each.truth) for each in readings)
    first = readings[0]
    return (
        f"For {the(first.learner.name)} at N = {first.n:,}, the estimate from the activations is {listing(clauses)}. "
        f"The estimate from the weights is right for {none_or(right_from_weights)}."
    )


def _large_values(spectrum: Spectrum) -> int:
    return sum(value > MIDDLE_TOLERANCE * spectrum[0] for value in spectrum)


def _narrowest(junctions: Sequence[Spectrum]) -> Spectrum:
    """The one with the fewest large values. Among equals, the one that drops most after them."""

    def narrowness(spectrum: Spectrum) -> tuple[int, float]:
        large = _large_values(spectrum)
        first_small = spectrum[large] if large < len(spectrum) else 0.0
        return large, first_small / (spectrum[0] or 1)

    return min(junctions, key=narrowness)


def _table(readings: Sequence[Readings]) -> Table:
    rows: list[list[Value]] = []
    for each in readings:
        total = len(each.estimates)
        share = Interval(each.right / total, *share_interval(each.right, each.right, total))
        estimates = " ".join(map(str, each.estimates))
        from_the_weights = " ".join(map(str, each.from_the_weights))
        rows.append([each.problem.label, each.learner.name, each.n, estimates, share, from_the_weights])
    caption = (
        "At each junction between two blocks, we count the activations' singular values above "
        f"{MIDDLE_TOLERANCE:g} of the largest. A network's estimate is the least such count. The last column applies "
        "that rule to the weights. The 95% intervals are exact if the networks are independent, as those of different "
        "seeds are."
    )
    columns = ("problem", "learner", "N", "estimates", "share right", "from the weights")
    return table("middle-dimensions", columns, rows, caption)


def _figures(readings: Sequence[Readings]) -> Figures:
    drawn, omission = some_of(list(dict.fromkeys(each.problem for each in readings)))
    panels = []
    for problem in drawn:
        of_this_problem = [each for each in readings if each.problem is problem]
        panels += [_panel(of_this_problem, source) for source in SPECTRA]
    caption = (
        "One line for each network, at the junction between blocks where the fewest values are large. Solid lines are "
        f"at the largest N, and dashed ones at the smallest. Values below {FLOOR:g} are drawn at {FLOOR:g}.{omission}"
    )
    return Figures(panels, caption)


def _panel(readings: Sequence[Readings], source: str) -> Panel:
    problem = readings[0].problem
    lengths = [each.n for each in readings]
    title = f"{capital(source)}: {problem.label}"

    def draw(axes: Axes) -> None:
        axes.set(title=title, xlabel="rank", ylabel="singular value / the largest", yscale="log")
        for each in readings:
            if each.n in (min(lengths), max(lengths)):
                _draw_spectra(axes, each, source, at_the_largest_n=each.n == max(lengths))
        axes.axhline(MIDDLE_TOLERANCE, color=GREY, linestyle=":", label="the threshold")
        axes.axvspan(0.5, readings[0].truth + 0.5, color=GREY, alpha=0.12, linewidth=0, label="the true dimensions")
        axes.set_xticks(range(1, SHOWN + 1))

    return Panel(f"singular-values-{source}-{problem.label}", draw, title, height=2.9)


def _draw_spectra(axes: Axes, readings: Readings, source: str, at_the_largest_n: bool) -> None:
    look = style(readings.problem, readings.learner)
    for index, network in enumerate(readings.networks):
        values = np.array(_narrowest(SPECTRA[source](network))[:SHOWN])
        axes.plot(
            np.arange(1, len(values) + 1),
            (values / (values[0] or 1)).clip(FLOOR),
            f"{MARKERS[look]}-" if at_the_largest_n else "--",
            color=COLOURS[look],
            linewidth=1 if at_the_largest_n else 0.7,
            alpha=0.85 if at_the_largest_n else 0.55,
            label=None if index else f"{readings.learner.name}, N = {readings.n}",
        )


ANALYSIS = Analysis(answer, "a deep ReLU network on a composed target")
