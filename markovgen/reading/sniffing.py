"""Which separator a text uses."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import chain

import numpy as np

from markovgen.reading import cells
from markovgen.reading.options import ONE_COLUMN, SEPARATORS, SPACES, ReadingNotes
from markovgen.reading.quoting import quoted
from markovgen.reading.splitting import split_line

_NAMES = {mark: name for name, mark in SEPARATORS.items()}
_SAMPLE_BYTES = 100_000
_DATE_AND_MORE = (
    r'[\t;|"]|^[-/.\d]{6,}[ ,]+[^:]*$|(?::\d\d|[-/]\d\d|, \d{4})[ ,]+[-−($]*\d{1,3}$|:\d\d +[-−($]*\d{1,3}[^\d:]'
)


@dataclass(frozen=True)
class _Fit:
    """How well one separator explains the sampled lines."""

    share: float = 0  # of the lines, those with the usual number of cells and a value among them
    clean: float = 0  # of their cells, those that do not look like several cells
    header: bool = False  # a line of names has as many cells

    @property
    def score(self) -> float:
        return self.share * (0.3 + 0.7 * self.clean) + 0.2 * self.header


def unwrapped(content: bytes) -> bytes:
    """A spreadsheet that took a CSV for one column saves each whole line in quotes."""
    if not content.startswith(b'"'):
        return content
    head = content[:_SAMPLE_BYTES].split(b"\n", 5)[:5]
    lines = [line.decode(errors="replace") for line in head if line]
    if len(lines) < 2 or not all(re.fullmatch(r'"(?:[^"]|"")*+"', line) for line in lines):
        return content
    insides = [line[1:-1].replace('""', '"') for line in lines]
    if (cells.kinds(cells.strings(insides)) == cells.NUMBER).any():
        return content
    if not any(_splits_evenly(insides, mark) for mark in "\t;,"):
        return content
    return re.sub(rb'(?m)^"|"$', b"", content).replace(b'""', b'"')


def _splits_evenly(lines: list[str], separator: str) -> bool:
    widths = {len(split_line(line, separator)) for line in lines}
    return len(widths) == 1 and min(widths) > 1


def separator_of(content: bytes, given: str | None, notes: ReadingNotes) -> str:
    stated = re.match(rb'"?sep=([\t -~])"?[,;]*\n', content, re.IGNORECASE)
    if given is not None:
        separator = given
    elif stated:
        separator = stated[1].decode()
    else:
        separator = _best(_sample(content), notes)
    notes.facts["separator"] = _NAMES.get(separator, separator)
    return separator


def _sample(content: bytes) -> list[str]:
    """The first lines, and others from all over the file, without comments."""
    lines = content[:_SAMPLE_BYTES].split(b"\n")
    if len(content) > _SAMPLE_BYTES and len(lines) > 1:
        lines.pop()  # it is cut short
    lines = [line for line in lines if line.strip() and not line.lstrip().startswith(b"#")][:100]
    start = content.find(lines[-1]) if lines else 0
    size = 0
    seen = set()
    for place in cells.spread(len(content) - start, 200) + start:
        begin = content.find(b"\n", place, place + 1_000_000) + 1
        end = content.find(b"\n", begin, begin + 1_000_000)
        if begin and end > begin and begin not in seen and content[begin] != ord("#"):
            seen.add(begin)
            lines.append(content[begin:end])
            size += end - begin
            if size > _SAMPLE_BYTES:
                break
    return [line.decode(errors="replace") for line in lines]


def _best(lines: list[str], notes: ReadingNotes) -> str:
    fits = {mark: _fit(lines, mark) for mark in SEPARATORS.values()}
    best = max(fits, key=lambda mark: round(fits[mark].score, 6))  # of equals, the first
    if not fits[best].score:
        return _commonest_mark(lines)
    # 1,5 and 1 500 may each be one number or two.
    whole = fits[ONE_COLUMN]
    for mark in (",", SPACES):
        parted = fits[mark]
        alike = abs(whole.share - parted.share) < 0.2 * whole.share and whole.clean == parted.clean == 1
        could_be_a_title = best != mark and " " in lines[0].strip()
        settled_by_names = fits[best].header and not could_be_a_title
        if best in (mark, ONE_COLUMN) and alike and not settled_by_names:
            _warn_of_a_doubt(lines, best, ONE_COLUMN if best == mark else mark, notes)
    return best


def _commonest_mark(lines: list[str]) -> str:
    """For a table of words. Of equals, the comma."""
    return max(",\t;|", key=lambda mark: sum(mark in line for line in lines))


def _warn_of_a_doubt(lines: list[str], chosen: str, other: str, notes: ReadingNotes) -> None:
    example = next(line for line in reversed(lines) if re.search(r"\d", line)).strip()
    reading = "one number" if chosen == ONE_COLUMN else "several cells"
    notes.warn(
        f"a line like {quoted(example, 40)} was read as {reading}; if that is wrong, give --separator {_NAMES[other]}"
    )


def _fit(lines: list[str], separator: str) -> _Fit:
    if separator not in (SPACES, ONE_COLUMN) and not any(separator in line for line in lines):
        return _Fit()
    rows = [[cell.strip() for cell in split_line(line, separator)] for line in lines]
    texts = cells.strings(chain.from_iterable(rows))
    kinds = cells.kinds(texts)
    run_together = (kinds == cells.TEXT) & cells.matches(texts, r'[\t;|]|\d"?,|,"?[-+]?\d|\d\s+[-+]?\d')
    run_together |= cells.matches(texts, r"^\d+,$") | (kinds == cells.DATE) & cells.matches(texts, _DATE_AND_MORE)
    if separator == ONE_COLUMN:  # dates alone are no series
        kinds[kinds == cells.DATE] = cells.TEXT
    ends = np.cumsum([len(row) for row in rows], dtype=int)[:-1]
    row_kinds = np.split(kinds, ends)
    row_faults = np.split(run_together, ends)
    valued = [at for at, each in enumerate(row_kinds) if (each >= cells.NUMBER).any()]
    widths = Counter(len(rows[at]) for at in valued)
    if separator != ONE_COLUMN:
        del widths[1]
    if not widths:
        return _Fit()
    width = widths.most_common(1)[0][0]
    usual = [at for at in valued if len(rows[at]) == width]
    # Ragged rows count for a little less than full ones.
    share = (len(usual) + 0.8 * (widths.total() - len(usual))) / len(lines)
    clean = 1 - float(np.mean([row_faults[at].mean() for at in usual]))
    first = usual[0]
    if separator == ONE_COLUMN:
        header = first > 0 and _is_one_name(lines[first - 1], rows[first - 1][0])
    else:
        above = range(max(first - 3, 0), first)
        header = any(len(rows[at]) == width and row_faults[at].mean() <= 0.5 for at in above)
    return _Fit(share, clean, header and share > 0.3)


def _is_one_name(line: str, cell: str) -> bool:
    """The line is its only cell, and any separator in it is inside quotes."""
    in_quotes = line.startswith('"') and line.endswith('"')
    if re.search(r"[\t;|,]", cell) and not in_quotes:
        return False
    return cell == line.strip().strip('"')
