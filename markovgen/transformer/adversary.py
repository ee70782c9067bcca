"""Search a class of transformers for the largest gap, by projected gradient ascent. docs/adversary.md describes it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from markovgen.learning.adam import Adam
from markovgen.learning.schedules import Schedule
from markovgen.learning.shape import Stack
from markovgen.learning.stacks import ALIGN
from markovgen.learning.task import Task
from markovgen.transformer.architecture import Architecture
from markovgen.transformer.contrast import Contrast
from markovgen.transformer.family import Transformer
from markovgen.transformer.network import forward, forward_and_back
from simulators.arrays import Floats
from simulators.threads import chunks

BATCH = 64
STACK = 32  # the most climbers that take their steps together
STACK_FLOATS = 2**25
JUDGE_FLOATS = 2**21
MOST_EXTRA_STARTS = 4  # as a factor
SMALL_FLOATS = 400  # a network with fewer activations costs less and has worse local maxima, so it gets more starts
STEPS_PER_DRAW = 50
# The last weights only scale and shift the output, and belong at their caps. At their pace, the others would
# saturate the network into a constant, which has no gradient to leave by.
OUTPUT_PACE = 4.0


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
    caps: Floats  # one for each entry, laid out as by `_flatten`
    contrast: Contrast
    inputs: Floats
    labels: Floats
    rng: np.random.Generator


@dataclass(frozen=True)
class _Climber:
    arena: _Arena
    shares: Floats  # the entries over their caps, in [−1, 1]
    sign: int
    level: int = 0
    gap: float = -math.inf  # on the contrast; −∞ if it overflowed


@torch.inference_mode()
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
    stack_size = min(STACK, STACK_FLOATS // (2 * BATCH * floats + 10 * architecture.parameters))
    for stage in rounds:
        climbers = []
        for ranking in rankings:
            for rank, climber in enumerate(ranking[: stage.climbers]):
                climbers.append(replace(climber, level=stage.levels[rank // 2 % len(stage.levels)]))
        # Drawn in one place, so that how the climbers are stacked changes no draw.
        offsets = [climber.arena.rng.random((stage.steps, BATCH)) for climber in climbers]
        moved: list[_Climber] = []
        for part in chunks(len(climbers), stack_size):
            moved += _climb(task, climbers[part.start : part.stop], offsets[part.start : part.stop], stage, device)
        for ranking in rankings:
            arena = ranking[0].arena
            ranking += [_judged(task, climber, device) for climber in moved if climber.arena is arena]
            ranking.sort(key=lambda climber: -climber.gap)
            del ranking[starts:]
    return [_winner(architecture, ranking[0]) for ranking in rankings]


def _winner(architecture: Architecture, best: _Climber) -> Adversary | None:
    if best.gap < 0:
        return None
    return Adversary(_unflatten(architecture, best.shares * best.arena.caps), best.sign)


def _starts(task: Task[Transformer], problem: Problem, count: int) -> list[_Climber]:
    """By turns, the trained network under a random read-out, and a random network. Each goes after both signs."""
    architecture = task.architecture
    weights = problem.weights
    caps = _flatten(architecture, {name: np.abs(weight).max() for name, weight in weights.items()})
    x = problem.contrast.points.reshape(-1, task.span, architecture.dim)
    arena = _Arena(caps, problem.contrast, task.inputs(x), task.labels(x, np), problem.rng)
    trained = _flatten(architecture, weights) / np.where(caps > 0, caps, 1)
    in_readout = _flatten(architecture, {name: name == "readout" for name in weights}) > 0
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


def _climb(
    task: Task[Transformer], climbers: list[_Climber], offsets: list[Floats], stage: Round, device: str
) -> list[_Climber]:
    architecture = task.architecture
    pace = _pace(architecture)
    # Adam moves every entry at one pace, so an entry that it sees divided by 4 moves 4 times as fast.
    high = _send(1 / pace, device)
    low = -high
    units = _send([climber.arena.caps * pace for climber in climbers], device)
    start = _send([climber.shares / pace for climber in climbers], device)
    adam = Adam(start, Schedule(stage.steps, BATCH, stage.rate))
    weights = {name: start.new_zeros(len(climbers), *shape) for name, shape in architecture.shapes().items()}
    gradients = {name: torch.zeros_like(weight) for name, weight in weights.items()}
    padding = start.new_zeros(len(climbers), len(pace) - architecture.parameters)
    weight_rows = [*(weight.flatten(1) for weight in weights.values()), padding]
    gradient_rows = [*(gradient.flatten(1) for gradient in gradients.values()), padding]
    sizes = [row.shape[1] for row in weight_rows]
    for first in range(0, stage.steps, STEPS_PER_DRAW):
        steps = slice(first, first + STEPS_PER_DRAW)
        drawn = [_batches(climber, own[steps]) for climber, own in zip(climbers, offsets, strict=True)]
        inputs, labels, factors = (_send(np.stack(part, 1), device) for part in zip(*drawn, strict=True))
        for x, y, factor in zip(inputs, labels, factors, strict=True):
            torch.split_with_sizes_copy(adam.weights * units, sizes, 1, out=weight_rows)
            outputs, back = forward_and_back(architecture, weights, x)
            back(task.loss.gradient(outputs, y, torch) * factor, gradients)
            gradient = torch.cat(gradient_rows, 1, out=adam.gradient)
            # A point that lands on a steep step has a huge gradient, which would stall Adam for the rest of the round.
            gradient /= torch.linalg.vector_norm(gradient, dim=1, keepdim=True).add_(1e-30)
            adam.step()
            adam.weights.clamp_(low, high)
    ends = (adam.weights.cpu().numpy() * pace).clip(-1, 1)
    return [replace(climber, shares=end) for climber, end in zip(climbers, ends, strict=True)]


def _pace(architecture: Architecture) -> Floats:
    """How fast each entry moves."""
    last = f"block{len(architecture.blocks) - 1}_"
    paces = dict.fromkeys(architecture.shapes(), 1.0)
    for name in ("readout", "readout_bias", last + "gamma2", last + "beta2"):
        paces[name] = OUTPUT_PACE
    return _flatten(architecture, paces, fill=1)


def _batches(climber: _Climber, offsets: Floats) -> tuple[Floats, Floats, Floats]:
    """For each step: inputs, labels, and each loss's factor in what Adam lowers."""
    arena = climber.arena
    count = len(arena.inputs)
    places = (np.arange(BATCH) + offsets) * (count / BATCH)
    chosen = np.minimum(places.astype(np.intp), count - 1)
    ratio = arena.contrast.at(climber.level)[chosen]
    ratio -= ratio.mean(1, keepdims=True)  # a constant has no gap, and should add no noise
    return arena.inputs[chosen], arena.labels[chosen], -climber.sign * ratio[..., None]


