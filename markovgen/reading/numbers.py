"""A column of text to float64, whatever its decimal mark, grouping, signs and unit."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from markovgen.common.text import count
from markovgen.reading import cells
from markovgen.reading.columns import Column, Columns
from markovgen.reading.digits import (
    NO_UNIT,
    OTHER_MARK,
    TWO_WAYS,
    CellUnits,
    Unit,
    floats,
    marks_that_fit,
    plain,
    undressed,
)
from markovgen.reading.options import ReadingNotes, ReadingOptions
from markovgen.reading.quoting import quoted, several
from simulators.errors import InputError

MOST_UNREADABLE = 0.2  # of the filled cells. With more, the column is not one of numbers

_MARK_NAMES = {".": "point", ",": "comma"}
_POWERS = {"": 0, "k": 3, "K": 3, "M": 6, "mn": 6, "B": 9, "bn": 9, "T": 12}


@dataclass(frozen=True)
class Numbers:
    values: np.ndarray  # NaN where missing or unreadable
    unreadable: np.ndarray  # rows
    decimal: str | None = None
    unit: str = ""
    doubts: tuple[str, ...] = ()

    @property
    def is_numeric(self) -> bool:
        valid = int(np.count_nonzero(~np.isnan(self.values)))
        allowed = MOST_UNREADABLE * (valid + len(self.unreadable))
        if valid > 1:
            allowed = max(allowed, 1)  # one slip, however short the column
        return valid > 0 and len(self.unreadable) <= allowed


class NumberReader:
    """Reads the columns of one table, which settle each other's decimal mark."""

    def __init__(self, table: Columns, options: ReadingOptions, notes: ReadingNotes) -> None:
        self.table = table
        self.options = options
        self.notes = notes
        self._read: dict[int, Numbers] = {}

    def looks_numeric(self, at: int) -> bool:
        """A quick test on a sample, which spares columns of words the full reading."""
        column = self.table.all[at]
        if not column.is_text:
            return column.data.dtype.kind != "M"
        kinds = cells.kinds(column.sample.data, self.options.missing)
        return (kinds == cells.NUMBER).sum() >= np.isin(kinds, (cells.TEXT, cells.DATE)).sum()

    def read(self, at: int) -> Numbers:
        if at not in self._read:
            column = self.table.all[at]
            numbers = self._from_text(at) if column.is_text else _from_array(column)
            for code in self._codes:
                numbers.values[numbers.values == code] = np.nan
                if not column.is_text and column.data.dtype == np.float32 and abs(code) < 3.4e38:
                    numbers.values[column.data == np.float32(code)] = np.nan
            self._read[at] = numbers
        return self._read[at]

    def finite(self, at: int) -> np.ndarray | None:
        """The column as a possible part of the time, or None. Its faults are told only if it is used as data."""
        if not self.looks_numeric(at):
            return None
        try:
            numbers = self.read(at)
        except InputError:
            return None
        return numbers.values if numbers.is_numeric and not np.isinf(numbers.values).any() else None

    def values(self, at: int) -> np.ndarray:
        """The column for use: finite or NaN, with a warning for every liberty taken."""
        numbers = self.read(at)
        name = quoted(self.table.names[at])
        rows = numbers.unreadable
        if len(rows):
            texts = list(dict.fromkeys(self.table.all[at].text(row) for row in rows[:100]))
            problem = f"{count(len(rows), 'cell')} that cannot be read as a number, first {self.table.place(rows[0])}"
            if not numbers.is_numeric:
                raise InputError(
                    f"{name} has {problem}: {several(texts, 3)}; if they mean missing, give --missing for each, "
                    f"or else choose a --column from: {self.table.listing()}"
                )
            self.notes.warn(f"{name} has {problem}: {several(texts, 3)}; counted as missing, which --missing confirms")
        for doubt in numbers.doubts:
            self.notes.warn(doubt)
        infinite = np.isinf(numbers.values)
        if infinite.any():
            first = self.table.place(int(infinite.argmax()))
            where = f"{name} has {count(infinite.sum(), 'infinite value')}, first {first}"
            self.notes.infinities.append(where)
            self.notes.warn(f"{where}; counted as missing")
        if numbers.decimal:
            self.notes.facts.setdefault("decimal", _MARK_NAMES[numbers.decimal])
        if numbers.unit:
            self.notes.facts.setdefault("units", {})[self.table.names[at]] = numbers.unit
        return np.where(infinite, np.nan, numbers.values)

    @cached_property
    def _codes(self) -> list[float]:
        codes = []
        for text in self.options.missing:
            with suppress(ValueError):
                codes.append(float(text.replace("−", "-").replace(",", ".")))
        return codes

    @cached_property
    def _marks_in_the_table(self) -> set[str]:
        marks = set()
        for at, column in enumerate(self.table.all):
            if column.is_text and self.looks_numeric(at):
                digits, _, _ = undressed(column.sample.data)
                fits = marks_that_fit(digits)
                marks |= {mark for mark in fits if (fits[mark] & ~fits[OTHER_MARK[mark]]).any()}
        return marks

    def _from_text(self, at: int) -> Numbers:
        column = self.table.all[at]
        rows = np.flatnonzero(~cells.absent(column.data, self.options.missing))
        texts = column.data if len(rows) == len(column.data) else cells.take(column.data, rows)
        values = np.full(len(column.data), np.nan)
        simple = None if self.options.decimal == "," else plain(texts)
        if simple is not None:
            values[rows] = simple
            has_fractions = (simple != np.round(simple)).any()
            return Numbers(values, rows[:0], "." if has_fractions else None)
        digits, signs, units = undressed(texts)
        fits = marks_that_fit(digits)
        doubts: list[str] = []
        mark = self.options.decimal or self._mark(at, digits, fits, rows, doubts)
        read = np.full(len(rows), np.nan)
        for each in mark or ".,":
            read[fits[each]] = floats(cells.take(digits, fits[each]), each)
        read[cells.matches(digits, cells.INFINITE)] = np.inf
        unit = self._apply_units(at, read, units, rows) if units else NO_UNIT
        values[rows] = read * signs
        return Numbers(values, rows[np.isnan(read)], mark, unit.currency + unit.suffix, tuple(doubts))

    def _mark(
        self, at: int, digits: pa.Array, fits: dict[str, np.ndarray], rows: np.ndarray, doubts: list[str]
    ) -> str | None:
        """The column's decimal mark, or None if each cell has its own."""
        only = {mark: np.flatnonzero(fits[mark] & ~fits[OTHER_MARK[mark]]) for mark in fits}
        if bool(len(only["."])) != bool(len(only[","])) and not self._lopsided(digits, only):
            return "." if len(only["."]) else ","
        name = quoted(self.table.names[at])

        def cell(row: int) -> str:
            return self._cell(at, rows[row])

        two_ways = np.flatnonzero(cells.matches(digits, TWO_WAYS))
        remedy = "give --decimal point or --decimal comma"
        if len(only["."]) or len(only[","]):
            examples = [each[0] for each in (only["."], only[","], two_ways) if len(each)]
            mixed = f"{name} mixes decimal marks: {cell(examples[0])}, and {cell(examples[1])}"
            if len(two_ways):
                raise InputError(f"{mixed}; {remedy}")
            doubts.append(f"{mixed}; each cell was read by its own")
            return None
        if not len(two_ways):
            return None
        if len(self._marks_in_the_table) == 1:
            return next(iter(self._marks_in_the_table))
        # A writer of three decimals would not put 998 beside 1,020: it keeps its zeros in both, or in neither.
        small_whole_numbers = cells.take(digits, cells.matches(digits, r"^[+-]?\d{1,3}$")).unique()
        grouped = len(small_whole_numbers) > 2 and cells.matches(digits, r"[.,]\d\d0$").any()
        commas = cells.matches(digits, ",").any()
        points = cells.matches(digits, r"\.").any()
        if grouped and not points:
            return "."
        problem = f"in {name}, the mark in {cell(two_ways[0])} could be for decimals or for thousands"
        if commas or grouped or self._marks_in_the_table:
            raise InputError(f"{problem}; {remedy}")
        if self.notes.facts.get("separator") == "semicolon" or self.notes.facts.get("date_format") == "d.m.y":
            doubts.append(f"{problem}; it was read as a decimal point, and if that is wrong give --decimal comma")
        return "."

    @staticmethod
    def _lopsided(digits: pa.Array, only: dict[str, np.ndarray]) -> bool:
        """One mistyped `2,5` among many like `2.513` must not multiply the rest by a thousand."""
        mark = "." if len(only["."]) else ","
        witnesses = cells.take(digits, only[mark])
        if len(witnesses) > len(digits) / 20 or cells.matches(witnesses, rf"\d[{OTHER_MARK[mark]}]\d").any():
            return False
        return cells.matches(digits, TWO_WAYS.replace(".,", OTHER_MARK[mark])).sum() > 10 * len(witnesses)

    def _apply_units(self, at: int, read: np.ndarray, units: CellUnits, rows: np.ndarray) -> Unit:
        """Multiply out K, M and B where they vary. Any other unit must be the column's own, and is only noted."""
        counted = np.isfinite(read) & (read != 0)
        tally = np.bincount(units.which[counted])
        uses = Counter({units.different[code]: number for code, number in enumerate(tally) if number})
        if len(uses) < 2:
            return next(iter(uses), NO_UNIT)
        currencies = {unit.currency for unit in uses}
        one_currency = len(currencies - {""}) <= 1 and "%" not in currencies
        if one_currency and all(unit.suffix in _POWERS for unit in uses):
            powers = np.array([_POWERS.get(unit.suffix, 0) for unit in units.different])[units.which]
            scaled = read * 10.0**powers
            sizes = [np.median(np.abs(scaled[counted & (powers == power)])) for power in np.unique(powers[counted])]
            # A lone 12.5M among plain 12.4s is a quality flag, and not twelve million.
            if (np.diff(np.log10(sizes)) < 4.5).all():
                read[:] = np.where(powers > 0, np.round(scaled, 3), read)
                return Unit(max(currencies), "")
        (usual, most), (other, _) = uses.most_common(2)
        if most < (1 - MOST_UNREADABLE) * uses.total():
            first, second = (self._cell(at, rows[np.argmax(counted & units.have(unit))]) for unit in (usual, other))
            name = quoted(self.table.names[at])
            raise InputError(f"{name} mixes units: {first}, and {second}; convert them to one unit")
        read[counted & ~units.have(usual)] = np.nan
        return usual

    def _cell(self, at: int, row: int) -> str:
        return f"{quoted(self.table.all[at].text(row))} on {self.table.place(row)}"


def _from_array(column: Column) -> Numbers:
    if column.data.dtype.kind == "M":
        return Numbers(np.full(len(column.data), np.nan), np.arange(len(column.data)))
    with np.errstate(over="ignore"):
        return Numbers(column.data.astype(np.float64), np.arange(0))
