"""A table's columns before they are read as numbers, and how a user names one."""

import difflib
import unicodedata
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np

from markovgen.reading import cells
from markovgen.reading.options import Notes
from markovgen.reading.quoting import folded, quoted
from simulators.errors import InputError


@dataclass(frozen=True)
class Column:
    name: str  # empty if the file gives none
    data: Any  # an Arrow array of text, or a NumPy array of numbers or of datetime64
    aliases: tuple[str, ...] = ()  # its cells in every header row
    offsets: np.ndarray | None = None  # from UTC, for local times that have a zone
    is_index: bool = False
    is_elapsed: bool = False  # it held durations, which are now seconds

    @property
    def is_text(self) -> bool:
        return not isinstance(self.data, np.ndarray)

    def at(self, rows: np.ndarray) -> "Column":
        data = cells.take(self.data, rows) if self.is_text else self.data[rows]
        return replace(self, data=data, offsets=None if self.offsets is None else self.offsets[rows])

    def text(self, row: int) -> str:
        return self.data[int(row)].as_py() if self.is_text else str(self.data[row])

    @cached_property
    def sample(self) -> "Column":
        return self.at(cells.spread(len(self.data)))

    @cached_property
    def variety(self) -> float:
        """The share of different cells in the sample."""
        data = self.sample.data
        return len(data.unique() if self.is_text else np.unique(data)) / len(data)


@dataclass(frozen=True)
class Columns:
    all: list[Column]
    lines: np.ndarray  # where each row stands in the file, from 1
    unit: str = "row"  # what `lines` counts
    anonymous: bool = False  # an array's columns are all data, whatever they look like

    def place(self, row: int) -> str:
        return f"{self.unit} {self.lines[row]}"

    def at(self, rows: np.ndarray) -> "Columns":
        return replace(self, all=[column.at(rows) for column in self.all], lines=self.lines[rows])

    @cached_property
    def names(self) -> list[str]:
        """Never empty and never repeated."""
        names: dict[str, None] = {}
        for number, column in enumerate(self.all, start=1):
            name = column.name or ("index" if column.is_index else f"column {number}")
            while name in names:
                name = f"{name} (column {number})"
            names[name] = None
        return list(names)

    def listing(self) -> str:
        shown = [f"{number} {quoted(name)}" for number, name in enumerate(self.names[:40], start=1)]
        return ", ".join(shown) + f", ... ({len(self.names):,} in all)" * (len(self.names) > 40)

    def find(self, wanted: str | int, notes: Notes) -> int:
        """A column's position, from its name or its number. The closest kind of match that fits any column decides."""
        if isinstance(wanted, bool) or not isinstance(wanted, str | Integral):
            raise InputError(f"a column is given by its name or its number; got {wanted!r}")
        text, size = str(wanted), len(self.all)
        number = int(text) if text.isdecimal() and len(text) < 9 else 0
        exact, loose = unicodedata.normalize("NFC", text.strip()), folded(text)
        tests = (
            lambda column, name: unicodedata.normalize("NFC", column.name or name) == exact,
            lambda column, name: loose in (folded(name), folded(column.name or name)),
            lambda column, name: not number and loose in map(folded, (*column.aliases, " ".join(column.aliases))),
            lambda column, name: not number and loose == folded(name).replace("[", "(").partition("(")[0].strip(),
        )
        for test in tests if isinstance(wanted, str) and loose else ():
            hits = [at for at, column in enumerate(self.all) if test(column, self.names[at])]
            if len(hits) > 1:
                numbers = " and ".join(str(at + 1) for at in hits[:5])
                raise InputError(f"columns {numbers} all answer to {quoted(text)}; give the number of one")
            if hits:
                if 1 <= number <= size and hits[0] != number - 1:
                    notes.warn(f"read the column named {quoted(text)}, which is number {hits[0] + 1}")
                return hits[0]
        if 1 <= number <= size:
            return number - 1
        nearest = [] if number else difflib.get_close_matches(text[:100], [name[:100] for name in self.names], n=1)
        hint = f" did you mean {quoted(nearest[0])}?" if nearest else ""
        remedy = f"give a name or a number from: {self.listing()}" + f"; or {notes.elsewhere}" * bool(notes.elsewhere)
        raise InputError(f"there is no column {quoted(text)};{hint} {remedy}")
