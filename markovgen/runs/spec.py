"""Everything that decides a run's numbers. docs/commands.md describes each setting."""

import math
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, Self

import simulators
from markovgen.learning.losses import ALL_LOSSES
from markovgen.learning.schedules import Schedule
from markovgen.learning.targets import Target
from markovgen.learning.task import Task
from markovgen.runs.checks import CHECKS
from markovgen.runs.data.labelled_table import LabelledTable, load_table
from markovgen.runs.models import MODEL_SETTINGS, MODELS, OWN_MODEL, Model, is_estimator
from markovgen.runs.target_choice import DRAWN, make_target, own_name
from markovgen.runs.validation import check_spec, flag
from simulators.errors import InputError, check_choice

PATH_SETTINGS = frozenset(
    {"process", "param", "dim", "window", "t", "s", "future", "assume_kappa", "task", "target", "target_param"}
    | {"risk_samples", "checks", "distances", "effort", "adversaries"}
)
TABLE_SETTINGS = frozenset({"table", "label", "holdout"})


@dataclass(frozen=True)
class RunSpec:
    """Fields are named after the flags of `markovgen run`. A list field also takes a single value.

    The defaults here are those of the main job. `from_settings` lets the model and the data bring their own.
    """

    process: str | simulators.Process = "sin-bm"
    param: Mapping[str, Any] = field(default_factory=dict)
    dim: int | None = None  # by default, the process's own
    window: int = 1
    n: tuple[int, ...] = (256, 1024, 4096, 16384)
    t: tuple[float, ...] = (math.inf,)
    s: tuple[int, ...] = (1,)
    future: tuple[str, ...] = ("marginal",)
    delta: float = 0.05
    assume_kappa: float | None = None
    replicas: int = 32
    seed: int = 0
    task: str = "fit"
    target: Any = "sine"  # a name, or a user's function
    target_param: Mapping[str, Any] = field(default_factory=dict)
    table: str | None = None
    label: str | int | None = None
    holdout: str = "random"
    loss: str = "squared"
    model: Any = "transformer"  # a name, or a user's model
    activation: str = "gelu"
    depth: int = 2
    heads: tuple[int, ...] = (2,)
    width: tuple[int, ...] = (16,)
    hidden: tuple[int, ...] = (32,)
    key_width: tuple[int, ...] = (8,)
    value_width: tuple[int, ...] = (8,)
    norm_weight: float = 1.0
    steps: int = 1000
    batch: int = 64
    learning_rate: float = 0.01
    schedule: str = "one-cycle"
    regulariser: str = "weight-decay"
    penalty: float = 0.0
    penalty_exponent: float = 0.0
    compile: bool = False
    risk_samples: int = 2**15
    checks: tuple[str, ...] = tuple(CHECKS)  # or "none"
    distances: bool = True
    effort: float = 1.0
    adversaries: int = 4

    def __post_init__(self) -> None:
        check_spec(self)

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> Self:
        known = [item.name for item in fields(cls)]
        given = {check_choice("setting", key, known): value for key, value in settings.items()}
        defaults = _defaults(given)
        if given.get("activation") == "relu" and "activation" not in _model(given.get("model", cls.model)).reads:
            del given["activation"]  # true of these models, though no choice of the transformer's
        spec = cls(**(defaults | given))
        usual = {name: defaults.get(name, getattr(cls, name, {})) for name in given if name in spec.unused}
        if idle := [name for name, value in usual.items() if getattr(spec, name) not in (value, (value,))]:
            warnings.warn(f"this model and data make no use of {', '.join(map(flag, idle))}", stacklevel=2)
        return spec

    @property
    def span(self) -> int:
        """The number of states that one loss depends on: a forecast adds the next state to the window."""
        return self.window + (self.task == "forecast")

    @property
    def state_dim(self) -> int:
        return len(self.labelled.columns) if self.labelled else self.chain.dim

    @property
    def inputs(self) -> int:
        """The dimension of the cube on which the loss and the distances live."""
        return self.span * self.state_dim

    @property
    def needs_transport(self) -> bool:
        """Whether a distance is measured in more than one dimension."""
        on_paths = self.distances or not {"coverage", "rate", "transient"}.isdisjoint(self.checks)
        return self.inputs > 1 and on_paths and not self.table

    @property
    def unused(self) -> frozenset[str]:
        """The settings that this model and data do not read."""
        return (MODEL_SETTINGS - _model(self.model).reads) | (PATH_SETTINGS if self.table else TABLE_SETTINGS)

    @cached_property
    def labelled(self) -> LabelledTable | None:
        return None if self.table is None else load_table(self.table, self.label)

    @cached_property
    def chain(self) -> simulators.Process:
        """The process itself. A run on a table has no use for it."""
        if isinstance(self.process, simulators.Process):
            if self.param or self.dim not in (None, self.process.dim):
                raise InputError("a process that is already made takes no param or dim; set them when you make it")
            return self.process
        if isinstance(self.process, str) and (":" in self.process or self.process.endswith(".py")):
            from simulators.custom.loading import load_process

            return load_process(self.process, self.dim, dict(self.param))
        return simulators.process(self.process, **({"dim": self.dim} if self.dim else {}), **self.param)

    @property
    def data_name(self) -> str:
        return self.labelled.name if self.labelled else self.chain.name

    def settings(self) -> dict[str, Any]:
        """As plain values. Where all is named, `from_settings` makes the same spec of them."""
        values = {item.name: getattr(self, item.name) for item in fields(self)}
        values |= {name: own_name(values[name]) for name in ("model", "target") if not isinstance(values[name], str)}
        return values | {"process": self.process if isinstance(self.process, str) else self.chain.name}

    def make_schedule(self) -> Schedule:
        penalty = self.regulariser, self.penalty, self.penalty_exponent
        return Schedule(self.steps, self.batch, self.learning_rate, self.schedule, *penalty, self.compile)

    def make_target(self) -> tuple[Target, int, dict[str, Any]]:
        """With its number of outputs, and its parameters in full."""
        if table := self.labelled:
            return Target("table", f"{table.label} in {table.name}", _no_formula), len(table.classes), {}
        states = 1 if self.task == "forecast" else self.window
        return make_target(self.target, self.target_param, states, self.state_dim, self.seed)

    def make_task(self) -> Task:
        target, outputs, _ = self.make_target()
        return Task(_model(self.model).shape(self, outputs), target, ALL_LOSSES[self.loss], self.task == "forecast")


