"""What the report draws beside the rows."""

from collections.abc import Mapping

import numpy as np

from markovgen.common.seeds import Purpose
from markovgen.learning.network_loss import NetworkLoss
from markovgen.runs.records import Curves
from markovgen.runs.stages.context import Context
from markovgen.runs.stages.forecast import next_moments
from markovgen.runs.stages.networks import Network, Score
from simulators.arrays import Floats
from simulators.streams import generator

CURVE_POINTS, CURVE_REPLICAS = 101, 4
SIGNAL_POINTS = 64
BINS, BIN_SAMPLES = 40, 2**15


def make_curves(context: Context, scores: Mapping[Network, Score], path: Floats) -> Curves:
    spec, process, target = context.spec, context.process, context.task.target
    rng, x = generator(spec.seed, Purpose.FIGURES), np.linspace(0, 1, CURVE_POINTS)
    diagonal = np.broadcast_to(x[:, None, None], (len(x), spec.span, process.dim))

    def learned(n: int) -> list[list[float]]:
        chosen = [score for (length, _), score in scores.items() if length == n][:CURVE_REPLICAS]
        inputs = context.task.inputs(diagonal)
        return [NetworkLoss(context.task, score.weights).outputs(inputs)[:, 0].tolist() for score in chosen]

    signal = []
    if context.task.forecast and process.markov and process.dim == 1:
        # At states that the path visited: a finite chain has no others.
        states = np.unique(np.quantile(path[:, 0], np.linspace(0, 1, SIGNAL_POINTS), method="nearest"))
        signal = [(state, next_moments(process, target, np.array([state]), rng)[0][0]) for state in states]

    law, edges = process.law(), np.linspace(0, 1, BINS + 1)
    if marginals := law.marginals():
        bins = np.diff(
            np.r_[0, marginals[0].cdf(np.nextafter(edges[1:-1], 0)), 1]
        )  # closed on the left, as NumPy's are
    else:
        bins = np.histogram(law.sample(BIN_SAMPLES, rng)[:, 0], edges)[0] / BIN_SAMPLES
    return Curves(
        x=x.tolist(),
        target=context.task.labels(diagonal, np)[:, 0].tolist(),
        learned={n: learned(n) for n in spec.n},
        signal=np.array(signal).tolist(),
        law_bins=bins.tolist(),
    )
