"""The decoder as a model family."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Self

from markovgen.gpt.shape import DecoderShape
from markovgen.learning.family import Cost, ModelFamily
from markovgen.learning.fused.cost import fused_cost
from markovgen.learning.settings import LearnerSettings, per_block
from simulators.errors import InputError

if TYPE_CHECKING:
    from markovgen.gpt.trainer import DecoderTrainer

NARROWEST = 3  # a layer norm maps one feature to a constant, and two to a sign


@dataclass(frozen=True)
class Gpt(DecoderShape, ModelFamily):
    name = "gpt"
    scopes = frozenset({"adam", "depth", "width", "hidden", "heads"})
    defaults: ClassVar[Mapping[str, Any]] = {"hidden": 64, "replicas": 8}

    @classmethod
    def from_settings(cls, settings: LearnerSettings, dim: int, outputs: int) -> Self:
        width = settings.width[0]
        if set(settings.width) != {width}:
            raise InputError("--model gpt keeps one width through all its blocks; give --width one value")
        if width < NARROWEST:
            raise InputError(f"--model gpt needs a --width of at least {NARROWEST} for its layer norms; got {width}")
        for heads in settings.heads:
            if width % heads:
                raise InputError(
                    f"--model gpt shares its width among its heads, and --heads {heads} does not divide "
                    f"--width {width}; change one of them"
                )
        heads_by_block = per_block(settings.heads, settings.depth)
        hidden_by_block = per_block(settings.hidden, settings.depth)
        return cls(settings.window, outputs, dim, width, heads_by_block, hidden_by_block)

    def trainer(self) -> "DecoderTrainer":
        from markovgen.gpt.trainer import DecoderTrainer

        return DecoderTrainer(self)

    def training_cost(self, settings: LearnerSettings, examples: int, replicas: int) -> Cost:
        by_block = [self.width * (4 * self.width + 2 * hidden + self.window) for hidden in self.hidden]
        by_token = self.width * (self.dim + 2 * self.heads[-1]) + sum(by_block[:-1])
        products = self.window * by_token + by_block[-1]  # the last block carries only the last token
        return fused_cost(settings, self.parameters, products, replicas)
