"""`--compile`: the transformer's whole training step as one C++ function, which releases the GIL.

It trains one replica at a time, so its activations stay in the cache, and a replica's numbers owe nothing to the stack.
"""

import ctypes
import warnings

import numpy as np
import torch
from numpy.typing import NDArray

from markovgen.learning.adam import rates
from markovgen.learning.steps import Learner
from markovgen.learning.task import Task
from markovgen.transformer.architecture import Architecture
from markovgen.transformer.fused.build import library

# In the order of train.cpp. Any other activation or loss takes plain steps.
ACTIVATIONS = ("gelu", "softplus", "tanh", "swish", "sigmoid")
LOSSES = ("squared", "pseudo-huber", "cauchy")


def obstacle(task: Task) -> str | None:
    """Why this task cannot take fused steps, if it cannot."""
    if not isinstance(task.architecture, Architecture):
        return "it covers only the transformer"
    if task.architecture.activation not in ACTIVATIONS:
        return f"it covers only the activations {', '.join(ACTIVATIONS)}"
    if task.loss.name not in LOSSES:
        return f"it covers only the losses {', '.join(LOSSES)}"
    return found if isinstance(found := library(), str) else None


def usable(task: Task) -> bool:
    if reason := obstacle(task):
        warnings.warn(f"training takes plain steps in spite of --compile: {reason}", stacklevel=1)
    return reason is None


class FusedSteps:
    def __init__(self, learner: Learner) -> None:
        task, shape, loaded = learner.task, learner.task.transformer, library()
        assert not isinstance(loaded, str)
        self.learner, self.done, self._train = learner, 0, loaded.train
        # The library checks no index and no size.
        examples = learner.inputs.shape[1]
        assert learner.inputs.shape[1:] == (examples, shape.window, shape.dim)
        assert learner.labels.shape[1:] == (examples, shape.outputs)
        kinds = ACTIVATIONS.index(shape.activation), LOSSES.index(task.loss.name)
        problem = shape.window, shape.outputs, len(shape.blocks), *kinds, learner.schedule.batch, shape.parameters
        self._model = (
            np.array(problem, np.int64),
            np.array([(b.d_in, b.heads, b.d_key, b.d_value, b.d_hidden, b.d_out) for b in shape.blocks], np.int64),
            np.array([(b.w1, b.w2) for b in shape.blocks], np.float32),
        )
        weights = torch.cat([weight.flatten(1) for weight in learner.weights.values()], 1)
        self.states = np.zeros((len(weights), 4, shape.parameters), np.float32)  # as train.cpp describes
        self.states[:, 0] = weights.numpy()

    def __call__(self, block: NDArray[np.int64]) -> None:
        learner = self.learner
        table = rates(learner.schedule, range(self.done, self.done + len(block)), learner.adam.decay)
        x, y = learner.inputs.numpy(), learner.labels.numpy()
        for row, owner in enumerate(learner.owners[:, 0].tolist()):
            arrays = *self._model, self.states[row], x[owner], y[owner], np.ascontiguousarray(block[:, row]), table
            if self._train(*(ctypes.c_void_p(array.ctypes.data) for array in arrays), ctypes.c_long(len(block))):
                raise MemoryError
        self.done += len(block)
        sizes = [weight[0].numel() for weight in learner.weights.values()]
        parts = torch.from_numpy(self.states[:, 0]).split(sizes, 1)
        for weight, part in zip(learner.weights.values(), parts, strict=True):
            weight.flatten(1).copy_(part)
