"""Each analysis, on data where its claim is true and on data where it is false."""

import math
from dataclasses import replace

import pytest

from markovgen.findings.answer import AGREES, DISAGREES, INCONCLUSIVE, LOOSE, VACUOUS
from markovgen.findings.pool import Pool
from markovgen.findings.registry import ANALYSES
from tests.findings.made_up import ask, records, run, said


def test_rates_recover_an_exponent_and_name_the_slow_and_the_unfitted():
    assert ask("rates", run("a"), run("b", exponent=-0.9)).verdict == AGREES
    answer = ask("rates", run("good"), run("slow", exponent=-0.3), run("sticky", kappa=0.999))
    assert answer.verdict == DISAGREES
    assert "Slower than predicted: slow." in answer.findings
    assert "≥ 20: sticky." in said(answer)
    for row, truth in zip(records(answer, "distance-exponents"), (-0.5, -0.3), strict=True):
        assert row["fitted"].value == pytest.approx(truth, abs=0.02)
        assert row["predicted"] == -0.5


def test_a_slow_control_is_no_evidence_against_the_theory():
    answer = ask("rates", run("good"), run("memory", exponent=-0.1, breaks="It is not Markov."))
    assert answer.verdict == AGREES
    assert "more slowly than claimed for the only control: memory" in said(answer)


def test_a_wide_bracket_cannot_refute():
    assert ask("rates", run(exponent=-0.3, fields={"distance_lower": 1e-6})).verdict == INCONCLUSIVE


def test_lengths_and_seeds_on_axes_are_pooled_and_repeated_rows_count_once():
    whole = records(ask("rates", run(seed=1), run(seed=2)), "distance-exponents")
    cells = [run(n=[n], seed=seed) for n in (256, 1024, 4096) for seed in (1, 2)]
    assert records(ask("rates", *cells, run(seed=1, replicas=8)), "distance-exponents") == whole
    assert whole[0]["paths"] == 96


def test_coverage_counts_paths_and_corrects_for_many_tests():
    assert ask("coverage", run()).verdict == AGREES
    for replicas, verdict in ((48, "not refuted"), (100, "holds")):
        assert records(ask("coverage", run(replicas=replicas)), "coverage")[0]["verdict"].text == verdict
    assert ask("coverage", run(bound=1e3)).verdict == VACUOUS
    answer = ask("coverage", run("good"), run("tight", bound=1.0))
    assert answer.verdict == DISAGREES
    assert "too often at tight, N = 256" in said(answer)
    above = sum(row.distance_lower > 1 / 16 for row in run(n=[256]).document.rows)
    assert records(answer, "coverage")[3]["above"] == str(above)

    def unlucky(label, count):
        each = run(label, n=[256], fields={"bound": None})
        distances = each.document.distances
        distances[0] = replace(distances[0], paths=100, surely_above=count, possibly_above=count)
        return each

    assert ask("coverage", unlucky("a", 12)).verdict == DISAGREES  # p = 0.004
    assert ask("coverage", unlucky("a", 12), *(unlucky(name, 0) for name in "bcde")).verdict == INCONCLUSIVE


def test_networks_that_share_their_paths_do_not_multiply_the_evidence():
    answer = ask("coverage", *(run(f"depth {depth}", process="p", depth=depth, n=[256]) for depth in (1, 2, 3)))
    assert [(row["bound on"], row["paths"]) for row in records(answer, "coverage")] == [
        ("the distance", 48),
        *[("the gap", 48)] * 3,
    ]


def test_the_worst_scenario_stands_beside_the_typical():
    answer = ask(
        "gaps", *(run(name, n=[256], fields={"gap": gap}) for name, gap in (("a", 0.1), ("b", 0.9), ("c", 0.2)))
    )
    gap = records(answer, "typical-and-worst")[1]
    assert (gap["typical scenario"], gap["worst scenario"], gap["which is"]) == (0.2, 0.9, "b, N = 256")
    assert answer.verdict.text == "informative"
    assert ask("gaps", run(bound=1e3)).verdict == VACUOUS


@pytest.mark.parametrize(
    ("growth", "verdict", "words"),
    [
        (0.5, LOOSE, "square root"),
        (0.75, LOOSE, "grows more slowly"),
        (1, AGREES, "as fast as"),
        (1.3, DISAGREES, "faster"),
    ],
)
def test_dependence_tells_the_square_root_from_the_papers_growth(growth, verdict, words):
    runs = [
        run(str(kappa), process="p", kappa=kappa, param={"a": kappa, "start": start}, scale=(1 - kappa) ** -growth)
        for kappa in (0.0, 0.8, 0.9, 0.99)
        for start in (0, 1)
    ]
    answer = ask("dependence", *runs)
    assert answer.verdict == verdict
    assert words in answer.headline
    fits = records(answer, "growth-exponents")
    assert [row["process"] for row in fits] == ["p, start = 0", "p, start = 1"]
    assert fits[0]["distance"].value == pytest.approx(growth)


