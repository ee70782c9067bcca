"""`derivative_bounds`: check the request, run the layers, and round the result upwards."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from markovgen.bounds.derivatives import network, series
from markovgen.bounds.derivatives.caps import NAMES, CapReader
from markovgen.bounds.derivatives.jets import EACH, LINF, Jet, identity
from markovgen.bounds.derivatives.layernorm import layer_norm
from markovgen.bounds.derivatives.loss import loss
from markovgen.bounds.derivatives.series import MAX_TYPE_ORDER, Algebra, Logs, Partition, log
from markovgen.bounds.derivatives.softmax import attention, softmax
from markovgen.bounds.derivatives.suprema import MAX_ORDER, activation_suprema
from markovgen.pages.numbers import power_rounded_up
from markovgen.pages.views import View, Viewable, view
from simulators.errors import check_choice, check_int

LAYERS = tuple(NAMES)
METHODS = ("level", "type")

# Float64 rounds each step to nearest, not upwards. This allowance on each natural logarithm, times the depth and
# 1 + its size, stands in for directed rounding; tests/bounds/derivatives measures the error that it has to cover.
ROUNDING = 1e-11


@dataclass(frozen=True, eq=False, repr=False)
class DerivativeBounds(Viewable):
    """Upper bounds, as base-10 logarithms, over a class of layers, its domain and its output coordinates.

    A bound of exactly zero is −∞.
    """

    layer: str
    method: str
    log10: Logs
    """Entry n − 1 bounds every partial derivative of order n."""
    log10_by_type: dict[Partition, float] | None
    """With method="type", a bound for each pattern of repeated variables: (2, 1) is ∂_i² ∂_j, i ≠ j."""
    log10_value: float
    """Bounds the output itself. It is ∞ if the caps leave that open, as when a bias has no cap."""
    kind: str
    """`certified` (an enclosure) or `proved` (a proved formula, evaluated in float64 with an allowance)."""
    caps: dict[str, Any]
    """The class: every cap that was used, defaults included. A radius of None is the unit cube."""

    @property
    def log10_norms(self) -> Logs:
        """Entry s − 1 bounds ‖·‖_s, the largest partial derivative of order 1 to s."""
        return np.maximum.accumulate(self.log10)

    def _view(self) -> View:
        caps = ", ".join(f"{name} = {value}" for name, value in self.caps.items() if value is not None)
        return view(
            f"Derivative bounds for a class of layers: {self.layer} ({self.kind})",
            columns=("order", "every partial derivative is at most"),
            rows=[(order, power_rounded_up(log10)) for order, log10 in enumerate(self.log10, 1)],
            note=f"The class: {caps}.",
        )


def derivative_bounds(layer: str, order: int, *, method: str = "level", **caps: Any) -> DerivativeBounds:
    """Bound every partial derivative of orders 1..order, over all layers of this kind that respect the caps.

    `layer` is activation, softmax, attention, layernorm, perceptron, block, transformer or loss. The bound by
    level is the tightest that we have for each order; method="type" adds smaller ones for mixed partials.
    docs/reference/derivative-bounds.md lists the caps, and docs/theory/derivative-proof.md derives the bounds.

    >>> derivative_bounds("perceptron", 2, activation="softplus", d_in=10, d_ff=64, c_a=1, c_b=1).log10.round(3)
    array([1.813, 1.204])
    """
    layer = check_choice("layer", layer, LAYERS)
    if check_choice("method", method, METHODS) == "type":
        order = check_int("order, with method 'type',", order, 1, MAX_TYPE_ORDER)
    else:
        order = check_int("order", order, 1, MAX_ORDER)
    reader = CapReader(layer, caps)
    width = 1 if layer == "activation" else reader.size("d_in")
    if "tokens" in NAMES[layer]:  # attention's derivatives grow with its input, so its domain must be bounded
        tokens = reader.size("tokens", 1)
        radius = reader.optional("radius")
    else:  # those of the other layers level off
        tokens = 1
        radius = reader.number("radius", default=math.inf)
    algebra = series.by_type(order, tokens * width) if method == "type" else series.by_level(order)

    logs = _RULES[layer](identity(algebra, tokens, width, radius), reader)
    if layer in ("layernorm", "perceptron") and math.inf in reader.used.values():
        logs[0] = math.inf  # it came from a finite stand-in
    log10 = _round_up(logs, reader.used.get("depth", 1)) / math.log(10)
    return DerivativeBounds(
        layer=layer,
        method=method,
        log10=algebra.by_level(log10)[1:],
        log10_by_type=_table(algebra, log10) if method == "type" else None,
        log10_value=float(log10[0]),
        kind="certified" if layer == "activation" else "proved",
        caps=reader.used,
    )


def _round_up(logs: Logs, depth: int) -> Logs:
    return logs + ROUNDING * depth * (1 + np.abs(np.where(np.isfinite(logs), logs, 0.0)))


def _table(algebra: Algebra, log10: Logs) -> dict[Partition, float]:
    return dict(zip(algebra.kinds[1:], log10[1:].tolist(), strict=True))


def _activation(x: Jet, reader: CapReader) -> Logs:
    return activation_suprema(reader.activation(), x.algebra.order, log(reader.used["radius"]))


def _softmax(x: Jet, reader: CapReader) -> Logs:
    return softmax(x.algebra, x.width, reader.used["radius"])


def _attention(x: Jet, reader: CapReader) -> Logs:
    return attention(x, reader.attention()).logs[LINF, EACH]


def _layernorm(x: Jet, reader: CapReader) -> Logs:
    caps = reader.norm()
    finite = replace(caps, c_beta=0.0) if caps.c_beta == math.inf else caps
    return layer_norm(x, finite, offset=x.algebra.zeros()).logs[LINF, EACH]


def _perceptron(x: Jet, reader: CapReader) -> Logs:
    return network.perceptron(x, reader.perceptron()).logs[LINF, EACH]


def _block(x: Jet, reader: CapReader) -> Logs:
    return network.block(x, reader.block(), first=True).logs[LINF, EACH]


def _transformer(x: Jet, reader: CapReader) -> Logs:
    return network.transformer(x, reader.transformer())


def _loss(x: Jet, reader: CapReader) -> Logs:
    caps = reader.transformer()
    task = reader.task()
    return loss(x.algebra, network.transformer(x, caps), task, x.tokens * x.width)


_RULES: dict[str, Callable[[Jet, CapReader], Logs]] = {
    "activation": _activation,
    "softmax": _softmax,
    "attention": _attention,
    "layernorm": _layernorm,
    "perceptron": _perceptron,
    "block": _block,
    "transformer": _transformer,
    "loss": _loss,
}
