import copy
import json

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import LinearRegression
from statsmodels.tsa.ar_model import AutoReg

import markovgen as mg


def linear(data=None, column=None, **options):
    return mg.audit(data, column, model="linear", **options)


def test_stationary_series_earn_trust_and_growing_errors_do_not(ar):
    paths = ar(0.6, 1500, paths=6)
    assert {linear(x).verdict for x in paths} == {"trust"}
    assert {linear(x * np.exp(np.arange(1500) / 300)).verdict for x in paths[:3]} == {"do not trust"}


def test_the_tests_of_the_series_explain_and_do_not_veto(ar):
    x = ar(0.3, 2000)
    walk = mg.audit(x.cumsum(), model="persistence")
    assert walk.verdict == "trust"
    assert "no sign of returning to a level" in walk.result["cautions"][0]
    long_past = linear(x * np.where(np.arange(2000) < 500, 1.3, 1))
    assert long_past.verdict == "trust"
    assert "The held-out steps all come after that" in " ".join(long_past.result["cautions"])


@pytest.mark.parametrize("louder", [3, 100])
def test_a_large_change_long_past_withholds_trust_and_no_more(ar, louder):
    audit = linear(ar(0.3, 2000) * np.where(np.arange(2000) < 500, louder, 1))
    assert audit.verdict == "cannot tell"
    assert "Within the training steps the level moved" in " ".join(audit.reasons)
    held_out_alone = mg.audit(losses=audit.losses)
    assert held_out_alone.verdict == "trust"
    assert held_out_alone.range == audit.range


def test_a_change_counts_by_its_size_beside_the_range(ar):
    late = np.arange(20_000) > 16_000
    losses = ar(0, 20_000) ** 2
    slight = mg.audit(losses=losses * np.where(late, 1.2, 1))
    assert any(test["verdict"] == "fail" for test in slight.result["assumptions"])
    assert slight.verdict == "trust"
    large = mg.audit(losses=losses * np.where(late, 8, 1))
    assert large.verdict == "do not trust"
    assert large.range.lower < 8 < large.range.upper
    assert "The latest errors are" in large.reasons[1]


@pytest.mark.parametrize("n", [102, 1000])
def test_a_straight_line_is_not_trusted(n):
    audit = linear(2 + 0.1 * np.arange(n))
    assert audit.verdict == "cannot tell"
    assert "do not vary" in audit.reasons[0]
    assert "trend" in audit.result["bound"]["reason"]


def test_the_examples():
    sunspots, co2, gdp = (linear(example=name).result for name in ("sunspots", "co2", "gdp"))
    assert round(sunspots["lag1_correlation"], 3) == 0.824
    assert round(co2["lag1_correlation"], 4) == 0.9996
    assert co2["verdict"] == "trust"
    assert "variance around 1984" in gdp["cautions"][0]
    assert "56% lower. Do not quote the training error" in gdp["findings"][0]


def test_the_baselines_match_statsmodels_and_a_sum_by_hand(ar):
    x = 100 + ar([0.5, 0.3], 1000)
    audit = linear(x, window=2)
    constant, first, second = AutoReg(x[:700], 2).fit().params
    assert audit.predictions[:, 0] == pytest.approx(constant + first * x[699:-1] + second * x[698:-2])
    assert audit.result["models"][1]["held_out_error"] == pytest.approx(np.mean(np.diff(x)[699:] ** 2))
    assert audit.range == mg.future_loss_range(audit.losses, 300, drift=True)
    assert audit.result["outlook"]["stationary_upper"] == mg.future_loss_range(audit.losses, 300).upper


def test_the_transformer_learns_what_a_line_cannot():
    noise, x = np.random.default_rng(0).standard_normal(1500), np.zeros(1500)
    for i in range(1, len(x)):
        x[i] = 1 - 1.5 * min(abs(x[i - 1]), 1.5) + 0.2 * noise[i]
    transformer, line, _ = mg.audit(1000 + 50 * x, window=1).result["models"]
    assert transformer["held_out_error"] == pytest.approx(10**2, rel=0.3)
    assert transformer["held_out_error"] < line["held_out_error"] / 2


