"""Workers on one host take one GPU each."""

import functools
import getpass
import hashlib
import itertools
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout


def count_gpus() -> int:
    import torch

    return torch.cuda.device_count() if torch.cuda.is_available() else 0


@contextmanager
def own_device(name: str) -> Iterator[str]:
    """What --device comes to in this worker. Within it, "cuda" means the worker's GPU, and no other is touched."""
    import torch

    from markovgen.learning.device import resolve_device

    count = 0 if name == "cpu" else count_gpus()
    gpu = 0
    if count > 1:
        place, _ = _own_place()
        gpu = place % count
    device = resolve_device(name, gpu)
    with torch.cuda.device(gpu) if device == "cuda" else nullcontext():
        yield device


def take_place(folder: Path, group: str) -> tuple[int, BaseFileLock]:
    """The lowest number that no living worker of the group holds, and the lock that holds it.

    Workers need not know of each other, and one that replaces a dead worker gets its number.
    """
    places = itertools.count()
    while True:
        place = next(places)
        lock = FileLock(folder / f"markovgen-gpu-{group}-{place}.lock", timeout=0, thread_local=False)
        with suppress(Timeout):
            lock.acquire()
            return place, lock


@functools.cache
def _own_place() -> tuple[int, BaseFileLock]:
    user = os.getuid() if hasattr(os, "getuid") else getpass.getuser()
    group = hashlib.sha256(f"{user} {os.environ.get('CUDA_VISIBLE_DEVICES')}".encode()).hexdigest()[:12]
    return take_place(Path(tempfile.gettempdir()), group)
