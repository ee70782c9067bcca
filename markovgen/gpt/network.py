"""The decoder in torch, for many replicas at once. Activations are (replica, batch, token, feature)."""

from torch import Tensor
from torch.nn import functional

from markovgen.gpt.shape import DecoderShape
from markovgen.learning.stacks import Weights


def forward(shape: DecoderShape, weights: Weights, x: Tensor) -> Tensor:
    """From (replica, batch, window, dim) to (replica, batch, outputs)."""
    u = _linear(x, weights["embedding"]) + weights["positions"][:, None]
    for index, heads in enumerate(shape.heads):
        prefix = f"block{index}_"
        normed = _norm(u, weights, prefix + "norm1")
        if index == shape.depth - 1:  # only the last token is read out
            u = u[:, :, -1:]
        u = u + _attention(normed, weights, prefix, heads, asking=u.shape[2])
        u = u + _perceptron(_norm(u, weights, prefix + "norm2"), weights, prefix)
    outputs = _linear(_norm(u, weights, "final"), weights["readout"]) + _each_token(weights["readout_bias"])
    return outputs[:, :, 0]


def _attention(u: Tensor, weights: Weights, prefix: str, heads: int, asking: int) -> Tensor:
    """What the last `asking` tokens gather. They are all tokens, or the last alone, which needs no mask."""
    replicas, batch, _, width = u.shape

    def project(tokens: Tensor, name: str) -> Tensor:
        projected = _linear(tokens, weights[prefix + name])
        return projected.view(replicas * batch, tokens.shape[2], heads, width // heads).transpose(1, 2)

    attended = functional.scaled_dot_product_attention(
        project(u[:, :, -asking:], "query"), project(u, "key"), project(u, "value"), is_causal=asking > 1
    )
    return _linear(attended.transpose(1, 2).reshape(replicas, batch, asking, width), weights[prefix + "mix"])


def _perceptron(u: Tensor, weights: Weights, prefix: str) -> Tensor:
    wide = _linear(u, weights[prefix + "hidden"]) + _each_token(weights[prefix + "hidden_bias"])
    return _linear(functional.gelu(wide), weights[prefix + "output"]) + _each_token(weights[prefix + "output_bias"])


def _norm(u: Tensor, weights: Weights, name: str) -> Tensor:
    normed = functional.layer_norm(u, u.shape[-1:])
    return normed * _each_token(weights[name + "_scale"]) + _each_token(weights[name + "_shift"])


def _linear(u: Tensor, matrix: Tensor) -> Tensor:
    return (u.flatten(1, 2) @ matrix.mT).unflatten(1, u.shape[1:3])


def _each_token(vector: Tensor) -> Tensor:
    return vector[:, None, None]
