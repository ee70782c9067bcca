"""A training step on CUDA, as a graph, against plain steps, `torch.vmap` and JAX there. The capture is in the time."""

import os
import time
import warnings
from collections.abc import Iterator, Sequence
from unittest.mock import patch

import torch

from benchmarks.setups import set_up
from benchmarks.speed import torch_peers
from benchmarks.speed.lessons import Lesson, Rival, make_lesson
from benchmarks.speed.rows import Row, faster
from benchmarks.speed.training import CASES, OURS, VMAP, Case, ours, race_steps
from markovgen.learning import training

PEER_STEPS = 50


def jax_rivals(lesson: Lesson, device: str) -> dict[str, Rival]:
    """Empty if JAX is missing, or was installed without this device."""
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # or it would leave torch little memory
    try:
        from benchmarks.speed import jax_peer

        # With `lax.map` the replicas would take turns, and leave most of a GPU idle.
        return {"JAX with `vmap`": jax_peer.rival(lesson, "vmap", device)}
    except (ImportError, RuntimeError):
        return {}


def measure(device: str = "cuda", stacks: Sequence[int] = (32, 512), cases: Sequence[Case] = CASES) -> Iterator[Row]:
    if device == "cuda" and not torch.cuda.is_available():
        raise SystemExit("torch finds no CUDA device; run this on a machine with one, and with torch built for CUDA")
    warnings.filterwarnings("error", "training takes plain steps")
    where = torch.cuda.get_device_name() if device == "cuda" else device
    for case in cases:
        is_short = case.settings.get("window", 1) <= 4  # with a longer window, the first stack fills a GPU
        for replicas in stacks if is_short else stacks[:1]:
            setup = set_up(**case.settings, replicas=replicas, steps=case.steps)
            lesson = make_lesson(setup, replicas, PEER_STEPS)
            graphed = ours(setup, device)
            plain = Rival(patch.object(training, "GRAPHED", ())(graphed.train), graphed.work)
            in_jax = jax_rivals(lesson, device)
            rivals = {OURS: graphed, "plain steps": plain, VMAP: torch_peers.vmapped(lesson, device), **in_jax}
            seconds = race_steps(rivals, time.perf_counter)
            own = seconds.pop(OURS)
            work = f"a step of one replica in {replicas}, on {where}: {case.name}"
            for peer, theirs in seconds.items():
                yield faster(work, own, peer, theirs)
            if not in_jax:
                yield Row(work, "", "JAX was not run, as it cannot use this device; install `jax[cuda12]`")
