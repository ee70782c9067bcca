"""The control fgn: Φ of fractional Gaussian noise, which has long memory and is not Markov."""

import functools
import math

import numpy as np
from scipy.special import ndtri

from simulators.arrays import Floats
from simulators.base import Assumptions, Constants
from simulators.catalogue.common import Numbers, Parametric, noise_blocks
from simulators.catalogue.copula_ar import FAR, copula_constants, normal_gap
from simulators.errors import InputError, check_float
from simulators.laws import Law
from simulators.transitions.gaussian import GaussianLaw

SPACING = 0.6  # in the log of a decay rate; the rule's relative error is about exp(−π²/SPACING)
SLOWEST = 1e-16
FASTEST = 30.0


@functools.lru_cache(maxsize=8)
def exponentials(hurst: float) -> tuple[Floats, Floats]:
    """r and w such that the correlation at a lag k ≥ 1 is Σ w r^(k − 1), within 1e-6.

    That correlation, (|k + 1|^2H − 2|k|^2H + |k − 1|^2H)/2, is the integral over λ > 0 of
    exp(−λ(k − 1)) (1 − exp(−λ))² λ^(−1−2H) H(2H − 1)/Γ(2 − 2H). This is its trapezoid rule in log λ.
    """
    rates = np.exp(np.arange(math.log(SLOWEST), math.log(FASTEST), SPACING))
    power = 2 - 2 * hurst
    weights = SPACING * hurst * (2 * hurst - 1) / math.gamma(power) * (np.expm1(-rates) / rates) ** 2 * rates**power
    # Slower terms do not decay over any path, and faster ones are gone after the first lag.
    slower = weights[0] / math.expm1(SPACING * power)
    faster = 2 ** (2 * hurst - 1) - 1 - slower - weights.sum()
    return np.r_[1.0, np.exp(-rates), 0.0], np.r_[slower, weights, faster]


class FractionalNoise(Parametric):
    """X = Φ(Z) for fractional Gaussian noise Z with exponent `hurst`, in each coordinate independently.

    The claim is that it is the copula-ar with the same correlation at lag 1.
    """

    name = "fgn"
    breaks = "It is not Markov: its memory fades like a power of the lag, so averages settle more slowly than 1/√N."
    markov = False

    def __init__(self, dim: int = 1, hurst: float = 0.9, start: Numbers = 0.5) -> None:
        self._set_start(dim, start, open_low=True, open_high=True)
        self.hurst = check_float("hurst", hurst, 0.5, 0.99, open_low=True)

    @property
    def constants(self) -> Constants:
        return copula_constants("assumed", self.dim, 2 ** (2 * self.hurst - 1) - 1)

    @property
    def assumptions(self) -> Assumptions:
        return Assumptions(markov=False, log_sobolev=False, contracts=False)  # Assumption 1 is about a Markov kernel

    @property
    def stationary_beta(self) -> tuple[float, float]:
        return 1.0, 1.0

    def start_distance(self) -> float:
        return normal_gap(ndtri(self._start()))

    def worst_start(self) -> Floats:
        return np.full(self.dim, FAR)

    def conditional_law(self, past: Floats, ahead: float, window: int = 1) -> Law:
        raise InputError("fgn is not Markov, so its last state does not give its future; use the marginal law")

    def _fill(self, path: Floats, rng: np.random.Generator) -> None:
        from simulators.catalogue.kernels import fractional_path

        for _ in noise_blocks(path, rng):  # the kernel keeps its memory to itself, so it takes all the noise at once
            pass
        fractional_path(path, ndtri(self._start()), *exponentials(self.hurst))

    def _law(self, first: float, states: int) -> Law:
        ratios, weights = exponentials(self.hurst)
        lags = np.arange(states)
        by_lag = np.r_[1.0, ratios ** lags[:-1, None] @ weights]
        within = by_lag[np.abs(lags[:, None] - lags)]
        with_start = np.zeros(states) if first == math.inf else ratios ** (first - 1 + lags[:, None]) @ weights
        factor = np.linalg.cholesky(within - np.outer(with_start, with_start))
        return GaussianLaw.of("probit", np.outer(with_start, ndtri(self._start())), factor)
