"""`evaluate`, on models trained outside markovgen."""

import copy
import math

import numpy as np
import pytest
import torch
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.tree import DecisionTreeRegressor

import markovgen as mg

N = 4096
SIN_BM = mg.process("sin-bm")
PATH = SIN_BM.simulate(2 * N)[0]
KAPPA = math.exp(-0.5)
BAYES_RISK = (1 - KAPPA**2) / 8


def best(x):
    return 0.5 + KAPPA * (x[:, -1] - 0.5)


def examples(path, window):
    x = np.lib.stride_tricks.sliding_window_view(path, window + 1, axis=0).swapaxes(1, 2)
    return x[:, :-1].copy(), x[:, -1].copy()


class Recurrent(torch.nn.Module):
    def __init__(self, batch_first=True):
        super().__init__()
        self.memory = torch.nn.GRU(1, 4, batch_first=batch_first)
        self.dropout = torch.nn.Dropout()
        self.readout = torch.nn.Linear(4, 1)

    def forward(self, x):
        return self.readout(self.dropout(self.memory(x)[0][:, -1]))


def test_the_best_forecaster_has_its_closed_form_risk_and_a_bound_near_it():
    result = mg.evaluate(best, SIN_BM, PATH, trained_on=N)
    x, y = examples(PATH, 1)
    losses = ((result.model(x) - y) ** 2)[:, 0]
    assert result.empirical_risk == pytest.approx(losses[: N - 1].mean())
    assert result.held_out_risk == pytest.approx(losses[N:].mean())
    assert result.future_risk == pytest.approx(BAYES_RISK, rel=1e-4)
    assert result.loss_max == pytest.approx((0.5 + KAPPA / 2) ** 2, rel=1e-3)
    assert BAYES_RISK < result.risk_bound < 1.15 * BAYES_RISK
    assert (result.kind, result.change, result.held_out_n) == ("certified", "clipped", N)
    assert result.risk_bound == mg.certify_losses(losses[N:], result.loss_max, SIN_BM, 2, losses[: N - 1]).upper
    assert "clipped" in str(result)


def test_a_badly_overfitted_model_gets_a_bound_above_its_true_risk():
    x, y = examples(PATH[:N], 4)
    tree = DecisionTreeRegressor(random_state=0).fit(x[..., 0], y[:, 0])
    result = mg.evaluate(tree, SIN_BM, PATH, N, window=4)
    assert result.empirical_risk < 1e-6
    assert 1.8 * BAYES_RISK < result.future_risk < result.risk_bound < 1.3 * result.future_risk
    assert result.model.predict(x[..., 0]) == pytest.approx(tree.predict(x[..., 0]))


def test_a_module_is_left_as_it_was_and_the_certified_one_is_clipped():
    torch.manual_seed(0)
    module = Recurrent()
    before = copy.deepcopy(module.state_dict())
    generator = torch.get_rng_state()
    result = mg.evaluate(module, SIN_BM, PATH, N, window=3, risk_samples=1000)
    assert module.training
    assert all(each.requires_grad and each.dtype == torch.float32 for each in module.parameters())
    torch.testing.assert_close(module.state_dict(), before, rtol=0, atol=0)
    assert torch.equal(torch.get_rng_state(), generator)
    x, y = examples(PATH[N:], 3)
    assert ((result.model(torch.tensor(x).float()).numpy() - y) ** 2).mean() == pytest.approx(result.held_out_risk)
    assert 0 <= result.model(torch.full((1, 3, 1), -1e3)).item() <= 1
    with torch.no_grad():
        module.readout.bias += 1
    assert ((result.model(x).numpy() - y) ** 2).mean() == pytest.approx(result.held_out_risk)


def test_a_module_that_insists_on_float32_or_holds_a_result_of_training_is_evaluated():
    class Stubborn(torch.nn.Linear):
        def forward(self, x):
            self.last = super().forward(x.flatten(1).float())
            return self.last

    module = Stubborn(1, 1)
    module(torch.zeros(2, 1, 1))
    assert mg.evaluate(module, SIN_BM, PATH, N).kind == "certified"


@pytest.mark.parametrize("make", [lambda: Recurrent(batch_first=False), lambda: lambda x: np.roll(x[:, -1], -1, 0)])
def test_a_model_that_peeks_along_the_batch_is_refused(make):
    with pytest.raises(mg.InputError, match="rest of its batch"):
        mg.evaluate(make(), SIN_BM, PATH, N, window=2)


