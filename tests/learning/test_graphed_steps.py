import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from benchmarks.setups import set_up, without_fused_code
from markovgen.learning import graphed, training
from markovgen.learning.steps import STEPS_PER_DRAW, Learner

pytestmark = pytest.mark.filterwarnings("error::UserWarning")  # or a fallback would pass for a graph
aten = torch.ops.aten
ON_THE_HOST = (aten._local_scalar_dense.default, aten.nonzero.default, aten.lift_fresh.default)
NET = {"model": "accordion", "hidden": 12, "penalty": 0.02}
CASES = [
    {},
    {"window": 3, "loss": "cauchy", "penalty": 0.01, "schedule": "three-phase"},
    {"model": "gpt", "window": 3, "hidden": 8},
    NET | {"regulariser": "complexity"},
    NET | {"regulariser": "f1-product", "loss": "euclidean"},
    {"model": "fully-connected", "hidden": 12, "loss": "hinge", "target": "matern", "dim": 3},
]


class Recording(TorchDispatchMode):
    """What a CUDA graph keeps: each operation, on the same memory, with its Python numbers frozen."""

    def __init__(self):
        super().__init__()
        self.operations, self.overwritten = [], []

    def __torch_dispatch__(self, function, types, arguments=(), keywords=None):
        if function in ON_THE_HOST:
            raise RuntimeError("operation not permitted when stream is capturing\nand more lines")
        given = dict(zip((each.name for each in function._schema.arguments), arguments, strict=False)) | keywords
        written = [
            given[each.name] for each in function._schema.arguments if each.alias_info and each.alias_info.is_write
        ]
        self.overwritten += [(tensor, tensor.clone()) for tensor in tree_leaves(written)]
        outputs = function(*arguments, **keywords)
        if not function.is_view:
            self.operations.append((function, arguments, keywords, [] if written else tree_leaves(outputs)))
        return outputs

    def replay(self):
        for function, arguments, keywords, outputs in self.operations:
            for output, value in zip(outputs, tree_leaves(function(*arguments, **keywords)), strict=False):
                if output is not None:  # a backward operation leaves out the gradients that nobody asked for
                    output.copy_(value)


class Recorder:
    def warm_up(self, step):
        step()

    def capture(self, step):
        try:
            with Recording() as recording:
                step()
        finally:  # a capture computes nothing
            for tensor, before in reversed(recording.overwritten):
                tensor.copy_(before)
        return recording.replay


class NoCapture(Recorder):
    def capture(self, step):
        return step


def trained(graphs=None, device="cpu", advance=lambda done: None, **settings):
    setup = set_up(**{"steps": STEPS_PER_DRAW + 7, "batch": 16, "learning_rate": 1e-3, **settings})
    with pytest.MonkeyPatch.context() as patch, without_fused_code():
        if graphs:
            patch.setattr(training, "GRAPHED", (device,))
            patch.setattr(graphed, "CudaGraphs", graphs)
        paths = setup.process.simulate(100, 3)
        stack = training.train(setup.task, setup.schedule, paths, range(3), 0, device, advance)
    return np.hstack([weight.reshape(3, -1) for weight in stack.weights.values()])


@pytest.mark.parametrize("settings", CASES)
def test_a_replay_is_the_step_and_the_step_is_the_plain_one_to_rounding(settings):
    replayed = trained(Recorder, **settings)
    assert np.array_equal(replayed, trained(NoCapture, **settings))
    np.testing.assert_allclose(replayed, trained(**settings), rtol=0, atol=1e-5)


def change_gradient(monkeypatch, factor):
    set_gradient = Learner.set_gradient

    def changed(learner, *rest):
        set_gradient(learner, *rest)
        learner.adam.gradient.mul_(factor(learner))

    monkeypatch.setattr(Learner, "set_gradient", changed)


def test_the_recorder_shows_up_a_python_number_that_changes(monkeypatch):
    def with_a_moving_number(graphs):
        numbers = iter(range(1, 1000))
        with monkeypatch.context() as patch:
            change_gradient(patch, lambda learner: next(numbers))
            return trained(graphs)

    assert np.abs(with_a_moving_number(Recorder) - with_a_moving_number(NoCapture)).max() > 1e-3


def test_running_out_of_memory_in_a_capture_halves_the_stack():
    failures = [torch.cuda.OutOfMemoryError()]

    class Short(Recorder):
        def capture(self, step):
            if failures:
                raise failures.pop()
            return super().capture(step)

    np.testing.assert_allclose(trained(Short), trained(Recorder), rtol=0, atol=1e-5)
    assert not failures


@pytest.mark.gpu
@pytest.mark.parametrize("settings", CASES)
def test_a_cuda_graph_trains_like_plain_steps_on_either_device(monkeypatch, settings):
    replayed = trained(device="cuda", **settings)
    np.testing.assert_allclose(replayed, trained(NoCapture, "cuda", **settings), rtol=0, atol=1e-5)
    np.testing.assert_allclose(replayed, trained(**settings), rtol=0, atol=1e-3)
    monkeypatch.setattr(training, "GRAPHED", ())
    np.testing.assert_allclose(replayed, trained(device="cuda", **settings), rtol=0, atol=1e-3)


@pytest.mark.gpu
def test_after_the_capture_no_step_waits_for_the_gpu():
    modes = iter(["error", "error", "default"])
    try:
        trained(device="cuda", steps=3 * STEPS_PER_DRAW, advance=lambda _: torch.cuda.set_sync_debug_mode(next(modes)))
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert next(modes, None) is None


# This comes last, since a failed capture can spoil later ones in the process.
@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_a_step_that_cannot_be_captured_goes_on_uncaptured(monkeypatch, device):
    graphs = Recorder if device == "cpu" else None
    expected = trained(graphs, device)
    change_gradient(monkeypatch, lambda learner: learner.adam.gradient.new_ones(()).item())
    with pytest.warns(UserWarning, match="CUDA graph failed") as caught:
        uncaptured = trained(graphs, device)
    assert all("\n" not in str(each.message) for each in caught if "graph failed" in str(each.message))
    np.testing.assert_allclose(uncaptured, expected, rtol=0, atol=1e-6)
