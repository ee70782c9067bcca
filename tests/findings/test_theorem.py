"""The figure of Theorem 1, read back from its axes and its tables."""

import io
import math
from dataclasses import replace

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import stats

from markovgen.bounds.rates import paper_form, paper_rate
from markovgen.findings.pages import analyse
from markovgen.findings.pool import Pool
from markovgen.findings.setups import PlacedRun
from markovgen.findings.theorem.series import all_series, kappa_digits
from markovgen.pages.canvas import fill_axes
from markovgen.pages.parts import Page, Paragraph
from markovgen.runs.records import RatePoint
from tests.findings import made_up
from tests.findings.made_up import ask, records, said

LENGTHS = (64, 256, 4096, 16384)


def run(kappa, n=LENGTHS, replicas=8, **more):
    """On an axis of the process's parameter, with the paper's form beside each bound."""
    made = made_up.run(process="p", kappa=kappa, param={"a": kappa}, n=n, replicas=replicas, **more)
    document = made.document
    for index, each in enumerate(document.distances):
        paper = paper_form(each.n, math.inf, kappa, document.inputs, 1, 0.05)
        document.distances[index] = replace(each, bound=replace(each.bound, paper=paper))
    return PlacedRun({"param.a": kappa}, document)


def panels(answer):
    return Page("", "", [], [answer.section()]).panels()


def drawn(answer, name):
    axes = Figure().add_subplot()
    fill_axes(axes, panels(answer)[name])
    return axes


def legend(axes):
    return [text.get_text() for text in axes.get_legend().get_texts()]


def has_line(axes, x, y):
    """Whether some line passes through all of these points."""

    def passes(line):
        along = dict(zip(line.get_xdata(), line.get_ydata(), strict=True))
        return [along.get(each, math.nan) for each in x] == pytest.approx(list(y))

    return any(map(passes, axes.lines))


def hollow(axes):
    return [list(line.get_xdata()) for line in axes.lines if line.get_markerfacecolor() == "white"]


def test_the_gap_has_every_point_its_interval_and_both_bounds():
    slow = run(0.99, fields={"norm": 2.0})
    answer = ask("theorem", slow, run(0.5))
    axes = drawn(answer, "gap")
    assert legend(axes) == ["κ = 0.5", "κ = 0.99", "our bound", "paper's form", "not fitted"]
    logs = [np.log([row.gap for row in slow.document.rows if row.n == n]) for n in LENGTHS]
    assert has_line(axes, LENGTHS, [math.exp(each.mean()) for each in logs])
    assert has_line(axes, LENGTHS, [3 / math.sqrt(n) for n in LENGTHS])
    papers = [2 * (math.log(n / 100) ** (1 / 3) * 100 + math.sqrt(2 * math.log(20))) / n**0.5 for n in LENGTHS[1:]]
    assert has_line(axes, LENGTHS[1:], papers)
    assert hollow(axes)[:2] == [[], [64, 256]]

    rows = records(answer, "gap-against-n")[4:]
    assert [row["fitted"] for row in rows] == [False, False, True, True]
    assert [row["paper's form"] for row in rows] == [None, *map(pytest.approx, papers)]
    ends = np.exp(stats.ttest_1samp(logs[0], 0).confidence_interval())
    assert (rows[0]["gap"].low, rows[0]["gap"].high) == pytest.approx(tuple(ends))
    band = axes.collections[2].get_paths()[0].vertices
    assert sorted({y for x, y in band if x == 64}) == pytest.approx(list(ends))


def test_the_distance_comes_from_the_checks_paths_and_the_papers_form_rises():
    made = run(0.99)
    made.document.rates.extend(RatePoint(1, n, 2000, 0.5 / n, 1 / n, 0.1 / n, 0.1 / n, "numerical") for n in LENGTHS)
    answer = ask("theorem", made)
    axes = drawn(answer, "distance")
    assert has_line(axes, LENGTHS, [1 / n for n in LENGTHS])
    assert has_line(axes, LENGTHS[1:], [each.bound.paper for each in made.document.distances[1:]])
    paper = max(axes.lines, key=lambda line: len(line.get_xdata()))
    assert 150 < paper.get_xdata()[np.argmax(paper.get_ydata())] < 200
    assert "bracket" in legend(axes)
    row = records(answer, "distance-against-n")[-1]
    assert (row["paths"], row["lower end"]) == (2000, pytest.approx(0.5 / 16384))
    assert row["κᵗ + rate_s(N)"] == pytest.approx(math.log(163.84) ** (1 / 3) * 100 / 128)


