"""Each check fails on a control, and says no more than its evidence allows."""

from dataclasses import replace

import numpy as np
import pytest

import markovgen as mg
from markovgen.distances.brackets import Distances
from markovgen.runs.checks.networks import check_duality, check_gap
from markovgen.runs.checks.paths import check_coverage, check_rate
from markovgen.runs.checks.transient import check_transient
from markovgen.runs.pipeline import run_pipeline
from markovgen.runs.plan import plan_run
from markovgen.runs.records import Scenario
from markovgen.runs.stages.transients import measure_transients


@pytest.fixture(scope="module")
def rows():
    return run_pipeline(plan_run(n=256, replicas=16, steps=50, held_out_ratio=0)).document.rows


def verdicts(document):
    return {check["name"]: check["verdict"] for check in document["checks"]}


def test_a_shrunken_norm_fails_duality(rows):
    assert check_duality(rows).verdict == "pass"
    assert check_duality([*rows[1:], replace(rows[0], norm=rows[0].norm / 1e4)]).verdict == "fail"


def test_monte_carlo_noise_alone_does_not_fail_duality(rows):
    row = replace(rows[0], gap=2 * rows[0].norm * rows[0].distance_upper, future_risk_kind="estimated")
    assert check_duality([replace(row, future_risk_error=row.gap)]).verdict == "pass"
    assert check_duality([replace(row, future_risk_error=row.gap / 100)]).verdict == "fail"


def test_a_shrunken_bound_fails_gap(rows):
    def verdict(bounds):
        changed = [replace(row, bound=bound(row), vacuous=False) for row, bound in zip(rows, bounds, strict=True)]
        return check_gap(changed, 0.05).verdict

    holds, shrunken = (lambda row: row.bound), (lambda row: row.bound / 1e5)
    assert verdict([holds] * 16) == "pass"
    assert verdict([shrunken] * 2 + [holds] * 14) == "inconclusive"
    assert verdict([shrunken] * 16) == "fail"
    assert check_gap([replace(row, vacuous=True) for row in rows], 0.05).verdict == "vacuous"


def test_too_small_a_kappa_fails_transient(run_cli):
    status, document = run_cli("--assume-kappa", "0.5")
    assert status == 1
    assert [name for name, verdict in verdicts(document).items() if verdict == "fail"] == ["transient"]
    assert {row["bound_kind"] for row in document["rows"]} == {"assumed"}


@pytest.mark.slow
def test_on_a_slow_chain_it_fails_coverage_too(run_cli):
    status, document = run_cli("--assume-kappa", "0.5", "--param", "sigma=0.1")
    assert (status, verdicts(document)["transient"], verdicts(document)["coverage"]) == (1, "fail", "fail")


@pytest.mark.slow
def test_a_slow_chain_with_its_true_kappa_fails_nothing(run_cli):
    status, document = run_cli("--param", "sigma=0.1")
    assert (status, verdicts(document)["coverage"], verdicts(document)["rate"]) == (0, "vacuous", "inconclusive")


@pytest.mark.parametrize(
    ("surely", "possibly", "verdict"),
    [(0, 50, "pass"), (0, 51, "inconclusive"), (70, 70, "inconclusive"), (0, 1000, "inconclusive"), (85, 85, "fail")],
)
def test_coverage_passes_on_the_upper_end_and_fails_on_the_lower(surely, possibly, verdict):
    scenario, index = Scenario(100, 100, 1, "marginal"), np.arange(1000)
    lower, upper = 1.0 * (index < surely), 1.0 * (index < possibly)
    check = check_coverage({scenario: Distances(upper, lower, upper, "numerical")}, {scenario: 0.5}, 1, 0.05)
    assert check.verdict == verdict
    assert check.interval[0] <= check.statistic <= check.interval[1]


@pytest.mark.parametrize(("exponent", "verdict"), [(-0.5, "pass"), (-0.7, "pass"), (-0.4, "fail")])
def test_a_slower_power_fails_rate(exponent, verdict):
    rng = np.random.default_rng(0)
    draws = {n: n**exponent * rng.lognormal(0, 0.5, 1000) for n in (256, 1024, 4096)}
    check = check_rate({1: {n: Distances(x, x, x, "numerical") for n, x in draws.items()}}, 0.5, 1)
    assert check.verdict == verdict
    assert check.statistic == pytest.approx(exponent, abs=0.03)


def test_a_rare_state_leaves_rate_inconclusive():
    result = run_pipeline(
        plan_run(process="finite", param={"matrix": [[0.9999, 0.0001], [0.5, 0.5]]}, n=(256, 1024), replicas=1, steps=1)
    )
    rate = next(check for check in result.document.checks if check.name == "rate")
    assert rate.verdict == "inconclusive"
    assert "too rare" in rate.finding


def test_a_chain_that_forgets_all_at_once_passes_transient():
    matrix = np.eye(5, k=1)
    matrix[-1, -1] = 1
    process = mg.process("finite", dim=2, matrix=matrix)
    assert check_transient(measure_transients(process, process.kappa), process.kappa).verdict == "pass"
