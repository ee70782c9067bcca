"""The future risk of a next-symbol predictor. The mean over that symbol is exact, and the window may be sampled."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from markovgen.learning.risks import Risk, sample_mean
from simulators.arrays import Floats
from simulators.contexts import Codes
from simulators.transitions.tokens import TokenLaw

MOST_LISTED = 2**16  # windows
BLOCK = 2**12  # windows that are made one-hot at once


def next_symbol_risks(
    model: Callable[[Floats], Floats],
    losses: Callable[[Floats, Floats], Floats],
    law: TokenLaw,
    samples: int,
    rng: np.random.Generator,
    cross_entropy: bool,
) -> list[Risk]:
    """`law` is that of the model's window. `losses` takes outputs and one-hot labels to (variants, windows).

    A cross-entropy is the entropy of the next symbol, whose mean is known, plus a divergence that is never negative.
    Only the divergence is averaged, so even a sampled risk is never below that mean.
    """
    chain = law.chain
    one_hot = np.eye(chain.symbols)
    floors = chain.entropies if cross_entropy else np.zeros(chain.contexts)
    mean_floor = float(law.context_weights() @ floors)

    def excesses_of_block(strings: Codes) -> Floats:
        outputs = model(one_hot[strings[:, -law.states :]])
        contexts = law.last_contexts(strings)
        by_symbol = [losses(outputs, np.broadcast_to(label, outputs.shape)) for label in one_hot]
        return np.einsum("avw,wa->vw", by_symbol, chain.rows[contexts]) - floors[contexts]

    def excesses(strings: Codes) -> Floats:
        return np.hstack([excesses_of_block(strings[first : first + BLOCK]) for first in range(0, len(strings), BLOCK)])

    if listed := law.list_strings(max(MOST_LISTED, samples)):
        strings, weights = listed
        return [Risk(mean_floor + float(each @ weights), 0.0, "numerical") for each in excesses(strings)]
    means = [sample_mean(each) for each in excesses(law.sample_strings(samples, rng))]
    return [replace(mean, value=mean_floor + mean.value) for mean in means]
