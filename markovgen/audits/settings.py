"""What decides an audit's numbers, checked before any work starts."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from markovgen.audits.metrics import Metric, metric_of
from markovgen.learning.estimators import is_estimator
from simulators.base import MAX_WINDOW
from simulators.errors import MAX_TIME, InputError, check_choice, check_float, check_int
from simulators.streams import MAX_SEED

MODELS = ("transformer", "linear", "persistence")
TRANSFORMS = ("none", "difference", "log-return")
TRAIN_SHARE = 0.7
MAX_STEPS = 10**7


@dataclass(frozen=True, kw_only=True)
class AuditSettings:
    """Fields are named after the flags of `markovgen audit`. None leaves the choice to the data."""

    model: Any = None
    transform: str = "none"
    loss: Any = "squared"
    quantile: float | None = None
    window: int | None = None
    lead: int | None = None
    season: int | None = None
    horizon: int | None = None
    level: float = 0.95
    train_share: float | None = None
    loss_max: float | None = None
    steps: int | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        def put(name: str, value: Any) -> None:
            object.__setattr__(self, name, value)

        if isinstance(self.model, str):
            check_choice("--model", self.model, MODELS)
        elif not (self.model is None or is_estimator(self.model) or callable(self.model)):
            kind = type(self.model).__name__
            raise InputError(f"the model must be a torch module, or have fit and predict; got a {kind}")
        put("transform", check_choice("--transform", "none" if self.transform is None else self.transform, TRANSFORMS))
        if self.metric.name in ("mape", "smape") and self.transform != "none":
            raise InputError(f"{self.metric.words} divides by the values, and changes lie near 0; drop --transform")
        put("level", check_float("--level", self.level, 0.5, 0.999))
        put("seed", check_int("--seed", self.seed, 0, MAX_SEED))
        limits = {"window": MAX_WINDOW - 1, "horizon": MAX_TIME}
        for name in ("window", "lead", "season", "horizon", "steps"):
            if getattr(self, name) is not None:
                put(name, check_int(f"--{name}", getattr(self, name), 1, limits.get(name, MAX_STEPS)))
        if self.train_share is not None:
            put("train_share", check_float("--train-share", self.train_share, 0.05, 0.95))
        if self.loss_max is not None:
            put("loss_max", check_float("--loss-max", self.loss_max, 0, math.inf, open_low=True, open_high=True))
        if self.steps is not None and not self.uses_torch:
            raise InputError("--steps is for the transformer or a torch module; drop it")

    @cached_property
    def metric(self) -> Metric:
        return metric_of(self.loss, self.quantile)

    @property
    def steps_ahead(self) -> int:
        return self.lead or 1

    @property
    def uses_torch(self) -> bool:
        if isinstance(self.model, str) or self.model is None:
            return self.model in (None, "transformer")
        return not is_estimator(self.model)
