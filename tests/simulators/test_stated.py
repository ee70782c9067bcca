"""What a user states of their own process, and states outside the cube."""

import functools
import math

import numpy as np
import pytest
from scipy import stats

import markovgen as mg
from markovgen.runs.checks.mixing import mixing_cases
from markovgen.runs.checks.transient import check_transient
from markovgen.runs.stages.transients import measure_transients
from simulators.custom.loading import load_process
from simulators.custom.simulated import ProcessWarning
from simulators.streams import generator
from tests.simulators.own_chains import garch, ou, ou_mixing, ou_step, queue

OU_DEVIATION = (1 - 0.8**2) ** -0.5
CAPPED_SQUARE = stats.chi2(1).expect(lambda x: min(x, 4))


def awkward_names(x, noise, kappa=0.7, mixing=1.0, constants=1.0, bounded=1.0, assuming=1.0):
    return kappa * x + (1 - kappa) * (1 + math.tanh(mixing * constants * bounded * assuming * noise)) / 2


@functools.cache
def on_the_cube():
    return mg.step_process(awkward_names, kappa=0.6, mixing=2.0, bounded=0.5)


@pytest.fixture
def small_pools(monkeypatch):
    monkeypatch.setattr("simulators.custom.stationary.LARGEST_POOL", 0)


def test_a_steps_parameters_are_its_own_whatever_their_names():
    process = on_the_cube()
    first = awkward_names(0.5, generator(0, 0, 0).standard_normal(), 0.6)
    assert process.simulate(1)[0, 0, 0] == pytest.approx(first)
    assert process.mixing_bound() is None
    stated = process.assuming(kappa=0.9)
    assert (stated.kappa, stated.parameters["kappa"]) == (0.9, 0.6)
    assert np.array_equal(stated.simulate(9), process.simulate(9))


def test_stated_constants_are_assumed_and_nothing_estimates_kappa(small_pools, monkeypatch):
    monkeypatch.setattr("simulators.custom.simulated.estimate_contraction", lambda *_: pytest.fail("estimated"))
    process = on_the_cube().assuming(kappa=0.6).assuming(variance_proxy=0.04, mixing=lambda lag, radius: 0.6**lag)
    constants = process.constants
    assert [each.value for each in (constants.coupling, constants.kappa, constants.variance_proxy)] == [1, 0.6, 0.04]
    assert mg.distance_bound(process, 1000).kind == "assumed"
    assert mg.distance_bound(process.assuming(kappa=0.9), 1000).value > mg.distance_bound(process, 1000).value
    assert mg.certify_losses(np.zeros(100), 1, process).kind == "assumed"
    assert on_the_cube().assuming(mixing=lambda lag: 0.6 ** (lag - 1)).law().error < 0.01


@pytest.mark.parametrize(("kappa", "verdict"), [(0.6, "pass"), (0.3, "fail"), (0.0, "fail")])
def test_a_false_kappa_does_not_hide_behind_its_own_short_burn_in(small_pools, kappa, verdict):
    process = on_the_cube().assuming(kappa=kappa)
    assert check_transient(measure_transients(process, kappa), kappa).verdict == verdict


@pytest.mark.filterwarnings("error")
def test_the_ornstein_uhlenbeck_chain_has_its_known_laws():
    rng = generator(1)
    far = np.array([[-40.0]])
    laws = [
        (ou().law(), 0, OU_DEVIATION),
        (ou().law(2), 0, math.hypot(1, 0.8)),
        (ou().conditional_law(far, 1), -32, 1),
        (ou().conditional_law(1e4 * far, 60), -4e5 * 0.8**60, OU_DEVIATION),
    ]
    for law, mean, deviation in laws:
        draws = law.sample(20_000, rng)[:, 0]
        assert stats.kstest(draws, stats.norm(mean, deviation).cdf).pvalue > 1e-4
        assert stats.kstest(draws, stats.norm(mean, 1.1 * deviation).cdf).pvalue < 1e-4


def test_a_stated_mixing_bound_sets_the_burn_in():
    assert ou_mixing(ou().burn_in, 0) <= 1e-4 < ou_mixing(ou().burn_in - 3, 0)
    assert 300 <= ou().assuming(mixing=lambda lag: float(lag < 300)).burn_in <= 330


def test_a_false_mixing_bound_is_named_and_does_not_spoil_the_law():
    process = ou().assuming(mixing=lambda lag: 0)
    with pytest.warns(ProcessWarning, match="mixing bound of ou_step is false"):
        draws = process.law().sample(20_000, generator(1))[:, 0]
    assert stats.kstest(draws, stats.norm(0, OU_DEVIATION).cdf).pvalue > 1e-4
    assert {case.verdict for case in mixing_cases(process, 0)} == {"fail"}
    assert not ou().notes


def test_a_bound_that_ignores_how_far_out_the_state_is_fails_from_a_far_start():
    near, far = mixing_cases(ou().assuming(mixing=lambda lag: 0.8**lag), 0)
    assert (near.verdict, far.verdict) == ("pass", "fail")


@pytest.mark.slow
def test_a_walk_with_no_stationary_law_gets_a_warning(monkeypatch):
    monkeypatch.setattr("simulators.custom.stationary.MAX_WATCHED_BURN_IN", 256)
    with pytest.warns(ProcessWarning, match="still moving after 256 steps"):
        mg.unbounded_process(ou_step, a=1.0).law()


