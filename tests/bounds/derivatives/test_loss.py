import json
import math

import numpy as np
import pytest
import sympy
import torch

from benchmarks.paper_tables.search import ACTIVATIONS, partial
from markovgen.bounds.derivatives import derivative_bounds
from markovgen.learning.losses import LOSSES
from markovgen.learning.targets import TARGETS
from markovgen.transformer.architecture import Architecture, Block
from markovgen.transformer.classes import class_bounds, class_caps
from simulators.errors import InputError

# One input, and a class whose largest member is T(x) = 3x.
LINEAR = {"activation": "tanh", "d_in": 1, "d_k": 1, "d_ff": 1, "d_out": 1, "depth": 1, "c_all": 0}
LINEAR |= {"w1": 0, "w2": 0, "gamma1": 1, "gamma2": 1, "c_b1": 1, "c_readout": 3}
GROWTH = {
    "polynomial": lambda c, r, k: c * k**r,
    "exponential": lambda c, r, k: c * math.exp(r * k),
    "no-growth": lambda c, r, k: c,
}


@pytest.mark.parametrize("loss", list(GROWTH))
@pytest.mark.parametrize("target", list(GROWTH))
def test_growth_classes_follow_the_chain_rule(loss, target):
    rates = {name: 1.5 for name, kind in (("r_loss", loss), ("r_target", target)) if kind != "no-growth"}
    result = derivative_bounds(
        "loss", 6, **LINEAR, outputs=2, loss=loss, c_loss=2, target=target, c_target=0.5, **rates
    )
    inner = [2 * (3 * (j == 1) + GROWTH[target](0.5, 1.5, j)) for j in range(1, 7)]
    expected = [
        sum(GROWTH[loss](2, 1.5, k) * float(sympy.bell(n, k, inner)) for k in range(1, n + 1)) for n in range(1, 7)
    ]
    assert 10**result.log10 == pytest.approx(expected, rel=1e-9)
    assert result.log10_value == math.inf


def test_the_squared_loss_of_a_line_against_a_parabola_is_exact():
    # g = (3x + x²/2)², and each derivative is largest at x = 1.
    result = derivative_bounds("loss", 5, **LINEAR, loss="squared", target="square")
    assert 10 ** np.r_[result.log10_value, result.log10] == pytest.approx([12.25, 28, 39, 24, 6, 0], rel=1e-9)
    assert 10**result.log10_norms == pytest.approx([28, 39, 39, 39, 39], rel=1e-9)


def test_a_residual_past_float64_keeps_its_logarithm():
    caps = LINEAR | {"gamma1": 1e300, "gamma2": 1e300, "c_readout": 1}
    result = derivative_bounds("loss", 2, **caps, loss="squared", target="square")
    assert result.log10 == pytest.approx(1200 + np.log10([2, 2]), abs=1e-6)
    assert 1200 <= result.log10_value <= 1200.31  # the mean value theorem costs a factor of 2


ARCHITECTURE = Architecture(2, 1, "gelu", (Block(2, 2, 3, 2, 5, 4, 0.0, 1.0), Block(4, 1, 2, 3, 3, 3, 1.0, 0.5)))


def some_weights(architecture=ARCHITECTURE):
    random = np.random.default_rng(0)
    return {name: random.normal(size=shape).astype(np.float32) / 2 for name, shape in architecture.shapes().items()}


def forward(weights, x):
    def norm(u, gamma, beta, w):
        centred = u - w * u.mean(-1, keepdim=True)
        return gamma * centred / (1 + w * centred.square().mean(-1, keepdim=True)).sqrt() + beta

    for i, block in enumerate(ARCHITECTURE.blocks):
        p = {name: torch.tensor(weights[f"block{i}_{name}"]).double() for name in block.shapes()}
        x = x + sum(
            (x @ q.T @ (x @ k.T).mT / math.sqrt(block.d_key)).softmax(-1) @ x @ v.T @ mix.T
            for q, k, v, mix in zip(p["query"], p["key"], p["value"], p["mix"], strict=True)
        )
        x = norm(x, p["gamma1"], p["beta1"], block.w1)
        x = x @ p["skip"].T + ACTIVATIONS["gelu"](x @ p["hidden"].T + p["hidden_bias"]) @ p["output"].T
        x = norm(x, p["gamma2"], p["beta2"], block.w2)
    return x.flatten(-2) @ torch.tensor(weights["readout"]).double().T + torch.tensor(weights["readout_bias"])


@pytest.mark.parametrize("loss", list(LOSSES))
def test_a_network_lies_in_the_class_read_off_its_weights(loss):
    weights = some_weights()
    norms = 10 ** class_bounds(weights, ARCHITECTURE, "sine", loss, 3).log10_norms
    x = torch.tensor(np.random.default_rng(1).random((200, 2, 2)))

    def g(x):
        return LOSSES[loss].function(forward(weights, x) - TARGETS["sine"].function(x, torch), torch).sum(-1)

    assert g(x).max() <= 10 ** class_bounds(weights, ARCHITECTURE, "sine", loss, 1).log10_value
    for s in (1, 2, 3):
        assert 0 < partial(g, x, [torch.eye(4)[0].view(2, 2)] * s).abs().max() <= norms[s - 1]


def test_a_forecasts_target_reads_one_state_and_so_is_steeper():
    # With T = 0, g = f*², whose largest slope along one of the state's two coordinates is above 0.1.
    weights = {name: np.zeros(shape) for name, shape in ARCHITECTURE.shapes().items()}
    x = torch.tensor(np.random.default_rng(1).random((2000, 1, 2)), requires_grad=True)
    slope = torch.autograd.grad(TARGETS["sine"].function(x, torch).square().sum(), x)[0].abs().max()
    fit, forecast = (class_bounds(weights, ARCHITECTURE, "sine", "squared", 1, flag).log10[0] for flag in (False, True))
    assert 10**fit < slope <= 10**forecast


def test_each_cap_is_read_off_its_own_weight():
    weights = {name: np.zeros(shape) for name, shape in ARCHITECTURE.shapes().items()}
    for i, array in enumerate(weights.values(), start=1):
        array.flat[-1] = -i
    caps = json.loads(json.dumps(class_caps(weights, ARCHITECTURE)))
    names = ["c_q", "c_k", "c_v", "c_w", "gamma1", "c_beta1", "c_a", "c_bias", "c_b1", "c_b2", "gamma2", "c_beta2"]
    assert [caps[name] for name in names] == [[i, i + 12] for i in range(1, 13)]
    assert (caps["c_readout"], caps["c_readout_bias"], caps["tokens"], caps["d_in"]) == (25, 26, 2, 2)
    shape = [caps[name] for name in ("heads", "d_k", "d_v", "d_ff", "d_out", "w1", "w2")]
    assert shape == [[2, 1], [3, 2], [2, 3], [5, 3], [4, 3], [0, 1], [1, 0.5]]


def test_stacked_or_diverged_weights_are_refused():
    weights = some_weights()
    with pytest.raises(InputError, match="one replica"):
        class_caps({name: array[None] for name, array in weights.items()}, ARCHITECTURE)
    weights["readout"][0, 0] = np.nan
    with pytest.raises(InputError, match="readout is not finite"):
        class_caps(weights, ARCHITECTURE)
