"""The second paper's analyses, on made-up learning curves with a known truth. Each must come out either way."""

import math
from dataclasses import asdict, replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from markovgen.composition.measures import ReluNorms
from markovgen.composition.rates import predicted_rates
from markovgen.composition.targets import PredictedRates
from markovgen.findings.composition import effective
from markovgen.findings.composition.learners import learning_problems
from markovgen.findings.composition.seeds import mean, slopes_by_unit
from markovgen.findings.pool import Pool
from markovgen.findings.registry import COMPOSITION_ANALYSES
from markovgen.findings.setups import PlacedRun
from markovgen.pages.formats.images import image
from markovgen.pages.parts import Figures
from markovgen.runs.records import ConstantRisk, DataRecord, ErrorRates, Invariance, NetworkSpectra
from markovgen.runs.settings import RunSettings
from tests.findings import made_up
from tests.findings.made_up import record

LENGTHS = (250, 1000, 4000)
CORNERS = [(g, h) for g in (1, 8) for h in (0.5, 8)]


def runs(
    model="accordion",
    error=lambda n: n**-0.5,
    *,
    nu=(8, 8),
    middle=3,
    kappa=0.0,
    seeds=4,
    n=LENGTHS,
    replicas=1,
    fields=lambda n: {},
    spectrum=None,
    group=None,
    **more,
):
    """Seeds differ much in difficulty, and a learner's own noise is small: only a paired comparison sees through it."""
    noise = np.random.default_rng(list(repr((model, nu, kappa, more)).encode()))
    dims = (5, middle, 20)
    target = {"nu": list(nu), "dims": [middle, 20], "group": group}
    junctions = dict.fromkeys(("singular_values", "activation_singular_values"), ([1.0] * 9, spectrum))
    made = []
    for seed in range(seeds):
        rows = []
        for length in n:
            for replica in range(replicas):
                risk = error(length) * math.exp(0.4 * (seed % 4) + 0.01 * noise.normal())
                usual = {"future_risk": risk, "gap": risk / 2, "constant": ConstantRisk(10.0)}
                rows.append(made_up.row(length, replica, **usual, **fields(length)))
        chosen = {"process": "copula-ar", "param": {"a": kappa}, "model": model, "target_param": target, "seed": seed}
        document = replace(
            made_up.EMPTY,
            process=DataRecord("copula-ar", 5, {"a": kappa}, kappa),
            settings=RunSettings(**chosen | more),
            rows=rows,
            spectra=[record(NetworkSpectra, n=length, replica=0, **junctions) for length in n if spectrum],
            predicted=PredictedRates(**asdict(predicted_rates(dims, nu)), dims=dims, nu=nu),
        )
        made.append(PlacedRun({}, document))
    return made


def norms(**given):
    return {"relu": record(ReluNorms, **given)}


def ask(name, *groups):
    return made_up.ask(name, *(run for group in groups for run in group))


def column(answer, table, name):
    return [each[name] for each in made_up.records(answer, table)]


@pytest.mark.parametrize(
    ("factor", "verdict", "words"),
    [(1.2, "agrees", "beats"), (0.8, "disagrees", "loses to"), (1.0, "inconclusive", "cannot be told from")],
)
def test_a_contest_comes_out_either_way(factor, verdict, words):
    answer = ask("learning-curves", runs("shallow", lambda n: factor * n**-0.5), runs())
    assert answer.verdict.text == verdict
    assert f"N = 4,000 the accordion net {words} the shallow net" in answer.headline
    assert column(answer, "error-ratios", "ratio of errors")[0].value == pytest.approx(1 / factor, rel=0.03)


def test_losing_where_the_inner_function_is_rough_refutes_nothing():
    answer = ask("learning-curves", runs(nu=(1, 8)), runs("kernel", lambda n: 0.5 * n**-0.5, nu=(1, 8)))
    assert answer.verdict.text == "inconclusive"
    assert "loses to kernel ridge" in answer.headline


def test_replicas_of_one_target_do_not_count_as_seeds():
    both = [runs(model, lambda n, c=c: c, seeds=2, replicas=8) for model, c in (("accordion", 1), ("shallow", 2))]
    answer = ask("learning-curves", *both)
    assert answer.verdict.text == "inconclusive"
    assert column(answer, "error-ratios", "ratio of errors") == [pytest.approx(0.5, rel=0.02)]


