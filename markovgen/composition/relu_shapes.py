"""The shapes of the second paper's ReLU networks."""

from dataclasses import dataclass

from markovgen.composition.relu_blocks import ReluBlock, to_accordion
from markovgen.learning.shape import FlatShape, Stack


@dataclass(frozen=True)
class AccordionShape(FlatShape):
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
            shapes[f"block{i}_V"] = (hidden, self.ends[i])
            shapes[f"block{i}_b"] = (hidden,)
            shapes[f"block{i}_W"] = (self.ends[i + 1], hidden)
        return shapes | {"bias": (self.outputs,)}

    def relu_blocks(self, weights: Stack) -> list[ReluBlock]:
        """One replica as a function of z = √12 (x − ½)."""
        blocks = []
        for i in range(len(self.hidden)):
            V, b, W = (weights[f"block{i}_{name}"] for name in ("V", "b", "W"))
            bias = weights["bias"] if i == len(self.hidden) - 1 else None
            blocks.append(ReluBlock(V, b, W, self.skips(i), bias))
        return blocks


@dataclass(frozen=True)
class FullyConnectedShape(FlatShape):
    hidden: tuple[int, ...]

    def shapes(self) -> dict[str, tuple[int, ...]]:
        widths = (self.inputs, *self.hidden, self.outputs)
        shapes: dict[str, tuple[int, ...]] = {}
        for i in range(len(widths) - 1):
            shapes[f"layer{i}_M"] = (widths[i + 1], widths[i])
            shapes[f"layer{i}_b"] = (widths[i + 1],)
        return shapes

    def relu_blocks(self, weights: Stack) -> list[ReluBlock]:
        """One replica as a function of z = √12 (x − ½)."""
        return to_accordion([(weights[f"layer{i}_M"], weights[f"layer{i}_b"]) for i in range(len(self.hidden) + 1)])
