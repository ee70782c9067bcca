"""Lines of text to cells, given the separator."""

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from markovgen.reading import cells
from markovgen.reading.files import check_shape
from markovgen.reading.grid import Grid, by_rows, from_lists, joined
from markovgen.reading.options import ONE_COLUMN, SPACES

_BLOCK = 1 << 18  # bytes. A block with an odd line in it goes the slow way, so blocks are small
_LINES_IN_A_CELL = 50
_NO_SEPARATOR = "\x1f"  # a character that no text holds, for a file of one column
_WORD = re.compile(r'"[^"]*"(?!\S)|\S+', re.ASCII)  # a no-break space groups digits
_COMMENT = r"(?:^|\s)#"  # and not a mark on a value, as in 61.2#
_NUMBER = re.compile(r"[-+.]?\d")


def split(content: bytes, separator: str) -> Grid:
    check_shape(content.count(b"\n"), 1)
    if separator == SPACES:
        return _split_at_spaces(content)
    if separator == ONE_COLUMN and b'""' in content:  # how pandas tells a missing value from a blank line
        content = re.sub(rb'(?m)^""$', b"NA", content)
    mark = separator or _NO_SEPARATOR
    check_shape(1, content.count(mark.encode(), 0, content.find(b"\n")))
    parts = []
    line = 1
    cells_so_far = 0
    for block in _blocks(content):
        size = block.count(b"\n") + 1
        parts.append(_rectangle(block, mark, line, size) or _ragged(block.decode().split("\n"), mark, line))
        line += size
        cells_so_far += len(parts[-1].texts)
        if cells_so_far > 10**7:
            check_shape(line, cells_so_far // line)
    return joined(parts, separator)


def split_line(line: str, separator: str) -> list[str]:
    """One line alone. A quote that is never closed is a character like any other."""
    if separator == SPACES:
        return [_unquoted(word) for word in _WORD.findall(re.sub(r"(?<=\d)\s+#\s.*", "", line))]
    separator = separator or _NO_SEPARATOR
    if '"' in line and line.count('"') % 2 == 0:
        with suppress(csv.Error):
            return next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return line.split(separator)


def _unquoted(word: str) -> str:
    return word[1:-1] if len(word) > 1 and word[0] == word[-1] == '"' else word


def _blocks(content: bytes) -> Iterator[bytes]:
    """Whole lines, cut outside quotes where that can be done."""
    start = 0
    while (end := content.find(b"\n", start + _BLOCK)) >= 0:
        quotes = content.count(b'"', start, end)
        for _ in range(_LINES_IN_A_CELL):
            later = content.find(b"\n", end + 1)
            if quotes % 2 == 0 or later < 0:
                break
            quotes += content.count(b'"', end, later)
            end = later
        yield content[start:end]
        start = end + 1
    yield content[start:].removesuffix(b"\n")


def _rectangle(block: bytes, separator: str, line: int, size: int) -> Grid | None:
    """The quick way, for a block whose lines all have the same number of cells."""
    if b'"' in block and (b' "' in block or block.count(b'"') % 2):
        return None
    width = len(split_line(block.partition(b"\n")[0].decode(), separator))
    check_shape(1, width)
    names = [str(number) for number in range(width)]
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(block + b"\n"),
            arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=len(block) + 2),
            arrow_csv.ParseOptions(delimiter=separator),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )
    except pa.ArrowInvalid:
        return None
    if table.num_rows != size:
        return None
    texts = pa.concat_arrays([chunk for column in table.columns for chunk in column.chunks])
    rows = np.arange(size, dtype=np.int32)
    return Grid(texts, rows, np.full(size, size, np.int32), np.full(size, width, np.int32), rows + line)


def _ragged(lines: list[str], separator: str, first: int) -> Grid:
    rows = []
    numbers = []
    at = 0
    while at < len(lines):
        row, lines_used = _row_at(lines, at, separator)
        rows.append(row)
        numbers.append(first + at)
        at += lines_used
    return from_lists(rows, numbers)


def _row_at(lines: list[str], at: int, separator: str) -> tuple[list[str], int]:
    """The row that starts on a line, and how many lines it takes: a cell in quotes may hold line ends."""
    if lines[at].count('"') % 2 and not lines[at].startswith("#"):
        reader = csv.reader(
            (line + "\n" for line in lines[at : at + _LINES_IN_A_CELL]),
            delimiter=separator,
            skipinitialspace=True,
            strict=True,
        )
        with suppress(csv.Error):
            row = next(reader)
            return row, reader.line_num
    return split_line(lines[at], separator), 1


