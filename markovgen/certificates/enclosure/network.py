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

Kind = TypeVar("Kind", bound=Enclosed)
Weights = Mapping[str, Floats]


class Network:
    def __init__(self, task: Task[Transformer], weights: Weights) -> None:
        architecture = task.architecture
        self.task, self.tokens, self.inputs = task, architecture.window, task.span * architecture.dim
        self._steps: list[Callable[[Any], Any]] = []
        self._features = Affine.exact(np.eye(architecture.dim))
        # For one cell: the number of products of two models, of elementary functions, and of matrix entries.
        self.products, self.functions, self.entries = self.inputs, self.inputs, 0
        self.widest = self.inputs
        for index, block in enumerate(architecture.blocks):
            own = {name: weights[f"block{index}_{name}"] for name in block.shapes()}
            self._attention(block, own)
            self._layer_norm(own["gamma1"], own["beta1"], block.w1)
            self._perceptron(own, architecture.activation)
            self._layer_norm(own["gamma2"], own["beta2"], block.w2)
        parts = np.split(weights["readout"], self.tokens, axis=1)
        readouts = (
            Affine.exact(m, 0.0 if i else weights["readout_bias"]) @ self._features for i, m in enumerate(parts)
        )
        self._readout = functools.reduce(Affine.beside, readouts)

    def loss(self, x: Kind) -> Kind:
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
        self.widest = max(self.widest, self.tokens * max(functions, *(max(affine.middle.shape) for affine in maps)))

    def _attention(self, block: Block, weights: Weights) -> None:
        u, tokens, heads = self._features, self.tokens, range(block.heads)
        query, key, value, mix = (weights[name] for name in ("query", "key", "value", "mix"))
        if tokens == 1:
            mixed = Affine.exact(np.concatenate(mix, axis=1)) @ Affine.exact(np.concatenate(value))
            self._features = u + mixed @ u
            return
        scale = Affine.rounded(np.eye(block.d_key) / math.sqrt(block.d_key))
        asking = [scale @ Affine.exact(query[h]) for h in heads]
        answering, offered, mixed_heads = ([Affine.exact(matrix[h]) for h in heads] for matrix in (key, value, mix))
        identity = [Affine.exact(np.eye(block.d_in))] * block.heads
        if block.d_in < block.d_key:  # a narrow input needs fewer products than its projections would
            asking, answering = [Affine.exact(key[h].T) @ asking[h] for h in heads], identity
        if block.d_in < block.d_value:
            mixed_heads, offered = [mixed_heads[h] @ offered[h] for h in heads], identity
        maps = [functools.reduce(Affine.over, parts) @ u for parts in (asking, answering, offered)]

        def step(z: Kind) -> Kind:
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

    def _perceptron(self, weights: Weights, activation: str) -> None:
        hidden = Affine.exact(weights["hidden"], weights["hidden_bias"]) @ self._features
        self._steps.append(lambda z: z.join(z.map(hidden).activate(activation)))
        self._features = (Affine.exact(weights["skip"]) @ self._features).beside(Affine.exact(weights["output"]))
        self._count(0, len(hidden.middle), hidden)
