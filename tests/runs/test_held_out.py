"""The held-out certificate in the main job."""

import dataclasses
import math

import numpy as np
import pytest
import torch
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeRegressor

import markovgen as mg
from markovgen.common.documents import to_json
from markovgen.runs.checks.networks import check_gap
from markovgen.runs.page.headline import on_the_risk
from markovgen.runs.pipeline import run_pipeline
from markovgen.runs.plan import plan_run

QUICK = {"n": 2048, "replicas": 1, "distances": False, "risk_samples": 4000}
NETWORK = {"steps": 100, "adversaries": 0}
LINEAR = {"model": LinearRegression(), "target": "next"}


def document_of(**settings):
    return run_pipeline(plan_run(**QUICK | settings)).document


def test_a_row_agrees_with_evaluate_on_the_same_path():
    process = mg.process("tanh-ar", dim=2)
    document = document_of(process=process, window=3, **LINEAR)
    (row,) = document.rows
    path = process.simulate(4096)[0]
    x = np.lib.stride_tricks.sliding_window_view(path[:2047], 3, axis=0).swapaxes(1, 2)
    result = mg.evaluate(LinearRegression().fit(x.reshape(len(x), -1), path[3:2048]), process, path, 2048, window=3)
    assert (row.held_out_n, row.held_out_kind, row.held_out_change) == (2048, "certified", "clipped")
    assert (row.held_out_risk, row.held_out_bound) == pytest.approx((result.held_out_risk, result.risk_bound))
    assert row.held_out_future_risk == pytest.approx(result.future_risk, abs=5 * row.held_out_future_risk_error)
    assert on_the_risk(document)[0].text.startswith(
        "Certified: the network has a bound on its future risk, from a held"
    )


def test_holding_out_changes_no_other_field():
    with_it, without = (to_json(document_of(held_out_ratio=each, **NETWORK).rows[0]) for each in (0.5, 0))
    assert with_it["held_out_n"] == 1024
    assert {name for name in with_it if with_it[name] != without[name]} <= {name for name in without if "held" in name}
    assert without["held_out_bound"] is None


def test_an_enclosed_loss_needs_no_clipping_and_the_training_certificate_leads():
    document = document_of(**NETWORK)
    (row,) = document.rows
    assert (row.held_out_change, row.held_out_future_risk) == ("none", row.future_risk)
    assert row.future_risk < row.held_out_bound < 1.5 * row.future_risk
    first, second = on_the_risk(document)
    assert "training states alone" in first.text
    assert "with the next 2048 states held out" in second.text


def test_the_bound_at_a_time_allows_for_what_the_chain_remembers():
    times = {"t": [2049, 2052, 2060, math.inf], "future": ["marginal", "conditional"]}
    rows = document_of(window=2, **LINEAR, **times).rows
    marginal, conditional = ([row for row in rows if row.future == each] for each in times["future"])
    assert [row.held_out_bound for row in marginal] == pytest.approx([marginal[-1].held_out_bound] * 4)
    assert conditional[0].held_out_vacuous
    bounds = [row.held_out_bound for row in conditional]
    assert bounds[0] > bounds[1] > bounds[2] > bounds[3]
    assert all(row.held_out_future_risk < row.held_out_bound for row in rows)


def test_the_gap_check_fails_a_bound_on_the_training_risk_of_an_overfitted_model():
    rows = document_of(model=DecisionTreeRegressor(), target="next", window=3, replicas=6, n=512).rows
    held_out_case = check_gap(rows, 0.05).cases[-1]
    assert (held_out_case.verdict, held_out_case.label.endswith("held-out bound")) == ("pass", True)
    false = [dataclasses.replace(row, held_out_bound=row.empirical_risk + 0.05) for row in rows]
    assert check_gap(false, 0.05).verdict == "fail"


@pytest.mark.parametrize(
    ("loss", "change"), [("cross-entropy", "mixed"), ("hinge", "clipped"), ("euclidean", "clipped")]
)
def test_every_kind_of_loss_is_bounded(loss, change):
    (row,) = document_of(process="iid", dim=4, target="sines", loss=loss, **NETWORK).rows
    assert (row.held_out_change, row.held_out_vacuous) == (change, False)
    assert row.held_out_future_risk < row.held_out_bound < row.held_out_future_risk + 0.05 * row.held_out_loss_max


def test_the_second_papers_net_gets_a_bound_on_fifteen_inputs():
    (row,) = document_of(model="accordion", target="matern", steps=200, n=4000, risk_samples=500).rows
    assert (row.held_out_kind, row.held_out_vacuous) == ("certified", False)
    assert row.held_out_future_risk < row.held_out_bound < 1.5 * row.held_out_future_risk


def test_an_own_target_needs_a_cap():
    own = {"model": LinearRegression(), "target": lambda x: 1 / x[:, 0, 0].clip(0.01)}
    (row,) = document_of(**own).rows
    assert row.held_out_bound is None
    assert "--loss-cap" in row.held_out_reason
    (capped,) = document_of(loss_cap=3, **own).rows
    assert capped.held_out_future_risk < capped.held_out_bound < 3 < capped.future_risk


def test_a_module_that_runs_along_the_batch_gets_no_certificate():
    class Peeking(torch.nn.Linear):
        def forward(self, x):
            return super().forward(x[:, -1].roll(-1, 0))

    (row,) = document_of(model=Peeking(1, 1), target="next", steps=5, n=256).rows
    assert row.held_out_bound is None
    assert "batch_first" in row.held_out_reason


@pytest.mark.parametrize("name", ["rotation", "fgn", "sigmoid-bm"])
def test_a_control_has_a_held_out_risk_and_no_bound(name):
    (row,) = document_of(process=name, n=256, **LINEAR).rows
    assert (row.held_out_risk is None, row.held_out_bound, row.held_out_kind) == (False, None, None)


def test_the_next_state_is_no_target_to_fit(refusal):
    assert "--task forecast" in refusal("run", "--target", "next", "--task", "fit")
