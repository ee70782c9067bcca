"""The names of a table's columns, and the rows that are too long or too short for them."""

import re
from collections import Counter
from dataclasses import replace
from itertools import accumulate

import numpy as np

from markovgen.common.text import count
from markovgen.reading import cells
from markovgen.reading.calendar_words import role
from markovgen.reading.cells import DATE, EMPTY, NUMBER, TEXT
from markovgen.reading.columns import Column, Columns
from markovgen.reading.grid import Grid
from markovgen.reading.layout import MOST_HEADER_ROWS, Body, find_body
from markovgen.reading.options import SPACES, Notes, Options
from markovgen.reading.quoting import quoted
from markovgen.reading.rows import RowShape
from simulators.errors import InputError

_UNIT = re.compile(r"[(\[].*[)\]]|[-%$€£°].{0,3}|(?i:units?|[ymdh]{2,4}[-/.:][-/.:ymdhs ]+)")
_RULE = re.compile(r"[-=_+:|*~` ]{3,}")


def columns_of(grid: Grid, options: Options, notes: Notes) -> Columns:
    body = _without_remarks(grid, find_body(grid, options, notes), options)
    headers = _header_rows(grid, body, options, notes)
    width = max([body.shape.width, *(len(_trimmed(names)) for names in headers.values())])
    if grid.separator is None:
        width = max(width, int(grid.widths[body.rows].max()))
    rows = [(names + [""] * width)[:width] for names in headers.values()]
    if grid.separator is not None:
        _check_widths(grid, body, width, max(map(len, headers.values()), default=width), notes)
    names = _names(rows, body.shape.key) if rows else [""] * width
    if len(rows) > 1 and rows[-1] != names and cells.matches(cells.strings(rows[-1]), r"^[-+]?[\d.,]*\d$").any():
        line = grid.lines[max(headers)]
        notes.warn(
            f"line {line} holds numbers but was read as part of the header; if it is data, give --header {line - 1}"
        )
    found = [
        Column(name, grid.column(number, body.rows), tuple(row[number] for row in rows))
        for number, name in enumerate(names)
    ]
    for edge in (-1, 0):  # left by a separator at the end of each line, or by a margin
        while len(found) > 1 and not found[edge].name and not cells.lengths(found[edge].data).any():
            found.pop(edge)
    lines = grid.lines[body.rows]
    if grid.separator and (np.diff(lines) > 1).any():
        _warn_of_swallowed_rows(found, lines, grid.separator, notes)
    if len(lines) == 1 and not headers and width > 3 and (body.shape.kinds[:-1] == NUMBER).all():
        notes.warn(f"the only row of numbers, line {lines[0]}, was read as one series from left to right")
        found, lines = [Column("", grid.block(body.rows, len(found)))], np.repeat(lines, len(found))
    notes.facts["header_lines"] = [int(grid.lines[row]) for row in headers]
    notes.facts["data_lines"] = [int(lines[0]), int(lines[-1])]
    return Columns(found, lines, "row" if grid.separator is None else "line")


def _without_remarks(grid: Grid, body: Body, options: Options) -> Body:
    """Between spaces, a remark on most rows passes for a last column, until the header shows that it has no name."""
    shape = body.shape
    if grid.separator != SPACES or not (shape.kinds[shape.key :] == TEXT).any():
        return body
    above = [_stated_header(grid, options.header)] if options.header else body.above[-3:]
    if options.header == 0 or any(_aligned(grid.row(row), grid, body) for row in above):
        return body
    for row in reversed(above):
        names = _uncommented(grid.row(row), grid, body) or grid.row(row)
        width = len(names)
        if not shape.key < width < shape.width or shape.kinds[width] != TEXT:
            continue
        ends_the_values = shape.valued[width - 1] or not shape.valued[width:].any()
        if ends_the_values and (role(names[0]) or (grid.widths[body.rows] == width).any()):
            return replace(body, shape=RowShape(width, shape.kinds[:width], shape.key))
    return body


def _stated_header(grid: Grid, line: int) -> int:
    return int(np.searchsorted(grid.lines, line, side="right")) - 1