@pytest.mark.parametrize("model", ["transformer", "linear", LinearRegression(), torch.nn.Linear(6, 2)], ids=str)
def test_changing_the_future_changes_nothing_before_it(ar, model):
    x = np.c_[ar([0.5, 0.3], 400), 50 * ar(0.2, 400, seed=1)]
    options = {"model": model, "steps": 30} if model == "transformer" or hasattr(model, "forward") else {"model": model}
    first = mg.audit(x, transform="difference", **options)
    for start in (first.rows[0], 350):
        changed = x.copy()
        changed[start:] = 1000 * ar([0, 0, 0, 0.9], 400 - start, seed=2)[:, None]
        second = mg.audit(changed, transform="difference", **options)
        assert second.result["settings"] == first.result["settings"]
        assert second.result["training_error"] == first.result["training_error"]
        assert np.array_equal(second.predictions[first.rows <= start], first.predictions[first.rows <= start])
        for ours, theirs in zip(*(each.result["backtests"][1]["trials"] for each in (first, second)), strict=True):
            assert ours["row"] > start or ours["upper"] == theirs["upper"]


def test_no_window_spans_a_gap_or_a_missing_value():
    seen = []

    class Spy:
        def fit(self, x, y):
            seen.append(np.c_[x, y])

        def predict(self, x):
            seen.append(x)
            return x[:, -1]

    days = pd.Series(np.arange(400.0), pd.date_range("2020-01-01", periods=400))
    days.iloc[[50, 300]] = np.nan
    audit = mg.audit(days.drop(days.index[[100, 101, 350]]), model=Spy(), window=3)
    assert all((np.diff(windows) == 1).all() for windows in seen)
    assert (audit.losses == 1).all()
    assert audit.result["split"]["training"] + len(audit.losses) == 395 - 5 * 3


def test_transforms(ar):
    returns = ar(0.3, 300) / 100
    plain = linear(np.r_[np.nan, returns[1:]]).losses
    assert linear(returns.cumsum(), transform="difference").losses == pytest.approx(plain)
    assert linear(np.exp(returns.cumsum()), transform="log-return").losses == pytest.approx(plain)


def test_a_columns_units_do_not_change_the_error_of_several(ar):
    frame = pd.DataFrame({"a": ar(0.5, 400), "b": ar(0.7, 400, seed=1), "c": "text"})
    audit = linear(frame, ["a", "b"])
    assert linear(frame.assign(b=1e6 * frame.b), ["a", "b"]).losses == pytest.approx(audit.losses)
    assert audit.result["kappa"]["value"] == pytest.approx(0.7, abs=0.12)


def test_an_overfitted_model_is_told_so_and_is_left_as_it_was(ar):
    forest, x = ExtraTreesRegressor(5), ar(0.5, 600)
    audit = mg.audit(x, model=forest)
    assert not hasattr(forest, "estimators_")
    assert forest.random_state is None
    assert "Do not quote the training error" in audit.result["findings"][0]
    assert audit.range.lower > 0.9  # no model beats the noise, whose variance is 1
    assert mg.audit(x, model=forest).range == audit.range


def test_a_module_is_trained_as_a_copy_and_its_window_is_found(ar):
    module = torch.nn.Linear(3, 1)
    before, state = copy.deepcopy(module.state_dict()), torch.get_rng_state()
    audit = mg.audit(ar(0.8, 600), model=module, steps=1200).result  # enough from any initial weights
    assert audit["settings"]["window"] == 3
    assert audit["models"][1]["audited_ratio"] == pytest.approx(1, abs=0.1)
    assert all(torch.equal(before[name], value) for name, value in module.state_dict().items())
    assert torch.equal(state, torch.get_rng_state())


def test_predictions_and_losses_give_the_range_of_their_losses(ar):
    frame = pd.DataFrame({"y": ar(0.5, 400)})
    frame["forecast"] = 0.5 * frame.y.shift()
    frame["loss"] = (frame.y - frame.forecast) ** 2
    expected = mg.future_loss_range(frame.loss[1:], 50, drift=True)
    for options in (
        {"data": frame, "column": "y", "predictions": "forecast"},
        {"data": frame.y.to_numpy(), "predictions": frame.forecast.to_numpy()},
        {"data": frame, "losses": "loss"},
        {"losses": frame.loss.tolist()},
    ):
        assert mg.audit(**options, horizon=50).range == expected
    split = mg.audit(frame, "y", predictions="forecast", train_share=0.5).result
    assert split["training_error"] == pytest.approx(frame.loss[:200].mean())


