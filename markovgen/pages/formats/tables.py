"""A table as LaTeX or CSV."""

import csv
import io
import re
import unicodedata
from collections.abc import Sequence
from itertools import pairwise

from markovgen.common.text import formula_safe, printable
from markovgen.pages.parts import Badge, Interval, Table, Value, shown

PROSE = 45  # a column with an entry longer than this wraps
_TEXT = {c: "\\" + c for c in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    "[": "{[}",  # after \\ or a rule, [ and * would be read as its options
    "*": "{*}",
    "–": "--",
    "—": "---",
    "…": r"\dots{}",
    "’": "'",
    "ß": r"\ss{}",
    "ø": r"\o{}",
    "ł": r"\l{}",
    "£": r"\pounds{}",
    "€": r"\texteuro{}",
    "°": r"\textdegree{}",
}
_MATHS = {
    "−": "-",
    "λ": r"\lambda",
    "Λ": r"\Lambda",
    "√": r"\surd",
    "½": "1/2",
    "ᵗ": "^t",
    "′": "'",
    "∞": r"\infty",
    "≤": r"\leq",
    "≥": r"\geq",
    "≈": r"\approx",
    "≠": r"\neq",
    "×": r"\times",
    "·": r"\cdot",
    "±": r"\pm",
    "→": r"\to",
    "∝": r"\propto",
    "‖": r"\|",
    "ℓ": r"\ell",
    "∂": r"\partial",
}
_MATHS |= {sign: f"^{plain}" for sign, plain in zip("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789", strict=True)}
_MATHS |= {sign: "\\" + unicodedata.name(sign).split()[-1].lower() for sign in "αβγδεζηθικμνξπρστυφχψω"}
_MATHS |= {sign: "\\" + unicodedata.name(sign).split()[-1].title() for sign in "ΓΔΘΞΠΣΦΨΩ"}
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0304\u0307\u0308\u030a\u030c\u0327", "`'^~=.\"rvc", strict=True))


def to_latex(table: Table) -> str:
    """A tabular for the booktabs package, in ASCII so that every engine takes it."""
    lines = [f"% {latex_text(table.caption)}"] if table.caption else []
    lines += [
        r"% Needs \usepackage{booktabs}.",
        f"\\begin{{tabular}}{{{_latex_layout(table)}}}",
        r"\toprule",
        _latex_row(table.columns),
        r"\midrule",
        *map(_latex_row, table.rows),
        r"\bottomrule",
        r"\end{tabular}",
    ]
    return "\n".join(lines) + "\n"


def latex_text(text: str) -> str:
    """A character that plain LaTeX cannot set is shown by its code, as <U+4E2D>."""
    pieces: list[str] = []
    for character in printable(text):
        decomposed = character if character in _MATHS else unicodedata.normalize("NFD", character)
        for sign in decomposed:
            if sign in _ACCENTS and pieces:
                pieces[-1] = f"\\{_ACCENTS[sign]}{{{pieces[-1]}}}"
            else:
                pieces.append(_latex_sign(sign))
    pairs = pairwise([*pieces, ""])  # two hyphens would become a dash
    return "".join("-{}" if piece == "-" and after.startswith("-") else piece for piece, after in pairs)


def _latex_sign(sign: str) -> str:
    if sign in _MATHS:
        return f"${_MATHS[sign]}$"
    if sign in _TEXT:
        return _TEXT[sign]
    return sign if sign.isascii() else rf"\textless{{}}U+{ord(sign):04X}\textgreater{{}}"


def _latex_layout(table: Table) -> str:
    """The columns of prose share half of the line."""
    prose = table.columns_with(lambda value: len(shown(value)) > PROSE)
    layout = ""
    for wraps, numeric in zip(prose, table.numeric(), strict=True):
        if wraps:
            layout += f"p{{{0.5 / sum(prose):.2f}\\linewidth}}"
        else:
            layout += "r" if numeric else "l"
    return layout


def _latex_row(values: Sequence[Value]) -> str:
    return " & ".join(map(_latex_entry, values)) + r" \\"


def _latex_entry(value: Value) -> str:
    if isinstance(value, Interval):
        return "{} [{}, {}]".format(*map(_latex_entry, (value.value, value.low, value.high)))
    if isinstance(value, bool) or not isinstance(value, int | float):
        return latex_text(shown(value))
    digits = re.sub(r"e\+?(-?)0?(\d+)", r" \\times 10^{\1\2}", shown(value))
    return "${}$".format(digits.replace("inf", r"\infty"))


def to_csv(table: Table) -> str:
    """Numbers keep every digit. An interval takes three columns."""
    has_intervals = table.columns_with(lambda value: isinstance(value, Interval))
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    heading = []
    for name, widened in zip(table.columns, has_intervals, strict=True):
        heading += [name, f"{name} low", f"{name} high"] if widened else [name]
    writer.writerow(map(_csv_entry, heading))
    for row in table.rows:
        entries: list[Value] = []
        for value, widened in zip(row, has_intervals, strict=True):
            if isinstance(value, Interval):
                entries += [value.value, value.low, value.high]
            elif widened:
                entries += [value, None, None]
            else:
                entries.append(value)
        writer.writerow(map(_csv_entry, entries))
    return text.getvalue()


def _csv_entry(value: Value) -> str:
    if value is None:
        return ""
    if isinstance(value, str | Badge):
        return formula_safe(shown(value))
    return repr(float(value)) if isinstance(value, float) else str(value)
