"""The names of a table's columns."""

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
from markovgen.reading.options import SPACES, ReadingNotes, ReadingOptions
from markovgen.reading.ragged import check_widths, warn_of_swallowed_rows
from markovgen.reading.rows import RowShape
from simulators.errors import InputError

_UNIT = re.compile(r"[(\[].*[)\]]|[-%$€£°].{0,3}|(?i:units?|[ymdh]{2,4}[-/.:][-/.:ymdhs ]+)")
_RULE = re.compile(r"[-=_+:|*~` ]{3,}")


def columns_of(grid: Grid, options: ReadingOptions, notes: ReadingNotes) -> Columns:
    body = _without_remarks(grid, find_body(grid, options, notes), options)
    headers = _header_rows(grid, body, options, notes)
    width = max([body.shape.width, *(len(_trimmed(names)) for names in headers.values())])
    if grid.separator is None:
        width = max(width, int(grid.widths[body.rows].max()))
    else:
        check_widths(grid, body, width, max(map(len, headers.values()), default=width), notes)
    rows = [(names + [""] * width)[:width] for names in headers.values()]
    names = _names(rows, body.shape.key) if rows else [""] * width
    if len(rows) > 1 and rows[-1] != names and cells.matches(cells.strings(rows[-1]), r"^[-+]?[\d.,]*\d$").any():
        line = grid.lines[max(headers)]
        notes.warn(
            f"line {line} holds numbers but was read as part of the header; if it is data, give --header {line - 1}"
        )
    columns = [
        Column(name, grid.column(number, body.rows), tuple(row[number] for row in rows))
        for number, name in enumerate(names)
    ]
    for edge in (-1, 0):  # left by a separator at the end of each line, or by a margin
        while len(columns) > 1 and not columns[edge].name and not cells.lengths(columns[edge].data).any():
            columns.pop(edge)
    lines = grid.lines[body.rows]
    if grid.separator and (np.diff(lines) > 1).any():
        warn_of_swallowed_rows(columns, lines, grid.separator, notes)
    if len(lines) == 1 and not headers and width > 3 and (body.shape.kinds[:-1] == NUMBER).all():
        notes.warn(f"the only row of numbers, line {lines[0]}, was read as one series from left to right")
        lines = np.repeat(lines, len(columns))
        columns = [Column("", grid.block(body.rows, len(columns)))]
    notes.facts["header_lines"] = [int(grid.lines[row]) for row in headers]
    notes.facts["data_lines"] = [int(lines[0]), int(lines[-1])]
    return Columns(columns, lines, "row" if grid.separator is None else "line")


def _without_remarks(grid: Grid, body: Body, options: ReadingOptions) -> Body:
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


def _trimmed(names: list[str]) -> list[str]:
    """Without the empty names at the end."""
    end = max((at + 1 for at, name in enumerate(names) if name), default=0)
    return names[:end]


def _header_rows(grid: Grid, body: Body, options: ReadingOptions, notes: ReadingNotes) -> dict[int, list[str]]:
    """Each header row's cells, from the top down."""
    if options.header == 0:
        return {}
    if options.header:
        row = _stated_header(grid, options.header)
        names = _uncommented(grid.row(row), grid, body) or grid.row(row)
        return {row: _aligned(names, grid, body) or names}
    headers: dict[int, list[str]] = {}
    comments = []
    unfit = None  # the nearest row of words whose length does not fit the table
    for row in reversed(body.above[-200:]):
        names = grid.row(row)
        if not any(names) and headers:
            break
        if not any(names) or _RULE.fullmatch("".join(names)):
            continue
        comment = _uncommented(names, grid, body)
        if comment is not None:
            comments.append((row, comment))
            continue
        aligned = _aligned(names, grid, body)
        if aligned is None or not _could_be_names(aligned, body, nearest=not headers):
            if not headers and unfit is None and aligned is None:
                unfit = row
            if headers or unfit is None or row < unfit - 1:
                break
        elif len(headers) < MOST_HEADER_ROWS:
            headers = {row: aligned, **headers}
    headers = headers or _header_in_comments(comments, body.shape.width)
    if not headers and unfit is not None and len(_trimmed(grid.row(unfit))) > 1:
        _complain_of_unfit_names(grid, unfit, body.shape.width, notes)
    return headers


