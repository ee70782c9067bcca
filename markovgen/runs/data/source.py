"""All that a run may ask of a kind of data before the work starts.

docs/reference/architecture.md says how to add one.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from markovgen.learning.family import Cost, ModelFamily
from markovgen.learning.task import Objective
from markovgen.runs.settings import RunSettings
from simulators.errors import InputError

if TYPE_CHECKING:
    from markovgen.runs.records import DataRecord
    from markovgen.runs.stages.context import Context
    from markovgen.runs.stages.sample import Sample

MAX_STORED = 10**8  # numbers in the paths, and in the weights


class DataSource(ABC):
    """The constructor refuses what is wrong with the data, and sets the attributes below."""

    scopes: frozenset[str]  # of the settings that it reads
    usual_model: str = RunSettings.model
    name: str
    dim: int  # of one state
    outputs: int  # of one label
    target_words: str  # what a label is, for the page

    def __init__(self, settings: RunSettings) -> None:
        self.settings = settings  # a subclass may complete them with what only it knows

    @classmethod
    @abstractmethod
    def claims(cls, given: Mapping[str, Any]) -> bool:
        """Whether these settings, which are not checked yet, ask for this kind of data."""

    @classmethod
    def defaults(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        """They override the model's. A "penalty" is the weight decay for a model that is regularised as a rule."""
        return {}

    @abstractmethod
    def record(self) -> "DataRecord":
        """What the run's document says of the data."""

    @abstractmethod
    def draw(self, context: "Context") -> "Sample": ...

    def check(self, objective: Objective[ModelFamily]) -> None:
        """Refuse a model or a loss that does not suit the data."""
        if self.settings.s != (1,):
            raise InputError("--s above 1 needs a transformer, a smooth target and a smooth loss; use --s 1")

    def check_machine(self) -> None:  # noqa: B027, as most data need nothing
        """Refuse what this machine cannot do, just before the work starts."""

    def cost(self, objective: Objective[ModelFamily], n: int) -> Cost:
        """Of all that is done at one N, apart from training."""
        seconds = self.settings.replicas * (0.3 + n * evaluation_seconds(objective.architecture, n))
        return Cost(seconds, 0.0)


def evaluation_seconds(architecture: ModelFamily, n: int) -> float:
    """For one output. The constants here and in each `cost` are timings on one core of an AMD EPYC."""
    return architecture.window * (7e-7 + 2e-10 * architecture.evaluation_size(n))


def check_size(what: str, size: int, limit: int) -> None:
    if size > limit:
        raise InputError(f"{what} is {size:,}, over the limit of {limit:,}; ask for a smaller run")
