"""The C++ networks against torch: their gradients against autograd, and their float64 outputs."""

import platform
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.setups import without_fused_code
from markovgen.gpt.family import Gpt
from markovgen.learning.adam import Rates
from markovgen.learning.fused import build, library
from markovgen.learning.fused.library import FusedLearner
from markovgen.learning.losses import ALL_LOSSES
from markovgen.learning.network_loss import TrainedModel
from markovgen.learning.settings import ACTIVATIONS
from markovgen.learning.stacks import join_weights
from markovgen.transformer.architecture import Block
from markovgen.transformer.family import Transformer
from simulators.errors import InputError

# After this step Adam's first mean is the gradient, and nothing has moved.
STANDING_STILL = np.array([Rates(rest1=1, beta2=0, rest2=1, step=0, unbias=1, strength=0)], np.float32)
# Between them they take every route through attention, and every size of tile.
SHAPES = [
    Transformer(1, 3, "softplus", (Block(2, 2, 3, 5, 7, 9, 0.0, 1.0), Block(9, 3, 2, 2, 5, 4, 1.0, 0.4))),
    Transformer(7, 2, "gelu", (Block(1, 2, 8, 8, 32, 3, 0.0, 1.0), Block(3, 2, 4, 5, 6, 11, 1.0, 1.0))),
    Transformer(35, 5, "tanh", (Block(9, 2, 3, 5, 7, 9, 0.4, 1.0), Block(9, 1, 6, 2, 5, 1, 1.0, 0.0))),
    Gpt(1, 2, 3, 6, (2, 3), (5, 9)),
    Gpt(11, 4, 4, 10, (2, 1, 5), (13, 8, 3)),
]


@st.composite
def transformers(draw):
    size = st.integers(1, 9)
    norm_weight = st.sampled_from([0.0, 0.4, 1.0])
    blocks = []
    d_in = draw(st.integers(1, 4))
    for _ in range(draw(st.integers(1, 3))):
        sizes = [draw(size) for _ in range(4)]
        blocks.append(Block(d_in, draw(st.integers(1, 3)), *sizes, draw(norm_weight), draw(norm_weight)))
        d_in = blocks[-1].d_out
    return Transformer(draw(size), draw(st.integers(2, 5)), draw(st.sampled_from(ACTIVATIONS)), tuple(blocks))


@st.composite
def decoders(draw):
    width = draw(st.sampled_from([5, 6, 12]))
    divisors = st.sampled_from([heads for heads in range(1, 7) if width % heads == 0])
    heads, hidden = zip(*draw(st.lists(st.tuples(divisors, st.integers(1, 9)), min_size=1, max_size=3)), strict=True)
    return Gpt(draw(st.integers(1, 13)), draw(st.integers(2, 5)), draw(st.integers(1, 4)), width, heads, hidden)


def random_weights(shape, rng):
    return {name: rng.normal(0, 0.5, sizes).astype(np.float32) for name, sizes in shape.shapes().items()}


def assert_agrees_with_torch(shape, loss, batch):
    rng = np.random.default_rng(batch)
    weights = random_weights(shape, rng)
    x = rng.random((50, shape.window, shape.dim))
    y = np.eye(shape.outputs)[rng.integers(shape.outputs, size=50)]
    chosen = rng.integers(50, size=batch)
    trainer = shape.trainer()
    module = trainer.module(weights)
    outputs = module(torch.tensor(x[chosen]))
    risk = loss.of(outputs, torch.tensor(y[chosen]), torch).mean()
    parts = torch.autograd.grad(risk, list(module.parameters()), materialize_grads=True)
    expected = torch.cat([part.flatten() for part in parts]).detach().numpy()

    network = trainer.fused(training=True)
    learner = FusedLearner(network, loss, x, y, join_weights(shape, weights))
    learner.take_steps(chosen[None], STANDING_STILL, lambda steps: None)
    np.testing.assert_allclose(network.unpacked(learner.mean), expected, rtol=0, atol=2e-5 * np.abs(expected).max())
    np.testing.assert_allclose(trainer.fast_forward(weights)(x[chosen]), outputs.detach(), rtol=0, atol=1e-12)


@pytest.mark.parametrize("loss", library.LOSSES)
@pytest.mark.parametrize("shape", SHAPES, ids=range(len(SHAPES)))
def test_every_loss_has_autograds_gradient(shape, loss):
    assert_agrees_with_torch(shape, ALL_LOSSES[loss], batch=37)