def _no_formula(x: Any, xp: Any) -> Any:
    raise TypeError("a table's labels are not a function of its features")


def _model(model: Any) -> Model:
    if isinstance(model, str) or not (callable(model) or is_estimator(model)):
        return MODELS[check_choice("--model", model, MODELS)]
    return OWN_MODEL


def _defaults(given: Mapping[str, Any]) -> dict[str, Any]:
    """What the model and the data bring. docs/models.md lists it."""
    model = _model(given.get("model", RunSpec.model))
    found, decay = dict(model.defaults), 1e-6
    if given.get("table") is not None:
        pool, decay = load_table(given["table"], given.get("label")).pool, 1e-3
        found |= {"loss": "cross-entropy", "n": (max(1, pool // 16), pool // 4, pool), "replicas": 4}
    elif isinstance(target := given.get("target"), str) and target in DRAWN:
        # In the paper's 15 dimensions a distance is slow to measure, and near the cube's diameter.
        found |= {"loss": "euclidean", "risk_samples": 2**13, "distances": False}
        found |= {} if "process" in given else {"process": "iid", "dim": 15}
        decay = 2e-3
    if given.get("distances", found.get("distances")) is False:
        found["checks"] = ("gap",)
    if "penalty_exponent" in model.defaults:  # a model that is regularised as a rule
        found["penalty"] = {"complexity": 1e-6, "f1-product": 1e-8}.get(str(given.get("regulariser")), decay)
    if given.get("schedule") == "three-phase":
        found |= {"learning_rate": 1.5e-3, "penalty_exponent": 0.0} | (
            {"penalty": 5e-3} if found.get("penalty") == 2e-3 else {}
        )
    return found
