"""How a run tells of its progress, without printing."""

from collections.abc import Callable

Advance = Callable[[int], None]
Progress = Callable[[str, int], Advance]
"""Told of a stage and its amount of work, it returns what to call, from any thread, as that work is done."""


def no_progress(stage: str, total: int) -> Advance:
    return lambda done: None
