"""One trained transformer's loss, as steps that act on any kind of enclosure.

Between nonlinear steps the features are held as an affine map of some earlier ones, and the maps are multiplied out
once. An error then grows by |AB|, not by |A||B|.
"""

import functools
import math
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import numpy as np

from markovgen.certificates.enclosure.affine import Affine
from markovgen.certificates.enclosure.arrays import Enclosed, Namespace
from markovgen.learning.task import Task
from markovgen.transformer.architecture import Block
from markovgen.transformer.family import Transformer
from simulators.arrays import Floats

AnyEnclosed = TypeVar("AnyEnclosed", bound=Enclosed)
ExactWeights = Mapping[str, Floats]


class UnrolledNetwork:
    def __init__(self, task: Task[Transformer], weights: ExactWeights) -> None:
        architecture = task.architecture
        self.task = task
        self.tokens = architecture.window
        self.inputs = task.span * architecture.dim
        self._steps: list[Callable[[Any], Any]] = []
        self._features = Affine.exact(np.eye(architecture.dim))
        # For one box: the number of products of two models, of elementary functions, and of matrix entries.
        self.products = self.inputs
        self.functions = self.inputs
        self.entries = 0
        self.widest = self.inputs
        for index, block in enumerate(architecture.blocks):
            own = {name: weights[f"block{index}_{name}"] for name in block.shapes()}
            self._attention(block, own)
            self._layer_norm(own["gamma1"], own["beta1"], block.w1)
            self._perceptron(own, architecture.activation)
            self._layer_norm(own["gamma2"], own["beta2"], block.w2)
        readouts = []
        for token, matrix in enumerate(np.split(weights["readout"], self.tokens, axis=1)):
            bias = weights["readout_bias"] if token == 0 else 0.0
            readouts.append(Affine.exact(matrix, bias) @ self._features)
        self._readout = functools.reduce(Affine.beside, readouts)

    def loss(self, x: AnyEnclosed) -> AnyEnclosed:
        """g, from the inputs as one flat array."""
        x = x.reshape(self.task.span, -1)
        z = x[: self.tokens]
        for step in self._steps:
            z = step(z)
        return self.task.losses(z.reshape(-1).map(self._readout), x, Namespace)

    def _count(self, products: int, functions: int, *maps: Affine) -> None:
        self.products += self.tokens * products
        self.functions += self.tokens * functions
        self.entries += self.tokens * sum(affine.middle.size for affine in maps)
        sides = [max(affine.middle.shape) for affine in maps]
        self.widest = max(self.widest, self.tokens * max(functions, *sides))

    def _attention(self, block: Block, weights: ExactWeights) -> None:
        u = self._features
        tokens = self.tokens
        heads = range(block.heads)
        query, key, value, mix = (weights[name] for name in ("query", "key", "value", "mix"))
        if tokens == 1:
            mixed = Affine.exact(np.concatenate(mix, axis=1)) @ Affine.exact(np.concatenate(value))
            self._features = u + mixed @ u
            return
        scale = Affine.rounded(np.eye(block.d_key) / math.sqrt(block.d_key))
        asking = [scale @ Affine.exact(query[h]) for h in heads]
        answering = [Affine.exact(key[h]) for h in heads]
        offered = [Affine.exact(value[h]) for h in heads]
        mixed_heads = [Affine.exact(mix[h]) for h in heads]
        identity = [Affine.exact(np.eye(block.d_in))] * block.heads
        if block.d_in < block.d_key:  # a narrow input needs fewer products than its projections would
            asking = [Affine.exact(key[h].T) @ asking[h] for h in heads]
            answering = identity
        if block.d_in < block.d_value:
            mixed_heads = [mixed_heads[h] @ offered[h] for h in heads]
            offered = identity
        maps = [functools.reduce(Affine.over, parts) @ u for parts in (asking, answering, offered)]

        def step(z: AnyEnclosed) -> AnyEnclosed:
            queries, keys, values = (z.map(affine).reshape(tokens, block.heads, -1) for affine in maps)
            shares = queries[:, :, None].dot(keys.transpose(1, 0, 2)).softmax()  # (asking, head, answering)
            return z.join(shares[:, :, None].dot(values.transpose(1, 2, 0)).reshape(tokens, -1))

        self._steps.append(step)
        self._features = functools.reduce(Affine.beside, mixed_heads, u)
        widths = len(maps[0].middle) + len(maps[2].middle) + block.heads
        self._count(tokens * widths, (tokens + 1) * block.heads, *maps)

    def _layer_norm(self, gamma: Floats, beta: Floats, weight: float) -> None:
        width = len(beta)
        outer = Affine.exact(gamma * np.eye(width), beta)
        if not weight:
            self._features = outer @ self._features
            return
        minus_mean = Affine.rounded(np.full((1, width), -weight / width)) @ self._features
        centred = self._features + minus_mean
        self._steps.append(lambda z: z.map(centred).normalise(weight))
        self._features = outer
        self._count(2 * width, 1, centred)

    def _perceptron(self, weights: ExactWeights, activation: str) -> None:
        hidden = Affine.exact(weights["hidden"], weights["hidden_bias"]) @ self._features
        self._steps.append(lambda z: z.join(z.map(hidden).activate(activation)))
        self._features = (Affine.exact(weights["skip"]) @ self._features).beside(Affine.exact(weights["output"]))
        self._count(0, len(hidden.middle), hidden)