@pytest.mark.parametrize(
    ("exponent", "verdict"),
    [(lambda d, s: -min(s / d, 0.5), AGREES), (lambda d, s: -0.5, INCONCLUSIVE), (lambda d, s: -1 / d, DISAGREES)],
)
def test_the_phase_change_shows_only_where_it_is(exponent, verdict):
    runs = [run(f"d = {d}", process="p", dim=d, s=s, exponent=exponent(d, s)) for d in (1, 3, 8) for s in (1, 2)]
    answer = ask("phases", *runs)
    assert answer.verdict == verdict
    assert len(records(answer, "phases")) == 6


def test_effects_are_paired_by_path():
    def network(depth, heads):
        fields = {"log10_class_bound": 3.0 * depth}
        return run(f"{depth} {heads}", process="p", depth=depth, heads=heads, scale=1.01 ** (heads - 1), fields=fields)

    answer = ask("effects", *(network(depth, heads) for depth in (1, 3) for heads in (1, 2)))
    deeper, wider = records(answer, "effects")
    assert (deeper["change"], deeper["class bound"].value, deeper["gap"].value) == ("depth 1 → 3", 6, 0)
    assert wider["gap"].low == pytest.approx(math.log10(1.01))  # far less than the spread between paths
    assert answer.verdict == LOOSE
    assert "by 3.00 orders of magnitude for the class bound" in answer.findings[0]
    assert answer.headline.endswith(
        "the gap by up to a factor of 1.01. No single change has a significant effect on the norm."
    )
    below = (run(process="p", depth=depth, fields={"log10_class_bound": -9.0}) for depth in (1, 2))
    assert ask("effects", *below).verdict == DISAGREES


@pytest.mark.parametrize(("factor", "verdict"), [(0.5, AGREES), (0.25, AGREES), (0.9, DISAGREES)])
def test_the_conditional_transient_is_fitted_and_held_to_its_bound(factor, verdict):
    made = run(n=[256], replicas=4)
    document = made.document
    limits = list(document.rows)
    [distances] = document.distances
    for lag in (1, 2, 4, 8):
        where = {"t": 256 + lag, "future": "conditional"}
        document.rows.extend(replace(row, **where, future_risk=row.future_risk + 0.1 * factor**lag) for row in limits)
        document.distances.append(replace(distances, **where, bound=replace(distances.bound, transient=0.5**lag)))
    answer = ask("transient", made)
    assert answer.verdict == verdict
    assert records(answer, "transients")[0]["factor a step"].value == pytest.approx(factor)


@pytest.mark.parametrize(
    ("control", "valid", "verdict"),
    [("fail", "pass", AGREES), ("pass", "pass", INCONCLUSIVE), ("fail", "fail", DISAGREES)],
)
def test_controls_must_fail_and_valid_runs_must_not(control, valid, verdict):
    runs = run("claim", assume_kappa=0.1, checks={"rate": control}), run("valid", checks={"rate": valid})
    assert ask("controls", *runs).verdict == verdict
    assert ask("checks", *runs).verdict == (AGREES if valid == "pass" else DISAGREES)


@pytest.mark.parametrize(
    "null", ["gap", "norm", "bound", "distance_lower", "distance_upper", "empirical_risk", "vacuous"]
)
@pytest.mark.parametrize("value", [None, *(pytest.param(each, marks=pytest.mark.slow) for each in (0.0, math.inf))])
def test_a_null_zero_or_infinite_field_breaks_no_analysis(null, value):
    runs = [
        run(
            f"{kappa} {dim} {depth}",
            process="p",
            kappa=kappa,
            param={"a": kappa},
            dim=dim,
            depth=depth,
            replicas=4,
            n=[256, 512],
            fields={null: value},
        )
        for kappa, dim, depth in ((0.8, 1, 1), (0.9, 1, 1), (0.8, 3, 1), (0.8, 1, 2))
    ]
    pool = Pool(runs)
    answers = [answer for analysis in ANALYSES.values() if (answer := analysis.answer(pool))]
    assert answers
    assert not any("nan" in answer.headline + said(answer) for answer in answers)


@pytest.mark.parametrize("analysis", ["gaps", "rates", "effects"])
@pytest.mark.parametrize(("error", "noisy"), [(1e-4, False), (1e-2, True)])
def test_a_gap_that_is_not_clear_of_the_risks_error_says_so(analysis, error, noisy):
    runs = [run(process="p", depth=depth, replicas=4, fields={"future_risk_error": error}) for depth in (1, 2)]
    assert ("part of the gap there may be that error" in said(ask(analysis, *runs))) == noisy


def test_no_analysis_calls_a_scenario_a_cell():
    pool = Pool([run(process="p", depth=depth, replicas=4) for depth in (1, 2)])
    for name in ("coverage", "gaps", "effects"):
        section = repr(ANALYSES[name].answer(pool).section())
        assert "scenario" in section
        assert "cell" not in section
