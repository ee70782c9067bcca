"""The transition times of Theorem 1: τ_s is the first N ≥ τ_{s−1} at which order s bounds no worse than s − 1.

The paper writes the infimum over t, of an inequality in N; we take it over N, with t held fixed. The times are
numerical: a grid finds the first crossing and bisection refines it. They choose among valid bounds, so an error
in one cannot make a bound wrong.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from markovgen.bounds.derivatives.series import Logs, log
from markovgen.bounds.rates import rate_exponents
from simulators.errors import MAX_TIME

_LN10 = math.log(10)
_STEP = 0.005  # of the grid in ln ln(cN), up to _FINE; past it the difference of the two bounds is monotone
_FINE = 40.0
_LOG_LARGEST_FLOAT = 709


@dataclass(frozen=True)
class Transition:
    """τ_s on three scales. A scale that cannot hold it is None."""

    s: int
    status: str
    """`finite`; `infinite`, if no N ≤ t will do; or `beyond`, if it is past 1e15, where the explicit bound stops."""
    n: int | None = None  # up to 1e15
    log10_n: float | None = None
    log10_log10_n: float | None = None  # None for τ = 1 as well


def _at(s: int, n: int) -> Transition:
    log10_log10_n = math.log10(math.log10(n)) if n > 1 else None
    return Transition(s, "finite", n, math.log10(n), log10_log10_n)


def _far(s: int, x: float, log_c: float) -> Transition:
    """At x = ln ln(cN), for an N too large to be given exactly."""
    log_log10 = float(np.logaddexp(x, log(-log_c))) - math.log(_LN10)
    log10_n = math.exp(log_log10) if log_log10 < _LOG_LARGEST_FLOAT else None
    return Transition(s, "finite", None, log10_n, log_log10 / _LN10)


def _first_integer(wins: Callable[[int], bool], low: int, high: int) -> int:
    """The point of (low, high] at which `wins` turns true."""
    while high - low > 1:
        middle = (low + high) // 2
        if wins(middle):
            high = middle
        else:
            low = middle
    return high


class _PaperForm:
    """The paper's bound times √N, as a function of x = ln ln(cN): N and even ln N overflow at a transition."""

    def __init__(self, log10_constants: Logs, kappa: float, dim: int, t: float, delta: float) -> None:
        self.constants = log10_constants * _LN10
        self.dim = dim
        self.log_c = math.log(1 - kappa)
        self.confidence = log(-2 * math.log(delta)) / 2
        self.transient = t * log(kappa) if t < math.inf else -math.inf

    def x(self, n: float) -> float:
        return math.log(math.log(n * math.exp(self.log_c)))

    def _scaled(self, s: int, x: Logs) -> Logs:
        p, q, r = rate_exponents(self.dim, s)
        # The cap matters only where q < 1/2 or t is finite, and each of those searches ends far below it.
        log_n = np.exp(np.minimum(x, 700.0)) - self.log_c
        rate = p * x + (0.5 - q) * log_n - r * self.log_c
        return self.constants[s - 1] + np.logaddexp(np.logaddexp(rate, self.confidence), self.transient + log_n / 2)

    def wins(self, s: int, x: Logs | float) -> np.ndarray:
        return self._scaled(s, np.asarray(x)) <= self._scaled(s - 1, np.asarray(x))

    def crossing(self, s: int, start: float, end: float) -> float | None:
        grid = np.r_[np.arange(start, min(end, _FINE), _STEP), start, _FINE * 2.0 ** np.arange(1000), end]
        grid = np.unique(grid[(start <= grid) & (grid <= min(end, 1e290))])
        hits = np.flatnonzero(self.wins(s, grid))
        if not hits.size:
            return None
        low = grid[max(hits[0] - 1, 0)]
        high = grid[hits[0]]
        middle = (low + high) / 2
        while low < middle < high:
            if self.wins(s, middle):
                high = middle
            else:
                low = middle
            middle = (low + high) / 2
        return float(high)


def paper_transitions(
    log10_constants: Logs, kappa: float, dim: int, t: float = math.inf, delta: float = 0.05, window: int = 1
) -> tuple[Transition, ...]:
    """τ_1, τ_2, … for C_s·(κ^t + sqrt(2 ln(1/δ)/N) + rate_s(N)). τ_1 is the first N at which the rate is defined.

    `dim` is the number of inputs in all. A path of length N holds N − window + 1 samples.
    """
    form = _PaperForm(np.asarray(log10_constants, dtype=float), kappa, dim, t, delta)
    last = t - window + 1
    first = math.floor(1 / (1 - kappa))
    while (1 - kappa) * first <= 1 or math.exp(form.log_c) * first <= 1:
        first += 1 + first // 2**50
    x: float | None = form.x(first) if first <= last else None
    samples: int | None = first if first <= MAX_TIME else None
    out = []
    for s in range(1, len(form.constants) + 1):
        if s > 1 and x is not None:
            before = x
            x = form.crossing(s, before, form.x(last))
            if x is not None and x != before:
                samples = _whole(form, s, x, samples)
                if samples is not None:
                    x = form.x(samples)
        if x is None:
            out.append(Transition(s, "infinite"))
        elif samples is not None:
            out.append(_at(s, samples + window - 1))
        else:
            out.append(_far(s, x, form.log_c))
    return tuple(out)


def _whole(form: _PaperForm, s: int, x: float, before: int | None) -> int | None:
    """The first whole N from a crossing on, if it is small enough to be exact."""
    if before is None or x > 4:
        return None
    n = math.exp(math.exp(x) - form.log_c)
    if n > MAX_TIME:
        return None
    low = max(before, math.floor(n * (1 - 1e-12)) - 1)
    return _first_integer(lambda each: bool(form.wins(s, form.x(each))), low, math.ceil(n * (1 + 1e-12)))


def explicit_transitions(
    log10_constants: Logs, distance: Callable[[int, int], float], first: int, t: float, largest_gain: float
) -> tuple[Transition, ...]:
    """τ_1, τ_2, … for C_s·distance(N, s), over first ≤ N ≤ t.

    `largest_gain` bounds distance(N, s − 1)/distance(N, s) for N past 1e15. A constant that grows by more than
    that is never paid back.
    """
    last = int(min(t, MAX_TIME))
    out = [_at(1, first)]
    n = first
    for s in range(2, len(log10_constants) + 1):
        if out[-1].status != "finite":
            out.append(Transition(s, out[-1].status))
            continue
        previous, current = log10_constants[s - 2 : s]

        def wins(n: int, s: int = s, previous: float = previous, current: float = current) -> bool:
            return bool(current + math.log10(distance(n, s)) <= previous + math.log10(distance(n, s - 1)))

        low = n
        while n < last and not wins(n):
            low = n
            n = min(2 * n, last)
        if wins(n):
            n = _first_integer(wins, low, n)
            out.append(_at(s, n))
        else:
            never = t <= MAX_TIME or current > previous + math.log10(largest_gain)
            out.append(Transition(s, "infinite" if never else "beyond"))
    return tuple(out)
