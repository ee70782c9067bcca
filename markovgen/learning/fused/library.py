"""The calls into a built library. It checks no index and no size, so they are checked here."""

import ctypes
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from markovgen.learning.fused import build
from markovgen.learning.fused.blueprint import Blueprint
from markovgen.learning.losses import ALL_LOSSES, Loss
from simulators.errors import InputError

LOSSES = ("squared", "pseudo-huber", "cauchy", "euclidean", "hinge", "cross-entropy")  # as losses.hpp numbers them
REGISTER = 16  # floats in the widest one
EVALUATED_AT_ONCE = 2**20  # entries of the inputs, which are copied if they are a view
EVALUATION_BATCH = 64
OUT_OF_MEMORY = -1

Floats32 = NDArray[np.float32]


class Problem(ctypes.Structure):
    _fields_ = (
        ("description", ctypes.c_void_p),
        ("weights", ctypes.c_void_p),
        ("gradient", ctypes.c_void_p),
        ("tokens", ctypes.c_int64),
        ("dim", ctypes.c_int64),
        ("outputs", ctypes.c_int64),
        ("batch", ctypes.c_int64),
    )


class Batches(ctypes.Structure):
    _fields_ = (
        ("inputs", ctypes.c_void_p),
        ("labels", ctypes.c_void_p),
        ("chosen", ctypes.c_void_p),
        ("factors", ctypes.c_void_p),
        ("rates", ctypes.c_void_p),
        ("steps", ctypes.c_int64),
        ("loss", ctypes.c_int64),
    )


def covers(loss: Loss) -> bool:
    return loss.name in LOSSES and loss == ALL_LOSSES[loss.name]


class FusedNetwork:
    """A blueprint with its library loaded. It raises `build.Unavailable` if there is none."""

    def __init__(self, blueprint: Blueprint, training: bool) -> None:
        self.shape = blueprint.shape
        self.dtype = np.float32 if training else np.float64
        self._library = build.library(blueprint.source, training)
        self._description = np.array(blueprint.description, np.float64)
        self._order = blueprint.order()
        self.length = len(self._order) + -len(self._order) % REGISTER  # of a packed vector

    def packed(self, row: NDArray[Any]) -> NDArray[Any]:
        """One replica's row as the library reads it: in its order and precision, aligned and padded."""
        (vector,) = _aligned_zeros(1, self.length, self.dtype)
        vector[: len(self._order)] = self.converted(row[self._order])
        return vector

    def unpacked(self, vector: NDArray[Any]) -> NDArray[Any]:
        row = np.empty(len(self._order), self.dtype)
        row[self._order] = vector[: len(row)]
        return row

    def evaluate(self, weights: NDArray[Any], x: NDArray[Any]) -> NDArray[Any]:
        """With packed weights, from (points, window, dim) to (points, outputs)."""
        shape = self.shape
        if x.shape[1:] != (shape.window, shape.dim):
            raise InputError(f"the input must have shape (batch, {shape.window}, {shape.dim}); got {x.shape}")
        problem = self.problem(weights, weights, EVALUATION_BATCH)  # no gradient is written
        outputs = np.empty((len(x), shape.outputs), self.dtype)
        block = max(EVALUATED_AT_ONCE // (shape.window * shape.dim), EVALUATION_BATCH)
        for first in range(0, len(x), block):
            inputs = self.converted(x[first : first + block])
            done = 0
            while done < len(inputs):
                done = self.call("evaluate", problem, inputs, outputs[first:], len(inputs), done)
        return outputs

    def converted(self, array: NDArray[Any]) -> NDArray[Any]:
        with np.errstate(over="ignore"):  # the infinity shows in the outputs
            return np.ascontiguousarray(array, self.dtype)

    def problem(self, weights: NDArray[Any], gradient: NDArray[Any], batch: int) -> Problem:
        """Both vectors are packed, and the caller keeps them alive."""
        shape = self.shape
        addresses = [_address(vector, self.dtype, (self.length,)) for vector in (weights, gradient)]
        return Problem(self._description.ctypes.data, *addresses, shape.window, shape.dim, shape.outputs, batch)

    def call(self, name: str, *arguments: ctypes.Structure | NDArray[Any] | int) -> int:
        """One turn of a loop in drivers.hpp."""
        function = getattr(self._library, name)
        function.restype = ctypes.c_int64
        done = function(*map(_c_argument, arguments))
        if done == OUT_OF_MEMORY:
            raise MemoryError
        return done


class FusedLearner:
    """One replica in training: its examples, its weights and Adam's state."""

    def __init__(
        self, network: FusedNetwork, loss: Loss, x: NDArray[Any], y: NDArray[Any], start: NDArray[Any]
    ) -> None:
        """`start` is the row of its first weights."""
        shape = network.shape
        assert x.shape[1:] == (shape.window, shape.dim)
        assert y.shape == (len(x), shape.outputs)
        self.network = network
        self.loss = loss
        self.inputs = network.converted(x)
        self.labels = network.converted(y)
        self.state = _aligned_zeros(4, network.length, np.float32)
        self.position, self.gradient, self.mean, self.square = self.state
        self.position[:] = network.packed(start)

    def mean_loss(self, numbers: NDArray[np.int64]) -> np.float32:
        outputs = self.network.evaluate(self.position, self.inputs[numbers])
        with np.errstate(all="ignore"):
            return self.loss.of(outputs, self.labels[numbers], np).mean()

    def take_steps(self, chosen: NDArray[np.int64], rates: Floats32, advance: Callable[[int], None]) -> None:
        """One for each row of `chosen`, which is (step, batch). `advance` is told of the steps as they are done."""
        batch = chosen.shape[1]
        problem = self.network.problem(self.position, self.gradient, batch)
        batches = self.batches(chosen, rates)
        done = 0
        while done < chosen.size:
            before = done
            done = self.network.call("train", problem, batches, self.state, self.network.length, done)
            advance(done // batch - before // batch)

    def batches(self, chosen: NDArray[np.int64], rates: Floats32, factors: Floats32 | None = None) -> Batches:
        """The caller keeps the arrays alive."""
        assert 0 <= chosen.min() <= chosen.max() < len(self.inputs)
        return Batches(
            inputs=self.inputs.ctypes.data,
            labels=self.labels.ctypes.data,
            chosen=_address(chosen, np.int64, chosen.shape),
            factors=None if factors is None else _address(factors, np.float32, chosen.shape),
            rates=_address(rates, np.float32, (len(chosen), 6)),
            steps=len(chosen),
            loss=LOSSES.index(self.loss.name),
        )


def _aligned_zeros(rows: int, length: int, dtype: type) -> NDArray[Any]:
    memory: NDArray[Any] = np.zeros(rows * length + REGISTER, dtype)
    skipped = -(memory.ctypes.data // memory.itemsize) % REGISTER
    return memory[skipped : skipped + rows * length].reshape(rows, length)


def _address(array: NDArray[Any], dtype: type, shape: tuple[int, ...]) -> int:
    assert (array.dtype, array.shape) == (dtype, shape)
    assert array.flags.c_contiguous
    return array.ctypes.data


def _c_argument(value: ctypes.Structure | NDArray[Any] | int) -> Any:
    if isinstance(value, ctypes.Structure):
        return ctypes.byref(value)
    if isinstance(value, np.ndarray):
        assert value.flags.c_contiguous
        return ctypes.c_void_p(value.ctypes.data)
    return ctypes.c_int64(value)
