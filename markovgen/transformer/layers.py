"""The layers of Definitions 2 and 3 in "Reality Only Happens Once", for many replicas at once.

Every weight has a leading replica axis. Activations are (replica, feature, token·batch), so that each layer is a
batched matrix product whose long axis is contiguous.

Each layer returns its output and its pullback. The outputs are ordinary torch, which autograd can differentiate to
any order. Training calls the pullbacks instead, because at these sizes autograd's bookkeeping costs as much as the
arithmetic.
"""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor, baddbmm, bmm
from torch.nn import functional

from markovgen.learning.stacks import Weights

Pullback = Callable[[Tensor, Weights], Tensor]
"""Takes the output's gradient, writes the weights' gradients into the given tensors, and returns the input's."""

aten = torch.ops.aten
SOFTPLUS_CUT = 40  # torch's default, 20, shows in float64
# The axes inside attention, after the replica's and the head's and before the batch's.
FEATURE = 2
ASKING = 3
ANSWERING = 4


class Activation(NamedTuple):
    function: Callable[[Tensor], Tensor]
    pullback: Callable[[Tensor, Tensor, Tensor], Tensor]  # from the output's gradient, the input and the output


ACTIVATIONS = {
    "gelu": Activation(functional.gelu, lambda g, u, _: aten.gelu_backward.default(g, u)),
    "softplus": Activation(
        lambda u: functional.softplus(u, threshold=SOFTPLUS_CUT),
        lambda g, u, _: aten.softplus_backward.default(g, u, 1, SOFTPLUS_CUT),
    ),
    "tanh": Activation(torch.tanh, lambda g, _, y: aten.tanh_backward.default(g, y)),
    "swish": Activation(functional.silu, lambda g, u, _: aten.silu_backward.default(g, u)),
    "sigmoid": Activation(torch.sigmoid, lambda g, _, y: aten.sigmoid_backward.default(g, y)),
}


def attention(u: Tensor, weights: Weights, prefix: str, tokens: int) -> tuple[Tensor, Pullback]:
    """u + MH(u)."""
    if tokens == 1:
        return _attention_of_one_token(u, weights, prefix)
    replicas, heads, _, d_value = weights[prefix + "mix"].shape
    columns = u.shape[2]
    mix = _joined_mix(weights, prefix)
    matrices = {name: weights[prefix + name].flatten(1, 2) for name in ("query", "key", "value")}

    def by_asking_token(rows: Tensor) -> Tensor:
        return rows.view(replicas, heads, -1, tokens, 1, columns // tokens)

    def by_answering_token(rows: Tensor) -> Tensor:
        return by_asking_token(rows).transpose(ASKING, ANSWERING)

    queries = by_asking_token(bmm(matrices["query"], u))
    keys = by_answering_token(bmm(matrices["key"], u))
    values = by_answering_token(bmm(matrices["value"], u))
    scale = queries.shape[FEATURE] ** -0.5
    shares = torch.softmax(_contract(queries, keys, FEATURE) * scale, dim=ANSWERING)
    attended = _contract(shares, values, ANSWERING).reshape(replicas, heads * d_value, columns)

    def pull(g: Tensor, gradients: Weights) -> Tensor:
        _store_mix_gradient(bmm(g, attended.mT), gradients, prefix)
        g_attended = by_asking_token(bmm(mix.mT, g))
        g_scores = _contract(g_attended, values, FEATURE).mul_(shares)
        g_scores.addcmul_(shares, g_scores.sum(ANSWERING, keepdim=True), value=-1).mul_(scale)
        g_u = g.clone()

        def pull_projection(name: str, g_projected: Tensor) -> None:
            g_rows = g_projected.reshape(replicas, -1, columns)
            bmm(g_rows, u.mT, out=gradients[prefix + name].flatten(1, 2))
            g_u.baddbmm_(matrices[name].mT, g_rows)

        pull_projection("query", _contract(g_scores, keys, ANSWERING))
        pull_projection("key", _contract(g_scores, queries, ASKING))
        pull_projection("value", _contract(shares, g_attended, ASKING))
        return g_u

    return baddbmm(u, mix, attended), pull


def _attention_of_one_token(u: Tensor, weights: Weights, prefix: str) -> tuple[Tensor, Pullback]:
    """The softmax is 1, so the heads add up to one matrix, and queries and keys play no part."""
    mix = _joined_mix(weights, prefix)
    value = weights[prefix + "value"].flatten(1, 2)
    matrix = bmm(mix, value)

    def pull(g: Tensor, gradients: Weights) -> Tensor:
        g_matrix = bmm(g, u.mT)
        _store_mix_gradient(bmm(g_matrix, value.mT), gradients, prefix)
        bmm(mix.mT, g_matrix, out=gradients[prefix + "value"].flatten(1, 2))
        return baddbmm(g, matrix.mT, g)

    return baddbmm(u, matrix, u), pull


def _joined_mix(weights: Weights, prefix: str) -> Tensor:
    """The heads' matrices side by side, as (replica, d_in, heads·d_value)."""
    return weights[prefix + "mix"].transpose(1, 2).flatten(2)


def _store_mix_gradient(g_joined: Tensor, gradients: Weights, prefix: str) -> None:
    stored = gradients[prefix + "mix"]
    replicas, heads, d_in, d_value = stored.shape
    stored.copy_(g_joined.view(replicas, d_in, heads, d_value).transpose(1, 2))


def _contract(a: Tensor, b: Tensor, axis: int) -> Tensor:
    """(a * b).sum(axis, keepdim=True), without the broadcast product, which would not fit in the cache."""
    pairs = zip(a.split(1, axis), b.split(1, axis), strict=True)
    total = torch.mul(*next(pairs))
    for left, right in pairs:
        total.addcmul_(left, right)
    return total


def layer_norm(u: Tensor, weights: Weights, gamma: str, beta: str, w: float) -> tuple[Tensor, Pullback]:
    """γ (u − m) / sqrt(1 + q) + β, with m = (w/F) Σ u_i and q = (w/F) Σ (u_i − m)²."""
    share = w / u.shape[1]
    scale = weights[gamma].unsqueeze(2)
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
    hidden = weights[prefix + "hidden"]
    skip = weights[prefix + "skip"]
    output = weights[prefix + "output"]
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
