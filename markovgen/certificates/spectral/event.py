"""A bound on one network's gap that holds although the network was trained on the path. See docs/certificate.md.

The event concerns the path alone and covers every function at once. A network enters only through its enclosure.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, cast

import numpy as np

from markovgen.bounds.adapted import adapted_basis, chebyshev_mean_square
from markovgen.bounds.distance import DistanceBound, distance_bound
from markovgen.certificates.spectral.eigenmodes import EigenModes
from markovgen.certificates.spectral.eigenwindows import EigenWindows
from markovgen.certificates.spectral.modes import ChainModes, top_degree
from simulators.arrays import Floats
from simulators.base import Process, Provenance
from simulators.errors import MAX_TIME, InputError, check_float

if TYPE_CHECKING:
    from markovgen.certificates.enclosure import Enclosure

Route = Literal["spectral", "norm", "range"]
Modes = ChainModes | EigenModes | EigenWindows

MAX_SPECTRAL_INPUTS = 3
NORM_SHARE = 0.25  # of δ, where there is a spectral route to take the rest
LARGEST = 1e250  # a polynomial past this could overflow in the formulas
ROUNDING = 1 + 1e-6  # the formulas add and multiply positive terms, and lose at most 1e-9 in 1 − λ


@dataclass(frozen=True)
class GapCertificate:
    """On the path's event, |future risk − empirical risk| ≤ `value`, the least of the routes' bounds."""

    value: float
    route: Route  # "range" needs no data, so there the certificate is vacuous
    spectral: float | None  # None without a polynomial
    by_norm: float  # ‖g‖_s times the event's bound on d_s
    kind: Provenance  # that of the process's constants


@dataclass(frozen=True)
class PathEvent:
    """Facts about the path that hold together with probability at least 1 − δ."""

    s: int
    inputs: int
    distance: DistanceBound  # at its share of δ
    modes: Modes | None

    def certify(self, enclosure: "Enclosure") -> GapCertificate:
        if len(enclosure.norms) < self.s:
            raise InputError(f"the enclosure has norms up to order {len(enclosure.norms)}; make one of order {self.s}")
        loss_range = _width(enclosure.values.lower, enclosure.values.upper)
        spectral = None
        if (polynomial := enclosure.polynomial) is not None and self.modes is not None:
            coefficients = np.array(polynomial.coefficients, dtype=float)
            if (inputs := coefficients.ndim) != self.inputs:
                raise InputError(f"the loss has {inputs} inputs but a window has {self.inputs}; match the window")
            remainder = _width(polynomial.remainder.lower, polynomial.remainder.upper)
            spectral = _spectral(self.modes, coefficients, remainder, enclosure.norms[0].upper, loss_range)
        return self._least(spectral, enclosure.norms[self.s - 1].upper, loss_range)

    def certify_norm(self, norm: float, loss_range: float = math.inf) -> GapCertificate:
        """For a loss known only by bounds on ‖g‖_s and on sup g − inf g."""
        return self._least(None, norm, check_float("loss_range", loss_range, 0, math.inf))

    def _least(self, spectral: float | None, norm: float, loss_range: float) -> GapCertificate:
        norm = check_float("the loss's norm", norm, 0, math.inf)
        by_norm = norm * self.distance.value * ROUNDING if 0 < norm < math.inf else norm
        routes: dict[Route, float] = {"range": loss_range, "norm": by_norm}
        if spectral is not None:
            routes["spectral"] = spectral
        route = min(routes, key=routes.__getitem__)
        return GapCertificate(routes[route], route, spectral, by_norm, self.distance.kind)


def _width(lower: float, upper: float) -> float:
    if not lower <= upper:
        raise InputError(f"an enclosure has the bracket [{lower}, {upper}]; its ends must be numbers, in order")
    return math.nextafter(upper - lower, math.inf) if lower < upper else 0.0 if math.isfinite(upper) else math.inf


def _spectral(modes: Modes, coefficients: Floats, remainder: float, norm: float, loss_range: float) -> float | None:
    coefficients.flat[0] = 0  # a constant has no gap
    sizes = np.abs(coefficients)
    with np.errstate(over="ignore", invalid="ignore"):
        slope = 2 * float((sizes * top_degree(sizes.shape) ** 2).sum())  # Markov's inequality for polynomials
    if not slope + remainder < LARGEST:
        return None
    # The start and the transient are taken for g or for p, whichever is less steep. Either way g − p counts once.
    height = min(loss_range, 2 * float(sizes.sum())) + remainder
    return (modes.gap(coefficients, min(slope, norm), height) + remainder) * ROUNDING


def path_event(
    process: Process,
    n: int,
    t: float = math.inf,
    s: int = 1,
    delta: float = 0.05,
    *,
    window: int = 1,
    future: str = "marginal",
    assume_kappa: float | None = None,
    spectral: bool = True,
) -> PathEvent:
    """The event for the windows of X_1..X_n and the law at t. The other arguments are those of `distance_bound`.

    Without `spectral`, or with more than three inputs, all of δ goes to the norm route. Decide that before seeing the
    path.
    """

    def distance(delta: float) -> DistanceBound:
        return distance_bound(process, n, t, s, delta, window=window, future=future, assume_kappa=assume_kappa)

    delta = check_float("delta", delta, 0, 1, open_low=True)
    shared = distance(NORM_SHARE * delta)  # it checks the other arguments
    n, s, window, rest = int(n), int(s), int(window), (1 - NORM_SHARE) * delta
    inputs = window * process.dim
    if not spectral or inputs > MAX_SPECTRAL_INPUTS:
        return PathEvent(s, inputs, distance(delta), None)

    # A claimed κ says nothing of the eigenvalues, so the true ones must not prop it up.
    if assume_kappa is None and process.chebyshev_eigenvalues(np.ones(1)) is not None:
        eigenvalues = cast(Callable[[Floats], Floats], process.chebyshev_eigenvalues)
        steps = t - n if future == "conditional" else t
        if window == 1:
            return PathEvent(s, inputs, shared, EigenModes(eigenvalues, inputs, n, steps, rest))
        return PathEvent(s, inputs, shared, EigenWindows(eigenvalues, window, n, steps, rest, shared.transient))
    constants = process.constants
    kappa, norm = constants.kappa.value, process.operator_norm
    if assume_kappa is not None:
        kappa = float(assume_kappa)
        norm = kappa if constants.reversible else None
    chain = ChainModes(
        windows=n - window + 1,
        window=window,
        delta=rest,
        coupling=constants.coupling.value,
        kappa=kappa,
        variance_proxy=constants.variance_proxy.value,
        operator_norm=norm,
        mean_square=chebyshev_mean_square(process.stationary_beta),
        basis=adapted_basis(process) if window == 1 and norm is not None else None,
        start_density=process.start_density,
        start_distance=process.start_distance(),
        transient=shared.transient,
    )
    return PathEvent(s, inputs, shared, chain)


def path_length(
    process: Process,
    enclosure: "Enclosure",
    epsilon: float,
    s: int = 1,
    delta: float = 0.05,
    *,
    window: int = 1,
    assume_kappa: float | None = None,
) -> int | None:
    """The least N at which this loss's certificate, at t = ∞, is at most ε. None if no N up to 10¹⁵ will do.

    A network trained on a path of that length has another loss, and needs its own certificate.
    """
    epsilon = check_float("epsilon", epsilon, 0, math.inf, open_low=True)

    def enough(n: int) -> bool:
        event = path_event(process, n, math.inf, s, delta, window=window, assume_kappa=assume_kappa)
        return event.certify(enclosure).value <= epsilon

    if not enough(MAX_TIME):
        return None
    low, high = window - 1, MAX_TIME
    while high - low > 1:  # every route's bound falls with N
        middle = max(math.isqrt(low * high), low + 1)
        low, high = (low, middle) if enough(middle) else (middle, high)
    return high
