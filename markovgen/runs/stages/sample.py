"""All that the stages may ask of a run's data, once it is drawn."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from markovgen.certificates.held_out.bounded import BoundedLoss
from markovgen.certificates.held_out.certificate import Certifier, HeldOutCertificate, bound_at
from markovgen.certificates.held_out.scorer import TRAINED, Scorer
from markovgen.learning.risks import Risk
from markovgen.learning.shape import Stack
from markovgen.learning.targets import LabelRange
from markovgen.learning.task import Examples
from markovgen.runs.records import Examination, Row, Scenario
from markovgen.runs.stages.context import Context
from simulators.arrays import Floats

NetworkKey = tuple[int, int]  # n, replica


@dataclass(frozen=True)
class Score:
    weights: Stack  # of this one replica
    empirical_risk: float
    future_risks: dict[Scenario, list[Risk]]  # one for each of the scorer's variants
    measures: Sequence[object]  # records that only some models, targets or losses have
    bounded: BoundedLoss | None
    recent_losses: Floats  # the scorer's, on the end of the training data

    @property
    def finite(self) -> bool:
        risks = (variants[TRAINED] for variants in self.future_risks.values())
        return all(math.isfinite(self.empirical_risk + risk.value + risk.error) for risk in risks)


class Sample(ABC):
    """Only `examples` and `future_risks` are required. Whatever else it knows adds to the results."""

    on_the_cube = True  # whether the inputs lie in it, as a family's own measures assume

    def __init__(self, context: Context, paths: Floats) -> None:
        self.context = context
        self.paths = paths  # (replica, longest n, dim), as they are stored

    @abstractmethod
    def examples(self, n: int, replicas: range) -> Examples:
        """What these replicas train on at this N, with a leading replica axis."""

    @abstractmethod
    def future_risks(self, scorer: Scorer, n: int, replica: int) -> dict[Scenario, list[Risk]]:
        """For each of the context's scenarios at this N, the mean of each of the scorer's variants."""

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

    def label_range(self) -> LabelRange | None:
        return None

    def held_out_examples(self, n: int, replica: int) -> Examples | None:
        """Of every window after the first n states, in time order."""
        return None

    def certifier(self, n: int, replica: int) -> Certifier | str:
        """For those examples; or why there is none, as the end of a sentence."""
        return "nothing is known of how fast these data mix"

    def held_out_bound(
        self, certificate: HeldOutCertificate, certifier: Certifier, scenario: Scenario, replica: int
    ) -> float:
        """On the future risk in this scenario, from the certificate of the stationary one."""
        first_state = scenario.t - certifier.span + 1
        if scenario.future == "conditional":
            return bound_at(certificate, certifier.mixing, first_state - scenario.n)
        return bound_at(certificate, certifier.mixing, first_state)

    def loss_suprema(self, scores: Mapping[NetworkKey, Score]) -> dict[NetworkKey, float]:
        """Certified upper ends of the networks' losses, where they can be had."""
        return {}

    def examine(self, scores: Mapping[NetworkKey, Score], rows: list[Row]) -> Examination:
        """The bounds and checks that this kind of data allows. It returns the rows with their fields filled in."""
        return Examination(rows=rows)
