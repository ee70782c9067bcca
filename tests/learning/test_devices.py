"""A user's modules and generators, and torch's devices. There may be no GPU, so mocks stand in for CUDA and MPS."""

import copy
import errno
import fractions

import numpy as np
import pytest
import torch
from torch import nn

import markovgen as mg
from markovgen.common.blame import is_out_of_memory
from markovgen.learning import device, extra_state
from markovgen.learning.adam import Adam
from markovgen.learning.schedules import Schedule
from markovgen.sweeps import gpus

SMALL = {"n": 32, "replicas": 2, "steps": 12, "checks": "none", "distances": False, "device": "cpu"}


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("markovgen.pages.formats.html.to_html", lambda *arguments: "")


def network():
    return nn.Sequential(nn.Flatten(), nn.Linear(1, 4), nn.Tanh(), nn.Linear(4, 1))


def risks(run):
    return [row["empirical_risk"] for row in run.rows]


def risk_of(module, path):
    with torch.no_grad():
        outputs = module(torch.tensor(path[:, None])).numpy()
    return np.mean((outputs - np.sin(2 * np.pi * path) / (2 * np.pi)) ** 2)


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_a_narrow_module_is_scored_with_the_weights_that_were_trained(dtype):
    narrow = network().to(dtype)
    wide = copy.deepcopy(narrow).float()
    run = mg.run_job(model=narrow, **SMALL)
    assert risks(run) == risks(mg.run_job(model=wide, **SMALL))
    assert risk_of(run.model(32, 1, like=narrow), run.path(32, 1)) == pytest.approx(risks(run)[1], rel=1e-12)
    assert narrow[1].weight.dtype == dtype


class OnMps(nn.Sequential):
    on_mps = True

    def cpu(self):
        self.on_mps = False
        return self

    def double(self):
        if self.on_mps:
            raise TypeError("Cannot convert a MPS Tensor to float64 dtype")
        return super().double()


def test_a_module_on_a_device_without_float64_is_scored_on_the_cpu():
    plain = network()
    module = OnMps(*plain)
    assert risks(mg.run_job(model=module, **SMALL)) == risks(mg.run_job(model=plain, **SMALL))
    assert module.on_mps


class Counting(nn.Module):
    """Its outputs depend on extra state that training changes."""

    def __init__(self, wrap):
        super().__init__()
        self.inner, self.wrap, self.steps, self.seen = network(), wrap, 0, []

    def forward(self, x):
        if self.training:
            self.steps += 1
            self.seen = x[0].tolist()  # its length as text differs between replicas
        return self.inner(x) + self.steps / 100

    def get_extra_state(self):
        return {"steps": self.wrap(self.steps), "seen": self.seen}

    def set_extra_state(self, state):
        self.steps = int(state["steps"])


@pytest.mark.parametrize("wrap", [int, lambda steps: torch.tensor(steps, dtype=torch.bfloat16)])
def test_extra_state_is_scored_and_stored_as_training_left_it(wrap):
    module = nn.Sequential(Counting(wrap))
    run = mg.run_job(model=module, **SMALL)
    for replica in (0, 1):
        restored = run.model(32, replica, like=module)
        assert (module[0].steps, restored[0].steps) == (0, 12)
        assert risk_of(restored, run.path(32, replica)) == pytest.approx(risks(run)[replica], rel=1e-12)


def test_extra_state_that_cannot_be_stored_is_scored_and_its_loss_is_named():
    module = Counting(fractions.Fraction)
    run = mg.run_job(model=module, **SMALL)
    with pytest.warns(UserWarning, match="_extra_state could not be stored"):
        restored = run.model(32, 0, like=module)
    restored.steps = 12
    assert risk_of(restored, run.path(32, 0)) == pytest.approx(risks(run)[0], rel=1e-12)


def test_extra_state_keeps_its_types():
    state = {1: (2.5, None, [True, "a"]), "s": {3}, "x": np.float32(0.1), "a": np.ones((0, 2), int), "f": float("inf")}
    assert repr(extra_state.unpack(extra_state.pack(state))) == repr(state)


def test_a_lazy_module_still_loads():
    run = mg.run_job(model=lambda: nn.Sequential(nn.Flatten(), nn.LazyLinear(1)), **SMALL)
    assert np.isfinite(risks(run)).all()


