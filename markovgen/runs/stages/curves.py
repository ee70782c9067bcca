"""What the report draws beside the rows."""

from collections.abc import Mapping

import numpy as np

from markovgen.common.seeds import Purpose
from markovgen.learning.network_loss import TrainedModel
from markovgen.runs.records import Curves
from markovgen.runs.stages.context import ChainContext
from markovgen.runs.stages.forecast import next_moments
from markovgen.runs.stages.sample import NetworkKey, Score
from simulators.arrays import Floats
from simulators.streams import generator

CURVE_POINTS = 101
CURVE_REPLICAS = 4
SIGNAL_POINTS = 64
BINS = 40
BIN_SAMPLES = 2**15


def make_curves(
    context: ChainContext, scores: Mapping[NetworkKey, Score], path: Floats, line: Floats | None = None
) -> Curves:
    """Along a line of states, (CURVE_POINTS, dim), which is the cube's diagonal by default."""
    task = context.task
    rng = generator(context.settings.seed, Purpose.FIGURES)
    if line is None:
        line = np.linspace(0, 1, CURVE_POINTS)[:, None]
    x = line[:, 0]
    drawn = np.broadcast_to(line[:, None], (len(x), task.span, context.process.dim))

    def learned(n: int) -> list[list[float]]:
        chosen = [score for (length, _), score in scores.items() if length == n][:CURVE_REPLICAS]
        models = (TrainedModel(task.architecture, score.weights) for score in chosen)
        return [model(task.inputs(drawn))[:, 0].tolist() for model in models]

    return Curves(
        x=x.tolist(),
        target=task.labels(drawn, np)[:, 0].tolist(),
        learned={n: learned(n) for n in context.settings.n},
        signal=_signal(context, path, rng),
        law_bins=_law_bins(context, np.linspace(x[0], x[-1], BINS + 1), rng).tolist(),
    )


def _signal(context: ChainContext, path: Floats, rng: np.random.Generator) -> list[list[float]]:
    process = context.process
    if not (context.task.forecast and process.markov and process.dim == 1):
        return []
    # At states that the path visited: a finite chain has no others.
    states = np.unique(np.quantile(path[:, 0], np.linspace(0, 1, SIGNAL_POINTS), method="nearest"))
    signals = [next_moments(process, context.task.target, np.array([state]), rng)[0][0] for state in states]
    return np.column_stack([states, signals]).tolist()


def _law_bins(context: ChainContext, edges: Floats, rng: np.random.Generator) -> Floats:
    law = context.process.law()
    if marginals := law.marginals():
        below_inner_edges = marginals[0].cdf(np.nextafter(edges[1:-1], -np.inf))  # NumPy's bins are closed on the left
        return np.diff(np.r_[0, below_inner_edges, 1])
    return np.histogram(law.sample(BIN_SAMPLES, rng)[:, 0], edges)[0] / BIN_SAMPLES
