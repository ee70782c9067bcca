"""A user's own model as a family: a torch module, a function that makes one, or an object with `fit` and `predict`."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, ClassVar, Self

from markovgen.learning.estimators import is_estimator
from markovgen.learning.family import ModelFamily
from markovgen.learning.settings import LearnerSettings
from markovgen.learning.shape import FlatShape, Stack
from simulators.errors import InputError

if TYPE_CHECKING:
    import torch

    from markovgen.learning.own import OwnTrainer


def is_own_model(model: Any) -> bool:
    return not isinstance(model, str) and (callable(model) or is_estimator(model))


@dataclass(frozen=True)
class OwnModel(FlatShape, ModelFamily):
    model: Any = field(default=None, compare=False, repr=False)

    name = "own"
    scopes = frozenset({"adam"})
    defaults: ClassVar[Mapping[str, Any]] = {"replicas": 8}
    parallel = False  # a user's code may not be safe in threads
    stored_whole = False

    @classmethod
    def from_settings(cls, settings: LearnerSettings, dim: int, outputs: int) -> Self:
        return cls(settings.window, outputs, settings.window * dim, settings.model)

    def trainer(self) -> "OwnTrainer":
        from markovgen.learning.own import OwnTrainer

        return OwnTrainer(self, self.model)

    def storable(self) -> Self:
        return replace(self, model=None)

    def stored_module(self, weights: Stack, like: Any) -> "torch.nn.Module":
        from markovgen.learning.own import restore

        if not weights:
            raise InputError("a model with fit and predict is not stored; fit it again on run.path(n, replica)")
        if like is None:
            raise InputError("only the weights of your own module are stored; pass that module as like=")
        return restore(like, weights)
