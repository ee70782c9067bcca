"""A training step of one replica, against stock torch and against this core's peak in matrix products."""

import time
import warnings
from collections.abc import Callable, Iterator

import numpy as np
import torch

from benchmarks.setups import Setup, set_up
from benchmarks.speed import stock
from benchmarks.speed.rows import Row, amount, faster, within
from benchmarks.speed.timing import race
from markovgen.learning.training import chunk_size, train
from markovgen.runs.settings import RunSettings
from markovgen.transformer.architecture import Architecture
from markovgen.transformer.fused.build import library
from simulators.threads import chunks

N, LOOP_STEPS, VMAP_STEPS, SIDE = 4096, 150, 25, 1024
REPLICAS, BATCH = RunSettings.replicas, RunSettings.batch
LOOP, VMAP = "a loop over `nn.TransformerEncoder`", "`torch.vmap` over it"
# By window: its name, the steps to time, and the targets against the loop, against vmap, and with --compile.
CASES = {1: ("one token", RunSettings.steps, 25, 4, 35), 4: ("a window of 4", 150, 7, 2, None)}
Rival = tuple[Callable[[], object], int]  # and the replica-steps that it takes


def ours(setup: Setup, device: str = "cpu") -> Rival:
    """In the stacks that a run would use, with the labels, the set-up and the drawing of batches."""
    task, schedule, paths = setup.task, setup.schedule, setup.process.simulate(N, setup.settings.replicas)
    parts = chunks(setup.settings.replicas, chunk_size(task, schedule, N, device))
    return lambda: [
        train(task, schedule, paths[p], p, 0, device) for p in parts
    ], setup.settings.replicas * setup.settings.steps


def peers(window: int, device: str = "cpu", replicas: int = REPLICAS) -> dict[str, Rival]:
    return {
        LOOP: (stock.loop(LOOP_STEPS, BATCH, window, device), LOOP_STEPS),
        VMAP: (stock.vmapped(replicas, VMAP_STEPS, BATCH, window, device), replicas * VMAP_STEPS),
    }


def race_steps(rivals: dict[str, Rival]) -> dict[str, float]:
    seconds = race({name: rival for name, (rival, _) in rivals.items()}, rounds=3)
    return {name: taken / rivals[name][1] for name, taken in seconds.items()}


def operations(shape: Architecture) -> int:
    """The floating-point operations in one step's matrix products: each forward product has two backward ones."""
    per_token = shape.outputs * shape.blocks[-1].d_out
    for b in shape.blocks:
        attention = b.d_in**2 if shape.window == 1 else b.heads * (b.d_key + b.d_value) * (2 * b.d_in + shape.window)
        per_token += attention + b.d_hidden * (b.d_in + b.d_out) + b.d_in * b.d_out
    return 2 * 3 * BATCH * shape.window * per_token


def peak() -> float:
    """Operations a second in a large float32 product, by the faster of torch's and NumPy's BLAS."""
    a = np.random.default_rng(0).random((SIDE, SIDE), np.float32)
    b = torch.from_numpy(a)
    return 2 * SIDE**3 / min(race({"NumPy": lambda: a @ a, "torch": lambda: b @ b}, rounds=20).values())


def measure() -> Iterator[Row]:
    torch.set_num_threads(1)
    warnings.filterwarnings("error", "training takes plain steps")
    start = time.perf_counter()
    library()
    building, rate = time.perf_counter() - start, peak()
    for window, (name, steps, against_loop, against_vmap, compiled_target) in CASES.items():
        plain, compiled = (set_up(window=window, steps=steps, compile=each) for each in (False, True))
        seconds = race_steps({"plain": ours(plain), "compiled": ours(compiled), **peers(window)})
        yield faster(f"a step of one replica, {name}", seconds["plain"], LOOP, seconds[LOOP], against_loop)
        yield faster("the same", seconds["plain"], VMAP, seconds[VMAP], against_vmap)
        yield faster("the same with `--compile`", seconds["compiled"], LOOP, seconds[LOOP], compiled_target)
        least = operations(plain.task.transformer) / rate
        for kind in ("plain", "compiled"):
            peer = f"its products at the float32 peak, {rate / 1e9:.0f} GFLOP/s: {amount(least)}"
            yield Row(f"the {kind} step, {name}", amount(seconds[kind]), peer, f"{least / seconds[kind]:.0%} of peak")
    yield within("building for `--compile`, once in each process", building)