@pytest.mark.parametrize(("kappa", "dim", "words"), [(0.99, 1, "until N = 195 "), (0.5, 4, "until N = 16,206 ")])
def test_the_stated_peak_is_that_of_the_rate(kappa, dim, words):
    made = run(kappa, dim=dim)
    peak = 10 ** all_series(Pool([made]))[0].log10_turning_length
    before, at, after = (paper_rate(peak * factor, kappa, dim, 1) for factor in (0.99, 1, 1.01))
    assert before < at > after
    [explanation] = [part.text for part in ask("theorem", made).parts if isinstance(part, Paragraph)]
    assert words in explanation


def test_the_future_risk_is_drawn_against_t_from_the_paths_end_to_infinity():
    made = run(0.5, n=[256], fields={"empirical_risk": 0.5, "future_risk": 0.5, "risk_bound": 1.0})
    document = made.document
    limits = list(document.rows)
    [distances] = document.distances
    document.rows.clear()
    for lag in (0, 2, 8, math.inf):
        where = {"t": 256 + lag, "future": "conditional"}
        shifted = {"future_risk": 0.5 + 0.5**lag, "risk_bound": 1 + 2 * 0.5**lag}
        document.rows.extend(replace(row, **where, **shifted) for row in limits)
        document.distances.append(replace(distances, **where, bound=replace(distances.bound, paper=3 + 0.5**lag)))
    answer = ask("theorem", made)
    axes = drawn(answer, "future-risk")
    assert [label.get_text() for label in axes.get_xticklabels()] == ["0", "2", "8", "∞"]
    decay = np.array([1, 1 / 4, 1 / 256, 0])
    for line in (1 + 2 * decay, 2 + 4 * decay, 7 + 2 * decay):
        assert has_line(axes, axes.get_xticks(), line)
    assert [row["future risk"] for row in records(answer, "risk-against-t")] == pytest.approx(0.5 + decay)
    assert "future-risk" not in panels(ask("theorem", run(0.5)))


def test_labels_give_kappa_and_whatever_else_tells_the_curves_apart():
    def labels(*runs):
        return [each.label for each in all_series(Pool(runs))]

    assert labels(run(0.9, depth=1), run(0.9, depth=2)) == ["depth = 1, κ = 0.9", "depth = 2, κ = 0.9"]
    assert labels(made_up.run("slow", kappa=0.9), made_up.run("κ = 1/2")) == ["slow, κ = 0.9", "κ = 1/2"]
    assert labels(run(0.9, assume_kappa=0.5)) == ["claimed κ = 0.5"]
    assert list(map(kappa_digits, (0.0, 1.5e-8, 0.6065, 0.9995))) == ["0", "0", "0.61", "0.9995"]


def test_many_curves_are_split_over_panels_and_none_is_lost():
    kappas = [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7]
    answer = ask("theorem", *(run(kappa, n=[256], replicas=2) for kappa in kappas))
    shown = [label for name in ("gap", "gap-2") for label in legend(drawn(answer, name)) if label.startswith("κ")]
    assert shown == [f"κ = {kappa}" for kappa in kappas]


def test_a_vacuous_or_noisy_point_says_so():
    answer = ask("theorem", run(0.5, bound=1e3, fields={"future_risk_error": 1.0}))
    assert answer.verdict.text == "vacuous"
    assert "vacuous" in legend(drawn(answer, "gap"))
    row = records(answer, "gap-against-n")[0]
    assert row["kind"].text.endswith("vacuous")
    assert row["caution"].text == "noisy"
    assert "may be that error" in said(answer)
    assert answer.headline.endswith("part of the gap may be the future risk's own error.")


@pytest.mark.parametrize(("kind", "words"), [("certified", "our bound is"), ("estimated", "our bound (estimated) is")])
def test_the_headline_names_a_bound_that_is_no_guarantee(kind, words):
    assert words in ask("theorem", run(0.5, replicas=4, fields={"bound_kind": kind})).headline


def test_a_bound_far_off_the_scale_is_left_to_the_table():
    answer = ask("theorem", run(0.5, fields={"bound": 1e30}))
    axes = drawn(answer, "gap")
    assert "our bound (off scale)" in legend(axes)
    assert axes.get_ylim()[1] < 10
    assert records(answer, "gap-against-n")[0]["our bound"] == pytest.approx(1e30)


@pytest.mark.parametrize("fields", [{"gap": 0.0}, {"norm": None, "bound": None}, {"bound": math.inf, "norm": math.inf}])
def test_degenerate_rows_are_still_drawn(fields):
    drawn(ask("theorem", run(0.5, replicas=4, fields=fields)), "gap").figure.savefig(io.BytesIO(), format="svg")


def test_asking_for_the_rates_brings_the_figure():
    def titles(*names):
        answers, _ = analyse(Pool([run(0.5, replicas=4)]), names)
        return [answer.title.split()[1] for answer in answers]

    assert titles("rates") == titles("theorem", "rates")[::-1] == ["in", "gap,"]
