"""What a run stores of the second paper's models. docs/theory/composition.md defines the fields."""

from dataclasses import dataclass


@dataclass(frozen=True)
class KernelChoice:
    """What tuning chose."""

    kernel_nu: float
    kernel_length_scale: float
    kernel_ridge: float


@dataclass(frozen=True)
class ReluNorms:
    f1_product: float
    lipschitz_lower: float
    lipschitz_upper: float
    truncation_error: float
    middle_dimension: int | None
    complexity: float
    complexity_estimated: float
    complexity_true_rank: float
    complexity_numerical_rank: float
    f1_bound: float
    f1_bound_numerical_rank: float
    f1_bound_kind: str
    f1_bound_vacuous: bool
    f1_proved_bound: float | None


@dataclass(frozen=True)
class BlockSpectra:
    """The lists among a ReLU network's measures, which would not fit in a row."""

    f1: tuple[float, ...]
    block_lipschitz_lower: tuple[float, ...]
    block_lipschitz_upper: tuple[float, ...]
    true_ranks: tuple[int, ...]
    numerical_ranks: tuple[int, ...]
    singular_values: tuple[tuple[float, ...], ...]
    activation_singular_values: tuple[tuple[float, ...], ...]
