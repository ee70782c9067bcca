"""The second paper's analyses, on made-up learning curves with a known truth. Each must come out either way."""

import math
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from markovgen.composition.rates import predicted_rates
from markovgen.findings.composition import ANALYSES, effective
from markovgen.findings.composition.learners import problems
from markovgen.findings.composition.seeds import mean, slopes_by_unit
from markovgen.findings.evidence import Evidence, Run
from markovgen.pages.formats.images import image
from markovgen.pages.parts import Figures, Table

LENGTHS = (250, 1000, 4000)
CORNERS = [(g, h) for g in (1, 8) for h in (0.5, 8)]


def runs(model="accordion", error=lambda n: n**-0.5, *, nu=(8, 8), middle=3, kappa=0.0, seeds=4, n=LENGTHS, **more):
    """Seeds differ much in difficulty, and a learner's own noise is small: only a paired comparison sees through it."""
    fields, spectrum, group = more.pop("fields", lambda n: {}), more.pop("spectrum", None), more.pop("group", None)
    replicas, found = more.pop("replicas", 1), []
    noise = np.random.default_rng(list(repr((model, nu, kappa, more)).encode()))
    for seed in range(seeds):
        rows = []
        for length in n:
            for replica in range(replicas):
                risk = error(length) * math.exp(0.4 * (seed % 4) + 0.01 * noise.normal())
                own = {"n": length, "replica": replica, "future_risk": risk, "gap": risk / 2, "constant_risk": 10.0}
                rows.append(own | fields(length))
        spectra = [
            {"n": row["n"], "replica": 0}
            | dict.fromkeys(("singular_values", "activation_singular_values"), ([1.0] * 9, spectrum))
            for row in rows
        ]
        target = {"nu": list(nu), "dims": [middle, 20], "group": group}
        chosen = {"process": "copula-ar", "param": {"a": kappa}, "model": model, "target_param": target, "seed": seed}
        document = {
            "process": {"name": "copula-ar", "dim": 5, "kappa": kappa},
            "settings": chosen | more,
            "rows": rows,
            "spectra": spectra if spectrum else [],
            "predicted": {"dims": [5, middle, 20], "nu": list(nu), **asdict(predicted_rates((5, middle, 20), nu))},
        }
        found.append(Run({}, document))
    return found


def answer(name, *groups):
    return ANALYSES[name].answer(Evidence([run for group in groups for run in group]))


def column(found, table, name):
    [chosen] = [block for block in found.blocks if isinstance(block, Table) and block.name == table]
    return [row[chosen.columns.index(name)] for row in chosen.rows]


@pytest.mark.parametrize(
    ("factor", "verdict", "words"),
    [(1.2, "agrees", "beats"), (0.8, "disagrees", "loses to"), (1.0, "inconclusive", "cannot be told from")],
)
def test_a_contest_comes_out_either_way(factor, verdict, words):
    found = answer("learning-curves", runs("shallow", lambda n: factor * n**-0.5), runs())
    assert found.verdict.text == verdict
    assert f"N = 4,000 the accordion net {words} the shallow net" in found.headline
    assert column(found, "error-ratios", "ratio of errors")[0].value == pytest.approx(1 / factor, rel=0.03)


def test_losing_where_the_inner_function_is_rough_refutes_nothing():
    found = answer("learning-curves", runs(nu=(1, 8)), runs("kernel", lambda n: 0.5 * n**-0.5, nu=(1, 8)))
    assert found.verdict.text == "inconclusive"
    assert "loses to kernel ridge" in found.headline


def test_replicas_of_one_target_do_not_count_as_seeds():
    both = [runs(model, lambda n, c=c: c, seeds=2, replicas=8) for model, c in (("accordion", 1), ("shallow", 2))]
    found = answer("learning-curves", *both)
    assert found.verdict.text == "inconclusive"
    assert column(found, "error-ratios", "ratio of errors") == [pytest.approx(0.5, rel=0.02)]


