"""The predicted exponents a of a test error that falls like N^(−a)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from markovgen.composition.matern import check_nu
from simulators.errors import InputError, check_int


@dataclass(frozen=True)
class Rates:
    """Asymptotic exponents, for independent data. A learning curve's log-log slope is minus the exponent."""

    compositional: float
    """Theorem 4, and Proposition 3 for one layer: min(1/2, min_l ν_l/d_{l−1})."""
    log_factor: bool
    """Whether that rate carries a log N, as it does when the least ratio is exactly 1/2."""
    hardest_layer: int | None
    """The layer, from 1, that sets that rate; None if every ratio is above 1/2."""
    flat: float
    """A learner that ignores the composition: min(1/2, min_l ν_l/d_0)."""
    penalty_r: float
    """Theorem 5 with the penalty R: min(1/2, min_l r̃_l), where r̃_l = ν_l/(d_{l−1} + 3)."""
    penalty_f1: float
    """Theorem 5 with the product of F1 norms: 1/2 − Σ_l max(0, 1/2 − r̃_l). At 0 or below it promises nothing.

    The paper prints the last difference the other way round.
    """
    lipschitz_layers: bool
    """Theorems 4 and 5 assume Lipschitz layers, and a Matérn process is Lipschitz only for ν > 1."""


def predicted_rates(dims: Sequence[int], nu: float | Sequence[float]) -> Rates:
    """The rates for a target through `dims`, inputs included, with one ν or one for each layer."""
    sizes = [check_int("each of dims", size, 1, 10**9) for size in dims]
    if len(sizes) < 2:
        raise InputError(f"dims must give the inputs and then each layer's outputs, such as 15,3,20; got {dims!r}")
    inputs = sizes[:-1]
    given = nu if isinstance(nu, Sequence) else [nu] * len(inputs)
    smoothness = [check_nu(each) for each in given]
    if len(smoothness) != len(inputs):
        raise InputError(
            f"nu has {len(smoothness)} values, but dims, which includes the inputs, gives {len(inputs)} layers; "
            "give one number, or one for each layer"
        )
    ratios = [each / d for each, d in zip(smoothness, inputs, strict=True)]
    reduced = [each / (d + 3) for each, d in zip(smoothness, inputs, strict=True)]
    least = min(ratios)
    return Rates(
        compositional=min(0.5, least),
        log_factor=math.isclose(least, 0.5),
        hardest_layer=ratios.index(least) + 1 if least <= 0.5 else None,
        flat=min(0.5, min(smoothness) / inputs[0]),
        penalty_r=min(0.5, *reduced),
        penalty_f1=0.5 - sum(max(0, 0.5 - each) for each in reduced),
        lipschitz_layers=min(smoothness) > 1,
    )
