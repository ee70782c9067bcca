"""What one layer hands to the next: its range and its derivatives, each in three norms."""

import math
from dataclasses import dataclass

import numpy as np

from markovgen.bounds.derivatives.series import Algebra, Logs, log

LINF, L2, L1 = range(3)  # the norm taken over one token's features
EACH, ALL = range(2)  # the largest such norm among the tokens, and their sum


@dataclass(frozen=True)
class Jet:
    """Bounds on a map from the network's input to `tokens` vectors of `width` features.

    logs[norm, EACH or ALL] is a series of `algebra`. Three norms are kept because an entrywise cap acts from
    ℓ1 to ℓ∞ and a layer norm from ℓ2 to ℓ2; a single norm would lose a power of the width at every layer.
    """

    algebra: Algebra
    tokens: int
    width: int
    logs: Logs

    def like(self, logs: Logs, width: int | None = None) -> "Jet":
        """A jet with these bounds, each lowered to what the others imply."""
        width = width or self.width
        root = math.log(width) / 2
        out = logs.copy()
        out[:, EACH] = np.minimum(out[:, EACH], out[:, ALL])
        out[:, ALL] = np.minimum(out[:, ALL], out[:, EACH] + math.log(self.tokens))
        geometric_mean = (out[L1] + out[LINF]) / 2
        out[L2] = np.minimum.reduce([out[L2], out[LINF] + root, out[L1], geometric_mean])
        out[L1] = np.minimum(out[L1], out[L2] + root)
        out[LINF] = np.minimum(out[LINF], out[L2])
        return Jet(self.algebra, self.tokens, width, out)

    def entrywise(self, logs: Logs, width: int) -> "Jet":
        """A jet of which only the ℓ∞ rows are known."""
        return Jet(self.algebra, self.tokens, width, logs + norms_of_ones(width)[:, None, None])

    def plus(self, other: "Jet") -> "Jet":
        return self.like(np.logaddexp(self.logs, other.logs))

    @property
    def copies(self) -> Logs:
        """Turns a bound that holds for every token into the rows EACH and ALL."""
        return np.array([0.0, math.log(self.tokens)])


def norms_of_ones(width: int) -> Logs:
    return np.array([0.0, 0.5, 1.0]) * math.log(width)


def identity(algebra: Algebra, tokens: int, width: int, radius: float | None) -> Jet:
    """The input itself, on the Euclidean ball of the flattened input, or on the unit cube if radius is None."""
    logs = algebra.zeros(3, 2)
    logs[..., 1] = 0.0
    spread = np.array([0.0, math.log(tokens)])
    if radius is None:
        logs[..., 0] = norms_of_ones(width)[:, None] + spread
    else:
        # A finite stand-in keeps ∞ · 0 out of the sums. Only layers whose bounds level off accept that radius.
        log_radius = 1e4 if radius == math.inf else log(radius)
        logs[..., 0] = log_radius + np.array([0.0, 0.0, math.log(width) / 2])[:, None] + spread / 2
    return Jet(algebra, tokens, width, logs)
