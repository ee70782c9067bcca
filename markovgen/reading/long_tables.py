"""A long table, in which times repeat and the rows may come in any order. Each column is read for a stated purpose."""

import os
import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from markovgen.reading import arrays, cells
from markovgen.reading.dates import Dates, parse_dates
from markovgen.reading.numbered_dates import NumberedDates, from_numbers
from markovgen.reading.numbers import NumberReader
from markovgen.reading.options import ReadingNotes, checked
from markovgen.reading.quoting import quoted
from markovgen.reading.reading import by_own_label, filtered, open_file
from markovgen.reading.sentinels import warn_of_sentinels
from markovgen.reading.spacing import regularity
from simulators.errors import InputError

_NO_LABEL = ("", "nan", "None", "<NA>")  # as pandas spells a missing one
_MARGIN = 0.04  # of regularity, by which an order of day and month must lead


@dataclass(frozen=True)
class Stamps:
    local: np.ndarray  # datetime64 as the clocks showed it, or float64 for steps
    offsets: np.ndarray | None = None  # from UTC


class LongTable:
    """Columns are given by their positions, which `find` gives."""

    def __init__(self, data: Any, **options: Any) -> None:
        """`data` is a file's path, or what `as_series` takes. The options are those of `read_series`."""
        self.data = data
        self.options = replace(checked(options), long_table=True)
        self.notes = ReadingNotes()
        self.is_a_file = isinstance(data, str | os.PathLike)
        whole = open_file(data, [], self.options, self.notes) if self.is_a_file else arrays.from_data(data)
        self.columns = filtered(whole, self.options, self.notes)
        self._numbers = NumberReader(self.columns, self.options, self.notes)
        self._order = self.options.date_format  # the first column of dates may settle it for the others

    def find(self, wanted: Any) -> int:
        return self.columns.find(by_own_label(self.data, wanted), self.notes)

    def holds_numbers(self, at: int) -> bool:
        return self._numbers.looks_numeric(at) and self._numbers.read(at).is_numeric

    def numbers(self, at: int) -> np.ndarray:
        """NaN where missing. An infinity is refused."""
        values = self._numbers.values(at)
        if self.notes.infinities:
            raise InputError(f"{self.notes.infinities[0]}; no mean loss exists then, so mend that or blank it")
        return values

    def observations(self, at: int) -> np.ndarray:
        """The same, with a warning of any value that may be a code for missing."""
        values = self.numbers(at)
        warn_of_sentinels(self.columns.names[at], values, self.notes)
        return values

    def labels(self, at: int) -> tuple[list[Any], np.ndarray]:
        """The different labels in order, and each row's place among them. Whole numbers stay numbers."""
        column = self.columns.all[at]
        if not column.is_text:
            self._refuse_blanks(at, np.isnan(column.data))
            different, which = np.unique(column.data, return_inverse=True)
            if different.dtype.kind == "f" and not (different % 1).any():
                different = different.astype(np.int64)
            return (different if different.dtype.kind in "iu" else different.astype(str)).tolist(), which
        self._refuse_blanks(at, cells.among(column.data, _NO_LABEL[:1] if self.is_a_file else _NO_LABEL))
        texts, which = cells.distinct(column.data)
        numbered = self.is_a_file and all(re.fullmatch(r"0|[1-9][0-9]{0,17}", text) for text in texts)
        labels = np.array([int(text) for text in texts] if numbered else texts, object)
        order = np.argsort(labels)
        return labels[order].tolist(), np.argsort(order)[which]

    def times(self, at: int) -> Stamps:
        column = self.columns.all[at]
        if not column.is_text and column.data.dtype.kind == "M":
            self._refuse_blanks(at, np.isnat(column.data))
            return Stamps(column.data.astype("M8[us]"), column.offsets)
        if column.is_text:
            self._refuse_blanks(at, cells.absent(column.data, self.options.missing))
        has_a_pattern = "%" in (self._order or "")
        steps = None if has_a_pattern else self._numbers.finite(at)
        if steps is not None:
            self._refuse_others(at, np.isnan(steps))
            dates = self._in_numbers(steps)
            if dates is None:
                return Stamps(steps)
            self._refuse_others(at, np.isnat(dates.times))
            return Stamps(dates.times)
        texts, which = cells.distinct(column.texts())
        written = self._in_text(at, texts)
        self._refuse_others(at, np.isnat(written.local)[which])
        offsets = None if written.offsets is None else written.offsets[which]
        return Stamps(written.local.astype("M8[us]")[which], offsets)

    def cell(self, at: int, row: int) -> str:
        return quoted(self.columns.all[at].text(row))

    def _in_numbers(self, steps: np.ndarray) -> NumberedDates | None:
        """Numbers count steps, unless they are like 20240131 or --date-format says what they are."""
        dates = from_numbers(steps, self._order, named=False)
        if dates and (dates.form.startswith("YYYYMM") or self._order in ("excel", "unix")):
            return dates
        return None

    def _in_text(self, at: int, texts: list[str]) -> Dates:
        dates = parse_dates(cells.strings(texts), self._order)
        if self._order or dates.form not in ("dmy", "mdy"):
            return dates
        # The order of the rows means nothing here, so only the sorted dates can show which reading is a calendar.
        readings = {order: parse_dates(cells.strings(texts), order) for order in ("dmy", "mdy")}
        whole = {order: each for order, each in readings.items() if not np.isnat(each.local).any()}
        if not whole:
            return dates
        merits = {order: regularity(np.unique(each.local)) for order, each in whole.items()}
        if len(whole) == 2 and abs(merits["dmy"] - merits["mdy"]) < _MARGIN:
            raise InputError(
                f"dates such as {self.cell(at, 0)} on {self.columns.place(0)} can be read in two orders; give "
                "--date-format dmy or --date-format mdy"
            )
        self._order = max(merits, key=lambda order: merits[order])
        return whole[self._order]

    def _refuse_blanks(self, at: int, blank: np.ndarray) -> None:
        if blank.any():
            place = self.columns.place(int(blank.argmax()))
            raise InputError(f"{quoted(self.columns.names[at])} is blank on {place}; fill it in, or remove the row")

    def _refuse_others(self, at: int, unread: np.ndarray) -> None:
        if unread.any():
            row = int(unread.argmax())
            raise InputError(
                f"{quoted(self.columns.names[at])} has {self.cell(at, row)} on {self.columns.place(row)}, which is "
                "neither a date nor a step; mend it, or give --date-format"
            )
