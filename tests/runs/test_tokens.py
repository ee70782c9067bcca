"""Next-symbol prediction in the main job: on a known chain, and on a user's sequence."""

import itertools
import math
import warnings

import numpy as np
import pytest
import torch
from scipy.special import log_softmax

import markovgen as mg
from markovgen.cli import invoke
from markovgen.learning.losses import ALL_LOSSES
from markovgen.pages.parts import Figures
from markovgen.runs.page import headline, tokens, words
from markovgen.runs.pipeline import run_pipeline
from markovgen.runs.plan import plan_run
from markovgen.runs.tokens import risks

QUICK = {"n": 4096, "replicas": 1, "steps": 60, "window": 2, "depth": 1}
PROCESS = mg.process("tokens", symbols=3, order=2, concentration=2)
TEXT = "".join("abc"[code] for code in PROCESS.simulate(8192)[0].argmax(axis=1))


def document_of(**settings):
    return run_pipeline(plan_run(**QUICK | settings)).document


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    times = {"t": [4096, 4097, "inf"], "future": ["marginal", "conditional"]}
    return mg.run_job(PROCESS, **QUICK, **times, mixing="path", out=tmp_path_factory.mktemp("tokens"))


def stationary_pairs():
    matrix = np.zeros((9, 9))
    for old, new, symbol in itertools.product(range(3), repeat=3):
        matrix[3 * old + new, 3 * new + symbol] = PROCESS.matrix[3 * old + new, symbol]
    return np.linalg.matrix_power(matrix, 1000)[0]


def test_the_future_risk_is_the_sum_over_all_windows(run):
    windows = np.eye(3)[list(itertools.product(range(3), repeat=2))]
    losses = -log_softmax(run.model(4096, 0)(torch.tensor(windows)).detach().numpy(), axis=1)
    by_context = (PROCESS.matrix * losses).sum(axis=1)
    codes = run.path(4096, 0).argmax(axis=1)
    rows = {(row["t"], row["future"]): row for row in run.rows}
    stationary = rows["inf", "marginal"]
    assert stationary["future_risk"] == pytest.approx(stationary_pairs() @ by_context, rel=1e-12)
    assert (stationary["future_risk_kind"], stationary["future_risk_error"]) == ("numerical", 0)
    assert rows[4097, "conditional"]["future_risk"] == pytest.approx(by_context[3 * codes[-2] + codes[-1]])
    assert rows[4096, "conditional"]["future_risk"] == pytest.approx(losses[3 * codes[-3] + codes[-2], codes[-1]])
    assert rows[4097, "conditional"]["held_out_vacuous"]

    entropy_rate = -stationary_pairs() @ (PROCESS.matrix * np.log(PROCESS.matrix)).sum(axis=1)
    assert run.result["entropy_rate"] == pytest.approx(entropy_rate)
    assert 0 < stationary["excess_risk"] == pytest.approx(stationary["future_risk"] - entropy_rate)
    true_losses = -np.log(PROCESS.matrix[3 * codes[:-2] + codes[1:-1], codes[2:]])
    assert stationary["training_excess"] == pytest.approx(stationary["empirical_risk"] - true_losses.mean())

    (figure,) = run.result["learned_chances"]
    pairs = sorted(zip(figure["reference"], figure["learned"], strict=True))
    expected = sorted(zip(PROCESS.matrix.ravel(), np.exp(-losses).ravel(), strict=True))
    np.testing.assert_allclose(pairs, expected, atol=1e-5)


def test_the_baselines_are_add_beta_counts(run):
    text = "".join(map(str, run.path(4096, 0).argmax(axis=1)))
    triples = [text[first : first + 3] for first in range(4094)]
    counts = np.array([triples.count("".join(each)) for each in itertools.product("012", repeat=3)]).reshape(9, 3)
    losses = -np.log((counts + 1) / (counts.sum(axis=1, keepdims=True) + 3))
    baselines = {each["order"]: each for each in run.result["baselines"]}
    assert list(baselines) == [0, 1, 2, 3, 4]
    assert baselines[2]["future_risk"] == pytest.approx(stationary_pairs() @ (PROCESS.matrix * losses).sum(axis=1))
    assert baselines[2]["empirical_risk"] == pytest.approx((counts * losses).sum() / 4094)
    excesses = [each["future_risk"] - run.result["entropy_rate"] for each in baselines.values()]
    assert 0 < excesses[2] < excesses[3] < excesses[4] < excesses[1] < excesses[0]


