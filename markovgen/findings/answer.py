"""What an analysis returns."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from markovgen.findings.pool import Pool
from markovgen.pages.parts import Badge, Bullets, Interval, Paragraph, Part, Section, Table, Value
from markovgen.statistics.estimates import Estimate

AGREES = Badge("agrees", "good")
MOSTLY = Badge("agrees where it can tell", "good")
LOOSE = Badge("holds, but is not sharp", "good")
DISAGREES = Badge("disagrees", "bad")
INCONCLUSIVE = Badge("inconclusive")
INFORMATIVE = Badge("informative", "good")
VACUOUS = Badge("vacuous")
NO_BOUND = Badge("no bound")
MEASURED = Badge("measured")  # the theory predicts nothing to agree with
MOST_OPEN_ROWS = 24


@dataclass(frozen=True)
class Answer:
    title: str
    predicted: str  # what the theory says
    verdict: Badge
    headline: str  # one sentence, which can head the page
    findings: Sequence[str]  # the most important first
    parts: Sequence[Part]

    def section(self) -> Section:
        opening: list[Part] = [
            Paragraph(self.headline, lead=self.verdict),
            Paragraph(self.predicted, lead="The theory:"),
        ]
        if self.findings:
            opening += [Paragraph("", lead="Measured:"), Bullets(self.findings)]
        return Section(self.title, [*opening, *self.parts])


@dataclass(frozen=True)
class Analysis:
    answer: Callable[[Pool], Answer | None]  # None if the runs do not support it
    needs: str  # completes "It needs …"
    followed_by: tuple[str, ...] = ()  # the analyses that come with it, when it is asked for by name


def table(
    name: str, columns: Sequence[str], rows: Sequence[Sequence[Value]], caption: str, folded: bool = False
) -> Table:
    """Without its empty columns, and folded if it is long."""
    kept = [index for index in range(len(columns)) if any(row[index] is not None for row in rows)]
    rows = [[row[index] for index in kept] for row in rows]
    return Table(name, [columns[index] for index in kept], rows, caption, folded=folded or len(rows) > MOST_OPEN_ROWS)


def entry(value: float) -> float | None:
    """A table's entry from a data frame's, where NaN stands for null."""
    return None if math.isnan(value) else float(value)


def interval(estimate: Estimate) -> Interval:
    return Interval(estimate.value, *estimate.interval)


def exp_interval(log_estimate: Estimate) -> Interval:
    """Of the quantity whose logarithm was estimated."""
    with np.errstate(over="ignore"):
        value, low, high = np.exp([log_estimate.value, *log_estimate.interval]).tolist()
    return Interval(value, low, high)
