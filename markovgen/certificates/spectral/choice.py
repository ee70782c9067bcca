"""Which event bounds the polynomials of a process. The choice rests on the process, N and δ, and never on the path."""

import numpy as np

from markovgen.bounds.mean_squares import chebyshev_mean_square
from markovgen.certificates.spectral.adapted import adapted_basis
from markovgen.certificates.spectral.atoms import atom_step
from markovgen.certificates.spectral.constants_event import ConstantsEvent
from markovgen.certificates.spectral.modes import chain_modes
from markovgen.certificates.spectral.poisson_event import PoissonEvent
from markovgen.certificates.spectral.series import leading_rows
from simulators.base import Process
from simulators.steps import DEGREES, ROWS, ChebyshevStep
from simulators.transitions.finite import FiniteChain

PolynomialEvent = PoissonEvent | ConstantsEvent

# Of δ, kept for the event from the constants. It can win where a loss is nearly all slowest mode.
CONSTANTS_SHARE = 0.1
ESCAPE_SHARE = 1 / 8  # of δ, at most, for the chance that the path leaves the states for which its step is stated
# By the number of inputs: a step must keep series of this length no longer, or their products would be too large.
LONGEST_SERIES = {1: DEGREES, 2: 257, 3: 96}


def atom_event(chain: FiniteChain, n: int, window: int, delta: float, steps: float, transient: float) -> PoissonEvent:
    """For the series of `AtomLoss`, which have one input for each state of a window."""
    modes = chain_modes(atom_step(chain), window, len(chain.matrix))
    return PoissonEvent(modes, 1, window, n, delta, steps, transient)


def polynomial_events(
    process: Process, n: int, window: int, delta: float, steps: float, transient: float, assume_kappa: float | None
) -> tuple[PolynomialEvent, ...]:
    """They share δ, so each polynomial may take the least of their bounds."""
    if assume_kappa is not None:  # a claimed κ says nothing of the step, so the true step must not prop it up
        return (_constants_event(process, n, window, delta, transient, assume_kappa),)
    # Where the T_k are the eigenfunctions, the constants have nothing to add.
    kept = 0.0 if process.chebyshev_eigenvalues(np.ones(1)) is not None else CONSTANTS_SHARE
    poisson = _poisson_event(process, n, window, (1 - kept) * delta, steps, transient)
    if poisson is None:
        return (_constants_event(process, n, window, delta, transient),)
    if kept == 0:
        return (poisson,)
    return poisson, _constants_event(process, n, window, kept * delta, transient)


def _poisson_event(
    process: Process, n: int, window: int, delta: float, steps: float, transient: float
) -> PoissonEvent | None:
    """None if the process states no step that can be used."""
    visits = (n + 1) * process.dim
    inputs = window * process.dim
    step = process.chebyshev_step(ESCAPE_SHARE * delta / visits)
    if step is None or not _is_usable(step, inputs, window):
        return None
    left = delta - visits * step.escape
    return PoissonEvent(chain_modes(step, inputs), process.dim, window, n, left, steps, transient)


def _is_usable(step: ChebyshevStep, inputs: int, window: int) -> bool:
    if step.latent and window > 1:  # a window's mean would mix series in the state with series in the latent state
        return False
    for each in (step, step.latent or step):
        if len(each.matrix) != ROWS:
            return False
        for longest in (LONGEST_SERIES[inputs], DEGREES):
            if leading_rows(each.matrix, longest).shape[1] > longest:
                return False
    return True


def _constants_event(
    process: Process, n: int, window: int, delta: float, transient: float, assume_kappa: float | None = None
) -> ConstantsEvent:
    constants = process.constants
    kappa = constants.kappa.value
    norm = process.operator_norm
    if assume_kappa is not None:
        kappa = float(assume_kappa)
        norm = kappa if constants.reversible else None
    return ConstantsEvent(
        windows=n - window + 1,
        window=window,
        delta=delta,
        coupling=constants.coupling.value,
        kappa=kappa,
        variance_proxy=constants.variance_proxy.value,
        operator_norm=norm,
        mean_square=chebyshev_mean_square(process.stationary_beta),
        basis=adapted_basis(process) if window == 1 and norm is not None else None,
        start_density=process.start_density,
        start_distance=process.start_distance(),
        transient=transient,
    )
