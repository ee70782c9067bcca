"""How often each bound is exceeded, against the δ that it allows."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from markovgen.common.text import count
from markovgen.findings import plots
from markovgen.findings.answer import (
    AGREES,
    DISAGREES,
    INCONCLUSIVE,
    VACUOUS,
    Analysis,
    Answer,
    entry,
    kinds,
    listing,
    part_of,
    span,
    table,
)
from markovgen.findings.evidence import WHERE, Evidence, Setup
from markovgen.pages.numbers import number
from markovgen.pages.parts import Badge, Figures, Interval, Part, Value
from markovgen.runs.checks.networks import ROUNDING, STANDARD_ERRORS
from markovgen.statistics.shares import FAMILY_LEVEL, holm, share_interval, share_p_value

PREDICTED = "The bound on the distance, and the bound on a network's gap, each fail on at most a share δ of paths."
HOLDS, EXCEEDED = Badge("holds", "good"), Badge("exceeded", "bad")
UNREFUTED = Badge("not refuted", "good")  # within δ, but on too few paths to show that it holds
COLUMNS = ("bound on", "cell", "paths", "above", "share", "δ", "adjusted p", "bound / quantile", "verdict")


@dataclass(frozen=True)
class Tally:
    """Of independent paths, `surely` exceed a bound and `possibly` do: a bracket or a risk's error leaves some open."""

    what: str
    setup: Setup
    where: tuple[float, float, float, str]
    place: str
    trials: int
    surely: int
    possibly: int
    vacuous: bool
    slack: float = np.nan  # the bound over the 1 − δ quantile of what it bounds

    @property
    def delta(self) -> float:
        return self.setup.settings["delta"]

    @property
    def above(self) -> str:
        return " to ".join(dict.fromkeys((f"{self.surely:,}", f"{self.possibly:,}")))

    def ends(self, miss: float = 0.05) -> tuple[float, float]:
        return share_interval(self.surely, self.possibly, self.trials, miss)

    def verdict(self, adjusted_p: float) -> Badge:
        if adjusted_p < FAMILY_LEVEL:
            return EXCEEDED
        if self.vacuous:
            return VACUOUS
        if self.ends()[1] <= self.delta:
            return HOLDS
        return UNREFUTED if self.possibly <= self.delta * self.trials else INCONCLUSIVE


def answer(evidence: Evidence) -> Answer | None:
    tallies = [*_distance_tallies(evidence), *_gap_tallies(evidence)]
    if not tallies:
        return None
    p_values = holm([share_p_value(each.surely, each.trials, each.delta) for each in tallies])
    verdicts = [each.verdict(p) for each, p in zip(tallies, p_values, strict=True)]
    judged = list(zip(tallies, verdicts, strict=True))
    tested = [pair for pair in judged if not pair[0].setup.control] or judged
    findings = [line for what in ("distance", "gap") for line in _findings([p for p in tested if p[0].what == what])]
    if len(tested) < len(judged):
        controls = {each.setup.label for each in tallies if each.setup.control}
        caught = [each.setup.label for each, verdict in judged if each.setup.control and verdict == EXCEEDED]
        share = part_of(len(set(caught)), len(controls), "control")
        findings.append(f"A bound is exceeded too often for {share}" + f": {listing(caught)}" * bool(caught) + ".")
    rows: list[list[Value]] = [
        [
            *(f"the {each.what}", each.place, each.trials, each.above),
            *(Interval(each.possibly / each.trials, *each.ends()), each.delta, float(p), entry(each.slack), verdict),
        ]
        for (each, verdict), p in zip(judged, p_values, strict=True)
    ]
    caption = (
        "The share of paths above each bound, with its exact 95% interval. The p-values are exact, and Holm's "
        f"correction covers all {count(len(rows), 'test')}. A bracketed distance's quantile is that of its upper end."
    )
    blocks = [*_figures(evidence, tallies), table("coverage", COLUMNS, rows, caption)]
    return Answer(
        "Coverage", PREDICTED, *_conclusion([v for _, v in tested], len(tested) < len(judged)), findings, blocks
    )


def _conclusion(verdicts: list[Badge], beside_controls: bool) -> tuple[Badge, str]:
    whose = " outside the controls" * beside_controls
    if EXCEEDED in verdicts:
        share = part_of(verdicts.count(EXCEEDED), len(verdicts), "test")
        return DISAGREES, f"A bound fails more often than δ allows in {share}{whose}."
    if set(verdicts) == {VACUOUS}:
        return VACUOUS, "Every bound is vacuous, so its coverage says nothing."
    rest = listing(f"{verdicts.count(other):,} {other.text}" for other in (VACUOUS, INCONCLUSIVE) if other in verdicts)
    headline = f"No bound is found to fail more often than δ allows, in {count(len(verdicts), 'test')}{whose}"
    headline += f" ({rest})." if rest else "."
    return INCONCLUSIVE if INCONCLUSIVE in verdicts else AGREES, headline