def test_a_learner_that_learns_nothing_is_named():
    assert "constant" not in " ".join(answer("learning-curves", runs()).findings)
    assert "No better than a constant" in answer("learning-curves", runs(error=lambda n: 11.0)).findings[-1]
    found = answer("slopes", runs(error=lambda n: 100 * n**-0.5))
    assert column(found, "slopes", "verdict")[0].text == "above a constant"
    assert found.verdict.text == "inconclusive"


def test_the_interval_is_students():
    values = np.random.default_rng(0).normal(size=5)
    assert mean([*values, math.nan]).ends == pytest.approx(tuple(stats.ttest_1samp(values, 0).confidence_interval()))
    assert mean(values[:2]).side(100.0).text == "not resolved"


@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.lists(st.floats(-5, 5), min_size=2, max_size=6))
def test_a_slope_is_that_of_least_squares(logs):
    n = [10 * (k + 1) ** 2 for k in range(len(logs))]
    found = slopes_by_unit(pd.DataFrame([logs, [math.nan, *logs[1:]]], columns=n))
    assert found.tolist() == [pytest.approx(np.polyfit(np.log(n), logs, 1)[0], abs=1e-9)]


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
    found = answer("slopes", runs(model, lambda n: n**slope, nu=(8, 1)))
    assert column(found, "slopes", "verdict")[0].text == verdict
    assert column(found, "slopes", "fitted")[0].value == pytest.approx(slope, abs=0.01)
    assert found.verdict.text == ("does not show at this scale" if verdict == "flatter" else "agrees")


def test_the_papers_rates_are_not_applied_to_a_path():
    assert answer("slopes", runs(kappa=0.9)) is None


@pytest.mark.parametrize(("gain", "verdict"), [(1.0, "agrees"), (-0.5, "disagrees"), (0.0, "inconclusive")])
def test_a_map_follows_the_prediction_or_not(gain, verdict):
    def slope(g, h):
        return -0.3 - gain * min(0.5, g / 5, h / 3)

    deep = [runs(error=lambda n, at=at: n ** slope(*at), nu=at) for at in CORNERS]
    flat = [runs("kernel", lambda n, at=at: n ** (slope(*at) + 0.1), nu=at) for at in CORNERS]
    found = answer("rate-map", *deep, *flat)
    assert found.verdict.text == verdict
    assert float(found.headline.split("gain of ")[1].split()[0]) == pytest.approx(gain, abs=0.03)
    assert "steeper at all 4 points" in found.findings[0]
    assert answer("rate-map", *deep[:2]) is None


@pytest.mark.parametrize(
    ("scale", "vacuous", "verdict"),
    [(500, True, "vacuous"), (500, False, "not always vacuous"), (0.1, False, "below the gap")],
)
def test_the_bound_is_set_against_the_gap(scale, vacuous, verdict):
    def fields(n):
        return {"f1_bound": scale * n**-0.25, "f1_bound_vacuous": vacuous, "f1_bound_kind": "index"}

    found = answer("network-bounds", runs(fields=fields), runs("kernel"))
    assert found.verdict.text == verdict
    assert column(found, "bounds", "value / gap")[0].value == pytest.approx(
        2 * scale * 4000**0.25 / math.exp(0.6), 0.02
    )
    assert "grows with N in the one curve" in found.findings[1]
    assert "There is no F1 index for: kernel ridge." in found.findings


@pytest.mark.parametrize(
    ("estimate", "verdict", "words"), [(2, "agrees", "right in all 4"), (3, "disagrees", "too high in 4")]
)
def test_the_middle_dimension_is_judged_at_the_largest_n(estimate, verdict, words):
    def fields(n):
        return {"middle_dimension": estimate if n == 4000 else 1}

    found = answer("middle-dimension", runs(middle=2, fields=fields, spectrum=[4.0, 3.0, 0.1, 0.0]))
    assert found.verdict.text == verdict
    assert words in found.findings[0]
    assert "too low in 4" in found.findings[-1]
    assert set(column(found, "middle-dimensions", "from the weights")) == {"2 2 2 2"}


