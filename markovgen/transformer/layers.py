"""The layers of Definitions 2 and 3 in "Reality Only Happens Once", for many replicas at once.

Every weight has a leading replica axis. Activations are (replica, feature, token·batch), so that each layer is a
batched matrix product whose long axis is contiguous.

Each layer returns its output and its pullback. The outputs are ordinary torch, which autograd can differentiate to
any order. Training calls the pullbacks instead, because at these sizes autograd's bookkeeping costs as much as the
arithmetic.
"""

from collections.abc import Callable

import torch
from torch import Tensor, baddbmm, bmm
from torch.nn import functional

from markovgen.learning.stacks import Weights

Pullback = Callable[[Tensor, Weights], Tensor]
"""Takes the output's gradient, writes the weights' gradients into the given tensors, and returns the input's."""

aten = torch.ops.aten
SOFTPLUS_CUT = 40  # torch's default, 20, shows in float64
# Each activation, and its pullback from (gradient, input, output).
ACTIVATIONS: dict[str, tuple[Callable[[Tensor], Tensor], Callable[[Tensor, Tensor, Tensor], Tensor]]] = {
    "gelu": (functional.gelu, lambda g, u, _: aten.gelu_backward.default(g, u)),
    "softplus": (
        lambda u: functional.softplus(u, threshold=SOFTPLUS_CUT),
        lambda g, u, _: aten.softplus_backward.default(g, u, 1, SOFTPLUS_CUT),
    ),
    "tanh": (torch.tanh, lambda g, _, y: aten.tanh_backward.default(g, y)),
    "swish": (functional.silu, lambda g, u, _: aten.silu_backward.default(g, u)),
    "sigmoid": (torch.sigmoid, lambda g, _, y: aten.sigmoid_backward.default(g, y)),
}


