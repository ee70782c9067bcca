import math
from contextlib import nullcontext
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import wasserstein_distance

from benchmarks.setups import set_up, without_fused_code
from markovgen.certificates.held_out.scorer import TRAINED
from markovgen.common.windows import window_points
from markovgen.learning.network_loss import NetworkLoss
from markovgen.runs.data.chain_sample import ChainSample
from markovgen.runs.stages import adversaries
from markovgen.runs.stages.adversaries import adversarial_gaps
from markovgen.runs.stages.networks import score_networks, train_networks
from markovgen.transformer.adversary import Adversary, Round
from markovgen.transformer.classes import class_bounds
from markovgen.transformer.contrast import contrast
from simulators.errors import ComputationError, InputError
from simulators.laws import Quadrature

SHORT = Round(2, 30, 0.06, (4,)), Round(2, 10, 0.02, (5,))
SMALL = dict(width=4, hidden=6, heads=1, key_width=2, value_width=2, steps=30, replicas=1, n=200, risk_samples=2000)
ONE_NEURON = dict(process="iid", depth=1, width=1, hidden=1, activation="tanh", target="square", replicas=1)
UNIFORM = (np.arange(4000) + 0.5) / 4000


def prepare(**settings):
    setup = set_up(**settings)
    context = setup.context()
    paths = setup.process.simulate(setup.settings.n[-1], setup.settings.replicas, setup.settings.seed)
    return context, paths, context.scenarios()


def trained(**settings):
    context, paths, scenarios = prepare(**SMALL | settings)
    sample = ChainSample(context)
    scores = score_networks(sample, train_networks(sample))
    return (context, paths, {network: score.weights for network, score in scores.items()}, scenarios), scores


def one_neuron(context, **entries):
    """T(x) = readout·(skip·x + output·tanh(hidden·x + hidden_bias)) + readout_bias, and so is all of its class."""
    entries = {"gamma1": 1, "gamma2": 1, "readout": 1} | entries
    shapes = context.task.architecture.shapes()
    return {k: np.full(shape, entries.get(k.removeprefix("block0_"), 0), np.float32) for k, shape in shapes.items()}


def only_gap(context, paths, weights, scenarios, *rounds):
    (gap,) = adversarial_gaps(context, paths, {(scenarios[0].n, 0): weights}, scenarios, *rounds).values()
    return gap


@pytest.fixture
def winners(monkeypatch):
    """The adversaries behind the gaps."""
    seen, search = [], adversaries.search

    def spy(*arguments):
        seen.extend(new := search(*arguments))
        return new

    monkeypatch.setattr(adversaries, "search", spy)
    return seen


@pytest.mark.parametrize("n", [20, 50_000])
def test_it_reaches_the_supremum_over_affine_maps(n):
    context, paths, scenarios = prepare(**ONE_NEURON, n=n)
    m1, m2, m3, m4 = (1 / (k + 1) - (paths**k).mean() for k in range(1, 5))
    a, b = np.meshgrid(np.linspace(-2, 2, 401), np.linspace(-0.5, 0.5, 101))
    supremum = np.abs(m4 / 4 - a * m3 + (a * a - b) * m2 + 2 * a * b * m1).max()  # of (ax + b − x²/2)²
    gap = only_gap(context, paths, one_neuron(context, skip=2, readout_bias=0.5), scenarios)
    assert gap.kind == "numerical"
    assert 0.99 * supremum <= gap.value <= (1 + 1e-4) * supremum


def test_it_reaches_the_supremum_over_one_neuron_found_by_brute_force():
    context, paths, scenarios = prepare(**ONE_NEURON, n=100)
    nodes, shares = np.polynomial.legendre.leggauss(60)
    x, masses = np.r_[(nodes + 1) / 2, paths.ravel()], np.r_[shares / 2, np.full(100, -0.01)]
    grid, f = np.linspace(-6, 6, 121), x * x / 2
    neurons, c = np.tanh(grid[:, None, None] * x + grid[:, None]), np.linspace(-1, 1, 41)[:, None, None]
    supremum = np.abs(c * c * (neurons**2 @ masses) - 2 * c * (neurons @ (f * masses)) + f * f @ masses).max()
    weights = one_neuron(context, hidden=6, hidden_bias=6, output=1)
    g = (np.tanh(6 * x + 6) - f) ** 2
    assert abs(g @ masses) < supremum / 2  # so the start does not pass
    assert 0.99 * supremum <= only_gap(context, paths, weights, scenarios).value <= 1.005 * supremum


