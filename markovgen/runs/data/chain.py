"""A process and a target as a run's data."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import simulators
from markovgen.learning.family import Cost, ModelFamily
from markovgen.learning.task import Objective, Task
from markovgen.runs.data.chain_cost import chain_cost
from markovgen.runs.data.source import MAX_STORED, DataSource, check_size
from markovgen.runs.data.unbounded import off_the_cube
from markovgen.runs.settings import RunSettings
from markovgen.runs.targets import choose_target, is_drawn
from markovgen.transformer.family import is_smooth
from simulators.base import MAX_INPUTS
from simulators.errors import InputError
from simulators.user_files import names_a_file

if TYPE_CHECKING:
    from markovgen.runs.records import DataRecord
    from markovgen.runs.stages.context import Context
    from markovgen.runs.stages.sample import Sample

CHECKS_ON_PATHS = frozenset({"coverage", "rate", "transient"})


class ChainSource(DataSource):
    scopes = frozenset({"chain", "cube", "path"})

    def __init__(self, settings: RunSettings) -> None:
        if settings.label is not None:
            raise InputError("--label names a column of a table; give --table too")
        self.process = process = make_process(settings)
        if is_tokens(process) and isinstance(settings.process, str) and settings.process != "tokens":
            raise InputError("the process tokens cannot come from a file; write --process tokens --param matrix=…")
        if settings.mixing == "path":
            raise InputError("--mixing path needs symbols; use --process tokens with --target next, or a --sequence")
        if "conditional" in settings.future and not process.markov:
            raise InputError(f"the last state of {process.name} does not give its future; use --future marginal")
        check_size("--window × --dim", settings.window * process.dim, MAX_INPUTS)
        held_out = settings.replicas * settings.held_out_states(settings.n[-1]) * process.dim
        check_size("--replicas × --n × --dim × --held-out-ratio", held_out, MAX_STORED)
        trial_path = None
        if not process.bounded:
            settings = off_the_cube(settings, process)
            self.scopes -= {"cube"}
            trial_path = process.simulate(settings.window + 2)[0]
        chosen = choose_target(settings, process.dim, trial_path)
        self.target = chosen.target
        self.name = process.name
        self.dim = process.dim
        self.outputs = chosen.outputs
        self.target_words = chosen.target.formula
        parameters = process.parameters if process.made_with is None else process.made_with
        super().__init__(replace(settings, param=parameters, dim=process.dim, target_param=chosen.parameters))

    @classmethod
    def claims(cls, given: Mapping[str, Any]) -> bool:
        return True

    @classmethod
    def defaults(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        target = given.get("target")
        if isinstance(target, str) and target == "next":
            return {"task": "forecast"}
        if not is_drawn(target):
            return {}
        # In the second paper's 15 dimensions a distance is slow to measure, and near the cube's diameter.
        defaults = {"loss": "euclidean", "risk_samples": 2**13, "distances": False, "penalty": 2e-3}
        if "process" not in given:
            defaults |= {"process": "iid", "dim": 15}
        return defaults

    def task(self, objective: Objective[ModelFamily]) -> Task[ModelFamily]:
        return Task(
            architecture=objective.architecture, loss=objective.loss, forecast=objective.forecast, target=self.target
        )

    def check(self, objective: Objective[ModelFamily]) -> None:
        if not is_smooth(self.task(objective)):
            super().check(objective)
        if objective.loss.classifies and self.outputs < 2:
            raise InputError(
                f"--loss {objective.loss.name} takes the target's largest output as the class; it needs two or more"
            )

    def check_machine(self) -> None:
        settings = self.settings
        measures_paths = settings.distances or not CHECKS_ON_PATHS.isdisjoint(settings.checks)
        if measures_paths and self.process.bounded and settings.span * self.dim > 1:
            from markovgen.distances.transport import require_solver

            require_solver()

    def cost(self, objective: Objective[ModelFamily], n: int) -> Cost:
        return chain_cost(self.settings, self.task(objective), n)

    def record(self) -> "DataRecord":
        from markovgen.runs.records import DataRecord
        from simulators.custom.simulated import SimulatedProcess

        process = self.process
        record = DataRecord(
            name=process.name,
            dim=process.dim,
            parameters=process.parameters,
            kappa=process.kappa if process.bounded else None,
            constants=process.constants if process.bounded else None,
            bounded=process.bounded,
            own=type(process) is not simulators.PROCESSES.get(process.name),
            breaks=process.breaks,
        )
        if isinstance(process, SimulatedProcess):
            estimated = process.bounded and process.statements.kappa is None
            return replace(
                record, kappa_estimate=process.contraction if estimated else None, notes=tuple(process.notes)
            )
        return record

    def draw(self, context: "Context") -> "Sample":
        from markovgen.runs.data.chain_sample import ChainSample
        from markovgen.runs.data.unbounded_sample import UnboundedSample
        from markovgen.runs.stages.context import ChainContext

        kind = ChainSample if self.process.bounded else UnboundedSample
        return kind(ChainContext(**vars(context), process=self.process, task=self.task(context.objective)))


def is_tokens(process: object) -> bool:
    """Whether it is the catalogue's process of that name, or the name."""
    if isinstance(process, simulators.Process):
        return process.name == "tokens" and isinstance(process, simulators.PROCESSES["tokens"])
    return isinstance(process, str) and process == "tokens"


def make_process(settings: RunSettings) -> simulators.Process:
    process = settings.process
    if isinstance(process, simulators.Process):
        if settings.param or settings.dim not in (None, process.dim):
            raise InputError("a process that is already made takes no param or dim; set them when you make it")
        return process
    if names_a_file(process):
        from simulators.custom.loading import load_process

        return load_process(process, settings.dim, dict(settings.param))
    sized = {"dim": settings.dim} if settings.dim else {}
    return simulators.process(process, **sized, **settings.param)
