"""Laws that offer more or less, all built on scipy's Beta, and checks of a witness that use only its values."""

import itertools
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import special

from simulators.laws import Law, LineLaw, Quadrature


@dataclass(frozen=True)
class BetaLine(LineLaw):
    """Beta(a, b), mixed with a point mass. It refuses arguments outside [0, 1]."""

    a: float = 2.0
    b: float = 3.0
    atom: float = 0.0
    mass: float = 0.0

    def cdf(self, x):
        return (1 - self.mass) * special.betainc(self.a, self.b, x) + self.mass * (x >= self.atom)

    def quantile(self, u):
        below = (1 - self.mass) * special.betainc(self.a, self.b, self.atom)
        rest = np.where(u <= below, u, np.maximum(u - self.mass, below)) / (1 - self.mass)
        on_atom = (u > below) & (u <= below + self.mass)
        return np.where(on_atom, self.atom, special.betaincinv(self.a, self.b, rest.clip(0, 1)))

    def partial_mean(self, x):
        smooth = self.a / (self.a + self.b) * special.betainc(self.a + 1, self.b, x)
        return (1 - self.mass) * smooth + self.mass * self.atom * (x >= self.atom)


@dataclass(frozen=True)
class BetaLaw(Law):
    """Independent Beta(2, 3) coordinates. `offers` says what it admits to; `drawn_a` is what it really samples."""

    width: int
    offers: str = "marginals"
    stated_error: float = 0.0
    stated_kind: str = "numerical"
    drawn_a: float = 2.0

    dim = property(lambda self: self.width)
    independent = property(lambda self: self.width == 1 or self.offers == "marginals")
    error = property(lambda self: self.stated_error)
    kind = property(lambda self: self.stated_kind)

    def sample(self, count, rng):
        return np.sort(rng.random((count, self.width, 4)))[..., 1] ** (2 / self.drawn_a)  # second of four uniforms

    def marginals(self):
        return (BetaLine(),) * self.width if "marginals" in self.offers else None

    def quadrature(self, nodes):
        if self.offers != "quadrature":
            return None
        x, w = special.roots_sh_jacobi(min(nodes, nodes // 4 + 16), 4, 2)
        points, weights = (np.array(list(itertools.product(v, repeat=self.width))) for v in (x, w / w.sum()))
        return Quadrature(points, weights.prod(axis=1))


@pytest.fixture(scope="session")
def laws():
    return SimpleNamespace(BetaLine=BetaLine, BetaLaw=BetaLaw)


@pytest.fixture(scope="session")
def largest_difference():
    """The largest divided difference of order 1 to s on random lattices. Each is a mean of a partial derivative."""

    def largest(function, dim, s, low=0.0, high=1.0):
        rng, side, found = np.random.default_rng(0), s + 1, 0.0
        steps = np.repeat([1 / s, 0.3 / s, 0.02 * s], 16 if dim < 4 else 2)
        corners = rng.choice([0, 1, *rng.random(4)], (len(steps), dim)) * (1 - s * steps[:, None])
        lattice = np.array(list(itertools.product(range(side), repeat=dim)))
        points = (corners[:, None] + steps[:, None, None] * lattice).clip(0, 1).reshape(-1, dim)
        values = function(low + (high - low) * points).reshape(len(steps), *[side] * dim)
        for alpha in lattice[(lattice.sum(axis=1) > 0) & (lattice.sum(axis=1) <= s)]:
            differences = values
            for axis, order in enumerate(alpha):
                differences = np.diff(differences, order, axis=axis + 1)
            sizes = np.abs(differences).reshape(len(steps), -1).max(axis=1)
            found = max(found, (sizes / ((high - low) * steps) ** alpha.sum()).max())
        return found

    return largest
