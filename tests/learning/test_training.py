"""Plain steps. Those that are fused have their tests in fused/."""

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

import markovgen as mg
from benchmarks.setups import set_up, without_fused_code
from markovgen.common.windows import windows
from markovgen.learning import training
from markovgen.learning.adam import Adam
from markovgen.learning.schedules import Schedule

PATHS = mg.process("sin-bm").simulate(128, 5)


def train(paths=PATHS, replicas=range(5), device="cpu", advance=lambda done: None, **settings):
    setup = set_up(**{"steps": 60, **settings})
    with without_fused_code():
        return training.train(setup.task, setup.schedule, paths, replicas, 0, device, advance)


def examples(setup):
    x = windows(PATHS, setup.settings.window)
    return x, setup.task.labels(x, np)


def assert_same(alone, stack, index):
    for name, weight in alone.weights.items():
        np.testing.assert_allclose(weight, stack.weights[name][index], rtol=0, atol=1e-5)


@pytest.mark.parametrize("steps", [1, 2, 4, 25])
def test_the_optimiser_is_torchs_adam_on_one_cycle(steps):
    ours = Adam(torch.linspace(-1, 1, 64, dtype=torch.float32), Schedule(steps, 1, 0.05))
    weights = ours.weights.clone().requires_grad_()
    theirs = torch.optim.Adam([weights])
    cycle = torch.optim.lr_scheduler.OneCycleLR(theirs, 0.05, total_steps=steps)
    for _ in range(steps):
        ours.gradient.copy_((3 * ours.weights).sin() + 0.1)
        weights.grad = (3 * weights.detach()).sin() + 0.1
        ours.step()
        theirs.step()
        cycle.step()
        torch.testing.assert_close(ours.weights, weights.detach(), rtol=0, atol=1e-6)


@pytest.mark.parametrize(
    "settings",
    [{}, {"window": 3, "activation": "softplus", "loss": "cauchy"}, {"model": "gpt", "window": 3, "steps": 20}],
)
def test_a_replica_alone_matches_itself_in_a_stack(settings):
    stack = train(**settings)
    assert_same(train(PATHS[3:4], [3], **settings), stack, slice(3, 4))
    assert np.abs(stack.weights["readout"][3] - stack.weights["readout"][2]).max() > 0.01


def test_a_replica_that_diverges_is_reported_and_spoils_no_other():
    paths = PATHS.copy()
    paths[1] *= 1e30
    spoilt, clean = train(paths, target="square"), train(target="square")
    assert spoilt.diverged.tolist() == [False, True, False, False, False]
    assert not clean.diverged.any()
    for name, weight in clean.weights.items():
        assert np.array_equal(np.delete(weight, 1, 0), np.delete(spoilt.weights[name], 1, 0))


def test_a_loss_that_blows_up_but_stays_finite_has_diverged():
    trained = train(learning_rate=300.0)
    finite = np.isfinite(trained.weights["readout"]).all(axis=(1, 2))
    assert (trained.diverged & finite).any()


@pytest.mark.parametrize("fits", [2, 0])
def test_running_out_of_memory_halves_the_stack(monkeypatch, fits):
    whole, fit, sizes, done = train(), training.fit, [], []

    def short_of_memory(task, schedule, paths, *rest):
        sizes.append(len(paths))
        if len(paths) > fits:
            rest[-1](7)
            raise torch.cuda.OutOfMemoryError
        return fit(task, schedule, paths, *rest)

    monkeypatch.setattr(training, "fit", short_of_memory)
    if not fits:
        with pytest.raises(mg.ComputationError, match="--batch"):
            train()
        return
    assert_same(train(advance=done.append), whole, slice(None))
    assert sizes == [5, 2, 3, 1, 2]
    assert sum(done) == 5 * 60


class Transfers(TorchDispatchMode):
    """Counts the operations that touch the host's memory."""

    count = 0

    def __torch_dispatch__(self, function, types, arguments=(), keywords=None):
        self.count += any(isinstance(each, torch.Tensor) and not each.is_meta and each.ndim for each in arguments)
        return function(*arguments, **(keywords or {}))


@pytest.mark.parametrize("window", [1, 3])
def test_on_the_meta_device_no_step_touches_the_host(window):
    # A meta tensor has no values, so reading one back, or mixing it with the host's, raises.
    def transfers(steps):
        setup = set_up(window=window, steps=steps)
        with Transfers() as mode:
            weights, diverged = training.fit(
                setup.task, setup.schedule, *examples(setup), range(5), 0, "meta", lambda _: None
            )
        assert all(tensor.is_meta for tensor in (*weights.values(), diverged))
        return mode.count

    assert transfers(1) == transfers(4) > 0


@pytest.mark.gpu
def test_the_main_job_runs_on_cuda(run_cli):
    status, on_gpu = run_cli("--window", "2", "--s", "2")
    assert (status, on_gpu["device"]) == (0, "cuda")
    for row, other in zip(
        on_gpu["rows"], run_cli("--window", "2", "--s", "2", "--device", "cpu")[1]["rows"], strict=True
    ):
        assert row["future_risk"] == pytest.approx(other["future_risk"], rel=0.02)
