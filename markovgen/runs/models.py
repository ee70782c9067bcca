"""The models that `--model` names: their shapes, their recipes, and the settings that they read."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any

from markovgen.transformer.architecture import Architecture, Block, Shape
from simulators.registry import Registry

if TYPE_CHECKING:
    from markovgen.runs.spec import RunSpec

CUBE_SCALE = 12**0.5  # z = √12 (x − ½) has unit variance under the uniform law


@dataclass(frozen=True)
class _Flat(Shape):
    """A model that reads its window as one vector."""

    inputs: int

    @property
    def dim(self) -> int:
        return self.inputs // self.window


@dataclass(frozen=True)
class Accordion(_Flat):
    """Blocks z ↦ W·relu(Vz + b), then a bias: Section 2 of "How DNNs break the Curse of Dimensionality"."""

    hidden: tuple[int, ...]  # inside each block
    narrow: tuple[int, ...]  # between blocks
    residual: bool  # whether a block whose ends are equally wide adds its input

    @property
    def ends(self) -> tuple[int, ...]:
        return self.inputs, *self.narrow, self.outputs

    def skips(self, block: int) -> bool:
        return self.residual and self.ends[block] == self.ends[block + 1]

    def shapes(self) -> dict[str, tuple[int, ...]]:
        shapes: dict[str, tuple[int, ...]] = {}
        for i, hidden in enumerate(self.hidden):
            shapes |= {f"block{i}_V": (hidden, self.ends[i]), f"block{i}_b": (hidden,)}
            shapes[f"block{i}_W"] = self.ends[i + 1], hidden
        return shapes | {"bias": (self.outputs,)}


@dataclass(frozen=True)
class FullyConnected(_Flat):
    hidden: tuple[int, ...]

    def shapes(self) -> dict[str, tuple[int, ...]]:
        widths, shapes = (self.inputs, *self.hidden, self.outputs), dict[str, tuple[int, ...]]()
        for i in range(len(widths) - 1):
            shapes |= {f"layer{i}_M": (widths[i + 1], widths[i]), f"layer{i}_b": (widths[i + 1],)}
        return shapes


@dataclass(frozen=True)
class Kernel(_Flat):
    def shapes(self) -> dict[str, tuple[int, ...]]:
        return {}


@dataclass(frozen=True)
class OwnModel(_Flat):
    """A user's torch module, a function that makes one, or an object with `fit` and `predict`."""

    model: Any = field(default=None, compare=False, repr=False)

    def shapes(self) -> dict[str, tuple[int, ...]]:
        return {}


def is_estimator(model: Any) -> bool:
    return callable(getattr(model, "fit", None)) and callable(getattr(model, "predict", None))


SHAPES: dict[str, type[Shape]] = {
    "transformer": Architecture,
    "accordion": Accordion,
    "fully-connected": FullyConnected,
    "kernel": Kernel,
    "own": OwnModel,
}


def shape_fields(shape: Shape) -> dict[str, Any]:
    family = next(name for name, kind in SHAPES.items() if type(shape) is kind)
    if isinstance(shape, OwnModel):
        shape = OwnModel(shape.window, shape.outputs, shape.inputs)
    return {"family": family, **asdict(shape)}


def shape_from(stored: Mapping[str, Any]) -> Shape:
    fields: dict[str, Any] = {
        name: tuple(value) if isinstance(value, list) else value for name, value in stored.items()
    }
    kind = SHAPES[fields.pop("family", "transformer")]
    return Architecture.from_dict(fields) if kind is Architecture else kind(**fields)


@dataclass(frozen=True)
class Model:
    shape: Callable[["RunSpec", int], Shape]  # from the spec and the number of outputs
    reads: frozenset[str]  # which of MODEL_SETTINGS
    defaults: Mapping[str, Any] = field(default_factory=dict)  # where they differ from the transformer's


def _each(values: tuple[int, ...], count: int) -> tuple[int, ...]:
    return tuple(values[index % len(values)] for index in range(count))


def _transformer(spec: "RunSpec", outputs: int) -> Shape:
    blocks: list[Block] = []
    d_in = spec.state_dim
    sizes = (
        _each(each, spec.depth) for each in (spec.heads, spec.key_width, spec.value_width, spec.hidden, spec.width)
    )
    for heads, d_key, d_value, d_hidden, d_out in zip(*sizes, strict=True):
        # A norm of weight 1 erases the mean of its features: all of a single one, and part of the raw input.
        w1 = spec.norm_weight if blocks and d_in > 1 else 0.0
        w2 = spec.norm_weight if d_out > 1 else 0.0
        blocks.append(Block(d_in, heads, d_key, d_value, d_hidden, d_out, w1, w2))
        d_in = d_out
    return Architecture(spec.window, outputs, spec.activation, tuple(blocks))


def _flat(spec: "RunSpec", outputs: int) -> tuple[int, int, int]:
    return spec.window, outputs, spec.window * spec.state_dim


def _accordion(spec: "RunSpec", outputs: int, residual: bool = False) -> Shape:
    return Accordion(*_flat(spec, outputs), _each(spec.hidden, spec.depth), _each(spec.width, spec.depth - 1), residual)


_ADAM = frozenset({"steps", "batch", "learning_rate", "schedule", "penalty", "penalty_exponent"})
_ATTENTION = frozenset({"heads", "key_width", "value_width", "activation", "norm_weight", "effort", "adversaries"})
_BLOCKS = _ADAM | {"depth", "width", "hidden", "regulariser"}
MODEL_SETTINGS = _BLOCKS | _ATTENTION
_SMALLER_RUN = {"n": (250, 1000, 4000), "replicas": 4}
_RELU = {
    **_SMALLER_RUN,
    "depth": 4,
    "width": 32,
    "hidden": 128,
    "steps": 6000,
    "batch": 128,
    "learning_rate": 5e-3,
    "schedule": "cosine",
    "penalty_exponent": 0.5,
}
MODELS: Registry[Model] = Registry(
    {
        "transformer": Model(_transformer, MODEL_SETTINGS - {"regulariser"}),
        "accordion": Model(_accordion, _BLOCKS, _RELU),
        "residual": Model(lambda spec, outputs: _accordion(spec, outputs, residual=True), _BLOCKS, _RELU),
        "fully-connected": Model(
            lambda spec, outputs: FullyConnected(*_flat(spec, outputs), _each(spec.hidden, spec.depth)),
            _ADAM | {"depth", "hidden"},
            _RELU,
        ),
        "shallow": Model(
            lambda spec, outputs: Accordion(*_flat(spec, outputs), spec.hidden[:1], (), False),
            _ADAM | {"hidden", "regulariser"},
            _RELU | {"hidden": 512},
        ),
        "kernel": Model(lambda spec, outputs: Kernel(*_flat(spec, outputs)), frozenset(), _SMALLER_RUN),
    }
)


def module_model(make: Callable[..., Any], reads: Iterable[str] = ()) -> Model:
    """An ordinary torch module, made by make(window, dim, outputs, **the settings that it reads)."""

    def shape(spec: "RunSpec", outputs: int) -> Shape:
        sizes = {name: getattr(spec, name) for name in reads}
        return OwnModel(*_flat(spec, outputs), partial(make, spec.window, spec.state_dim, outputs, **sizes))

    return Model(shape, _ADAM | set(reads), OWN_MODEL.defaults)


OWN_MODEL = Model(lambda spec, outputs: OwnModel(*_flat(spec, outputs), spec.model), _ADAM, {"replicas": 8})
