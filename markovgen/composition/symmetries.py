"""Groups that act on the inputs: a few invariants of each, and a way to move a point along its orbit.

Points are z in [−√3, √3]^inputs. Under the uniform law there, each invariant has mean 0 and variance 1, and `move`
keeps both the cube and that law, so a network's invariance is tested only where it had data.
"""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from markovgen.composition.coordinates import CUBE_SCALE
from simulators.arrays import Floats

EDGE = CUBE_SCALE / 2
STEPS = 16  # of the walk along an orbit, for the groups that do not map the cube to itself


@dataclass(frozen=True, eq=False)
class Symmetry:
    inputs: int
    count: int
    """The number of invariants."""
    basis: Floats
    """(inputs, count): random orthonormal columns."""
    phrase: ClassVar[str]

    def __call__(self, z: Floats) -> Floats:
        """The invariants, (points, count)."""
        raise NotImplementedError

    @property
    def lipschitz(self) -> float:
        """A proved upper bound on the invariants' Euclidean Lipschitz constant on the cube."""
        raise NotImplementedError

    def move(self, z: Floats, rng: np.random.Generator) -> Floats:
        """Apply to each point a random element of its own."""
        raise NotImplementedError


class Rotations(Symmetry):
    """Rotations and reflections within each of `count` runs of coordinates. The invariants are squared lengths."""

    phrase = "the squared lengths of blocks of coordinates, which rotations within a block keep"

    def __call__(self, z: Floats) -> Floats:
        blocks = np.array_split(z * z - 1, self.count, axis=1)
        return np.stack([block.sum(1) / math.sqrt(0.8 * block.shape[1]) for block in blocks], axis=1)  # Var z² = 4/5

    @property
    def lipschitz(self) -> float:
        return 2 * EDGE / math.sqrt(0.8)  # the gradients are orthogonal, and each is at most this long

    def move(self, z: Floats, rng: np.random.Generator) -> Floats:
        moved = z * rng.choice([-1.0, 1.0], z.shape)
        for block in np.array_split(np.arange(self.inputs), self.count):
            for _ in range(STEPS):  # Metropolis: turn random pairs, and refuse a turn that leaves the cube
                first, second = rng.permutation(block)[: len(block) // 2 * 2].reshape(2, -1)
                pairs = moved[:, first] + 1j * moved[:, second]
                turned = pairs * np.exp(1j * rng.uniform(0, math.tau, pairs.shape))
                inside = np.maximum(abs(turned.real), abs(turned.imag)) <= EDGE
                pairs = np.where(inside, turned, pairs)
                moved[:, first] = pairs.real
                moved[:, second] = pairs.imag
        return moved


class Permutations(Symmetry):
    """Every reordering of the coordinates. The invariants are the first power sums, in Legendre's basis."""

    phrase = "the first power sums of the coordinates, which permutations keep"

    def __call__(self, z: Floats) -> Floats:
        from scipy.special import eval_legendre

        degrees = range(1, self.count + 1)
        sums = [eval_legendre(k, z / EDGE).sum(1) * math.sqrt((2 * k + 1) / self.inputs) for k in degrees]
        return np.stack(sums, axis=1)

    @property
    def lipschitz(self) -> float:
        # The Jacobian's Frobenius norm, with |P_k′| ≤ k(k + 1)/2.
        return math.sqrt(sum((2 * k + 1) * (k * (k + 1) / 2) ** 2 for k in range(1, self.count + 1))) / EDGE

    def move(self, z: Floats, rng: np.random.Generator) -> Floats:
        return rng.permuted(z, axis=1)


class Translations(Symmetry):
    """Shifts orthogonal to `basis`. This is the one kind of symmetry that a shallow network can learn."""

    phrase = "a random projection, which shifts along its kernel keep"

    def __call__(self, z: Floats) -> Floats:
        return z @ self.basis

    @property
    def lipschitz(self) -> float:
        return 1.0

    def move(self, z: Floats, rng: np.random.Generator) -> Floats:
        for _ in range(STEPS * self.inputs):  # hit and run: a uniform point of a chord in a random direction
            direction = rng.standard_normal(z.shape)
            for _ in range(2):  # once is not accurate for a direction that lies nearly in the basis
                direction -= direction @ self.basis @ self.basis.T
            ends = (np.array([-EDGE, EDGE])[:, None, None] - z) / direction
            back = ends.min(0).max(1)
            forth = ends.max(0).min(1)
            distance = back + (forth - back) * rng.random(len(z))
            z = z + distance[:, None] * direction
        return z


GROUPS: dict[str, type[Symmetry]] = {"rotation": Rotations, "permutation": Permutations, "translation": Translations}
