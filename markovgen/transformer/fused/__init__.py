"""`--compile`: the transformer's whole training step as one C++ function, which releases the GIL.

It trains one replica at a time, so its activations stay in the cache, and a replica's numbers owe nothing to the stack.
"""

import ctypes

import numpy as np
import torch
from numpy.typing import NDArray

from markovgen.learning.adam import rates
from markovgen.learning.losses import Loss
from markovgen.learning.trainers import StackProblem
from markovgen.transformer.architecture import Architecture
from markovgen.transformer.fused.build import library

# In the order of train.cpp. Any other activation or loss takes plain steps.
ACTIVATIONS = ("gelu", "softplus", "tanh", "swish", "sigmoid")
LOSSES = ("squared", "pseudo-huber", "cauchy")


def obstacle(architecture: Architecture, loss: Loss) -> str | None:
    """Why fused steps cannot be taken, if they cannot."""
    if architecture.activation not in ACTIVATIONS:
        return f"it covers only the activations {', '.join(ACTIVATIONS)}"
    if loss.name not in LOSSES:
        return f"it covers only the losses {', '.join(LOSSES)}"
    loaded = library()
    return loaded if isinstance(loaded, str) else None


class FusedSteps:
    def __init__(self, shape: Architecture, problem: StackProblem) -> None:
        loaded = library()
        assert not isinstance(loaded, str)
        self.problem = problem
        self.done = 0
        self._train = loaded.train
        # The library checks no index and no size.
        examples = problem.inputs.shape[1]
        assert problem.inputs.shape[1:] == (examples, shape.window, shape.dim)
        assert problem.labels.shape[1:] == (examples, shape.outputs)
        kinds = ACTIVATIONS.index(shape.activation), LOSSES.index(problem.loss.name)
        sizes = shape.window, shape.outputs, len(shape.blocks), *kinds, problem.schedule.batch, shape.parameters
        self._model = (
            np.array(sizes, np.int64),
            np.array([(b.d_in, b.heads, b.d_key, b.d_value, b.d_hidden, b.d_out) for b in shape.blocks], np.int64),
            np.array([(b.w1, b.w2) for b in shape.blocks], np.float32),
        )
        weights = torch.cat([weight.flatten(1) for weight in problem.weights.values()], 1)
        self.states = np.zeros((len(weights), 4, shape.parameters), np.float32)  # as train.cpp describes
        self.states[:, 0] = weights.numpy()

    def __call__(self, block: NDArray[np.int64]) -> None:
        problem = self.problem
        table = rates(problem.schedule, range(self.done, self.done + len(block)), problem.strength)
        x = problem.inputs.numpy()
        y = problem.labels.numpy()
        for row, owner in enumerate(problem.owners[:, 0].tolist()):
            arrays = *self._model, self.states[row], x[owner], y[owner], np.ascontiguousarray(block[:, row]), table
            if self._train(*(ctypes.c_void_p(array.ctypes.data) for array in arrays), ctypes.c_long(len(block))):
                raise MemoryError
        self.done += len(block)
        sizes = [weight[0].numel() for weight in problem.weights.values()]
        parts = torch.from_numpy(self.states[:, 0]).split(sizes, 1)
        for weight, part in zip(problem.weights.values(), parts, strict=True):
            weight.flatten(1).copy_(part)
