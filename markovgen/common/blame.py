"""Whose fault an exception is."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager

from simulators.errors import InputError

_NO_MEMORY = (
    "out of memory",
    "not enough memory",
    "can't allocate memory",
    "_alloc_failed",
    "bad_alloc",
    "bad allocation",
)


@contextmanager
def blame(failure: str, remedy: str = "mend it") -> Iterator[None]:
    """Around a call of a user's code. What it raises is bad input, unless the memory ran out."""
    try:
        yield
    except Exception as error:
        if is_out_of_memory(error):
            raise
        reason = " ".join(str(error).split())[:300]
        raise InputError(f"{failure} ({type(error).__name__}: {reason}); {remedy}") from error


def is_out_of_memory(error: BaseException) -> bool:
    """torch has a class for it on a GPU. Its CPU allocators, cuBLAS and cuDNN raise a plain RuntimeError."""
    if isinstance(error, MemoryError) or type(error).__name__ == "OutOfMemoryError":
        return True
    if isinstance(error, OSError):
        return error.errno == errno.ENOMEM
    return isinstance(error, RuntimeError) and any(words in str(error).lower() for words in _NO_MEMORY)
