"""A training step on CUDA, as a graph, against plain steps and stock torch there. The capture is in the time."""

import warnings
from collections.abc import Iterator
from unittest.mock import patch

import torch

from benchmarks.setups import set_up
from benchmarks.speed.rows import Row, faster
from benchmarks.speed.training import CASES, ours, peers, race_steps
from markovgen.learning import training
from markovgen.runs.settings import RunSettings


def measure(device: str = "cuda", stacks: tuple[int, ...] = (32, 512), steps: int = RunSettings.steps) -> Iterator[Row]:
    if device == "cuda" and not torch.cuda.is_available():
        raise SystemExit("torch finds no CUDA device; run this on a machine with one, and with torch built for CUDA")
    warnings.filterwarnings("error", "training takes plain steps")
    where = torch.cuda.get_device_name() if device == "cuda" else device
    for window, (name, *_) in CASES.items():
        for replicas in stacks:
            graphed, work = ours(set_up(window=window, replicas=replicas, steps=steps), device)
            plain = patch.object(training, "GRAPHED", ())(graphed)
            # Each rival ends by reading a result, and so waits for the device.
            rivals = {"graph": (graphed, work), "plain steps": (plain, work), **peers(window, device, replicas)}
            seconds = race_steps(rivals)
            own = seconds.pop("graph")
            for peer, theirs in seconds.items():
                yield faster(f"a step of one replica in {replicas}, {name}, on {where}", own, peer, theirs)
