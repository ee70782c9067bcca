"""The garbage collector, in a process that is ours alone."""

import gc

RARELY = 1000  # collections of the middle generation, between two of the oldest


def collect_old_objects_rarely() -> None:
    """The libraries make a million lasting objects as they load, and searching those again and again costs seconds."""
    young, middle, _ = gc.get_threshold()
    gc.set_threshold(young, middle, RARELY)
