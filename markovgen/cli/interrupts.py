"""Ctrl-C and SIGTERM. Both raise KeyboardInterrupt, and are remembered in case a library swallows it."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_seen = threading.Event()
seen = _seen.is_set


def stop_if_seen() -> None:
    if seen():
        raise KeyboardInterrupt


@contextmanager
def watched() -> Iterator[None]:
    def interrupt(number: int, frame: object) -> None:
        if not seen():  # a second Ctrl-C must not break off the clean-up
            _seen.set()
            sys.unraisablehook = lambda unraisable: None
            raise KeyboardInterrupt

    before = {number: signal.signal(number, interrupt) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