def _split_at_spaces(content: bytes) -> Grid:
    offsets = pa.py_buffer(np.array([0, len(content)], np.int32))
    whole = pa.Array.from_buffers(pa.string(), 1, [None, offsets, pa.py_buffer(content)])
    lines = pc.split_pattern(whole, "\n").flatten()
    words = pc.ascii_split_whitespace(pc.ascii_trim_whitespace(lines))
    widths = cells.to_numpy(pc.list_value_length(words), "int32")
    grid = by_rows(words.flatten(), widths, np.arange(1, len(lines) + 1))

    sample = cells.take(lines, cells.spread(len(lines))).to_pylist()
    numbered = [line for line in sample if re.search(r"(?<!\S)[-+.]?\d", line) and not re.search(_COMMENT, line)]
    spans = _spans([line.expandtabs() for line in numbered])
    again = np.zeros(len(lines), bool)  # the lines that must be split one by one
    if b'"' in content or b"#" in content:
        again = cells.matches(lines, f'"|{_COMMENT}')
    if spans:
        again |= widths != len(spans)
        again |= _ends_in_a_remark(lines, spans[-1][1], sample)
    rows = [
        _by_position(line.expandtabs(), spans) or split_line(line, SPACES)
        for line in cells.take(lines, again).to_pylist()
    ]
    rest = Grid(grid.texts, grid.starts[~again], grid.strides[~again], grid.widths[~again], grid.lines[~again])
    return joined([rest, from_lists(rows, grid.lines[again].tolist())], SPACES, positional=bool(spans))


def _ends_in_a_remark(lines: pa.Array, edge: int, sample: list[str]) -> np.ndarray:
    """A blank cell and a remark of one word leave a line with the usual number of words."""
    pattern = rf"\d.*\s[(\[]?[{cells.LETTER}]\S*\s*$"
    beyond = cells.lengths(lines) >= edge + 2
    if not beyond.any() or cells.matches(cells.strings(sample), pattern).mean() > 0.9:  # the last column is of words
        return np.zeros(len(lines), bool)
    beyond[beyond] = cells.matches(cells.take(lines, beyond), pattern)
    return beyond


def _spans(lines: Sequence[str]) -> list[tuple[int, int]]:
    """Where each column lies, if the usual lines are padded so that their cells stand below one another."""
    places = [[word.span() for word in _WORD.finditer(line)] for line in lines]
    if not places:
        return []
    width = np.bincount([len(each) for each in places]).argmax()
    usual = np.array([each for each in places if len(each) == width])
    starts = np.sort(usual[:, :, 0], axis=0)
    ends = np.sort(usual[:, :, 1], axis=0)
    spare = len(usual) // 20  # a title may happen to have as many words
    left = starts[spare]
    right = ends[-1 - spare]
    padded = (usual[:, 1:, 0] - usual[:, :-1, 1] > 1).any()
    apart = (left[1:] > right[:-1]).all()
    if not (padded and apart):
        return []
    return list(zip(left.tolist(), right.tolist(), strict=True))


def _by_position(line: str, spans: Sequence[tuple[int, int]]) -> list[str] | None:
    """Put each word in the column that it stands in. That places blank cells, and keeps `New York` in one.

    A remark to the right of the last column becomes one more cell.
    """
    if not spans or '"' in line or re.search(_COMMENT, line):
        return None
    left, right = np.array(spans).T
    row = [""] * len(spans)
    end = -2  # of the word before
    column = 0
    for word in _WORD.finditer(line):
        overlaps = np.minimum(right, word.end()) - np.maximum(left, word.start())
        number = bool(_NUMBER.match(word[0]))
        after_values = _NUMBER.match(row[-1].strip() or row[column].strip())
        if not number and word.start() > right[-1] and after_values:
            return [*row, line[word.start() :]]
        if number and ((overlaps > 0).sum() != 1 or row[overlaps.argmax()]):
            return None
        if number or overlaps.max() > 0 or word.start() > end + 1:
            column = int(overlaps.argmax())
        if row[column] and not re.search(r"[^\W\d]", row[column]):
            return None
        row[column] += f" {word[0]}"
        end = word.end()
    return row[: column + 1]
