"""Training by fused steps, which is the default on a CPU."""

import signal
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.setups import set_up, without_fused_code
from markovgen.learning import trainers, training
from markovgen.learning.fused import build
from markovgen.learning.losses import ALL_LOSSES
from markovgen.learning.network_loss import NetworkLoss
from markovgen.learning.settings import ACTIVATIONS
from simulators.errors import ComputationError

pytestmark = pytest.mark.filterwarnings("error::UserWarning")  # with --compile, so that no fallback passes unseen
MODELS = ["transformer", "gpt"]


def trained(replicas=range(3), spoil=None, advance=lambda done: None, **settings):
    setup = set_up(**{"steps": 8, "compile": True, **settings})
    paths = setup.process.simulate(100, len(replicas), first_path=replicas[0])
    if spoil is not None:
        paths[spoil] *= 1e30
    return training.train(setup.task, setup.schedule, paths, replicas, 0, advance=advance)


def rows(stack):
    return np.hstack([weight.reshape(len(weight), -1) for weight in stack.weights.values()])


def plain_rows(**settings):
    with without_fused_code():
        return rows(trained(**settings, compile=False))


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"window": 4, "schedule": "three-phase", "penalty": 0.05},
        {"task": "forecast", "dim": 2, "width": [7, 5], "heads": [3, 1], "batch": 21, "schedule": "cosine"},
        {"steps": 55, "batch": 7, "learning_rate": 1e-3},  # plain steps draw their batches in two blocks
        {"model": "gpt", "window": 5, "dim": 3, "target": "sines", "loss": "cross-entropy", "learning_rate": 1e-3},
    ],
)
def test_the_default_steps_are_fused_and_are_the_plain_steps_to_rounding(settings):
    fused = rows(trained(**settings, compile=False))
    plain = plain_rows(**settings)
    np.testing.assert_allclose(fused, plain, rtol=0, atol=1e-5)
    assert not np.array_equal(fused, plain)
    assert np.array_equal(fused, rows(trained(**settings)))


@pytest.mark.parametrize("model", MODELS)
def test_no_bit_depends_on_the_stack_the_thread_or_the_blocks_of_steps(monkeypatch, model):
    settings = {"model": model, "steps": 100, "window": 2, "batch": 33}
    whole = rows(trained(range(4), **settings))
    monkeypatch.setattr(training, "FUSED_DRAW", 100)
    with ThreadPoolExecutor(3) as pool:
        parts = pool.map(lambda part: rows(trained(part, **settings)), [range(1), range(1, 3), range(3, 4)])
    assert np.array_equal(np.vstack(list(parts)), whole)


def test_a_pause_in_the_middle_of_a_step_changes_nothing():
    settings = {"window": 32, "batch": 4001, "steps": 4}  # several turns, which end wherever the clock says
    reports = []
    first = rows(trained(range(1), advance=reports.append, **settings))
    assert sum(reports) == 4
    assert np.array_equal(first, rows(trained(range(1), **settings)))


@pytest.mark.parametrize("model", MODELS)
def test_each_replica_is_a_job_of_its_own_so_that_few_keep_all_threads_busy(model):
    setup = set_up(model=model)
    assert training.chunk_size(setup.task, setup.schedule, 1000, "cpu") == 1
    with without_fused_code():
        assert training.chunk_size(setup.task, setup.schedule, 1000, "cpu") > 1


@pytest.mark.parametrize("model", MODELS)
def test_a_replica_that_diverges_is_reported_and_spoils_no_other(model):
    spoilt = trained(spoil=1, model=model, target="square")
    assert spoilt.diverged.tolist() == [False, True, False]
    assert np.array_equal(rows(spoilt)[::2], rows(trained(model=model, target="square"))[::2])


def test_a_loss_that_blows_up_but_stays_finite_has_diverged():
    stack = trained(range(5), steps=60, learning_rate=300.0)
    assert (stack.diverged & np.isfinite(rows(stack)).all(1)).any()


@pytest.mark.parametrize("settings", [{"activation": name} for name in ACTIVATIONS] + [{"model": "gpt"}])
def test_every_network_learns_through_a_window(settings):
    settings = settings | {"window": 2, "steps": 300, "target": "square"}
    setup = set_up(**settings)
    x = setup.process.law(window=2).sample(2000, np.random.default_rng(0))
    risk = NetworkLoss(setup.task, trained(range(1), **settings).replica(0))(x).mean()
    assert risk < 0.05 * setup.task.labels(x[..., None], np).var()


def test_a_signal_is_heeded_within_one_long_step():
    def interrupt(number, frame):
        raise KeyboardInterrupt

    trained(range(1))  # the library is built
    before = signal.signal(signal.SIGVTALRM, interrupt)
    start = time.process_time()
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.2)
    try:
        with pytest.raises(KeyboardInterrupt):
            trained(range(1), window=32, width=64, hidden=256, batch=2**16, steps=1)  # the step takes many seconds
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)
    assert time.process_time() - start < 2


def test_the_thread_keeps_its_subnormal_numbers():
    halves = []
    smallest_normal = np.finfo(float).smallest_normal
    trained(penalty=0.1, advance=lambda done: halves.append(smallest_normal / 2 * 2))
    assert {*halves, smallest_normal / 2 * 2} == {smallest_normal}


def test_a_lack_of_memory_in_the_library_is_a_one_line_error(monkeypatch):
    setup = set_up(window=2, steps=1)
    network = setup.task.architecture.trainer().fused(training=True)
    network._description[5] = 2**45  # the first block's hidden units
    monkeypatch.setattr(training, "fused_network", lambda *arguments, **more: network)
    with pytest.raises(ComputationError, match="does not fit"):
        training.train(setup.task, setup.schedule, setup.process.simulate(100, 1), [0], 0)


def assert_falls_back(reason, **settings):
    quiet = rows(trained(**settings, compile=False))
    with pytest.warns(UserWarning, match=f"plain steps in spite of --compile: .*{reason}") as caught:
        asked = rows(trained(**settings))
    assert len(caught) == 1
    assert "\n" not in str(caught[0].message)
    assert np.array_equal(quiet, asked)
    assert np.array_equal(quiet, plain_rows(**settings))


def test_another_model_takes_plain_steps():
    assert_falls_back("transformer and gpt", model="shallow")


def test_another_loss_takes_plain_steps():
    task = replace(set_up().task, loss=replace(ALL_LOSSES["cauchy"], name="other"))
    with pytest.warns(UserWarning, match="only the losses"):
        assert training.fused_network(task, "cpu", warn=True) is None


def test_a_huge_network_takes_plain_steps(monkeypatch):
    monkeypatch.setattr(trainers, "MOST_FUSED_WEIGHTS", 3000)
    assert_falls_back("over 3,000 weights")


@pytest.mark.parametrize(
    ("compiler", "reason"),
    [
        ("no-such-compiler", "no C.. compiler"),
        ("g++ 'unclosed", "CXX is no command"),
        ("false", "false failed"),
        ("true", "could not be built and loaded"),
    ],
)
def test_without_a_working_compiler_the_steps_are_plain_and_only_compile_warns(monkeypatch, tmp_path, compiler, reason):
    monkeypatch.setattr(build, "_first_outcome", build._first_outcome.__wrapped__)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("CXX", compiler)
    assert_falls_back(reason)
