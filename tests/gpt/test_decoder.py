import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn

import markovgen as mg
from markovgen.common.windows import windows
from markovgen.gpt.family import Gpt
from markovgen.gpt.network import forward
from markovgen.learning.losses import ALL_LOSSES
from markovgen.learning.network_loss import TrainedModel
from markovgen.learning.settings import make_schedule
from markovgen.learning.task import Objective
from markovgen.learning.training import train_on
from markovgen.runs.plan import plan_run

STOCK_NAMES = {
    "norm1.weight": "norm1_scale",
    "norm1.bias": "norm1_shift",
    "self_attn.out_proj.weight": "mix",
    "norm2.weight": "norm2_scale",
    "norm2.bias": "norm2_shift",
    "linear1.weight": "hidden",
    "linear1.bias": "hidden_bias",
    "linear2.weight": "output",
    "linear2.bias": "output_bias",
}


def stock_decoder(shape, weights, x):
    """One replica in torch.nn's own layers, with every token carried through every block."""
    u = nn.functional.linear(x, weights["embedding"]) + weights["positions"]
    mask = nn.Transformer.generate_square_subsequent_mask(shape.window, dtype=x.dtype)
    for index, (heads, hidden) in enumerate(zip(shape.heads, shape.hidden, strict=True)):
        layer = nn.TransformerEncoderLayer(
            shape.width, heads, hidden, 0.0, "gelu", batch_first=True, norm_first=True, dtype=x.dtype
        )
        state = {theirs: weights[f"block{index}_{ours}"] for theirs, ours in STOCK_NAMES.items()}
        projections = [weights[f"block{index}_{name}"] for name in ("query", "key", "value")]
        state["self_attn.in_proj_weight"] = torch.cat(projections)
        state["self_attn.in_proj_bias"] = torch.zeros(3 * shape.width)
        state["self_attn.out_proj.bias"] = torch.zeros(shape.width)
        layer.load_state_dict(state)
        u = layer(u, mask)
    u = nn.functional.layer_norm(u, [shape.width], weights["final_scale"], weights["final_shift"])
    return nn.functional.linear(u[:, -1], weights["readout"], weights["readout_bias"])


@given(
    window=st.integers(1, 6),
    dim=st.integers(1, 3),
    outputs=st.integers(1, 3),
    blocks=st.lists(st.tuples(st.sampled_from([1, 2, 3, 6]), st.integers(1, 9)), min_size=1, max_size=3),
)
def test_each_replica_of_a_stack_is_the_stock_decoder(window, dim, outputs, blocks):
    heads, hidden = zip(*blocks, strict=True)
    shape = Gpt(window, outputs, dim, 6, heads, hidden)
    rng = np.random.default_rng(window)
    weights = {name: torch.tensor(rng.normal(size=(2, *sizes))) for name, sizes in shape.shapes().items()}
    x = torch.tensor(rng.random((2, 5, window, dim)))
    stacked = forward(shape, weights, x)
    for replica in range(2):
        own = {name: weight[replica] for name, weight in weights.items()}
        torch.testing.assert_close(stacked[replica], stock_decoder(shape, own, x[replica]), rtol=1e-9, atol=1e-9)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--width", "10", "--heads", "4"], "--heads 4 does not divide --width 10"),
        (["--heads", "2,3"], "--heads 3 does not divide --width 16"),
        (["--width", "16,32"], "give --width one value"),
        (["--width", "2"], "at least 3"),
    ],
)
def test_sizes_that_do_not_fit_are_refused(refusal, flags, words):
    assert words in refusal("run", "--model", "gpt", *flags)


def test_a_run_stores_a_model_that_opens_again_and_has_no_class_bound(tmp_path):
    settings = {"window": 3, "n": 200, "replicas": 2, "steps": 40, "risk_samples": 500, "distances": False, "jobs": 1}
    mg.run_job(model="gpt", depth=2, heads=[4, 2], out=tmp_path / "run", **settings)
    run = mg.load_run(tmp_path / "run")
    x = windows(run.path(200, 1), 3)
    with torch.no_grad():
        outputs = run.model(200, 1)(torch.tensor(x)).numpy()
    labels = (np.sin(2 * np.pi * x) / (2 * np.pi)).mean(1)
    assert np.mean((outputs - labels) ** 2) == pytest.approx(run.rows[1]["empirical_risk"], rel=1e-9)
    assert run.rows[1]["log10_class_bound"] is None


def excess_over_the_entropy_rate(seed, symbols, window, n, **settings):
    """Of a decoder trained on a random chain of order 2, as a share, on the states that follow its training path."""
    rng = np.random.default_rng(seed)
    matrix = rng.dirichlet(np.ones(symbols), (symbols, symbols))
    tokens = [0, 0]
    for draw in rng.random(n + 3000):
        tokens.append(np.searchsorted(matrix[tokens[-2], tokens[-1]].cumsum()[:-1], draw))
    spans = windows(np.eye(symbols)[tokens][None], window + 1)
    chosen = plan_run(model="gpt", window=window, **settings).settings
    shape = Gpt.from_settings(chosen, symbols, symbols)
    objective = Objective(architecture=shape, loss=ALL_LOSSES["cross-entropy"], forecast=True)
    seen = spans[:, : n - window]
    trained = train_on(objective, make_schedule(chosen), seen[:, :, :-1], seen[:, :, -1], [0], seed)
    later = spans[0, n:, :-1]
    logits = TrainedModel(shape, trained.replica(0))(later)
    truth = matrix[later[:, -2].argmax(1), later[:, -1].argmax(1)]
    cross_entropy = -(truth * torch.log_softmax(torch.tensor(logits), 1).numpy()).sum()
    return cross_entropy / -(truth * np.log(truth)).sum() - 1


def test_the_defaults_come_within_two_percent_of_the_entropy_rate():
    assert 0 < excess_over_the_entropy_rate(10, symbols=4, window=16, n=16_384) < 0.02
