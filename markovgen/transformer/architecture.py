"""The shape of a transformer: Definitions 2 to 4 of "Reality Only Happens Once"."""

from dataclasses import dataclass

from markovgen.learning.shape import Shape


@dataclass(frozen=True)
class Block:
    """One block. With MH the attention and LN the weighted layer norm, it maps each token x to

        x′  = LN(x + MH(x); gamma1, beta1, w1)
        out = LN(skip·x′ + output·σ(hidden·x′ + hidden_bias); gamma2, beta2, w2).

    The paper calls `mix` W, `hidden` A, `hidden_bias` a, `skip` B1 and `output` B2. w1 and w2 are not trained.
    """

    d_in: int
    heads: int
    d_key: int
    d_value: int
    d_hidden: int
    d_out: int
    w1: float
    w2: float

    def shapes(self) -> dict[str, tuple[int, ...]]:
        return {
            "query": (self.heads, self.d_key, self.d_in),
            "key": (self.heads, self.d_key, self.d_in),
            "value": (self.heads, self.d_value, self.d_in),
            "mix": (self.heads, self.d_in, self.d_value),
            "gamma1": (1,),
            "beta1": (self.d_in,),
            "hidden": (self.d_hidden, self.d_in),
            "hidden_bias": (self.d_hidden,),
            "skip": (self.d_out, self.d_in),
            "output": (self.d_out, self.d_hidden),
            "gamma2": (1,),
            "beta2": (self.d_out,),
        }


@dataclass(frozen=True)
class Architecture(Shape):
    """Blocks, then an affine read-out of all tokens, flattened token by token with the oldest first."""

    activation: str
    blocks: tuple[Block, ...]

    @property
    def dim(self) -> int:
        return self.blocks[0].d_in

    def shapes(self) -> dict[str, tuple[int, ...]]:
        shapes = {}
        for index, block in enumerate(self.blocks):
            for name, shape in block.shapes().items():
                shapes[f"block{index}_{name}"] = shape
        shapes["readout"] = (self.outputs, self.window * self.blocks[-1].d_out)
        shapes["readout_bias"] = (self.outputs,)
        return shapes
