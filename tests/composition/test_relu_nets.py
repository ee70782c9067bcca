"""Written-out gradients and schedules, against autograd and torch's own."""

import numpy as np
import pytest
import torch
from torch.nn import functional

import markovgen as mg
from benchmarks.setups import set_up
from markovgen.composition.coordinates import centred
from markovgen.composition.penalties import Penalty
from markovgen.composition.relu_blocks import evaluate
from markovgen.learning import training
from markovgen.learning.adam import Adam
from markovgen.learning.device import one_thread
from markovgen.learning.losses import ALL_LOSSES
from markovgen.learning.schedules import SCHEDULES, Schedule

NETS = ["accordion", "residual", "fully-connected", "shallow"]


def setup_of(model, **more):
    sizes = {"hidden": 7} | ({} if model == "shallow" else {"depth": 3}) | ({"width": 4} if model in NETS[:2] else {})
    return set_up(**{"model": model, "dim": 3, "window": 2, "target": "sines", **sizes, **more})


def random_stack(net, seed=0):
    rng = np.random.default_rng(seed)
    return {
        name: torch.tensor(rng.normal(size=(2, *shape)), requires_grad=True) for name, shape in net.shapes().items()
    }


@pytest.mark.parametrize("model", NETS)
def test_the_pullback_is_autograds_and_the_function_is_the_papers(model):
    net = setup_of(model).task.architecture
    weights, rng = random_stack(net), np.random.default_rng(1)
    x, g = torch.tensor(rng.random((2, 50, 2, 3))), torch.tensor(rng.normal(size=(2, 50, 3)))
    outputs, back = net.trainer().forward_and_back(weights, x)
    ours = {name: torch.empty_like(weight) for name, weight in weights.items()}
    with torch.no_grad():
        back(g, ours)
    for name, theirs in zip(weights, torch.autograd.grad(outputs, list(weights.values()), g), strict=True):
        torch.testing.assert_close(ours[name], theirs)

    one = {name: weight[1].detach().numpy() for name, weight in weights.items()}
    blocks, points = net.relu_blocks(one), x[1].clone().requires_grad_()
    outputs = net.trainer().module(one)(points)
    np.testing.assert_allclose(outputs.detach(), evaluate(blocks, centred(x[1].flatten(1).numpy())), atol=1e-9)
    partials = torch.stack([torch.autograd.grad(y.sum(), points, retain_graph=True)[0] for y in outputs.T])
    limits = net.limits(one)
    assert outputs.norm(dim=1).max() <= limits.size
    assert limits.slope / 100 < partials.norm(dim=0).max() <= limits.slope


