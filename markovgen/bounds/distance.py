"""Proposition 2 of "Reality Only Happens Once", with explicit constants. docs/distance-bound.md has the proof."""

import math
from dataclasses import dataclass

import numpy as np

from markovgen.bounds.mean_distance import ModeVariance, mean_distance_bound
from markovgen.bounds.rates import paper_form
from simulators.base import FUTURES, MAX_INPUTS, MAX_WINDOW, Process, Provenance
from simulators.errors import MAX_TIME, InputError, check_choice, check_float, check_int, check_time

MAX_ORDER = 30


@dataclass(frozen=True)
class DistanceBound:
    """With probability at least 1 − δ, d_s(path, law at t) ≤ `value`, the sum of the next four terms."""

    value: float
    transient: float  # the law at t is not yet stationary
    start: float  # nor was the start of the path
    mean: float  # the mean of d_s for a stationary path
    concentration: float  # its spread about that mean
    kind: Provenance  # the weakest among the constants used
    vacuous: bool  # no less than the cube's diameter
    paper: float | None  # the paper's form with its hidden constant set to 1: no bound. None where (1 − κ)N ≤ 1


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
) -> DistanceBound:
    """Bound d_s between the windows of a path X_1..X_n and the law of the window that ends at t.

    That law is given the start (`marginal`) or given the whole path (`conditional`, for t ≥ n). `assume_kappa`
    replaces κ by a claim, and the result is then labelled "assumed".
    """
    if not isinstance(process, Process):
        raise InputError(f"process must be made by markovgen.process(name); got {process!r}")
    window = check_int("window", window, 1, min(MAX_WINDOW, MAX_INPUTS // process.dim))
    n, t, s = check_int("n", n, window, MAX_TIME), check_time("t", t), check_int("s", s, 1, MAX_ORDER)
    delta = check_float("delta", delta, 0, 1, open_low=True)
    conditional = check_choice("future", future, FUTURES) == "conditional"
    if t < (earliest := n if conditional else window - 1):
        raise InputError(f"t must be at least {earliest} for this {future} law; got {t}")
    constants = process.constants
    if not constants.reversible:
        raise InputError(f"the explicit bound needs a reversible chain, and {process.name} is not one")
    kappa, kind = constants.kappa.value, constants.provenance
    if assume_kappa is not None:
        kappa, kind = check_float("assume_kappa", assume_kappa, 0, 1, open_high=True), "assumed"
    coupling, windows, inputs = constants.coupling.value, n - window + 1, window * process.dim

    # Given the path, the chain starts afresh from X_n, which may be the worst start there is.
    origin, steps = (process.started_at(process.worst_start()), t - n) if conditional else (process, t)
    transient = coupling * origin.start_distance() * sum(kappa ** max(steps - j, 0) for j in range(window))
    memory = window * coupling / (1 - kappa)
    start = memory * kappa * process.start_distance() / windows
    # A claimed κ says nothing of the eigenvalues, so the true ones must not prop it up.
    eigenvalues = process.chebyshev_eigenvalues if assume_kappa is None else None
    arcsine = process.chebyshev_eigenvalues(np.ones(1)) is not None
    mean = mean_distance_bound(windows, s, ModeVariance(kappa, process.dim, window, arcsine, eigenvalues))
    # A state lies in at most `window` windows.
    concentration = memory * math.sqrt(-2 * constants.variance_proxy.value * math.log(delta) / windows)

    value = transient + start + mean + concentration
    paper = paper_form(windows, steps, kappa, inputs, s, delta)
    return DistanceBound(value, transient, start, mean, concentration, kind, value >= inputs, paper)
