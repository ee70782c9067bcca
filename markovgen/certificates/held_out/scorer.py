"""One model's losses on examples, as it was trained and as it is certified, from one pass through it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from markovgen.certificates.held_out.bounded import BoundedLoss
from markovgen.learning.losses import Loss
from simulators.arrays import Floats

TRAINED = 0
BOUNDED = -1
PROBES = 8
BATCH_TOLERANCE = 1e-4  # of the outputs' size. In float32 another batch size rounds in another way


@dataclass(frozen=True)
class Scorer:
    model: Callable[[Floats], Floats]  # from (examples, window, dim) to (examples, outputs)
    loss: Loss
    bounded: BoundedLoss | None = None

    def __call__(self, inputs: Floats, labels: Floats) -> Floats:
        """As (variants, examples). Row TRAINED has the plain losses, and row BOUNDED any bounded ones."""
        return self.of_outputs(self.model(inputs), labels)

    def of_outputs(self, outputs: Floats, labels: Floats) -> Floats:
        with np.errstate(over="ignore", invalid="ignore"):  # whoever takes the mean sees that it is not finite
            plain = self.loss.of(outputs, labels, np)
            return np.stack([plain, self.bounded(outputs, labels)]) if self.bounded else plain[None]


def sees_other_windows(model: Callable[[Floats], Floats], inputs: Floats) -> bool:
    """Whether an output changes with the rest of the batch, or from call to call. Then it is no function of its window.

    This catches the usual mistakes, such as a recurrent layer that runs along the batch. It proves nothing.
    """
    probes = np.array(inputs[np.linspace(0, len(inputs) - 1, PROBES).astype(int)])
    together = model(probes)
    backwards = model(probes[::-1].copy())[::-1]
    in_halves = np.concatenate([model(half) for half in np.split(probes, 2)])
    allowed = BATCH_TOLERANCE * np.abs(together).max(initial=0, where=np.isfinite(together))
    return not all(np.allclose(other, together, 0, allowed, equal_nan=True) for other in (backwards, in_halves))
