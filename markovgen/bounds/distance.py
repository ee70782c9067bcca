"""Proposition 2 of "Reality Only Happens Once", with explicit constants. docs/theory/distance-bound.md proves it."""

import math
from dataclasses import dataclass

import numpy as np

from markovgen.bounds.atom_distance import atom_mean_bound
from markovgen.bounds.concentration import cosine_radius, lipschitz_spread
from markovgen.bounds.mean_distance import ModeVariance, mean_distance_bound
from markovgen.bounds.mean_squares import chebyshev_mean_square
from markovgen.bounds.rates import paper_form
from markovgen.bounds.smoothing import smoothed_mean_bound
from markovgen.pages.numbers import number, rounded_up
from markovgen.pages.views import View, Viewable, view
from simulators.base import FUTURES, MAX_INPUTS, MAX_WINDOW, Process, Provenance, weakest
from simulators.errors import MAX_TIME, InputError, check_choice, check_float, check_int, check_time

MAX_ORDER = 30
STRAY_SHARE = 0.01  # of δ, for the chance that a latent state with no worst value ends the path far out


@dataclass(frozen=True, repr=False)
class DistanceBound(Viewable):
    """With probability at least 1 − δ, d_s(path, law at t) ≤ `value`, the sum of the next four terms."""

    value: float
    transient: float  # the law at t is not yet stationary
    start: float  # nor was the start of the path
    mean: float  # the mean of d_s for a stationary path
    concentration: float  # what it takes to go from that mean to the quantile
    kind: Provenance  # the weakest among the constants used
    vacuous: bool  # no less than the largest possible distance
    paper: float | None  # the paper's form with its hidden constant set to 1: no bound. None where (1 − κ)N ≤ 1

    def _view(self) -> View:
        label = f"{self.kind}, vacuous" if self.vacuous else self.kind
        terms = [
            ("transient: the law at t is not yet stationary", self.transient),
            ("start: nor was the start of the path", self.start),
            ("mean: the distance's mean, for a stationary path", self.mean),
            ("concentration: from that mean to the 1 − δ quantile", self.concentration),
        ]
        return view(
            f"Distance bound: {rounded_up(self.value)} ({label})",
            "With probability at least 1 − δ, one path's distance from the law is at most this sum of four terms.",
            rows=terms,
            note="" if self.paper is None else f"The paper's form, which is no bound, is {number(self.paper)}.",
        )


