"""Lower ends for all the chances of a chain, from the counts of its moves."""

import math

import numpy as np
from scipy.special import betaln, xlog1py, xlogy

from simulators.arrays import Floats

HALVINGS = 48
ROUNDING = 1e-4  # off the logarithm of the threshold. Its error is under 1e-5 for up to 10⁹ visits


def lower_chances(counts: Floats, delta: float) -> Floats:
    """With probability at least 1 − `delta`, every chance is at least its entry here. Both are (contexts, symbols).

    For s hits in v visits, it is the least p at which the Krichevsky–Trofimov mixture of the likelihoods is below
    counts.size/δ times p's own. That ratio is a martingale in v, so the number of visits may be random.
    """
    seen = counts > 0
    hits = counts[seen]
    misses = (counts.sum(axis=1, keepdims=True) - counts)[seen]
    log_mixture = betaln(hits + 0.5, misses + 0.5) - math.log(math.pi)
    least_log_likelihood = log_mixture - math.log(counts.size) + math.log(delta) - ROUNDING

    # The likelihood rises up to the observed share, which it never rejects.
    rejected = np.zeros(len(hits))
    kept = hits / (hits + misses)
    for _ in range(HALVINGS):
        middle = (rejected + kept) / 2
        too_low = xlogy(hits, middle) + xlog1py(misses, -middle) < least_log_likelihood
        rejected = np.where(too_low, middle, rejected)
        kept = np.where(too_low, kept, middle)

    lower = np.zeros(counts.shape)
    lower[seen] = rejected
    return lower