def test_a_class_of_one_network_gives_its_gap():
    context, paths, scenarios = prepare(**ONE_NEURON, n=50)
    gap = only_gap(context, paths, one_neuron(context, readout=0), scenarios, SHORT)
    assert gap.value == pytest.approx(abs(1 / 20 - (paths**4).mean() / 4), rel=1e-9)


def test_the_gap_is_that_of_a_member_of_the_class_and_below_the_class_bound(winners):
    arguments, _ = trained(process="iid", width=16, hidden=32, n=1000)
    context, paths, weights, _ = arguments
    (gap,), (adversary,) = adversarial_gaps(*arguments).values(), winners
    for name, weight in weights[1000, 0].items():
        assert np.abs(adversary.weights[name]).max() <= np.abs(weight).max()
    loss = NetworkLoss(context.task, adversary.weights)
    dense = abs(loss((np.arange(2**16)[:, None] + 0.5) / 2**16).mean() - loss(paths[0]).mean())
    assert gap.value == pytest.approx(dense, abs=gap.error + 1e-6 * dense)
    norm = 10 ** class_bounds(weights[1000, 0], context.task.architecture, "sine", "squared", 1).log10_norms[0]
    w1 = wasserstein_distance(paths.ravel(), UNIFORM)
    assert loss.grid_norms(1).norms[0] <= norm
    assert np.ptp(loss(UNIFORM[:, None])) * w1 <= gap.value <= norm * w1  # above what a ramp of its height gets


@pytest.mark.parametrize(
    ("settings", "kinds"),
    [
        (dict(window=2, task="forecast", process="reflected-bm", t=200, future="conditional"), {"numerical"}),
        (dict(window=4, loss="cauchy"), {"estimated"}),
        (dict(dim=64, target="sines", process="copula-ar", n=50), {"estimated"}),
        (dict(process="finite", window=5), {"numerical"}),
        (dict(n=(1, 200), t=(200, 201, math.inf), s=(1, 2), future=("marginal", "conditional")), {"numerical"}),
    ],
)
def test_it_beats_the_trained_network_in_every_setting(settings, kinds):
    arguments, scores = trained(**settings)
    gaps = adversarial_gaps(*arguments, SHORT)
    assert set(gaps) == {(scenario, 0) for scenario in arguments[3]}
    assert {gap.kind for gap in gaps.values()} == kinds
    for (scenario, _), gap in gaps.items():
        score = scores[scenario.n, 0]
        assert gap.value - 4 * gap.error > 2 * abs(score.future_risks[scenario][TRAINED].value - score.empirical_risk)
        assert gap == gaps[replace(scenario, s=1), 0]


@pytest.mark.parametrize("steps", [nullcontext, without_fused_code])
def test_a_gap_depends_on_the_seed_but_not_on_jobs_or_on_the_other_networks(monkeypatch, steps):
    (context, paths, weights, scenarios), _ = trained(replicas=3)
    reseeded = replace(context, settings=replace(context.settings, seed=1))
    with steps():
        gaps = adversarial_gaps(context, paths, weights, scenarios, SHORT)
        assert adversarial_gaps(reseeded, paths, weights, scenarios, SHORT) != gaps
        monkeypatch.setattr(adversaries, "CHUNK", 1)
        assert adversarial_gaps(replace(context, jobs=2), paths, weights, scenarios, SHORT) == gaps


@pytest.mark.parametrize("settings", [{}, {"window": 3, "heads": 2, "loss": "cauchy", "activation": "swish"}])
def test_a_short_search_finds_the_same_network_by_fused_and_by_plain_steps(winners, settings):
    arguments, _ = trained(**settings)
    rounds = Round(4, 8, 0.1, (4,)), Round(2, 4, 0.02, (5,))
    adversarial_gaps(*arguments, rounds)
    with without_fused_code():
        adversarial_gaps(*arguments, rounds)
    fused, plain = winners
    assert fused.sign == plain.sign
    for name, weight in fused.weights.items():
        np.testing.assert_allclose(weight, plain.weights[name], rtol=0, atol=1e-3 * np.abs(weight).max())


