"""The interface of a mixing bound, and the bounds that need no derivation."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from simulators.arrays import Floats
from simulators.errors import InputError
from simulators.user_calls import helpers_of

MIXED = 0.25  # the total variation that defines a mixing time


class Mixing(ABC):
    """Given the path up to any time n, how far the law of (X_{n+k}, X_{n+k+1}, …) is from the stationary one.

    Each method takes rising whole lags k ≥ 1, as floats, and returns a bound in [0, 1] for each.
    """

    kind = "proved"  # or "assumed", or for one from a path, what it assumes
    delta = 0.0  # the chance that the bound itself is wrong. It is part of a certificate's δ
    from_the_path = False  # whether it was estimated from data that may include the held-out stretch

    @abstractmethod
    def total_variation(self, lags: Floats) -> Floats:
        """At least the largest difference between the two laws' chances of one event."""

    def separation(self, lags: Floats) -> Floats:
        """An s such that the law is at least 1 − s times the stationary one."""
        return np.ones(len(lags))

    def given(self, states: Floats) -> "Mixing":
        """If the bound depends on X_n: one that holds whenever X_n is among these states, (count, dim)."""
        return self

    def likely(self, steps: int, delta: float) -> "Mixing":
        """If it depends on X_n: one that holds at `steps` times of a path, except with a chance of `delta`."""
        return self

    def for_planning(self, training_states: Floats) -> "Mixing | None":
        """A stand-in for choosing bets, which owes nothing to later states. None if there is no useful one."""
        return None if self.from_the_path else self.given(training_states)

    def doubts(self) -> str:
        """Why the bound says little, if there is more to tell than that the chain is slow."""
        return ""

    def mixing_time_within(self, longest: int) -> int | None:
        """A lag up to `longest` with a total variation of at most 1/4: the first, unless the bound rises somewhere."""
        too_short = 0
        enough = longest
        if self.total_variation(np.array([float(longest)]))[0] > MIXED:
            return None
        while enough - too_short > 1:
            middle = (too_short + enough) // 2
            if self.total_variation(np.array([float(middle)]))[0] <= MIXED:
                enough = middle
            else:
                too_short = middle
        return enough


class Independent(Mixing):
    def total_variation(self, lags: Floats) -> Floats:
        return np.zeros(len(lags))


@dataclass(frozen=True)
class NoMixing(Mixing):
    """For a process of which no bound is known. Every certificate from it is vacuous."""

    why: str
    kind = "assumed"

    def total_variation(self, lags: Floats) -> Floats:
        return np.ones(len(lags))

    def doubts(self) -> str:
        return self.why


@dataclass(frozen=True)
class StatedMixing(Mixing):
    """A user's function from a lag to such a bound on the total variation."""

    function: Callable[[int], Any]
    kind = "assumed"

    def total_variation(self, lags: Floats) -> Floats:
        with helpers_of(self.function):
            return np.array([self._at(int(lag)) for lag in lags])

    def _at(self, lag: int) -> float:
        rule = "it must take a whole lag ≥ 1 to a bound on the total variation, a number ≥ 0"
        try:
            value = self.function(lag)
        except Exception as error:
            reason = " ".join(str(error).split())[:200]
            raise InputError(
                f"the mixing function failed at lag {lag} ({type(error).__name__}: {reason}); {rule}"
            ) from error
        number = value.item() if getattr(value, "shape", None) == () else value
        if not isinstance(number, Real) or math.isnan(number) or number < 0:
            raise InputError(f"the mixing function gave {value!r} at lag {lag}; {rule}")
        return min(float(number), 1.0)


@dataclass(frozen=True)
class AssumedMixing(Mixing):
    """Another bound, for a process of which it is not known to hold."""

    claimed: Mixing
    kind = "assumed"

    @property
    def delta(self) -> float:  # type: ignore[override]
        return self.claimed.delta

    @property
    def from_the_path(self) -> bool:  # type: ignore[override]
        return self.claimed.from_the_path

    def total_variation(self, lags: Floats) -> Floats:
        return self.claimed.total_variation(lags)

    def separation(self, lags: Floats) -> Floats:
        return self.claimed.separation(lags)

    def given(self, states: Floats) -> Mixing:
        return AssumedMixing(self.claimed.given(states))

    def likely(self, steps: int, delta: float) -> Mixing:
        return AssumedMixing(self.claimed.likely(steps, delta))


def over_coordinates(one: Floats, dim: int) -> Floats:
    """1 − (1 − x)^dim: the total variation, or the separation, of independent coordinates from that of each."""
    with np.errstate(divide="ignore"):
        return -np.expm1(dim * np.log1p(-np.minimum(one, 1.0)))
