"""A training step of one replica on one core, against the same network in JAX and under `torch.compile`.

python -m benchmarks training                   every case
python -m benchmarks.speed.training 0 4         some of them, by their place in CASES
"""

import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any
from unittest.mock import patch

import numpy as np
import torch

from benchmarks.setups import Setup, set_up, without_fused_code
from benchmarks.speed import table, torch_peers
from benchmarks.speed.lessons import Lesson, N, Rival, make_lesson
from benchmarks.speed.rows import Row, amount, faster, within
from benchmarks.speed.timing import race
from markovgen.learning.fused import build
from markovgen.learning.network_loss import TrainedModel
from markovgen.learning.shape import Stack
from markovgen.learning.training import Trained, chunk_size, train, train_on
from markovgen.runs.settings import RunSettings
from markovgen.transformer.architecture import Architecture
from markovgen.transformer.fused import SOURCE
from simulators.threads import chunks

BATCH = RunSettings.batch
SIDE = 1024  # of the product that shows the processor's peak
EVALUATED = 4096
OURS = "markovgen"
JAX = "JAX"
COMPILED = "`torch.compile`"
VMAP = "`torch.vmap`"
LOOP = "a loop over `nn.TransformerEncoder`"
WIDE = {"window": 32, "dim": 8, "width": 64, "heads": 4}


@dataclass(frozen=True)
class Case:
    name: str
    settings: dict[str, Any]
    replicas: int
    steps: int  # ours. The peers, which have no set-up to spread, take a tenth of them
    targets: dict[str, float] = field(default_factory=dict)  # by peer. VMAP and LOOP run only if they have one


CASES = (
    Case("window 1, dim 1, width 16", {}, 32, 1000, {JAX: 2.5, LOOP: 35, VMAP: 4}),
    Case("window 4, dim 1, width 16", {"window": 4}, 8, 1000, {JAX: 4, LOOP: 7, VMAP: 2}),
    Case("window 16, dim 1, width 16", {"window": 16}, 4, 500, {JAX: 3}),
    Case("window 32, dim 4, width 16", {"window": 32, "dim": 4}, 4, 300, {JAX: 2.5}),
    Case("window 32, dim 8, width 64", WIDE | {"hidden": 128, "key_width": 16, "value_width": 16}, 2, 100, {JAX: 1.8}),
    Case("gpt, window 16, dim 4, width 16", {"model": "gpt", "window": 16, "dim": 4}, 4, 500, {COMPILED: 1.5}),
    Case("gpt, window 32, dim 8, width 64", WIDE | {"model": "gpt", "hidden": 256}, 2, 100, {COMPILED: 1}),
)


def ours(setup: Setup, device: str = "cpu") -> Rival:
    """In the stacks that a run would use, with the labels, the set-up and the drawing of batches."""
    replicas = setup.settings.replicas
    paths = setup.process.simulate(N, replicas)
    parts = chunks(replicas, chunk_size(setup.task, setup.schedule, N, device))

    def train_all() -> Stack:
        return Trained.join([train(setup.task, setup.schedule, paths[part], part, 0, device) for part in parts]).weights

    return Rival(train_all, replicas * setup.schedule.steps)


def race_steps(rivals: dict[str, Rival], clock: Callable[[], float]) -> dict[str, float]:
    """Seconds for a step of one replica."""
    seconds = race({name: rival.train for name, rival in rivals.items()}, rounds=5, clock=clock)
    return {name: taken / rivals[name].work for name, taken in seconds.items()}


def check_same_training(setup: Setup, lesson: Lesson, peers: dict[str, Rival]) -> None:
    """A peer's first replica must end where ours does, but for the rounding that training has amplified."""
    shape = lesson.shape
    x = np.float64(lesson.inputs[0, :256])

    def outputs(stack: Stack) -> np.ndarray:
        return TrainedModel(shape, {name: weight[0] for name, weight in stack.items()})(x)

    expected = outputs(train_on(setup.task, lesson.schedule, lesson.inputs[:1], lesson.labels[:1], [0], 0).weights)
    moved = np.abs(expected - outputs(lesson.start)).max()
    for name, peer in peers.items():
        if not np.abs(outputs(peer.train()) - expected).max() < 0.01 * moved:
            raise SystemExit(f"{name} does not train the same network in the same way")


