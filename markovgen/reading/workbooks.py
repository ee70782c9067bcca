"""A sheet of a workbook as a grid of text, so that its titles, headers and footers are found like a CSV's."""

import io
import re
import zipfile
from typing import Any

from markovgen.reading import files
from markovgen.reading.grid import Grid, from_lists, joined
from markovgen.reading.options import ReadingNotes, ReadingOptions
from markovgen.reading.quoting import folded, quoted, several
from simulators.errors import InputError

_DAMAGED = "the workbook is damaged or has a password; save it again as xlsx or CSV"
_ROWS_AT_ONCE = 20_000


def read_sheet(content: bytes, options: ReadingOptions, notes: ReadingNotes) -> Grid:
    try:
        from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum
    except ImportError:
        raise InputError(
            "reading a workbook needs python-calamine; run `pip install python-calamine`, or save the sheet as CSV"
        ) from None
    try:
        if content.startswith(b"PK"):
            _check_extent(content)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
        if options.sheet is None:
            candidates = [each.name for each in sheets if each.visible == SheetVisibleEnum.Visible]
        else:
            candidates = [_named(options.sheet, [each.name for each in sheets])]
        if not candidates:
            raise InputError("the workbook is empty; see --sheet")
        name, passed_over = _first_large_sheet(book, candidates)
        rows = book.get_sheet_by_name(name).to_python(skip_empty_area=False)
    except (CalamineError, *files.DAMAGE):
        raise InputError(_DAMAGED) from None
    if not rows:
        raise InputError(f"sheet {quoted(name)} is empty; see --sheet")
    notes.facts["sheet"] = name
    others = [each.name for each in sheets if each.name != name]
    if others:
        notes.elsewhere = f"give --sheet, since {quoted(name)} was read and not {several(others)}"
    if passed_over:
        notes.warn(f"read the sheet {quoted(name)}, but not {several(passed_over)}; choose with --sheet")
    parts = []
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        texts = [[_text(cell, options.decimal) for cell in row] for row in rows[start : start + _ROWS_AT_ONCE]]
        parts.append(from_lists(texts, range(start + 1, start + 1 + len(texts))))
    return joined(parts, None)


def _first_large_sheet(book: Any, names: list[str]) -> tuple[str, list[str]]:
    """The first with at least half as many rows of numbers as the largest, and the others that hold numbers."""
    if len(names) == 1:
        return names[0], []
    sizes = {name: _numbers_in(book.get_sheet_by_name(name)) for name in names}
    chosen = next(name for name in names if 2 * sizes[name] >= max(sizes.values()))
    return chosen, [name for name in names if sizes[name] and name != chosen]


def _check_extent(content: bytes) -> None:
    """A sheet is held as a full rectangle, so one stray cell far from the rest could take all the memory."""
    archive = zipfile.ZipFile(io.BytesIO(content))
    for name in archive.namelist():
        if name.startswith("xl/") and name.endswith(".xml"):
            text = archive.read(name)
            letters = {match[1] for match in re.finditer(rb""" r=["']([A-Z]{1,7})\d""", text)}
            rows = (int(match[1]) for match in re.finditer(rb"""row r=["'](\d{1,12})""", text))
            files.check_shape(max(rows, default=0), max(map(_column_number, letters), default=0))


def _column_number(letters: bytes) -> int:
    """A is 1, and AA is 27."""
    number = 0
    for letter in letters:
        number = 26 * number + letter - ord("A") + 1
    return number


def _named(wanted: str | int, names: list[str]) -> str:
    if isinstance(wanted, str):
        for name in names:
            if folded(name) == folded(wanted):
                return name
    if str(wanted) in map(str, range(1, len(names) + 1)):
        return names[int(wanted) - 1]
    raise InputError(f"there is no sheet {quoted(wanted)}; give a number from 1, or one of: {several(names, 40)}")


def _numbers_in(sheet: Any) -> float:
    """About how many rows of a sheet hold a number."""
    head = sheet.to_python(nrows=100) if sheet.height else []
    numbered = sum(any(re.match(r"[-+(]?\d", str(cell)) for cell in row) for row in head)
    return numbered * sheet.height / max(len(head), 1)


def _text(cell: Any, decimal: str | None) -> str:
    if not isinstance(cell, float):
        return str(int(cell) if isinstance(cell, bool) else cell)
    text = repr(cell).removesuffix(".0")
    # A stored 1.234 is not in doubt, as the same text would be. A fourth decimal says so.
    if text[-4:-3] == "." and "e" not in text:
        text += "0"
    return text.replace(".", ",") if decimal == "," else text
