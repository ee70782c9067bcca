"""Training accordion nets as a stack, against one plain torch model at a time: same sizes, loss, batches and Adam."""

from collections.abc import Callable, Iterator

import numpy as np
import torch
from torch import nn

from benchmarks.setups import set_up
from benchmarks.speed.rows import Row, faster
from benchmarks.speed.timing import race
from markovgen.composition.coordinates import CUBE_SCALE
from markovgen.composition.relu_families import Accordion
from markovgen.learning.training import chunk_size, train_on
from simulators.threads import chunks

N, STEPS, REPLICAS = 4000, 300, (4, 1)


def plain_model(net: Accordion) -> nn.Module:
    layers: list[nn.Module] = []
    for i, hidden in enumerate(net.hidden):
        last = i == len(net.hidden) - 1
        layers += [nn.Linear(net.ends[i], hidden), nn.ReLU(inplace=True), nn.Linear(hidden, net.ends[i + 1], bias=last)]
    return nn.Sequential(*layers)


def rivals(replicas: int) -> dict[str, Callable[[], object]]:
    setup = set_up(**{"model": "accordion", "target": "matern", "steps": STEPS})
    task, schedule, rng = setup.task, setup.schedule, np.random.default_rng(0)
    net = task.architecture
    assert isinstance(net, Accordion)
    x = rng.random((replicas, N, 1, net.inputs))
    y = np.sin(CUBE_SCALE * (x[:, :, 0] - 0.5) @ rng.normal(size=(net.inputs, net.outputs)) / net.inputs**0.5)
    assert sum(weight.numel() for weight in plain_model(net).parameters()) == net.parameters

    def ours() -> None:
        for part in chunks(replicas, chunk_size(task, schedule, N, "cpu")):
            train_on(task, schedule, x[part], y[part], part, 0)

    def plain() -> None:
        torch.set_flush_denormal(True)  # as ours does
        for inputs, labels in zip(
            torch.tensor(CUBE_SCALE * (x[:, :, 0] - 0.5)).float(), torch.tensor(y).float(), strict=True
        ):
            model = plain_model(net)
            adam = torch.optim.Adam(model.parameters(), betas=(0.9, 0.99), fused=True)
            for step, batch in enumerate(torch.randint(N, (STEPS, setup.settings.batch))):
                phase = schedule.phase(step)
                adam.param_groups[0].update(
                    lr=phase.rate * setup.settings.learning_rate, weight_decay=phase.penalty * schedule.strength(N)
                )
                adam.zero_grad()
                torch.linalg.vector_norm(model(inputs[batch]) - labels[batch], dim=1).mean().backward()
                adam.step()
        torch.set_flush_denormal(False)

    return {"ours": ours, "plain": plain}


def measure() -> Iterator[Row]:
    torch.set_num_threads(1)
    for replicas in REPLICAS:
        seconds = {name: taken / STEPS / replicas for name, taken in race(rivals(replicas), rounds=3).items()}
        work = f"an accordion net's training step, in a stack of {replicas}"
        yield faster(work, seconds["ours"], "one torch.nn model at a time, fused Adam", seconds["plain"], at_least=1)
