"""Distances from the law: of the training paths, and of the checks' own paths."""

import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from markovgen.checks.paths import long_enough
from markovgen.core.records import Cell, Distances
from markovgen.core.seeds import Purpose
from markovgen.core.windows import window_points
from markovgen.distances.paths import PathDistance, mean_difference
from markovgen.distances.transport import transport_cost
from markovgen.pipeline.context import Advance, Context
from simulators.arrays import Floats
from simulators.laws import Law
from simulators.streams import generator
from simulators.threads import chunks, map_threads

LINE_PATHS, FEWER_LINE_PATHS, LONG_PATH = 2000, 1000, 2**16
CUBE_PATHS = 32  # each takes an exact solve
CHUNK_VALUES = 2**18
RATE_LENGTHS = (64, 128, 256, 512)  # above one dimension: short enough to solve on every point


class Meter:
    """Measures paths of one length against each cell's law."""

    def __init__(self, context: Context, n: int, cells: Sequence[Cell]) -> None:
        self.context, self.n, self.cells = context, n, cells
        self._distance = functools.lru_cache(maxsize=8)(self._prepare)

    def __call__(self, paths: Floats) -> dict[Cell, Distances]:
        points, orders = window_points(paths, self.context.spec.span), sorted({cell.s for cell in self.cells})

        @functools.cache
        def measure(law: Law, first: int, last: int) -> dict[int, Distances]:
            return self._distance(law)(points[first:last], orders)

        found = {}
        for cell in self.cells:
            laws = [self.context.law(cell, path) for path in (paths if cell.future == "conditional" else paths[:1])]
            parts = [(laws[0], 0, len(paths))] if len(set(laws)) == 1 else [(x, i, i + 1) for i, x in enumerate(laws)]
            found[cell] = Distances.join([measure(*part)[cell.s] for part in parts])
        return found

    def _prepare(self, law: Law) -> PathDistance:
        spec = self.context.spec
        return PathDistance(law, self.n - spec.span + 1, generator(spec.seed, Purpose.DISTANCE))


def training_distances(context: Context, paths: Floats) -> dict[Cell, Distances]:
    """d_s in each cell, and W1 as well if no cell has s = 1."""
    advance = context.progress("W1", len(paths) * sum(context.spec.n))
    found: dict[Cell, Distances] = {}
    for n in context.spec.n:
        cells = list(dict.fromkeys(replace(cell, s=s) for cell in context.cells(n) for s in (1, cell.s)))
        found |= _measure(context, n, cells, len(paths), paths[:, :n].__getitem__, advance)
    return found


def own_distances(context: Context) -> tuple[dict[Cell, Distances], dict[int, dict[int, Distances]]]:
    """On fresh paths, independent for each N: d_s in each cell, and d_s to the stationary law by s and N."""
    spec, line = context.spec, context.inputs == 1

    def count(n: int) -> int:
        costly = n > LONG_PATH or "conditional" in spec.future
        return CUBE_PATHS if not line else FEWER_LINE_PATHS if costly else LINE_PATHS

    advance = context.progress("check", sum(count(n) * n for n in spec.n))
    found: dict[Cell, Distances] = {}
    for n in spec.n:

        def simulate(part: range, n: int = n) -> Floats:
            stream = Purpose.CHECK_PATHS, n
            return context.process.simulate(n, len(part), spec.seed, first_path=part.start, stream=stream)

        stationary = [Cell(n, math.inf, s, "marginal") for s in spec.s if line]
        found |= _measure(context, n, context.cells(n) + stationary, count(n), simulate, advance)
    by_cell = {cell: found[cell] for n in spec.n for cell in context.cells(n)}
    if not line:
        return by_cell, _two_sample_distances(context)
    return by_cell, {s: {n: found[Cell(n, math.inf, s, "marginal")] for n in spec.n} for s in spec.s}


def _measure(
    context: Context, n: int, cells: list[Cell], count: int, get: Callable[[range], Floats], advance: Advance
) -> dict[Cell, Distances]:
    meter = Meter(context, n, cells)

    def measure(part: range) -> dict[Cell, Distances]:
        found = meter(get(part))
        advance(len(part) * n)
        return found

    parts = map_threads(measure, chunks(count, CHUNK_VALUES // n if context.inputs == 1 else 1), context.jobs)
    return {cell: Distances.join([part[cell] for part in parts]) for cell in cells}


def _two_sample_distances(context: Context) -> dict[int, dict[int, Distances]]:
    """W1 between a path and as many draws from the law.

    Its mean is at least that of W1 to the law, and exceeds it by no more than independent draws would, so it falls
    at the same rate. A capped solve would not: its error does not fall with N.
    """
    spec, law = context.spec, context.process.law(math.inf, context.spec.span)
    lengths = [n for n in RATE_LENGTHS if long_enough(n, context.kappa)]
    advance = context.progress("rate", 2 * CUBE_PATHS * sum(lengths))

    def measure(job: tuple[int, int]) -> tuple[float, float]:
        n, index = job
        path = context.process.simulate(n + spec.span - 1, 1, spec.seed, first_path=index, stream=(Purpose.RATE, n))
        points = window_points(path, spec.span)
        cost = transport_cost(points[0], law.sample(n, generator(spec.seed, Purpose.RATE, 0, n, index)))
        advance(n)
        return cost, mean_difference(points, law)[0]

    found: dict[int, dict[int, Distances]] = {s: {} for s in spec.s}
    for n in lengths:
        w1, means = np.array(map_threads(measure, [(n, i) for i in range(2 * CUBE_PATHS)], context.jobs)).T
        for s in spec.s:
            found[s][n] = Distances(w1, w1 if s == 1 else means, w1, "estimated")
    return found
