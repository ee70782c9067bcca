"""Theorem 1 of "Reality Only Happens Once: Single-Path Generalization Bounds for Transformers", assembled.

For each s, the gap of every network in a class is at most C_s times a bound on d_s, with C_s the class's bound
on ‖g‖_s. docs/theory/theorem-1.md says how the two forms differ.
"""

import functools
import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from markovgen.bounds.derivatives import DerivativeBounds
from markovgen.bounds.derivatives.series import log
from markovgen.bounds.rates import MAX_DIM, rate_exponents
from markovgen.bounds.transitions import Transition, explicit_transitions, paper_transitions
from simulators.errors import MAX_TIME, InputError, check_float, check_int, check_time

if TYPE_CHECKING:
    from simulators import Process

_LN10 = math.log(10)


class _LogTerms(NamedTuple):
    """The natural logarithms of the three terms that bound d_s."""

    transient: float
    confidence: float
    rate: float


@dataclass(frozen=True)
class OrderBound:
    """The bound at one s: the constant times the sum of three terms, each as a base-10 logarithm."""

    s: int
    log10_constant: float
    log10_transient: float  # the law at t is not yet stationary
    log10_confidence: float  # the price of probability 1 − δ
    log10_rate: float  # the mean distance from the path to its law, the start's share included
    log10_bound: float
    vacuous: bool  # no less than the trivial bound


@dataclass(frozen=True)
class Theorem:
    form: str
    """`explicit`, a bound that holds with probability 1 − δ; or `paper`, with an unknown constant set to 1."""
    kind: str
    """The provenance of the process's weakest constant, or `paper`, which is no guarantee."""
    n: int
    t: float
    delta: float
    kappa: float
    orders: tuple[OrderBound, ...]
    transitions: tuple[Transition, ...]
    log10_trivial: float
    """Bounds sup g − inf g over the class, and so the gap, with no data at all."""

    @property
    def best_s(self) -> int:
        """The order with the smallest bound at this N. It depends on no data, so choosing it costs no δ."""
        return min(self.orders, key=lambda order: order.log10_bound).s

    @property
    def phase_s(self) -> int:
        """The s with τ_s ≤ N < τ_{s+1}, which the paper uses. It compares neighbours only, so it can miss the best."""
        reached = [each.s for each in self.transitions if each.n is not None and each.n <= self.n]
        return max(reached, default=1)


def paper_theorem(bounds: DerivativeBounds, n: int, kappa: float, t: float = math.inf, delta: float = 0.05) -> Theorem:
    """C_s·(κ^t + sqrt(2 ln(1/δ)/N) + rate_s(N)) for each s, with `bounds` from derivative_bounds("loss", …).

    A window of M states counts as one of N − M + 1 samples in dimension M·d_in.
    """
    n, t, delta = _check(bounds, n, t, delta)
    kappa = check_float("kappa", kappa, 0, 1, open_high=True)
    window = bounds.caps["tokens"]
    samples = n - window + 1
    dim = check_int("tokens times d_in", window * bounds.caps["d_in"], 1, MAX_DIM)
    c = 1 - kappa
    if c * samples <= 1:
        raise InputError(f"the paper's rate needs (1 − kappa)·N > 1; take n above {1 / c + window - 1:.6g}")
    terms = []
    for s in range(1, len(bounds.log10) + 1):
        p, q, r = rate_exponents(dim, s)
        rate = p * math.log(math.log(c * samples)) - q * math.log(samples) - r * math.log(c)
        confidence = log(-2 * math.log(delta) / samples) / 2
        terms.append(_LogTerms(t * log(kappa), confidence, rate))
    transitions = paper_transitions(bounds.log10_norms, kappa, dim, t, delta, window)
    return Theorem("paper", "paper", n, t, delta, kappa, _orders(bounds, terms), transitions, _trivial(bounds))


