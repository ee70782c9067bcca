"""A run on a labelled table. A replica's path is its own random order of the rows that are not held out."""

import numpy as np
from numpy.typing import NDArray

from markovgen.common.seeds import Purpose
from markovgen.learning.network_loss import NetworkLoss
from markovgen.learning.risks import sample_mean
from markovgen.runs.data.labelled_table import LabelledTable
from markovgen.runs.records import Result, Stack
from markovgen.runs.stages.composition import describe_network
from markovgen.runs.stages.context import Context
from markovgen.runs.stages.networks import Score, score_each, train_networks
from markovgen.runs.stages.rows import make_rows, spectra
from simulators.arrays import Floats
from simulators.streams import generator


def run_on_table(context: Context, table: LabelledTable) -> Result:
    spec, task = context.spec, context.task
    with context.stage("simulate"):
        features, labels = table.split(spec.holdout, spec.seed)
        streams = (generator(spec.seed, Purpose.TABLE, replica) for replica in range(spec.replicas))
        orders = np.array([stream.permutation(table.pool)[: spec.n[-1]] for stream in streams])

    def examples(rows: NDArray[np.intp] | slice) -> tuple[Floats, Floats]:
        return features[rows][..., None, :], labels[rows]

    def score(n: int, replica: int, weights: Stack) -> Score:
        network = NetworkLoss(task, weights, context.device)
        seen, held_out = examples(orders[replica, :n]), examples(slice(table.pool, None))
        before, after = (task.loss.of(network.outputs(x), y, np) for x, y in (seen, held_out))
        risk = sample_mean(after)
        rng = generator(spec.seed, Purpose.COMPLEXITY, n, replica)
        more = describe_network(context, network, weights, seen, held_out, rng)
        return Score(weights, float(before.mean()), dict.fromkeys(context.cells(n), risk), more)

    with context.stage("train"):
        trained = train_networks(context, lambda n, part: examples(orders[part.start : part.stop, :n]))
    with context.stage("score"):
        scores = score_each(context, trained, score)
    with context.stage("bound"):
        rows = make_rows(context, scores, {}, {}, {})
    weights = {n: stack.weights for n, stack in trained.items()}
    return Result(spec, context.device, rows, context.seconds, features[orders], weights, spectra=spectra(scores))
