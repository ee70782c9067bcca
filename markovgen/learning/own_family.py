"""A user's own model as a family: a torch module, a function that makes one, or an object with `fit` and `predict`."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from markovgen.learning.estimators import is_estimator
from markovgen.learning.family import ModelFamily
from markovgen.learning.own_files import load_model
from markovgen.learning.settings import LearnerSettings
from markovgen.learning.shape import FlatShape, Stack
from simulators.errors import InputError
from simulators.user_files import names_a_file

if TYPE_CHECKING:
    import torch

    from markovgen.learning.own import OwnTrainer


def is_own_model(model: Any) -> bool:
    return callable(model) or is_estimator(model) or names_a_file(model)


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
        model = load_model(settings.model) if names_a_file(settings.model) else settings.model
        return cls(settings.window, outputs, settings.window * dim, model)

    def trainer(self) -> "OwnTrainer":
        from markovgen.learning.own import OwnTrainer

        return OwnTrainer(self, self.model)

    @property
    def uses_a_gpu(self) -> bool:
        return not is_estimator(self.model)

    def storable(self) -> Self:
        return replace(self, model=None)

    def stored_module(self, weights: Stack, like: Any, training_rng: np.random.Generator) -> "torch.nn.Module":
        from markovgen.learning.own import restore, torch_seed

        if not weights:
            raise InputError("a model with fit and predict is not stored; fit it again on run.path(n, replica)")
        if like is None:
            raise InputError("only the weights of your own module are stored; pass that module as like=")
        return restore(like, weights, self, torch_seed(training_rng)).module
