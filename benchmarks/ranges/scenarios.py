"""Chains and fitted models for the study in coverage.py."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.polynomial import Chebyshev
from scipy.signal import lfilter

import markovgen as mg
from simulators.arrays import Floats

Paths = Callable[[int, int, int], Floats]  # (length, paths, seed) to (paths, length)
Losses = Callable[[Floats], Floats]  # of every window in a stretch of path, which has `span` − 1 more states
BURN_IN = 500


def autoregression(kappa: float, tail: float | None = None) -> Paths:
    """With normal noise, or Student's with `tail` degrees of freedom."""

    def paths(length: int, count: int, seed: int) -> Floats:
        rng, shape = np.random.default_rng(seed), (count, length + BURN_IN)
        noise = rng.standard_t(tail, shape) if tail else rng.standard_normal(shape)
        return lfilter([math.sqrt(1 - kappa**2)], [1, -kappa], noise)[:, BURN_IN:]

    return paths


def chain(name: str, **parameters: float) -> Paths:
    process = mg.process(name, **parameters)
    return lambda length, count, seed: process.simulate(length + BURN_IN, count, seed)[:, BURN_IN:, 0]


def sin_bm(kappa: float) -> Paths:
    return chain("sin-bm", sigma=math.sqrt(-2 * math.log(kappa)))


def volatile(kappa: float) -> Paths:
    """Returns whose log variance is an AR(1)."""
    return lambda length, count, seed: (
        np.exp(0.4 * autoregression(kappa)(length, count, seed)) * autoregression(0)(length, count, seed + 10**6)
    )


def bounded(kappa: float) -> Paths:
    """An AR(1) with uniform noise, which stays in [0, 1] and seldom comes near either end."""

    def paths(length: int, count: int, seed: int) -> Floats:
        noise = np.random.default_rng(seed).random((count, length + BURN_IN))
        return lfilter([1 - kappa], [1, -kappa], noise)[:, BURN_IN:]

    return paths


def sticky(kappa: float) -> Paths:
    """Stays where it is with chance `kappa`, and is otherwise redrawn from [0, 1]."""

    def paths(length: int, count: int, seed: int) -> Floats:
        draws, coins = np.random.default_rng(seed).random((2, count, length))
        latest = np.maximum.accumulate(np.where(coins >= kappa, np.arange(length), 0), axis=1)
        return np.take_along_axis(draws, latest, axis=1)

    return paths


@dataclass(frozen=True)
class Model:
    name: str
    training: int  # states
    span: int  # the states that one loss depends on
    fit: Callable[[Floats], list[Losses]]  # on (paths, training)
    refit: bool = True  # whether walk-forward validation is run
    cheap: bool = True  # to fit


def _each(fit: Callable[[Floats], Losses]) -> Callable[[Floats], list[Losses]]:
    return lambda paths: [fit(path) for path in paths]


def _linear(order: int) -> Callable[[Floats], Losses]:
    def fit(path: Floats) -> Losses:
        spans = sliding_window_view(path, order + 1)
        weights = np.linalg.lstsq(np.c_[np.ones(len(spans)), spans[:, :-1]], spans[:, -1])[0]
        return lambda x: (np.correlate(x, np.r_[weights[1:], -1]) + weights[0]) ** 2

    return fit


def _mean(path: Floats) -> Losses:
    return lambda x: (x[1:] - path.mean()) ** 2


def _interpolant(path: Floats) -> Losses:
    order = np.argsort(path[:-1])
    return lambda x: (np.interp(x[:-1], path[order], path[order + 1]) - x[1:]) ** 2


def _polynomial(degree: int) -> Callable[[Floats], Losses]:
    def fit(path: Floats) -> Losses:
        curve = Chebyshev.fit(path[:-1], path[1:], degree, full=True)[0]
        return lambda x: (curve(x[:-1]) - x[1:]) ** 2

    return fit


def _cubic_for_sine(path: Floats) -> Losses:
    curve = Chebyshev.fit(path, np.sin(2 * np.pi * path), 3)
    return lambda x: (curve(x) - np.sin(2 * np.pi * x)) ** 2


def _transformer(name: str, training: int, window: int, steps: int, task: str) -> Model:
    def fit(paths: Floats) -> list[Losses]:
        from benchmarks.setups import set_up
        from markovgen.learning.device import one_thread
        from markovgen.learning.network_loss import NetworkLoss
        from markovgen.learning.training import train

        setup = set_up(window=window, steps=steps, task=task, batch=32)
        made, networks = setup.task, []
        with one_thread():
            for part in np.array_split(np.arange(len(paths)), math.ceil(len(paths) / 32)):
                weights = train(made, setup.schedule, paths[part, :, None], part.tolist(), 0).weights
                networks += [NetworkLoss(made, {key: weights[key][i] for key in weights}) for i in range(len(part))]
        return [lambda x, network=network: network(sliding_window_view(x, made.span)) for network in networks]

    return Model(name, training, window + (task == "forecast"), fit, refit=False, cheap=False)