def test_a_learner_that_learns_nothing_is_named():
    assert "constant" not in " ".join(ask("learning-curves", runs()).findings)
    assert "No better than a constant" in ask("learning-curves", runs(error=lambda n: 11.0)).findings[-1]
    answer = ask("slopes", runs(error=lambda n: 100 * n**-0.5))
    assert column(answer, "slopes", "verdict")[0].text == "no better than a constant"
    assert answer.verdict.text == "inconclusive"


def test_the_interval_is_students():
    values = np.random.default_rng(0).normal(size=5)
    assert mean([*values, math.nan]).ends == pytest.approx(tuple(stats.ttest_1samp(values, 0).confidence_interval()))
    assert mean(values[:2]).side(100.0).text == "not resolved"


@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.lists(st.floats(-5, 5), min_size=2, max_size=6))
def test_a_slope_is_that_of_least_squares(logs):
    n = [10 * (k + 1) ** 2 for k in range(len(logs))]
    slopes = slopes_by_unit(pd.DataFrame([logs, [math.nan, *logs[1:]]], columns=n))
    assert slopes.tolist() == [pytest.approx(np.polyfit(np.log(n), logs, 1)[0], abs=1e-9)]


@pytest.mark.parametrize(
    ("model", "slope", "verdict"),
    [
        ("accordion", -1 / 3, "as predicted"),
        ("accordion", -0.2, "flatter"),
        ("kernel", -0.2, "as predicted"),
        ("kernel", -1 / 3, "steeper"),
    ],
)
def test_each_learner_meets_its_own_prediction(model, slope, verdict):
    answer = ask("slopes", runs(model, lambda n: n**slope, nu=(8, 1)))
    assert column(answer, "slopes", "verdict")[0].text == verdict
    assert column(answer, "slopes", "fitted")[0].value == pytest.approx(slope, abs=0.01)
    assert answer.verdict.text == ("does not show at this scale" if verdict == "flatter" else "agrees")


def test_the_papers_rates_are_not_applied_to_a_path():
    assert ask("slopes", runs(kappa=0.9)) is None


@pytest.mark.parametrize(("gain", "verdict"), [(1.0, "agrees"), (-0.5, "disagrees"), (0.0, "inconclusive")])
def test_a_map_follows_the_prediction_or_not(gain, verdict):
    def slope(g, h):
        return -0.3 - gain * min(0.5, g / 5, h / 3)

    deep = [runs(error=lambda n, at=at: n ** slope(*at), nu=at) for at in CORNERS]
    flat = [runs("kernel", lambda n, at=at: n ** (slope(*at) + 0.1), nu=at) for at in CORNERS]
    answer = ask("rate-map", *deep, *flat)
    assert answer.verdict.text == verdict
    assert float(answer.headline.split("gain of ")[1].split()[0]) == pytest.approx(gain, abs=0.03)
    assert "steeper at all 4 points" in answer.findings[0]
    assert ask("rate-map", *deep[:2]) is None


@pytest.mark.parametrize(
    ("scale", "vacuous", "verdict"),
    [(500, True, "vacuous"), (500, False, "not always vacuous"), (0.1, False, "below the gap")],
)
def test_the_bound_is_set_against_the_gap(scale, vacuous, verdict):
    def fields(n):
        return norms(f1_bound=scale * n**-0.25, f1_bound_vacuous=vacuous, f1_bound_kind="index")

    answer = ask("network-bounds", runs(fields=fields), runs("kernel"))
    assert answer.verdict.text == verdict
    assert column(answer, "bounds", "value / gap")[0].value == pytest.approx(
        2 * scale * 4000**0.25 / math.exp(0.6), 0.02
    )
    assert "grows with N in the only curve" in answer.findings[1]
    assert "There is no F1 index for: kernel ridge." in answer.findings


@pytest.mark.parametrize(
    ("estimate", "verdict", "words"), [(2, "agrees", "right for all 4"), (3, "disagrees", "too high for 4")]
)
def test_the_middle_dimension_is_judged_at_the_largest_n(estimate, verdict, words):
    def fields(n):
        return norms(middle_dimension=estimate if n == 4000 else 1)

    answer = ask("middle-dimension", runs(middle=2, fields=fields, spectrum=[4.0, 3.0, 0.1, 0.0]))
    assert answer.verdict.text == verdict
    assert words in answer.findings[0]
    assert "too low for 4" in answer.findings[-1]
    assert set(column(answer, "middle-dimensions", "from the weights")) == {"2 2 2 2"}