def _warn_of_swallowed_rows(found: list[Column], lines: np.ndarray, separator: str, notes: Notes) -> None:
    """Two stray quotes, such as ditto marks, make one valid cell of all the lines between them."""
    mark = f"\\x{ord(separator):02x}"
    pattern = rf"(?:^|\n)-?\d[^{mark}\n]*(?:{mark}[^{mark}\n]*){{{min(len(found) - 1, 20)}}}"
    rows = np.flatnonzero(np.diff(lines) > 1)
    for column in found:
        texts = cells.take(column.data, rows)
        if (hits := cells.matches(texts, pattern) & (cells.kinds(texts) == TEXT)).any():
            notes.warn(
                f"a quote on line {lines[rows[hits][0]]} takes in what looks like the next row; remove it if stray"
            )
            return


def _trimmed(names: list[str]) -> list[str]:
    return names[: max((at + 1 for at, name in enumerate(names) if name), default=0)]


def _header_rows(grid: Grid, body: Body, options: Options, notes: Notes) -> dict[int, list[str]]:
    """Each header row's cells, from the top down."""
    if options.header == 0:
        return {}
    if options.header:
        row = _stated_header(grid, options.header)
        names = _uncommented(grid.row(row), grid, body) or grid.row(row)
        return {row: _aligned(names, grid, body) or names}
    found: dict[int, list[str]] = {}
    unfit, comments = None, []
    for row in reversed(body.above[-200:]):
        names = grid.row(row)
        if not any(names) and found:
            break
        if not any(names) or _RULE.fullmatch("".join(names)):
            continue
        if (bare := _uncommented(names, grid, body)) is not None:
            comments.append((row, bare))
            continue
        aligned = _aligned(names, grid, body)
        if aligned is None or not _could_be_names(aligned, body, nearest=not found):
            if not found and unfit is None and aligned is None:
                unfit = row
            if found or unfit is None or row < unfit - 1:
                break
        elif len(found) < MOST_HEADER_ROWS:
            found = {row: aligned, **found}
    fitting = [(row, names) for row, names in comments[:3] if len(names) == body.shape.width and any(names)]
    if not found and fitting:
        found = dict(reversed([each for each in fitting if each[0] >= fitting[0][0] - (body.shape.width > 1)]))
    if not found and unfit is not None and len(_trimmed(grid.row(unfit))) > 1:
        problem = (
            f"line {grid.lines[unfit]} has {count(grid.widths[unfit], 'name')}, and the rows below it have "
            f"{count(body.shape.width, 'cell')}"
        )
        if grid.separator == ",":
            raise InputError(f"{problem}; quote numbers that hold commas, or give --header 0 if that line is a title")
        notes.warn(f"{problem}, so the columns go by number; if the cells are split wrongly, give --separator")
    return found


def _uncommented(names: list[str], grid: Grid, body: Body) -> list[str] | None:
    """The cells of a comment without its sign, or None for any other row."""
    if not names or not (sign := re.match(r"#+ ?|//+ ?|%+(?: |$)|```.*", names[0])):
        return None
    first = names[0][sign.end() :].strip()
    if first or grid.separator != SPACES:
        return [first or names[0][:1] * (len(names) > 1), *names[1:]]
    return names if len(names) == body.shape.width and body.shape.kinds[0] == EMPTY else names[1:]


def _aligned(names: list[str], grid: Grid, body: Body) -> list[str] | None:
    """A name for each column, or None if the row's length does not fit the table."""
    width, kinds = body.shape.width, body.shape.kinds
    if grid.separator is None or len(names) == width or (grid.separator != SPACES and len(names) >= body.shape.used):
        return names
    if len(names) != width - 1 or not names:
        return None
    if grid.separator == SPACES and width > 2 and kinds[0] == kinds[1] == DATE:  # one name for a day and its hour
        return [names[0], "", *names[1:]]
    # R and pandas leave out the name of the row labels.
    labels = grid.column(0, body.rows[:50]).to_pylist()
    counted = (
        len(labels) > 2 and all(map(str.isdecimal, labels)) and (np.diff([float(label) for label in labels]) == 1).all()
    )
    is_title = width == 2 and " " in names[0]
    names_the_first = role(names[0]) is not None and kinds[1] != DATE
    if not is_title and (counted if kinds[0] == NUMBER else grid.separator != ",") and not names_the_first:
        return ["", *names]
    return None


