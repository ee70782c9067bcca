"""Whole runs with the other models, targets and data."""

import copy
import math

import numpy as np
import pytest
import torch
from sklearn.datasets import load_digits
from sklearn.linear_model import LinearRegression
from sklearn.tree import ExtraTreeRegressor

import markovgen as mg
from benchmarks.setups import set_up
from markovgen.common.documents import to_json
from markovgen.composition.composed import composed_target
from markovgen.runs.data.labelled_table import load_table
from markovgen.runs.pipeline import run_pipeline
from markovgen.runs.plan import plan_run

SMALL = {"n": 200, "replicas": 2, "checks": "gap", "distances": False}
COMPOSED = {"target": "matern", "dim": 4, "target_param": {"dims": [2, 3]}, "risk_samples": 1000}


def document_of(**settings):
    return to_json(run_pipeline(plan_run(**settings)).document)


@pytest.mark.parametrize("model", ["accordion", "residual", "fully-connected", "shallow", "kernel", "transformer"])
def test_each_model_learns_a_composed_target(model):
    document = document_of(model=model, **SMALL, **COMPOSED, **({} if model == "kernel" else {"steps": 200}))
    assert document["predicted"]["compositional"] == 0.5
    for row in document["rows"]:
        assert row["future_risk"] < 0.6 * row["constant_risk"]
        assert row["norm_kind"] == ("estimated" if model == "kernel" else "proved")
        assert row["norm_lower"] <= row["norm"]
        assert row["gap"] < row["bound"]
        assert ("f1_bound" in row) == (model not in ("kernel", "transformer"))
        assert (row.get("f1_proved_bound") is not None) == (model == "shallow")


@pytest.mark.parametrize("model", ["residual", "kernel"])
def test_a_stored_model_gives_the_rows_risk_again(tmp_path, model):
    settings = {**SMALL, **COMPOSED, **({} if model == "kernel" else {"steps": 20})}
    run = mg.run_job("copula-ar", model=model, out=tmp_path, **settings)
    x = run.path(200, 1)
    residuals = run.model(200, 1)(torch.tensor(x[:, None])).detach().numpy() - composed_target(4, 0, (2, 3))(x)
    assert np.linalg.norm(residuals, axis=1).mean() == pytest.approx(run.rows[1]["empirical_risk"], rel=1e-6)
    assert ("Complexity and singular values" in (tmp_path / "report.html").read_text("utf-8")) == (model == "residual")


def test_the_proved_f1_bound_is_withheld_on_dependent_data():
    (row, _) = document_of(process="copula-ar", model="shallow", steps=5, **SMALL, **COMPOSED)["rows"]
    assert row["f1_proved_bound"] is None
    assert row["f1_bound_kind"] == "index"


@pytest.mark.slow
def test_training_lowers_the_invariance_error():
    def error(steps):
        settings = {**SMALL, "n": 1000, "replicas": 1, "risk_samples": 500, "target_param": {"dims": [1, 2]}}
        return document_of(model="accordion", target="symmetric", dim=3, steps=steps, **settings)["rows"][0]

    assert error(400)["invariance_error"] < 0.5 * error(1)["invariance_error"]


@pytest.mark.parametrize("loss", ["hinge", "cross-entropy"])
def test_real_digits_are_classified(loss):
    few, many = document_of(model="accordion", table="digits", loss=loss, n=[40, 1300], replicas=1, steps=300)["rows"]
    assert many["future_error_rate"] < 0.08 < few["future_error_rate"]
    assert few["empirical_error_rate"] == 0
    assert many["bound"] is None


def test_a_table_from_a_file_runs_and_its_names_stay_text(run_cli, tmp_path):
    digits = load_digits()
    lines = [
        f"{a:g};{b:g};{'odd' if y % 2 else 'even'}"
        for (a, b), y in zip(digits.data[:, 20:22], digits.target, strict=True)
    ]
    (tmp_path / "t.csv").write_text("\n".join(["a;b;<i>kind</i>", *lines]))
    status, document = run_cli("--model", "shallow", "--table", "t.csv", "--label", "3", "--out", "out")
    assert (status, document["process"]["classes"], document["process"]["dim"]) == (0, ["even", "odd"], 2)
    page = (tmp_path / "out" / "report.html").read_text("utf-8")
    assert "&lt;i&gt;kind" in page
    assert "<i>kind" not in page


