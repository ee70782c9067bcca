import fractions
import math
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import markovgen as mg
from markovgen.runs.checks.transient import check_transient
from markovgen.runs.stages.transients import measure_transients
from simulators.custom.simulated import ProcessWarning
from simulators.streams import generator


def linear(x, noise, a=0.7):
    return a * x + (1 - a) * (1 + math.tanh(noise)) / 2


def by_index(x, noise):
    return [0.7 * x[0] + 0.3 * (1 + math.tanh(noise[0])) / 2]


def beyond_numba(x, noise):
    return linear(x, noise, float(fractions.Fraction(7, 10)))


def sine(w):
    return (math.sin(w) + 1) / 2


def plain_path(n, seed):
    path = [0.5]
    for noise in generator(seed, 0, 0).standard_normal(n):
        path.append(linear(path[-1], noise))
    return path[1:]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("step", [linear, by_index])
def test_a_step_on_numbers_or_arrays_is_compiled_and_followed(step):
    np.testing.assert_allclose(mg.step_process(step).simulate(50, seed=3)[0, :, 0], plain_path(50, 3), rtol=1e-12)


@pytest.mark.filterwarnings("error")
def test_a_step_from_an_array_and_one_number_is_compiled():
    def shared_shock(x, noise):
        return 0.7 * x[::-1] + 0.3 * (1 + math.tanh(noise)) / 2

    path = mg.step_process(shared_shock, dim=2, noise_dim=1).simulate(50, seed=3)[0]
    np.testing.assert_allclose(path[:, 1], plain_path(50, 3), rtol=1e-12)


def test_what_numba_cannot_compile_runs_with_a_notice():
    with pytest.warns(ProcessWarning, match="runs slowly"):
        process = mg.step_process(beyond_numba)
    np.testing.assert_allclose(process.simulate(50, seed=3)[0, :, 0], plain_path(50, 3), rtol=1e-12)


def test_a_linear_steps_contraction_is_found_exactly_and_labelled_estimated():
    process = mg.step_process(linear, dim=2, a=0.6)
    assert process.contraction.interval == pytest.approx((0.6, 0.6))
    assert process.constants.coupling.value == pytest.approx(1)
    assert mg.distance_bound(process, 1000).kind == "estimated"
    verdicts = [check_transient(measure_transients(process, kappa), kappa).verdict for kappa in (0.6, 0.5)]
    assert verdicts == ["pass", "fail"]
    assert np.array_equal(process.simulate(30, 2), process.simulate(70, 3, jobs=2)[:2, :30])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("make", "kappa"),
    [
        (lambda: mg.brownian_process(sine), math.exp(-1 / 2)),
        (lambda: mg.brownian_process(sine, sigma=0.3), math.exp(-0.09 / 2)),
        (lambda: mg.brownian_process(lambda w: abs(w % 2 - 1), sigma=0.3), math.exp(-(math.pi**2) * 0.09 / 2)),
        # Shared noise alone never brings these paths together.
        (lambda: mg.step_process(lambda x, noise: (x + 0.1 * noise) % 1), math.exp(-2 * math.pi**2 * 0.01)),
    ],
)
def test_the_interval_holds_a_known_kappa(make, kappa):
    low, high = make().contraction.interval
    assert low <= kappa <= high < low + (1 - kappa) / 2


def test_a_sampled_law_is_within_its_stated_error_of_the_true_one():
    own, known = mg.brownian_process(sine, start=-1.0), mg.process("sin-bm", start=sine(-1.0))
    levels, rng = (np.arange(10**5) + 0.5) / 10**5, generator(0)
    for get in (lambda p: p.law(), lambda p: p.law(2), lambda p: p.conditional_law(np.array([[0.9]]), 1)):
        law, true = get(own), get(known).marginals()[0]
        assert np.abs(law.marginals()[0].quantile(levels) - true.quantile(levels)).mean() < law.error < 0.01
        assert stats.kstest(law.sample(20_000, rng)[:, 0], true.cdf).pvalue > 1e-4
    assert stats.kstest(own.law(3).sample(20_000, rng)[:, 0], known.law(2).marginals()[0].cdf).pvalue < 1e-4


