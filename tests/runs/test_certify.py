"""`certify`, and the certificates in a run's rows."""

import json
import math
from pathlib import Path

import pytest
import torch

import markovgen as mg
from markovgen.cli import invoke
from markovgen.runs.page import slack, summary
from markovgen.runs.saved import document_of

QUICK = {"replicas": 2, "steps": 300, "checks": ["duality", "gap"], "adversaries": 0}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return mg.run_job(n=[32, 2048], out=tmp_path_factory.mktemp("run"), **QUICK | {"adversaries": 1})


def test_it_repeats_the_row_and_brackets_autograds_norms(run):
    row, found = run.rows[3], mg.certify(run.folder, 2048, 1, effort=1)
    assert (found.bound, found.upper, found.kind) == (row["bound"], row["norm"], "certified")
    assert found.empirical_risk == pytest.approx(row["empirical_risk"])
    x = torch.linspace(0, 1, 4001, dtype=torch.float64, requires_grad=True)
    derivative, largest = (run.model(2048, 1)(x[:, None, None])[:, 0] - torch.sin(math.tau * x) / math.tau) ** 2, 0
    for norm in mg.certify(run, 2048, 1, s=4).norms:
        (derivative,) = torch.autograd.grad(derivative.sum(), x, create_graph=True)
        largest = max(largest, derivative.abs().max().item())
        assert largest <= norm.upper <= 1.05 * largest


def test_the_path_length_is_the_least_that_will_do(run):
    bound = mg.certify(run).bound
    assert mg.certify(run, epsilon=bound).path_length == 2048
    assert mg.certify(run, epsilon=bound / 2).path_length > 4 * 2048 * 0.7
    assert mg.certify(run, epsilon=1e-30).path_length is None


def test_changed_weights_are_certified_as_they_now_are(run):
    model = run.model(2048, 0)
    before = mg.certify(model)
    with torch.no_grad():
        model.readout_bias += 1
    assert mg.certify(model).empirical_risk == pytest.approx(1, abs=0.02)
    assert mg.certify(model).lower > 2 * before.upper
    with torch.no_grad():
        model.readout[0, 0] = math.nan
    with pytest.raises(mg.InputError, match="finite"):
        mg.certify(model)


def test_a_spent_budget_leaves_a_wider_bracket_that_is_still_sound(run):
    tight, hurried = mg.certify(run, s=3), mg.certify(run, s=3, effort=1e-6, seconds=1e-6)
    assert not hurried.converged
    assert hurried.lower <= tight.upper <= hurried.upper


def test_a_run_of_the_first_format_is_certified():
    run = mg.load_run(Path(__file__).parents[1] / "fixtures" / "format-1")
    row = run.rows[0]
    found = mg.certify(run, row["n"], row["replica"], s=row["s"])
    assert row["norm"] <= found.upper <= 1.1 * row["norm"]
    assert row["gap"] < found.bound


def test_the_slack_figure_has_every_rung_in_a_possible_order(run):
    longest = summary.leading(document_of(run))
    first = {rung.label: rung.log10[0] for rung in slack.ladder(longest)}
    assert len(first) == 9
    assert first["observed gap"] < first["spectral certificate"] < first["certified norm × explicit bound"]
    assert first["observed gap"] < first["certified norm × measured W1"] < first["certified norm × explicit bound"]
    assert first["observed gap"] < first["adversarial gap in the class"] < first["class norm × explicit bound"]


def test_the_command_prints_text_or_json(run, capsys):
    assert invoke(["certify", str(run.folder), "--s", "2", "--epsilon", "1e-5"]) == 0
    assert "‖g‖_2 ≤" in capsys.readouterr().out
    assert invoke(["certify", str(run.folder), "--n", "32", "--t", "inf", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["risk_bound"] == pytest.approx(run.rows[0]["risk_bound"], rel=0.02)


@pytest.mark.parametrize(
    "flags", ["--n 5", "--replica 2", "--s 5", "--t 10", "--epsilon 0", "--seconds -1", "--delta 1"]
)
def test_bad_requests_are_refused(run, refusal, flags):
    assert flags.split()[0][2:] in refusal("certify", str(run.folder), *flags.split())


def own_chain():
    return mg.step_process(lambda x, noise: 0.5 * x + 0.5 / (1 + 2.7**-noise))


@pytest.mark.parametrize(
    ("make", "settings", "kind"),
    [
        (own_chain, {}, "estimated"),
        (lambda: "sin-bm", {"assume_kappa": 0.7}, "assumed"),
        (lambda: "rotation", {}, "assumed"),
        (lambda: "sin-bm", {"effort": 0}, "estimated"),
    ],
)
@pytest.mark.slow
def test_no_risk_is_called_certified_unless_all_that_it_rests_on_is_proved(tmp_path, make, settings, kind):
    process = make()
    run = mg.run_job(
        process, n=20000, out=tmp_path, **QUICK | {"replicas": 1, "checks": "none", "held_out_ratio": 0}, **settings
    )
    assert run.rows[0]["bound_kind"] == kind
    assert "certifi" not in (tmp_path / "report.html").read_text("utf-8").lower()
    if make is own_chain:
        assert mg.certify(run).bound is None
        assert mg.certify(run, process=process).kind == "estimated"


@pytest.mark.slow
def test_a_subclass_does_not_borrow_the_constants_of_the_process_whose_name_it_inherits(tmp_path):
    class Mine(type(mg.process("iid"))):
        pass

    run = mg.run_job(Mine(), n=16, replicas=1, steps=1, checks="none", adversaries=0, out=tmp_path)
    assert mg.certify(run).bound is None


def test_on_a_finite_chain_a_bound_above_the_range_on_its_states_is_vacuous(tmp_path):
    run = mg.run_job("finite", n=[3, 1024], out=tmp_path, **QUICK | {"replicas": 1})
    x = torch.tensor(run.path(1024, 0)).unique()
    losses = (run.model(3, 0)(x[:, None, None])[:, 0] - torch.sin(math.tau * x) / math.tau) ** 2
    assert run.rows[0]["trivial_bound"] == pytest.approx((losses.max() - losses.min()).item(), rel=1e-4)
    assert [row["vacuous"] for row in run.rows] == [True, False]
    assert [mg.certify(run, n).vacuous for n in (3, 1024)] == [True, False]