@pytest.mark.parametrize("model", ["accordion", "residual", "shallow"])
@pytest.mark.parametrize("name", ["complexity", "f1-product"])
def test_a_penaltys_gradient_is_autograds(model, name):
    net = setup_of(model).task.architecture
    weights, f1, lip, sizes = random_stack(net), [], [], []
    for i in range(len(net.hidden)):
        v, b, w = (weights[f"block{i}_{each}"] for each in "VbW")
        norm = (w.norm(dim=1) * (v.square().sum(2) + b.square()).sqrt()).sum(1)
        f1.append(norm + 2 * v.shape[2] * net.skips(i) * (name == "f1-product"))
        lip.append(torch.linalg.matrix_norm(v, 2) * torch.linalg.matrix_norm(w, 2) + net.skips(i))
        sizes.append([(v.shape[2] + w.shape[1]) ** 0.5])
    f1, lip = torch.stack(f1), torch.stack(lip)
    value = f1.prod(0) if name == "f1-product" else lip.prod(0) * (f1 / lip * torch.tensor(sizes)).sum(0)
    (0.3 * value.sum()).backward()
    with torch.no_grad():
        penalty = Penalty(name, net, weights)
        for _ in range(300):  # the power method goes on from step to step
            ours = {key: torch.zeros_like(weight) for key, weight in weights.items()}
            penalty.add_gradient(ours, 0.3)
    for key in weights.keys() - {"bias"}:
        torch.testing.assert_close(ours[key], weights[key].grad, rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize("name", ALL_LOSSES)
@pytest.mark.parametrize("scale", [0.1, 3.0])
def test_a_loss_has_its_gradient_and_keeps_within_its_limits(name, scale):
    loss, rng = ALL_LOSSES[name], np.random.default_rng(0)
    classes = torch.tensor(rng.integers(4, size=500))
    y = torch.tensor(rng.normal(0, scale, (500, 4)), requires_grad=True)
    labels = functional.one_hot(classes).double() if loss.classifies else torch.tensor(rng.normal(0, scale, (500, 4)))
    values = loss.of(y, labels, torch)
    (gradient,) = torch.autograd.grad(values.sum(), y)
    for xp, arguments in ((torch, (y.detach(), labels)), (np, (y.detach().numpy(), labels.numpy()))):
        np.testing.assert_allclose(loss.of(*arguments, xp), values.detach(), atol=1e-12)
        np.testing.assert_allclose(loss.gradient(*arguments, xp), gradient, atol=1e-12)
    most, slope = loss.limits((y.norm(dim=1) + labels.norm(dim=1)).max().item(), 4)
    assert most / 5 < values.max() <= most
    assert slope / 2 < gradient.norm(dim=1).max() <= slope * (1 + 1e-12)
    if name == "cross-entropy":
        torch.testing.assert_close(values, functional.cross_entropy(y, classes, reduction="none"))


def test_the_hinge_is_one_less_the_margin():
    outputs, labels = np.array([[3, 1, 0], [3, 2.5, 0], [0, 2, 1.0]]), np.eye(3)[[0, 0, 0]]
    assert ALL_LOSSES["hinge"].of(outputs, labels, np).tolist() == [0, 0.5, 3]


def test_three_phases_are_the_papers():
    schedule = set_up(**{"model": "accordion", "target": "matern", "schedule": "three-phase"}).schedule
    phases = [schedule.phase(step) for step in (0, 1999, 2000, 3999, 4000, 5999)]
    assert [each.rate * schedule.learning_rate for each in phases] == pytest.approx(np.repeat([15e-4, 4e-4, 1e-4], 2))
    assert [each.penalty * schedule.strength(100) for each in phases] == pytest.approx(np.repeat([0, 2e-3, 5e-3], 2))


@pytest.mark.parametrize("name", SCHEDULES)
def test_weight_decay_is_torchs_coupled_kind(name):
    schedule = Schedule(12, 1, 0.05, name)
    ours = Adam(torch.linspace(-1, 1, 64), schedule, decay=0.7)
    weights = ours.weights.clone().requires_grad_()
    theirs = torch.optim.Adam([weights])
    for phase in map(schedule.phase, range(12)):
        theirs.param_groups[0].update(lr=0.05 * phase.rate, betas=phase[1:3], weight_decay=0.7 * phase.penalty)
        ours.gradient.fill_(0.2)
        weights.grad = torch.full((64,), 0.2)
        ours.step()
        theirs.step()
    torch.testing.assert_close(ours.weights, weights.detach(), rtol=0, atol=1e-6)


@one_thread()
@pytest.mark.parametrize("regulariser", ["weight-decay", "complexity", "f1-product"])
def test_a_penalty_shrinks_the_weights_and_keeps_replicas_apart(regulariser):
    paths = mg.process("iid", dim=3).simulate(64, 3)

    def train(penalty, rows):
        setup = setup_of("accordion", regulariser=regulariser, penalty=penalty, steps=80, batch=16)
        return training.train(setup.task, setup.schedule, paths[rows], rows, 0).weights["block1_W"]

    stack = train(0.01, [0, 1, 2])
    assert np.linalg.norm(stack) < 0.85 * np.linalg.norm(train(0.0, [0, 1, 2]))
    np.testing.assert_allclose(train(0.01, [2])[0], stack[2], atol=1e-5)
    assert np.float64(5e-324) * 2 > 0, "denormals are still flushed"
