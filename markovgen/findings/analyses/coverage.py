"""How often each bound is exceeded, against the δ that it allows."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from markovgen.common.text import count
from markovgen.findings import plots
from markovgen.findings.answer import AGREES, DISAGREES, INCONCLUSIVE, VACUOUS, Analysis, Answer, entry, table
from markovgen.findings.pool import Pool, groups, risk_error
from markovgen.findings.setups import SCENARIO, Setup
from markovgen.findings.words import from_to, kinds, listing, naming, part_of, span
from markovgen.pages.numbers import number
from markovgen.pages.parts import Badge, Figures, Interval, Part, Table, Value
from markovgen.runs.records import Scenario
from markovgen.statistics.shares import FAMILY_LEVEL, holm, share_interval, share_p_value

PREDICTED = (
    "In any one scenario, a path's distance from the law exceeds its bound with a probability of at most δ. The same "
    "goes for a network's gap and its bound. So each should be exceeded on at most a share δ of independent paths."
)
HOLDS = Badge("holds", "good")
UNREFUTED = Badge("not refuted", "good")  # within δ, but on too few paths to show that it holds
EXCEEDED = Badge("exceeded", "bad")
COLUMNS = ("bound on", "scenario", "paths", "above", "share", "δ", "adjusted p", "bound / quantile", "verdict")


@dataclass(frozen=True)
class Tally:
    """Of independent paths, `surely` exceed a bound and `possibly` do: a bracket or a risk's error leaves some open."""

    quantity: Literal["distance", "gap"]
    setup: Setup
    scenario: Scenario
    place: str
    trials: int
    surely: int
    possibly: int
    vacuous: bool
    slack: float = np.nan  # the bound over the 1 − δ quantile of what it bounds
    adjusted_p: float = 1.0

    @property
    def delta(self) -> float:
        return self.setup.settings.delta

    @property
    def share(self) -> float:
        return self.possibly / self.trials

    @property
    def above(self) -> str:
        return from_to(f"{self.surely:,}", f"{self.possibly:,}")

    def ends(self, miss: float = 0.05) -> tuple[float, float]:
        return share_interval(self.surely, self.possibly, self.trials, miss)

    @property
    def verdict(self) -> Badge:
        if self.adjusted_p < FAMILY_LEVEL:
            return EXCEEDED
        if self.vacuous:
            return VACUOUS
        if self.ends()[1] <= self.delta:
            return HOLDS
        return UNREFUTED if self.possibly <= self.delta * self.trials else INCONCLUSIVE


def answer(pool: Pool) -> Answer | None:
    tallies = [*_distance_tallies(pool), *_gap_tallies(pool)]
    if not tallies:
        return None
    p_values = holm([share_p_value(each.surely, each.trials, each.delta) for each in tallies])
    tallies = [replace(each, adjusted_p=float(p)) for each, p in zip(tallies, p_values, strict=True)]
    tested = [each for each in tallies if not each.setup.control] or tallies
    beside_controls = len(tested) < len(tallies)
    findings = []
    for quantity in ("distance", "gap"):
        findings += _findings([each for each in tested if each.quantity == quantity])
    if beside_controls:
        findings.append(_on_controls([each for each in tallies if each.setup.control]))
    verdict, headline = _conclusion([each.verdict for each in tested], beside_controls)
    return Answer("Coverage", PREDICTED, verdict, headline, findings, [*_figures(pool, tallies), _table(tallies)])


def _conclusion(verdicts: list[Badge], beside_controls: bool) -> tuple[Badge, str]:
    whose = " outside the controls" if beside_controls else ""
    if EXCEEDED in verdicts:
        share = part_of(verdicts.count(EXCEEDED), len(verdicts), "test")
        return DISAGREES, f"A bound fails more often than δ allows in {share}{whose}."
    if set(verdicts) == {VACUOUS}:
        return VACUOUS, "Every bound is vacuous, so its coverage says nothing."
    headline = f"No bound is found to fail more often than δ allows, in {count(len(verdicts), 'test')}{whose}"
    undecided = [f"{verdicts.count(other):,} {other.text}" for other in (VACUOUS, INCONCLUSIVE) if other in verdicts]
    if undecided:
        headline += f" ({listing(undecided)})"
    overall = INCONCLUSIVE if INCONCLUSIVE in verdicts else AGREES
    return overall, f"{headline}."


def _findings(tallies: list[Tally]) -> list[str]:
    """On the bounds of one quantity."""
    if not tallies:
        return []
    quantity = tallies[0].quantity
    informative = [each for each in tallies if each.verdict != VACUOUS]
    if not informative:
        return [f"The bound on the {quantity} is vacuous in every scenario."]
    findings = [f"{_how_often(informative)} {_how_sure(informative)}"]
    exceeded = [each.place for each in tallies if each.verdict == EXCEEDED]
    if exceeded:
        findings.append(f"The bound on the {quantity} is exceeded too often at {listing(exceeded)}.")
    with_slack = [each for each in informative if np.isfinite(each.slack)]
    if with_slack:
        findings.append(_how_loose(with_slack))
    return findings