def test_the_certificate_from_the_path_says_that_it_assumes_the_order(run):
    (row,) = [row for row in run.rows if (row["t"], row["future"]) == ("inf", "marginal")]
    (known,) = document_of(process=PROCESS).rows
    assert (row["held_out_kind"], known.held_out_kind) == ("order-assumed", "certified")
    assert row["held_out_future_risk"] < known.held_out_bound < row["held_out_bound"] < 1.3 * row["future_risk"]
    assert known.mixing.mixing_time < row["mixing_time"]
    assert row["mixing_time"] == mg.estimate_mixing(TEXT, order=2, delta=0.01).mixing_time
    page = (run.folder / "report.html").read_text(encoding="utf-8")
    assert "assumes an order of at most 2" in page
    assert "Learned and true transition probabilities" in page
    assert "Certified" not in page


@pytest.mark.parametrize("loss", ["cross-entropy", "squared"])
def test_a_sampled_risk_agrees_with_the_exact_one_and_beats_plain_sampling(monkeypatch, loss):
    logits = np.log(PROCESS.matrix) if loss == "cross-entropy" else PROCESS.matrix

    def model(x):
        return logits[3 * x[:, -2].argmax(axis=1) + x[:, -1].argmax(axis=1)] + 0.1 * x[:, 0]

    def losses(outputs, labels):
        return ALL_LOSSES[loss].of(outputs, labels, np)[None]

    def risk():
        rng = np.random.default_rng(0)
        return risks.next_symbol_risks(model, losses, PROCESS.law(window=8), 5000, rng, loss == "cross-entropy")[0]

    exact = risk()
    monkeypatch.setattr(risks, "MOST_LISTED", 0)
    sampled = risk()
    assert (exact.kind, sampled.kind) == ("numerical", "estimated")
    assert abs(sampled.value - exact.value) < 4 * sampled.error
    x = PROCESS.law(window=9).sample(5000, np.random.default_rng(1)).reshape(5000, 9, 3)
    plain = losses(model(x[:, :-1]), x[:, -1])[0]
    plain_error = plain.std() / math.sqrt(5000)
    assert abs(plain.mean() - exact.value) < 4 * plain_error
    assert sampled.error < plain_error / 2


def test_a_trap_gives_a_vacuous_row_that_names_it():
    matrix = [[0.5, 0.5, 0], [0.5, 0.5 - 1e-7, 1e-7], [1e-8, 0, 1 - 1e-8]]
    (row,) = document_of(process="tokens", param={"matrix": matrix}, mixing="path", steps=5).rows
    assert row.held_out_vacuous
    assert row.held_out_future_risk > row.held_out_risk + 0.3  # the path is no guide to the future
    assert "'2' (0 visits)" in row.held_out_reason


def test_the_defaults_are_those_of_the_usual_experiment():
    plan = plan_run(process="tokens")
    settings = plan.settings
    assert (settings.model, settings.window, settings.loss, settings.n[-1]) == ("gpt", 16, "cross-entropy", 16384)
    assert (settings.param["symbols"], settings.param["order"], settings.checks) == (4, 2, ("gap",))
    assert {"adversaries", "distances", "effort"} <= set(plan.unused)
    assert plan_run(process="tokens", param={"symbols": 27, "order": 1}, window=32).inputs == 27 * 33


@pytest.mark.slow
@pytest.mark.parametrize("model", ["gpt", "transformer"])
def test_the_usual_experiment_comes_near_the_entropy_rate_and_is_certified(model):
    with warnings.catch_warnings(action="error"):
        plan = plan_run(process="tokens", model=model, n=16384, replicas=1, mixing="path")
    document = run_pipeline(plan).document
    (row,) = document.rows
    assert 1 <= row.future_risk / document.tokens.entropy_rate <= 1.02
    assert row.held_out_future_risk < row.held_out_bound < 1.2 * row.future_risk


@pytest.mark.parametrize(
    ("settings", "words"),
    [({"window": 1}, "shorter than the order 2"), ({"model": "transformer", "window": 8}, "no positional code")],
)
def test_a_model_that_cannot_see_the_context_is_warned_of(settings, words):
    with pytest.warns(UserWarning, match=words):
        plan_run(process="tokens", **settings)


