"""What a run on symbols adds to its document. docs/reference/stored-formats.md describes the fields."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ExcessRisks:
    """Cross-entropies, less those of the chain's own chances."""

    excess_risk: float  # of the future risk
    training_excess: float  # on the training windows


@dataclass(frozen=True)
class MixingFacts:
    """Of the mixing bound behind one row's held-out bound."""

    mixing_time: int | None  # None if it is beyond the path's length
    order_p_value: float | None  # only a bound from the path tests the order


@dataclass(frozen=True)
class Baseline:
    """The cross-entropies of add-β counts of one order, from one training path."""

    n: int
    replica: int
    order: int
    empirical_risk: float
    future_risk: float


@dataclass(frozen=True)
class LearnedChances:
    """One network's chance of each symbol after some contexts, beside the true or the observed chance."""

    n: int
    replica: int
    reference: list[float]
    learned: list[float]


@dataclass(frozen=True)
class TokenResults:
    alphabet: tuple[str, ...]
    order: int
    entropy_rate: float | None  # these two need the chain
    chain_mixing_time: int | None
    baselines: list[Baseline]
    learned_chances: list[LearnedChances]
