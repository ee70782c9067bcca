"""Three chains on unbounded states, as a user would write them. docs/theory/process-constants.md derives the bounds."""

import functools
import math

import numpy as np

import markovgen as mg


def ou_step(x, noise, a=0.8):
    return a * x + noise


def ou_mixing(lag, radius, a=0.8):
    kept = a ** (2 * lag)
    return math.sqrt(kept * (1 - a * a) * radius**2 + max(-kept - math.log1p(-kept), 0)) / 2


def garch_step(state, noise, omega=0.1, alpha=0.1, beta=0.6):
    last_return, variance = state
    variance = omega + alpha * last_return**2 + beta * variance
    return np.sqrt(variance) * noise, variance


def garch_mixing(lag, radius, omega=0.1, alpha=0.1, beta=0.6):
    apart = omega + alpha * radius**2 + beta * radius + omega / (1 - alpha - beta)
    return math.sqrt(2 * beta * apart * (alpha + beta) ** (lag - 2) / (math.pi * alpha * omega)) if lag > 1 else 1


def queue_step(wait, noise, load=0.3):
    service = -load * math.log(math.erfc(noise[0] / math.sqrt(2)) / 2)
    until_the_next = -math.log(math.erfc(noise[1] / math.sqrt(2)) / 2)
    return max(wait + service - until_the_next, 0.0)


def queue_mixing(lag, radius, load=0.3):
    return (math.exp(radius * (1 - load) / (2 * load)) + load) * (4 * load / (1 + load) ** 2) ** lag


@functools.cache
def ou():
    return mg.unbounded_process(ou_step).assuming(mixing=ou_mixing)


@functools.cache
def garch():
    return mg.unbounded_process(garch_step, dim=2, noise_dim=1, start=(0, 1)).assuming(mixing=garch_mixing)


@functools.cache
def queue():
    return mg.unbounded_process(queue_step, noise_dim=2).assuming(mixing=queue_mixing)
