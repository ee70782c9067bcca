"""All that the stages may ask of a run's data, once it is drawn."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from markovgen.learning.risks import Risk
from markovgen.learning.shape import Stack
from markovgen.learning.task import Examples
from markovgen.runs.records import Examination, Row, Scenario
from markovgen.runs.stages.context import Context
from simulators.arrays import Floats

if TYPE_CHECKING:
    from markovgen.learning.network_loss import TrainedModel

NetworkKey = tuple[int, int]  # n, replica


@dataclass(frozen=True)
class Score:
    weights: Stack  # of this one replica
    empirical_risk: float
    future_risks: dict[Scenario, Risk]
    measures: Sequence[object]  # records that only some models, targets or losses have

    @property
    def finite(self) -> bool:
        return all(math.isfinite(self.empirical_risk + risk.value + risk.error) for risk in self.future_risks.values())


class Sample(ABC):
    """Only `examples` and `future_risks` are required. Whatever else it knows adds to the results."""

    def __init__(self, context: Context, paths: Floats) -> None:
        self.context = context
        self.paths = paths  # (replica, longest n, dim), as they are stored

    @abstractmethod
    def examples(self, n: int, replicas: range) -> Examples:
        """What these replicas train on at this N, with a leading replica axis."""

    @abstractmethod
    def future_risks(self, model: "TrainedModel", n: int, replica: int) -> dict[Scenario, Risk]:
        """For each of the context's scenarios at this N."""

    def risk_kind(self, scenario: Scenario, computed: str) -> str:
        """The label of a future risk, given that of its computation."""
        return computed

    def fresh_examples(self, rng: np.random.Generator) -> Examples | None:
        """Some that no network has seen. Without them a network gets none of the optional measures."""
        return None

    def moved_by_symmetry(self, inputs: Floats, rng: np.random.Generator) -> Floats | None:
        """Other inputs with the same labels."""
        return None

    def label_size(self) -> float | None:
        """A proved bound on the Euclidean norm of any label."""
        return None

    def proved_iid(self) -> bool:
        return False

    def examine(self, scores: Mapping[NetworkKey, Score], rows: list[Row]) -> Examination:
        """The bounds and checks that this kind of data allows. It returns the rows with their fields filled in."""
        return Examination(rows=rows)
