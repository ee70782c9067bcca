"""Values that probably are not observations."""

import re

import numpy as np

from markovgen.common.text import count
from markovgen.reading import cells
from markovgen.reading.columns import Columns
from markovgen.reading.numbers import NumberReader
from markovgen.reading.options import ReadingNotes, ReadingOptions
from markovgen.reading.quoting import quoted

_FEWEST_ROWS = 8  # for a first row to be told from the rest
_FAR = 2  # times the range of a column, beyond its ends
_CODES = re.compile(r"-?(9{2,}|8{3,}|7{3,})(\.(9+|8+|7+))?|-9(\.9+)?|-?3276[78]|65535|-?214748364[78]|.*e\+[23]\d+")


def warn_of_sentinels(name: str, values: np.ndarray, notes: ReadingNotes) -> None:
    """Look at the extremes: a code for missing lies apart from the data, and has a usual form or repeats."""
    values = values[~np.isnan(values)]
    for sign in (1, -1):
        rest = sign * values
        suspects: list[tuple[float, int]] = []
        for _ in range(3):  # a file may use several codes
            if len(rest) < 4:
                break
            low = float(rest.min())
            uses = int(np.count_nonzero(rest == low))
            rest = rest[rest > low]
            suspects.append((sign * low + 0.0, uses))  # adding zero turns -0.0 into 0.0
            if _stands_apart(low, sign, uses, rest):
                for code, rows in suspects:
                    text = _written(code)
                    notes.warn(
                        f"{quoted(name)} has {text} in {count(rows, 'row')}, far from its other values; "
                        f"if that means missing, give --missing={text}"
                    )
                suspects = []
            elif not _CODES.fullmatch(_written(sign * low)):
                break


def _written(code: float) -> str:
    """A code that was stored in single precision is shown with that precision's digits."""
    with np.errstate(over="ignore"):
        single = np.float32(code)
    text = str(single) if float(single) == code and abs(code) < 1e6 else repr(code)
    return text.removesuffix(".0")


def _stands_apart(low: float, sign: int, uses: int, rest: np.ndarray) -> bool:
    if len(rest) < 3 or len(np.unique(rest[:: len(rest) // 1000 + 1])) < 3:
        return False  # the states of a small chain are all far apart
    nearest = float(rest.min())
    distance = nearest - low
    spread = float(np.quantile(rest, 0.99, method="lower")) - nearest
    alone_negative = sign == 1 and low < 0 <= nearest
    if _CODES.fullmatch(_written(sign * low)):
        return alone_negative or distance > spread / 2
    if low != round(low) or (uses < 3 and low != 0):
        return False
    return distance > spread or (alone_negative and (distance > spread / 10 + 1 or low <= -100))


def warn_of_a_total(name: str, values: np.ndarray, place: str, notes: ReadingNotes) -> None:
    """An unlabelled last row that adds up the others."""
    if len(values) > 5 and np.abs(values[~np.isnan(values)]).max(initial=0) < 1e290:
        total = np.nansum(values[:-1])
        if abs(values[-1] - total) < 1e-9 * abs(total) and abs(total) > 2 * np.nanmax(np.abs(values[:-1])):
            notes.warn(f"the last value of {quoted(name)}, on {place}, is the sum of the others; delete it if a total")


def warn_of_a_first_row_of_codes(table: Columns, options: ReadingOptions, notes: ReadingNotes) -> None:
    """Station numbers or coordinates above the data: far from their columns, or whole numbers above fractions."""
    size = len(table.lines)
    if options.header is not None or options.where or "data_lines" not in notes.facts or size < _FEWEST_ROWS:
        return
    sample = table.at(np.union1d(np.arange(min(size, 20)), cells.spread(size)))
    numbers = NumberReader(sample, options, ReadingNotes())
    far = []
    whole = []
    unlike = []
    for at, column in enumerate(sample.all[:50]):
        values = numbers.finite(at)
        if values is None or np.isnan(values[0]):
            continue
        rest = values[1:][~np.isnan(values[1:])]
        if len(np.unique(rest)) < 2:
            continue
        far.append(max(rest.min() - values[0], values[0] - rest.max()) > _FAR * np.ptp(rest))
        whole.append(column.text(0).isdecimal())
        unlike.append(whole[-1] and values[0] != 0 and np.mean(rest % 1 != 0) > 0.85)
    headless = not notes.facts["header_lines"]
    if far and (np.mean(far) >= 0.5 or (all(whole) and any(far)) or (headless and all(unlike))):
        warn_of_the_first_line(table.unit, int(table.lines[0]), notes)


def warn_of_the_first_line(unit: str, line: int, notes: ReadingNotes) -> None:
    notes.warn(
        f"{unit} {line} is unlike the rows below it, but was read as data; if it holds names or codes, give "
        f"--header {line}"
    )
