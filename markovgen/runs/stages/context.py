"""What every stage of one run needs."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import product

from markovgen.common.progress import Progress
from markovgen.learning.task import Task
from markovgen.runs.models import Kernel, OwnModel
from markovgen.runs.records import Cell
from markovgen.runs.spec import RunSpec
from simulators import Process
from simulators.arrays import Floats
from simulators.laws import Law


@dataclass(frozen=True)
class Context:
    spec: RunSpec
    process: Process
    task: Task
    device: str
    jobs: int
    progress: Progress
    seconds: dict[str, float] = field(default_factory=dict)

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.seconds[name] = time.perf_counter() - start

    @property
    def kappa(self) -> float:
        """The κ under test."""
        return self.process.kappa if self.spec.assume_kappa is None else self.spec.assume_kappa

    @property
    def inputs(self) -> int:
        return self.spec.inputs

    @property
    def torch_jobs(self) -> int:
        """Threads would only compete for one GPU's memory, or for a kernel matrix's. A user's code may not be safe."""
        alone = isinstance(self.task.architecture, Kernel | OwnModel) or callable(self.spec.target)
        return self.jobs if self.device == "cpu" and not alone else 1

    def cells(self, n: int) -> list[Cell]:
        return [Cell(n, *rest) for rest in product(self.spec.t, self.spec.s, self.spec.future)]

    def law(self, cell: Cell, path: Floats) -> Law:
        if cell.future == "conditional":
            return self.process.conditional_law(path, cell.t - cell.n, self.spec.span)
        return self.process.law(cell.t, self.spec.span)
