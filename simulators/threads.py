"""Parallel work runs on threads: the kernels release the GIL, and a fork after numba or torch can hang."""

from collections.abc import Callable, Sequence
from typing import TypeVar

Item = TypeVar("Item")
Output = TypeVar("Output")


def map_threads(function: Callable[[Item], Output], items: Sequence[Item], jobs: int) -> list[Output]:
    if jobs == 1 or len(items) < 2:
        return [function(item) for item in items]
    from joblib import Parallel, delayed

    return list(Parallel(n_jobs=min(jobs, len(items)), backend="threading")(delayed(function)(i) for i in items))


def chunks(count: int, size: int) -> list[range]:
    """Split range(count) into runs of at most `size`, and at least one."""
    size = max(size, 1)
    return [range(first, min(first + size, count)) for first in range(0, count, size)]
