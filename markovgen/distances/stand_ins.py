"""From a law to points, by the sharpest route that the law offers."""

import functools
import itertools
import math

import numpy as np

from markovgen.distances.measures import JOINT_CLAIMS, MISS, Points, StandIn
from simulators.arrays import Floats
from simulators.errors import InputError
from simulators.laws import Law, LineLaw, Quadrature
from simulators.streams import generator

LINE_INTERVALS = 2048
NODES = {0: 1, 1: 1024, 2: 256, 3: 48}  # along each coordinate, by the number of random ones
MAX_ATOMS = 4096
MASS_TOLERANCE = 1e-6
FEWEST_DRAWS = 2**14
MAX_DRAWN_VALUES = 2**22


class LawStandIns:
    """Each stand-in is made on first use, from a random stream of its own."""

    def __init__(self, law: Law, draws: int, seed: int) -> None:
        self.law = law
        self.draws = min(draws, MAX_DRAWN_VALUES // law.dim)
        self.seed = seed
        self.lines = law.marginals()
        self.surprise = math.log((JOINT_CLAIMS + law.dim) / MISS)
        self._check_law()
        self._drawn = functools.cache(lambda count: self.sample(count, count, 1))
        # Independent coordinates are so many more independent draws, each of range 1.
        self.spread = math.sqrt(law.random_dim) if law.independent else law.random_dim
        if law.kind == "estimated" and law.error > 0:  # its draws are dear, and cannot make up for its own error
            enough = self.surprise / 8 * (self.spread / max(law.error, 1e-9)) ** 2
            self.draws = min(self.draws, max(int(enough), FEWEST_DRAWS))

    def joint(self, s: int) -> StandIn:
        if self.lines and self.law.independent:
            parts = [self.column(axis, s) for axis in range(self.law.dim)]
            return StandIn(tuple(part.factors[0] for part in parts), sum(part.error for part in parts))
        if s > 1:
            return self.atoms or self._rule or self._drawn(self.draws)
        # A rule is far from its law in W1, however well it integrates smooth functions.
        # Above two dimensions W1 dwarfs the sampling error, so fewer draws do.
        return self.atoms or self._drawn(self.draws // (4 if self.law.dim > 2 else 1))

    def column(self, axis: int, s: int) -> StandIn:
        if not self.lines:
            return self.joint(s).column(axis)
        points, rough, smooth = self._rounded[axis]
        return StandIn((points,), rough if s == 1 else smooth)

    def sample(self, draws: int, fresh: int, stream: int) -> StandIn:
        drawn = self._checked(self.law.sample(draws + fresh, generator(self.seed, stream)), draws + fresh)
        first = Points.equal(drawn[:draws])
        second = Points.equal(drawn[draws:])
        return StandIn((first,), fresh=second, spread=self.spread, surprise=self.surprise)

    @functools.cached_property
    def atoms(self) -> StandIn | None:
        """The law itself, if it sits on few points."""
        listed = self._points(self.law.atoms())
        if listed is not None:
            return StandIn((listed,))
        parts = [points for points, _, _ in self._rounded]
        if not (parts and self.law.independent) or math.prod(map(len, parts)) > MAX_ATOMS:
            return None
        at = np.array(list(itertools.product(*(part.at[:, 0] for part in parts))))
        weights = functools.reduce(np.multiply.outer, [part.weights for part in parts]).ravel()
        return StandIn((Points(at, weights),), sum(rough for _, rough, _ in self._rounded))

    @functools.cached_property
    def _rounded(self) -> list[tuple[Points, float, float]]:
        return [round_line(line) for line in self.lines or ()]

    @functools.cached_property
    def _rule(self) -> StandIn | None:
        nodes = NODES.get(self.law.random_dim)
        if nodes is None:
            return None
        fine = self._points(self.law.quadrature(nodes))
        coarse = self._points(self.law.quadrature(nodes // 2 + 1))
        if not (fine and coarse) or len(fine) <= len(coarse):
            return None  # if refining changes nothing, the rule's error cannot be seen
        return StandIn((fine,), coarse=coarse)

    def _points(self, rule: Quadrature | None) -> Points | None:
        if rule is None or not (rule.weights >= -1e-15).all():
            return None
        weights = rule.weights.clip(0)
        if not abs(weights.sum() - 1) <= MASS_TOLERANCE:
            raise InputError(f"the law {type(self.law).__name__} has weights that sum to {weights.sum():g}; make it 1")
        return Points(self._checked(rule.points, len(weights)), weights / weights.sum())

    def _check_law(self) -> None:
        name = type(self.law).__name__
        one = np.ones(1)
        if not 0 <= self.law.error < math.inf:
            raise InputError(f"the law {name} states an error of {self.law.error}; it must be finite and not negative")
        if self.lines and len(self.lines) != self.law.dim:
            raise InputError(f"the law {name} has {len(self.lines)} marginals; it must have {self.law.dim}")
        for line in self.lines or ():
            if not (abs(line.cdf(one)[0] - 1) <= MASS_TOLERANCE and np.isfinite(line.partial_mean(one)[0])):
                raise InputError(f"a marginal of the law {name} is not a law on [0, 1]; its cdf must reach 1 at 1")

    def _checked(self, points: object, count: int) -> Floats:
        at = np.asarray(points, dtype=float)
        name = type(self.law).__name__
        if at.shape != (count, self.law.dim):
            raise InputError(f"the law {name} gave points of shape {at.shape}; it must give {(count, self.law.dim)}")
        if not ((at >= 0) & (at <= 1)).all():
            raise InputError(f"the law {name} gave a point outside the unit cube, or NaN; rescale it into [0, 1]")
        return at


def round_line(line: LineLaw) -> tuple[Points, float, float]:
    """The law with each small interval's mass moved to its mean, and how far that is in W1 and in d_2."""
    edges = np.linspace(0, 1, LINE_INTERVALS + 1)
    levels = np.r_[0, line.cdf(edges[1:])]
    sums = np.r_[0, line.partial_mean(edges[1:])]
    masses = np.diff(levels)
    used = np.flatnonzero(masses > 0)
    means = np.clip(np.diff(sums)[used] / masses[used], edges[used], edges[used + 1])
    # E|X − m| is twice the part below m. A smooth function feels only the variance, at most an interval times that.
    below = means * (line.cdf(means) - levels[used]) - (line.partial_mean(means) - sums[used])
    moved = 2 * float(np.abs(below).sum())
    return Points(means[:, None], masses[used] / masses[used].sum()), moved, moved / (2 * LINE_INTERVALS)
