"""Text from the command line to values. Whoever takes a value checks it, and names the rule."""

import json
from typing import Any

from simulators.errors import InputError


def parse_value(text: str) -> int | float | str:
    """A number if it reads as one, and an int if that is whole, as 1e6 is."""
    try:
        number = float(text)
    except ValueError:
        return text.strip()
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


def parse_list(text: str) -> list[int | float | str]:
    return [parse_value(each) for each in text.split(",")]


def parse_pairs(what: str, texts: list[str] | None) -> dict[str, Any]:
    """KEY=VALUE, where a value with commas is a list, and one in brackets is JSON, such as a matrix."""
    pairs = {}
    for text in texts or []:
        key, _, value = text.partition("=")
        if not key or not value:
            raise InputError(f"write each {what} as KEY=VALUE; got {text!r}")
        if key in pairs:
            raise InputError(f"{key} is given twice; keep one")
        try:
            pairs[key] = _parse_any(value)
        except ValueError:
            raise InputError(f"{key} has brackets but is not JSON; write a matrix as [[0.9,0.1],[0.2,0.8]]") from None
    return pairs


def _parse_any(text: str) -> Any:
    if text.startswith("["):
        return json.loads(text)
    return parse_list(text) if "," in text else parse_value(text)
