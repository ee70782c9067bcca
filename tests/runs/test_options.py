import json
import math
import tomllib
from pathlib import Path

import numpy as np
import pytest
import torch
from scipy import stats

import markovgen as mg
from benchmarks.setups import set_up
from markovgen.cli import invoke
from markovgen.learning import training
from markovgen.sweeps.study import read_config
from simulators import PROCESSES


def losses(model, windows, labels=None):
    x = torch.tensor(windows)
    target = (torch.sin(math.tau * (x if labels is None else torch.tensor(labels))) / math.tau).mean((1, 2))
    return (model(x)[:, 0] - target).square().detach().numpy()


@pytest.mark.slow
def test_finite_times_and_both_futures(run_cli):
    flags = "--param", "sigma=0.02", "--param", "start=0.1", "--n", "64", "--t", "64,66,inf", "--s", "1,2"
    flags += "--checks", "duality,gap"
    _, document = run_cli(*flags, "--future", "conditional,marginal", "--out", "out")
    run, z = mg.load_run("out"), stats.norm.ppf((np.arange(20_000) + 0.5) / 20_000)
    assert len(document["rows"]) == 3 * 2 * 2 * 2
    for row in (row for row in document["rows"] if row["t"] != "inf"):
        path = run.path(64, row["replica"])[:, 0]
        start, steps = (0.1, row["t"]) if row["future"] == "marginal" else (path[-1], row["t"] - 64)
        law = (np.sin(math.asin(2 * start - 1) + 0.02 * math.sqrt(steps) * z) + 1) / 2
        risk = losses(run.model(64, row["replica"]), law[:, None, None]).mean()
        assert row["future_risk"] == pytest.approx(risk, rel=1e-3)
        assert row["w1"] == pytest.approx(stats.wasserstein_distance(path, law), abs=1e-5)
        assert row["distance_lower"] <= row["distance_upper"] <= row["w1"] * (1 + 1e-9)


@pytest.mark.parametrize(("dim", "window", "kind"), [(1, 2, "numerical"), (2, 2, "estimated")])
@pytest.mark.slow
def test_windows_and_dimensions(run_cli, dim, window, kind):
    import ot

    flags = "--n", "48", "--dim", str(dim), "--window", str(window), "--width", "8,4", "--heads", "1,3", "--out", "out"
    status, document = run_cli(*flags, "--param", "sigma=0.3")
    run, row = mg.load_run("out"), document["rows"][1]
    assert (status, row["future_risk_kind"], row["w1_kind"]) == (0, kind, "estimated")
    path, model = run.path(48, 1), run.model(48, 1)
    seen = np.stack([path[i : i + window] for i in range(48 - window + 1)])
    rng = np.random.default_rng(0)
    walks = rng.uniform(0, math.tau, (20_000, 1, dim)) + 0.3 * rng.normal(size=(20_000, window, dim)).cumsum(1)
    law = (np.sin(walks) + 1) / 2
    future = losses(model, law)
    assert row["empirical_risk"] == pytest.approx(losses(model, seen).mean(), rel=1e-9)
    assert abs(row["future_risk"] - future.mean()) < 4 * math.hypot(stats.sem(future), row["future_risk_error"])
    w1 = ot.emd2(
        [], [], ot.dist(seen.reshape(len(seen), -1), law[:8000].reshape(8000, -1), "cityblock"), numItermax=10**7
    )
    assert row["w1_lower"] <= w1 <= row["w1_upper"]
    assert row["w1"] == pytest.approx(w1, rel=0.1)


def test_a_forecaster_nears_the_bayes_risk_and_cannot_beat_it(run_cli):
    flags = "--task", "forecast", "--param", "sigma=0.3", "--n", "200", "--steps", "300", "--out", "out"
    _, document = run_cli(*flags)
    run, noise = mg.load_run("out"), document["forecast"]["bayes_risk"]["value"]
    for row in document["rows"]:
        assert noise < row["future_risk"] < 1.2 * noise < document["forecast"]["variance"]["value"]
        path = run.path(200, row["replica"])[:, None]
        assert row["empirical_risk"] == pytest.approx(
            losses(run.model(200, row["replica"]), path[:-1], path[1:]).mean()
        )
    assert "signal not learned" in Path("out/report.html").read_text(encoding="utf-8")