@pytest.mark.parametrize("failure", ["overflow", "wrong sign", "not finite"])
def test_a_failed_search_leaves_the_gap_of_the_trained_network(monkeypatch, failure):
    (context, paths, weights, scenarios), scores = trained(window=4)
    score, own = scores[200, 0], weights[200, 0]
    signed = score.future_risks[scenarios[0]][TRAINED].value - score.empirical_risk
    if failure == "overflow":  # in float32, but not in the float64 of the trained network's own score
        own = own | {name: own[name] * 1e25 for name in ("readout", "block1_gamma2")}
        loss = NetworkLoss(context.task, own)
        law = context.law(scenarios[0], paths[0]).sample(
            2000, adversaries.generator(0, adversaries.Purpose.RISK, 200, 0)
        )
        signed = loss(law).mean() - loss(window_points(paths[0], 4)).mean()
    elif failure == "wrong sign":
        search = adversaries.search
        monkeypatch.setattr(adversaries, "search", lambda *a: [replace(x, sign=-x.sign) for x in search(*a)])
    else:
        monkeypatch.setattr(adversaries, "_fresh_risk", lambda *a: adversaries.Risk(math.inf, math.nan, "estimated"))
    assert only_gap(context, paths, own, scenarios, SHORT).value == pytest.approx(abs(signed), rel=1e-12)


def test_bad_weights_and_an_adversary_outside_the_caps_are_refused(monkeypatch):
    context, paths, scenarios = prepare(**ONE_NEURON, n=50)
    with pytest.raises(InputError, match="not finite"):
        only_gap(context, paths, one_neuron(context, skip=np.nan), scenarios)
    huge = one_neuron(context, skip=1e38, gamma1=1e38, gamma2=1e38, readout=1e38, value=1e38, mix=1e38)
    with pytest.raises(ComputationError, match="overflows"):
        only_gap(context, paths, huge, scenarios, SHORT)
    monkeypatch.setattr(adversaries, "search", lambda *a: [Adversary(one_neuron(context, skip=1.001), 1)])
    with pytest.raises(ComputationError, match="left its class"):
        only_gap(context, paths, one_neuron(context, skip=1), scenarios)


def test_samples_overrule_a_quadrature_that_was_fooled(monkeypatch):
    context, paths, scenarios = prepare(**ONE_NEURON, n=50)
    case = adversaries._Case(50, 0, context.law(scenarios[0], paths[0]))
    nodes = np.concatenate([case.law.quadrature(count).points.ravel() for count in (128, 256)])
    risk = adversaries._fresh_risk(context, case, lambda x: x[:, 0] * ~np.isin(x[:, 0], nodes))
    assert risk.kind == "estimated"
    assert risk.value == pytest.approx(0.5, abs=4 * risk.error)


def test_a_simulated_law_is_scored_on_points_that_the_adversary_never_saw():
    class Pooled(adversaries.Law):
        dim, kind = 1, "estimated"

        def sample(self, count, rng):
            return rng.choice(UNIFORM, count, replace=False)[:, None]

    context, _, _ = prepare(**ONE_NEURON, n=50, risk_samples=1000)
    case = adversaries._Case(50, 0, Pooled())
    seen = adversaries._cloud(context, case).points
    assert adversaries._fresh_risk(context, case, lambda x: np.isin(x[:, 0], seen) * 1.0).value == 0


@given(st.integers(1, 5000), st.integers(1, 5), st.booleans())
def test_a_contrast_is_balanced_and_finite_even_with_ties(n, inputs, ties):
    rng = np.random.default_rng(n)
    path, cloud = (rng.random((count, inputs)).round(0 if ties else 16) for count in (n, 500))
    result = contrast(path, Quadrature(cloud, np.full(500, 1 / 500)), rng)
    assert result.ratio.sum() == 0
    assert all(np.abs(ratio).max() <= 2 for ratio in result.smoothed)
    assert {tuple(x) for x in result.points[result.ratio < 0]} <= {tuple(x) for x in path}


def test_a_contrast_keeps_the_gap_of_a_path_far_longer_than_itself():
    rng = np.random.default_rng(0)
    path, cloud = rng.random((200_000, 1)), (np.arange(2**14)[:, None] + 0.5) / 2**14
    result = contrast(path, Quadrature(cloud, np.full(2**14, 2**-14)), rng)
    assert len(result.points) < len(path) / 10
    for k in (1, 3, 8):
        gap = np.sin(k * np.pi * cloud).mean() - np.sin(k * np.pi * path).mean()
        for ratio in (result.ratio, result.at(5)):
            compressed = (ratio * np.sin(k * np.pi * result.points[:, 0])).mean()
            assert compressed == pytest.approx(gap, abs=0.05 / math.sqrt(len(path)))
