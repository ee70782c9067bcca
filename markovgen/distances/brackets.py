"""The distances of several paths from a law."""

from dataclasses import dataclass

import numpy as np

from markovgen.distances.measures import EndKind, weaker_kind
from simulators.arrays import Floats


@dataclass(frozen=True)
class Distances:
    """For each of several paths, lower ≤ distance ≤ upper, and the best guess in between."""

    value: Floats
    lower: Floats
    upper: Floats
    kind: EndKind

    @staticmethod
    def join(parts: "list[Distances]") -> "Distances":
        return Distances(
            value=np.concatenate([part.value for part in parts]),
            lower=np.concatenate([part.lower for part in parts]),
            upper=np.concatenate([part.upper for part in parts]),
            kind=weaker_kind(*(part.kind for part in parts)),
        )
