"""A page, apart from any format. Every string in it is plain text: each renderer in `formats` escapes it."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from markovgen.common.text import printable
from markovgen.pages.numbers import number

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Tone = Literal["good", "unsure", "bad"]
Draw = Callable[["Axes"], None]


@dataclass(frozen=True)
class Badge:
    """A verdict, in colour where the format has it."""

    text: str
    tone: Tone = "unsure"


@dataclass(frozen=True)
class Interval:
    """A number with its interval. A CSV file gives it three columns."""

    value: float
    low: float
    high: float


Value = str | int | float | Badge | Interval | None


@dataclass(frozen=True)
class Paragraph:
    text: str
    note: bool = False  # small print
    lead: str | Badge = ""  # bold words, or a verdict, before the text


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Table:
    """Floats are shown to three digits, and go whole into CSV. `name` is the stem of the exported file."""

    name: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Value]]
    caption: str = ""
    folded: bool = False  # hidden behind its caption until clicked

    def numeric(self) -> list[bool]:
        """For each column, whether it holds numbers and no prose."""
        columns = [[row[i] for row in self.rows if row[i] is not None] for i in range(len(self.columns))]
        return [any(isinstance(v, int | float | Interval) for v in values) for values in columns]


@dataclass(frozen=True)
class Panel:
    """One plot. The renderer adds the legend, from the labels. TeX in a string is not interpreted."""

    name: str  # the stem of the exported file
    draw: Draw
    description: str = ""  # for readers who cannot see it
    wide: bool = False  # the whole width of the page, not half
    height: float = 3.3  # in inches, without the legend


@dataclass(frozen=True)
class Figures:
    panels: Sequence[Panel]
    caption: str = ""


Block = Paragraph | Bullets | Table | Figures


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Page:
    title: str  # what the page is about
    headline: str  # its answer
    findings: Sequence[str]
    sections: Sequence[Section]
    subject: str = ""  # small print under the findings
    tone: Tone = "good"
    question: str = ""  # which the headline answers

    def blocks(self) -> Iterator[Block]:
        return (block for section in self.sections for block in section.blocks)

    def tables(self) -> dict[str, Table]:
        """By file stem."""
        tables = [block for block in self.blocks() if isinstance(block, Table)]
        return dict(zip(stems([table.name for table in tables]), tables, strict=True))

    def panels(self) -> dict[str, Panel]:
        """By file stem, in the page's order."""
        panels = [panel for block in self.blocks() if isinstance(block, Figures) for panel in block.panels]
        return dict(zip(stems([panel.name for panel in panels]), panels, strict=True))


def verdict_badge(verdict: str) -> Badge:
    """For a check's verdict."""
    return Badge(verdict, "good" if verdict == "pass" else "bad" if verdict == "fail" else "unsure")


def shown(value: Value) -> str:
    """A table's entry as it is read."""
    if isinstance(value, Badge):
        return printable(value.text)
    if isinstance(value, Interval):
        return f"{number(value.value)} [{number(value.low)}, {number(value.high)}]"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return number(value)
    return "–" if value is None else printable(str(value))


def stems(names: Sequence[str]) -> list[str]:
    """Distinct names for files, which are safe on every system whatever a user's label holds."""
    taken: list[str] = []
    for name in names:
        stem = base = re.sub(r"[^a-z0-9]+", "-", name.lower())[:60].strip("-") or "unnamed"
        copy = 1
        while stem in taken:
            copy += 1
            stem = f"{base}-{copy}"
        taken.append(stem)
    return taken
