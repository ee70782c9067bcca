"""The way in, for files and for data in memory: the order of the steps."""

import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from markovgen.reading import arrays, cells, files
from markovgen.reading.calendar_words import role
from markovgen.reading.columns import Column, Columns
from markovgen.reading.date_parts import Timeline, one_way
from markovgen.reading.encodings import as_utf8
from markovgen.reading.headers import columns_of
from markovgen.reading.numbers import NumberReader
from markovgen.reading.options import ONE_COLUMN, ReadingNotes, ReadingOptions, checked, listed
from markovgen.reading.ordering import in_time_order
from markovgen.reading.quoting import quoted, several
from markovgen.reading.records import FileTable, Series
from markovgen.reading.sentinels import warn_of_a_first_row_of_codes, warn_of_a_total, warn_of_sentinels
from markovgen.reading.sniffing import separator_of, unwrapped
from markovgen.reading.splitting import split
from markovgen.reading.timeline import find_timeline
from markovgen.reading.wide import warn_if_wide
from markovgen.reading.workbooks import read_sheet
from simulators.errors import InputError


def read_series(file: str | Path, columns: Any = None, *, missing: Any = (), **options: Any) -> Series:
    """Read columns of a file in time order.

    `columns` is a name, a number from 1, or a list of them; by default every column of numbers that is not the time.
    The options are time, date_format, duplicates, where, separator, decimal, encoding, header and sheet.
    """
    given = checked({"missing": missing, **options})
    notes = ReadingNotes()
    wanted = listed(columns)
    return _series(open_file(file, wanted, given, notes), wanted, given, notes)


def as_series(data: Any, columns: Any = None, *, missing: Any = (), **options: Any) -> Series:
    """The same for a list, an array, or a pandas Series or DataFrame. A frame's own labels come before numbers."""
    given = checked({"missing": missing, **options})
    wanted = listed(columns)
    if isinstance(data, Series):
        return _narrowed(data, wanted, given)
    wanted = [by_own_label(data, each) for each in wanted]
    return _series(arrays.from_data(data), wanted, given, ReadingNotes())


def by_own_label(data: Any, wanted: Any) -> Any:
    """A frame's label that is not text, such as 0, becomes its column's number."""
    labels = list(getattr(data, "columns", ()))
    if not isinstance(wanted, str) and wanted in labels:
        return labels.index(wanted) + 1
    return wanted


@np.errstate(over="ignore", invalid="ignore")
def read_table(file: str | Path, *, missing: Any = (), **options: Any) -> FileTable:
    """Read every column of a file's table, in the file's order."""
    given = checked({"missing": missing, **options})
    notes = ReadingNotes()
    table = filtered(open_file(file, [], given, notes), given, notes)
    if len(table.all) > 1 and all(column.is_text for column in table.all):
        has_a_cell = np.any([cells.lengths(column.data) > 0 for column in table.all], axis=0)
        table = table.at(has_a_cell)
    warn_of_a_first_row_of_codes(table, given, notes)
    numbers = NumberReader(table, given, notes)
    columns = []
    for at, column in enumerate(table.all):
        if _is_numeric(numbers, at):
            values = numbers.values(at)
            warn_of_sentinels(table.names[at], values, notes)
        else:
            values = np.array(column.texts().to_pylist(), object)
        columns.append(values)
    labels = tuple(at for at, values in enumerate(columns) if _labels_rows(table, at, values))
    return FileTable(tuple(table.names), tuple(columns), tuple(notes.warnings), labels)


def _labels_rows(table: Columns, at: int, values: np.ndarray) -> bool:
    """An index need not count up: a frame that was filtered, shuffled or joined keeps its old one."""
    column = table.all[at]
    numeric = values.dtype.kind == "f"
    if column.is_index:
        return True
    if numeric and (values % 1 != 0).any():
        return False
    if not any(each.name for each in table.all):
        return at == 0 and numeric and values[0] in (0, 1) and bool((np.diff(values) == 1).all())
    if (at == 0 and not column.name) or re.fullmatch(r"Unnamed: 0(\.\d+)*|level_0", column.name):
        return True
    return role(column.name) == "counter" and len(np.unique(values)) == len(values)


def open_file(file: str | Path, wanted: list[Any], options: ReadingOptions, notes: ReadingNotes) -> Columns:
    """The file's table, before its cells are read as numbers or times."""
    notes.facts["file"] = Path(file).name
    content, kind = files.load(file, notes)
    notes.facts["format"] = kind
    if options.sheet is not None and kind not in ("xlsx", "xls"):
        raise InputError(f"--sheet is for workbooks, and this file is {kind}; leave it out")
    if kind == "npy":
        return arrays.from_npy(content)
    if kind == "parquet":
        return arrays.from_parquet(content)
    if kind == "text":
        wanted_names = [each for each in wanted if isinstance(each, str)]
        content = as_utf8(content, options.encoding, wanted_names, notes)
        if not content or content.isspace():
            raise InputError(f"{quoted(file, 200)} is empty; export or download it again")
        if options.separator != ONE_COLUMN:
            content = unwrapped(content)
        grid = split(content, separator_of(content, options.separator, notes))
    else:
        grid = read_sheet(content, options, notes)
    del content  # it may be large
    return columns_of(grid, options, notes)


