"""Networks to certify, and an oracle in ball arithmetic that shares no code with the enclosures."""

import functools
import math
from types import SimpleNamespace

import flint
import numpy as np
import pytest
from flint import arb, arb_series

from benchmarks.setups import set_up
from markovgen.learning.training import train

SMALL = {"width": 4, "hidden": 5, "key_width": 3, "value_width": 2}


def _sigmoid(u):
    return 1 / (1 + (-u).exp())


FUNCTIONS = {
    "gelu": lambda u: u * (-u / arb(2).sqrt()).erfc() / 2,
    "swish": lambda u: u * _sigmoid(u),
    "sigmoid": _sigmoid,
    "softplus": lambda u: u + (1 + (-u).exp()).log() if u[0] > 0 else (1 + u.exp()).log(),
    "tanh": lambda u: 1 - 2 / (1 + (2 * u).exp()),
    "exp": arb_series.exp,
    "sin": arb_series.sin,
    "cos": arb_series.cos,
    "log1p": lambda u: (1 + u).log(),
    "reciprocal": lambda u: 1 / u,
    "sqrt": arb_series.sqrt,
    "rsqrt": arb_series.rsqrt,
}
XP = SimpleNamespace(**{name: np.frompyfunc(function, 1, 1) for name, function in FUNCTIONS.items()})


def _loss(task, weights, x):
    """Definitions 2 to 4 as written, on an object array (span, dim) of series."""
    architecture = task.architecture
    w = {name: np.frompyfunc(arb, 1, 1)(np.asarray(array, dtype=float)) for name, array in weights.items()}

    def norm(u, gamma, beta, weight):
        share = arb(weight) / u.shape[1]
        centred = u - (u.sum(1) * share)[:, None]
        return centred * XP.rsqrt((centred * centred).sum(1) * share + 1)[:, None] * gamma + beta

    u = x[: architecture.window]
    for i, block in enumerate(architecture.blocks):
        b = SimpleNamespace(**{name: w[f"block{i}_{name}"] for name in block.shapes()})
        total = u
        for h in range(block.heads):
            scores = (u @ b.query[h].T) @ (u @ b.key[h].T).T / arb(block.d_key).sqrt()
            powers = XP.exp(scores - scores[:, :1]) if len(u) > 1 else scores * 0 + 1
            total = total + powers / powers.sum(1)[:, None] @ (u @ b.value[h].T) @ b.mix[h].T
        u = norm(total, b.gamma1, b.beta1, block.w1)
        u = u @ b.skip.T + getattr(XP, architecture.activation)(u @ b.hidden.T + b.hidden_bias) @ b.output.T
        u = norm(u, b.gamma2, b.beta2, block.w2)
    y = u.ravel() @ w["readout"].T + w["readout_bias"]
    seen = x[-1:] if task.forecast else x
    # numpy would take a lone series for an endless sequence, so the sums keep their axes.
    labels = {
        "sine": lambda: XP.sin(seen * math.tau).sum(keepdims=True) / math.tau / seen.size,
        "square": lambda: (seen * seen).sum(keepdims=True) / 2 / seen.size,
        "ridge": lambda: XP.sin(seen.sum(keepdims=True) * math.pi) / math.pi,
        "sines": lambda: XP.sin(seen[-1] * math.tau) / math.tau,
    }[task.target.name]()
    squares = (y - labels) * (y - labels)
    losses = {"squared": squares, "pseudo-huber": XP.sqrt(squares + 1) - 1, "cauchy": XP.log1p(squares)}
    return losses[task.loss.name].sum()


@pytest.fixture
def oracle():
    """`function` and `loss` give the first Taylor coefficients along a line, as balls."""

    def coefficients(make, terms):
        flint.ctx.cap = terms
        found = make().coeffs()
        return found + [arb(0)] * (terms - len(found))

    def function(name, centre, slope, terms):
        return coefficients(lambda: FUNCTIONS[name](arb_series([centre, slope])), terms)

    def loss(task, weights, centre, slopes, terms, bits=600):
        flint.ctx.prec = bits

        def make():
            x = np.empty(len(centre), dtype=object)
            for i, line in enumerate(zip(centre, slopes, strict=True)):
                x[i] = arb_series(list(map(float, line)))
            return _loss(task, weights, x.reshape(task.span, -1))

        return coefficients(make, terms)

    before = flint.ctx.prec, flint.ctx.cap
    flint.ctx.prec = 600
    yield SimpleNamespace(function=function, loss=loss)
    flint.ctx.prec, flint.ctx.cap = before


@pytest.fixture(scope="session")
def random_network():
    def make(seed=0, scale=1.0, **settings):
        task, rng = set_up(**SMALL | settings).task, np.random.default_rng(seed)
        shapes = task.architecture.shapes()
        return task, {name: scale * rng.normal(size=shape) / shape[-1] ** 0.5 for name, shape in shapes.items()}

    return make


@pytest.fixture(scope="session")
def trained_network():
    @functools.cache
    def make(**settings):
        setup = set_up(**{"n": 1024, "steps": 400} | settings)
        task = setup.task
        weights = train(task, setup.schedule, setup.process.simulate(setup.settings.n[-1]), [0], 0).weights
        return task, {name: weight[0] for name, weight in weights.items()}

    return make
