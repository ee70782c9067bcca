"""The norms, bounds and rates of "How DNNs break the Curse of Dimensionality". See docs/composition-bounds.md."""

from markovgen.composition.complexity import Complexity, measure
from markovgen.composition.rates import Rates, predicted_rates
from markovgen.composition.relu_blocks import ReluBlock, evaluate, to_accordion, to_fully_connected

__all__ = [
    "Complexity",
    "Rates",
    "ReluBlock",
    "evaluate",
    "measure",
    "predicted_rates",
    "to_accordion",
    "to_fully_connected",
]
