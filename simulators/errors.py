"""The two errors that a user may meet, and the argument checks that raise the first."""

import difflib
import math
from collections.abc import Iterable
from numbers import Integral, Real


class InputError(ValueError):
    """Bad input. The message is one line that names the cause and the remedy."""


class ComputationError(RuntimeError):
    """The input was valid, but the work could not be finished."""


def check_int(name: str, value: object, low: int, high: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise InputError(f"{name} must be a whole number from {low:,} to {high:,}; got {value!r}")
    return int(value)


def check_float(
    name: str, value: object, low: float, high: float, *, open_low: bool = False, open_high: bool = False
) -> float:
    if isinstance(value, Real) and not isinstance(value, bool) and low <= value <= high:  # type: ignore[operator]
        number = float(value)
        if not (open_low and number == low) and not (open_high and number == high):
            return number
    left = "(" if open_low else "["
    right = ")" if open_high else "]"
    raise InputError(f"{name} must be a number in {left}{low:g}, {high:g}{right}; got {value!r}")


MAX_TIME = 10**15  # below 2^53, so a time is exact as a float and in JSON


def check_time(name: str, value: object) -> float:
    """A time is a whole number of steps, or infinity."""
    if isinstance(value, Real) and not isinstance(value, bool):
        if value == math.inf:
            return math.inf
        if 0 <= value <= MAX_TIME and float(value).is_integer():  # type: ignore[operator]
            return int(float(value))
    raise InputError(f"{name} must be a whole number from 0 to {MAX_TIME:.0e}, or inf; got {value!r}")


def check_choice(name: str, value: object, choices: Iterable[str]) -> str:
    """Return `value` if it is one of `choices`; otherwise suggest the nearest."""
    known = list(choices)
    if isinstance(value, str) and value in known:
        return value
    nearest = difflib.get_close_matches(str(value).lower(), known, n=1, cutoff=0.5)
    hint = f" did you mean {nearest[0]!r}?" if nearest else ""
    raise InputError(f"unknown {name} {value!r};{hint} choose from: {', '.join(known)}")
