"""From the settings that a user gave to a run that is ready to start. Every refusal that needs no work is made here."""

import math
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from markovgen.common.settings import declarations, flag
from markovgen.learning.family import ModelFamily
from markovgen.learning.losses import ALL_LOSSES
from markovgen.learning.task import Objective
from markovgen.runs.data.source import MAX_STORED, DataSource, check_size
from markovgen.runs.models import family_of
from markovgen.runs.registries import DATA_SOURCES
from markovgen.runs.settings import RunSettings, check_settings
from markovgen.runs.targets import is_drawn
from simulators.errors import check_choice, check_int

MAX_PARTIALS = 500
MAX_ROWS = 10**6
USUAL_DECAY = 1e-6
PENALTIES = {"complexity": 1e-6, "f1-product": 1e-8}  # by regulariser. That of weight decay depends on the data
DECLARED = declarations(RunSettings)


@dataclass(frozen=True)
class RunPlan:
    settings: RunSettings  # in normal form, with every default filled in
    data: DataSource
    objective: Objective[ModelFamily]
    given: Mapping[str, Any]  # the settings as the user gave them

    @property
    def inputs(self) -> int:
        """The number of entries that one loss depends on."""
        return self.settings.span * self.data.dim

    @property
    def unused(self) -> list[str]:
        """The settings that this model and data do not read."""
        scopes = self.objective.architecture.scopes | self.data.scopes
        return sorted(name for name, declared in DECLARED.items() if not declared.scope <= scopes)

    @property
    def examples(self) -> list[int]:
        """Their number at each N."""
        return [n - self.settings.span + 1 for n in self.settings.n]


def plan_run(**given: Any) -> RunPlan:
    for name in given:
        check_choice("setting", name, DECLARED)
    source = next(each for each in reversed(list(DATA_SOURCES.values())) if each.claims(given))
    family = family_of(given.get("model", source.usual_model))
    if given.get("activation") == "relu" and "transformer" not in family.scopes:
        del given["activation"]  # true of the second paper's models, though no choice of the transformer's
    defaults = _defaults(given, family, source)
    data = source(check_settings(RunSettings(**(defaults | given))))
    settings = data.settings
    architecture = family.from_settings(settings, data.dim, data.outputs)
    objective = Objective(architecture=architecture, loss=ALL_LOSSES[settings.loss], forecast=settings.forecast)
    plan = RunPlan(settings, data, objective, given)
    data.check(objective)
    architecture.check(settings, plan.examples)
    _check_sizes(plan)
    _warn_of_unused(plan, given, defaults)
    return plan


def check_machine(device: object, jobs: object) -> None:
    """The two choices that a run and a sweep take beside their settings."""
    check_choice("--device", device, ("auto", "cpu", "cuda"))
    if jobs is not None:
        check_int("--jobs", jobs, 1, 1024)


def _defaults(given: Mapping[str, Any], family: type[ModelFamily], source: type[DataSource]) -> dict[str, Any]:
    """What the model and the data bring. A sweep's keys depend on these, so a change recomputes stored cells."""
    defaults = {"model": source.usual_model, **family.defaults, **source.defaults(given)}
    decay = defaults.pop("penalty", USUAL_DECAY)
    if given.get("distances", defaults.get("distances")) is False:
        defaults["checks"] = ("gap",)
    if given.get("schedule") == "three-phase":  # with it comes the rest of the second paper's recipe
        defaults |= {"learning_rate": 1.5e-3, "penalty_exponent": 0.0}
        if "chain" in source.scopes and is_drawn(given.get("target")):
            decay = 5e-3
    if family.regularised:
        defaults["penalty"] = PENALTIES.get(str(given.get("regulariser")), decay)
    return defaults


def _check_sizes(plan: RunPlan) -> None:
    settings = plan.settings
    architecture = plan.objective.architecture
    networks = settings.replicas * len(settings.n)
    sizes = (
        ("--replicas × --n × --dim", settings.replicas * settings.n[-1] * plan.data.dim, MAX_STORED),
        ("--n × --window × --dim", settings.n[-1] * max(plan.inputs, architecture.outputs), MAX_STORED),
        ("--risk-samples × --window × --dim", settings.risk_samples * plan.inputs, MAX_STORED),
        ("the number of weights in all networks", networks * architecture.parameters, MAX_STORED),
        ("the number of rows", networks * len(settings.t) * len(settings.s) * len(settings.future), MAX_ROWS),
    )
    for what, size, limit in sizes:
        check_size(what, size, limit)
    if settings.s[-1] > 1:
        partials = math.comb(plan.inputs + settings.s[-1], plan.inputs) - 1
        check_size("the number of partials up to order --s", partials, MAX_PARTIALS)


def _warn_of_unused(plan: RunPlan, given: Mapping[str, Any], defaults: Mapping[str, Any]) -> None:
    def is_changed(name: str) -> bool:
        usual = defaults.get(name, DECLARED[name].default)
        return getattr(plan.settings, name) not in (usual, (usual,))

    unused = plan.unused
    if idle := [flag(name) for name in given if name in unused and is_changed(name)]:
        warnings.warn(f"this model and data make no use of {', '.join(idle)}", stacklevel=3)