def attention(u: Tensor, weights: Weights, prefix: str, tokens: int) -> tuple[Tensor, Pullback]:
    """u + MH(u)."""
    replicas, heads, d_in, d_value = weights[prefix + "mix"].shape
    mix = weights[prefix + "mix"].transpose(1, 2).flatten(2)

    def store_mix(gradient: Tensor, gradients: Weights) -> None:
        gradients[prefix + "mix"].copy_(gradient.view(replicas, d_in, heads, d_value).transpose(1, 2))

    if tokens == 1:  # the softmax is 1, so the heads add up to one matrix, and queries and keys play no part
        value = weights[prefix + "value"].flatten(1, 2)
        matrix = bmm(mix, value)

        def pull_linear(g: Tensor, gradients: Weights) -> Tensor:
            g_matrix = bmm(g, u.mT)
            store_mix(bmm(g_matrix, value.mT), gradients)
            bmm(mix.mT, g_matrix, out=gradients[prefix + "value"].flatten(1, 2))
            return baddbmm(g, matrix.mT, g)

        return baddbmm(u, matrix, u), pull_linear

    # The axes are (replica, head, feature, asking token, answering token, batch).
    matrices = {name: weights[prefix + name].flatten(1, 2) for name in ("query", "key", "value")}
    asking, answering = (replicas, heads, -1, tokens, 1, u.shape[2] // tokens), (0, 1, 2, 4, 3, 5)
    queries = bmm(matrices["query"], u).view(asking)
    keys, values = (bmm(matrices[name], u).view(asking).permute(answering) for name in ("key", "value"))
    scale = queries.shape[2] ** -0.5
    shares = torch.softmax(_contract(queries, keys, 2) * scale, dim=4)
    attended = _contract(shares, values, 4).reshape(replicas, heads * d_value, -1)

    def pull(g: Tensor, gradients: Weights) -> Tensor:
        store_mix(bmm(g, attended.mT), gradients)
        g_attended = bmm(mix.mT, g).view(asking)
        g_scores = _contract(g_attended, values, 2).mul_(shares)
        g_scores.addcmul_(shares, g_scores.sum(4, keepdim=True), value=-1).mul_(scale)
        g = g.clone()
        for name, factors in (
            ("query", (g_scores, keys, 4)),
            ("key", (g_scores, queries, 3)),
            ("value", (shares, g_attended, 3)),
        ):
            g_projected = _contract(*factors).reshape(replicas, -1, u.shape[2])
            bmm(g_projected, u.mT, out=gradients[prefix + name].flatten(1, 2))
            g.baddbmm_(matrices[name].mT, g_projected)
        return g

    return baddbmm(u, mix, attended), pull


def _contract(a: Tensor, b: Tensor, axis: int) -> Tensor:
    """(a * b).sum(axis, keepdim=True), without the broadcast product, which would not fit in the cache."""
    pairs = zip(a.split(1, axis), b.split(1, axis), strict=True)
    total = torch.mul(*next(pairs))
    for left, right in pairs:
        total.addcmul_(left, right)
    return total


def layer_norm(u: Tensor, weights: Weights, gamma: str, beta: str, w: float) -> tuple[Tensor, Pullback]:
    """γ (u − m) / sqrt(1 + q) + β, with m = (w/F) Σ u_i and q = (w/F) Σ (u_i − m)²."""
    share, scale = w / u.shape[1], weights[gamma].unsqueeze(2)
    if w:
        centred = torch.sub(u, u.sum(1, keepdim=True), alpha=share)
        root = (centred * centred).sum(1, keepdim=True).mul_(share).add_(1.0).rsqrt()
        u = centred * root

    def pull(g: Tensor, gradients: Weights) -> Tensor:
        along = (g * u).sum(1, keepdim=True)
        torch.sum(along, 2, out=gradients[gamma])
        torch.sum(g, 2, out=gradients[beta])
        if not w:
            return g * scale
        g = torch.addcmul(g, u, along, value=-share)
        return g.sub_(g.sum(1, keepdim=True), alpha=share).mul_(root * scale)

    # Two steps, since torch vectorises an operation only if at most one operand is broadcast along the last axis.
    return (u * scale).add_(weights[beta].unsqueeze(2)), pull


def perceptron(u: Tensor, weights: Weights, prefix: str, activation: str) -> tuple[Tensor, Pullback]:
    """B1·u + B2·σ(A·u + a)."""
    hidden, skip, output = weights[prefix + "hidden"], weights[prefix + "skip"], weights[prefix + "output"]
    function, pull_function = ACTIVATIONS[activation]
    before = baddbmm(weights[prefix + "hidden_bias"].unsqueeze(2), hidden, u)
    after = function(before)

    def pull(g: Tensor, gradients: Weights) -> Tensor:
        g_before = pull_function(bmm(output.mT, g), before, after)
        inputs = u.mT.contiguous()  # used twice, and a product with a transposed view is several times slower
        bmm(g, after.mT, out=gradients[prefix + "output"])
        bmm(g, inputs, out=gradients[prefix + "skip"])
        bmm(g_before, inputs, out=gradients[prefix + "hidden"])
        torch.sum(g_before, 2, out=gradients[prefix + "hidden_bias"])
        return bmm(skip.mT, g).baddbmm_(hidden.mT, g_before)

    return bmm(skip, u).baddbmm_(output, after), pull


def readout(u: Tensor, weights: Weights, tokens: int) -> tuple[Tensor, Pullback]:
    """The affine map of all tokens, to (replica, output, batch)."""
    replicas, features, _ = u.shape
    # The stored columns run token by token, and the rows of u feature by feature.
    matrix = weights["readout"].unflatten(2, (tokens, features)).mT.flatten(2)
    rows = u.reshape(replicas, features * tokens, u.shape[2] // tokens)

    def pull(g: Tensor, gradients: Weights) -> Tensor:
        g_matrix = bmm(g, rows.mT).unflatten(2, (features, tokens))
        gradients["readout"].unflatten(2, (tokens, features)).copy_(g_matrix.mT)
        torch.sum(g, 2, out=gradients["readout_bias"])
        return bmm(matrix.mT, g).view(u.shape)

    return baddbmm(weights["readout_bias"].unsqueeze(2), matrix, rows), pull
