"""The caps that define a class of layers, and their checks. Every weight cap is entrywise."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from markovgen.bounds.derivatives.suprema import ACTIVATIONS
from markovgen.learning.losses import LOSSES
from markovgen.learning.targets import TARGETS
from simulators.errors import InputError, check_choice, check_float, check_int

MAX_DEPTH = 256
MAX_SIZE = 10**9
MAX_GROWTH_RATE = 1000
GROWTHS = ("polynomial", "exponential", "no-growth")
_NOT_SMOOTH = ("relu", "relu6", "leakyrelu", "prelu", "elu", "selu", "celu", "hardtanh", "hardswish", "softsign")

_ATTENTION = ("heads", "d_k", "d_v", "c_q", "c_k", "c_v", "c_w")
_PERCEPTRON = ("activation", "d_ff", "d_out", "c_a", "c_b", "c_b1", "c_b2", "c_bias")
_PER_BLOCK = (*_ATTENTION, *_PERCEPTRON, "gamma1", "gamma2", "c_beta", "c_beta1", "c_beta2", "w1", "w2")
_BLOCK = ("d_in", "tokens", "radius", "c_all", *_PER_BLOCK)
_TRANSFORMER = (*_BLOCK, "depth", "c_readout", "c_readout_bias")
_TARGET = ("c_target", "r_target", "target_range", "target_inputs")
NAMES = {
    "activation": ("activation", "radius"),
    "softmax": ("d_in", "radius"),
    "attention": ("d_in", "tokens", "radius", "c_all", *_ATTENTION),
    "layernorm": ("d_in", "radius", "c_all", "gamma", "c_beta", "w"),
    "perceptron": ("d_in", "radius", "c_all", *_PERCEPTRON),
    "block": _BLOCK,
    "transformer": _TRANSFORMER,
    "loss": (*_TRANSFORMER, "outputs", "loss", "c_loss", "r_loss", "target", *_TARGET),
}


@dataclass(frozen=True)
class AttentionCaps:
    heads: int
    d_k: int
    d_v: int
    c_q: float
    c_k: float
    c_v: float
    c_w: float


@dataclass(frozen=True)
class NormCaps:
    gamma: float
    c_beta: float
    w: float | None  # None: anywhere in [0, 1]


@dataclass(frozen=True)
class PerceptronCaps:
    activation: str
    d_ff: int
    d_out: int
    c_a: float
    c_b1: float
    c_b2: float
    c_bias: float


@dataclass(frozen=True)
class BlockCaps:
    attention: AttentionCaps
    norm1: NormCaps
    perceptron: PerceptronCaps
    norm2: NormCaps


@dataclass(frozen=True)
class TransformerCaps:
    blocks: tuple[BlockCaps, ...]
    c_readout: float
    c_readout_bias: float


@dataclass(frozen=True)
class GrowthClass:
    """Definition 7 and Setting D.1: each partial of order k ≥ 1 is at most c·k^r, c·e^(kr) or c."""

    kind: str
    c: float
    r: float


@dataclass(frozen=True)
class TaskCaps:
    outputs: int
    loss: str | GrowthClass
    target: str | GrowthClass
    target_range: float | None  # sup|f*|, where the loss needs it and the target does not state it
    target_inputs: int | None  # how many numbers a named target reads, if not the model's inputs


class CapReader:
    """Turns a user's caps into checked records, and keeps in `used` every value taken, defaults included."""

    def __init__(self, layer: str, caps: Mapping[str, Any]) -> None:
        for name in caps:
            check_choice(f"{layer} cap", name, NAMES[layer])
        self.layer = layer
        self.used: dict[str, Any] = {}
        self._given = {name: value for name, value in caps.items() if value is not None}
        for name in ("c_all", "c_b", "c_beta"):  # checked even where a narrower cap overrides them
            value = self._given.get(name, 0.0)
            one_per_block = _is_list(value) and "depth" in NAMES[layer] and name in _PER_BLOCK
            values = value if one_per_block else [value]
            for each in values:
                check_float(name, each, 0, math.inf, open_high=True)

    def _need(self, name: str, *fallbacks: str, default: Any = None) -> Any:
        for each in (name, *fallbacks):
            if each in self._given:
                return self._given[each]
        if default is None:
            remedy = "give it, or c_all for every weight cap that is left out" if "c_all" in fallbacks else "give it"
            raise InputError(f"the {self.layer} bound needs the cap {name}; {remedy}")
        return default

    def _keep(self, name: str, value: Any) -> Any:
        self.used[name] = value
        return value

    def size(self, name: str, default: int | None = None, high: int = MAX_SIZE) -> int:
        return self._keep(name, check_int(name, self._need(name, default=default), 1, high))

    def number(self, name: str, *fallbacks: str, default: float | None = None, high: float = math.inf) -> float:
        value = self._need(name, *fallbacks, default=default)
        must_be_finite = high == math.inf and default != math.inf
        return self._keep(name, check_float(name, value, 0, high, open_high=must_be_finite))

    def weight(self, name: str, *fallbacks: str, default: float | None = None) -> float:
        return self.number(name, *fallbacks, "c_all", default=default)

    def optional(self, name: str, high: float = math.inf) -> float | None:
        if name not in self._given:
            return self._keep(name, None)
        return self.number(name, high=high)

    def activation(self) -> str:
        name = self._need("activation")
        if str(name).lower().replace("_", "").replace("-", "") in _NOT_SMOOTH:
            raise InputError(
                f"activation {name!r} is not smooth, so its higher derivatives have no bound; "
                f"choose from: {', '.join(ACTIVATIONS)}"
            )
        return self._keep("activation", check_choice("activation", name, ACTIVATIONS))

    def attention(self) -> AttentionCaps:
        d_k = self.size("d_k")
        return AttentionCaps(
            heads=self.size("heads", 1),
            d_k=d_k,
            d_v=self.size("d_v", d_k),
            c_q=self.weight("c_q"),
            c_k=self.weight("c_k"),
            c_v=self.weight("c_v"),
            c_w=self.weight("c_w"),
        )

    def norm(self, which: str = "") -> NormCaps:
        gamma = self.weight(f"gamma{which}")
        c_beta = self.weight(f"c_beta{which}", "c_beta", default=None if which else math.inf)
        return NormCaps(gamma, c_beta, self.optional(f"w{which}", high=1))

    def perceptron(self) -> PerceptronCaps:
        alone = self.layer == "perceptron"
        return PerceptronCaps(
            self.activation(),
            self.size("d_ff"),
            self.size("d_out", 1 if alone else None),
            self.weight("c_a"),
            self.weight("c_b1", "c_b"),
            self.weight("c_b2", "c_b"),
            self.weight("c_bias", default=math.inf if alone else None),
        )

    def block(self) -> BlockCaps:
        return BlockCaps(self.attention(), self.norm("1"), self.perceptron(), self.norm("2"))

    def transformer(self) -> TransformerCaps:
        """A block's cap is one value for all blocks, or a list with one value for each."""
        depth = self.size("depth", high=MAX_DEPTH)
        lists = {name: list(self._given[name]) for name in _PER_BLOCK if _is_list(self._given.get(name))}
        for name, values in lists.items():
            if len(values) != depth:
                raise InputError(f"{name} lists {len(values)} values but depth is {depth}; give one, or one per block")
        readers = []
        for index in range(depth):
            of_this_block = {name: values[index] for name, values in lists.items()}
            readers.append(CapReader(self.layer, self._given | of_this_block))
        blocks = tuple(reader.block() for reader in readers)
        for name in readers[0].used:
            values = [reader.used[name] for reader in readers]
            self.used[name] = values if len(set(values)) > 1 else values[0]
        # Only a loss sees the read-out's bias.
        bias = self.weight("c_readout_bias", default=None if self.layer == "loss" else math.inf)
        return TransformerCaps(blocks, self.weight("c_readout"), bias)

    def _function(self, role: str, named: Mapping[str, Any]) -> str | GrowthClass:
        name = self._keep(role, check_choice(role, self._need(role), (*named, *GROWTHS)))
        if name in named:
            return name
        rate = 0.0 if name == "no-growth" else self.number(f"r_{role}", high=MAX_GROWTH_RATE)
        return GrowthClass(name, self.number(f"c_{role}"), rate)

    def task(self) -> TaskCaps:
        loss = self._function("loss", LOSSES)
        target = self._function("target", TARGETS)
        if isinstance(target, GrowthClass):
            outputs = self.size("outputs", 1)
        else:
            outputs = TARGETS[target].outputs(self.used["d_in"])
            if self.size("outputs", outputs) != outputs:
                raise InputError(f"target {target!r} has {outputs} output(s); leave the cap outputs out")
            if "radius" in self._given:
                raise InputError(f"target {target!r} is bounded on the unit cube only; leave the cap radius out")
        target_inputs = None
        if isinstance(target, str) and "target_inputs" in self._given:
            target_inputs = self.size("target_inputs")
        target_range = None
        if isinstance(loss, str) and isinstance(target, GrowthClass):
            target_range = self.number("target_range")
        for name in ("c_loss", "r_loss", *_TARGET):
            if name in self._given and name not in self.used:
                raise InputError(f"{name} has no meaning with this loss and target; leave it out")
        return TaskCaps(outputs, loss, target, target_range, target_inputs)


def _is_list(value: Any) -> bool:
    return value.ndim == 1 if isinstance(value, np.ndarray) else isinstance(value, list | tuple)