def distance_bound(
    process: Process,
    n: int,
    t: float = math.inf,
    s: int = 1,
    delta: float = 0.05,
    *,
    window: int = 1,
    future: str = "marginal",
    assume_kappa: float | None = None,
    variance_aware: bool = True,
) -> DistanceBound:
    """Bound d_s between the windows of a path X_1..X_n and the law of the window that ends at t.

    That law is given the start (`marginal`) or given the whole path (`conditional`, for t ≥ n). `assume_kappa`
    replaces κ by a claim, and the result is then labelled "assumed". Without `variance_aware` the bound uses little
    besides D, κ and v, as the paper's argument does, and it is never smaller.
    """
    if not isinstance(process, Process):
        raise InputError(f"process must be made by markovgen.process(name); got {process!r}")
    # A forecast's loss depends on one state more than its model sees.
    window = check_int("window", window, 1, min(MAX_WINDOW, MAX_INPUTS // process.dim + 1))
    n = check_int("n", n, window, MAX_TIME)
    t = check_time("t", t)
    s = check_int("s", s, 1, MAX_ORDER)
    delta = check_float("delta", delta, 0, 1, open_low=True)
    conditional = check_choice("future", future, FUTURES) == "conditional"
    if not isinstance(variance_aware, bool | np.bool_):
        raise InputError(f"variance_aware must be True or False; got {variance_aware!r}")
    earliest = n if conditional else window - 1
    if t < earliest:
        raise InputError(f"t must be at least {earliest} for this {future} law; got {t}")
    if conditional and not process.markov:
        raise InputError(f"the last state of {process.name} does not give its future; use future='marginal'")
    constants = process.constants
    kappa = constants.kappa.value
    kind = constants.provenance
    if assume_kappa is not None:
        kappa = check_float("assume_kappa", assume_kappa, 0, 1, open_high=True)
        kind = "assumed"
    coupling = constants.coupling.value
    windows = n - window + 1
    inputs = window * process.dim

    steps = t - n if conditional else t
    away = process.start_distance()
    miss = delta
    if conditional and t < math.inf:
        away, miss = _distance_at_the_end(process, n, delta)
    transient = coupling * away * sum(kappa ** max(steps - j, 0) for j in range(window))
    memory = window * coupling / (1 - kappa)
    start = memory * kappa * process.start_distance() / windows
    mean = mean_distance_bound(windows, s, _mode_variance(process, window, assume_kappa, variance_aware))
    if variance_aware:  # these two bound W1, and so every d_s
        mean = min(mean, _smoothed_mean(process, windows, window, assume_kappa))
        if process.finite_chain and assume_kappa is None:
            mean = min(mean, atom_mean_bound(process.finite_chain, window, windows))
            kind = weakest(kind, "numerical")
    # A state lies in at most `window` windows.
    log_odds = -math.log(miss)
    root = math.sqrt(windows)
    concentration = lipschitz_spread(process, windows, memory, log_odds, variance_aware) / root
    path = start + mean + concentration
    if variance_aware and window == 1 and assume_kappa is None:
        whole = max(cosine_radius(process, n, log_odds) / root, start + mean)
        if whole < path:
            path = whole
            concentration = whole - (start + mean)

    value = transient + path
    paper = paper_form(windows, steps, kappa, inputs, s, delta)
    vacuous = value >= window * process.diameter
    return DistanceBound(value, transient, start, mean, concentration, kind, vacuous, paper)


def _mode_variance(process: Process, window: int, assume_kappa: float | None, variance_aware: bool) -> ModeVariance:
    constants = process.constants
    # A claimed κ says nothing of the eigenvalues or of the operator's norm, so the true ones must not prop it up.
    own_kappa = assume_kappa is None
    kappa = constants.kappa.value if assume_kappa is None else float(assume_kappa)
    arcsine = process.chebyshev_eigenvalues(np.ones(1)) is not None
    spread = None
    if not constants.reversible:
        spread = constants.coupling.value * math.sqrt(constants.variance_proxy.value / (1 - kappa**2))
    return ModeVariance(
        kappa=kappa,
        dim=process.dim,
        window=window,
        mean_square=chebyshev_mean_square(process.stationary_beta) if variance_aware or arcsine else 1.0,
        eigenvalues=process.chebyshev_eigenvalues if own_kappa else None,
        spread=spread,
        norm=process.operator_norm if variance_aware and own_kappa else None,
    )


def _smoothed_mean(process: Process, windows: int, window: int, assume_kappa: float | None) -> float:
    """Infinite unless a point's coordinates are independent and Beta, and the chain has a spectral gap."""
    beta = process.stationary_beta
    if assume_kappa is None:
        norm = process.operator_norm
    else:
        norm = float(assume_kappa) if process.constants.reversible else None
    if beta is None or norm is None or window > 1:
        return math.inf
    shares_modes = process.shares_heat_modes and assume_kappa is None
    if shares_modes:
        norm = process.kappa
    return smoothed_mean_bound(windows, process.dim, beta, norm, shares_modes=shares_modes)


def _distance_at_the_end(process: Process, n: int, delta: float) -> tuple[float, float]:
    """A bound on `start_distance` from wherever the path ends, and what is left of δ."""
    likely = process.likely_distance(n, math.log(STRAY_SHARE) + math.log(delta))
    if likely is None:
        return process.started_at(process.worst_start()).start_distance(), delta
    # A window may also hold earlier states of the path, which only the cube's diameter bounds.
    return max(likely, process.dim / process.constants.coupling.value), (1 - STRAY_SHARE) * delta
