"""Cells of text to their digits, and digits to float64."""

import re
import unicodedata
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from markovgen.reading import cells

OTHER_MARK = {".": ",", ",": "."}
TWO_WAYS = r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$"  # the mark could be for decimals or for thousands
_SIGNS = {"": 1.0, "+": 1.0, "-": -1.0, "()": -1.0}


class Unit(NamedTuple):
    currency: str  # or a percent sign that stands before the digits
    suffix: str


NO_UNIT = Unit("", "")


@dataclass(frozen=True)
class CellUnits:
    different: list[Unit]
    which: np.ndarray  # each cell's place among them

    def have(self, unit: Unit) -> np.ndarray:
        return self.which == self.different.index(unit)


def plain(texts: pa.Array) -> np.ndarray | None:
    """The quick way, for numbers as programs write them, once one of them shows that its point is a decimal point."""
    sample = cells.take(texts, cells.spread(len(texts)))
    try:
        sample.cast(pa.float64())
        values = cells.to_numpy(texts.cast(pa.float64()), "float64")
    except pa.ArrowInvalid:
        return None
    if (cells.matches(sample, r"\.") & ~cells.matches(sample, TWO_WAYS)).any():
        return values
    return None if cells.matches(texts, TWO_WAYS).any() else values


def undressed(texts: pa.Array) -> tuple[pa.Array, np.ndarray, CellUnits | None]:
    """Each cell's digits, the sign written around them, and its unit."""
    signs = np.ones(len(texts))
    rows = np.flatnonzero(~cells.matches(texts, r"^[+-]?[\d.,]*\d(?:[eE][+-]?\d+)?$"))
    if not len(rows):
        return texts, signs, None
    rest = cells.take(texts, rows)
    foreign = cells.matches(rest, r"[\x{ff01}-\x{ff5e}\x{660}-\x{66c}\x{6f0}-\x{6f9}]")
    if foreign.any():
        rest = cells.replaced(rest, foreign, cells.strings(map(_in_ascii, cells.take(rest, foreign).to_pylist())))
    parts = pc.extract_regex(rest, cells.DRESSED)
    matched = cells.to_numpy(parts.is_valid(), "bool")
    rows = rows[matched]
    parts = cells.take(parts, matched)

    def glued(*names: str) -> tuple[list[str], np.ndarray]:
        return cells.distinct(pc.binary_join_element_wise(*map(parts.field, names), cells.strings("|")[0]))

    marks, which = glued("before", "sign", "after", "last")
    signs[rows] = np.array([_sign(each) for each in marks])[which]

    spellings, which = glued("currency", "unit")
    codes = {NO_UNIT: 0}
    code_of_spelling = [codes.setdefault(_unit(each), len(codes)) for each in spellings]
    unit_codes = np.zeros(len(texts), np.int32)
    unit_codes[rows] = np.array(code_of_spelling, np.int32)[which]

    sound = ~np.isnan(signs[rows])
    digits = cells.replaced(texts, rows[sound], cells.take(parts.field("digits"), sound))
    return digits, signs, CellUnits(list(codes), unit_codes)


def _sign(glued_marks: str) -> float:
    """NaN for marks that make no sense together. Every kind of dash is a minus."""
    marks = re.sub(r"[^()+]", "-", glued_marks.replace("|", ""))
    return _SIGNS.get(marks, np.nan)


def _unit(glued_parts: str) -> Unit:
    """5€ has the unit of €5."""
    currency, suffix = glued_parts.split("|")
    if not currency and re.fullmatch("[$€£¥₹₽]", suffix):
        return Unit(suffix, "")
    return Unit(currency, suffix)


def _in_ascii(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).replace("\u066b", ".").replace("\u066c", ",")
    return "".join(str(unicodedata.decimal(each, each)) for each in text)


def marks_that_fit(digits: pa.Array) -> dict[str, np.ndarray]:
    return {mark: cells.matches(digits, rf"^[+-]?(?:{pattern})$") for mark, pattern in cells.DIGITS.items()}


def floats(digits: pa.Array, mark: str) -> np.ndarray:
    present = bytes(digits.buffers()[2] or b"")
    changes = {**dict.fromkeys(OTHER_MARK[mark] + cells.GROUPING, ""), mark: ".", "−": "-", "d": "e", "D": "e"}
    for old, new in changes.items():
        if old != new and old.encode() in present:
            digits = pc.replace_substring(digits, old, new)
    return cells.to_numpy(digits.cast(pa.float64()), "float64")