def _how_often(tallies: list[Tally]) -> str:
    worst = max(tallies, key=lambda each: (each.share / each.delta, -each.trials))
    if not worst.possibly:
        trials = [each.trials for each in tallies]
        sizes = from_to(f"{min(trials):,}", f"{max(trials):,}")
        return f"No {worst.quantity} is above its bound, in {count(len(tallies), 'scenario')} with {sizes} paths each."
    low, high = worst.ends()
    return (
        f"The {worst.quantity} is above its bound most often at {worst.place}: on {worst.above} of {worst.trials:,} "
        f"paths, which puts the true share at {low:.1%} to {high:.1%}. In the median scenario it is above on "
        f"{np.median([each.share for each in tallies]):.1%} of paths."
    )


def _how_sure(tallies: list[Tally]) -> str:
    miss = 2 * 0.05 / len(tallies)  # Bonferroni's correction, for upper ends alone
    confirmed = sum(each.ends(miss)[1] <= each.delta for each in tallies)
    if not confirmed:
        return "These paths are not enough to show that the true share is below δ in any scenario."
    return (
        f"These counts show that the true share is below δ in {part_of(confirmed, len(tallies), 'scenario')}, with 95% "
        "confidence for those statements together."
    )


def _how_loose(tallies: list[Tally]) -> str:
    slacks = [each.slack for each in tallies]
    sentence = f"The bound on the distance is {span(slacks)} times the distance's measured 1 − δ quantile."
    if len(tallies) > 1:
        loosest = max(tallies, key=lambda each: each.slack)
        sentence += f" That ratio's median is {number(np.median(slacks))}, and it is largest at {loosest.place}."
    return sentence


def _on_controls(tallies: list[Tally]) -> str:
    controls = {each.setup.label for each in tallies}
    caught = [each.setup.label for each in tallies if each.verdict == EXCEEDED]
    return naming(f"A bound is exceeded too often for {part_of(len(set(caught)), len(controls), 'control')}", caught)


def _distance_tallies(pool: Pool) -> Iterator[Tally]:
    """Setups that differ only in their networks share their paths, which count once."""
    rows_of = groups(pool.rows, ["setup", *SCENARIO])
    counted = set()
    measured = pool.distances[pool.distances["paths"] > 0].dropna(subset="distance_bound")
    for (index, *where), records in measured.groupby(["setup", *SCENARIO]):
        setup = pool.setups[index]
        these_paths = (setup.paths_key, *where, frozenset(records["seed"]))
        if these_paths in counted:
            continue
        counted.add(these_paths)
        bound = records["distance_bound"].iloc[0]
        if records["surely_above"].notna().all():
            trials, surely, possibly = records[["paths", "surely_above", "possibly_above"]].sum()
        else:  # an older run keeps only its training paths
            rows = rows_of[index, *where]
            trials = len(rows)
            surely = (rows["distance_lower"] > bound).sum()
            possibly = (rows["distance_upper"] > bound).sum()
        quantile = np.average(records["quantile"], weights=records["paths"])
        yield Tally(
            quantity="distance",
            setup=setup,
            scenario=Scenario(*where),
            place=pool.place(index, *where),
            trials=int(trials),
            surely=int(surely),
            possibly=int(possibly),
            vacuous=bool(records["vacuous"].iloc[0]),
            slack=bound / quantile if quantile > 0 else np.nan,
        )


def _gap_tallies(pool: Pool) -> Iterator[Tally]:
    for (index, *where), rows in pool.rows.dropna(subset=["gap", "bound"]).groupby(["setup", *SCENARIO]):
        error = risk_error(rows)
        yield Tally(
            quantity="gap",
            setup=pool.setups[index],
            scenario=Scenario(*where),
            place=pool.place(index, *where),
            trials=len(rows),
            surely=int((rows["gap"] - error > rows["bound"]).sum()),
            possibly=int((rows["gap"] + error > rows["bound"]).sum()),
            vacuous=2 * rows["vacuous"].eq(True).sum() >= len(rows),
        )


def _table(tallies: list[Tally]) -> Table:
    rows: list[list[Value]] = [
        [
            f"the {each.quantity}",
            each.place,
            each.trials,
            each.above,
            Interval(each.share, *each.ends()),
            each.delta,
            each.adjusted_p,
            entry(each.slack),
            each.verdict,
        ]
        for each in tallies
    ]
    caption = (
        "The share of paths above each bound, with its exact 95% interval. The p-values are exact, and Holm's "
        f"correction covers all {count(len(rows), 'test')}. Where a distance is known only within a bracket, the "
        "quantile is that of the bracket's upper end."
    )
    return table("coverage", COLUMNS, rows, caption)


def _figures(pool: Pool, tallies: list[Tally]) -> list[Part]:
    along_n = defaultdict(list)
    for each in tallies:
        if np.isfinite(each.slack):
            along_n[each.setup.index, each.scenario.t, each.scenario.s, each.scenario.future].append(each)
    curves = []
    for (index, t, s, future), points in along_n.items():
        if len(points) > 1:
            label = pool.place(index, None, t, s, future)
            n = [point.scenario.n for point in points]
            curves.append(plots.Line(label, n, [point.slack for point in points], style=index))
    if not curves:
        return []
    lengths = [each.scenario.n for each in tallies]
    panel = plots.lines(
        "bound-over-quantile",
        curves,
        title="How loose the distance's bound is",
        xlabel=plots.LENGTH,
        ylabel="bound / measured 1 − δ quantile",
        guides=[plots.Guide("the tightest valid bound", [min(lengths), max(lengths)], [1, 1])],
    )
    return [Figures([panel], f"The bounds on the distance are {kinds(pool.distances['bound_kind'])}.")]


ANALYSIS = Analysis(answer, "rows with a bound")
