"""The sizes of a causal decoder."""

from dataclasses import dataclass

from markovgen.learning.shape import Shape


@dataclass(frozen=True)
class DecoderShape(Shape):
    """Token t starts as embedding·x_t + positions[t]. With LN the usual layer norm, each block then does

        u += mix·attention(query·v, key·v, value·v),           v = LN(u; norm1_scale, norm1_shift)
        u += output·gelu(hidden·v + hidden_bias) + output_bias,   v = LN(u; norm2_scale, norm2_shift),

    where a token attends to itself and to earlier ones. The last token gives readout·LN(u) + readout_bias.
    """

    state_size: int
    width: int
    heads: tuple[int, ...]  # in each block
    hidden: tuple[int, ...]

    @property
    def dim(self) -> int:
        return self.state_size

    @property
    def depth(self) -> int:
        return len(self.heads)

    def shapes(self) -> dict[str, tuple[int, ...]]:
        shapes: dict[str, tuple[int, ...]] = {
            "embedding": (self.width, self.dim),
            "positions": (self.window, self.width),
        }
        for index, hidden in enumerate(self.hidden):
            for name, shape in self._block_shapes(hidden).items():
                shapes[f"block{index}_{name}"] = shape
        shapes["final_scale"] = (self.width,)
        shapes["final_shift"] = (self.width,)
        shapes["readout"] = (self.outputs, self.width)
        shapes["readout_bias"] = (self.outputs,)
        return shapes

    def _block_shapes(self, hidden: int) -> dict[str, tuple[int, ...]]:
        width = self.width
        return {
            "norm1_scale": (width,),
            "norm1_shift": (width,),
            "query": (width, width),
            "key": (width, width),
            "value": (width, width),
            "mix": (width, width),
            "norm2_scale": (width,),
            "norm2_shift": (width,),
            "hidden": (hidden, width),
            "hidden_bias": (hidden,),
            "output": (width, hidden),
            "output_bias": (width,),
        }
