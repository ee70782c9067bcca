"""The distances of several paths from a law."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from simulators.arrays import Floats


@dataclass(frozen=True)
class Distances:
    """For each of several paths, lower ≤ distance ≤ upper, and the best guess in between."""

    value: Floats
    lower: Floats
    upper: Floats
    kind: Literal["numerical", "estimated"]

    @staticmethod
    def join(parts: "list[Distances]") -> "Distances":
        value, lower, upper = (np.concatenate([getattr(p, end) for p in parts]) for end in ("value", "lower", "upper"))
        return Distances(value, lower, upper, "estimated" if any(p.kind == "estimated" for p in parts) else "numerical")
