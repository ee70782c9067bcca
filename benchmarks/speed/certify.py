"""What certifying a network costs, against training it, and how tight the brackets are.

python -m benchmarks certify              the cost
python -m benchmarks.speed.certify [one|more]   the tightness, in one input or in more
"""

import functools
import sys
import time
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch

from benchmarks.setups import Setup, set_up
from benchmarks.speed.rows import Row, costs
from benchmarks.speed.timing import processor, race
from markovgen.certificates.enclosure import Enclosure, enclose
from markovgen.learning.network_loss import NetworkLoss, cube_grid
from markovgen.learning.training import train

N = 4096
REPLICAS = 32
FEW = 3
COST_TARGET = 5
# The settings, then each (order, effort) to try.
CASES: list[tuple[dict[str, Any], list[tuple[int, float]]]] = [
    ({"dim": 2}, [(1, 1), (4, 1)]),
    ({"window": 2}, [(1, 1), (4, 1)]),
    ({"task": "forecast"}, [(1, 1), (4, 1)]),
    ({"dim": 3}, [(1, 1), (4, 1), (4, 8)]),
    ({"task": "forecast", "window": 2}, [(1, 1)]),
    ({"window": 3}, [(1, 1), (1, 4), (1, 16)]),
    ({"task": "forecast", "dim": 2}, [(1, 1), (1, 8)]),
    ({"dim": 8}, [(1, 1)]),
]


def trained(setup: Setup, replicas: int) -> list[dict[str, Any]]:
    weights = train(setup.task, setup.schedule, setup.process.simulate(N, replicas), range(replicas), 0).weights
    return [{name: weight[i] for name, weight in weights.items()} for i in range(replicas)]


def remainder(enclosure: Enclosure, loss: NetworkLoss) -> float:
    """The width of the polynomial's remainder, over the mean of g."""
    if (polynomial := enclosure.polynomial) is None:
        return np.inf
    mean = loss(cube_grid(polynomial.coefficients.ndim)).mean()
    return float((polynomial.remainder.upper - polynomial.remainder.lower) / mean)


def measure() -> Iterator[Row]:
    for settings, name, replicas in (({}, "default", REPLICAS), ({"window": 2}, "window-2", 8)):
        setup = set_up(**settings)
        certify = functools.partial(certify_all, setup, trained(setup, replicas))
        rivals = {f"order {order}": functools.partial(certify, order) for order in ((1,) if settings else (1, 4))}
        seconds = race({"training": functools.partial(trained, setup, replicas), **rivals}, rounds=1)
        for order in rivals:
            ours = seconds[order] / replicas
            theirs = seconds["training"] / replicas
            yield costs(f"certify a {name} network to {order}", ours, "training it", theirs, at_most=COST_TARGET)


def certify_all(setup: Setup, networks: list[dict[str, Any]], order: int) -> list[Enclosure]:
    return [enclose(setup.task, weights, order) for weights in networks]


def one_input() -> None:
    setup = set_up()
    networks = trained(setup, REPLICAS)
    losses = [NetworkLoss(setup.task, weights) for weights in networks]
    pairs = list(zip(certify_all(setup, networks, 4), losses, strict=True))
    ratios = np.array(
        [np.divide([b.upper for b in enclosure.norms], loss.grid_norms(4).norms) for enclosure, loss in pairs]
    )
    print(f"upper end over the grid's, s ≤ 4: from {ratios.min():.6f} to {ratios.max():.4f} (target 1 to 1.05)")
    counts = [len(enclosure.polynomial.coefficients) for enclosure, _ in pairs if enclosure.polynomial]
    widest = max(remainder(*pair) for pair in pairs)
    print(f"polynomial: {min(counts)} to {max(counts)} terms, remainder at most {widest:.1%} of the mean of g")


def more_inputs() -> None:
    print(f"{FEW} networks each: CPU seconds at most; upper over lower end of the norm; remainder over the mean of g")
    for settings, tries in CASES:
        setup = set_up(**settings)
        task = setup.task
        networks = trained(setup, FEW)
        enclose(task, networks[0], 1, effort=0.01)  # loads the kernels
        for order, effort in tries:
            rows = []
            for weights in networks:
                start = time.process_time()
                enclosure = enclose(task, weights, order, effort=effort)
                taken = time.process_time() - start
                norm = enclosure.norms[-1]
                rows.append((taken, norm.upper / norm.lower, remainder(enclosure, NetworkLoss(task, weights))))
            seconds, ratios, widths = np.sort(rows, axis=0).T
            figures = (" ".join(f"{value:.{digits}g}" for value in row) for row, digits in ((ratios, 4), (widths, 2)))
            print(f"  {settings} s = {order}, effort {effort:g}: {seconds[-1]:.2f} s;", "; ".join(figures), flush=True)


if __name__ == "__main__":
    torch.set_num_threads(1)
    print(processor())
    for part in sys.argv[1:] or ("one", "more"):
        {"one": one_input, "more": more_inputs}[part]()
