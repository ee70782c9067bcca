"""Distances from the law: of the training paths, and of the checks' own paths."""

import functools
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from markovgen.common.progress import Advance
from markovgen.common.seeds import Purpose
from markovgen.common.windows import window_points
from markovgen.distances.brackets import Distances
from markovgen.distances.paths import PathDistance, mean_w1_ends
from markovgen.runs.checks.evidence import FreshPaths
from markovgen.runs.checks.paths import long_enough
from markovgen.runs.records import Row, Scenario
from markovgen.runs.stages.context import ChainContext
from simulators.arrays import Floats
from simulators.laws import Law
from simulators.streams import generator
from simulators.threads import chunks, map_threads

LINE_PATHS = 2000
FEWER_LINE_PATHS = 1000
LONG_PATH = 2**16
# In more dimensions a distance costs more and varies less from path to path. W1 costs most and varies least.
PLANE_PATHS = 64
CUBE_PATHS = 32
CHUNK_VALUES = 2**18
# The rate of W1 above two dimensions comes from paths that are short enough to solve on every point.
SHORTEST_SOLVED = 16
LONGEST_SOLVED = 2048
SOLVED_POINTS = 2**14


class Meter:
    """Measures paths of one length against each scenario's law."""

    def __init__(self, context: ChainContext, n: int, scenarios: Sequence[Scenario], solve: bool) -> None:
        self.context = context
        self.n = n
        self.scenarios = scenarios
        self.solve = solve
        self._distance = functools.lru_cache(maxsize=8)(self._prepare)

    def __call__(self, paths: Floats) -> dict[Scenario, Distances]:
        points = window_points(paths, self.context.settings.span)

        @functools.cache
        def measure(s: int, law: Law, first: int, last: int) -> Distances:
            return self._distance(law)(points[first:last], [s])[s]

        measured = {}
        for scenario in self.scenarios:
            givens = paths if scenario.future == "conditional" else paths[:1]
            laws = [self.context.law(scenario, path) for path in givens]
            if len(set(laws)) == 1:
                parts = [measure(scenario.s, laws[0], 0, len(paths))]
            else:
                parts = [measure(scenario.s, law, i, i + 1) for i, law in enumerate(laws)]
            measured[scenario] = Distances.join(parts)
        return measured

    def _prepare(self, law: Law) -> PathDistance:
        settings = self.context.settings
        rng = generator(settings.seed, Purpose.DISTANCE)
        return PathDistance(law, self.n - settings.span + 1, rng, solve=self.solve)


def training_distances(context: ChainContext, paths: Floats) -> dict[Scenario, Distances]:
    """d_s in each scenario, and W1 as well if none has s = 1."""
    advance = context.progress("distance", len(paths) * sum(context.settings.n))
    measured: dict[Scenario, Distances] = {}
    for n in context.settings.n:
        scenarios = list(dict.fromkeys(replace(each, s=s) for each in context.scenarios(n) for s in (1, each.s)))
        measured |= _measure(context, n, scenarios, len(paths), paths[:, :n].__getitem__, advance, solve=True)
    return measured


def with_distances(context: ChainContext, rows: list[Row], measured: Mapping[Scenario, Distances]) -> list[Row]:
    def filled(row: Row) -> Row:
        w1 = measured[replace(row.scenario, s=1)]
        smooth = measured[row.scenario]
        return replace(
            row,
            w1=float(w1.value[row.replica]),
            w1_lower=float(w1.lower[row.replica]),
            w1_upper=float(w1.upper[row.replica]),
            w1_kind=context.kind_at(row.scenario, w1.kind),
            distance_lower=float(smooth.lower[row.replica]),
            distance_upper=float(smooth.upper[row.replica]),
            distance_kind=context.kind_at(row.scenario, smooth.kind),
        )

    return [filled(row) for row in rows] if measured else rows