@np.errstate(over="ignore", invalid="ignore")  # the tests of what a column is also meet 1e308 and inf
def _series(table: Columns, wanted: list[Any], options: ReadingOptions, notes: ReadingNotes) -> Series:
    chosen = list(dict.fromkeys(table.find(each, notes) for each in wanted))
    table = filtered(table, options, notes)
    numbers = NumberReader(table, options, notes)
    for at in chosen:
        if not numbers.looks_numeric(at):
            numbers.values(at)  # refuses a column of words or dates before any fault of the times can
    timeline = find_timeline(numbers, chosen)
    if timeline:
        notes.facts["time_columns"] = [table.names[at] for at in timeline.columns]
        notes.facts["date_format"] = timeline.form
    chosen = chosen or _data_columns(numbers, timeline)
    values = np.column_stack([numbers.values(at) for at in chosen])
    for at, column in zip(chosen, values.T, strict=True):
        if np.isnan(column).all():
            raise InputError(f"every value of {quoted(table.names[at])} is missing; choose from: {table.listing()}")
        warn_of_sentinels(table.names[at], column, notes)
        if timeline is None and "data_lines" in notes.facts:
            warn_of_a_total(table.names[at], column, table.place(-1), notes)
    if timeline is None and "first_blank_line" in notes.facts:
        line = notes.facts["first_blank_line"]
        notes.warn(f"the rows around the blank line {line} were joined; if it parts two series, keep one")
    if timeline is None:
        _warn_of_a_shuffled_index(table, options, notes)
    if timeline is None or timeline.form == "steps":
        warn_of_a_first_row_of_codes(table, options, notes)
    warn_if_wide(table, timeline, notes)
    ordered = in_time_order(values, timeline, table, options, notes)
    spacing = ordered.spacing
    if spacing.holidays:
        notes.facts["holidays"] = spacing.holidays
    notes.facts["all_columns"] = table.names
    return Series(
        names=tuple(table.names[at] for at in chosen),
        values=np.ascontiguousarray(ordered.values),
        times=ordered.times,
        gaps=np.append(False, spacing.gaps),
        period=spacing.period,
        spacing=spacing.name,
        warnings=tuple(notes.warnings),
        source=notes.facts,
        infinities=tuple(notes.infinities),
        origin=ordered.origin,
        week=spacing.week,
    )


def _warn_of_a_shuffled_index(table: Columns, options: ReadingOptions, notes: ReadingNotes) -> None:
    """Numbers in an index sort nothing, since a frame that was sorted by date keeps its old row numbers."""
    index = [column for column in table.all if column.is_index]
    if options.time is not None or len(index) != 1 or index[0].is_text:
        return
    numbers = index[0].data.astype(float)
    if len(numbers) > 2 and not one_way(numbers) and len(np.unique(numbers)) == len(numbers):
        notes.warn(
            "the index is out of order, and the first row was taken as the oldest; to sort by it give "
            f"--time {quoted(table.names[-1])}, or else --time none"
        )


def _is_numeric(numbers: NumberReader, at: int) -> bool:
    if not numbers.looks_numeric(at):
        return False
    column = numbers.read(at)
    if not column.is_numeric and len(column.unreadable):
        table = numbers.table
        row = column.unreadable[0]
        numbers.notes.warn(
            f"{quoted(table.names[at])} was not read as numbers: {table.place(row)} has "
            f"{quoted(table.all[at].text(row))}; if that means missing, give --missing"
        )
    return column.is_numeric


def _data_columns(numbers: NumberReader, timeline: Timeline | None) -> list[int]:
    """Every column of numbers but the time, an index, those of --where, a counter of rows, and the year again."""
    table = numbers.table
    taken = {table.find(name, numbers.notes) for name, _ in numbers.options.where}
    if timeline:
        taken.update(timeline.columns)
    free = [at for at, column in enumerate(table.all) if at not in taken and not column.is_index]
    numeric = [at for at in free if _is_numeric(numbers, at)]
    if timeline and len(numeric) > 1 and numeric[0] == 0 and _first_counts_the_rows(numbers):
        numeric = numeric[1:]
    if timeline and timeline.times.dtype.kind == "M" and len(numeric) > 1:
        numeric = _without_decimal_years(numbers, numeric, timeline)
    if numeric:
        return numeric
    for at in free:
        if numbers.looks_numeric(at):
            return [at]  # and reading it names the fault
    is_text = "separator" in numbers.notes.facts
    remedy = "if the columns are wrong, give --separator or --header" if is_text else "add one"
    raise InputError(f"no column holds a series of numbers: {table.listing()}; {remedy}")


def _first_counts_the_rows(numbers: NumberReader) -> bool:
    name = numbers.table.all[0].name or "index"
    return role(name) == "counter" and bool((np.diff(numbers.read(0).values) == 1).all())


def _without_decimal_years(numbers: NumberReader, columns: list[int], timeline: Timeline) -> list[int]:
    """A column such as 1958.208 only gives the time again."""
    years = timeline.times.astype("M8[Y]").astype(np.int64) + 1970
    others = [at for at in columns if not (np.floor(numbers.read(at).values) == years).all()]
    return others or columns


def filtered(table: Columns, options: ReadingOptions, notes: ReadingNotes) -> Columns:
    """The rows that --where keeps."""
    for name, value in options.where:
        column = table.all[table.find(name, notes)]
        spellings = [value.strip()]
        if not column.is_text:
            with suppress(ValueError):
                spellings.append(str(float(value)))
        texts = column.texts()
        kept = cells.among(texts, spellings)
        if not kept.any():
            choices, _ = cells.distinct(texts)
            raise InputError(f"no row has {quoted(value)} in {quoted(name)}; choose from: {several(choices, 20)}")
        table = table.at(kept)
    return table


def _narrowed(series: Series, wanted: list[Any], options: ReadingOptions) -> Series:
    if options != ReadingOptions():
        raise InputError("this series has been read already; give the options when reading it")
    if not wanted:
        return series
    table = Columns([Column(*each) for each in zip(series.names, series.values.T, strict=True)], np.arange(0))
    chosen = [table.find(each, ReadingNotes()) for each in wanted]
    return replace(series, names=tuple(series.names[at] for at in chosen), values=series.values[:, chosen])
