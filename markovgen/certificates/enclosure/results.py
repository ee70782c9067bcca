"""What an enclosure holds. Every end of every bracket is rigorous."""

from dataclasses import dataclass

from simulators.arrays import Floats


@dataclass(frozen=True)
class Bracket:
    lower: float
    upper: float


@dataclass(frozen=True, eq=False)
class Polynomial:
    """p(x) = Σ_k coefficients[k] Π_i T_(k_i)(2x_i − 1), over the flattened inputs with the oldest state first."""

    coefficients: Floats
    remainder: Bracket  # lower ≤ g − p ≤ upper on the whole cube


@dataclass(frozen=True)
class Enclosure:
    norms: tuple[Bracket, ...]  # ‖g‖_s for s = 1, 2, …
    values: Bracket  # lower ≤ inf g, and sup g ≤ upper
    attained_range: float  # at most sup g − inf g
    converged: bool  # whether the norms and the range are each known to within 2%
    polynomial: Polynomial | None
