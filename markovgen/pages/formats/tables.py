"""A table as LaTeX or CSV."""

import csv
import io
import re
import unicodedata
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
_MATHS = {"−": "-", "λ": r"\lambda", "Λ": r"\Lambda", "√": r"\surd", "½": "1/2", "ᵗ": "^t", "′": "'"} | {
    sign: "\\" + name
    for sign, name in zip(
        "∞≤≥≈≠×·±→∝‖ℓ∂",
        ("infty", "leq", "geq", "approx", "neq", "times", "cdot", "pm", "to", "propto", "|", "ell", "partial"),
        strict=True,
    )
}
_MATHS |= {sign: f"^{plain}" for sign, plain in zip("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789", strict=True)}
_MATHS |= {sign: "\\" + unicodedata.name(sign).split()[-1].lower() for sign in "αβγδεζηθικμνξπρστυφχψω"}
_MATHS |= {sign: "\\" + unicodedata.name(sign).split()[-1].title() for sign in "ΓΔΘΞΠΣΦΨΩ"}
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0304\u0307\u0308\u030a\u030c\u0327", "`'^~=.\"rvc", strict=True))


def to_latex(table: Table) -> str:
    """A tabular for the booktabs package, in ASCII so that every engine takes it."""
    numeric = table.numeric()
    long = [any(len(shown(row[i])) > PROSE for row in table.rows) for i in range(len(numeric))]
    prose = f"p{{{0.5 / max(1, sum(long)):.2f}\\linewidth}}"
    layout = "".join(prose if wraps else "r" if right else "l" for right, wraps in zip(numeric, long, strict=True))
    head, *rows = (" & ".join(map(_latex_entry, row)) + r" \\" for row in (table.columns, *table.rows))
    caption = [f"% {latex_text(table.caption)}"] if table.caption else []
    body = [f"\\begin{{tabular}}{{{layout}}}", r"\toprule", head, r"\midrule", *rows, r"\bottomrule", r"\end{tabular}"]
    return "\n".join([*caption, r"% Needs \usepackage{booktabs}.", *body]) + "\n"


def latex_text(text: str) -> str:
    """A character that plain LaTeX cannot set is shown by its code, as <U+4E2D>."""
    parts: list[str] = []
    for character in printable(text):
        for c in character if character in _MATHS else unicodedata.normalize("NFD", character):
            if c in _ACCENTS and parts:
                parts[-1] = f"\\{_ACCENTS[c]}{{{parts[-1]}}}"
            elif c in _MATHS:
                parts.append(f"${_MATHS[c]}$")
            else:
                parts.append(_TEXT.get(c, c if c.isascii() else rf"\textless{{}}U+{ord(c):04X}\textgreater{{}}"))
    pairs = pairwise([*parts, ""])  # two hyphens would become a dash
    return "".join("-{}" if part == "-" == after[:1] else part for part, after in pairs)


def _latex_entry(value: Value) -> str:
    if isinstance(value, Interval):
        return "{} [{}, {}]".format(*map(_latex_entry, (value.value, value.low, value.high)))
    if isinstance(value, bool) or not isinstance(value, int | float):
        return latex_text(shown(value))
    digits = re.sub(r"e\+?(-?)0?(\d+)", r" \\times 10^{\1\2}", shown(value))
    return "${}$".format(digits.replace("inf", r"\infty"))


def to_csv(table: Table) -> str:
    """Numbers keep every digit. An interval takes three columns."""
    spread = [any(isinstance(row[i], Interval) for row in table.rows) for i in range(len(table.columns))]
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    names = zip(table.columns, spread, strict=True)
    writer.writerow(_csv_entry(name + end) for name, three in names for end in ("", " low", " high")[: 1 + 2 * three])
    for row in table.rows:
        entries: list[Value] = []
        for value, three in zip(row, spread, strict=True):
            ends = (value.value, value.low, value.high) if isinstance(value, Interval) else (value, None, None)
            entries += ends[: 1 + 2 * three]
        writer.writerow(map(_csv_entry, entries))
    return text.getvalue()


def _csv_entry(value: Value) -> str:
    if isinstance(value, str | Badge):
        return formula_safe(shown(value))
    return "" if value is None else repr(float(value)) if isinstance(value, float) else str(value)