@pytest.mark.parametrize(
    ("g", "words"),
    [
        (lambda w: (2 + math.sin(w) + math.sin(2 * w)) / 4, "does not look Markov"),
        (lambda w: 1 / (1 + np.exp(-w)), "no stationary law"),
        (lambda w: math.exp(-w * w), "no stationary law"),
    ],
)
def test_a_doubtful_map_gets_a_warning(g, words):
    with pytest.warns(ProcessWarning, match=words) as caught:
        assert not mg.brownian_process(g).markov
    assert len(caught) == 1


@pytest.mark.slow
def test_a_step_that_never_contracts_has_only_vacuous_bounds():
    with pytest.warns(ProcessWarning, match="may not contract"):
        assert mg.distance_bound(mg.step_process(lambda x, noise: 1 - x), 10**6).vacuous


def raising(x, noise):
    if x > 0.75:
        raise ValueError("too far")
    return x + 0.1


@pytest.mark.parametrize(
    ("step", "words"),
    [
        (lambda x, noise: x + 0.2, r"gave 1\.1 at step 3, from state 0\.9"),
        (lambda x, noise: np.sqrt(x - 0.4), "gave nan at step 2"),
        (raising, r"raising raised ValueError \(too far\) at step 4"),
        (lambda x, noise: np.random.default_rng().random(), "noise argument"),
        (lambda x, noise: (x, x), "one number for each coordinate"),
        (lambda x: x, r"function of \(state, noise\)"),
    ],
)
def test_a_bad_step_is_named(step, words):
    with pytest.raises(mg.InputError, match=words):
        mg.step_process(step).simulate(10)


FILE = "import math\ndef step(x, noise, a=0.7):\n    return a * x + (1 - a) * (1 + math.tanh(noise)) / 2\n"


@pytest.mark.slow
def test_a_file_runs_through_the_main_job(run_cli):
    Path("mine.py").write_text(FILE)
    status, document = run_cli("--process", "mine.py:step", "--param", "a=0.5", "--out", "out")
    assert (status, document["process"]["name"]) == (0, "step")
    assert document["process"]["kappa"] == pytest.approx(0.5)
    kinds = {
        row[field] for row in document["rows"] for field in row if field.endswith("_kind") and field != "norm_kind"
    }
    assert kinds == {"estimated", None}  # no adversary was asked for
    assert {check["name"]: check["verdict"] for check in document["checks"]}["coverage"] == "pass"
    Path("mine.py").unlink()
    assert mg.load_run("out").path(64, 0).shape == (64, 1)


@pytest.mark.slow
def test_a_process_runs_from_python_and_its_name_stays_text(tmp_path):
    run = mg.run_job(mg.brownian_process(lambda w: abs(w % 2 - 1), sigma=0.4), n=64, replicas=2, steps=5, out=tmp_path)
    assert "fail" not in {check["verdict"] for check in run.checks}
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "&lt;lambda&gt;" in page
    assert "<lambda>" not in page


@pytest.mark.parametrize(
    ("text", "flags", "words"),
    [
        (FILE, "other.py:step", "no file other.py"),
        (FILE, "mine.py", "FILE.py:NAME"),
        (FILE, "mine.py:stpe", "did you mean 'step'"),
        (FILE, "mine.py:step --param aa=1", "did you mean 'a'"),
        ("def step(:", "mine.py:step", "SyntaxError"),
        ("def step(x, noise):\n    return x + noise / 9", "mine.py:step", "keep every state in [0, 1]"),
    ],
)
def test_a_bad_file_is_refused(refusal, text, flags, words):
    Path("mine.py").write_text(text)
    assert words in refusal("run", "--process", *flags.split())
