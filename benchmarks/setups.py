"""A run on a chain taken apart, for a benchmark or a test that calls one stage alone."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any
from unittest.mock import patch

from markovgen.learning.fused import build
from markovgen.learning.schedules import Schedule
from markovgen.learning.settings import make_schedule
from markovgen.learning.task import Task
from markovgen.runs.data.chain import ChainSource
from markovgen.runs.plan import plan_run
from markovgen.runs.settings import RunSettings
from markovgen.runs.stages.context import ChainContext
from simulators import Process


@dataclass(frozen=True)
class Setup:
    settings: RunSettings
    process: Process
    task: Task[Any]
    schedule: Schedule

    def context(self, jobs: int = 1) -> ChainContext:
        return ChainContext(
            settings=self.settings, objective=self.task, process=self.process, task=self.task, jobs=jobs
        )


def set_up(**settings: Any) -> Setup:
    plan = plan_run(**settings)
    assert isinstance(plan.data, ChainSource)
    return Setup(plan.settings, plan.data.process, plan.data.task(plan.objective), make_schedule(plan.settings))


def without_fused_code() -> AbstractContextManager[Any]:
    """Inside, networks train and are evaluated in torch, as on a machine with no compiler."""
    return patch.object(build, "library", side_effect=build.Unavailable("it was turned off"))