@pytest.fixture
def gpu_seeds(monkeypatch):
    """The states of two CUDA generators and of MPS's, each just its latest seed."""
    seeds = {"cuda": ["first", "second"], "mps": "third"}
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_current_stream_capturing", lambda: False)
    monkeypatch.setattr(torch.cuda, "get_rng_state_all", lambda: seeds["cuda"])
    monkeypatch.setattr(torch.cuda, "set_rng_state_all", lambda states: seeds.update(cuda=states))
    monkeypatch.setattr(torch.cuda, "manual_seed_all", lambda seed: seeds.update(cuda=[seed, seed]))
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    monkeypatch.setattr(torch.mps, "get_rng_state", lambda: seeds["mps"])
    monkeypatch.setattr(torch.mps, "set_rng_state", lambda state: seeds.update(mps=state))
    monkeypatch.setattr(torch.mps, "manual_seed", lambda seed: seeds.update(mps=seed))
    return seeds


@pytest.mark.parametrize("job", ["run", "audit"])
def test_the_callers_generators_are_seeded_for_the_model_and_then_given_back(gpu_seeds, job):
    before, on_cpu, seen = dict(gpu_seeds), torch.get_rng_state(), []

    def make():
        seen.append(dict(gpu_seeds))
        return network()

    if job == "run":
        mg.run_job(model=make, **SMALL)
    else:
        mg.audit(np.random.default_rng(0).normal(size=300), model=make, window=1, steps=2)
    assert isinstance(seen[0]["mps"], int)
    assert seen[0]["cuda"] == [seen[0]["mps"]] * 2
    assert gpu_seeds == before
    assert torch.equal(torch.get_rng_state(), on_cpu)


@pytest.fixture
def broken_gpu(monkeypatch):
    ones, tried = torch.ones, []

    def no_kernel(*size, device=None, **more):
        if getattr(device, "type", None) != "cuda":
            return ones(*size, device=device, **more)
        tried.append(device.index)
        raise RuntimeError("CUDA error: no kernel image is available for execution on the device\nCompile with DSA")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", no_kernel)
    return tried


def test_auto_falls_back_from_a_gpu_that_cannot_compute_and_cuda_is_refused(broken_gpu, refusal):
    assert "no kernel image" in refusal("run", "--device", "cuda")
    with pytest.warns(UserWarning, match=r"using the CPU, .*no kernel image .* device\)$"):
        run = mg.run_job(**SMALL | {"device": "auto"}, effort=0, adversaries=0)
    assert run.result["device"] == "cpu"


def test_a_worker_tries_only_its_own_gpu(broken_gpu, monkeypatch):
    monkeypatch.setattr(gpus, "count_gpus", lambda: 4)
    monkeypatch.setattr(gpus, "_own_place", lambda: (6, None))
    with pytest.warns(UserWarning, match="using the CPU"), gpus.own_device("auto") as chosen:
        assert (chosen, broken_gpu) == ("cpu", [2])


def test_auto_takes_a_gpu_that_computes(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", lambda *size, device: torch.zeros(size))
    assert [device.resolve_device(name) for name in ("auto", "cuda", "cpu")] == ["cuda", "cuda", "cpu"]


@pytest.mark.parametrize(
    ("error", "expected"),
    [
        (RuntimeError("DefaultCPUAllocator: not enough memory: you tried to allocate 8 bytes."), True),
        (RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`"), True),
        (RuntimeError("cuDNN error: CUDNN_STATUS_ALLOC_FAILED"), True),
        (RuntimeError("std::bad_alloc"), True),
        (OSError(errno.ENOMEM, "Cannot allocate memory"), True),
        (RuntimeError("CUDA error: CUBLAS_STATUS_EXECUTION_FAILED"), False),
        (ValueError("not enough memory"), False),
    ],
)
def test_a_lack_of_memory_is_recognised(error, expected):
    assert is_out_of_memory(error) is expected


@pytest.mark.parametrize("decay", [0.0, 0.3])
@pytest.mark.parametrize("kernel", ["missing", "changed", "not for this device"])
def test_adam_takes_torchs_steps_without_the_private_kernel(monkeypatch, kernel, decay):
    def unsupported(*arguments, **more):
        raise NotImplementedError("Could not run 'aten::_fused_adam_'")

    if kernel == "missing":
        monkeypatch.delattr(torch, "_fused_adam_")
    else:
        monkeypatch.setattr(torch, "_fused_adam_", unsupported if kernel == "not for this device" else lambda: None)
    schedule, rng = Schedule(20, 1, 0.05), np.random.default_rng(0)
    ours = Adam(torch.linspace(-1, 1, 64), schedule, decay)
    theirs = ours.weights.clone()
    optimiser = torch.optim.Adam([theirs])
    for step in range(schedule.steps):
        phase = schedule.phase(step)
        optimiser.param_groups[0].update(
            lr=phase.rate * 0.05, betas=(phase.beta1, phase.beta2), weight_decay=phase.penalty * decay
        )
        theirs.grad = ours.gradient.copy_(torch.tensor(rng.normal(size=64))).clone()
        optimiser.step()
        ours.step()
    np.testing.assert_allclose(ours.weights, theirs, atol=1e-5)
