"""Train one transformer on each path, all at once as a stack."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from markovgen.core.seeds import Purpose
from markovgen.core.task import Schedule, Task
from markovgen.models.adam import Adam
from markovgen.models.device import is_out_of_memory
from markovgen.models.transformer import floats_per_window, forward, forward_and_back
from markovgen.models.weights import initial_weights, unflatten
from simulators.arrays import Floats
from simulators.errors import ComputationError
from simulators.streams import generator

STEPS_PER_DRAW = 50  # batches are drawn, and sent to the device, this many steps at a time
CPU_CHUNK = 32  # beyond this the activations leave the cache, and a replica costs more
CPU_CHUNK_BYTES = 2**28
BLOW_UP = 100  # a replica has diverged if its loss ends above this many times (1 + its loss at the start)


@dataclass(frozen=True)
class Trained:
    weights: dict[str, NDArray[np.float32]]  # each with a leading replica axis
    diverged: NDArray[np.bool_]

    @staticmethod
    def join(parts: Sequence["Trained"]) -> "Trained":
        weights = {name: np.concatenate([part.weights[name] for part in parts]) for name in parts[0].weights}
        return Trained(weights, np.concatenate([part.diverged for part in parts]))


def chunk_size(task: Task, schedule: Schedule, n: int, device: str) -> int:
    """How many replicas to stack. It is an estimate: `train` halves a stack that does not fit."""
    architecture = task.architecture
    per_window = 2 * floats_per_window(architecture) + 4 * STEPS_PER_DRAW * task.span * architecture.dim
    floats = schedule.batch * per_window + 5 * architecture.parameters + n * architecture.dim
    if device == "cuda":
        return max(1, torch.cuda.mem_get_info()[0] // 2 // (4 * floats))
    return max(1, min(CPU_CHUNK, CPU_CHUNK_BYTES // (4 * floats)))


def train(
    task: Task,
    schedule: Schedule,
    paths: Floats,
    replicas: Sequence[int],
    seed: int,
    device: str = "cpu",
    advance: Callable[[int], None] = lambda done: None,
) -> Trained:
    """Train on `paths`, of shape (replica, n, dim). `replicas` numbers them, and so names their random streams.

    `advance` is told of each batch of replica-steps done.
    """
    done = 0

    def count(work: int) -> None:
        nonlocal done
        done += work
        advance(work)

    try:
        weights, diverged = fit(task, schedule, paths, replicas, seed, device, count)
        return Trained({name: weight.cpu().numpy() for name, weight in weights.items()}, diverged.cpu().numpy())
    except (RuntimeError, MemoryError) as error:
        if not is_out_of_memory(error):
            raise
    # Only here, outside the handler, has the traceback let go of the stack's tensors.
    if len(paths) == 1:
        raise ComputationError(f"one replica does not fit in the {device} memory; lower --batch, --width or --window")
    advance(-done)
    halves = slice(len(paths) // 2), slice(len(paths) // 2, None)
    return Trained.join([train(task, schedule, paths[h], replicas[h], seed, device, advance) for h in halves])


@torch.inference_mode()
def fit(
    task: Task,
    schedule: Schedule,
    paths: Floats,
    replicas: Sequence[int],
    seed: int,
    device: str,
    advance: Callable[[int], None],
) -> tuple[dict[str, Tensor], Tensor]:
    """The weights and the divergence flags, left on the device. Nothing here waits for the device."""
    architecture, (count, n, dim) = task.architecture, paths.shape
    # A stack of one would take other matrix routines than a larger one, and round differently.
    rows = list(range(count)) if count > 1 else [0, 0]
    start = initial_weights(architecture, [generator(seed, Purpose.WEIGHTS, replicas[row]) for row in rows])
    adam = Adam(_send(start, device), schedule)
    weights, gradients = (unflatten(architecture, flat, len(rows)) for flat in (adam.weights, adam.gradient))
    values = _send(paths.astype(np.float32)[rows].reshape(len(rows), n * dim), device)
    data = values.unfold(1, task.span * dim, dim)
    streams = [generator(seed, Purpose.BATCHES, n, replicas[row]) for row in rows]
    owners = torch.arange(len(rows), device=device).unsqueeze(1)

    def mean_losses(x: Tensor) -> Tensor:
        return task.losses(forward(architecture, weights, task.inputs(x)), x, torch).mean(1)

    for block in _batches(streams, data.shape[1], schedule):
        inputs = data[owners, _send(block, device)].unflatten(3, (task.span, dim))
        if adam.steps == 0:
            probe, initial = inputs[0], mean_losses(inputs[0])
        for x, y in zip(task.inputs(inputs), task.labels(inputs, torch), strict=True):
            outputs, back = forward_and_back(architecture, weights, x)
            back(task.loss.derivative(outputs - y, torch) / schedule.batch, gradients)
            adam.step()  # replicas share no entry, so a NaN stays where it arose
        advance(len(block) * count)
    sound = mean_losses(probe) / (initial + 1) <= BLOW_UP  # false for NaN, and so for ∞/∞
    for weight in weights.values():
        sound &= weight.isfinite().flatten(1).all(1)
    return {name: weight[:count] for name, weight in weights.items()}, ~sound[:count]


def _batches(streams: list[np.random.Generator], windows: int, schedule: Schedule) -> Iterator[NDArray[np.int64]]:
    """Blocks of window numbers, each (step, replica, batch)."""
    for first in range(0, schedule.steps, STEPS_PER_DRAW):
        shape = min(STEPS_PER_DRAW, schedule.steps - first), schedule.batch
        yield np.stack([stream.integers(windows, size=shape) for stream in streams], axis=1)


def _send(array: NDArray[np.generic], device: str) -> Tensor:
    tensor = torch.from_numpy(array)
    if device == "cuda":  # a copy from pageable memory would wait for the device
        return tensor.pin_memory().to(device, non_blocking=True)
    return tensor.to(device)
