"""The transformer and gpt in JAX: `jit` over a `scan` of Adam's steps, with `vmap` or `lax.map` over the replicas.

The networks take the savings that a user would: no softmax over one token, and one query in gpt's last block.
"""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from benchmarks.speed.lessons import Lesson, Rival
from markovgen.gpt.family import Gpt
from markovgen.learning.adam import EPSILON, Rates, rates
from markovgen.learning.shape import Stack
from markovgen.transformer.family import Transformer

Weights = dict[str, Array]


def transformer(shape: Transformer, weights: Weights, u: Array) -> Array:
    for index, block in enumerate(shape.blocks):
        own = {name: weights[f"block{index}_{name}"] for name in block.shapes()}
        values = jnp.einsum("btf,hvf->bhtv", u, own["value"])
        if shape.window > 1:
            queries = jnp.einsum("btf,hkf->bhtk", u, own["query"])
            keys = jnp.einsum("btf,hkf->bhtk", u, own["key"])
            values = jax.nn.softmax(queries @ keys.mT * block.d_key**-0.5) @ values
        u = u + jnp.einsum("bhtv,hfv->btf", values, own["mix"])
        u = own["gamma1"] * _normed(u, block.w1, 1.0) + own["beta1"]
        wide = jax.nn.gelu(u @ own["hidden"].T + own["hidden_bias"], approximate=False)
        u = own["gamma2"] * _normed(u @ own["skip"].T + wide @ own["output"].T, block.w2, 1.0) + own["beta2"]
    return u.reshape(len(u), -1) @ weights["readout"].T + weights["readout_bias"]


def gpt(shape: Gpt, weights: Weights, x: Array) -> Array:
    def norm(u: Array, name: str) -> Array:
        return weights[name + "_scale"] * _normed(u, 1.0, 1e-5) + weights[name + "_shift"]

    def by_head(u: Array, name: str, heads: int) -> Array:
        return jnp.einsum("btf,hkf->bhtk", u, weights[name].reshape(heads, -1, shape.width))

    u = x @ weights["embedding"].T + weights["positions"]
    for index, heads in enumerate(shape.heads):
        block = f"block{index}_"
        asking = 1 if index == shape.depth - 1 else shape.window
        normed = norm(u, block + "norm1")
        queries = by_head(normed[:, -asking:], block + "query", heads)
        scores = queries @ by_head(normed, block + "key", heads).mT * queries.shape[-1] ** -0.5
        shares = jax.nn.softmax(jnp.where(np.tri(shape.window, dtype=bool)[-asking:], scores, -jnp.inf))
        attended = shares @ by_head(normed, block + "value", heads)
        mix = weights[block + "mix"].reshape(shape.width, heads, -1)
        u = u[:, -asking:] + jnp.einsum("bhtv,fhv->btf", attended, mix)
        wide = norm(u, block + "norm2") @ weights[block + "hidden"].T + weights[block + "hidden_bias"]
        u = u + jax.nn.gelu(wide, approximate=False) @ weights[block + "output"].T + weights[block + "output_bias"]
    return norm(u[:, -1], "final") @ weights["readout"].T + weights["readout_bias"]


def _normed(u: Array, w: float, floor: float) -> Array:
    if w == 0:
        return u
    centred = u - w * u.mean(-1, keepdims=True)
    return centred * jax.lax.rsqrt(floor + w * (centred * centred).mean(-1, keepdims=True))


def _trainer(lesson: Lesson) -> Callable[[tuple[Weights, Array, Array, Array]], Weights]:
    """Of one replica."""
    network: Any = gpt if isinstance(lesson.shape, Gpt) else transformer
    table = rates(lesson.schedule, range(lesson.schedule.steps), 0.0)

    def risk(weights: Weights, x: Array, y: Array) -> Array:
        return ((network(lesson.shape, weights, x) - y) ** 2).sum(1).mean()

    def train(replica: tuple[Weights, Array, Array, Array]) -> Weights:
        start, inputs, labels, chosen = replica

        def step(state: tuple[Weights, ...], drawn: tuple[Array, Array]) -> tuple[tuple[Weights, ...], None]:
            weights, mean, square = state
            batch, row = drawn
            now = Rates(*row)
            gradient = jax.grad(risk)(weights, inputs[batch], labels[batch])
            mean = jax.tree.map(lambda m, g: m + now.rest1 * (g - m), mean, gradient)
            square = jax.tree.map(lambda s, g: now.beta2 * s + now.rest2 * g * g, square, gradient)
            weights = jax.tree.map(
                lambda w, m, s: w - now.step * m / (jnp.sqrt(s) * now.unbias + EPSILON), weights, mean, square
            )
            return (weights, mean, square), None

        zeros = jax.tree.map(jnp.zeros_like, start)
        (trained, _, _), _ = jax.lax.scan(step, (start, zeros, zeros), (chosen, table))
        return trained

    return train


def rival(lesson: Lesson, over_replicas: str, device: str) -> Rival:
    """`over_replicas` is "vmap" or "lax.map"."""
    one = _trainer(lesson)
    every = jax.jit(jax.vmap(one) if over_replicas == "vmap" else lambda replicas: jax.lax.map(one, replicas))
    arrays = lesson.start, lesson.inputs, lesson.labels, lesson.chosen
    replicas = jax.device_put(arrays, jax.devices(device)[0])

    def train() -> Stack:
        with jax.default_matmul_precision("float32"):  # as ours. On a GPU it would otherwise round the factors
            return jax.device_get(every(replicas))

    return Rival(train, lesson.work)
