"""A table's columns before they are read as numbers, and how a user names one."""

import difflib
import unicodedata
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np

from markovgen.reading import cells
from markovgen.reading.options import ReadingNotes
from markovgen.reading.quoting import folded, quoted
from simulators.errors import InputError

_LISTED = 40  # columns, in a message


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

    def texts(self) -> Any:
        """Every cell, as an Arrow array of text."""
        return self.data if self.is_text else cells.strings(self.data.astype(str).tolist())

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
        shown = [f"{number} {quoted(name)}" for number, name in enumerate(self.names[:_LISTED], start=1)]
        if len(self.names) > _LISTED:
            shown.append(f"... ({len(self.names):,} in all)")
        return ", ".join(shown)

    def find(self, wanted: str | int, notes: ReadingNotes) -> int:
        """A column's position, from its name or its number. A name comes first."""
        if isinstance(wanted, bool) or not isinstance(wanted, str | Integral):
            raise InputError(f"a column is given by its name or its number; got {wanted!r}")
        text = str(wanted)
        number = int(text) if text.isdecimal() and len(text) < 9 else 0
        is_a_number = 1 <= number <= len(self.all)
        hits = self._named(text, by_alias=not number) if isinstance(wanted, str) else []
        if len(hits) > 1:
            numbers = " and ".join(str(at + 1) for at in hits[:5])
            raise InputError(f"columns {numbers} all answer to {quoted(text)}; give the number of one")
        if hits:
            if is_a_number and hits[0] != number - 1:
                notes.warn(f"read the column named {quoted(text)}, which is number {hits[0] + 1}")
            return hits[0]
        if is_a_number:
            return number - 1
        nearest = [] if number else difflib.get_close_matches(text[:100], [name[:100] for name in self.names], n=1)
        hint = f" did you mean {quoted(nearest[0])}?" if nearest else ""
        remedy = f"give a name or a number from: {self.listing()}"
        if notes.elsewhere:
            remedy += f"; or {notes.elsewhere}"
        raise InputError(f"there is no column {quoted(text)};{hint} {remedy}")

    def _named(self, text: str, by_alias: bool) -> list[int]:
        """The columns that answer to a name. The closest kind of match that fits any column decides."""
        exact = unicodedata.normalize("NFC", text.strip())
        loose = folded(text)
        if not loose:
            return []

        def exactly(column: Column, name: str) -> bool:
            return unicodedata.normalize("NFC", column.name or name) == exact

        def loosely(column: Column, name: str) -> bool:
            return loose in (folded(name), folded(column.name or name))

        def in_a_header_row(column: Column, name: str) -> bool:
            return loose in map(folded, (*column.aliases, " ".join(column.aliases)))

        def without_its_unit(column: Column, name: str) -> bool:
            return loose == folded(name).replace("[", "(").partition("(")[0].strip()

        tests = [exactly, loosely, in_a_header_row, without_its_unit] if by_alias else [exactly, loosely]
        for test in tests:
            hits = [at for at, column in enumerate(self.all) if test(column, self.names[at])]
            if hits:
                return hits
        return []
