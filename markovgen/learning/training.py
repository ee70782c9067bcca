"""Train one model on each path, all at once as a stack where the family allows."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from markovgen.common.blame import is_out_of_memory
from markovgen.common.seeds import Purpose
from markovgen.learning.device import send
from markovgen.learning.families import FAMILIES, OneByOne, Stacked
from markovgen.learning.graphed import GraphedSteps
from markovgen.learning.schedules import Schedule
from markovgen.learning.steps import STEPS_PER_DRAW, Learner, Steps
from markovgen.learning.task import Task
from markovgen.runs.records import Stack
from markovgen.transformer import fused
from markovgen.transformer.architecture import Architecture
from simulators.arrays import Floats
from simulators.errors import ComputationError
from simulators.streams import generator

GRAPHED = ("cuda",)  # the devices whose steps are captured
CPU_CHUNK = 32  # beyond this the activations leave the cache, and a replica costs more
CPU_CHUNK_WEIGHTS = 2**17  # and beyond this the weights and Adam's state do
CPU_CHUNK_BYTES = 2**28
BLOW_UP = 100  # a replica has diverged if its loss ends above this many times (1 + its loss at the start)


@dataclass(frozen=True)
class Trained:
    weights: Stack
    diverged: NDArray[np.bool_]

    @staticmethod
    def join(parts: Sequence["Trained"]) -> "Trained":
        weights = {name: np.concatenate([part.weights[name] for part in parts]) for name in parts[0].weights}
        return Trained(weights, np.concatenate([part.diverged for part in parts]))

    def replica(self, index: int) -> Stack:
        return {name: stack[index] for name, stack in self.weights.items()}


def chunk_size(task: Task, schedule: Schedule, n: int, device: str) -> int:
    """How many replicas to stack. It is an estimate: `train` halves a stack that does not fit."""
    shape = task.architecture
    if not isinstance(family := FAMILIES[type(shape)], Stacked):
        return 1
    example = task.span * shape.dim + shape.outputs
    per_window = 2 * family.floats_per_window(shape) + 2 * STEPS_PER_DRAW * example
    floats = schedule.batch * per_window + 5 * shape.parameters + 4 * n * example
    if device == "cuda":
        return max(1, torch.cuda.mem_get_info()[0] // 2 // (4 * floats))
    cached = CPU_CHUNK // 2 if isinstance(shape, Architecture) and shape.window > 2 else CPU_CHUNK
    return max(1, min(cached, max(2, CPU_CHUNK_WEIGHTS // shape.parameters), CPU_CHUNK_BYTES // (4 * floats)))


def train(
    task: Task,
    schedule: Schedule,
    paths: Floats,
    replicas: Sequence[int],
    seed: int,
    device: str = "cpu",
    advance: Callable[[int], None] = lambda done: None,
) -> Trained:
    """Train on every window of `paths`, of shape (replica, n, dim)."""
    return train_on(task, schedule, *task.examples(paths), replicas, seed, device, advance)


def train_on(
    task: Task,
    schedule: Schedule,
    x: Floats,
    y: Floats,
    replicas: Sequence[int],
    seed: int,
    device: str = "cpu",
    advance: Callable[[int], None] = lambda done: None,
) -> Trained:
    """Train on x, (replica, examples, window, dim), against y, (replica, examples, outputs).

    `replicas` numbers them, and so names their random streams. `advance` is told of each batch of replica-steps done.
    """
    family, done = FAMILIES[type(task.architecture)], 0

    def count(work: int) -> None:
        nonlocal done
        done += work
        advance(work)

    try:
        if isinstance(family, OneByOne):
            if schedule.compiled:
                fused.usable(task)  # which says that it is not
            return _fit_in_turn(family, task, schedule, x, y, replicas, seed, device, count)
        # A capture in inference mode would leave torch's own generator with tensors that only that mode may write.
        untracked = torch.no_grad() if device in GRAPHED else torch.inference_mode()
        with _flush_denormals(schedule.penalty > 0), untracked:
            weights, diverged = fit(task, schedule, x, y, replicas, seed, device, count)
        return Trained({name: weight.cpu().numpy() for name, weight in weights.items()}, diverged.cpu().numpy())
    except (RuntimeError, MemoryError) as error:
        if not is_out_of_memory(error):
            raise
    # Only here, outside the handler, has the traceback let go of the stack's tensors.
    if len(x) == 1:
        raise ComputationError(f"one replica does not fit in the {device} memory; lower --batch, --width or --window")
    advance(-done)
    halves = slice(len(x) // 2), slice(len(x) // 2, None)
    return Trained.join([train_on(task, schedule, x[h], y[h], replicas[h], seed, device, advance) for h in halves])


def fit(
    task: Task,
    schedule: Schedule,
    x: Floats,
    y: Floats,
    replicas: Sequence[int],
    seed: int,
    device: str,
    advance: Callable[[int], None],
) -> tuple[dict[str, Tensor], Tensor]:
    """A stack's weights and divergence flags, left on the device. No step waits for the device."""
    count, examples = x.shape[:2]
    rows = [0, 0] if count == 1 and _multiplies_vectors(task, schedule) else list(range(count))
    starts = [generator(seed, Purpose.WEIGHTS, replicas[row]) for row in rows]
    streams = [generator(seed, Purpose.BATCHES, examples + task.span - 1, replicas[row]) for row in rows]
    learner = Learner(task, schedule, x, y, rows, starts, device)
    take_steps = _choose_steps(learner)
    for index, block in enumerate(_batches(streams, examples, schedule)):
        if index == 0:
            probe = learner.examples(send(block[0], device))
            initial = learner.mean_losses(*probe)
        take_steps(block)
        advance(len(block) * count)
    sound = learner.mean_losses(*probe) / (initial + 1) <= BLOW_UP  # false for NaN, and so for ∞/∞
    for weight in learner.weights.values():
        sound &= weight.isfinite().flatten(1).all(1)
    return {name: weight[:count] for name, weight in learner.weights.items()}, ~sound[:count]


