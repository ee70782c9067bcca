"""The interface of a process on the cube [0, 1]^dim. docs/reference/architecture.md says how to add one."""

import math
import textwrap
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from simulators.arrays import Floats
from simulators.errors import InputError, check_int, check_time
from simulators.labels import time_order
from simulators.laws import Law, PinnedLaw, Quadrature
from simulators.mixing.base import Mixing
from simulators.provenance import Provenance as Provenance
from simulators.provenance import weakest as weakest
from simulators.steps import ROWS, ChebyshevStep, diagonal_step
from simulators.streams import MAX_SEED, generator
from simulators.threads import chunks, map_threads
from simulators.views import View, Viewable

if TYPE_CHECKING:  # it loads SciPy
    from simulators.transitions.finite import FiniteChain

MAX_DIM = 64
MAX_WINDOW = 64
MAX_INPUTS = 256  # window × dim
MAX_VALUES = 10**9  # 8 GB from one call of `simulate`

FUTURES = ("marginal", "conditional")  # the law at t given the start, or given the whole path


@dataclass(frozen=True)
class Constant:
    value: float
    provenance: Provenance


@dataclass(frozen=True)
class Constants:
    """How fast a process forgets, in the metric ρ of its Markov state, which may be latent.

    Copies started at z and z′ have one coupling of their whole paths with E|X_n − X′_n|_1 ≤ D κ^n ρ(z, z′) for every
    n ≥ 0. Under one step, a function that is 1-Lipschitz for ρ is sub-Gaussian with variance proxy v.
    """

    coupling: Constant  # D
    kappa: Constant
    variance_proxy: Constant  # v
    log_sobolev: Constant | None  # C in Ent f² ≤ C·E|∇f|² for one step, if there is one
    reversible: bool

    @property
    def provenance(self) -> Provenance:
        """That of a bound which rests on D, κ and v."""
        return weakest(self.coupling.provenance, self.kappa.provenance, self.variance_proxy.provenance)


@dataclass(frozen=True)
class Assumptions:
    """What is true of a process, whatever it claims. None means not known. Assumptions 2 and 3 hold on the cube."""

    markov: bool | None
    log_sobolev: bool | None  # the paper's Assumption 1, for one step and for the stationary law
    contracts: bool | None  # what its proof uses, and Assumption 1 does not give
    smooth_brownian: bool = False  # its Assumption 4: X = g(W) with g twice differentiable


@dataclass(frozen=True)
class BrownianAngle:
    """Each coordinate is one function X(θ) of its own Brownian motion θ, reflected in [0, π]."""

    sigma: float  # the size of θ's step
    mean_square_slope: float  # of X(θ), for a uniform θ


STEPPING = {"_fill", "_fill_paths", "simulate"}
OPTIONAL_FACTS = (
    "mixing_bound",
    "chebyshev_eigenvalues",
    "chebyshev_step",
    "finite_chain",
    "shares_heat_modes",
    "stationary_beta",
    "stationary_cover",
    "operator_norm",
    "start_density",
    "step_variance",
    "brownian_angle",
)


