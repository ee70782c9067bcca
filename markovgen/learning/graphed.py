"""The training step as a CUDA graph: one launch in place of a hundred small ones.

A replay runs the same kernels on the same addresses with the same Python numbers. So all that changes from step to
step (the batch, the rates, the place in the block) lives in tensors that are only ever written in place.
"""

import warnings
from collections.abc import Callable

import numpy as np
import torch
from numpy.typing import NDArray

from markovgen.common.blame import is_out_of_memory
from markovgen.learning.adam import Rates, rates
from markovgen.learning.device import send
from markovgen.learning.steps import STEPS_PER_DRAW, Learner

Step = Callable[[], None]
WARM_UP = 3  # real steps before the capture, since cuBLAS cannot set itself up inside one


class CudaGraphs:
    """All that is asked of CUDA. The tests put a recorder in its place."""

    def __init__(self) -> None:
        self.stream = torch.cuda.Stream()  # the default stream cannot be captured

    def warm_up(self, step: Step) -> None:
        self.stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self.stream):
            step()
        torch.cuda.current_stream().wait_stream(self.stream)

    def capture(self, step: Step) -> Step:
        """Record the step without taking it."""
        graph = torch.cuda.CUDAGraph()
        # If a capture fails, torch.cuda.graph leaves its stream current. The outer context puts the caller's back.
        with (
            torch.cuda.stream(self.stream),
            torch.cuda.graph(graph, stream=self.stream, capture_error_mode="thread_local"),
        ):
            step()
        return graph.replay


class GraphedSteps:
    def __init__(self, learner: Learner) -> None:
        self.learner = learner
        self.graphs = CudaGraphs()
        self.done = 0
        flat = learner.adam.weights
        numbers = flat.new_zeros((STEPS_PER_DRAW, len(learner.owners), learner.schedule.batch), dtype=torch.int64)
        table = flat.new_zeros((STEPS_PER_DRAW, len(Rates._fields)))
        place = numbers.new_zeros(1)

        def step() -> None:  # it does not hold `self`, so the graph is freed at once, and never during another capture
            now = Rates(*table.index_select(0, place)[0].unbind())
            x, y = learner.examples(numbers.index_select(0, place)[0])
            learner.set_gradient(x, y, now.strength)
            learner.adam.step_with(now)
            place.add_(1)

        self._numbers = numbers
        self._table = table
        self._place = place
        self._step = step
        self._replay: Step = step  # until the capture, and after one that fails

    def __call__(self, block: NDArray[np.int64]) -> None:
        learner = self.learner
        steps = range(self.done, self.done + len(block))
        self._numbers[: len(block)].copy_(send(block, learner.device))
        self._table[: len(block)].copy_(send(rates(learner.schedule, steps, learner.strength), learner.device))
        self._place.zero_()
        for index in steps:
            if index < WARM_UP:
                self.graphs.warm_up(self._step)
                continue
            if index == WARM_UP:
                self._capture()
            self._replay()
        self.done = steps.stop

    def _capture(self) -> None:
        """A capture computes nothing, so after one that fails the uncaptured step goes on from the same state."""
        try:
            self._replay = self.graphs.capture(self._step)
        except RuntimeError as error:
            if is_out_of_memory(error):
                raise
            cause = str(error).strip().partition("\n")[0]
            warnings.warn(f"training takes plain steps, since its CUDA graph failed: {cause}", stacklevel=1)