def _could_be_names(names: list[str], body: Body, nearest: bool) -> bool:
    if re.match(r"(?i)sep=", names[0]) or names[0].endswith(":"):
        return False
    if body.shape.used == 1:
        return True
    if not any(names[1:]):  # a title, unless it is the row where pandas names the index
        return nearest and role(names[0]) is not None
    if nearest or role(names[0]):
        return True
    # Above the names, a row with values in it is a detail of the export.
    return (
        len(_trimmed(names)) <= body.shape.width
        and not cells.matches(cells.strings(names), r"^[-+]?\d[-\d.,/: ]*$").any()
    )


def _names(rows: list[list[str]], key: int) -> list[str]:
    """The row with the most different names. Other rows fill its blanks, and tell its repeated names apart."""

    def merit(at: int) -> tuple[float, int]:
        names = {name for name in rows[at] if name and not _UNIT.fullmatch(name)}
        dated = role(rows[at][key]) is not None and len(names) > 1
        return len(names) + 1.5 * dated + 0.25 * all(rows[at][1:]), at if len(rows[at]) == 1 else -at

    best = max(range(len(rows)), key=merit)
    names = list(rows[best])
    if not any(rows[-1][1:]) and len(names) > 1 and rows[-1][0]:
        names[0] = rows[-1][0]
    for at, row in enumerate(rows):
        if at != best:
            uses = Counter(names)
            extra = list(accumulate(row, _spanning)) if at < best else row
            names = [
                " ".join((more, name) if at < best else (name, more)).strip() if uses[name] > 1 or not name else name
                for name, more in zip(names, extra, strict=True)
            ]
    return [" ".join(name.split("\n")) for name in names]


def _spanning(last: str, name: str) -> str:
    """A group's name stands only over its first column."""
    return name or last


def _check_widths(grid: Grid, body: Body, width: int, named: int, notes: Notes) -> None:
    """A row of another length is read only if its cells cannot have slipped into the wrong columns."""
    shape, widths = body.shape, grid.widths[body.rows]
    long = body.rows[widths > max(width, named)]
    if len(long):
        kinds = grid.kinds(long, int(grid.widths[long].max()))
        own, extra = kinds[:, : shape.width], kinds[:, width:]
        worded = own == TEXT
        if grid.separator == SPACES:  # a value may bear any mark, and a remark may hold a number after its first word
            worded &= ~cells.matches(grid.block(long, shape.width), r"^[-+]?[\d.,]*\d\W+$").reshape(own.shape)
            extra = extra[:, :1]
        slipped = worded[:, shape.valued].any(axis=1) | (own[:, ~shape.valued] >= NUMBER).any(axis=1)
        slipped |= (extra >= NUMBER).any(axis=1)
        if slipped.any():
            row = long[slipped][0]
            raise InputError(
                f"line {grid.lines[row]} has {grid.widths[row]} cells where the table has {width}, so they cannot be "
                f"placed: {quoted((grid.separator or '').join(grid.row(row)), 60)}; quote cells that hold the "
                "separator, or give --separator"
            )
        notes.warn(f"ignored the extra cells of {count(len(long), 'row')}, first line {grid.lines[long[0]]}")
    used = shape.used
    if width > shape.width and grid.separator == "," and (widths > shape.width).any():
        used = width
    short = body.rows[(widths < used) & (widths > 0)]
    if len(short) and width > 1:
        unplaced = short[(grid.widths[short] > 1) & (short != body.rows[-1])]
        if not grid.positional and len(unplaced) and shape.valued[-1]:
            remedy = f"--header {grid.lines[unplaced[0]]}" if unplaced[0] == body.rows[0] else "--separator"
            raise InputError(
                f"line {grid.lines[unplaced[0]]} has {grid.widths[unplaced[0]]} cells where the table has {width}, "
                f"and spaces do not show which is absent; write NA in its place, or give {remedy}"
            )
        notes.warn(
            f"read the absent last cells of {count(len(short), 'row')} as missing, first line {grid.lines[short[0]]}"
        )
