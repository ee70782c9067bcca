"""The transformer of Definition 4 in "Reality Only Happens Once"."""

from collections.abc import Callable

from torch import Tensor

from markovgen.learning.stacks import Weights
from markovgen.transformer import layers
from markovgen.transformer.architecture import Architecture
from markovgen.transformer.layers import Pullback


def forward(architecture: Architecture, weights: Weights, x: Tensor) -> Tensor:
    """A stack of replicas: from (replica, batch, window, dim) to (replica, batch, outputs)."""
    return _apply(architecture, weights, x, lambda pullback: None)


def forward_and_back(
    architecture: Architecture, weights: Weights, x: Tensor
) -> tuple[Tensor, Callable[[Tensor, Weights], None]]:
    """`forward`, and a function that turns the outputs' gradient into the weights', written in place.

    With one token it leaves the gradients of queries and keys, which are zero, untouched.
    """
    pullbacks: list[Pullback] = []

    def back(g: Tensor, gradients: Weights) -> None:
        g = g.mT.contiguous()
        while pullbacks:
            g = pullbacks.pop()(g, gradients)

    return _apply(architecture, weights, x, pullbacks.append), back


def _apply(architecture: Architecture, weights: Weights, x: Tensor, record: Callable[[Pullback], None]) -> Tensor:
    def output(layer: tuple[Tensor, Pullback]) -> Tensor:
        values, pullback = layer
        record(pullback)
        return values

    replicas, batch, tokens, dim = x.shape
    u = x.permute(0, 3, 2, 1).contiguous().view(replicas, dim, tokens * batch)
    for index, block in enumerate(architecture.blocks):
        prefix = f"block{index}_"
        u = output(layers.attention(u, weights, prefix, tokens))
        u = output(layers.layer_norm(u, weights, prefix + "gamma1", prefix + "beta1", block.w1))
        u = output(layers.perceptron(u, weights, prefix, architecture.activation))
        u = output(layers.layer_norm(u, weights, prefix + "gamma2", prefix + "beta2", block.w2))
    return output(layers.readout(u, weights, tokens)).mT
