"""Text for people: counts, lists, and a user's own text made safe to show. It imports nothing of ours."""

import re
import unicodedata
from collections.abc import Sequence

# Control characters, the marks that reverse the direction of text, and the surrogates of an undecodable name.
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁽⁾ⁿᵗᵀ"
_SPELLINGS = {
    "−": "-",
    "–": "-",
    "—": "--",
    "·": "*",
    "×": "x",
    "÷": "/",
    "⁄": "/",
    "±": "+/-",
    "≤": "<=",
    "≥": ">=",
    "≠": "!=",
    "≈": "~",
    "→": "->",
    "↦": "->",
    "‖": "||",
    "√": "sqrt ",
    "∞": "inf",
    "∂": "d",
    "∇": "grad ",
    "∫": "integral ",
    "′": "'",
    "’": "'",
    "“": '"',
    "”": '"',
    "⟨": "<",
    "⟩": ">",
    "λ": "lambda",  # Unicode's name for it has no b
    "Λ": "Lambda",
    "\N{COMBINING MACRON}": "_bar",
    "\N{COMBINING TILDE}": "~",
}


def count(amount: int, noun: str) -> str:
    """As in "1 cell" or "1,200 cells"."""
    ending = "" if int(amount) == 1 else "s"
    return f"{amount:,} {noun}{ending}"


def joined(items: Sequence[str], last: str = "and") -> str:
    """As in "a, b and c"."""
    if len(items) < 2:
        return "".join(items)
    return f"{', '.join(items[:-1])} {last} {items[-1]}"


def printable(text: str) -> str:
    """One line, without what no format can hold or a terminal would obey."""
    if text.isprintable():
        return text
    return without_controls(re.sub(r"\s", " ", text))


def without_controls(text: str, kept: str = "\t\n") -> str:
    """Apart from those that are `kept`, each becomes a space if it is one, and otherwise �."""

    def replacement(match: re.Match[str]) -> str:
        if match[0] in kept:
            return match[0]
        return " " if match[0].isspace() else "�"

    return _CONTROLS.sub(replacement, text)


def encodable(text: str, encoding: str) -> str:
    """With what the encoding lacks spelled out: − as -, κ as kappa, 10⁻⁴ as 10^-4, and anything else by its code."""

    def spell(match: re.Match[str]) -> str:
        if _can_encode(match[0], encoding):
            return match[0]
        mark = "^" if match[0][0] in _SUPERSCRIPTS else ""
        return mark + "".join(map(_in_ascii, match[0]))

    if _can_encode(text, encoding):
        return text
    return re.sub(rf"[{_SUPERSCRIPTS}]+|[^\x00-\x7f]", spell, text)


def _can_encode(text: str, encoding: str) -> bool:
    try:
        text.encode(encoding)
    except UnicodeEncodeError:
        return False
    return True


def _in_ascii(character: str) -> str:
    if character in _SPELLINGS:
        return _SPELLINGS[character]
    if greek := re.fullmatch(r"GREEK (SMALL|CAPITAL) LETTER (\w+)", unicodedata.name(character, "")):
        return greek[2].lower() if greek[1] == "SMALL" else greek[2].title()
    parts = unicodedata.normalize("NFKD", character)
    if parts != character:
        unaccented = (part for part in parts if not (character.isalpha() and unicodedata.combining(part)))
        return "".join(map(_in_ascii, unaccented))
    return character.encode("ascii", "backslashreplace").decode()


def spelled_out(text: object) -> str:
    """One line, with an escape such as \\xa0 for each character that does not show, so that a user can find it."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in str(text))


def formula_safe(text: str) -> str:
    """For a CSV file. A spreadsheet would run text that starts like a formula, so that gets an apostrophe before it.

    The file may also be shown in a terminal, so only tabs and line ends stay of the control characters.
    """
    text = without_controls(text, kept="\t\n\r")
    risky = text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r"))
    return f"'{text}" if risky else text
