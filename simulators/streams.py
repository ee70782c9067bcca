"""Random streams, each named by a seed and a key, so that no draw depends on how many others are made."""

import numpy as np

MAX_SEED = 2**63 - 1


def generator(seed: int, *key: int) -> np.random.Generator:
    # SFC64 is NumPy's fastest generator, and drawing the noise is most of a simulation's cost.
    return np.random.Generator(np.random.SFC64(np.random.SeedSequence(seed, spawn_key=key)))