def operations(shape: Architecture) -> int:
    """The floating-point operations in the matrix products of a plain step. Each forward one has two backward."""
    per_token = shape.outputs * shape.blocks[-1].d_out
    for block in shape.blocks:
        if shape.window == 1:
            per_token += block.d_in**2
        else:
            per_token += block.heads * (block.d_key + block.d_value) * (2 * block.d_in + shape.window)
        per_token += block.d_hidden * (block.d_in + block.d_out) + block.d_in * block.d_out
    return 2 * 3 * BATCH * shape.window * per_token


def peak() -> float:
    """Operations a second in a large float32 product, by the faster of torch's and NumPy's BLAS."""
    a = np.random.default_rng(0).random((SIDE, SIDE), np.float32)
    b = torch.from_numpy(a)
    seconds = race({"NumPy": lambda: a @ a, "torch": lambda: b @ b}, rounds=20, clock=time.process_time)
    return 2 * SIDE**3 / min(seconds.values())


def training_rows(case: Case, rate: float) -> Iterator[Row]:
    from benchmarks.speed import jax_peer

    setup = set_up(**case.settings, replicas=case.replicas, steps=case.steps)
    shape = setup.task.architecture
    shape.trainer().fused(training=True)  # it raises where ours would quietly take plain steps
    lesson = make_lesson(setup, case.replicas, case.steps // 10)
    peers = {way: jax_peer.rival(lesson, way, "cpu") for way in ("vmap", "lax.map")}
    peers[COMPILED] = torch_peers.compiled(lesson)
    if VMAP in case.targets:
        peers[VMAP] = torch_peers.vmapped(lesson, "cpu")
    check_same_training(setup, lesson, peers)
    if LOOP in case.targets:
        peers[LOOP] = torch_peers.stock_loop(lesson)
    seconds = race_steps({OURS: ours(setup), **peers}, time.process_time)
    own = seconds[OURS]
    way = min(("vmap", "lax.map"), key=seconds.__getitem__)
    yield faster(f"a step of one replica: {case.name}", own, f"{JAX} with `{way}`", seconds[way], case.targets.get(JAX))
    for peer in (COMPILED, VMAP, LOOP):
        if peer in seconds:
            yield faster("the same", own, peer, seconds[peer], case.targets.get(peer))
    if isinstance(shape, Architecture):
        least = operations(shape) / rate
        products = f"its products at the float32 peak, {rate / 1e9:.0f} GFLOP/s: {amount(least)}"
        yield Row("the same", amount(own), products, f"{least / own:.0%} of peak")


def evaluation_row(case: Case) -> Row:
    setup = set_up(**case.settings)
    lesson = make_lesson(setup, replicas=1, steps=1)
    weights = {name: stack[0] for name, stack in lesson.start.items()}
    x = np.float64(lesson.inputs[0, :EVALUATED])
    fused = TrainedModel(lesson.shape, weights)
    with without_fused_code():
        plain = TrainedModel(lesson.shape, weights)
    np.testing.assert_allclose(fused(x), plain(x), rtol=0, atol=1e-12)
    seconds = race({OURS: lambda: fused(x), "torch": lambda: plain(x)}, rounds=3, clock=time.process_time)
    work = f"one window in float64: {case.name}"
    return faster(work, seconds[OURS] / len(x), "our layers in torch", seconds["torch"] / len(x))


def building_row() -> Row:
    with tempfile.TemporaryDirectory() as empty, patch.dict(os.environ, XDG_CACHE_HOME=empty):
        start = time.perf_counter()
        build.load(SOURCE, training=True)
        build.load(SOURCE, training=False)
        return within("building the transformer's two libraries, once on a machine", time.perf_counter() - start)


def measure(cases: Sequence[Case] = CASES) -> Iterator[Row]:
    if hasattr(os, "sched_setaffinity"):  # XLA starts a thread for each core that it may use
        os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    os.environ["JAX_PLATFORMS"] = "cpu"
    torch.set_num_threads(1)
    rate = peak()
    for case in cases:
        yield from training_rows(case, rate)
    for case in cases:
        if case.settings.get("window") == 16:
            yield evaluation_row(case)
    yield building_row()


if __name__ == "__main__":
    for row in measure([CASES[int(place)] for place in sys.argv[1:]] or CASES):
        print(*table.lines("training", [row]), flush=True)
