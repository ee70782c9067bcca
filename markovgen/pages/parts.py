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
        return self.columns_with(lambda value: isinstance(value, int | float | Interval))

    def columns_with(self, test: Callable[[Value], bool]) -> list[bool]:
        """For each column, whether any of its entries passes the test."""
        return [any(test(row[index]) for row in self.rows) for index in range(len(self.columns))]


@dataclass(frozen=True)
class Panel:
    """One plot. The renderer adds the legend, from the labels. TeX in a string is not interpreted."""

    name: str  # for `plot`, and the stem of the exported file
    draw: Draw
    description: str = ""  # for readers who cannot see it
    wide: bool = False  # the whole width of the page, not half
    height: float = 3.3  # in inches, without the legend


@dataclass(frozen=True)
class Figures:
    panels: Sequence[Panel]
    caption: str = ""


Part = Paragraph | Bullets | Table | Figures


@dataclass(frozen=True)
class Section:
    title: str
    parts: Sequence[Part]


@dataclass(frozen=True)
class Page:
    title: str  # what the page is about
    headline: str  # its answer
    findings: Sequence[str]
    sections: Sequence[Section]
    subject: str = ""  # small print under the findings
    tone: Tone = "good"
    question: str = ""  # which the headline answers

    def parts(self) -> Iterator[Part]:
        for section in self.sections:
            yield from section.parts

    def tables(self) -> dict[str, Table]:
        """By file stem."""
        tables = [part for part in self.parts() if isinstance(part, Table)]
        return dict(zip(stems([table.name for table in tables]), tables, strict=True))

    def panels(self) -> dict[str, Panel]:
        """By file stem, in the page's order."""
        panels = [panel for part in self.parts() if isinstance(part, Figures) for panel in part.panels]
        return dict(zip(stems([panel.name for panel in panels]), panels, strict=True))


def verdict_badge(verdict: str) -> Badge:
    """For a check's verdict."""
    tones: dict[str, Tone] = {"pass": "good", "fail": "bad"}
    return Badge(verdict, tones.get(verdict, "unsure"))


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
        base = re.sub(r"[^a-z0-9]+", "-", name.lower())[:60].strip("-") or "unnamed"
        stem = base
        copy = 1
        while stem in taken:
            copy += 1
            stem = f"{base}-{copy}"
        taken.append(stem)
    return taken