class Process(Viewable, ABC):
    """A subclass takes `dim` and its own parameters as keyword arguments, and checks them."""

    name: str
    dim: int
    breaks: str | None = None  # for a control, the assumption that it breaks, as a sentence
    markov = True  # whether X_n alone gives the law of the future, as a conditional law needs
    free_dim = True  # whether it exists in every dimension, whatever its other parameters
    bounded = True  # whether its states lie in the cube. If not, it has no constants
    made_with: dict[str, Any] | None = None  # the arguments of the function in a user's file that made it

    def __init_subclass__(cls, **options: Any) -> None:
        """A class that replaces its parent's step inherits none of the optional facts, which describe that step."""
        super().__init_subclass__(**options)
        ancestry = [each for each in cls.__mro__ if each is not Process]
        steppers = [each for each in ancestry if vars(each).keys() & STEPPING]
        if len(steppers) < 2:
            return
        own = ancestry[: ancestry.index(steppers[0]) + 1]
        for fact in OPTIONAL_FACTS:
            if not any(fact in vars(each) for each in own):
                setattr(cls, fact, vars(Process)[fact])

    @property
    @abstractmethod
    def parameters(self) -> dict[str, Any]:
        """The keyword arguments, other than `dim`, that make this process again."""

    @property
    @abstractmethod
    def constants(self) -> Constants: ...

    @abstractmethod
    def start_distance(self) -> float:
        """W1(μ_0, μ̄) in the metric ρ, or an upper bound on it."""

    @abstractmethod
    def started_at(self, state: Floats) -> Self:
        """The same process with X_0 = state."""

    @abstractmethod
    def worst_start(self) -> Floats:
        """A state with the largest `start_distance`. If there is none, a far one; then define `likely_distance`."""

    def _fill(self, path: Floats, rng: np.random.Generator) -> None:
        """Write X_1..X_n into `path`, of shape (n, dim). X_i must not depend on n."""
        raise NotImplementedError(f"{type(self).__name__} must define _fill or _fill_paths")

    def _fill_paths(self, paths: Floats, seed: int, stream: tuple[int, ...], first: int) -> None:
        """Write the paths numbered from `first`. No path may depend on which others are written with it."""
        for index, path in enumerate(paths, first):
            self._fill(path, generator(seed, *stream, index))

    @abstractmethod
    def _law(self, first: float, states: int) -> Law:
        """The joint law of `states` states in a row, from time `first` ≥ 1, which may be infinite."""

    @abstractmethod
    def _start(self) -> Floats:
        """X_0."""

    def mixing_bound(self) -> Mixing | None:
        """How fast it forgets in total variation, which a held-out certificate needs. Contraction does not give it."""
        return None

    def check_path(self, path: Floats) -> None:
        """Refuse finite numbers of shape (n, dim) that cannot be a path of this process."""
        if path.min() < 0 or path.max() > 1:
            raise InputError(
                f"the path runs from {path.min():g} to {path.max():g}, and states of {self.name} lie in [0, 1]; "
                "give a path of that process, as it was simulated"
            )

    def chebyshev_eigenvalues(self, degrees: Floats) -> Floats | None:
        """If the coordinates are independent copies of one chain with eigenfunctions T_k(2x − 1): its λ_k.

        They must fall with k and not be negative. They sharpen the bounds, as do all facts down to `brownian_angle`.
        """
        return None

    def chebyshev_step(self, escape: float) -> ChebyshevStep | None:
        """If the coordinates are independent copies of one chain: its step, with an `escape` of at most this."""
        eigenvalues = self.chebyshev_eigenvalues(np.arange(float(ROWS)))
        return None if eigenvalues is None else diagonal_step(np.asarray(eigenvalues, dtype=float).tobytes())

    @property
    def finite_chain(self) -> "FiniteChain | None":
        """If X is a Markov chain on few points: those, and its transition matrix."""
        return None

    @property
    def shares_heat_modes(self) -> bool:
        """Whether one step has the eigenfunctions of the diffusion that keeps its `stationary_beta`.

        One that fades r times as fast as the first under the diffusion must have an eigenvalue in [0, κ^r].
        """
        return False

    @property
    def stationary_beta(self) -> tuple[float, float] | None:
        """(a, b), if the coordinates of a stationary state are independent and Beta(a, b)."""
        return None

    def stationary_cover(self, degree: int) -> Quadrature | None:
        """For a law that is not Beta: a measure ν on [0, 1] whose j-th power is at least the law of any j coordinates.

        That is for a stationary state, and every j ≤ `dim`. The rule is exact, to rounding, for polynomials up to this
        degree.
        """
        return None

    @property
    def operator_norm(self) -> float | None:
        """A bound below 1 on the norm of one step, on the centred functions of L² of the stationary law."""
        return self.kappa if self.constants.reversible else None

    @property
    def start_density(self) -> float | None:
        """A bound on the density of the Markov state at time 1, with respect to the stationary law."""
        return None

    @property
    def step_variance(self) -> float | None:
        """If ρ is at most `dim`: a bound on the variance, under one step, of a function that is 1-Lipschitz for ρ."""
        return None

    @property
    def brownian_angle(self) -> BrownianAngle | None:
        return None

    def likely_distance(self, n: int, log_miss: float) -> float | None:
        """If ρ is unbounded: a value that `start_distance` from X_n exceeds with a chance of at most exp(log_miss)."""
        return None

    def coupled_gaps(self, times: Sequence[int], pairs: int, rng: np.random.Generator) -> Floats | None:
        """X_t − X′_t at rising times, as (times, pairs, dim), for independent couplings with a stationary copy X′.

        It brackets W1(μ_t, μ̄) for the `transient` check where the coordinates depend on each other.
        """
        return None

    @property
    def assumptions(self) -> Assumptions | None:
        return None

    @property
    def kappa(self) -> float:
        return self.constants.kappa.value

    @property
    def diameter(self) -> float:
        """The most that two states can be apart, in the ℓ1 norm."""
        return float(self.dim)

    def _view(self) -> View:
        constants = self.constants
        symbols = {
            "κ, the factor by which two copies approach in a step": constants.kappa,
            "D, the constant in front of κⁿ": constants.coupling,
            "v, the variance proxy of a step": constants.variance_proxy,
            "C, the log-Sobolev constant of a step": constants.log_sobolev,
        }
        settings = ", ".join(f"{name} = {value}" for name, value in {"dim": self.dim, **self.parameters}.items())
        sentences = [textwrap.shorten(settings, 300, placeholder=" …")]
        if self.breaks:
            sentences.append(f"A control, whose constants are only claimed. {self.breaks}")
        rows = [(symbol, f"{each.value:.6g}", each.provenance) for symbol, each in symbols.items() if each]
        return View(f"Process: {self.name}", sentences, rows=rows)

    def __repr__(self) -> str:
        """One line, since messages quote it."""
        return f"<process {getattr(self, 'name', type(self).__name__)}>"

    def simulate(
        self,
        n: int,
        paths: int = 1,
        seed: int = 0,
        *,
        jobs: int = 1,
        first_path: int = 0,
        stream: tuple[int, ...] = (0,),
    ) -> Floats:
        """X_1..X_n as (paths, n, dim).

        Path i has its own random stream, named by `seed`, `stream` and `first_path + i`. So more paths, longer
        paths and other `jobs` change no earlier draw, and another `stream` gives independent paths.
        """
        n = check_int("n", n, 1, MAX_VALUES)
        paths = check_int("paths", paths, 1, MAX_VALUES)
        seed = check_int("seed", seed, 0, MAX_SEED)
        jobs = check_int("jobs", jobs, 1, 1024)
        first_path = check_int("first_path", first_path, 0, MAX_VALUES)
        stream = tuple(check_int("stream", key, 0, MAX_SEED) for key in np.atleast_1d(stream).tolist())
        if paths * n * self.dim > MAX_VALUES:
            raise InputError(f"paths × n × dim is over the limit of {MAX_VALUES:,}; simulate in parts with first_path")
        out = np.empty((paths, n, self.dim))

        def fill(part: range) -> None:
            self._fill_paths(out[part.start : part.stop], seed, stream, first_path + part.start)

        map_threads(fill, chunks(paths, math.ceil(paths / jobs)), jobs)
        return out

    def law(self, t: float = math.inf, window: int = 1) -> Law:
        """The law of (X_{t−window+1}, …, X_t) given the start, flattened. At t = inf it is the stationary law."""
        t = check_time("t", t)
        window = check_int("window", window, 1, MAX_WINDOW)
        if t < window - 1:
            raise InputError(f"a window of {window} states ends at t = {window - 1} or later; got t = {t}")
        return self._law_given(self._start()[None], t, window)

    def conditional_law(self, past: Floats, ahead: float, window: int = 1) -> Law:
        """The law of the window that ends `ahead` steps after `past`, a path of shape (n, dim), given that path."""
        ahead = check_time("ahead", ahead)
        window = check_int("window", window, 1, MAX_WINDOW)
        order = time_order(past, "past")
        try:
            past = np.asarray(past, dtype=float)
        except (TypeError, ValueError):
            raise InputError(f"past must be an array of numbers with shape (n, {self.dim})") from None
        if past.ndim != 2 or past.shape[1] != self.dim or len(past) < window:
            raise InputError(f"past must have shape (n, {self.dim}) with n ≥ {window}; got {past.shape}")
        past = past[order]
        end = past[-window:]
        if not (((end >= 0) & (end <= 1)).all() if self.bounded else np.isfinite(end).all()):
            raise InputError("past ends in a state that is NaN or outside [0, 1]; give a path of this process")
        return self.started_at(past[-1])._law_given(past, ahead, window)

    def _law_given(self, past: Floats, ahead: float, window: int) -> Law:
        if ahead >= window:
            return self._law(ahead - window + 1, window)
        unseen = int(ahead)
        observed = tuple(past[unseen - window :].ravel().tolist())
        return PinnedLaw(observed, self._law(1, unseen) if unseen else None)
