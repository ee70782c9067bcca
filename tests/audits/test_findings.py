"""What an audit says must be fair to the baselines, and agree with itself."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import markovgen as mg
from markovgen.audits.diagnostics.autoregression import choose_orders
from markovgen.audits.diagnostics.memory import memory
from markovgen.audits.document import typed_document
from markovgen.audits.errors import training_findings
from markovgen.audits.page.page import audit_page
from markovgen.audits.records import ModelRow


@pytest.mark.parametrize(
    ("transform", "level"), [("difference", np.cumsum), ("log-return", lambda x: np.exp(x.cumsum()))]
)
def test_persistence_is_no_change_in_the_original_series(ar, transform, level):
    steps = ar(0, 1500) / 100
    audit = mg.audit(level(steps), transform=transform, model="linear")
    baseline = audit.result["models"][1]
    assert baseline["held_out_error"] == pytest.approx(np.mean(steps[audit.rows] ** 2))
    assert baseline["audited_ratio"] == pytest.approx(1, abs=0.05)  # nothing beats it on a random walk
    assert not mg.audit(level(steps), transform=transform, model="persistence").predictions.any()


def test_only_the_tests_say_that_the_series_changed():
    names = ("transformer", "linear autoregression")
    rows = [ModelRow(name, 100, 0.6, 0.4, 0.9, 1.0, -0.4, True, None, None) for name in names]
    assert all("no lasting change" in each for each in training_findings(rows, changed=False))
    assert "points to a change" in training_findings(rows, changed=True)[1]
    gdp = mg.audit(example="gdp", model="persistence").result
    assert "56% lower than its training error. That points to a change" in gdp["findings"][1]


def test_kappa_is_said_to_be_without_the_season(ar):
    x = ar(0.5, 1200)
    assert "With the season removed" not in str(mg.audit(x, model="linear"))
    audit = mg.audit(x + 3 * np.sin(np.arange(1200) / 8), model="linear")
    assert audit.result["kappa"]["value"] == pytest.approx(0.5, abs=0.1)
    assert f"With the season removed, κ is {audit.result['kappa']['value']:.3f}" in str(audit)


def test_no_more_effective_values_are_shown_than_there_are(ar):
    audit = mg.audit(ar(-0.7, 600), model="linear")
    size = audit.result["effective_sample_size"]["value"]
    assert size == pytest.approx(600 * 1.7 / 0.3, rel=0.4)
    memory_table = audit_page(typed_document(audit.result)).tables()["memory"]
    assert [row[3] for row in memory_table.rows] == ["at least 600"]


@pytest.mark.parametrize("count", [30, pytest.param(400, marks=pytest.mark.slow)])
def test_the_effective_sizes_interval_holds_its_level(ar, count):
    runs = np.arange(1, 601)
    stream = np.random.default_rng(0)
    paths = ar(0.6, 600, paths=count)
    sizes = [memory(x, runs, choose_orders(x[:, None], runs), stream).effective_size for x in paths]
    assert sum(each.lower <= 150 <= each.upper for each in sizes) >= stats.binom.ppf(1e-4, len(paths), 0.95)
    assert np.median([each.upper / each.lower for each in sizes]) < 2


def test_the_losses_have_one_effective_size(ar):
    audit = mg.audit(losses=np.exp(ar(0.9, 600)))
    assert round(audit.result["losses"]["effective_sample_size"]["value"]) != round(audit.range.effective_size)
    assert str(audit).count("independent") == 1
    assert f"count as about {audit.range.effective_size:.0f} independent" in str(audit)
    assert "memory" not in audit_page(typed_document(audit.result)).tables()


def test_what_does_not_inform_is_stored_and_not_said(ar):
    audit = mg.audit(ar([0.3, 0, 0.4], 2000), model="linear", horizon=200)
    assert audit.result["bound"]["kind"] == "withheld"
    assert audit.result["data_needed"]["held_out_losses_at_this_horizon"] is None
    for words in ("Withheld", "theory", "amount of data", "More data"):
        assert words not in str(audit)
    assert "a range of ±10% needs" in str(mg.audit(ar(0.3, 120), model="linear"))


def test_a_baseline_that_wins_is_named_under_the_headline(ar):
    x = ar(0.1, 600)
    assert str(mg.audit(x, model="persistence")).splitlines()[1].startswith("A baseline wins: the error of persistence")
    assert "A baseline" not in str(mg.audit(x, model="linear"))


def test_an_audit_and_its_range_show_themselves(ar):
    from matplotlib.figure import Figure

    audit = mg.audit(pd.Series(ar(0.5, 400), name="<b>"), model="linear", loss_max=9)
    assert "&lt;b&gt;" in audit._repr_html_()
    assert "linear autoregression" in repr(audit)
    assert "drift" in audit.range._repr_html_()
    assert "stationary" in repr(mg.future_loss_range(audit.losses, 10))
    assert audit.figures == ["series-1", "losses", "backtest-1", "backtest-2", "certificate"]
    for name in audit.figures:
        assert audit.plot(name, ax=Figure().add_subplot()).has_data()


def test_a_slice_of_predictions_is_matched_by_its_index(ar):
    y = pd.Series(ar(0.5, 400))
    forecast = y.shift() / 2
    expected, later = ((y - forecast) ** 2)[300:].to_numpy(), np.arange(1000, 1400)
    for data, given in (
        (y, forecast[300:]),
        (y.to_numpy(), forecast[300:]),
        (y, forecast[300:][::-1]),
        (y.set_axis(later), forecast.set_axis(later).iloc[300:]),
    ):
        assert mg.audit(data, predictions=given).losses == pytest.approx(expected)
    with pytest.raises(mg.InputError, match="100 predictions for 400 rows"):
        mg.audit(y, predictions=forecast[300:].reset_index(drop=True))
    with pytest.raises(mg.InputError, match="at index 400"):
        mg.audit(y, predictions=forecast.set_axis(range(1, 401)))
