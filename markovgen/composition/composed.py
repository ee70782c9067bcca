"""The targets of "How DNNs break the Curse of Dimensionality": compositions of Matérn functions, and symmetries."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from markovgen.common.text import count
from markovgen.composition.coordinates import CUBE_SCALE, centred
from markovgen.composition.matern import (
    MAX_DIM,
    STREAM,
    MaternFunction,
    check_length_scale,
    check_nu,
    check_points,
    draw,
)
from markovgen.composition.symmetries import GROUPS, Symmetry
from simulators.arrays import Floats
from simulators.errors import InputError, check_choice, check_int
from simulators.streams import MAX_SEED, generator

MAX_LAYERS = 32
MAX_LENGTH_SCALE = 1e6  # far beyond it a layer is constant to rounding, and standardising would enlarge the noise
SAMPLE = 4096  # uniform points that fix each layer's mean and scale, to about 1/64 of a standard deviation
_LAYER, _SAMPLE, _BASIS = range(3)  # streams


@dataclass(frozen=True)
class ComposedFunction:
    """A callable from points of the unit cube, (points, inputs), to (points, outputs). It is drawn on first use."""

    dims: tuple[int, ...]
    """The inputs, then each layer's outputs."""
    nu: tuple[float, ...]
    """Each layer's smoothness. A group's invariants are the first layer, with ν = ∞."""
    length_scale: tuple[float, ...]
    """One for each Matérn layer."""
    seed: int
    group: str | None = None

    def __call__(self, points: ArrayLike) -> Floats:
        z = centred(check_points(points, self.dims[0]))
        for layer, mean in _layers(self):
            z = layer(z) - mean
        return z

    @property
    def outputs(self) -> int:
        return self.dims[-1]

    @property
    def formula(self) -> str:
        chain = " → ".join(map(str, self.dims))
        smoothness = ", ".join(f"{nu:g}" for nu in self._matern_nu)
        outer = "a Matérn function" if len(self._matern_nu) == 1 else "a composition of Matérn functions"
        inner = f" of {GROUPS[self.group].phrase}" if self.group else ""
        return f"{outer}{inner} ({chain}, ν = {smoothness})"

    @property
    def parameters(self) -> dict[str, Any]:
        """The keywords that make this function again, with its inputs and seed. ν = ∞ is written "inf"."""
        keywords: dict[str, Any] = {}
        if self.group:
            keywords["group"] = self.group
        keywords["dims"] = list(self.dims[1:])
        keywords["nu"] = ["inf" if nu == math.inf else nu for nu in self._matern_nu]
        keywords["length_scale"] = list(self.length_scale)
        return keywords

    @property
    def lipschitz(self) -> float:
        """A proved upper bound on the Euclidean Lipschitz constant in z = `centred(x)`, on the cube."""
        return math.prod(layer.lipschitz for layer, _ in _layers(self))

    @property
    def sup(self) -> float:
        """A proved upper bound on the output's Euclidean norm."""
        last, mean = _layers(self)[-1]
        assert isinstance(last, MaternFunction)
        return last.sup + float(np.linalg.norm(mean))

    def act(self, points: ArrayLike, rng: np.random.Generator) -> Floats | None:
        """Each point moved by a random element of the group, within the cube; None if there is no group."""
        if self.group is None:
            return None
        x = check_points(points, self.dims[0])
        if ((x < 0) | (x > 1)).any():
            raise InputError("the group acts on points of the unit cube; rescale them to [0, 1]")
        moved = _symmetry(self, self.group).move(centred(x), rng)
        return np.clip(moved / CUBE_SCALE + 0.5, 0, 1)

    @property
    def _matern_nu(self) -> tuple[float, ...]:
        return self.nu[1:] if self.group else self.nu


def composed_target(
    inputs: int,
    seed: int,
    dims: int | Sequence[int] | Sequence[Sequence[int]] = (3, 20),
    nu: float | Sequence[float] = 8.0,
    length_scale: float | Sequence[float] | None = None,
) -> ComposedFunction:
    """Matérn functions, composed from `inputs` through `dims`: each layer's outputs, or its (inputs, outputs).

    `nu` and `length_scale` are one number or one for each layer; a length scale is by default the root of its layer's
    inputs. Under the uniform law each middle coordinate is standardised, and the output is centred.
    """
    chain = _chain(inputs, dims)
    smoothness, scales = _matern_settings(chain[:-1], nu, length_scale)
    return ComposedFunction(chain, smoothness, scales, _seed(seed))


