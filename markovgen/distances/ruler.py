"""Bracket d_s between points and one fixed measure: try each route that applies, and keep the best of each end."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from markovgen.distances.cube import CubeDistance, nearest_lower
from markovgen.distances.effort import QUICK, Effort, node_plan, spline_plan
from markovgen.distances.line import WholeLine, line_witness, sample_line
from markovgen.distances.measures import EPSILON, Box, EndKind, Points, StandIn, weaker_kind
from markovgen.distances.stand_ins import LawStandIns
from markovgen.distances.taylor import taylor_upper
from markovgen.distances.transport import has_solver, paired_cost
from markovgen.distances.witnesses import Additive, BrokenLine, Lower, Witness, zero
from simulators.errors import ComputationError
from simulators.laws import LineLaw

GRID_DIM = 4  # above this a grid is too coarse to go without a solve
FEW_PAIRS = 2**16  # a solve this small is worth its time at every s
MAX_MERGED = 2**17
SOLVE_DRAWS = 2**15
FRESH_VALUES = 2**15

NO_LOWER = Lower(0.0, "numerical", zero)


class Upper(NamedTuple):
    value: float
    kind: EndKind


class Marginal(NamedTuple):
    """One coordinate's law, with a bound on its W1 from the true one."""

    law: LineLaw
    error: float
    kind: EndKind


@dataclass(frozen=True)
class Solved:
    """W1 by a solve: its cost, and the ends that follow."""

    cost: float
    lower: Lower
    upper: float
    whole: bool  # no point was moved, so no other route can do better


@dataclass(frozen=True)
class DistanceEnds:
    """lower ≤ d_s ≤ upper. An end is "estimated" if it rests on a sample of the law, and otherwise "numerical"."""

    lower: float
    upper: float
    witness: Witness  # ‖witness‖_s ≤ 1, and its mean under the first measure exceeds that under the second by `lower`
    lower_kind: EndKind
    upper_kind: EndKind
    transport: float | None  # the cost of the transport solve, if one was made: an estimate of W1, and no end