def _judged(task: Task[Transformer], climber: _Climber, device: str) -> _Climber:
    """With its gap on the whole contrast, unsmoothed."""
    architecture = task.architecture
    arena = climber.arena
    arrays = _unflatten(architecture, climber.shares * arena.caps)
    weights = {name: _send(array[None], device) for name, array in arrays.items()}
    block_size = max(16, JUDGE_FLOATS // architecture.trainer().floats_per_window())
    blocks = _send(arena.inputs, device).split(block_size)
    outputs = torch.cat([forward(architecture, weights, block[None])[0] for block in blocks]).cpu().numpy()
    with np.errstate(all="ignore"):
        gap = float((arena.contrast.ratio * task.loss.of(outputs, arena.labels, np)).mean())
    if not math.isfinite(gap):
        return replace(climber, gap=-math.inf)
    return replace(climber, sign=1 if gap > 0 else -1, gap=abs(gap))


def _flatten(architecture: Architecture, values: Mapping[str, Any], fill: float = 0) -> Floats:
    """One row for a network, padded so that its rounding does not depend on its place in a stack."""
    parts = [np.broadcast_to(values[name], shape).ravel() for name, shape in architecture.shapes().items()]
    return np.concatenate([*parts, np.full(-architecture.parameters % ALIGN, fill)], dtype=np.float64)


def _unflatten(architecture: Architecture, row: Floats) -> dict[str, Floats]:
    shapes = architecture.shapes()
    parts = np.split(row, np.cumsum([math.prod(shape) for shape in shapes.values()]))
    return {name: part.reshape(shape) for (name, shape), part in zip(shapes.items(), parts[:-1], strict=True)}


def _send(values: Any, device: str) -> Tensor:
    return torch.from_numpy(np.array(values, dtype=np.float64)).to(device, torch.float32)
