"""What the catalogue's processes share: their start, their parameters, and noise drawn in blocks."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from simulators.arrays import Floats
from simulators.base import MAX_DIM, Constant, Constants, Process, Provenance
from simulators.errors import InputError, check_float, check_int
from simulators.labels import Labels, column_order, row_labels
from simulators.threads import chunks

DRAW = 2**15  # numbers drawn at once, so that they are still in the cache when used

Numbers = float | Sequence[float]


class Parametric(Process):
    """Each argument of a subclass is kept, checked, in the attribute of the same name."""

    start: Any  # X_0, as a tuple, unless a subclass says otherwise

    def _set_start(self, dim: int, start: Numbers, coordinates: Labels = None, **ends: bool) -> None:
        self.dim = check_int("dim", dim, 1, MAX_DIM)
        self.start = per_coordinate("start", start, self.dim, coordinates, **ends)

    def __repr__(self) -> str:
        arguments = ", ".join(f"{key}={value}" for key, value in {"dim": self.dim, **self.parameters}.items())
        return f"{type(self).__name__}({arguments})"

    @property
    def parameters(self) -> dict[str, Any]:
        names = inspect.signature(type(self)).parameters
        return {name: _plain(getattr(self, name)) for name in names if name != "dim"}

    def started_at(self, state: Floats) -> Self:
        arguments = {**self.parameters, "dim": self.dim, "start": np.asarray(state).tolist()}
        return type(self)(**arguments)

    def worst_start(self) -> Floats:
        return np.zeros(self.dim)

    def _start(self) -> Floats:
        return np.array(self.start)


def _plain(value: Any) -> Any:
    if isinstance(value, tuple):
        return value[0] if len(set(value)) == 1 else list(value)
    return value.tolist() if isinstance(value, np.ndarray) else value


def per_coordinate(name: str, value: Any, dim: int, coordinates: Labels = None, **ends: bool) -> tuple[float, ...]:
    """Numbers in [0, 1]: one for all coordinates, or one for each. `coordinates` are their names, if any."""
    values = list(value) if isinstance(value, list | tuple) or np.ndim(value) else [value]
    if len(values) not in (1, dim):
        raise InputError(f"{name} must be one number, or one for each of {dim} dimensions; got {len(values)}")
    numbers = np.array([check_float(name, x, 0, 1, **ends) for x in values])
    numbers = numbers[column_order(row_labels(value), coordinates, name, "the coordinates")]
    return tuple(np.broadcast_to(numbers, dim).tolist())


def constants(
    provenance: Provenance, coupling: float, kappa: float, proxy: float, log_sobolev: float | None, *, reversible: bool
) -> Constants:
    """Constants that all have one provenance."""
    stated = None if log_sobolev is None else Constant(log_sobolev, provenance)
    return Constants(
        Constant(coupling, provenance), Constant(kappa, provenance), Constant(proxy, provenance), stated, reversible
    )


def noise_blocks(path: Floats, rng: np.random.Generator) -> Iterator[Floats]:
    """Fill `path` with standard normal noise, and yield each block of steps as it is filled."""
    from simulators.noise import fill_normal, generator_words

    words = generator_words(rng)
    steps = max(DRAW // path.shape[1], 1)
    for first in range(0, len(path), steps):
        block = path[first : first + steps]
        fill_normal(block.reshape(-1), words)
        yield block


def walk_states(
    paths: Floats, words: NDArray[np.uint64], start: int, kernel: Callable[..., None], *tables: Any
) -> None:
    """Fill `paths` of a chain with numbered states, from one uniform draw a step. `words` has a generator for each.

    `kernel` takes a block of draws, and leaves each path's state in place for the next block.
    """
    from simulators.noise import fill_uniform

    n = paths.shape[1]
    for part in chunks(len(paths), DRAW // n):
        rows = slice(part.start, part.stop)
        states = np.full(len(part), start, np.int32)
        for steps in chunks(n, DRAW):
            uniforms = np.empty((len(part), len(steps)))
            fill_uniform(uniforms, words[rows])
            kernel(paths[rows], steps.start, uniforms, states, *tables)