class Ruler:
    """Holds what all sets of about `n` points share. `hull`, inside `box`, must contain both measures."""

    def __init__(self, other: LawStandIns | Points, n: int, box: Box, effort: Effort, hull: Box | None = None) -> None:
        self.other = other
        self.n = n
        self.box = box
        self.effort = effort
        self.hull = hull or box
        self.dim = len(box.low)
        self.law = other.law if isinstance(other, LawStandIns) else None
        self._grid_upper = functools.cache(self._make_upper)
        self._grid_lower = functools.cache(self._make_lower)
        self._node_plan = functools.cache(lambda order: node_plan(hull or box, order, n, effort))

    def __call__(self, points: Points, s: int, *, solve: bool) -> DistanceEnds:
        """Without `solve`, an exact W1 is sought only where nothing else gives a fair upper end."""
        lowers = [NO_LOWER]
        uppers = [Upper(float(self.hull.widths.sum()), "numerical")]
        solved = None
        if self.dim > 1:
            solved = self._solve(points, s, solve)
        elif s == 1 or solve:
            solved = self._line(points, 0)
        if solved:
            uppers.append(Upper(solved.upper, solved.lower.kind))  # d_s falls with s
        if solved and s == 1:
            lowers.append(solved.lower)
        if not (solved and s == 1 and solved.whole):
            lowers += self._lower_ends(points, s)
            uppers += self._upper_ends(points, s)
        transport = solved.cost if solved else None
        return self._bracket(max(lowers, key=lambda end: end.value), min(uppers), transport, len(points))

    @functools.cached_property
    def marginals(self) -> list[Marginal]:
        if isinstance(self.other, LawStandIns) and self.other.lines:
            return [Marginal(line, 0.0, "numerical") for line in self.other.lines]
        marginals = []
        for axis in range(self.dim):
            column = self._joint(1).column(axis)
            points = column.factors[0]
            # On [0, 1] the mean of W1 to a sample of M is ∫ E|F_M − F| ≤ 1/(2√M).
            mean = 0.5 / math.sqrt(len(points)) if column.fresh else 0.0
            marginals.append(Marginal(sample_line(points), mean + column.excess(), column.kind))
        return marginals

    def _bracket(self, lower: Lower, upper: Upper, transport: float | None, count: int) -> DistanceEnds:
        """Widen both ends by rounding, and by the law's own error."""
        other_count = len(self.other) if isinstance(self.other, Points) else self.n
        reach = float((abs(self.box.low) + abs(self.box.high)).sum())
        error = EPSILON * (32 + count + other_count) * reach
        law_kind: EndKind = "numerical"
        if self.law:
            error += self.law.error
            law_kind = self.law.kind
        high = min(upper.value + error, float(self.box.widths.sum()))
        upper_kind = weaker_kind(upper.kind, law_kind)
        if lower.value <= error:
            return DistanceEnds(0.0, high, zero, "numerical", upper_kind, transport)
        low = lower.value - error
        if not low <= high:
            raise ComputationError(
                f"the distance's ends cross, at {low:.6g} and {high:.6g}; check that the law's methods agree"
            )
        return DistanceEnds(low, high, lower.witness, weaker_kind(lower.kind, law_kind), upper_kind, transport)

    def _line(self, points: Points, axis: int) -> Solved:
        line, error, kind = self.marginals[axis]
        if self.law:
            line = WholeLine(line)
        value, corners, heights = line_witness(points.column(axis), line, self.box.low[axis], self.box.high[axis])
        return Solved(value, Lower(value - error, kind, BrokenLine(corners, heights)), value + error, whole=True)

    def _solve(self, points: Points, s: int, wanted: bool) -> Solved | None:
        """A transport solve, if it is needed, or if it may help and is small."""
        gridless = self.dim > GRID_DIM and (wanted or s == 1 or not self._node_plan(2))
        needed = gridless or (wanted and s == 1)
        if not (needed or wanted or s == 1):
            return None
        atoms = self.atoms
        pairs = math.inf
        if atoms and (needed or len(atoms.factors[0]) <= FEW_PAIRS):
            if len(points) <= MAX_MERGED:
                points = points.merged()
            pairs = len(points) * len(atoms.factors[0])
        if not needed and (pairs > FEW_PAIRS or not has_solver()):
            return None
        cube = CubeDistance(atoms, len(points), self.effort.sites, self.effort.pairs) if atoms else self._law_cube
        cost, lower, upper = cube(points)
        return Solved(cost, lower, upper, whole=pairs <= self.effort.pairs)

    def _upper_ends(self, points: Points, s: int) -> list[Upper]:
        ends = []
        for plan in {self._node_plan(min(s, order)) for order in self.effort.orders}:
            if plan:
                order, intervals = plan
                ends.append(Upper(self._grid_upper(order, intervals)(points), self._joint(order).kind))
        if isinstance(self.other, Points):
            ends.append(Upper(taylor_upper(points, self.other, s), "numerical"))
            ends.append(Upper(paired_cost(points, self.other), "numerical"))
        return ends

    def _lower_ends(self, points: Points, s: int) -> list[Lower]:
        ends = []
        grid = self._grid_lower(s, None)
        if grid:
            ends.append(grid(points))
        if self.dim > 1:
            terms = [self._coordinate_lower(points, s, axis) for axis in range(self.dim)]
            kind = weaker_kind(*(term.kind for term in terms))
            ends.append(Lower(sum(term.value for term in terms), kind, Additive([term.witness for term in terms])))
        if s == 1 and self.dim > 2:
            ends.append(nearest_lower(points, self.atoms or self._sample))
        return ends

    def _coordinate_lower(self, points: Points, s: int, axis: int) -> Lower:
        if s == 1:
            end = self._line(points, axis).lower
        else:
            grid = self._grid_lower(s, axis)
            end = grid(points.column(axis)) if grid else NO_LOWER
        return end if end.value > 0 else NO_LOWER

    def _joint(self, s: int) -> StandIn:
        return self.other.joint(s) if isinstance(self.other, LawStandIns) else StandIn((self.other,))

    @functools.cached_property
    def atoms(self) -> StandIn | None:
        if isinstance(self.other, LawStandIns):
            return self.other.atoms
        return StandIn((self.other.merged() if len(self.other) <= MAX_MERGED else self.other,))

    @functools.cached_property
    def _sample(self) -> StandIn:
        assert isinstance(self.other, LawStandIns)
        return self.other.sample(SOLVE_DRAWS, max(FRESH_VALUES // self.dim, 1024), 2)

    @functools.cached_property
    def _law_cube(self) -> CubeDistance:
        return CubeDistance(self._sample, self.n, self.effort.sites, self.effort.pairs)

    def _make_upper(self, order: int, intervals: int) -> Callable[[Points], float]:
        from markovgen.distances.grid import GridUpper

        return GridUpper(self._joint(order), self.hull, order, intervals, self.effort)

    def _make_lower(self, s: int, axis: int | None) -> Callable[[Points], Lower] | None:
        from markovgen.distances.grid import GridLower

        box = self.box if axis is None else self.box.side(axis)
        effort = self.effort if axis is None or self.dim <= GRID_DIM else QUICK
        plan = spline_plan(box, s, self.n, effort)
        if plan is None:
            return None
        if axis is None:
            stand_in = self._joint(s)
        elif isinstance(self.other, LawStandIns):
            stand_in = self.other.column(axis, s)
        else:
            stand_in = self._joint(s).column(axis)
        degree, intervals = plan
        return GridLower(stand_in, box, s, degree, intervals, effort)