@pytest.mark.slow
def test_no_number_depends_on_jobs_or_on_the_other_replicas_and_lengths(run_cli):
    one, two = (run_cli("--jobs", jobs)[1] for jobs in "12")
    assert {**one, "seconds": None} == {**two, "seconds": None}
    assert len(list(Path("runs").iterdir())) == 2
    more = run_cli("--replicas", "3", "--n", "256")[1]
    for field in ("w1", "empirical_risk", "future_risk", "norm"):
        assert more["rows"][1][field] == pytest.approx(one["rows"][3][field], rel=1e-4)
    assert run_cli("--seed", "1", "--n", "256")[1]["rows"][1]["w1"] != one["rows"][3]["w1"]


def test_a_diverged_replica_has_no_figures_and_is_named(tmp_path, monkeypatch, capsys):
    def poisoned(task, schedule, inputs, labels, replicas, *rest):
        inputs = inputs.copy()
        for place, replica in enumerate(replicas):
            if (inputs.shape[1], replica) != (64, 0):
                inputs[place] = math.nan
        return training.train_on(task, schedule, inputs, labels, replicas, *rest)

    monkeypatch.setattr("markovgen.runs.stages.networks.train_on", poisoned)
    assert invoke(["run", "--n", "64,128", "--replicas", "2", "--steps", "5", "--out", str(tmp_path)]) == 0
    rows = json.loads((tmp_path / "result.json").read_text(), parse_constant=pytest.fail)["rows"]
    assert [(row["diverged"], row["gap"] is None, row["bound"] is None) for row in rows] == [(False,) * 3] + [
        (True,) * 3
    ] * 3
    assert "3 networks diverged" in capsys.readouterr().out


def test_if_all_diverge_the_run_cannot_finish(refusal):
    flags = "--n", "64", "--replicas", "2", "--steps", "30", "--learning-rate", "1e8"
    assert "lower --learning-rate" in refusal("run", *flags, status=3)


def test_flags_override_a_config_file(run_cli):
    Path("study.toml").write_text(
        '[run]\nseed = 4\nsteps = 999\nt = ["inf", 300]\nkey-width = 3\nparam = {sigma = 2, start = 0}'
    )
    settings = run_cli("--config", "study.toml", "--param", "start=1")[1]["settings"]
    assert [settings[key] for key in ("seed", "steps", "t", "key_width")] == [4, 20, [300, "inf"], [3]]
    assert settings["param"] == {"sigma": 2, "start": 1}
    assert set_up(**settings).settings.t == (300, math.inf)


@pytest.mark.parametrize("study", sorted(Path(__file__).parents[2].glob("experiments/*.toml")), ids=lambda p: p.stem)
def test_each_study_is_valid_and_has_its_report(study, tmp_path):
    if list(tomllib.loads(study.read_text("utf-8"))) != ["run"]:
        assert invoke(["sweep", str(study), "--out", str(tmp_path / "out"), "--dry-run"]) == 0
        assert (study.parents[1] / "reports" / study.stem / "README.md").exists()
        return
    assert set_up(**read_config(study)).settings.n
    assert (study.parents[1] / "reports" / f"{study.stem}.html").exists()


@pytest.mark.parametrize("name", PROCESSES)
@pytest.mark.slow
def test_every_process_runs_through_the_main_job(run_cli, name):
    size = () if PROCESSES[name].free_dim else ("--dim", "2", "--target", "sine", "--checks", "duality,transient,gap")
    status, document = run_cli("--process", name, *size, "--steps", "2", "--out", "out")
    broken = document["process"]["breaks"]
    assert status == bool(broken)
    kind = "assumed" if broken else "numerical" if name in ("double-well", "finite", "tokens") else "certified"
    assert {row["bound_kind"] for row in document["rows"]} == {kind}
    assert not broken or broken in Path("out/report.html").read_text(encoding="utf-8")


def test_a_forecasts_label_does_not_count_against_the_limit_on_inputs(run_cli, refusal):
    flags = "--target", "next", "--dim", "8", "--n", "128", "--steps", "2", "--checks", "gap", "--risk-samples", "200"
    _, document = run_cli(*flags, "--window", "32", "--no-distances")
    assert document["inputs"] == 264
    assert {row["held_out_kind"] for row in document["rows"]} == {"certified"}
    assert "over the limit of 256" in refusal("run", *flags, "--window", "33")


def test_no_fresh_path_is_drawn_to_test_a_vacuous_bound(run_cli):
    flags = "--process", "tanh-ar", "--dim", "6", "--n", "256", "--steps", "2", "--effort", "0"
    _, document = run_cli(*flags, "--checks", "coverage", "--risk-samples", "200")
    assert document["checks"][0]["verdict"] == "vacuous"
    assert [each["paths"] for each in document["distances"]] == [2]
