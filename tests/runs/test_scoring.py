import itertools
import math

import numpy as np
import pytest
import torch
from scipy import special, stats

import markovgen as mg
from benchmarks.setups import set_up
from markovgen.learning.network_loss import NetworkLoss, cube_grid
from markovgen.learning.risks import expected_loss
from markovgen.learning.targets import TARGETS
from markovgen.runs.stages.forecast import decompose
from simulators.streams import generator


@pytest.mark.parametrize("dim", [1, 2, 3])
def test_quadrature_matches_a_bessel_function(dim):
    risk = expected_loss(lambda x: np.exp(3 * x.sum(1)), mg.process("sin-bm", dim=dim).law(), 100, generator(0))
    assert risk.kind == "numerical"
    assert risk.value == pytest.approx((math.exp(1.5) * special.i0(1.5)) ** dim, rel=1e-12)


def test_quadrature_owns_up_to_a_function_that_it_cannot_resolve():
    law = mg.process("sin-bm", dim=3).law()
    risk = expected_loss(lambda x: 1 / (x[:, 0] + 1e-3), law, 100, generator(0))
    assert 1e-4 * risk.value < abs(risk.value - (1e-3 * 1.001) ** -0.5) < risk.error


def test_monte_carlo_states_its_standard_error_truly():
    law = mg.process("sin-bm", dim=4).law()
    risks = [expected_loss(lambda x: (x * x).sum(1), law, 1000, generator(0, index)) for index in range(400)]
    scores = np.array([(risk.value - 1.5) / risk.error for risk in risks])
    assert {risk.kind for risk in risks} == {"estimated"}
    assert stats.kstest(scores, "norm").pvalue > 1e-4
    assert stats.kstest(2 * scores, "norm").pvalue < 1e-4


def test_the_grid_norms_are_the_largest_partials_of_each_order():
    task, rng = set_up(window=2, depth=1, width=3, hidden=3, target="ridge").task, np.random.default_rng(1)
    weights = {name: rng.normal(size=shape) for name, shape in task.architecture.shapes().items()}
    model, x = task.architecture.trainer().module(weights), torch.tensor(cube_grid(2), requires_grad=True)
    g = (model(x[..., None])[:, 0] - torch.sin(math.pi * x.sum(1)) / math.pi) ** 2
    partials, largest = [g], []
    for _ in range(3):
        partials = [each for p in partials for each in torch.autograd.grad(p.sum(), x, create_graph=True)[0].T]
        largest.append(max(p.abs().max().item() for p in partials))
    found = NetworkLoss(task, weights).grid_norms(3)
    assert found.norms == pytest.approx(list(itertools.accumulate(largest, max)))
    assert found.loss_range == pytest.approx((g.max() - g.min()).item())


@pytest.mark.parametrize(("dim", "sigma"), [(1, 1.0), (1, 0.1), (2, 0.7)])
def test_the_bayes_risk_matches_its_series(dim, sigma):
    # sin(2πx) = 2 Σ ± J_k(π) T_k(2x − 1) over odd k, and each T_k shrinks by its eigenvalue in one step.
    k = np.arange(1, 40, 2)
    shares = 2 * (special.jv(k, math.pi) / math.tau) ** 2 / dim
    found = decompose(mg.process("sin-bm", dim=dim, sigma=sigma), TARGETS["sine"], generator(0))
    for risk, exact in ((found.variance, shares.sum()), (found.bayes_risk, shares @ -np.expm1(-((k * sigma) ** 2)))):
        assert risk.kind == ("numerical" if dim == 1 else "estimated")
        assert abs(risk.value - exact) <= 4 * risk.error + 1e-14 < 0.05 * exact
