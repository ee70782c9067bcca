"""How rounding is paid for. docs/theory/enclosure.md proves these rules from IEEE 754 double precision alone."""

import sys
from typing import Any

import numpy as np

from simulators.errors import ComputationError

UNIT = 2.0**-52  # twice the relative error of one operation, so n·UNIT covers a chain of n ≤ 2^28 of them
SLACK = 1 + 2.0**-24  # covers such a chain on non-negative numbers
TINY = 1e-100  # covers every underflow, and its cube is still a normal number


def check_underflow() -> None:
    """Flushing reads a subnormal weight as zero, and so would certify another network. The switch is per thread."""
    if sys.float_info.min / 2 * 2 != sys.float_info.min:
        raise ComputationError(
            "this thread flushes subnormal numbers to zero, so nothing can be certified; "
            "call torch.set_flush_denormal(False) first"
        )


def up(x: Any) -> Any:
    """Above the exact value of a non-negative sum of products that was computed as x."""
    return x * SLACK + TINY


def above(x: Any) -> Any:
    """Above the exact result of the one operation that gave x. A NaN is a bound that was lost."""
    return np.where(np.isnan(x), np.inf, np.nextafter(x, np.inf))


def below(x: Any) -> Any:
    return -above(-x)
