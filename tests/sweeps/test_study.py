"""What a study may say, and the keys of its cells. Nothing here computes a cell."""

import dataclasses
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import markovgen as mg
from markovgen import run_sweep
from markovgen.common.settings import real, setting
from markovgen.runs.settings import RunSettings
from markovgen.sweeps import plan
from markovgen.sweeps.gpus import take_place
from markovgen.sweeps.study import read_config, read_study


def cells(**tables):
    return plan.plan_cells(read_study(tables))


def key(**run):
    return cells(run=run)[0].key


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("[run]\nreplicsa = 2", "'replicsa'; did you mean 'replicas'"),
        ("[grid]\nsede = [1]", "[grid] 'sede'; did you mean 'seed'"),
        ("[grid]\nsigma = [1]", "'sigma'; did you mean 'param.sigma'"),
        ("[grids]\nseed = [1]", "'grids'; did you mean 'grid'"),
        ("[grid]\nparam.sigam = [1]", "'sigam'; did you mean 'sigma'"),
        ('[run]\nreplicas = "many"', "replicas must be a whole number"),
        ('[grid]\nlearning_rate = [0.1, "fast"]', "learning_rate must be a number"),
        ("[grid]\nseed = [1, true]", "seed must be a whole number"),
        ("[grid]\nseed = [1, 2026-01-01]", "seed in [grid] must be"),
        ("[run]\nseed = [1, 2]", "seed must be a whole number"),
        ("[run]\nparam = 3", "param must be a table"),
        ("[run]\nparam = 3\n[grid]\nparam.sigma = [1]", "param"),
        ("[run]\nseed.a = 3", "seed must be"),
        ("[run]\nseed = {}", "seed"),
        ("[run]\nprocess = 3", "process"),
        ("[grid]\nseed = 1", "seed in [grid] must be a list"),
        ("[grid]\nseed = []", "seed in [grid] is an empty list"),
        ("[grid]\nparam = {}", "param in [grid]"),
        ("[grid]\nn = [[]]", "n needs at least one value"),
        ("[grid]\nseed = [1, 2, 1]", "seed in [grid] has 1 twice"),
        ("[run]\nseed = 1\n[grid]\nseed = [2]", "seed is set both in [run] and in [grid]"),
        ("[run]\nkey-width = 1\nkey_width = 2", "key_width is given twice"),
        ("[run]\njobs = 2", "give it as --jobs"),
        ("[run]\nt = 100\n[grid]\nn = [64, 128]", "in the cell with n = 128: t 100 is before"),
        (f"[grid]\nseed = {list(range(101))}\nsteps = {list(range(1, 101))}", "101 of seed × 100 of steps"),
        ("[[case]]\nseed = 1", "needs a label"),
        ('[case]\nlabel = "a"', "[[case]]"),
        ('[[case]]\nlabel = "a"\n[[case]]\nlabel = "a"', "two cases have the label 'a'"),
        ('[[case]]\nlabel = "a"\ndeph = 1', "case 'a' 'deph'"),
        ('[[case]]\nlabel = "a"\nseed = 1\n[grid]\nseed = [2]', "seed is set both in case 'a'"),
        ('[run]\nprocess = "absent.py:step"', "absent.py"),
        ("[grid]\nseed = [1]\n[report]\ntitel = 'a'", "'titel'"),
        ("seed = 1", "seed is outside any table"),
        ("grid = 1", "[grid] must be a table"),
        ("[run\n", "not valid TOML"),
        ("", "empty"),
    ],
)
def test_a_bad_study_is_refused_before_any_work(refusal, tmp_path, text, said):
    (tmp_path / "study.toml").write_text(text)
    assert said in refusal("sweep", "study.toml")


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--jobs", "0"], "--jobs"),
        (["--device", "tpu"], "--device"),
        (["--out", "study.toml"], "is a file"),
        (["--out", "a-run"], "result.json"),
        (["--out", "other"], "not written by markovgen"),
        (["--csv", "study.toml"], "will not write"),
        (["--parquet", "absent/rows.parquet"], "no folder absent"),
        (["--scheduler", "nonsense"], "tcp://HOST:PORT"),
    ],
)
def test_a_bad_flag_is_refused_before_any_work(refusal, tmp_path, flags, said):
    (tmp_path / "study.toml").write_text("[grid]\nseed = [1]")
    for name in ("a-run/result.json", "other/sweep.json"):
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text("{}")
    assert said in refusal("sweep", "study.toml", *flags)