def _header_in_comments(comments: list[tuple[int, list[str]]], width: int) -> dict[int, list[str]]:
    """`comments` come nearest first. The nearest that fits is a header row, and the one just above it may be too."""
    fitting = [(row, names) for row, names in comments[:3] if len(names) == width and any(names)]
    if not fitting:
        return {}
    nearest = fitting[0][0]
    top = nearest - 1 if width > 1 else nearest
    return {row: names for row, names in reversed(fitting) if row >= top}


def _complain_of_unfit_names(grid: Grid, row: int, width: int, notes: ReadingNotes) -> None:
    names = count(grid.widths[row], "name")
    problem = f"line {grid.lines[row]} has {names}, and the rows below it have {count(width, 'cell')}"
    if grid.separator == ",":
        raise InputError(f"{problem}; quote numbers that hold commas, or give --header 0 if that line is a title")
    notes.warn(f"{problem}, so the columns go by number; if the cells are split wrongly, give --separator")


def _uncommented(names: list[str], grid: Grid, body: Body) -> list[str] | None:
    """The cells of a comment without its sign, or None for any other row."""
    sign = re.match(r"#+ ?|//+ ?|%+(?: |$)|```.*", names[0]) if names else None
    if not sign:
        return None
    first = names[0][sign.end() :].strip()
    if first:
        return [first, *names[1:]]
    if grid.separator != SPACES:  # the sign is the first column's name, if there are others
        return [names[0][0], *names[1:]] if len(names) > 1 else [""]
    if len(names) == body.shape.width and body.shape.kinds[0] == EMPTY:
        return names
    return names[1:]


def _aligned(names: list[str], grid: Grid, body: Body) -> list[str] | None:
    """A name for each column, or None if the row's length does not fit the table."""
    width = body.shape.width
    kinds = body.shape.kinds
    if grid.separator is None or len(names) == width or (grid.separator != SPACES and len(names) >= body.shape.used):
        return names
    if len(names) != width - 1 or not names:
        return None
    if grid.separator == SPACES and width > 2 and kinds[0] == kinds[1] == DATE:  # one name for a day and its hour
        return [names[0], "", *names[1:]]
    # R and pandas leave out the name of the row labels.
    is_title = width == 2 and " " in names[0]
    names_the_first = role(names[0]) is not None and kinds[1] != DATE
    labelled = _first_column_counts(grid, body) if kinds[0] == NUMBER else grid.separator != ","
    if labelled and not is_title and not names_the_first:
        return ["", *names]
    return None


def _first_column_counts(grid: Grid, body: Body) -> bool:
    labels = grid.column(0, body.rows[:50]).to_pylist()
    if len(labels) <= 2 or not all(map(str.isdecimal, labels)):
        return False
    return bool((np.diff([float(label) for label in labels]) == 1).all())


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
    has_a_value = cells.matches(cells.strings(names), r"^[-+]?\d[-\d.,/: ]*$").any()
    return len(_trimmed(names)) <= body.shape.width and not has_a_value


def _names(rows: list[list[str]], key: int) -> list[str]:
    """The row with the most different names. Other rows fill its blanks, and tell its repeated names apart."""
    merits = [_merit(row, key) for row in rows]
    best_rows = [at for at, merit in enumerate(merits) if merit == max(merits)]
    best = best_rows[-1] if len(rows[0]) == 1 else best_rows[0]  # above a single name stands a title
    names = list(rows[best])
    if not any(rows[-1][1:]) and len(names) > 1 and rows[-1][0]:  # where pandas names the index
        names[0] = rows[-1][0]
    for row in rows[:best]:
        names = _told_apart(names, list(accumulate(row, _spanning)), in_front=True)
    for row in rows[best + 1 :]:
        names = _told_apart(names, row, in_front=False)
    return [name.replace("\n", " ") for name in names]


def _merit(row: list[str], key: int) -> float:
    names = {name for name in row if name and not _UNIT.fullmatch(name)}
    merit = float(len(names))
    if role(row[key]) is not None and len(names) > 1:
        merit += 1.5
    if all(row[1:]):
        merit += 0.25
    return merit


def _told_apart(names: list[str], additions: list[str], in_front: bool) -> list[str]:
    """Each name that is blank or repeated, joined with its addition."""
    uses = Counter(names)
    longer = []
    for name, addition in zip(names, additions, strict=True):
        if name and uses[name] == 1:
            longer.append(name)
        elif in_front:
            longer.append(f"{addition} {name}".strip())
        else:
            longer.append(f"{name} {addition}".strip())
    return longer


def _spanning(last: str, name: str) -> str:
    """A group's name stands only over its first column."""
    return name or last
