import os
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.setups import set_up
from markovgen.common.windows import windows
from markovgen.learning.device import one_thread
from markovgen.learning.steps import Learner
from markovgen.learning.training import train
from markovgen.transformer import fused
from markovgen.transformer import network as transformer
from markovgen.transformer.fused import build
from simulators.streams import generator

needs_compiler = pytest.mark.skipif(not any(map(shutil.which, build.COMPILERS)), reason="no C++ compiler")
pytestmark = pytest.mark.filterwarnings("error::UserWarning")  # or a fallback would pass for the kernel


def trained(replicas=range(3), spoil=None, **settings):
    setup = set_up(**{"steps": 8, "compile": True, **settings})
    paths = setup.process.simulate(100, len(replicas), first_path=replicas[0])
    if spoil is not None:
        paths[spoil] *= 1e30
    return train(setup.task, setup.schedule, paths, replicas, 0)


def flat(found):
    return np.hstack([weight.reshape(len(weight), -1) for weight in found.weights.values()])


@needs_compiler
@pytest.mark.parametrize("activation", fused.ACTIVATIONS)
@given(
    sizes=st.fixed_dictionaries(
        {name: st.integers(1, 9) for name in ("window", "width", "hidden", "key_width", "value_width")}
        | {name: st.integers(1, 3) for name in ("dim", "depth", "heads")}
    ),
    batch=st.integers(1, 140),
    loss=st.sampled_from(fused.LOSSES),
    norm_weight=st.sampled_from([0.0, 0.4, 1.0]),
)
def test_the_gradient_is_autograds(activation, sizes, batch, loss, norm_weight):
    setup = set_up(**sizes, batch=batch, activation=activation, loss=loss, norm_weight=norm_weight, schedule="cosine")
    task, rng = setup.task, np.random.default_rng(batch)
    task = replace(task, architecture=replace(task.architecture, outputs=1 + batch % 5))
    x, y = (
        rng.random((1, 50, setup.settings.window, setup.settings.dim)),
        rng.normal(size=(1, 50, task.architecture.outputs)),
    )
    learner = Learner(task.architecture.trainer(), task.loss, setup.schedule, x, y, [0], [generator(batch)], "cpu")
    learner.adam.weights.add_(torch.tensor(rng.normal(0, 0.2, len(learner.adam.weights))))  # no bias stays at zero
    weights = {name: weight.double().requires_grad_() for name, weight in learner.weights.items()}
    chosen = rng.integers(50, size=(1, 1, batch))
    inputs, labels = (each.double() for each in learner.examples(torch.tensor(chosen[0])))
    risk = task.loss.of(transformer.forward(task.architecture, weights, inputs), labels, torch).mean()
    parts = torch.autograd.grad(risk, list(weights.values()), materialize_grads=True)
    expected = torch.cat([part.flatten() for part in parts]).numpy()
    steps = fused.FusedSteps(task.architecture, learner.problem)
    steps(chosen)
    found = steps.states[0, 2] / (1 - learner.schedule.phase(0).beta1)  # Adam's first mean
    np.testing.assert_allclose(found, expected, rtol=0, atol=2e-5 * np.abs(expected).max())


@needs_compiler
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"window": 4, "schedule": "three-phase", "penalty": 0.05},
        {"task": "forecast", "dim": 2, "width": [7, 5], "heads": [3, 1], "batch": 21, "schedule": "cosine"},
        {"steps": 55, "learning_rate": 1e-3},  # more than one block
    ],
)
def test_fused_steps_are_the_plain_steps_to_rounding(settings):
    ours, plain = flat(trained(**settings)), flat(trained(**settings, compile=False))
    np.testing.assert_allclose(ours, plain, rtol=0, atol=1e-5)
    assert not np.array_equal(ours, plain)


@needs_compiler
@one_thread()
def test_no_bit_depends_on_the_stack_or_the_thread():
    whole = flat(trained(range(4), steps=200, window=2))
    with ThreadPoolExecutor(3) as pool:
        parts = pool.map(lambda part: flat(trained(part, steps=200, window=2)), [range(1), range(1, 3), range(3, 4)])
    assert np.array_equal(np.vstack(list(parts)), whole)


@needs_compiler
def test_a_replica_that_diverges_is_reported_and_spoils_no_other():
    spoilt, clean = trained(spoil=1, target="square"), trained(target="square")
    assert spoilt.diverged.tolist() == [False, True, False]
    assert np.array_equal(flat(spoilt)[::2], flat(clean)[::2])


@needs_compiler
def test_a_whole_training_ends_as_low_as_the_plain_one():
    def risk(compiled):
        weights = {name: torch.tensor(w) for name, w in trained(steps=400, compile=compiled).weights.items()}
        outputs = transformer.forward(task.architecture, weights, torch.tensor(x, dtype=torch.float32))
        return task.losses(outputs.numpy(), x, np).mean()

    task, x = set_up().task, windows(set_up().process.simulate(100, 3), 1).copy()
    assert risk(True) < 1.5 * risk(False) < 0.01 * task.labels(x, np).var()


def assert_falls_back(reason, **settings):
    with pytest.warns(UserWarning, match=f"plain steps in spite of --compile: .*{reason}") as caught:
        found = trained(**settings)
    assert len(caught) == 1
    assert "\n" not in str(caught[0].message)
    assert np.array_equal(flat(found), flat(trained(**settings, compile=False)))


@pytest.mark.parametrize(
    ("reason", "settings"), [("transformer", {"model": "shallow"}), ("losses", {"loss": "euclidean"})]
)
def test_what_the_kernel_does_not_cover_takes_plain_steps(reason, settings):
    assert_falls_back(reason, **settings)


@pytest.mark.parametrize(
    ("compiler", "reason"),
    [("no-such-compiler", "no C.. compiler"), ("false", "false failed"), ("true", "could not be built and loaded")],
)
def test_without_a_working_compiler_the_steps_are_plain(monkeypatch, compiler, reason):
    monkeypatch.setattr(build, "_build", build._build.__wrapped__)
    monkeypatch.setitem(os.environ, "CXX", compiler)
    assert_falls_back(reason)


@needs_compiler
def test_without_a_folder_to_build_in_the_steps_are_plain(monkeypatch, tmp_path):
    monkeypatch.setattr(build, "_build", build._build.__wrapped__)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    assert_falls_back("TMPDIR")
