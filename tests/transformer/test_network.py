import math

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special

from markovgen.learning.losses import LOSSES
from markovgen.learning.settings import ACTIVATIONS
from markovgen.learning.targets import TARGETS
from markovgen.transformer.architecture import Block
from markovgen.transformer.family import Transformer
from markovgen.transformer.network import forward, forward_and_back
from simulators.errors import InputError

PLAIN_ACTIVATIONS = {
    "gelu": lambda u: u * special.ndtr(u),
    "softplus": lambda u: np.logaddexp(0, u),
    "tanh": np.tanh,
    "swish": lambda u: u * special.expit(u),
    "sigmoid": special.expit,
}


def plain_norm(u, gamma, beta, w):
    mean = w / len(u) * sum(u)
    return gamma * (u - mean) / math.sqrt(1 + w / len(u) * sum((u - mean) ** 2)) + beta


def plain_transformer(architecture, weights, tokens):
    """Definitions 2 to 4, one token and one head at a time."""
    sigma = PLAIN_ACTIVATIONS[architecture.activation]
    for index, block in enumerate(architecture.blocks):
        own, new = {name: weights[f"block{index}_{name}"] for name in block.shapes()}, []
        for x in tokens:
            heads = 0
            for q, k, v, w in zip(own["query"], own["key"], own["value"], own["mix"], strict=True):
                shares = special.softmax([(q @ x) @ (k @ other) / math.sqrt(block.d_key) for other in tokens])
                heads += w @ sum(share * (v @ other) for share, other in zip(shares, tokens, strict=True))
            u = plain_norm(x + heads, own["gamma1"], own["beta1"], block.w1)
            u = own["skip"] @ u + own["output"] @ sigma(own["hidden"] @ u + own["hidden_bias"])
            new.append(plain_norm(u, own["gamma2"], own["beta2"], block.w2))
        tokens = new
    return weights["readout"] @ np.concatenate(tokens) + weights["readout_bias"]


@st.composite
def stacks(draw):
    size, weight = st.integers(1, 4), st.sampled_from([0.0, 0.3, 1.0])
    blocks, d_in = [], draw(size)
    for _ in range(draw(st.integers(1, 3))):
        blocks.append(Block(d_in, *(draw(size) for _ in range(5)), draw(weight), draw(weight)))
        d_in = blocks[-1].d_out
    architecture = Transformer(draw(size), draw(size), draw(st.sampled_from(ACTIVATIONS)), tuple(blocks))
    rng, replicas = np.random.default_rng(draw(st.integers(0, 99))), draw(size)
    weights = {name: rng.normal(size=(replicas, *shape)) for name, shape in architecture.shapes().items()}
    return architecture, weights, rng.random((replicas, draw(size), architecture.window, architecture.dim))


@settings(max_examples=40)
@given(stacks())
def test_the_stack_is_the_definitions_read_literally(stack):
    architecture, weights, x = stack
    outputs = forward(architecture, {name: torch.tensor(w) for name, w in weights.items()}, torch.tensor(x))
    for replica, windows in enumerate(x):
        own = {name: w[replica] for name, w in weights.items()}
        expected = [plain_transformer(architecture, own, list(window)) for window in windows]
        np.testing.assert_allclose(outputs[replica], expected, rtol=1e-9, atol=1e-9)
        assert torch.allclose(architecture.trainer().module(own)(torch.tensor(windows)), outputs[replica])


@settings(max_examples=40)
@given(stacks())
def test_the_pullbacks_agree_with_autograd(stack):
    architecture, arrays, x = stack
    weights = {name: torch.tensor(w, requires_grad=True) for name, w in arrays.items()}
    outputs = forward(architecture, weights, torch.tensor(x))
    direction = outputs.detach().cos()
    expected = torch.autograd.grad(outputs, list(weights.values()), direction, materialize_grads=True)
    with torch.no_grad():
        pulled = {name: torch.zeros_like(w) for name, w in weights.items()}
        forward_and_back(architecture, weights, torch.tensor(x))[1](direction, pulled)
    torch.testing.assert_close(pulled, dict(zip(weights, expected, strict=True)), rtol=1e-7, atol=1e-7)


def test_the_module_takes_any_float_and_refuses_another_shape():
    architecture = Transformer(2, 1, "gelu", (Block(1, 1, 2, 2, 3, 4, 0.0, 1.0),))
    model = architecture.trainer().module({name: np.ones(shape) for name, shape in architecture.shapes().items()})
    assert model(torch.rand(5, 2, 1)).shape == (5, 1)
    with pytest.raises(InputError, match=r"\(batch, 2, 1\)"):
        model(torch.rand(5, 1))


def derivatives(function, x, orders, axes=(...,)):
    values = [function(x)]
    for order in range(orders):
        top = values[-1] + 0 * x.sin().sum()  # so that a constant still has a gradient
        values.append(torch.autograd.grad(top.sum(), x, create_graph=True)[0][axes[order % len(axes)]])
    return [value.detach() for value in values]


@pytest.mark.parametrize("name", LOSSES)
@pytest.mark.parametrize("radius", [0.1, 3.0])
def test_a_loss_states_its_derivatives_truly(name, radius):
    loss, r = LOSSES[name], torch.linspace(-radius, radius, 601, dtype=torch.float64, requires_grad=True)
    by_autograd = derivatives(lambda r: loss.function(r, torch), r, 5)
    np.testing.assert_allclose(loss.derivative(r.detach().numpy(), np), by_autograd[1], atol=1e-14)
    for order, values in enumerate(by_autograd):
        assert values.abs().max() <= loss.derivative_bound(order, radius) * (1 + 1e-12)


@pytest.mark.parametrize("name", TARGETS)
def test_a_target_states_its_derivatives_truly_and_tightly(name):
    target = TARGETS[name]
    x = torch.tensor(np.random.default_rng(0).random((4000, 2, 1)), requires_grad=True)
    assert target.function(x, torch).shape == (4000, target.outputs(1))
    np.testing.assert_allclose(target.function(x.detach().numpy(), np), target.function(x, torch).detach(), atol=1e-15)
    for order, values in enumerate(derivatives(lambda x: target.function(x, torch), x, 4, [(slice(None), 1, 0)])):
        bound = target.derivative_bound(order, 2)
        assert 0.95 * bound <= values.abs().max() <= bound * (1 + 1e-12)