def test_dated_predictions_are_matched_by_date(ar):
    y = pd.Series(ar(0.5, 400), pd.date_range("2020-01-01", periods=400))
    forecast = y.shift() / 2
    audit = mg.audit(y[::-1], predictions=forecast[300:])
    assert audit.losses == pytest.approx(((y - forecast) ** 2)[300:].to_numpy())
    with pytest.raises(mg.InputError, match="cannot be matched"):
        mg.audit(y[::-1], predictions=forecast.to_numpy())


def test_the_bound_is_conditional_and_is_the_formula_of_the_main_job():
    process = mg.process("tanh-ar")
    audit = linear(process.simulate(3000)[0, :, 0], window=1).result
    bound = audit["bound"]
    assert (bound["kind"], bound["vacuous"]) == ("conditional", bound["value"] >= bound["largest_loss"])
    known = mg.distance_bound(process, 2100, window=2, assume_kappa=bound["kappa"]).value
    assert known * 0.9 <= bound["distance_bound"] <= 2 * known  # ours assumes less of the noise and the start
    assert "certified" not in json.dumps(audit)


@pytest.mark.parametrize(
    ("change", "options", "reason"),
    [
        (lambda x: x[:90], {}, "Only 28 losses"),
        (lambda x: x, {"horizon": 10**5}, "horizon is over"),
        (lambda x: x + 40 * (np.arange(600) == 500), {}, "rare events"),
        (lambda x: x, {"horizon": 3}, "varies by chance"),
        (lambda x: np.sin(np.arange(600) / 3), {}, "do not vary"),
    ],
)
def test_it_says_why_it_does_not_trust(ar, change, options, reason):
    audit = linear(change(ar(0.3, 600)), **options)
    assert audit.verdict != "trust"
    assert reason in " ".join(audit.reasons)


class Broken:
    def __init__(self, predict):
        self.predict = predict

    def fit(self, x, y):
        pass


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"model": 3}, "fit and predict"),
        ({"model": lambda: 3}, "fit and predict"),
        ({"model": "lineer"}, "did you mean 'linear'"),
        ({"model": Broken(lambda x: 1 / 0)}, "ZeroDivisionError"),
        ({"model": Broken(lambda x: x[:3])}, "must return shape"),
        ({"model": torch.nn.Linear(3, 5)}, "must map"),
        ({"model": "linear", "steps": 5}, "--steps"),
        ({"predictions": np.ones(7)}, "7 predictions for 200 rows"),
        ({"predictions": np.ones(200), "losses": np.ones(200)}, "not both"),
        ({"losses": np.ones(200), "model": "linear"}, "nothing is trained"),
        ({"losses": np.r_[np.arange(199.0), np.inf]}, "infinite value"),
        ({"transform": "log-return"}, "positive"),
        ({"window": 63, "train_share": 0.4}, "too short"),
        ({"horizn": 5}, "horizn"),
        ({"loss": "maee"}, "did you mean 'mae'"),
        ({"loss": lambda actual, forecast: 1.0}, "leave the averaging out"),
        ({"loss": lambda actual, forecast: np.log(actual)}, "make it finite"),
        ({"quantile": 0.9}, "for --loss pinball"),
        ({"loss": "mape", "transform": "difference"}, "drop --transform"),
        ({"lead": 0}, "--lead"),
        ({"lead": 150}, "too short"),
        ({"loss": "mase", "season": 190}, "MASE divides"),
        ({"losses": np.ones(200), "loss": "rmse"}, "scored already"),
        ({"losses": np.arange(200) - 5.0, "loss_max": 1}, "0 or more"),
        ({"predictions": np.ones(200), "loss": "mase", "loss_max": 1}, "--train-share"),
        ({"loss_max": 0}, "--loss-max"),
    ],
)
def test_refusals(ar, options, cause):
    with pytest.raises(mg.InputError, match=cause):
        mg.audit(ar(0.5, 200), **options)


def test_a_forecast_that_is_not_a_number_never_becomes_a_range(ar):
    with pytest.raises(mg.ComputationError, match="NaN"):
        mg.audit(ar(0.5, 200), model=Broken(lambda x: x[:, 0] * np.nan))
