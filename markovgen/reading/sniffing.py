"""Which separator a text uses."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import chain

import numpy as np

from markovgen.reading import cells
from markovgen.reading.options import ONE_COLUMN, SEPARATORS, SPACES, Notes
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
    head = content[:_SAMPLE_BYTES].split(b"\n", 5)[:5] if content.startswith(b'"') else []
    lines = [line.decode(errors="replace") for line in head if line]
    if len(lines) < 2 or not all(re.fullmatch(r'"(?:[^"]|"")*+"', line) for line in lines):
        return content
    insides = [line[1:-1].replace('""', '"') for line in lines]
    if (cells.kinds(cells.strings(insides)) == cells.NUMBER).any():
        return content
    if not any(min(widths := {len(split_line(each, mark)) for each in insides}) == max(widths) > 1 for mark in "\t;,"):
        return content
    return re.sub(rb'(?m)^"|"$', b"", content).replace(b'""', b'"')


def separator_of(content: bytes, given: str | None, notes: Notes) -> str:
    stated = re.match(rb'"?sep=([\t -~])"?[,;]*\n', content, re.IGNORECASE)
    separator = given if given is not None else stated[1].decode() if stated else _best(_sample(content), notes)
    notes.facts["separator"] = _NAMES.get(separator, separator)
    return separator


def _sample(content: bytes) -> list[str]:
    """The first lines, and others from all over the file, without comments."""
    head = content[:_SAMPLE_BYTES].split(b"\n")
    lines = head[:-1] if len(content) > _SAMPLE_BYTES and len(head) > 1 else head
    lines = [line for line in lines if line.strip() and not line.lstrip().startswith(b"#")][:100]
    start, size = (content.find(lines[-1]) if lines else 0), 0
    seen = set()
    for place in cells.spread(len(content) - start, 200) + start:
        begin = content.find(b"\n", place, place + 1_000_000) + 1
        end = content.find(b"\n", begin, begin + 1_000_000)
        if begin and end > begin and begin not in seen and content[begin] != ord("#"):
            seen.add(begin)
            lines.append(content[begin:end])
            if (size := size + end - begin) > _SAMPLE_BYTES:
                break
    return [line.decode(errors="replace") for line in lines]


def _best(lines: list[str], notes: Notes) -> str:
    fits = {mark: _fit(lines, mark) for mark in SEPARATORS.values()}
    best = max(fits, key=lambda mark: round(fits[mark].score, 6))  # of equals, the first
    if not fits[best].score:  # a table of words
        return max("\t;|,", key=lambda mark: sum(mark in line for line in lines) + 0.5 * (mark == ","))
    for mark in (",", SPACES):
        one, two = fits[ONE_COLUMN], fits[mark]
        alike = abs(one.share - two.share) < 0.2 * one.share and one.clean == two.clean == 1
        named = fits[best].header and (best == mark or " " not in lines[0].strip())  # and that is no title
        if best in (mark, ONE_COLUMN) and alike and not named:
            example, other = (
                next(line for line in reversed(lines) if re.search(r"\d", line)).strip(),
                _NAMES[ONE_COLUMN if best == mark else mark],
            )
            reading = "several cells" if best == mark else "one number"
            notes.warn(
                f"a line like {quoted(example, 40)} was read as {reading}; if that is wrong, give --separator {other}"
            )
    return best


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
    row_kinds, row_faults = np.split(kinds, ends), np.split(run_together, ends)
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
    above = range(max(usual[0] - 3, 0), usual[0])
    if separator == ONE_COLUMN:
        header = any(
            not re.search(r"[\t;|,]", rows[at][0]) or lines[at][0] == '"' == lines[at][-1] for at in above[-1:]
        )
        header = header and rows[usual[0] - 1][0] == lines[usual[0] - 1].strip().strip('"')
    else:
        header = any(len(rows[at]) == width and row_faults[at].mean() <= 0.5 for at in above)
    return _Fit(share, clean, header and share > 0.3)