def garch_risk():
    """Of predicting a return of 0, with the squared return capped at 2."""
    rng = np.random.default_rng(0)
    variance = np.ones(200_000)
    for _ in range(60):
        variance = 0.1 + variance * (0.6 + 0.1 * rng.standard_normal(len(variance)) ** 2)
    return np.minimum(variance * rng.standard_normal(len(variance)) ** 2, 2).mean()


def nothing(x):
    return np.zeros(len(x))


@pytest.mark.filterwarnings("error")  # so each step is compiled, and no bound is called false
@pytest.mark.parametrize(
    ("make", "model", "loss", "cap", "true_risk"),
    [
        pytest.param(ou, lambda x: 0.8 * x[:, -1], "squared", 4, lambda: CAPPED_SQUARE, id="ou"),
        pytest.param(garch, nothing, "squared", 2, garch_risk, id="garch", marks=pytest.mark.slow),
        # A share 0.3 of customers wait, for an exponential time with the mean 3/7.
        pytest.param(queue, nothing, "absolute", 1, lambda: 9 / 70 * -math.expm1(-7 / 3), id="queue"),
    ],
)
def test_the_certificate_holds_and_is_tight_outside_the_cube(make, model, loss, cap, true_risk):
    process = make()
    risk = true_risk()
    settings = {"task": "forecast", "target": lambda x: x[:, -1, 0], "loss": loss, "loss_cap": cap}
    results = [mg.evaluate(model, process, path, 4000, **settings) for path in process.simulate(20_000, 16)]
    bounds = np.array([result.risk_bound for result in results])
    assert (bounds < risk).sum() <= 5  # more has a chance below 1e-4
    assert risk < np.median(bounds) < 1.35 * risk
    first = results[0]
    assert first.future_risk == pytest.approx(risk, abs=4 * first.future_risk_error + 0.003)
    assert (first.kind, first.change) == ("assumed", "capped")
    assert {case.verdict for case in mixing_cases(process, 0)} == {"pass"}


def test_a_path_that_strays_gets_a_wider_bound():
    path = ou().simulate(2000)[0]
    calm = mg.evaluate(nothing, ou(), path, 500, loss_cap=9, risk_samples=100)
    path[499] = 1e9  # the last state of training, which is in no held-out loss
    strayed = mg.evaluate(nothing, ou(), path, 500, loss_cap=9, risk_samples=100)
    assert strayed.held_out_risk == calm.held_out_risk
    assert strayed.risk_bound > 1.1 * calm.risk_bound


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: on_the_cube().assuming(kappa=1), r"kappa must be a number in \[0, 1\)"),
        (lambda: on_the_cube().assuming(coupling=2), "state kappa too"),
        (lambda: on_the_cube().assuming(variance_proxy=-1), "variance_proxy"),
        (lambda: on_the_cube().assuming(mixing=0.5), "must be a function"),
        (lambda: on_the_cube().assuming(mixing=lambda lag: -1), "gave -1 at lag 1"),
        (lambda: ou().assuming(kappa=0.8), "state mixing alone"),
        (lambda: mg.distance_bound(ou(), 100), "unbounded"),
        (lambda: mg.smooth_distance([0.5], ou().law()), "unbounded"),
        (lambda: mg.certify_losses([0.5], 1, ou()), "depends on the state"),
        (lambda: mg.evaluate(nothing, ou(), np.full(9, 0.5), 4), "loss_cap"),
        (lambda: mg.step_process(lambda x, noise: x + 1), "gave 1.5 .* markovgen.unbounded_process"),
        (lambda: mg.step_process(ou_step, start=-1), "markovgen.unbounded_process"),
        (lambda: mg.unbounded_process(ou_step, start=math.inf), "start must be a number"),
        (lambda: mg.unbounded_process(lambda x, noise: x * 1e308, start=10), "gave inf .* finite"),
    ],
)
def test_bad_input_is_refused(call, words):
    with pytest.raises(mg.InputError, match=words):
        call()


MAKERS = """
import markovgen as mg
def chain(dim=1, width=2.0): return mg.process("sin-bm", dim=dim, sigma=width / 2)
def fixed(): return mg.process("iid")
def other(x=0, noise=0): return x
"""


def test_a_function_in_a_file_makes_the_process_from_dim_and_param(tmp_path):
    (tmp_path / "mine.py").write_text(MAKERS)
    process = load_process(f"{tmp_path}/mine.py:chain", 3, {"width": 1})
    assert (process.dim, process.parameters["sigma"], process.made_with) == (3, 0.5, {"width": 1})


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("chain --param widht=1", "did you mean 'width'"),
        ("chain --param width=a", "chain raised TypeError"),
        ("fixed --dim 2", "dimension 1"),
        ("fixed --param a=1", "takes no parameter"),
        ("other", "must return a process"),
    ],
)
def test_a_bad_maker_is_refused(refusal, tmp_path, flags, words):
    (tmp_path / "mine.py").write_text(MAKERS)
    assert words in refusal("run", "--process", *f"mine.py:{flags}".split())
