"""The adversarial gaps of the default run's first replicas, against a search 20 times longer. One thread.

python -m benchmarks.tightness.adversary [dim]
"""

import sys
import time
from dataclasses import replace

import numpy as np

from benchmarks.setups import set_up
from benchmarks.speed.timing import processor
from markovgen.distances.paths import PathDistance
from markovgen.learning.device import one_thread
from markovgen.runs.data.chain_sample import ChainSample
from markovgen.runs.stages.adversaries import adversarial_gaps
from markovgen.runs.stages.networks import score_networks, train_networks
from markovgen.transformer.adversary import ROUNDS
from markovgen.transformer.classes import class_bounds

LONG = [replace(stage, climbers=4 * stage.climbers, steps=5 * stage.steps, rate=stage.rate / 2) for stage in ROUNDS]


@one_thread()
def main(dim: int) -> None:
    setup = set_up(replicas=4, dim=dim)
    context = setup.context()
    sample = ChainSample(context)
    paths = sample.paths
    scores = score_networks(sample, train_networks(sample))
    weights = {network: score.weights for network, score in scores.items()}
    scenarios = context.scenarios()
    by_search = {}
    for name, rounds in (("default", ROUNDS), ("long", LONG)):
        start = time.process_time()
        by_search[name] = gaps = adversarial_gaps(context, paths, weights, scenarios, rounds)
        seconds, error = time.process_time() - start, max(gap.error / gap.value for gap in gaps.values())
        print(f"{name} search: {seconds:.1f} CPU-seconds on {processor()}; errors up to {error:.0e} of the gap")
    print("Medians:\n     N  trained gap  adversary  long search  class norm × W1")
    for scenario in scenarios:
        rows = []
        for replica in range(setup.settings.replicas):
            score = scores[scenario.n, replica]
            path = paths[replica, : scenario.n]
            measure = PathDistance(context.law(scenario, path), scenario.n, np.random.default_rng(0))
            w1 = measure(path[None], [1])[1].value[0]
            task = context.task
            whole_class = class_bounds(score.weights, task.architecture, task.target.name, task.loss.name, 1)
            norm = 10 ** whole_class.log10_norms[0]
            own = abs(score.future_risks[scenario][0].value - score.empirical_risk)
            rows.append([own, *(gaps[scenario, replica].value for gaps in by_search.values()), norm * w1])
        print("{:6} {:12.1e} {:10.3g} {:12.3g} {:16.1e}".format(scenario.n, *np.median(rows, axis=0)))
    shares = [gap.value / by_search["long"][key].value for key, gap in by_search["default"].items()]
    low, middle, high = np.quantile(shares, [0, 0.5, 1])
    print(f"default / long: median {middle:.2f}, from {low:.2f} to {high:.2f}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1)
