"""Train one model on each path, by fused steps or as a stack where the family allows."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from markovgen.common.blame import is_out_of_memory
from markovgen.common.seeds import Purpose
from markovgen.learning.adam import rates
from markovgen.learning.device import send
from markovgen.learning.family import ModelFamily
from markovgen.learning.fused.build import Unavailable
from markovgen.learning.fused.library import LOSSES, FusedLearner, FusedNetwork, covers
from markovgen.learning.graphed import GraphedSteps
from markovgen.learning.schedules import Schedule
from markovgen.learning.shape import Stack
from markovgen.learning.stacks import split_weights
from markovgen.learning.steps import STEPS_PER_DRAW, Learner
from markovgen.learning.task import Objective, Task
from markovgen.learning.trainers import NOT_FUSED, OneByOneTrainer, StackedTrainer
from simulators.arrays import Floats
from simulators.errors import ComputationError
from simulators.streams import generator
from simulators.threads import chunks

GRAPHED = ("cuda",)  # the devices whose steps are captured
CPU_CHUNK_WEIGHTS = 2**17  # beyond this a stack's weights and Adam's state leave the cache
CPU_CHUNK_BYTES = 2**28
FUSED_DRAW = 2**16  # example numbers that are drawn at a time for fused steps. It changes no draw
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


def chunk_size(objective: Objective[ModelFamily], schedule: Schedule, n: int, device: str) -> int:
    """How many replicas to stack. It is an estimate: `train_on` halves a stack that does not fit."""
    shape = objective.architecture
    trainer = shape.trainer()
    if not isinstance(trainer, StackedTrainer) or fused_network(objective, device):
        return 1
    example = objective.span * shape.dim + shape.outputs
    per_window = 2 * trainer.floats_per_window() + 2 * STEPS_PER_DRAW * example
    floats = schedule.batch * per_window + 5 * shape.parameters + 4 * n * example
    if device == "cuda":
        return max(1, torch.cuda.mem_get_info()[0] // 2 // (4 * floats))
    by_weights = max(2, CPU_CHUNK_WEIGHTS // shape.parameters)
    by_memory = CPU_CHUNK_BYTES // (4 * floats)
    return max(1, min(trainer.most_on_a_cpu(), by_weights, by_memory))


def fused_network(objective: Objective[ModelFamily], device: str, warn: bool = False) -> FusedNetwork | None:
    """None where steps cannot be fused. Then, on a CPU and if asked to, it warns with the reason."""
    if device != "cpu":
        return None
    trainer = objective.architecture.trainer()
    try:
        if not isinstance(trainer, StackedTrainer):
            raise Unavailable(NOT_FUSED)
        if not covers(objective.loss):
            raise Unavailable(f"it covers only the losses {', '.join(LOSSES)}")
        return trainer.fused(training=True)
    except Unavailable as reason:
        if warn:
            warnings.warn(f"training takes plain steps in spite of --compile: {reason}", stacklevel=1)
        return None


def train(
    task: Task[ModelFamily],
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
    objective: Objective[ModelFamily],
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
    trainer = objective.architecture.trainer()
    done = 0

    def count(work: int) -> None:
        nonlocal done
        done += work
        advance(work)

    try:
        if network := fused_network(objective, device, warn=schedule.compiled):
            replicas_data = zip(x, y, replicas, strict=True)
            return Trained.join([_fit_fused(network, objective, schedule, *own, seed, count) for own in replicas_data])
        if isinstance(trainer, OneByOneTrainer):
            return _fit_in_turn(trainer, objective, schedule, x, y, replicas, seed, device, count)
        # A capture in inference mode would leave torch's own generator with tensors that only that mode may write.
        untracked = torch.no_grad() if device in GRAPHED or trainer.uses_autograd else torch.inference_mode()
        with _flush_denormals(schedule.penalty > 0), untracked:
            weights, diverged = fit(objective, schedule, x, y, replicas, seed, device, count)
        return Trained({name: weight.cpu().numpy() for name, weight in weights.items()}, diverged.cpu().numpy())
    except (RuntimeError, MemoryError) as error:
        if not is_out_of_memory(error):
            raise
    # Only here, outside the handler, has the traceback let go of the stack's tensors.
    if len(x) == 1:
        raise ComputationError(f"one replica does not fit in the {device} memory; lower --batch, --width or --window")
    advance(-done)
    middle = len(x) // 2
    parts = []
    for half in (slice(middle), slice(middle, None)):
        parts.append(train_on(objective, schedule, x[half], y[half], replicas[half], seed, device, advance))
    return Trained.join(parts)


def fit(
    objective: Objective[ModelFamily],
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
    rows = list(range(count))
    if count == 1 and _multiplies_vectors(objective.architecture, schedule):
        rows = [0, 0]  # it trains beside a copy of itself
    starts = [generator(seed, Purpose.WEIGHTS, replicas[row]) for row in rows]
    n = examples + objective.span - 1
    streams = [generator(seed, Purpose.BATCHES, n, replicas[row]) for row in rows]
    trainer = objective.architecture.trainer()
    assert isinstance(trainer, StackedTrainer)
    learner = Learner(trainer, objective.loss, schedule, x, y, rows, starts, device)
    take_steps = GraphedSteps(learner) if device in GRAPHED else learner.plain_steps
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


def _multiplies_vectors(architecture: ModelFamily, schedule: Schedule) -> bool:
    """For a product with a vector, a stack of one takes other routines than a larger one, and rounds differently."""
    thin = any(1 in sizes for sizes in architecture.shapes().values())  # as in every transformer
    return thin or schedule.batch == 1 or schedule.regulariser == "complexity"


def _fit_fused(
    network: FusedNetwork,
    objective: Objective[ModelFamily],
    schedule: Schedule,
    x: Floats,
    y: Floats,
    replica: int,
    seed: int,
    advance: Callable[[int], None],
) -> Trained:
    """One replica, from the same start and on the same batches as in `fit`."""
    trainer = objective.architecture.trainer()
    assert isinstance(trainer, StackedTrainer)
    start = trainer.start([generator(seed, Purpose.WEIGHTS, replica)])
    learner = FusedLearner(network, objective.loss, x, y, start)
    stream = generator(seed, Purpose.BATCHES, len(x) + objective.span - 1, replica)
    for steps in chunks(schedule.steps, FUSED_DRAW // schedule.batch):
        chosen = stream.integers(len(x), size=(len(steps), schedule.batch))
        if steps.start == 0:
            probe = chosen[0]
            initial = learner.mean_loss(probe)
        learner.take_steps(chosen, rates(schedule, steps, schedule.strength(len(x))), advance)
    with np.errstate(invalid="ignore"):
        sound = learner.mean_loss(probe) / (initial + 1) <= BLOW_UP and np.isfinite(learner.position).all()
    weights = split_weights(network.shape, network.unpacked(learner.position))
    return Trained({name: weight[None] for name, weight in weights.items()}, np.array([not sound]))


def _fit_in_turn(
    trainer: OneByOneTrainer[Any],
    objective: Objective[ModelFamily],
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
        rng = generator(seed, Purpose.WEIGHTS, replica)
        weights = trainer.fit(objective.loss, schedule, inputs, labels, rng, device)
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