def symmetric_target(
    inputs: int,
    seed: int,
    group: str = "rotation",
    dims: Sequence[int] | Sequence[Sequence[int]] | None = None,
    nu: float | Sequence[float] = 2.0,
    length_scale: float | Sequence[float] | None = None,
) -> ComposedFunction:
    """Matérn functions of dims[0] invariants of `group`: by default 3 (at most half the inputs), with 20 outputs."""
    check_choice("group", group, GROUPS)
    if check_int("inputs", inputs, 1, MAX_DIM) < 2:
        raise InputError("a symmetric target needs at least 2 inputs; raise the dimension or the window")
    if dims is None:
        dims = (min(3, inputs // 2), 20)
    chain = _chain(inputs, dims)
    if len(chain) < 3:
        raise InputError(f"dims must give the number of invariants and then the outputs, such as 3,20; got {dims!r}")
    if chain[1] >= inputs:
        raise InputError(f"the invariants must be fewer than the {inputs} inputs; lower dims[0] from {chain[1]}")
    smoothness, scales = _matern_settings(chain[1:-1], nu, length_scale)
    return ComposedFunction(chain, (math.inf, *smoothness), scales, _seed(seed), group)


@lru_cache(maxsize=8)
def _layers(function: ComposedFunction) -> tuple[tuple[MaternFunction | Symmetry, Floats], ...]:
    """Each layer, with the mean to take from its values."""
    z = centred(generator(function.seed, STREAM, _SAMPLE).random((SAMPLE, function.dims[0])))
    layers: list[tuple[MaternFunction | Symmetry, Floats]] = []
    if function.group:
        symmetry = _symmetry(function, function.group)
        layers.append((symmetry, np.zeros(symmetry.count)))
        z = symmetry(z)
    for index, length_scale in enumerate(function.length_scale, len(layers)):
        rng = generator(function.seed, STREAM, _LAYER, index)
        layer = draw(z.shape[1], function.dims[index + 1], function.nu[index], length_scale, rng)
        z = layer(z)
        mean = z.mean(0)
        is_last = index == len(function.nu) - 1
        scale = 1.0 if is_last else z.std(0)
        layers.append((MaternFunction(layer.frequencies, layer.amplitudes / scale), mean / scale))
        z = (z - mean) / scale
    return tuple(layers)


def _symmetry(function: ComposedFunction, group: str) -> Symmetry:
    basis, _ = np.linalg.qr(generator(function.seed, STREAM, _BASIS).standard_normal(function.dims[:2]))
    return GROUPS[group](function.dims[0], function.dims[1], basis)


def _seed(seed: object) -> int:
    return check_int("seed", seed, 0, MAX_SEED)


def _listed(value: Any) -> list[Any]:
    value = value.tolist() if isinstance(value, np.ndarray) else value
    return list(value) if isinstance(value, list | tuple) else [value]


def _chain(inputs: object, dims: object) -> tuple[int, ...]:
    chain = [check_int("inputs", inputs, 1, MAX_DIM)]
    layers = _listed(dims)
    check_int("the number of layers in dims", len(layers), 1, MAX_LAYERS)
    for number, layer in enumerate(layers, 1):
        sizes = _listed(layer)
        if len(sizes) not in (1, 2):
            raise InputError(f"each entry of dims is a layer's outputs, or its (inputs, outputs); got {layer!r}")
        if len(sizes) == 2 and sizes[0] != chain[-1]:
            raise InputError(
                f"the dimensions do not chain: layer {number} takes {sizes[0]!r} inputs but is given {chain[-1]}; "
                "make them equal"
            )
        chain.append(check_int("each of dims", sizes[-1], 1, MAX_DIM))
    return tuple(chain)


def _matern_settings(
    inputs: tuple[int, ...], nu: object, length_scale: object
) -> tuple[tuple[float, ...], tuple[float, ...]]:
    """The smoothness and the length scale of each layer, from the numbers of their inputs."""
    if length_scale is None:
        length_scale = [math.sqrt(size) for size in inputs]
    smoothness = [check_nu(math.inf if value == "inf" else value) for value in _per_layer("nu", nu, len(inputs))]
    scales = [
        check_length_scale(value, MAX_LENGTH_SCALE) for value in _per_layer("length_scale", length_scale, len(inputs))
    ]
    return tuple(smoothness), tuple(scales)


def _per_layer(name: str, given: object, layers: int) -> list[Any]:
    values = _listed(given)
    if len(values) == 1:
        return values * layers
    if len(values) != layers:
        raise InputError(
            f"{name} has {len(values)} values, but dims gives {count(layers, 'Matérn layer')}; "
            "give one value, or one for each layer"
        )
    return values