@pytest.mark.parametrize(
    ("group", "shallow", "verdict"),
    [("rotation", 0.4, "agrees"), ("rotation", 0.1, "disagrees"), ("translation", 0.1, "inconclusive")],
)
def test_a_shallow_net_may_learn_a_translation(group, shallow, verdict):
    both = (
        runs(model, group=group, fields=lambda n, value=value: {"invariance_error": value})
        for model, value in (("accordion", 0.2), ("shallow", shallow))
    )
    assert answer("symmetry", *both).verdict.text == verdict


@pytest.mark.parametrize(("factor", "words"), [(0.5, "lower in the one comparison"), (2.0, "higher in 1")])
def test_regularisers_are_set_against_weight_decay(factor, words):
    def under(name, factor):
        sizes = {"complexity": 7 / factor, "f1_product": 1.0}
        return runs(error=lambda n: factor / n, nu=(8, 1), regulariser=name, fields=lambda n: sizes)

    found = answer("regularisers", under("complexity", factor), under("weight-decay", 1.0))
    assert words in found.headline.split(";")[0]
    assert column(found, "regularisers", "Theorem 5's") == [None, pytest.approx(-1 / 6)]
    assert answer("regularisers", under("complexity", factor)) is None


@pytest.mark.parametrize(("worth", "verdict"), [(1, "accounts for it"), (3, "pessimistic"), (0.4, "optimistic")])
def test_the_effective_sample_size_is_measured(worth, verdict):
    path = runs(error=lambda n: (worth * n / 19) ** -0.5, kappa=0.9)
    found = answer("effective-sample", runs(n=(20, *LENGTHS)), path)
    assert [each and each.text for each in column(found, "effective-sample", "verdict")] == [None, verdict, verdict]
    assert column(found, "effective-sample", "equivalent N")[-1].value == pytest.approx(worth * 4000 / 19, rel=0.05)
    assert (found.verdict.text == "agrees") == (worth == 1)
    assert answer("effective-sample", path) is None


def test_the_equivalent_sizes_interval_covers():
    rng, x, trials = np.random.default_rng(0), np.log([20.0, 100, 500, 2500]), 400

    def covers():
        level = rng.normal(size=(4, 1))
        curves, path = level - x / 2 + 0.05 * rng.normal(size=(4, 4)), level[:, 0] - 5.3 / 2 + 0.05 * rng.normal(size=4)
        low, high = effective._equivalent(x, curves, path).ends
        return low < 5.3 < high

    assert stats.binomtest(sum(covers() for _ in range(trials)), trials, 0.95).pvalue > 1e-4


def test_learners_and_problems_are_named_apart():
    groups = [runs(penalty=0.1), runs(penalty=0.2), runs(penalty=0.1, loss="squared"), runs(penalty=0.1, loss="cauchy")]
    found = problems(Evidence([run for group in groups for run in group]))
    assert len({problem.label for problem in found}) == 3
    assert [each.name for each in found[0].learners] == ["accordion net, penalty = 0.1", "accordion net, penalty = 0.2"]


def test_the_first_papers_runs_get_no_answer(run):
    assert [each.answer(Evidence([run()])) for each in ANALYSES.values()] == [None] * len(ANALYSES)


def test_a_map_with_holes_is_drawn():
    groups = [runs(nu=at, seeds=2) for at in CORNERS[:3]] + [runs("kernel", nu=CORNERS[3], seeds=1)]
    found = answer("rate-map", *groups)
    panels = [panel for block in found.blocks if isinstance(block, Figures) for panel in block.panels]
    assert all(image(panel, "svg").count(b"<text") > 8 for panel in panels)
