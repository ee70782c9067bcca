"""Search a class of transformers for the largest gap, by projected gradient ascent. See docs/theory/adversary.md."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from markovgen.learning.schedules import Schedule
from markovgen.learning.shape import Stack
from markovgen.learning.stacks import join_weights, split_weights
from markovgen.learning.task import Task
from markovgen.learning.training import fused_network
from markovgen.transformer.architecture import Architecture
from markovgen.transformer.ascent import Ascent, Climb, FusedAscent, StackedAscent
from markovgen.transformer.contrast import Contrast
from markovgen.transformer.family import Transformer
from simulators.arrays import Floats

BATCH = 64
MOST_EXTRA_STARTS = 4  # as a factor
SMALL_FLOATS = 400  # a network with fewer activations costs less and has worse local maxima, so it gets more starts


@dataclass(frozen=True)
class Round:
    """The best `climbers` networks so far each take `steps` steps."""

    climbers: int
    steps: int
    rate: float  # the peak step, as a share of each cap
    levels: tuple[int, ...]  # of the smoothed contrast; pairs of climbers take them in turn


ROUNDS = (Round(12, 90, 0.05, (4, 5, 4, 3, 5, 5)), Round(2, 200, 0.03, (5,)))


@dataclass(frozen=True)
class Problem:
    """The class is that of all networks with no entry above the largest of the same weight in `weights`."""

    weights: Stack
    contrast: Contrast
    rng: np.random.Generator


@dataclass(frozen=True)
class Adversary:
    weights: dict[str, Floats]
    sign: int  # of R − R^(N) on the contrast


@dataclass(frozen=True)
class _Arena:
    caps: Floats  # one for each entry, laid out as by `join_weights`
    contrast: Contrast
    inputs: NDArray[np.float32]
    labels: Floats
    rng: np.random.Generator


@dataclass(frozen=True)
class _Climber:
    arena: _Arena
    shares: Floats  # the entries over their caps, in [−1, 1]
    sign: int
    gap: float = -math.inf  # on the contrast; −∞ if it overflowed


def search(
    task: Task[Transformer], problems: Sequence[Problem], rounds: Sequence[Round] = ROUNDS, device: str = "cpu"
) -> list[Adversary | None]:
    """The best network found for each problem, or None if every one overflowed."""
    architecture = task.architecture
    floats = architecture.trainer().floats_per_window()
    extra = min(max(SMALL_FLOATS // floats, 1), MOST_EXTRA_STARTS)
    starts = extra * rounds[0].climbers
    rounds = [replace(rounds[0], climbers=starts), *rounds[1:]]
    rankings = [_starts(task, problem, starts) for problem in problems]
    network = fused_network(task, device)
    ascent = FusedAscent(task, network) if network else StackedAscent(task, device)
    for stage in rounds:
        climbers = []
        climbs = []
        for ranking in rankings:
            for rank, climber in enumerate(ranking[: stage.climbers]):
                level = stage.levels[rank // 2 % len(stage.levels)]
                climbers.append(climber)
                climbs.append(_planned_climb(climber, level, stage.steps))
        ends = ascent.ends(climbs, Schedule(stage.steps, BATCH, stage.rate))
        moved = [_judged(ascent, climber.arena, end) for climber, end in zip(climbers, ends, strict=True)]
        for ranking in rankings:
            arena = ranking[0].arena
            ranking += [climber for climber in moved if climber.arena is arena]
            ranking.sort(key=lambda climber: -climber.gap)
            del ranking[starts:]
    return [_winner(architecture, ranking[0]) for ranking in rankings]


def _winner(architecture: Architecture, best: _Climber) -> Adversary | None:
    if best.gap < 0:
        return None
    return Adversary(split_weights(architecture, best.shares * best.arena.caps), best.sign)


def _starts(task: Task[Transformer], problem: Problem, count: int) -> list[_Climber]:
    """By turns, the trained network under a random read-out, and a random network. Each goes after both signs."""
    architecture = task.architecture
    weights = problem.weights
    caps = join_weights(architecture, {name: np.abs(weight).max() for name, weight in weights.items()})
    x = problem.contrast.points.reshape(-1, task.span, architecture.dim)
    arena = _Arena(caps, problem.contrast, task.inputs(x).astype(np.float32), task.labels(x, np), problem.rng)
    trained = join_weights(architecture, weights) / np.where(caps > 0, caps, 1)
    in_readout = join_weights(architecture, {name: name == "readout" for name in weights}) > 0
    starts: list[_Climber] = []
    for group in range(math.ceil(count / 4)):
        shares = problem.rng.uniform(-1, 1, len(caps))
        if group % 2 == 0:
            shares = np.where(in_readout, shares, trained)
        # To turn the output over, ascent would have to pass through a network with no gap.
        turned_over = np.where(in_readout, -shares, shares)
        for start in (shares, turned_over):
            starts += [_Climber(arena, start, sign=1), _Climber(arena, start, sign=-1)]
    return starts[:count]


def _planned_climb(climber: _Climber, level: int, steps: int) -> Climb:
    """Each batch takes one point from each of BATCH stretches of the contrast."""
    arena = climber.arena
    count = len(arena.inputs)
    places = (np.arange(BATCH) + arena.rng.random((steps, BATCH))) * (count / BATCH)
    chosen = np.minimum(places.astype(np.int64), count - 1)
    ratio = arena.contrast.at(level)[chosen]
    ratio -= ratio.mean(1, keepdims=True)  # a constant has no gap, and should add no noise
    factors = (-climber.sign * ratio).astype(np.float32)
    return Climb(arena.caps, climber.shares, arena.inputs, arena.labels, chosen, factors)


def _judged(ascent: Ascent, arena: _Arena, shares: Floats) -> _Climber:
    """With its gap on the whole contrast, unsmoothed."""
    outputs = ascent.outputs(shares * arena.caps, arena.inputs)
    with np.errstate(all="ignore"):
        gap = float((arena.contrast.ratio * ascent.task.loss.of(outputs, arena.labels, np)).mean())
    if not math.isfinite(gap):
        return _Climber(arena, shares, sign=1)
    return _Climber(arena, shares, sign=1 if gap > 0 else -1, gap=abs(gap))
