"""Compile a function with numba on its first call."""

import functools
from collections.abc import Callable
from typing import Any


def kernel(function: Callable[..., None]) -> Callable[..., None]:
    """A kernel must call no jitted code from another file: numba's cache would not see that code change."""

    @functools.cache
    def compiled() -> Callable[..., None]:
        import numba  # takes longer than anything that needs only a process's constants

        options = {"nogil": True, "fastmath": {"contract"}}
        try:
            return numba.njit(cache=True, **options)(function)
        except RuntimeError:  # no folder for the cache is writable
            return numba.njit(**options)(function)

    @functools.wraps(function)
    def call(*arguments: Any) -> None:
        compiled()(*arguments)

    return call
