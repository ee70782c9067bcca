"""A run's progress: bars on a terminal, and a line for each stage in a log."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from markovgen.cli.terminal import progress_bars
from markovgen.common.progress import Advance, Progress


@contextmanager
def run_progress() -> Iterator[Progress]:
    with progress_bars() as bars:
        yield bars if sys.stderr.isatty() else _logged(bars)


def _logged(progress: Progress) -> Progress:
    """A stage's line waits for its first finished work, so that a refusal at its start is still the only line."""
    began = time.monotonic()

    def start(stage: str, total: int) -> Advance:
        advance = progress(stage, total)
        started = time.monotonic() - began
        announced = threading.Lock()

        def log_then_advance(done: int) -> None:
            if announced.acquire(blocking=False):
                print(f"stage: {stage}, from {started:.0f} s", file=sys.stderr, flush=True)
            advance(done)

        return log_then_advance

    return start