def test_a_sequence_gives_the_certificate_of_the_run_whose_path_it_is(run):
    (simulated,) = [row for row in run.rows if (row["t"], row["future"]) == ("inf", "marginal")]
    document = document_of(sequence=TEXT, order=2, alphabet="abc")
    (row,) = document.rows
    assert (row.empirical_risk, row.held_out_bound) == (simulated["empirical_risk"], simulated["held_out_bound"])
    assert (row.held_out_kind, row.future_risk_kind, row.excess) == ("order-assumed", "estimated", None)
    assert abs(row.future_risk - simulated["future_risk"]) < 4 * row.future_risk_error < 0.05
    assert document.tokens.entropy_rate is None
    (figures,) = [part for part in tokens.section(document) if isinstance(part, Figures)]
    assert [panel.name for panel in figures.panels] == ["transitions", "baselines"]


def test_a_users_own_module_trains_on_a_list_whose_alphabet_is_assumed():
    module = torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Linear(6, 3))
    document = run_pipeline(plan_run(sequence=list(TEXT), order=2, model=module, window=2, n=4096, steps=40)).document
    assert document.rows[0].held_out_kind == "order-and-alphabet-assumed"
    assert "no symbol can occur but those seen" in headline.on_the_risk(document)[0].text
    assert "the 3 symbols which occur are the whole alphabet" in " ".join(words.findings(document))


def test_a_rejected_order_withholds_the_bound(run_cli, tmp_path, capsys):
    (tmp_path / "text.txt").write_text(TEXT)
    status, document = run_cli("--sequence", "text.txt", "--order", "1", "--window", "2", "--n", "256", "--out", "out")
    row = document["rows"][0]
    assert (status, row["held_out_bound"], row["held_out_kind"]) == (0, None, None)
    assert row["order_p_value"] < 1e-10
    assert "the order 1 is rejected" in (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    assert mg.load_run("out").path(256, 1).argmax(axis=1).tolist() == ["abc".index(each) for each in TEXT[:256]]
    assert invoke(["report", "out", "--out", "again"]) == 0


@pytest.mark.filterwarnings("ignore:.*stored cell")
def test_a_sweep_follows_the_content_of_its_sequence(tmp_path):
    def rows(sequence, out):
        study = {"run": QUICK | {"sequence": sequence, "n": 256, "steps": 2}, "grid": {"order": [2]}}
        sweep = mg.run_sweep(study, out=tmp_path / out, jobs=1)
        return sweep.cells[0].key, sweep.rows[0]["empirical_risk"]

    file = tmp_path / "text.txt"
    file.write_text(TEXT[:1000])
    key, risk = rows(TEXT[:1000], "memory")
    other_key, other_risk = rows(list(TEXT[1000:2000]), "memory")
    assert key != other_key
    assert rows(str(file), "file")[1] == risk != other_risk
    file.write_text(TEXT[1000:2000])
    assert rows(str(file), "file")[1] == other_risk


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--process tokens --param order=7", "over the limit of 4096"),
        ("--process tokens --param matrix=[[0.5,0.4],[0.5,0.5]]", "row 0 of matrix sums to 0.9"),
        ("--process tokens --param matrix=[[1,1e-300],[1e-300,1]]", "does not mix"),
        ("--process tokens --order 3", "--param order=3"),
        ("--process tokens --checks coverage", "only gap"),
        ("--mixing path", "needs symbols"),
        ("--sequence text.txt", "needs --order"),
        ("--sequence nothing.txt --order 1", "there is no file"),
        ("--sequence text.txt --order 1 --alphabet ab", "outside the alphabet"),
        ("--sequence text.txt --order 8", "over the limit of 4096"),
        ("--sequence text.txt --order 1 --n 8190", "too few to train on"),
        ("--sequence text.txt --order 1 --mixing known", "leave out --mixing"),
        ("--sequence text.txt --order 1 --held-out-ratio 0", "raise --held-out-ratio"),
        ("--sequence text.txt --order 1 --window 0", "--window must be"),
    ],
)
def test_a_refusal_names_its_cause(refusal, tmp_path, flags, words):
    (tmp_path / "text.txt").write_text(TEXT)
    assert words in refusal("run", *flags.split())
