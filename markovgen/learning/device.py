"""Where torch computes, on how many threads, and with whose random numbers."""

import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress

import numpy as np
import torch
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from simulators.errors import InputError

_one_borrower = threading.RLock()


def resolve_device(name: str, gpu: int | None = None) -> str:
    """`gpu` is the number of the one that "cuda" will mean, if that is not the current one."""
    if name == "cpu" or (name == "auto" and not torch.cuda.is_available()):
        return "cpu"
    if not torch.cuda.is_available():
        raise InputError("--device cuda was asked for, but torch finds no CUDA device; use --device cpu or auto")
    try:
        _try_kernel(torch.device("cuda" if gpu is None else f"cuda:{gpu}"))
    except Exception as error:  # as when torch was not built for this GPU, its driver is old, or its memory is taken
        cause = str(error).strip().partition("\n")[0]
        if name == "cuda":
            raise InputError(f"the CUDA device cannot compute ({cause}); use --device cpu or auto") from None
        warnings.warn(f"using the CPU, since the CUDA device cannot compute ({cause})", stacklevel=1)
        return "cpu"
    return "cuda"


def _try_kernel(device: torch.device) -> None:
    """One of torch's own and one of cuBLAS's. Asking for the result brings out any error."""
    ones = torch.ones(8, 8, device=device)
    (ones @ ones).sum().item()


@contextmanager
def borrowed_generators(seed: int | None = None) -> Iterator[None]:
    """For a user's code, which draws from torch's global generators. The caller gets each back as it was.

    torch.manual_seed would reseed every GPU, even one that starts later, and fork_rng restores only those it is given.
    """
    with _one_borrower, ExitStack() as undo:
        undo.callback(torch.set_rng_state, torch.get_rng_state())
        reseeds: list[Callable[[int], object]] = [torch.default_generator.manual_seed]
        with suppress(RuntimeError, AssertionError):  # a GPU that cannot start has no state to keep
            if torch.cuda.is_available():
                undo.callback(torch.cuda.set_rng_state_all, torch.cuda.get_rng_state_all())
                reseeds.append(torch.cuda.manual_seed_all)
        with suppress(RuntimeError):
            if torch.backends.mps.is_available():
                undo.callback(torch.mps.set_rng_state, torch.mps.get_rng_state())
                reseeds.append(torch.mps.manual_seed)
        if seed is not None:
            for reseed in reseeds:
                reseed(seed)
        yield


@contextmanager
def one_thread() -> Iterator[None]:
    """Chunks run side by side on one thread each, so that no result depends on the number of cores."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with threadpool_limits(1, "blas"):
            yield
    finally:
        torch.set_num_threads(before)


def send(array: NDArray[np.generic], device: str) -> torch.Tensor:
    tensor = torch.from_numpy(array)
    if device == "cuda":  # a copy from pageable memory would wait for the device
        return tensor.pin_memory().to(device, non_blocking=True)
    return tensor.to(device)
