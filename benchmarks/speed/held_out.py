"""The held-out certificate's time: against training the network, and on ten times as many losses."""

import functools
from collections.abc import Iterator

import numpy as np

import markovgen as mg
from benchmarks.setups import set_up
from benchmarks.speed.rows import Row, costs
from benchmarks.speed.timing import race
from markovgen.certificates.held_out.bounded import bound_loss
from markovgen.learning.device import one_thread
from markovgen.learning.network_loss import TrainedModel
from markovgen.learning.training import train

N = 16384
REPLICAS = 4
LINEAR = 12  # ten times the losses may take this many times as long, since they leave the cache


@one_thread()
def measure() -> Iterator[Row]:
    for window in (1, 8):
        yield from against_training(window)
    process = mg.process("sin-bm")
    losses = np.random.default_rng(0).random(10**7) ** 4
    rivals = {
        str(n): functools.partial(mg.certify_losses, losses[:n], 1, process, 9, losses[:N]) for n in (10**6, 10**7)
    }
    fewer, more = race(rivals, rounds=3).values()
    yield costs("`certify_losses` on 10⁷ losses", more, "on 10⁶", fewer, at_most=LINEAR)


def against_training(window: int) -> Iterator[Row]:
    setup = set_up(target="next", window=window)
    task = setup.task
    paths = setup.process.simulate(2 * N, REPLICAS)
    training = functools.partial(train, task, setup.schedule, paths[:, :N], range(REPLICAS), 0)
    model = TrainedModel(task.architecture, training().replica(0))
    (seen, seen_labels), (later, later_labels) = (task.examples(part) for part in np.split(paths[0], 2))
    bounded = bound_loss(task.loss, model(seen), task.label_range(), None)
    assert bounded
    training_losses = bounded(model(seen), seen_labels)

    def score() -> np.ndarray:
        return bounded(model(later), later_labels)

    certify = functools.partial(mg.certify_losses, score(), bounded.maximum, setup.process, task.span, training_losses)
    seconds = race({"training": training, "score": score, "certify": certify}, rounds=2)
    one_network = seconds["training"] / REPLICAS
    work = f"the held-out certificate of a forecaster with a window of {window}, from its {N} losses"
    yield costs(work, seconds["certify"], "training it", one_network, at_most=0.1)
    yield costs("computing those losses", seconds["score"], "training it", one_network)
