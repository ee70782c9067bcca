"""Sound bounds on every partial derivative of a class of transformers. docs/theory/derivative-proof.md derives them."""

from markovgen.bounds.derivatives.entry import LAYERS, DerivativeBounds, derivative_bounds

__all__ = ["LAYERS", "DerivativeBounds", "derivative_bounds"]