@pytest.mark.parametrize(
    ("group", "shallow", "verdict"),
    [("rotation", 0.4, "agrees"), ("rotation", 0.1, "disagrees"), ("translation", 0.1, "inconclusive")],
)
def test_a_shallow_net_may_learn_a_translation(group, shallow, verdict):
    both = (
        runs(model, group=group, fields=lambda n, value=value: {"invariance": Invariance(value)})
        for model, value in (("accordion", 0.2), ("shallow", shallow))
    )
    assert ask("symmetry", *both).verdict.text == verdict


@pytest.mark.parametrize(
    ("factor", "words"), [(0.5, "lowers the error in the only comparison"), (2.0, "raises it in 1")]
)
def test_regularisers_are_set_against_weight_decay(factor, words):
    def under(name, factor):
        sizes = norms(complexity=7 / factor, f1_product=1.0)
        return runs(error=lambda n: factor / n, nu=(8, 1), regulariser=name, fields=lambda n: sizes)

    answer = ask("regularisers", under("complexity", factor), under("weight-decay", 1.0))
    assert words in answer.headline.split(". ")[0]
    assert column(answer, "regularisers", "Theorem 5's") == [None, pytest.approx(-1 / 6)]
    assert ask("regularisers", under("complexity", factor)) is None


@pytest.mark.parametrize(("worth", "verdict"), [(1, "accounts for it"), (3, "pessimistic"), (0.4, "optimistic")])
def test_the_effective_sample_size_is_measured(worth, verdict):
    path = runs(error=lambda n: (worth * n / 19) ** -0.5, kappa=0.9)
    answer = ask("effective-sample", runs(n=(20, *LENGTHS)), path)
    assert [each and each.text for each in column(answer, "effective-sample", "verdict")] == [None, verdict, verdict]
    assert column(answer, "effective-sample", "equivalent N")[-1].value == pytest.approx(worth * 4000 / 19, rel=0.05)
    assert (answer.verdict.text == "agrees") == (worth == 1)
    assert ask("effective-sample", path) is None


def test_the_equivalent_sizes_interval_covers():
    rng, x, trials = np.random.default_rng(0), np.log([20.0, 100, 500, 2500]), 400

    def covers():
        level = rng.normal(size=(4, 1))
        curves, path = level - x / 2 + 0.05 * rng.normal(size=(4, 4)), level[:, 0] - 5.3 / 2 + 0.05 * rng.normal(size=4)
        low, high = effective._equivalent(x, curves, path).ends
        return low < 5.3 < high

    assert stats.binomtest(sum(covers() for _ in range(trials)), trials, 0.95).pvalue > 1e-4


def test_learners_and_problems_are_named_apart():
    groups = [runs(penalty=0.1), runs(penalty=0.2), runs(penalty=0.1, loss="huber"), runs(penalty=0.1, loss="cauchy")]
    problems = learning_problems(Pool([run for group in groups for run in group]))
    assert len({problem.label for problem in problems}) == 3
    assert [each.name for each in problems[0].learners] == [
        "accordion net (penalty = 0.1)",
        "accordion net (penalty = 0.2)",
    ]


def test_the_first_papers_runs_get_no_answer():
    assert {made_up.ask(name, made_up.run()) for name in COMPOSITION_ANALYSES} == {None}


def test_a_classifier_of_a_drawn_target_has_a_learning_curve():
    answer = ask("learning-curves", runs(fields=lambda n: {"error_rates": ErrorRates(0.0, 100 / n)}))
    assert answer.headline == "At the largest N the error rate is 0.0250."


def test_a_map_with_holes_is_drawn():
    groups = [runs(nu=at, seeds=2) for at in CORNERS[:3]] + [runs("kernel", nu=CORNERS[3], seeds=1)]
    answer = ask("rate-map", *groups)
    panels = [panel for part in answer.parts if isinstance(part, Figures) for panel in part.panels]
    assert all(image(panel, "svg").count(b"<text") > 8 for panel in panels)
