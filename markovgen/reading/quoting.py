"""A file's own text: quoted in our messages, and folded for comparison."""

import unicodedata
from collections.abc import Sequence
from typing import Any

from markovgen.common.text import spelled_out


def quoted(text: object, limit: int = 80) -> str:
    text = str(text)
    ellipsis = "..." if len(text) > limit else ""
    return f"'{spelled_out(text[:limit])}{ellipsis}'"


def several(texts: Sequence[Any], limit: int = 5) -> str:
    shown = [quoted(text) for text in texts[:limit]]
    if len(texts) > limit:
        shown.append("...")
    return ", ".join(shown)


def folded(text: str) -> str:
    """A name as people compare it: without case, accents or spare spaces."""
    letters = (each for each in unicodedata.normalize("NFKD", text) if not "\u0300" <= each <= "\u036f")
    return " ".join("".join(letters).casefold().split())
