"""What an audit says must be fair to the baselines, and agree with itself."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import markovgen as mg
from markovgen.audits.comparison import training_findings
from markovgen.audits.diagnostics.autoregression import choose_orders
from markovgen.audits.diagnostics.memory import memory
from markovgen.audits.document import typed_document
from markovgen.audits.page.page import audit_page
from markovgen.audits.records import ModelRow
from markovgen.pages.formats.html import to_html


@pytest.mark.parametrize(
    ("transform", "level"), [("difference", np.cumsum), ("log-return", lambda x: np.exp(x.cumsum()))]
)
def test_persistence_is_no_change_in_the_original_series(ar, transform, level):
    steps = ar(0, 1500) / 100
    found = mg.audit(level(steps), transform=transform, model="linear")
    baseline = found.result["models"][1]
    assert baseline["held_out_error"] == pytest.approx(np.mean(steps[found.rows] ** 2))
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
    assert "season removed" not in str(mg.audit(x, model="linear"))
    found = mg.audit(x + 3 * np.sin(np.arange(1200) / 8), model="linear")
    assert found.result["kappa"]["value"] == pytest.approx(0.5, abs=0.1)
    assert f"With the season removed: κ {found.result['kappa']['value']:.3f}" in str(found)


def test_no_more_effective_values_are_shown_than_there_are(ar):
    found = mg.audit(ar(-0.7, 600), model="linear")
    size = found.result["effective_sample_size"]["value"]
    assert size == pytest.approx(600 * 1.7 / 0.3, rel=0.4)
    for text in (str(found), to_html(audit_page(typed_document(found.result)))):
        assert "at least 600" in text
        assert f"{size:,.0f} " not in text


def test_the_effective_sizes_interval_holds_its_level(ar):
    runs, stream, paths = np.arange(1, 601), np.random.default_rng(0), ar(0.6, 600, paths=400)
    sizes = [memory(x, runs, choose_orders(x[:, None], runs), stream).effective_size for x in paths]
    assert sum(each.lower <= 150 <= each.upper for each in sizes) >= stats.binom.ppf(1e-4, len(paths), 0.95)
    assert np.median([each.upper / each.lower for each in sizes]) < 2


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
