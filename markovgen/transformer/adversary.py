"""Search a class of transformers for the largest gap, by projected gradient ascent. docs/adversary.md describes it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from markovgen.learning.adam import Adam
from markovgen.learning.schedules import Schedule
from markovgen.learning.stacks import ALIGN
from markovgen.learning.task import Task
from markovgen.transformer.architecture import Architecture
from markovgen.transformer.contrast import Contrast
from markovgen.transformer.family import Transformer
from markovgen.transformer.network import forward, forward_and_back
from simulators.arrays import Floats
from simulators.threads import chunks

BATCH = 64
STACK, STACK_FLOATS = 32, 2**25
JUDGE_FLOATS = 2**21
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

    weights: Mapping[str, NDArray[Any]]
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
    spare = min(max(SMALL_FLOATS // architecture.trainer().floats_per_window(), 1), 4)
    rounds = [replace(rounds[0], climbers=spare * rounds[0].climbers), *rounds[1:]]
    fields = [_starts(task, problem, rounds[0].climbers) for problem in problems]
    size = min(
        STACK, STACK_FLOATS // (2 * BATCH * architecture.trainer().floats_per_window() + 10 * architecture.parameters)
    )
    for stage in rounds:
        climbers = [
            replace(climber, level=stage.levels[rank // 2 % len(stage.levels)])
            for field in fields
            for rank, climber in enumerate(field[: stage.climbers])
        ]
        # Drawn in one place, so that how the climbers are stacked changes no draw.
        offsets = [climber.arena.rng.random((stage.steps, BATCH)) for climber in climbers]
        moved: list[_Climber] = []
        for part in chunks(len(climbers), size):
            moved += _climb(task, [climbers[i] for i in part], [offsets[i] for i in part], stage, device)
        for field in fields:
            field += _judge(task, [climber for climber in moved if climber.arena is field[0].arena], device)
            field.sort(key=lambda climber: -climber.gap)
            del field[rounds[0].climbers :]
    return [
        Adversary(_unflatten(architecture, best.shares * best.arena.caps), best.sign) if best.gap >= 0 else None
        for best, *_ in fields
    ]


def _starts(task: Task[Transformer], problem: Problem, count: int) -> list[_Climber]:
    """By turns, the trained network under a random read-out, and a random network. Each goes after both signs."""
    architecture, weights, rng = task.architecture, problem.weights, problem.rng
    caps = _flatten(architecture, {name: np.abs(weight).max() for name, weight in weights.items()})
    x = problem.contrast.points.reshape(-1, task.span, architecture.dim)
    arena = _Arena(caps, problem.contrast, task.inputs(x), task.labels(x, np), rng)
    trained = _flatten(architecture, weights) / np.where(caps > 0, caps, 1)
    readout = _flatten(architecture, {name: name == "readout" for name in weights}) > 0
    starts = []
    for group in range(0, count, 4):
        start = np.where(readout | (group % 8 > 0), rng.uniform(-1, 1, len(caps)), trained)
        # To turn the output over, ascent would have to pass through a network with no gap.
        starts += [_Climber(arena, np.where(readout, way, 1) * start, sign) for way in (1, -1) for sign in (1, -1)]
    return starts[:count]


def _climb(
    task: Task[Transformer], climbers: list[_Climber], offsets: list[Floats], stage: Round, device: str
) -> list[_Climber]:
    architecture, count = task.architecture, len(climbers)
    last = f"block{len(architecture.blocks) - 1}_"
    fast = "readout", "readout_bias", last + "gamma2", last + "beta2"
    pace = _flatten(architecture, {name: OUTPUT_PACE if name in fast else 1 for name in architecture.shapes()}, 1)
    # Adam moves every entry at one pace, so an entry that it sees divided by 4 moves 4 times as fast.
    high, units = _send(1 / pace, device), _send([climber.arena.caps * pace for climber in climbers], device)
    start = _send([climber.shares / pace for climber in climbers], device)
    adam, low = Adam(start, Schedule(stage.steps, BATCH, stage.rate)), -high
    weights, gradients = (
        {name: start.new_zeros(count, *shape) for name, shape in architecture.shapes().items()} for _ in range(2)
    )
    padding = start.new_zeros(count, len(pace) - architecture.parameters)
    weight_rows, gradient_rows = ([*(w.flatten(1) for w in part.values()), padding] for part in (weights, gradients))
    sizes = [row.shape[1] for row in weight_rows]
    for first in range(0, stage.steps, STEPS_PER_DRAW):
        drawn = [_batches(c, own[first : first + STEPS_PER_DRAW]) for c, own in zip(climbers, offsets, strict=True)]
        for x, y, pull in zip(*(_send(np.stack(part, 1), device) for part in zip(*drawn, strict=True)), strict=True):
            torch.split_with_sizes_copy(adam.weights * units, sizes, 1, out=weight_rows)
            outputs, back = forward_and_back(architecture, weights, x)
            back(task.loss.gradient(outputs, y, torch) * pull, gradients)
            gradient = torch.cat(gradient_rows, 1, out=adam.gradient)
            # A point that lands on a steep step has a huge gradient, which would stall Adam for the rest of the round.
            gradient /= torch.linalg.vector_norm(gradient, dim=1, keepdim=True).add_(1e-30)
            adam.step()
            adam.weights.clamp_(low, high)
    ends = (adam.weights.cpu().numpy() * pace).clip(-1, 1)
    return [replace(climber, shares=end) for climber, end in zip(climbers, ends, strict=True)]


def _batches(climber: _Climber, offsets: Floats) -> tuple[Floats, Floats, Floats]:
    """For each step: inputs, labels, and each loss's factor in what Adam lowers."""
    arena, count = climber.arena, len(climber.arena.inputs)
    chosen = np.minimum(((np.arange(BATCH) + offsets) * (count / BATCH)).astype(np.intp), count - 1)
    ratio = arena.contrast.at(climber.level)[chosen]
    ratio -= ratio.mean(1, keepdims=True)  # a constant has no gap, and should add no noise
    return arena.inputs[chosen], arena.labels[chosen], -climber.sign * ratio[..., None]


def _judge(task: Task[Transformer], climbers: list[_Climber], device: str) -> list[_Climber]:
    """Measure one problem's climbers on its whole contrast, unsmoothed."""
    architecture, arena = task.architecture, climbers[0].arena
    judged = []
    for climber in climbers:
        weights = {k: _send(w[None], device) for k, w in _unflatten(architecture, climber.shares * arena.caps).items()}
        blocks = _send(arena.inputs, device).split(max(16, JUDGE_FLOATS // architecture.trainer().floats_per_window()))
        outputs = torch.cat([forward(architecture, weights, block[None])[0] for block in blocks]).cpu().numpy()
        with np.errstate(all="ignore"):
            gap = float((arena.contrast.ratio * task.loss.of(outputs, arena.labels, np)).mean())
        judged.append(replace(climber, sign=1 if gap > 0 else -1, gap=abs(gap) if math.isfinite(gap) else -math.inf))
    return judged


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
