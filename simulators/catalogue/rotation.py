"""The control rotation: ergodic, and it meets the paper's assumptions, but it never forgets its start."""

import itertools
import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from simulators.arrays import Floats
from simulators.base import Assumptions, Constants
from simulators.catalogue.common import Numbers, Parametric, constants, per_coordinate
from simulators.laws import Law, LineLaw, PinnedLaw, Quadrature
from simulators.transitions.beta import BetaChain
from simulators.transitions.chain import ChainLaw

CLAIMED_KAPPA = 0.5


@dataclass(frozen=True)
class TurningLaw(Law):
    """A uniform state, and the `states` − 1 that follow it."""

    alpha: tuple[float, ...]
    states: int

    @property
    def dim(self) -> int:
        return len(self.alpha) * self.states

    @property
    def independent(self) -> bool:
        return self.states == 1

    def sample(self, count: int, rng: np.random.Generator) -> Floats:
        first = rng.random((count, 1, len(self.alpha)))
        return ((first + np.outer(np.arange(self.states), self.alpha)) % 1).reshape(count, self.dim)

    def marginals(self) -> tuple[LineLaw, ...]:
        return self._uniform.marginals() * self.states

    def quadrature(self, nodes: int) -> Quadrature | None:
        # Later states jump as they wrap round, and a rule for smooth functions would misjudge its own error.
        return self._uniform.quadrature(nodes) if self.states == 1 else None

    @property
    def _uniform(self) -> ChainLaw:
        return ChainLaw(BetaChain(0, 1.0, 1.0), (0.0,) * len(self.alpha), math.inf, 1)


class Rotation(Parametric):
    """X′ = X + `alpha` mod 1. By default the coordinates turn by √2, √3, √5, …, so that the path fills the cube.

    The claim is that, with so flat a histogram, it must halve its memory at every step.
    """

    name = "rotation"
    breaks = "It never contracts: two copies stay as far apart as they start, so the law at t never settles."

    def __init__(self, dim: int = 1, alpha: Numbers | None = None, start: Numbers = 0.5) -> None:
        self._set_start(dim, start)
        self.alpha = None if alpha is None else per_coordinate("alpha", alpha, self.dim)
        primes = (p for p in itertools.count(2) if all(p % q for q in range(2, math.isqrt(p) + 1)))
        self._turns = self.alpha or tuple(math.sqrt(p) % 1 for p in itertools.islice(primes, self.dim))

    @property
    def constants(self) -> Constants:
        return constants("assumed", 1.0, CLAIMED_KAPPA, self.dim / 4, 0.0, reversible=True)

    @property
    def assumptions(self) -> Assumptions:
        return Assumptions(markov=True, log_sobolev=True, contracts=False)

    def start_distance(self) -> float:
        return sum(0.5 - x * (1 - x) for x in self.start)

    def _fill(self, path: Floats, rng: np.random.Generator) -> None:
        from simulators.catalogue.kernels import rotation_path

        rotation_path(path, self._start(), np.array(self._turns))

    def _law(self, first: float, states: int) -> Law:
        if first == math.inf:
            return TurningLaw(self._turns, states)
        window = []
        for t in range(int(first), int(first) + states):
            for x, turn in zip(self.start, self._turns, strict=True):
                window.append(float((Fraction(x) + t * Fraction(turn)) % 1))  # exact, however late t is
        return PinnedLaw(tuple(window))