def _multiplies_vectors(task: Task, schedule: Schedule) -> bool:
    """For a product with a vector, a stack of one takes other routines than a larger one, and rounds differently."""
    thin = any(1 in sizes for sizes in task.architecture.shapes().values())  # as in every transformer
    return thin or schedule.batch == 1 or schedule.regulariser == "complexity"


def _choose_steps(learner: Learner) -> Steps:
    if learner.device in GRAPHED:
        return GraphedSteps(learner)
    if learner.schedule.compiled and learner.device == "cpu" and fused.usable(learner.task):
        return fused.FusedSteps(learner)
    return learner.plain_steps


def _fit_in_turn(
    family: OneByOne,
    task: Task,
    schedule: Schedule,
    x: Floats,
    y: Floats,
    replicas: Sequence[int],
    seed: int,
    device: str,
    advance: Callable[[int], None],
) -> Trained:
    parts = []
    for inputs, labels, replica in zip(x, y, replicas, strict=True):
        weights = family.fit(task, schedule, inputs, labels, generator(seed, Purpose.WEIGHTS, replica), device)
        diverged = any(weight.dtype.kind == "f" and np.isnan(weight).any() for weight in weights.values())
        parts.append(Trained({name: weight[None] for name, weight in weights.items()}, np.array([diverged])))
        advance(schedule.steps)
    return Trained.join(parts)


@contextmanager
def _flush_denormals(wanted: bool) -> Iterator[None]:
    """A penalty sends unused weights through the denormal range, where a CPU is many times slower.

    The switch is this thread's alone, and certificates need it off.
    """
    torch.set_flush_denormal(wanted)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)


def _batches(streams: list[np.random.Generator], windows: int, schedule: Schedule) -> Iterator[NDArray[np.int64]]:
    """Blocks of window numbers, each (step, replica, batch)."""
    for first in range(0, schedule.steps, STEPS_PER_DRAW):
        shape = min(STEPS_PER_DRAW, schedule.steps - first), schedule.batch
        yield np.stack([stream.integers(windows, size=shape) for stream in streams], axis=1)
