"""The adversary's projected gradient ascent: by fused steps where there are any, and otherwise as a stack in torch."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from markovgen.learning.adam import Adam, rates
from markovgen.learning.fused.library import FusedLearner, FusedNetwork
from markovgen.learning.schedules import Schedule
from markovgen.learning.stacks import ALIGN, join_weights, split_weights
from markovgen.learning.task import Task
from markovgen.transformer.architecture import Architecture
from markovgen.transformer.family import Transformer
from markovgen.transformer.network import forward, forward_and_back
from simulators.arrays import Floats
from simulators.threads import chunks

STACK = 32  # the most climbs that take their plain steps together
STACK_FLOATS = 2**25
EVALUATION_FLOATS = 2**21
STEPS_PER_DRAW = 50
# The last weights only scale and shift the output, and belong at their caps. At their pace, the others would
# saturate the network into a constant, which has no gradient to leave by.
OUTPUT_PACE = 4.0


@dataclass(frozen=True)
class Climb:
    """Each step lowers the sum of one batch's losses, each times its factor, within the weights' caps."""

    caps: Floats  # one for each entry, laid out as by `join_weights`
    shares: Floats  # the entries at the start, over their caps
    inputs: NDArray[np.float32]
    labels: Floats
    chosen: NDArray[np.int64]  # (step, batch)
    factors: NDArray[np.float32]


class _Scaled(NamedTuple):
    """Adam moves every entry at one pace, so an entry that it sees divided by 4 moves 4 times as fast."""

    position: Floats
    units: Floats  # the weights are the position times these
    limits: Floats


class FusedAscent:
    def __init__(self, task: Task[Transformer], network: FusedNetwork) -> None:
        self.task = task
        self.network = network
        self.pace = _pace(task.architecture)

    def ends(self, climbs: Sequence[Climb], schedule: Schedule) -> list[Floats]:
        """The shares at which each climb ends."""
        return [self._end(climb, schedule) for climb in climbs]

    def outputs(self, row: Floats, inputs: NDArray[np.float32]) -> NDArray[np.float32]:
        return self.network.evaluate(self.network.packed(row), inputs)

    def _end(self, climb: Climb, schedule: Schedule) -> Floats:
        network = self.network
        scaled = _scaled(climb, self.pace)
        learner = FusedLearner(network, self.task.loss, climb.inputs, climb.labels, scaled.position)
        weights = network.packed(climb.shares * climb.caps)
        units = network.packed(scaled.units)
        limits = network.packed(scaled.limits)
        table = rates(schedule, range(schedule.steps), 0.0)
        problem = network.problem(weights, learner.gradient, schedule.batch)
        batches = learner.batches(climb.chosen, table, climb.factors)
        done = 0
        while done < climb.chosen.size:
            done = network.call("climb", problem, batches, learner.state, network.length, units, limits, done)
        return (network.unpacked(learner.position) * self.pace).clip(-1, 1)


class StackedAscent:
    """It has the methods of `FusedAscent`, and takes the same steps to rounding."""

    def __init__(self, task: Task[Transformer], device: str) -> None:
        self.task = task
        self.device = device
        self.pace = _pace(task.architecture)
        self.floats_per_window = task.architecture.trainer().floats_per_window()

    def ends(self, climbs: Sequence[Climb], schedule: Schedule) -> list[Floats]:
        floats = 2 * schedule.batch * self.floats_per_window + 10 * self.task.architecture.parameters
        ends: list[Floats] = []
        for part in chunks(len(climbs), min(STACK, STACK_FLOATS // floats)):
            ends.extend(self._stack_ends(climbs[part.start : part.stop], schedule))
        return ends

    @torch.inference_mode()
    def outputs(self, row: Floats, inputs: NDArray[np.float32]) -> NDArray[np.float32]:
        architecture = self.task.architecture
        weights = {name: self._send(array[None]) for name, array in split_weights(architecture, row).items()}
        blocks = self._send(inputs).split(max(16, EVALUATION_FLOATS // self.floats_per_window))
        return torch.cat([forward(architecture, weights, block[None])[0] for block in blocks]).cpu().numpy()

    @torch.inference_mode()
    def _stack_ends(self, climbs: Sequence[Climb], schedule: Schedule) -> Floats:
        architecture = self.task.architecture
        scaled = [_scaled(climb, self.pace) for climb in climbs]
        adam = Adam(self._padded([each.position for each in scaled]), schedule)
        units = self._padded([each.units for each in scaled])
        high = self._padded([each.limits for each in scaled])
        low = -high
        weights = {name: units.new_zeros(len(climbs), *shape) for name, shape in architecture.shapes().items()}
        gradients = {name: torch.zeros_like(weight) for name, weight in weights.items()}
        padding = units.new_zeros(len(climbs), units.shape[1] - len(self.pace))
        weight_rows = [*(weight.flatten(1) for weight in weights.values()), padding]
        gradient_rows = [*(gradient.flatten(1) for gradient in gradients.values()), padding]
        sizes = [row.shape[1] for row in weight_rows]
        for steps in chunks(schedule.steps, STEPS_PER_DRAW):
            inputs = self._send(np.stack([climb.inputs[climb.chosen[steps]] for climb in climbs], 1))
            labels = self._send(np.stack([climb.labels[climb.chosen[steps]] for climb in climbs], 1))
            factors = self._send(np.stack([climb.factors[steps, :, None] for climb in climbs], 1))
            for x, y, factor in zip(inputs, labels, factors, strict=True):
                torch.split_with_sizes_copy(adam.weights * units, sizes, 1, out=weight_rows)
                outputs, back = forward_and_back(architecture, weights, x)
                back(self.task.loss.gradient(outputs, y, torch) * factor, gradients)
                gradient = torch.cat(gradient_rows, 1, out=adam.gradient)
                # A point on a steep step has a huge gradient, which would stall Adam for the rest of the climb.
                gradient /= torch.linalg.vector_norm(gradient, dim=1, keepdim=True).add_(1e-30)
                adam.step()
                adam.weights.clamp_(low, high)
        return (adam.weights[:, : len(self.pace)].cpu().numpy() * self.pace).clip(-1, 1)

    def _padded(self, rows: Sequence[Floats]) -> Tensor:
        """To whole registers, so that a row's rounding does not depend on its place in the stack."""
        return self._send(np.pad(rows, [(0, 0), (0, -len(self.pace) % ALIGN)]))

    def _send(self, values: Any) -> Tensor:
        return torch.from_numpy(np.array(values)).to(self.device, torch.float32)


Ascent = FusedAscent | StackedAscent


def _scaled(climb: Climb, pace: Floats) -> _Scaled:
    return _Scaled(climb.shares / pace, climb.caps * pace, 1 / pace)


def _pace(architecture: Architecture) -> Floats:
    """How fast each entry moves."""
    last = f"block{len(architecture.blocks) - 1}_"
    paces = dict.fromkeys(architecture.shapes(), 1.0)
    for name in ("readout", "readout_bias", last + "gamma2", last + "beta2"):
        paces[name] = OUTPUT_PACE
    return join_weights(architecture, paces)
