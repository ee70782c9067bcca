"""What every stage of one run needs."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import product
from math import inf

from markovgen.common.progress import Progress, no_progress
from markovgen.learning.family import ModelFamily
from markovgen.learning.task import Objective, Task
from markovgen.runs.records import Scenario
from markovgen.runs.settings import RunSettings
from markovgen.runs.targets import is_own_target
from simulators import Process
from simulators.arrays import Floats
from simulators.laws import Law


@dataclass(frozen=True, kw_only=True)
class Context:
    settings: RunSettings
    objective: Objective[ModelFamily]
    device: str = "cpu"
    jobs: int = 1
    progress: Progress = no_progress
    seconds: dict[str, float] = field(default_factory=dict)

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.seconds[name] = self.seconds.get(name, 0.0) + time.perf_counter() - start

    @property
    def inputs(self) -> int:
        """The number of entries that one loss depends on."""
        return self.objective.span * self.objective.architecture.dim

    @property
    def network_jobs(self) -> int:
        """Threads for the work on trained networks. A user's model or target may not be safe in them."""
        parallel = self.objective.architecture.parallel and not is_own_target(self.settings.target)
        return self.jobs if parallel else 1

    @property
    def torch_jobs(self) -> int:
        """Threads for training, which would only compete for one GPU's memory."""
        return self.network_jobs if self.device == "cpu" else 1

    def scenarios(self, n: int | None = None) -> list[Scenario]:
        """At one N, or at all of them."""
        settings = self.settings
        lengths = settings.n if n is None else (n,)
        return [Scenario(*each) for each in product(lengths, settings.t, settings.s, settings.future)]


@dataclass(frozen=True, kw_only=True)
class ChainContext(Context):
    """For the stages that need a known process."""

    process: Process
    task: Task[ModelFamily]

    @property
    def kappa(self) -> float:
        """The κ under test."""
        return self.process.kappa if self.settings.assume_kappa is None else self.settings.assume_kappa

    def law(self, scenario: Scenario, path: Floats) -> Law:
        if scenario.future == "conditional":
            return self.process.conditional_law(path, scenario.t - scenario.n, self.task.span)
        return self.process.law(scenario.t, self.task.span)

    def kind_at(self, scenario: Scenario, computed: str) -> str:
        """The label of a number computed from the scenario's law. A control's limit law is only claimed."""
        return "assumed" if self.process.breaks and scenario.t == inf else computed
