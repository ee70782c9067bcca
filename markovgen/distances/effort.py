"""How much work a bracket gets. No choice made here can make it wrong, only wide."""

import math
from dataclasses import dataclass

import numpy as np

from markovgen.distances.measures import Box

MAX_ORDER = 6  # of a spline; higher differences drown in rounding
MAX_INTERVALS = 256
MAX_ROUGH_DIM = 5  # above this, no grid that fits helps with W1
MAX_ENTRIES = 2**21  # grid points times derivatives: 16 MB an array
MAX_GAIN = 2e10  # by which differences may magnify rounding, so that its allowance stays near 1e-4


@dataclass(frozen=True)
class Effort:
    fineness: float  # scales the number of intervals along an axis
    orders: tuple[int, ...]  # the upper end tries a grid of each order, or of order s if that is less
    least_entries: int  # a grid this small is cheap, however few the points
    flow_steps: int
    function_steps: int
    step_entries: float  # a large grid gets fewer steps, to stay within this product, but never fewer than QUICK's
    sites: int  # the points that are kept of a large stand-in in a transport solve
    pairs: int  # the largest cost matrix

    def steps(self, wanted: str, entries: int, order: int) -> int:
        if wanted == "flows":
            least = QUICK.flow_steps
            most = self.flow_steps
        else:
            least = QUICK.function_steps
            most = self.function_steps
        budget = self.step_entries / (4 if order == 1 else 1)  # W1's error is the grid's, not the iteration's
        return int(np.clip(budget / entries, least, most))


# For each of many paths.
QUICK = Effort(
    fineness=1.0,
    orders=(3,),
    least_entries=0,
    flow_steps=20,
    function_steps=48,
    step_entries=0,
    sites=1024,
    pairs=2**20,
)
FULL = Effort(
    fineness=2.0,
    orders=(2, 3, 4),
    least_entries=2**13,
    flow_steps=200,
    function_steps=600,
    step_entries=5e7,
    sites=2048,
    pairs=25 * 10**6,
)


def node_plan(box: Box, s: int, n: int, effort: Effort) -> tuple[int, int] | None:
    """The order and intervals of the upper end's grid, if any fits.

    The intervals grow with n so that the cost of moving points to the grid stays a fixed share of a typical distance.
    A fixed grid would bend the fitted rate.
    """
    dim = len(box.low)
    for order in range(s, 0, -1):
        wish = 1.5 * n ** (1 / dim) if order == 1 else max(6 * n ** (1 / max(dim, 2 * order)), 20) / dim
        intervals = _intervals(box, order, wish, least=max(order, 2), extra=1, effort=effort)
        if intervals:
            return order, intervals
    return None


def spline_plan(box: Box, s: int, n: int, effort: Effort) -> tuple[int, int] | None:
    """The degree and intervals of the lower end's spline, if any fits. A degree below s allows only one interval."""
    dim = len(box.low)
    if s <= MAX_ORDER:
        wish = 1.5 * n ** (1 / dim) if s == 1 else 24 / dim**1.5
        intervals = _intervals(box, s, wish, least=1, extra=s, effort=effort)
        if intervals:
            return s, intervals
    for degree in range(min(s - 1, MAX_ORDER), 0, -1):
        size = (degree + 1) ** dim
        if size * min(size, math.comb(dim + s, s)) <= MAX_ENTRIES and _is_stable(box, degree, 1):
            return degree, 1
    return None


def _intervals(box: Box, order: int, wish: float, least: int, extra: int, effort: Effort) -> int | None:
    """The most intervals up to `wish` that fit, for a grid with `extra` more points than intervals along an axis."""
    if order == 1 and len(box.low) > MAX_ROUGH_DIM:
        return None
    dim = len(box.low)
    if order == 1:
        cheap = 25 * effort.least_entries  # W1 needs a much finer grid
        wish *= effort.fineness
    else:
        cheap = effort.least_entries
        # Second derivatives are held to 1, so a smooth witness has features of size 1 in however large a box.
        wish *= effort.fineness * max(float(box.widths.max()), 1.0)
    most = None
    for intervals in range(least, MAX_INTERVALS + 1):
        entries = math.comb(dim + order, order) * (intervals + extra) ** dim
        enough = most is not None and intervals > wish + 0.5 and entries > cheap
        if enough or entries > MAX_ENTRIES or not _is_stable(box, order, intervals):
            break
        most = intervals
    return most


def _is_stable(box: Box, order: int, intervals: int) -> bool:
    log_gain = order * math.log(2 * intervals / box.widths.min()) + math.log(math.factorial(order) * box.widths.max())
    return log_gain <= math.log(MAX_GAIN)
