"""Kernel ridge regression as a model family."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Self

from markovgen.composition.measures import KernelChoice
from markovgen.learning.family import Cost, Fitted, ModelFamily
from markovgen.learning.settings import LearnerSettings
from markovgen.learning.shape import FlatShape
from simulators.errors import InputError

if TYPE_CHECKING:
    from markovgen.composition.kernel_trainer import KernelTrainer

FEWEST_POINTS = 10
MOST_POINTS = 25_000  # 5 GB for the matrix. `check_machine` may refuse less, by the machine's memory


@dataclass(frozen=True)
class Kernel(FlatShape, ModelFamily):
    name = "kernel"
    scopes = frozenset[str]()
    defaults: ClassVar[Mapping[str, Any]] = {"n": (250, 1000, 4000), "replicas": 4}
    parallel = False  # threads would only compete for the matrix's memory

    @classmethod
    def from_settings(cls, settings: LearnerSettings, dim: int, outputs: int) -> Self:
        return cls(settings.window, outputs, settings.window * dim)

    def trainer(self) -> "KernelTrainer":
        from markovgen.composition.kernel_trainer import KernelTrainer

        return KernelTrainer(self)

    def check(self, settings: LearnerSettings, examples: Sequence[int]) -> None:
        super().check(settings, examples)
        if examples[0] < FEWEST_POINTS or examples[-1] > MOST_POINTS:
            raise InputError(
                f"kernel ridge takes {FEWEST_POINTS} to {MOST_POINTS:,} points, as its matrix must fit in memory (on "
                f"{examples[-1]} points it is {8e-9 * examples[-1] ** 2:.3g} GB); change --n"
            )

    @property
    def uses_a_gpu(self) -> bool:
        return False

    def check_machine(self, examples: int) -> None:
        from markovgen.composition.kernel_ridge import check_kernel_size

        check_kernel_size(examples)

    def training_cost(self, settings: LearnerSettings, examples: int, replicas: int) -> Cost:
        search = 1e-6 * min(examples, 2000) ** 2
        factorisation = 3e-8 * examples**2 + 1.5e-11 * examples**3
        return Cost(replicas * (search + factorisation), 16 * examples**2)

    def evaluation_size(self, examples: int) -> int:
        return 100 * examples

    def measures(self, fitted: Fitted) -> tuple[KernelChoice]:
        weights = fitted.weights
        return (KernelChoice(float(weights["nu"]), float(weights["length_scale"]), float(weights["ridge"])),)