def own_distances(
    context: ChainContext, training: Mapping[Scenario, Distances] | None = None, vacuous: bool = False
) -> FreshPaths:
    """On fresh paths, independent for each N. Where no rate is fitted to them, the `training` paths do as well.

    That needs enough of those, unless every bound on W1 is `vacuous`, so that no path could exceed one.
    """
    settings = context.settings
    solved = _solved_lengths(context) if 1 in settings.s and context.inputs > 2 else []
    # The rate of W1 comes from the solved lengths if there are two. Any other rate comes from the paths drawn here.
    rated_here = [s for s in settings.s if s > 1 or len(solved) < 2]
    measured: dict[Scenario, Distances] = {}
    if training and 1 in settings.s and 1 not in rated_here and (vacuous or settings.replicas >= CUBE_PATHS):
        measured = {each: replace(ends, value=ends.upper) for each, ends in training.items() if each.s == 1}
    rough = [1] if 1 in settings.s and not measured else []
    groups = [group for group in (rough, [s for s in settings.s if s > 1]) if group]
    work = sum(_path_count(context, n, group[0]) * n for n in settings.n for group in groups)
    advance = context.progress("check", work)
    for n in settings.n:

        def simulate(part: range, n: int = n) -> Floats:
            stream = Purpose.CHECK_PATHS, n
            return context.process.simulate(n, len(part), settings.seed, first_path=part.start, stream=stream)

        scenarios = context.scenarios(n) + [_stationary(n, s) for s in rated_here]
        for group in groups:
            chosen = [each for each in scenarios if each.s in group]
            measured |= _measure(context, n, chosen, _path_count(context, n, group[0]), simulate, advance, solve=False)
    by_order = {
        s: {n: measured[_stationary(n, s)] for n in settings.n} if s in rated_here else _mean_w1(context, solved)
        for s in settings.s
    }
    return FreshPaths({each: measured[each] for each in context.scenarios()}, by_order)


def _stationary(n: int, s: int) -> Scenario:
    return Scenario(n, math.inf, s, "marginal")


def _path_count(context: ChainContext, n: int, s: int) -> int:
    conditional = "conditional" in context.settings.future  # then each path has a law of its own
    if context.inputs > 3 or (conditional and (context.inputs > 1 or not context.process.law().marginals())):
        return CUBE_PATHS
    if context.inputs > 1:
        return (PLANE_PATHS if context.inputs == 2 else CUBE_PATHS) * (1 if s == 1 else 4)
    return FEWER_LINE_PATHS if n > LONG_PATH or conditional or s > 1 else LINE_PATHS


def _measure(
    context: ChainContext,
    n: int,
    scenarios: list[Scenario],
    count: int,
    get: Callable[[range], Floats],
    advance: Advance,
    solve: bool,
) -> dict[Scenario, Distances]:
    meter = Meter(context, n, scenarios, solve)

    def measure(part: range) -> dict[Scenario, Distances]:
        measured = meter(get(part))
        advance(len(part) * n)
        return measured

    parts = map_threads(measure, chunks(count, CHUNK_VALUES // n if context.inputs == 1 else 1), context.jobs)
    return {scenario: Distances.join([part[scenario] for part in parts]) for scenario in scenarios}


def _solved_lengths(context: ChainContext) -> list[int]:
    longest = min(context.settings.n[-1], LONGEST_SOLVED)
    return [n for n in (longest // 16, longest // 4, longest) if n >= SHORTEST_SOLVED and long_enough(n, context.kappa)]


def _mean_w1(context: ChainContext, lengths: list[int]) -> dict[int, Distances]:
    """Ends that bracket W1 on average over paths, which is all that a rate needs. They are closer than a grid's."""
    settings = context.settings
    law = context.process.law(math.inf, settings.span)
    counts = {n: min(SOLVED_POINTS // n, CUBE_PATHS) for n in lengths}
    advance = context.progress("rate", sum(n * count for n, count in counts.items()))

    def measure(job: tuple[int, int]) -> tuple[float, float]:
        n, index = job
        path = context.process.simulate(
            n + settings.span - 1, 1, settings.seed, first_path=index, stream=(Purpose.RATE, n)
        )
        ends = mean_w1_ends(
            window_points(path, settings.span)[0], law, generator(settings.seed, Purpose.RATE, 0, n, index)
        )
        advance(n)
        return ends

    by_length = {}
    for n, count in counts.items():
        lower, upper = np.array(map_threads(measure, [(n, i) for i in range(count)], context.jobs)).T
        by_length[n] = Distances(upper, lower, upper, "estimated")
    return by_length
