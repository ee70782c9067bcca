"""What an analysis returns, and the words that all of them use."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from markovgen.common.text import count, joined
from markovgen.findings.evidence import Evidence
from markovgen.pages.numbers import number
from markovgen.pages.parts import Badge, Bullets, Interval, Paragraph, Part, Section, Table, Value, shown
from markovgen.statistics.estimates import Estimate

AGREES, DISAGREES = Badge("agrees", "good"), Badge("disagrees", "bad")
MOSTLY = Badge("agrees where it can tell", "good")
LOOSE = Badge("holds, but is not sharp", "good")
INCONCLUSIVE, VACUOUS = Badge("inconclusive"), Badge("vacuous")
MOST_NAMED = 4
MOST_OPEN_ROWS = 24


@dataclass(frozen=True)
class Answer:
    title: str
    predicted: str
    verdict: Badge
    headline: str  # one sentence, which can head the page
    findings: Sequence[str]  # the most important first
    blocks: Sequence[Part]

    def section(self) -> Section:
        start = Paragraph(self.headline, lead=self.verdict), Paragraph(self.predicted, lead="The theory:")
        return Section(self.title, [*start, Paragraph("", lead="Measured:"), Bullets(self.findings), *self.blocks])


@dataclass(frozen=True)
class Analysis:
    answer: Callable[[Evidence], Answer | None]  # None if the evidence does not support it
    needs: str  # completes "It needs …"


def table(name: str, columns: Sequence[str], rows: Sequence[Sequence[Value]], caption: str) -> Table:
    """Without its empty columns, and folded if it is long."""
    kept = [i for i in range(len(columns)) if any(row[i] is not None for row in rows)]
    rows = [[row[i] for i in kept] for row in rows]
    return Table(name, [columns[i] for i in kept], rows, caption, folded=len(rows) > MOST_OPEN_ROWS)


def entry(value: float) -> float | None:
    """A table's entry from a data frame's, where NaN stands for null."""
    return None if value != value else float(value)


def interval(estimate: Estimate | None) -> Interval | None:
    return Interval(estimate.value, *estimate.interval) if estimate else None


def quote(estimate: Estimate) -> str:
    return shown(interval(estimate))


def part_of(some: int, whole: int, noun: str) -> str:
    """As in "all 8 fits" or "3 of 8 fits"."""
    if some == whole == 2:
        return f"both {noun}s"
    if whole == 1:
        return f"the one {noun}" if some else f"no {noun}"
    return (
        f"all {count(whole, noun)}" if some == whole else f"{f'{some:,}' if some else 'none'} of {count(whole, noun)}"
    )


def listing(names: Iterable[str], last: str = "and") -> str:
    names = list(dict.fromkeys(names))
    if len(names) > MOST_NAMED + 1:
        names = [*names[:MOST_NAMED], f"{len(names) - MOST_NAMED:,} more"]
    if any("," in name for name in names):
        return "; ".join(names)
    return joined(names, last)


def span(values: Iterable[float]) -> str:
    ordered = sorted(values)
    return " to ".join(dict.fromkeys((number(ordered[0]), number(ordered[-1]))))


def kinds(values: Iterable[object]) -> str:
    return " or ".join(sorted({value for value in values if isinstance(value, str)})) or "unlabelled"
