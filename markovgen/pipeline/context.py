"""What every stage of one run needs."""

from dataclasses import dataclass
from itertools import product

from markovgen.core.progress import Progress
from markovgen.core.records import Cell
from markovgen.core.spec import RunSpec
from markovgen.core.task import Task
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

    @property
    def kappa(self) -> float:
        """The κ under test."""
        return self.process.kappa if self.spec.assume_kappa is None else self.spec.assume_kappa

    @property
    def inputs(self) -> int:
        return self.spec.inputs

    @property
    def torch_jobs(self) -> int:
        """Threads that feed one GPU would only compete for its memory."""
        return self.jobs if self.device == "cpu" else 1

    def cells(self, n: int) -> list[Cell]:
        return [Cell(n, *rest) for rest in product(self.spec.t, self.spec.s, self.spec.future)]

    def law(self, cell: Cell, path: Floats) -> Law:
        if cell.future == "conditional":
            return self.process.conditional_law(path, cell.t - cell.n, self.spec.span)
        return self.process.law(cell.t, self.spec.span)
