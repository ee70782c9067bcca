"""Distances from the law: of the training paths, and of the checks' own paths."""

import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from markovgen.common.progress import Advance
from markovgen.common.seeds import Purpose
from markovgen.common.windows import window_points
from markovgen.distances.paths import PathDistance, mean_w1_ends
from markovgen.runs.checks.paths import long_enough
from markovgen.runs.records import Cell, Distances
from markovgen.runs.stages.context import Context
from simulators.arrays import Floats
from simulators.laws import Law
from simulators.streams import generator
from simulators.threads import chunks, map_threads

LINE_PATHS, FEWER_LINE_PATHS, LONG_PATH = 2000, 1000, 2**16
# In more dimensions a distance costs more and varies less from path to path. W1 costs most and varies least.
PLANE_PATHS, CUBE_PATHS = 64, 32
CHUNK_VALUES = 2**18
# The rate of W1 above two dimensions comes from paths that are short enough to solve on every point.
SHORTEST_SOLVED, LONGEST_SOLVED, SOLVED_POINTS = 16, 2048, 2**14


class Meter:
    """Measures paths of one length against each cell's law."""

    def __init__(self, context: Context, n: int, cells: Sequence[Cell], solve: bool) -> None:
        self.context, self.n, self.cells, self.solve = context, n, cells, solve
        self._distance = functools.lru_cache(maxsize=8)(self._prepare)

    def __call__(self, paths: Floats) -> dict[Cell, Distances]:
        points = window_points(paths, self.context.spec.span)

        @functools.cache
        def measure(s: int, law: Law, first: int, last: int) -> Distances:
            return self._distance(law)(points[first:last], [s])[s]

        found = {}
        for cell in self.cells:
            laws = [self.context.law(cell, path) for path in (paths if cell.future == "conditional" else paths[:1])]
            parts = [(laws[0], 0, len(paths))] if len(set(laws)) == 1 else [(x, i, i + 1) for i, x in enumerate(laws)]
            found[cell] = Distances.join([measure(cell.s, *part) for part in parts])
        return found

    def _prepare(self, law: Law) -> PathDistance:
        spec = self.context.spec
        return PathDistance(law, self.n - spec.span + 1, generator(spec.seed, Purpose.DISTANCE), solve=self.solve)


def training_distances(context: Context, paths: Floats) -> dict[Cell, Distances]:
    """d_s in each cell, and W1 as well if no cell has s = 1."""
    advance = context.progress("distance", len(paths) * sum(context.spec.n))
    found: dict[Cell, Distances] = {}
    for n in context.spec.n:
        cells = list(dict.fromkeys(replace(cell, s=s) for cell in context.cells(n) for s in (1, cell.s)))
        found |= _measure(context, n, cells, len(paths), paths[:, :n].__getitem__, advance, solve=True)
    return found


def own_distances(context: Context) -> tuple[dict[Cell, Distances], dict[int, dict[int, Distances]]]:
    """On fresh paths, independent for each N: d_s in each cell, and d_s to the stationary law by s and N."""
    spec, count = context.spec, functools.partial(_path_count, context)
    short = _solved_lengths(context) if 1 in spec.s and context.inputs > 2 else []
    orders = [s for s in spec.s if s > 1 or len(short) < 2]
    groups = [group for group in ([s for s in spec.s if s == 1], [s for s in spec.s if s > 1]) if group]
    advance = context.progress("check", sum(count(n, group[0]) * n for n in spec.n for group in groups))
    found: dict[Cell, Distances] = {}
    for n in spec.n:

        def simulate(part: range, n: int = n) -> Floats:
            stream = Purpose.CHECK_PATHS, n
            return context.process.simulate(n, len(part), spec.seed, first_path=part.start, stream=stream)

        cells = context.cells(n) + [Cell(n, math.inf, s, "marginal") for s in orders]
        for group in groups:
            chosen = [cell for cell in cells if cell.s in group]
            found |= _measure(context, n, chosen, count(n, group[0]), simulate, advance, solve=False)
    by_cell = {cell: found[cell] for n in spec.n for cell in context.cells(n)}
    by_length = {s: {n: found[Cell(n, math.inf, s, "marginal")] for n in spec.n} for s in orders}
    return by_cell, {s: by_length[s] if s in orders else _mean_w1(context, short) for s in spec.s}


def _path_count(context: Context, n: int, s: int) -> int:
    conditional = "conditional" in context.spec.future  # then each path has a law of its own
    if context.inputs > 3 or (conditional and (context.inputs > 1 or not context.process.law().marginals())):
        return CUBE_PATHS
    if context.inputs > 1:
        return (PLANE_PATHS if context.inputs == 2 else CUBE_PATHS) * (1 if s == 1 else 4)
    return FEWER_LINE_PATHS if n > LONG_PATH or conditional or s > 1 else LINE_PATHS


def _measure(
    context: Context,
    n: int,
    cells: list[Cell],
    count: int,
    get: Callable[[range], Floats],
    advance: Advance,
    solve: bool,
) -> dict[Cell, Distances]:
    meter = Meter(context, n, cells, solve)

    def measure(part: range) -> dict[Cell, Distances]:
        found = meter(get(part))
        advance(len(part) * n)
        return found

    parts = map_threads(measure, chunks(count, CHUNK_VALUES // n if context.inputs == 1 else 1), context.jobs)
    return {cell: Distances.join([part[cell] for part in parts]) for cell in cells}


def _solved_lengths(context: Context) -> list[int]:
    longest = min(context.spec.n[-1], LONGEST_SOLVED)
    return [n for n in (longest // 16, longest // 4, longest) if n >= SHORTEST_SOLVED and long_enough(n, context.kappa)]


def _mean_w1(context: Context, lengths: list[int]) -> dict[int, Distances]:
    """Ends that bracket W1 on average over paths, which is all that a rate needs. They are closer than a grid's."""
    spec, law = context.spec, context.process.law(math.inf, context.spec.span)
    counts = {n: min(SOLVED_POINTS // n, CUBE_PATHS) for n in lengths}
    advance = context.progress("rate", sum(n * count for n, count in counts.items()))

    def measure(job: tuple[int, int]) -> tuple[float, float]:
        n, index = job
        path = context.process.simulate(n + spec.span - 1, 1, spec.seed, first_path=index, stream=(Purpose.RATE, n))
        ends = mean_w1_ends(window_points(path, spec.span)[0], law, generator(spec.seed, Purpose.RATE, 0, n, index))
        advance(n)
        return ends

    found, jobs = {}, min(context.jobs, 4)  # the largest solve takes half a gigabyte
    for n, count in counts.items():
        lower, upper = np.array(map_threads(measure, [(n, i) for i in range(count)], jobs)).T
        found[n] = Distances(upper, lower, upper, "estimated")
    return found
