"""A sentence claims no more than the numbers behind it."""

import itertools
import re
from fractions import Fraction
from statistics import median

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import markovgen as mg
from markovgen.cli import invoke
from markovgen.pages.numbers import confidence

QUICK = {"replicas": 1, "steps": 20, "checks": "none", "adversaries": 0, "effort": 0.2}
TWO_STATES = {"matrix": [[0.9, 0.1], [0.3, 0.7]], "points": [0.2, 0.7]}


@pytest.fixture
def summary(tmp_path, capsys):
    """What a small run prints, on one line, with its rows and its page."""

    def run(flags):
        invoke(f"run --steps 100 --replicas 2 --adversaries 0 --out {tmp_path} {flags}".split())
        printed = " ".join(capsys.readouterr().out.split())
        return printed, mg.load_run(tmp_path).rows, (tmp_path / "report.html").read_text("utf-8")

    return run


def test_the_headline_gives_the_median_as_a_median_and_the_largest_factor_as_the_largest(summary):
    printed, rows, _ = summary("--param sigma=0.25 --n 64,256 --replicas 5 --checks gap")
    factors = [row["risk_bound"] / row["empirical_risk"] for row in rows if row["n"] == 256]
    middle, least, largest = map(
        float, re.search(r"median bound is (\S+) .*? from (\S+) to (\S+) times", printed).groups()
    )
    assert (middle, least) == pytest.approx((median(factors), min(factors)), rel=0.01)
    assert max(factors) <= largest <= 1.01 * max(factors)
    assert "at most" not in printed
    assert "N = 64" not in printed.partition("transformer on")[0]


@given(st.floats(1e-300, 1, exclude_max=True))
def test_a_printed_probability_is_exact(delta):
    text = confidence(delta)
    printed = 1 - Fraction(text[4:]) if text.startswith("1 − ") else Fraction(text)
    assert printed == 1 - Fraction(str(delta))


def test_a_small_delta_is_not_printed_as_certainty(summary, tmp_path, capsys):
    printed, _, page = summary("--n 4096 --delta 1e-7 --checks none")
    invoke(["certify", str(tmp_path), "--effort", "0.2"])
    for text in (printed, page, capsys.readouterr().out):
        assert "probability 1 − 1e-07" in text
        assert "100% quantile" not in text


def test_another_process_cannot_certify_a_run(tmp_path):
    run = mg.run_job(param={"sigma": 0.01}, n=256, out=tmp_path, **QUICK)
    for other in (mg.process("sin-bm"), mg.process("iid"), mg.process("sin-bm", sigma=0.0100001), "sin-bm"):
        with pytest.raises(mg.InputError, match="process that made this run"):
            mg.certify(run, process=other)
    assert mg.certify(run, process=mg.process("sin-bm", sigma=0.01), effort=0.2).bound == run.rows[0]["bound"]


def test_another_process_cannot_stand_in_for_your_own(tmp_path):
    class Mine(type(mg.process("sin-bm"))):
        pass

    run = mg.run_job(Mine(sigma=0.01), n=256, out=tmp_path, **QUICK | {"replicas": 2})
    with pytest.raises(mg.InputError, match="does not give the stored path"):
        mg.certify(run, process=mg.process("sin-bm"))
    assert mg.certify(run, replica=1, process=Mine(sigma=0.01), effort=0.2).bound == run.rows[1]["bound"]


def test_a_finite_chains_risk_is_a_sum_over_its_windows(tmp_path):
    futures = {"t": [66, "inf"], "future": ["marginal", "conditional"], "distances": False}
    run = mg.run_job("finite", param=TWO_STATES, window=5, n=64, out=tmp_path, **QUICK | futures | {"effort": 0})
    matrix, points = np.array(TWO_STATES["matrix"]), np.array(TWO_STATES["points"])
    routes = np.array(list(itertools.product((0, 1), repeat=5)))
    chances = np.array([0.75, 0.25])[routes[:, 0]] * matrix[routes[:, :-1], routes[:, 1:]].prod(1)
    outputs = run.model(64, 0)(torch.tensor(points[routes][..., None])).detach().numpy()[:, 0]
    losses = (outputs - (np.sin(2 * np.pi * points[routes]) / (2 * np.pi)).mean(1)) ** 2
    assert run.rows[-1]["future_risk"] == pytest.approx(chances @ losses, rel=1e-9)
    assert {(row["future_risk_kind"], row["future_risk_error"]) for row in run.rows} == {("numerical", 0.0)}


def test_a_gap_that_may_be_noise_has_its_error_beside_it(summary):
    printed, _, page = summary("--window 4 --n 4096 --risk-samples 100 --effort 0 --no-distances")
    for text in (printed, page):
        assert "± error" in text
        assert "much of the gap may be error" in text


def test_an_exact_gap_has_no_such_warning(summary):
    printed, _, _ = summary("--n 64 --effort 0 --checks none")
    assert "error" not in printed


@pytest.mark.parametrize("loss", ["cross-entropy", "hinge"])
def test_tied_outputs_are_refused(refusal, loss):
    chain = "--process finite --dim 2 --param matrix=[[0.9,0.1],[0.3,0.7]] --param points=[[1,0],[0,1]]"
    flags = f"run {chain} --task forecast --target sines --loss {loss} --n 64 --no-distances"
    assert "two outputs tie" in refusal(*flags.split())


def test_no_probability_is_given_where_there_is_no_bound(summary):
    printed, _, page = summary("--table breast-cancer --model shallow --hidden 8")
    assert "with probability" not in printed + page


def test_a_vacuous_check_is_not_reported_as_a_success(summary):
    printed, _, page = summary("--window 4 --n 64 --effort 0.1 --no-distances --risk-samples 500 --held-out-ratio 0")
    for text in (printed, page):
        assert "No check failed" not in text
        assert "No check was decisive. Vacuous, with no chance to fail: gap." in text
