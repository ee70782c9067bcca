"""The transformer as a model family, and the tasks for it that the first paper covers."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self, TypeGuard

from markovgen.learning.family import Cost, Limits, ModelFamily
from markovgen.learning.fused.cost import fused_cost
from markovgen.learning.losses import SmoothLoss
from markovgen.learning.settings import LearnerSettings, per_block
from markovgen.learning.shape import Stack
from markovgen.learning.targets import SmoothTarget
from markovgen.learning.task import Task
from markovgen.transformer.architecture import Architecture, Block

if TYPE_CHECKING:
    from markovgen.transformer.trainer import TransformerTrainer

LARGEST_LOG10 = 100  # a class bound above this is of no use, and its products could overflow


@dataclass(frozen=True)
class Transformer(Architecture, ModelFamily):
    name = "transformer"
    scopes = frozenset({"adam", "depth", "width", "hidden", "heads", "transformer"})

    @classmethod
    def from_settings(cls, settings: LearnerSettings, dim: int, outputs: int) -> Self:
        by_block = zip(
            per_block(settings.heads, settings.depth),
            per_block(settings.key_width, settings.depth),
            per_block(settings.value_width, settings.depth),
            per_block(settings.hidden, settings.depth),
            per_block(settings.width, settings.depth),
            strict=True,
        )
        blocks: list[Block] = []
        d_in = dim
        for heads, d_key, d_value, d_hidden, d_out in by_block:
            # A norm of weight 1 erases the mean of its features: all of a single one, and part of the raw input.
            w1 = settings.norm_weight if blocks and d_in > 1 else 0.0
            w2 = settings.norm_weight if d_out > 1 else 0.0
            blocks.append(Block(d_in, heads, d_key, d_value, d_hidden, d_out, w1, w2))
            d_in = d_out
        return cls(settings.window, outputs, settings.activation, tuple(blocks))

    def trainer(self) -> "TransformerTrainer":
        from markovgen.transformer.trainer import TransformerTrainer

        return TransformerTrainer(self)

    def training_cost(self, settings: LearnerSettings, examples: int, replicas: int) -> Cost:
        attention = sum(self.window * block.heads * (block.d_key + block.d_value) for block in self.blocks)
        return fused_cost(settings, self.parameters, self.window * (self.parameters + attention), replicas)

    def limits(self, weights: Stack) -> Limits | None:
        from markovgen.bounds.derivatives import derivative_bounds
        from markovgen.transformer.classes import class_caps

        bounds = derivative_bounds("transformer", 1, **class_caps(weights, self))
        log10_slope = float(bounds.log10[0])
        if max(bounds.log10_value, log10_slope) > LARGEST_LOG10:
            return None
        scale = math.sqrt(self.outputs)  # from one output to their Euclidean norm
        return Limits(scale * 10**bounds.log10_value, scale * 10**log10_slope, whole_class=True)


def is_smooth(task: Task[ModelFamily]) -> TypeGuard[Task[Transformer]]:
    """Whether g has every derivative, with known bounds: the setting of "Reality Only Happens Once"."""
    return (
        isinstance(task.architecture, Transformer)
        and isinstance(task.target, SmoothTarget)
        and isinstance(task.loss, SmoothLoss)
    )
