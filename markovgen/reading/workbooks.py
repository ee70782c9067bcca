"""A sheet of a workbook as a grid of text, so that its titles, headers and footers are found like a CSV's."""

import io
import re
import zipfile
from typing import Any

from markovgen.reading import files
from markovgen.reading.grid import Grid, from_lists, joined
from markovgen.reading.options import Notes, Options
from markovgen.reading.quoting import folded, quoted, several
from simulators.errors import InputError

_DAMAGED = "the workbook is damaged or has a password; save it again as xlsx or CSV"
_ROWS_AT_ONCE = 20_000


def read_sheet(content: bytes, options: Options, notes: Notes) -> Grid:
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
            names = [each.name for each in sheets if each.visible == SheetVisibleEnum.Visible]
        else:
            names = [_named(options.sheet, [each.name for each in sheets])]
        sizes = {name: _numbers_in(book.get_sheet_by_name(name)) for name in names} if len(names) > 1 else {}
        name = next((name for name in names if 2 * sizes.get(name, 0) >= max(sizes.values(), default=0)), None)
        rows = book.get_sheet_by_name(name).to_python(skip_empty_area=False) if name else []
    except (CalamineError, *files.DAMAGE):
        raise InputError(_DAMAGED) from None
    if not rows:
        raise InputError(f"{f'sheet {quoted(name)}' if name else 'the workbook'} is empty; see --sheet")
    notes.facts["sheet"] = name
    if others := [each.name for each in sheets if each.name != name]:
        notes.elsewhere = f"give --sheet, since {quoted(name)} was read and not {several(others)}"
    if others := [other for other, size in sizes.items() if size and other != name]:
        notes.warn(f"read the sheet {quoted(name)}, but not {several(others)}; choose with --sheet")
    parts = []
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        texts = [[_text(cell, options.decimal) for cell in row] for row in rows[start : start + _ROWS_AT_ONCE]]
        parts.append(from_lists(texts, range(start + 1, start + 1 + len(texts))))
    return joined(parts, None)


def _check_extent(content: bytes) -> None:
    """A sheet is held as a full rectangle, so one stray cell far from the rest could take all the memory."""
    archive = zipfile.ZipFile(io.BytesIO(content))
    for name in archive.namelist():
        if name.startswith("xl/") and name.endswith(".xml"):
            text = archive.read(name)
            letters = {found[1] for found in re.finditer(rb""" r=["']([A-Z]{1,7})\d""", text)}
            rows = max((int(found[1]) for found in re.finditer(rb"""row r=["'](\d{1,12})""", text)), default=0)
            columns = max((sum((c - 64) * 26**at for at, c in enumerate(each[::-1])) for each in letters), default=0)
            files.check_shape(rows, columns)


def _named(wanted: str | int, names: list[str]) -> str:
    for name in names if isinstance(wanted, str) else ():
        if folded(name) == folded(str(wanted)):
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
    text += "0" * (text[-4:-3] == "." and "e" not in text)
    return text.replace(".", ",") if decimal == "," else text