def _findings(judged: list[tuple[Tally, Badge]]) -> list[str]:
    if not (telling := [each for each, verdict in judged if verdict != VACUOUS]):
        return [f"The bound on the {each.what} is vacuous in every cell." for each, _ in judged[:1]]
    worst = max(telling, key=lambda each: (each.possibly / each.trials / each.delta, -each.trials))
    typical, (low, high) = np.median([each.possibly / each.trials for each in telling]), worst.ends()
    if worst.possibly:
        line = (
            f"The {worst.what} is typically above its bound on {typical:.1%} of paths. The worst cell has "
            f"{worst.above} of {worst.trials:,}, an interval of {low:.1%} to {high:.1%} ({worst.place})."
        )
    else:
        sizes = " to ".join(dict.fromkeys(f"{f(each.trials for each in telling):,}" for f in (min, max)))
        line = f"No {worst.what} is above its bound, in {count(len(telling), 'cell')} of {sizes} paths."
    shown = sum(each.ends(0.1 / len(telling))[1] <= each.delta for each in telling)
    findings = [
        f"{line} With 95% confidence for all at once, the share is below δ in {part_of(shown, len(telling), 'cell')}"
        + ("." if worst.possibly or shown == len(telling) else "; that takes more paths.")
    ]
    if exceeded := [each.place for each, verdict in judged if verdict == EXCEEDED]:
        findings.append(f"The bound on the {worst.what} is exceeded too often at {listing(exceeded)}.")
    if slack := sorted((each for each in telling if np.isfinite(each.slack)), key=lambda each: each.slack):
        findings.append(
            f"The bound is {span(each.slack for each in slack)} times the 1 − δ quantile of the distance"
            + f": typically {number(np.median([each.slack for each in slack]))}, and loosest at {slack[-1].place}"
            * (len(slack) > 1)
            + "."
        )
    return findings


def _distance_tallies(evidence: Evidence) -> Iterator[Tally]:
    """Setups that differ only in their networks share their paths, which count once."""
    rows, seen = dict(list(evidence.rows.groupby(["setup", *WHERE]))), set()
    measured = evidence.distances[evidence.distances["paths"] > 0].dropna(subset="value")
    for (index, *where), records in measured.groupby(["setup", *WHERE]):
        setup, bound = evidence.setups[index], records["value"].iloc[0]
        if (identity := (setup.paths_key, *where, frozenset(records["seed"]))) in seen:
            continue
        seen.add(identity)
        if records["surely_above"].notna().all():
            counts = records[["paths", "surely_above", "possibly_above"]].sum()
        else:  # an older run keeps only its training paths
            ends = rows[index, *where][["distance_lower", "distance_upper"]]
            counts = [len(ends), *(ends > bound).sum()]
        quantile = np.average(records["quantile"], weights=records["paths"])
        slack = bound / quantile if quantile > 0 else np.nan
        about = "distance", setup, tuple(where), evidence.place(index, *where)
        trials, surely, possibly = map(int, counts)
        yield Tally(*about, trials, surely, possibly, bool(records["vacuous"].iloc[0]), slack)


def _gap_tallies(evidence: Evidence) -> Iterator[Tally]:
    for (index, *where), rows in evidence.rows.dropna(subset=["gap", "bound"]).groupby(["setup", *WHERE]):
        error = risk_error(rows)
        surely, possibly = (int((rows["gap"] + side * error > rows["bound"]).sum()) for side in (-1, 1))
        about = "gap", evidence.setups[index], tuple(where), evidence.place(index, *where)
        yield Tally(*about, len(rows), surely, possibly, 2 * rows["vacuous"].eq(True).sum() >= len(rows))


def risk_error(rows: pd.DataFrame) -> pd.Series:
    """How far a future risk may be from the truth, as in the `gap` check."""
    scale = np.where(rows["future_risk_kind"] == "numerical", 1, STANDARD_ERRORS)
    return rows["future_risk_error"].fillna(0) * scale + ROUNDING * rows["future_risk"].fillna(0)


def _figures(evidence: Evidence, tallies: list[Tally]) -> list[Part]:
    series: dict[tuple[int, float, float, str], list[Tally]] = {}
    for each in tallies:
        if np.isfinite(each.slack):
            series.setdefault((each.setup.index, *each.where[1:]), []).append(each)
    curves = [
        plots.Line(
            evidence.place(index, None, t, s, future),
            [c.where[0] for c in cells],
            [c.slack for c in cells],
            style=index,
        )
        for (index, t, s, future), cells in series.items()
        if len(cells) > 1
    ]
    if not curves:
        return []
    lengths = [each.where[0] for each in tallies]
    guide = plots.Guide("the least valid", [min(lengths), max(lengths)], [1, 1])
    panel = plots.lines(
        "bound-over-quantile", curves, "The distance bound's slack", plots.LENGTH, "bound / quantile", [guide]
    )
    return [Figures([panel], f"The bounds on the distance are {kinds(evidence.distances['kind'])}.")]


ANALYSIS = Analysis(answer, "rows with a bound")