def explicit_theorem(
    bounds: DerivativeBounds,
    n: int,
    process: "Process",
    t: float = math.inf,
    delta: float = 0.05,
    *,
    assume_kappa: float | None = None,
) -> Theorem:
    """C_s·distance_bound(process, n, t, s, delta) for each s, with `bounds` from derivative_bounds("loss", …)."""
    from markovgen.bounds.distance import MAX_ORDER, DistanceBound, distance_bound  # scipy and numba load slowly

    n, t, delta = _check(bounds, n, t, delta)
    top = check_int("order, in the explicit form,", len(bounds.log10), 1, MAX_ORDER)
    window = bounds.caps["tokens"]
    radius = bounds.caps["radius"]

    @functools.cache
    def distance(n: int, s: int) -> DistanceBound:
        return distance_bound(process, n, t, s, delta, window=window, assume_kappa=assume_kappa)

    kind = distance(n, 1).kind
    if process.dim != bounds.caps["d_in"]:
        raise InputError(f"the class has d_in {bounds.caps['d_in']} but the process has dim {process.dim}; match them")
    if radius is not None and radius < math.sqrt(window * process.dim):
        raise InputError(f"a ball of radius {radius:g} does not hold the process's unit cube; leave the cap radius out")
    kappa = process.constants.kappa.value if assume_kappa is None else assume_kappa

    largest_gain = _largest_gain(process, window, kappa, delta, assume_kappa is not None)
    transitions = explicit_transitions(bounds.log10_norms, lambda n, s: distance(n, s).value, window, t, largest_gain)
    terms = []
    for s in range(1, top + 1):
        bound = distance(n, s)
        terms.append(_LogTerms(log(bound.transient), log(bound.concentration), log(bound.start + bound.mean)))
    return Theorem("explicit", kind, n, t, delta, kappa, _orders(bounds, terms), transitions, _trivial(bounds))


def _largest_gain(process: "Process", window: int, kappa: float, delta: float, assumed: bool) -> float:
    """Bounds the ratio of the distance bounds of two orders, at every N. They differ by their mean terms at most."""
    from markovgen.bounds.concentration import cosine_radius, lipschitz_spread

    if window * process.dim > 1 or not process.constants.reversible:
        return math.inf
    # With one input the modes' sum converges: √N·mean ≤ sqrt(Σ V/(8k²)), for V = 2(1 + κ)/(1 − κ).
    mean = math.pi * math.sqrt((1 + kappa) / (1 - kappa) / 24)
    memory = process.constants.coupling.value / (1 - kappa)
    log_odds = -math.log(delta)
    least = lipschitz_spread(process, math.inf, memory, log_odds, variance_aware=True)
    if not assumed:
        least = min(least, cosine_radius(process, math.inf, log_odds))
    return 1 + mean / least if least > 0 else math.inf


def _check(bounds: DerivativeBounds, n: int, t: float, delta: float) -> tuple[int, float, float]:
    if not isinstance(bounds, DerivativeBounds) or bounds.layer != "loss":
        raise InputError('Theorem 1 needs the bounds of the loss; pass derivative_bounds("loss", order, ...)')
    if "target_inputs" in bounds.caps:
        raise InputError("Theorem 1 takes the target on the model's own inputs; leave the cap target_inputs out")
    n = check_int("n", n, bounds.caps["tokens"], MAX_TIME)
    t = check_time("t", t)
    if t < n:
        raise InputError(f"Theorem 1 is about the future, so t must be at least n = {n}; got {t}")
    return n, t, check_float("delta", delta, 0, 1, open_low=True)


def _trivial(bounds: DerivativeBounds) -> float:
    """The smaller of sup g (a named loss is non-negative) and the slope times the domain's ℓ1 diameter."""
    inputs = bounds.caps["tokens"] * bounds.caps["d_in"]
    radius = bounds.caps["radius"]
    diameter = math.log(inputs) if radius is None else math.log(4 * inputs) / 2 + log(radius)
    return min(bounds.log10_value, float(bounds.log10[0]) + diameter / _LN10)


def _orders(bounds: DerivativeBounds, terms: list[_LogTerms]) -> tuple[OrderBound, ...]:
    out = []
    for s, (constant, logs) in enumerate(zip(bounds.log10_norms.tolist(), terms, strict=True), start=1):
        bound = constant + float(np.logaddexp.reduce(logs)) / _LN10
        transient, confidence, rate = (each / _LN10 for each in logs)
        out.append(OrderBound(s, constant, transient, confidence, rate, bound, bound >= _trivial(bounds)))
    return tuple(out)
