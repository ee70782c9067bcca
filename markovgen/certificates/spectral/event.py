"""A bound on one network's gap that holds although the network was trained on the path.

The event concerns the path alone and covers every function at once. A network enters only through its enclosure, or
through its loss at a finite chain's points. docs/theory/certificate.md has the proof.
"""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np

from markovgen.bounds.distance import DistanceBound, distance_bound
from markovgen.certificates.spectral.atoms import AtomLoss, atom_windows
from markovgen.certificates.spectral.choice import PolynomialEvent, atom_event, polynomial_events
from markovgen.certificates.spectral.poisson_event import PoissonEvent
from markovgen.certificates.spectral.series import size, top_degree, without_constant
from simulators.arrays import Floats
from simulators.base import Process, Provenance
from simulators.errors import MAX_TIME, InputError, check_float

if TYPE_CHECKING:
    from markovgen.certificates.enclosure import Enclosure

Route = Literal["spectral", "norm", "range"]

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
    polynomials: tuple[PolynomialEvent, ...] = ()  # each bounds the gap of any polynomial on the cube
    atoms: PoissonEvent | None = None  # in their place, it bounds that of any function of a finite chain's windows

    def certify(self, enclosure: "Enclosure", at_atoms: AtomLoss | None = None) -> GapCertificate:
        if len(enclosure.norms) < self.s:
            raise InputError(f"the enclosure has norms up to order {len(enclosure.norms)}; make one of order {self.s}")
        loss_range = _width(enclosure.values.lower, enclosure.values.upper)
        norm = enclosure.norms[self.s - 1].upper
        slope = enclosure.norms[0].upper
        polynomial = enclosure.polynomial
        if polynomial is None or not self.polynomials:
            return self.certify_norm(norm, loss_range, at_atoms, slope)
        coefficients = np.array(polynomial.coefficients, dtype=float)
        if coefficients.ndim != self.inputs:
            raise InputError(
                f"the loss has {coefficients.ndim} inputs but a window has {self.inputs}; match the window"
            )
        remainder = _width(polynomial.remainder.lower, polynomial.remainder.upper)
        return self._least(_spectral(self.polynomials, coefficients, remainder, slope, loss_range), norm, loss_range)

    def certify_norm(
        self, norm: float, loss_range: float = math.inf, at_atoms: AtomLoss | None = None, slope: float = math.inf
    ) -> GapCertificate:
        """For a loss without a polynomial, known by bounds on ‖g‖_s, on sup g − inf g and on ‖g‖_1."""
        loss_range = check_float("loss_range", loss_range, 0, math.inf)
        if at_atoms is None:
            return self._least(None, norm, loss_range)
        spectral = None
        if self.atoms and size(at_atoms.coefficients) < LARGEST:
            gap = self.atoms.gap(without_constant(at_atoms.coefficients), slope, at_atoms.height)
            spectral = (gap + 2 * at_atoms.error) * ROUNDING
        return self._least(spectral, norm, min(loss_range, at_atoms.height))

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
    if lower < upper:
        return math.nextafter(upper - lower, math.inf)
    return 0.0 if math.isfinite(upper) else math.inf


def _spectral(
    events: tuple[PolynomialEvent, ...], coefficients: Floats, remainder: float, loss_slope: float, loss_range: float
) -> float | None:
    coefficients = without_constant(coefficients)  # a constant has no gap
    sizes = np.abs(coefficients)
    with np.errstate(over="ignore", invalid="ignore"):
        slope = 2 * float((sizes * top_degree(sizes.shape) ** 2).sum())  # Markov's inequality for polynomials
    if not slope + remainder < LARGEST:
        return None
    # The start and the transient are taken for g or for p, whichever is less steep. Either way g − p counts once.
    height = min(loss_range, 2 * float(sizes.sum())) + remainder
    gap = min(event.gap(coefficients, min(slope, loss_slope), height) for event in events)
    return (gap + remainder) * ROUNDING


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
    path. A finite chain needs no polynomial, so neither matters if its windows can be listed.
    """

    def distance(delta: float) -> DistanceBound:
        return distance_bound(process, n, t, s, delta, window=window, future=future, assume_kappa=assume_kappa)

    delta = check_float("delta", delta, 0, 1, open_low=True)
    shared = distance(NORM_SHARE * delta)  # it checks the other arguments
    n = int(n)
    s = int(s)
    window = int(window)
    rest = (1 - NORM_SHARE) * delta
    inputs = window * process.dim
    steps = t - n if future == "conditional" else t
    if assume_kappa is None and process.finite_chain and atom_windows(process, window):
        atoms = atom_event(process.finite_chain, n, window, rest, steps, shared.transient)
        return PathEvent(s, inputs, shared, atoms=atoms)
    if not spectral or inputs > MAX_SPECTRAL_INPUTS:
        return PathEvent(s, inputs, distance(delta))
    events = polynomial_events(process, n, window, rest, steps, shared.transient, assume_kappa)
    return PathEvent(s, inputs, shared, events)


def path_length(
    process: Process,
    enclosure: "Enclosure",
    epsilon: float,
    s: int = 1,
    delta: float = 0.05,
    *,
    window: int = 1,
    assume_kappa: float | None = None,
    at_atoms: AtomLoss | None = None,
) -> int | None:
    """An N at which this loss's certificate, at t = ∞, is at most ε, and at N − 1 is not. None if 10¹⁵ will not do.

    A network trained on a path of that length has another loss, and needs its own certificate.
    """
    epsilon = check_float("epsilon", epsilon, 0, math.inf, open_low=True)

    def enough(n: int) -> bool:
        event = path_event(process, n, math.inf, s, delta, window=window, assume_kappa=assume_kappa)
        return event.certify(enclosure, at_atoms).value <= epsilon

    if not enough(MAX_TIME):
        return None
    low = window - 1
    high = MAX_TIME
    while high - low > 1:
        middle = max(math.isqrt(low * high), low + 1)
        if enough(middle):
            high = middle
        else:
            low = middle
    return high