def test_without_a_process_it_takes_a_stated_bound_and_gives_no_future_risk():
    result = mg.evaluate(best, None, PATH[:, 0], N, mixing=lambda lag: KAPPA**lag)
    assert (result.kind, result.future_risk) == ("assumed", None)
    assert BAYES_RISK < result.risk_bound < 1.15 * BAYES_RISK
    assert "certified" not in str(result).lower()


def test_unbounded_states_take_a_capped_loss():
    path = np.random.default_rng(0).standard_normal(2 * N)
    result = mg.evaluate(lambda x: 0 * x[:, -1], None, path, N, mixing=lambda lag: 0, loss="absolute", loss_cap=1)
    risk = math.sqrt(2 / math.pi) * (1 - math.exp(-0.5)) + math.erfc(0.5**0.5)
    assert (result.change, result.loss_max) == ("capped", 1)
    assert risk < result.risk_bound < 1.06 * risk
    own = mg.evaluate(
        lambda x: 0 * x[:, -1], None, path, N, mixing=lambda lag: 0, loss=lambda a, b: abs(a - b), loss_cap=1
    )
    assert own.risk_bound == result.risk_bound


@pytest.mark.parametrize(("loss", "risk"), [("zero-one", 0.1), ("cross-entropy", 0.325)])
def test_a_classifier_is_certified(loss, risk):
    process = mg.process("finite", dim=2, matrix=[[0.9, 0.1], [0.1, 0.9]], points=np.eye(2))
    path = process.simulate(4 * N)[0]
    model = LogisticRegression().fit(path[: 2 * N - 1], path[1 : 2 * N].argmax(1))
    result = mg.evaluate(model, process, path, 2 * N, loss=loss)
    assert result.future_risk == pytest.approx(risk, abs=1e-3)
    assert result.future_risk < result.risk_bound < 1.6 * risk


@pytest.mark.parametrize("name", ["rotation", "fgn", "sigmoid-bm"])
def test_a_control_has_risks_and_no_certificate(name):
    process = mg.process(name)
    result = mg.evaluate(best, process, process.simulate(400)[0], 200, risk_samples=200)
    assert (result.kind, result.vacuous, result.future_risk_kind) == ("assumed", True, "assumed")
    assert "certified" not in str(result).lower()


def test_a_far_start_does_not_escape_the_gaussian_bound():
    slow = mg.process("copula-ar", a=0.99)
    near, far = (slow.started_at(np.array([x])).simulate(3000)[0] for x in (0.5, 1e-200))
    bounds = [mg.evaluate(lambda x: x[:, -1], slow, path, 2, risk_samples=200).risk_bound for path in (near, far)]
    assert bounds[0] < bounds[1]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"path": PATH[None]}, r"simulate\(n\)\[0\]"),
        ({"path": np.c_[PATH, PATH]}, r"shape \(n, 1\)"),
        ({"path": 2 * PATH}, r"lie in \[0, 1\]"),
        ({"path": np.r_[PATH, [[math.nan]]]}, f"row {2 * N} of the path is NaN"),
        ({"path": "path.csv"}, "array of numbers"),
        ({"process": mg.process("finite")}, "none of the chain's points"),
        ({"process": mg.process("finite"), "path": [0, 1] * 9, "trained_on": 4}, "never makes the move after row 0"),
        ({"process": None}, "give mixing="),
        ({"process": "sin-bm"}, "a process or None"),
        ({"process": None, "mixing": lambda lag: 0, "path": 2 * PATH}, "loss_cap"),
        ({"trained_on": 2 * N}, "leaves no window"),
        ({"trained_on": 2 * N - 1}, "leaves no window"),
        ({"trained_on": 1}, "trained_on"),
        ({"task": "fit"}, "forecast"),
        ({"target": lambda x: x[:, 0]}, "loss_cap"),
        ({"loss": lambda a, b: abs(a - b)}, "loss_cap"),
        ({"loss": lambda a, b: a - b, "loss_cap": 1}, "negative"),
        ({"loss": "cross-entropy"}, "two or more"),
        ({"model": LinearRegression()}, "NotFittedError"),
        ({"model": LinearRegression}, "made and trained"),
        ({"model": "transformer"}, "torch module"),
        ({"model": lambda x: np.ones((len(x), 2))}, "must return"),
        ({"model": lambda x: x[:, 0] * math.nan}, "NaN"),
    ],
)
def test_bad_input_is_refused(change, words):
    with pytest.raises(mg.InputError, match=words):
        mg.evaluate(**{"model": best, "process": SIN_BM, "path": PATH, "trained_on": N} | change)
