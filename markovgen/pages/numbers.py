"""Numbers as they are printed."""

import math
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal

RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def number(value: float | str | None) -> str:
    """To three significant digits, or a dash for None."""
    if value is None or isinstance(value, str):
        return value or "–"
    if value == 0:
        return "0"
    if 0.001 <= abs(value) < 999.5:
        return f"{value:#.3g}".rstrip(".")
    return f"{value:.2e}"


def rounded(value: float, digits: int, up: bool) -> float:
    """In the one direction, so that a printed bound is still a bound."""
    return float(Context(digits, ROUND_CEILING if up else ROUND_FLOOR).create_decimal_from_float(value))


def rounded_up(value: float) -> str:
    """An upper bound to three digits, which is still an upper bound."""
    return number(rounded(value, 3, up=True))


def rounded_down(value: float) -> str:
    return number(rounded(value, 3, up=False))


def confidence(delta: float) -> str:
    """1 − δ with every digit, so that a small chance of failure is never rounded away."""
    if delta < 1e-4:
        return f"1 − {delta}"
    return str(1 - Decimal(str(delta)))


def percent_confidence(delta: float) -> str:
    """100 (1 − δ) with every digit, as in "95%"."""
    if delta < 1e-8:
        return f"(1 − {delta})"
    return f"{(100 * (1 - Decimal(str(delta)))).normalize():f}%"


def power_of_ten(log10: float) -> str:
    """10 to this power, to two digits."""
    whole = math.floor(log10)
    digits, carry = f"{10 ** (log10 - whole):.1e}".split("e")
    factor = "" if digits == "1.0" else f"{float(digits):g}×"
    return f"{factor}10{str(whole + int(carry)).translate(RAISED)}"


def power_rounded_up(log10: float) -> str:
    """Four digits of 10^log10, rounded up, so that what is printed is still a bound."""
    if math.isinf(log10):
        return "0" if log10 < 0 else "inf"
    if abs(log10) >= 1e9:  # the mantissa has no correct digit left
        return f"10^{math.ceil(log10)}"
    exponent = math.floor(log10)
    digits = math.ceil(10 ** (log10 - exponent + 3))
    if digits == 10_000:
        digits = 1000
        exponent += 1
    if -3 <= exponent <= 3:
        return f"{digits / 10 ** (3 - exponent):.{3 - exponent}f}"
    return f"{digits / 1000:.3f}e{exponent:+d}"