@settings(max_examples=80)
@given(shape=transformers() | decoders(), loss=st.sampled_from(library.LOSSES), batch=st.integers(1, 300))
def test_a_network_of_any_sizes_agrees_with_torch(shape, loss, batch):
    assert_agrees_with_torch(shape, ALL_LOSSES[loss], batch)


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_an_activation_and_its_slope_are_torchs_on_the_whole_line(activation):
    shape = Transformer(1, 1, activation, (Block(1, 1, 1, 1, 1, 1, 0.0, 0.0),))
    ones = ("gamma1", "hidden", "output", "gamma2", "readout")
    weights = {name: np.full(sizes, float(name.endswith(ones))) for name, sizes in shape.shapes().items()}
    far = np.geomspace(12, 1e30, 200)
    x = np.r_[-far, np.linspace(-12, 12, 4001), far].astype(np.float32).astype(float)[:, None, None]
    points = torch.tensor(x, requires_grad=True)
    values = shape.trainer().module(weights)(points)
    (slopes,) = torch.autograd.grad(values.sum(), points)
    size = np.maximum(np.abs(x[:, 0]), 1)
    network = shape.trainer().fused(training=True)
    row = join_weights(shape, weights)
    assert (np.abs(shape.trainer().fast_forward(weights)(x) - values.detach().numpy()) <= 2e-15 * size).all()
    assert (np.abs(network.evaluate(network.packed(row), x) - values.detach().numpy()) <= 5e-7 * size).all()

    # Far above its label, the Euclidean loss is the output plus a constant, so its slope in the bias is σ′.
    bias = join_weights(shape, {name: name.endswith("hidden_bias") for name in weights}).argmax()
    learner = FusedLearner(network, ALL_LOSSES["euclidean"], x, np.full((len(x), 1), -1e3), row)
    for point in np.flatnonzero(np.abs(x.ravel()) < 1e3)[::20]:
        learner.take_steps(np.array([[point]]), STANDING_STILL, lambda steps: None)
        assert network.unpacked(learner.mean)[bias] == pytest.approx(slopes[point].item(), abs=1e-6)


@pytest.mark.parametrize("shape", SHAPES[1::3], ids=["transformer", "gpt"])
def test_a_trained_model_gives_a_window_the_same_value_wherever_it_stands(monkeypatch, shape):
    rng = np.random.default_rng(0)
    weights = random_weights(shape, rng)
    x = rng.random((300, shape.window, shape.dim))
    model = TrainedModel(shape, weights)
    values = model(x)
    with without_fused_code():
        in_torch = TrainedModel(shape, weights)(x)
    assert 0 < np.abs(values - in_torch).max() < 1e-12
    monkeypatch.setattr(library, "EVALUATED_AT_ONCE", 1)
    assert np.array_equal(model(x[:0:-3]), values[:0:-3])
    assert model(x[:0]).shape == (0, shape.outputs)
    with pytest.raises(InputError, match="must have shape"):
        model(x[:, 1:])


@pytest.mark.parametrize("shape", SHAPES[1::3], ids=["transformer", "gpt"])
def test_a_sharp_softmax_is_exact_and_a_nan_stays_in_its_window(shape):
    rng = np.random.default_rng(0)
    weights = random_weights(shape, rng)
    weights["block0_query"] *= 1e12
    x = rng.random((20, shape.window, shape.dim))
    x[7, 0, 0] = np.nan
    values = shape.trainer().fast_forward(weights)(x)
    assert np.isnan(values).any(1).nonzero()[0].tolist() == [7]
    clean = np.delete(x, 7, 0)
    expected = shape.trainer().module(weights)(torch.tensor(clean)).detach()
    np.testing.assert_allclose(np.delete(values, 7, 0), expected, rtol=0, atol=1e-12)


def test_a_loss_that_only_shares_a_name_is_not_covered():
    assert all(library.covers(ALL_LOSSES[name]) for name in library.LOSSES)
    assert not library.covers(replace(ALL_LOSSES["cauchy"], name="squared"))


@pytest.mark.slow
@pytest.mark.parametrize("other", ["clang", "no tuning", "registers of 64 bytes"])
def test_other_builds_agree_with_torch_too(monkeypatch, tmp_path, other):
    if other == "clang":
        if not shutil.which("clang++"):
            pytest.skip("clang++ is not installed")
        monkeypatch.setenv("CXX", "clang++")
    elif other == "no tuning":
        monkeypatch.setattr(build, "TUNINGS", [()])
    else:  # AVX-512's lanes and tiles, which the compiler takes apart for a processor without it
        if platform.machine() != "x86_64":
            pytest.skip("this needs x86-64")
        monkeypatch.setattr(build, "TUNINGS", [("-DPRETEND_AVX512", "-O1")])
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    loaded = {}

    def fresh_library(source, training):
        if (source, training) not in loaded:
            loaded[source, training] = build.load(source, training)
        return loaded[source, training]

    monkeypatch.setattr(build, "library", fresh_library)
    for shape, loss in zip(SHAPES, library.LOSSES[1:], strict=True):
        assert_agrees_with_torch(shape, ALL_LOSSES[loss], batch=37)