def test_python_gets_the_same_refusals():
    with pytest.raises(mg.InputError, match=r"FILE\.py:NAME"):
        run_sweep({"run": {"process": mg.process("iid")}})
    with pytest.raises(mg.InputError, match="seed in"):
        run_sweep({"grid": {"seed": range(10**30)}})
    with pytest.raises(mg.InputError, match="a study is"):
        run_sweep(3)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_study_from_windows_reads_the_same(tmp_path, encoding):
    file = tmp_path / "study.toml"
    file.write_bytes('[grid]\r\nseed = [\r\n1, # one\r\n2]\r\n[[case]]\r\nlabel = "κ"\r\n'.encode(encoding))
    assert [axes for axes, _ in read_study(file).points()] == [{"case": "κ", "seed": 1}, {"case": "κ", "seed": 2}]
    file.write_bytes("[run]\r\nkey-width = 4\r\nparam.sigma = 2\r\n".encode(encoding))
    assert read_config(file) == {"key_width": 4, "param": {"sigma": 2}}


def test_cases_cross_with_the_grid_and_override_the_run():
    planned = cells(
        run={"param": {"start": 0.1}, "depth": 1},
        grid={"param": {"sigma": np.array([0.5, 2])}, "n": [64, [64, 128]]},
        case=[{"label": "a"}, {"label": "b", "depth": 3, "param": {"start": 0.2}}],
    )
    assert [(c.settings["depth"], c.settings["param"], c.settings["n"]) for c in planned] == [
        (depth, {"sigma": sigma, "start": start}, n)
        for depth, start in ((1, 0.1), (3, 0.2))
        for sigma in (0.5, 2.0)
        for n in ([64], [64, 128])
    ]
    assert planned[-1].axes == {"case": "b", "param.sigma": 2.0, "n": [64, 128]}
    assert len({cell.key for cell in planned}) == 8


def test_a_key_ignores_spelling_and_defaults():
    spelled = {"process": "sin-bm", "dim": 1, "steps": 1000, "t": "inf", "param": {"sigma": 2.0, "start": 0.5}}
    assert key(n=[128, 64], **spelled) == key(param={"sigma": 2}, n=[64, 128]) != key(n=[64, 128])
    assert key(model="accordion", depth=4) == key(model="accordion") != key(model="accordion", depth=2)
    assert key(target="matern", dim=15, process="iid") == key(target="matern") != key(target="matern", process="iid")


def test_a_later_release_with_another_setting_keeps_the_keys(monkeypatch):
    before = key(seed=3, n=64)
    assert before == "aaae148e3015d33d"  # stored sweeps are found by this
    novelty = "novelty", float, setting(0.5, real(0, 1), "A later release's.", "Data")
    later = dataclasses.make_dataclass("Later", [novelty], bases=(RunSettings,), frozen=True, kw_only=True)
    monkeypatch.setattr("markovgen.runs.plan.RunSettings", later)
    (cell,) = cells(run={"seed": 3, "n": 64})
    assert (cell.settings["novelty"], cell.key) == (0.5, before)


SETTINGS = st.fixed_dictionaries(
    {},
    optional={
        "model": st.sampled_from(["transformer", "accordion"]),
        "depth": st.sampled_from([2, 4]),
        "param.sigma": st.sampled_from([1, 1.0, 2]),
        "n": st.sampled_from([64, [64], [64, 128]]),
    },
)


@given(st.lists(SETTINGS, min_size=2, max_size=6))
def test_keys_are_equal_just_when_the_runs_are(settings):
    planned = cells(case=[{"label": str(index), **each} for index, each in enumerate(settings)])
    runs = [json.dumps(cell.settings) for cell in planned]
    keys = [cell.key for cell in planned]
    assert len(set(runs)) == len(set(keys)) == len(set(zip(runs, keys, strict=True)))


def test_a_dry_run_lists_cells_and_writes_nothing(bench):
    bench.study("depth = [1, 8]\nhidden = [8, 2048]")
    listed, _ = bench.run("--dry-run")
    assert not bench.out.exists()
    assert (listed["to_compute"], listed["estimate"]["kind"]) == (4, "estimated")
    small, *_, large = listed["cells"]
    assert 0 < small["seconds"] < large["seconds"]
    assert 0 < small["bytes"] < large["bytes"]


def test_workers_take_one_gpu_each_and_a_new_one_takes_a_free_one(tmp_path):
    held = [take_place(tmp_path, "host") for _ in range(3)]
    assert [place for place, _ in held] == [0, 1, 2]
    held[1][1].release()
    assert take_place(tmp_path, "host")[0] == 1
    assert take_place(tmp_path, "other")[0] == 0