LINEAR = Model("AR(1) fit", 200, 2, _each(_linear(1)))
MEAN = Model("mean only", 200, 2, _each(_mean))
LONG_AR = Model("AR(20) on 40 windows", 60, 21, _each(_linear(20)))
LONGER_AR = Model("AR(40) on 80 windows", 120, 41, _each(_linear(40)))
CUBIC = Model("cubic for sin 2πx", 120, 1, _each(_cubic_for_sine))
ALARM = Model("0/1 loss, wrong 10%", 10, 1, _each(lambda _: lambda x: (x > 1.28).astype(float)), refit=False)
INTERPOLANT = Model("interpolant", 100, 2, _each(_interpolant))
AR, SIN, COPULA = autoregression(0.85), sin_bm(0.85), chain("copula-ar", a=0.85)

STATIONARY: list[tuple[str, Paths, Model]] = [
    ("independent", autoregression(0), LINEAR),
    ("AR(1), κ 0.5", autoregression(0.5), LINEAR),
    ("AR(1), κ 0.85", AR, LINEAR),
    ("AR(1), κ 0.85", AR, MEAN),
    ("AR(1), κ 0.85", AR, LONG_AR),
    ("AR(1), κ 0.85", AR, INTERPOLANT),
    ("AR(1), κ 0.85, t₅ noise", autoregression(0.85, 5), LINEAR),
    ("volatility, κ 0.85", volatile(0.85), LINEAR),
    ("sin-bm, κ 0.85", SIN, MEAN),
    ("sin-bm, κ 0.85", SIN, INTERPOLANT),
    ("sin-bm, κ 0.85", SIN, Model("degree 12 on 100", 100, 2, _each(_polynomial(12)))),
    ("copula-ar, κ 0.85", COPULA, LONG_AR),
    ("tanh-ar", chain("tanh-ar"), INTERPOLANT),
    ("gibbs-beta", chain("gibbs-beta"), LINEAR),
    ("sin-bm, κ 0.85", SIN, _transformer("transformer", 512, 1, 300, "forecast")),
    ("sin-bm, κ 0.61", chain("sin-bm"), _transformer("transformer, no noise", 256, 1, 300, "fit")),
    ("copula-ar, κ 0.85", COPULA, _transformer("transformer on 40 windows", 42, 2, 600, "forecast")),
    ("independent", autoregression(0), LONGER_AR),
    ("AR(1), κ 0.6", autoregression(0.6), LONGER_AR),
    ("AR(1), κ 0.85", AR, LONGER_AR),
    ("bounded AR(1), κ 0.85", bounded(0.85), LONGER_AR),
    ("stay or redraw, κ 0.85", sticky(0.85), LONGER_AR),
    ("bounded AR(1), κ 0.6", bounded(0.6), CUBIC),
    ("bounded AR(1), κ 0.85", bounded(0.85), CUBIC),
    ("stay or redraw, κ 0.85", sticky(0.85), LINEAR),
    ("AR(1), κ 0.85", AR, ALARM),
]
BEYOND: list[tuple[str, Paths, Model]] = [
    ("AR(1), κ 0.95", autoregression(0.95), MEAN),
    ("AR(1), κ 0.99", autoregression(0.99), MEAN),
    ("volatility, κ 0.99", volatile(0.99), LINEAR),
    ("AR(1), κ 0.5, t₃ noise", autoregression(0.5, 3), LINEAR),
    ("AR(1), κ 0.85", AR, Model("degree 5, unbounded", 200, 2, _each(_polynomial(5)))),
    ("long memory (fgn)", chain("fgn"), MEAN),
    ("random walk", lambda *size: autoregression(0)(*size).cumsum(axis=1), MEAN),
    ("growing noise", lambda n, *rest: autoregression(0.5)(n, *rest) * (1 + np.arange(n) / 2000), LINEAR),
]


def _changed(change: Callable[[Floats, Floats], Floats]) -> Paths:
    """The time is 1 at the origin, and goes on for three tenths more."""
    return lambda n, *rest: change(autoregression(0.5)(n, *rest), np.linspace(0, 1.3, n))


SERIES: list[tuple[str, Paths]] = [  # for the verdict
    ("independent", autoregression(0)),
    ("AR(1), κ 0.5", autoregression(0.5)),
    ("AR(1), κ 0.85", AR),
    ("AR(1), κ 0.5, t₅ noise", autoregression(0.5, 5)),
    ("sin-bm, κ 0.61", chain("sin-bm")),
    ("random walk", lambda *size: autoregression(0)(*size).cumsum(axis=1)),
    ("trend of 1.5 sd", _changed(lambda x, t: x + 1.5 * t)),
    ("step of 1 sd at 60%", _changed(lambda x, t: x + (t > 0.6))),
    ("variance doubles at 60%", _changed(lambda x, t: x * np.sqrt(1 + (t > 0.6)))),
    ("variance rises fourfold at 90%", _changed(lambda x, t: x * (1 + (t > 0.9)))),
    ("variance doubles in each 30%", _changed(lambda x, t: x * 2 ** (t / 0.6))),
]
