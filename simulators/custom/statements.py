"""What a user states of their own process. Every result that rests on it is labelled "assumed"."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from simulators.arrays import Floats
from simulators.errors import InputError, check_float
from simulators.mixing.base import Mixing
from simulators.mixing.stated import stated_mixing


@dataclass(frozen=True)
class Statements:
    kappa: float | None = None
    coupling: float = 1.0  # D. It counts only beside a stated κ
    variance_proxy: float | None = None
    mixing: Mixing | None = None

    @property
    def of_forgetting(self) -> bool:
        """Whether they say how fast the process forgets its start."""
        return self.kappa is not None or self.mixing is not None

    def remembered(self, start: Floats, lags: Floats) -> Floats:
        """The share of the start that is left at these rising lags, by the slower of the two kinds of statement."""
        shares = np.zeros(len(lags))
        if self.kappa is not None:
            shares = np.minimum(self.coupling * self.kappa**lags, 1.0)
        if self.mixing is not None:
            shares = np.maximum(shares, self.mixing.given(start[None]).total_variation(lags))
        return shares

    def lag_to_forget(self, start: Floats, share: float, longest: int) -> int | None:
        """About the first at which no more than this share is left, unless that takes longer than `longest`."""
        for lag in np.unique(np.geomspace(1, longest, 128).round()):
            if self.remembered(start, np.array([lag]))[0] <= share:
                return int(lag)
        return None


def with_more(
    earlier: Statements,
    kappa: float | None,
    coupling: float | None,
    variance_proxy: float | None,
    mixing: Callable[..., Any] | None,
) -> Statements:
    """Checked. What is None stays as it was stated earlier."""
    statements = earlier
    if kappa is not None:
        statements = replace(statements, kappa=check_float("kappa", kappa, 0, 1, open_high=True))
    if coupling is not None:
        if statements.kappa is None:
            raise InputError("coupling is the D of D κ^n, and means nothing without κ; state kappa too")
        statements = replace(statements, coupling=check_float("coupling", coupling, 1, math.inf, open_high=True))
    if variance_proxy is not None:
        proxy = check_float("variance_proxy", variance_proxy, 0, math.inf, open_low=True, open_high=True)
        statements = replace(statements, variance_proxy=proxy)
    if mixing is not None:
        if not callable(mixing):
            raise InputError(f"mixing must be a function, as in lambda lag: 0.8**lag; got a {type(mixing).__name__}")
        statements = replace(statements, mixing=stated_mixing(mixing))
    return statements
