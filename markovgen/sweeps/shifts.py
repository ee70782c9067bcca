"""Share one machine's cores and GPUs among a sweep's cells."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from markovgen.sweeps.worker import Assignment


@dataclass(frozen=True)
class Shift:
    """Cells that have the whole machine until they are done."""

    assignments: list[Assignment]
    workers: int


def plan_shifts(assignments: Sequence[Assignment], cores: int, gpus: int, jobs: int | None) -> list[Shift]:
    """The cells that use a GPU get a worker for each, and share the cores. Then the rest get a worker for each core."""
    if not gpus:
        return [Shift(list(assignments), jobs or cores)]
    on_gpus = [each for each in assignments if each.cell.uses_a_gpu]
    on_cores = [replace(each, device="cpu") for each in assignments if not each.cell.uses_a_gpu]
    shifts = []
    if on_gpus:
        workers = min(jobs or gpus, len(on_gpus))
        threads = max(cores // workers, 1)
        shifts.append(Shift([replace(each, threads=threads) for each in on_gpus], workers))
    if on_cores:
        shifts.append(Shift(on_cores, jobs or cores))
    return shifts
