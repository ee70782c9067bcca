"""The analysis of next-symbol prediction, on made-up runs in which slow mixing does or does not cost anything."""

import math
from dataclasses import replace

import numpy as np
import pytest

from markovgen.findings.setups import PlacedRun
from markovgen.runs.records import DataRecord
from markovgen.runs.settings import RunSettings
from markovgen.runs.tokens.records import Baseline, ExcessRisks, TokenResults
from tests.findings import made_up


def run(stay, mixing, *, later_cost=0.0, ratio=1.1):
    """The entropy rate is 1. The excess is about 100/N + later_cost, and the training excess about −50/N."""
    settings = RunSettings(process="tokens", param={"order": 1, "stay": stay}, mixing=mixing)
    rows = []
    baselines = []
    for n in (1000, 4000):
        noise = 1 + 0.1 * np.random.default_rng([n, round(100 * stay)]).normal(size=(8, 2))
        for replica, (later, training) in enumerate(noise - noise.mean(axis=0) + 1):
            excess = ExcessRisks(100 / n * later + later_cost, -50 / n * training)
            risk = 1 + excess.excess_risk
            held_out = {"held_out_future_risk": risk, "held_out_bound": min(ratio, 6) * risk}
            gap = excess.excess_risk - excess.training_excess
            rows.append(made_up.row(n, replica, excess=excess, gap=gap, held_out_vacuous=ratio == math.inf, **held_out))
            baselines += [Baseline(n, replica, 0, 2.0, 2.0), Baseline(n, replica, 1, 1.0, 1 + 10 / n)]
    results = TokenResults(("0", "1"), 1, 1.0, round(1 / (1 - stay)), baselines, [])
    process = DataRecord("tokens", 2, dict(settings.param))
    document = replace(made_up.EMPTY, process=process, settings=settings, rows=rows, tokens=results)
    return PlacedRun({"param.stay": stay, "mixing": mixing}, document)


@pytest.mark.parametrize(("later_cost", "words"), [(0.0, "the excess goes"), (0.2, "the excess rises")])
def test_slow_mixing_is_said_to_cost_only_what_it_does(later_cost, words):
    answer = made_up.ask("tokens", run(0.0, "known"), run(0.99, "known", later_cost=later_cost))
    at_the_longest = answer.findings[1]
    assert at_the_longest.startswith("At N = 4000, from a mixing time of 1 (stay = 0) to one of 100 (stay = 0.99)")
    assert "on the same symbols, goes from -0.0125 to -0.0125, which chance could explain" in at_the_longest
    assert f"{words} from 0.0250 to {0.025 + later_cost:#.3g}" in at_the_longest


def test_the_two_certificates_are_compared_chain_by_chain():
    runs = run(0.0, "known"), run(0.0, "path", ratio=1.32), run(0.9, "known"), run(0.9, "path", ratio=math.inf)
    answer = made_up.ask("tokens", *runs)
    said = made_up.said(answer)
    assert "vacuous in 2 of the 4 cases" in said
    assert "multiplies the bound by 1.20 at N = 1000 and 1.20 at N = 4000" in said
    assert "excess a slope of -1.00" in said
    assert "10.0 times that of add-β counts" in said
    assert "Of 48 certificates that say something, 0 lie below" in said
    ratios = [case["bound / risk, from the path"] for case in made_up.records(answer, "tokens")]
    assert ratios == [pytest.approx(1.32), pytest.approx(1.32), "vacuous", "vacuous"]


def test_it_does_not_apply_to_another_process():
    assert made_up.ask("tokens", made_up.run()) is None