def test_rows_held_out_have_no_say_in_the_scaling():
    table = load_table("breast-cancer", None)
    changed = copy.deepcopy(table)
    changed.features[table.pool :] *= 100
    (before, _), (after, _) = (each.split("last", 0) for each in (table, changed))
    assert np.array_equal(before[: table.pool], after[: table.pool])
    assert 0 <= after.min() < after.max() <= 1


def cubic(x):
    return x[:, -1, 0] ** 3


def test_your_own_estimator_and_target_match_a_closed_form(tmp_path):
    model = LinearRegression()
    run = mg.run_job("iid", model=model, target=cubic, n=20000, replicas=1, checks=["duality", "gap"], out=tmp_path)
    # x³ less its best line is P₂/4 + P₃/20, in the Legendre polynomials on [0, 1].
    assert run.rows[0]["future_risk"] == pytest.approx(1 / 80 + 1 / 2800, rel=2e-3)
    assert run.rows[0]["bound_kind"] == "estimated"
    assert not hasattr(model, "coef_")
    with pytest.raises(mg.InputError, match="not stored"):
        run.model(20000, 0)


def test_the_seed_reaches_an_estimator_that_has_none():
    def risks(model):
        return [row["future_risk"] for row in document_of(model=model, **SMALL)["rows"]]

    assert risks(ExtraTreeRegressor()) == risks(ExtraTreeRegressor()) == risks(ExtraTreeRegressor)
    assert risks(ExtraTreeRegressor(random_state=1)) != risks(ExtraTreeRegressor(random_state=2))


def network():
    layers = torch.nn.Linear(2, 16), torch.nn.Tanh(), torch.nn.Dropout(0.01), torch.nn.Linear(16, 1)
    return torch.nn.Sequential(torch.nn.Flatten(), *layers)


def test_your_own_module_trains_from_a_copy_and_is_stored(tmp_path):
    model = network()
    before, state = copy.deepcopy(model.state_dict()), torch.get_rng_state()
    run = mg.run_job(model=model, target=cubic, window=2, steps=200, learning_rate=0.05, out=tmp_path, **SMALL)
    assert all(torch.equal(before[name], weight) for name, weight in model.state_dict().items())
    assert torch.equal(state, torch.get_rng_state())
    path = run.path(200, 1)
    x = np.stack([path[:-1], path[1:]], axis=1)
    risk = np.mean((run.model(200, 1, like=model)(torch.tensor(x)).detach().numpy()[:, 0] - cubic(x)) ** 2)
    assert run.rows[1]["empirical_risk"] == pytest.approx(risk)
    assert risk < 0.2 * cubic(x).var()


def test_a_function_that_makes_your_module_is_seeded():
    first, second = (document_of(model=network, window=2, steps=5, **SMALL)["rows"] for _ in range(2))
    assert first == second


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"model": torch.nn.Linear(5, 1)}, "forward pass"),
        ({"model": torch.nn.Linear(1, 3)}, "must return"),
        ({"model": torch.nn.Tanh()}, "no parameter"),
        ({"model": lambda: 3}, "must return a torch module"),
        ({"model": object()}, "unknown --model"),
        ({"target": lambda x: x.sum()}, "returned shape"),
        ({"target": lambda x: x * math.nan}, "NaN"),
        ({"target": lambda x: x.nothing}, "AttributeError"),
    ],
)
def test_a_faulty_model_or_target_is_named(settings, cause):
    with pytest.raises(mg.InputError, match=cause):
        document_of(**SMALL, steps=2, **settings)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--model acordion", "did you mean 'accordion'"),
        ("--target matern --target-param nu=0", "nu"),
        ("--target matern --target-param dims=[[15,3],[4,20]]", "do not chain"),
        ("--target matern --target-param smooth=2", "unknown --target-param"),
        ("--target-param nu=2", "only the targets"),
        ("--model kernel --n 1000000", "8e+03 GB"),
        ("--model accordion --s 2", "--s 1"),
        ("--regulariser complexity", "needs blocks"),
        ("--loss hinge", "two or more"),
        ("--no-distances --checks duality", "--distances"),
        ("--table digits --n 2000", "1348 rows"),
        ("--table absent.csv --label y", "absent.csv"),
        ("--table absent.csv", "--label"),
        ("--label y", "--table"),
    ],
)
def test_bad_settings_are_refused(refusal, flags, cause):
    assert cause in refusal("run", *flags.split())


def test_a_setting_that_the_model_ignores_is_pointed_out():
    with pytest.warns(UserWarning, match="no use of --heads"):
        set_up(**{"model": "accordion", "heads": 4, "activation": "relu"})
