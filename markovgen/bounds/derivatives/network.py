"""The perceptron (Definition 6), the block (Definition 3) and the transformer (Definition 4)."""

import math

import numpy as np

from markovgen.bounds.derivatives.caps import BlockCaps, PerceptronCaps, TransformerCaps
from markovgen.bounds.derivatives.jets import ALL, EACH, L1, L2, Jet
from markovgen.bounds.derivatives.layernorm import layer_norm
from markovgen.bounds.derivatives.series import Logs, log
from markovgen.bounds.derivatives.softmax import attention
from markovgen.bounds.derivatives.suprema import activation_suprema


def perceptron(x: Jet, caps: PerceptronCaps) -> Jet:
    """B1·x + B2·σ(Ax + a). Unlike the paper's Lemma 12, order n takes only σ⁽ⁿ⁾ when x is the input."""
    inner = x.logs[L1] + log(caps.c_a)
    reach = float(np.logaddexp(inner[EACH, 0], min(log(caps.c_bias), 1e4)))  # finite, as in jets.identity
    outer = activation_suprema(caps.activation, x.algebra.order, reach)
    hidden = x.algebra.compose(outer, inner[EACH], inner)
    hidden[:, 0] = outer[0] + x.copies
    out = np.logaddexp(x.logs[L1] + log(caps.c_b1), hidden + math.log(caps.d_ff) + log(caps.c_b2))
    return x.entrywise(out, caps.d_out)


def block(x: Jet, caps: BlockCaps, *, first: bool) -> Jet:
    """The first norm acts on x + MH(x); the paper's Theorems 5 and 6 give it the range of MH(x) alone."""
    context = attention(x, caps.attention)
    normed = layer_norm(x.plus(context), caps.norm1, context.logs[L2, EACH] if first else None)
    return layer_norm(perceptron(normed, caps.perceptron), caps.norm2)


def transformer(x: Jet, caps: TransformerCaps) -> Logs:
    """The series of one output coordinate."""
    for i, each in enumerate(caps.blocks):
        x = block(x, each, first=i == 0)
    out = x.logs[L1, ALL] + log(caps.c_readout)
    out[0] = np.logaddexp(out[0], log(caps.c_readout_bias))
    return out
