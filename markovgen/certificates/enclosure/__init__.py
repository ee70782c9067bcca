"""Rigorous enclosures of one trained transformer's loss g on the unit cube. docs/theory/enclosure.md has the proof."""

from collections.abc import Mapping
from typing import Any

from numpy.typing import NDArray

from markovgen.certificates.enclosure.results import Bracket, Enclosure, Polynomial
from markovgen.learning.task import Task
from markovgen.transformer.family import Transformer

__all__ = ["Bracket", "Enclosure", "Polynomial", "can_enclose", "enclose"]


def can_enclose(task: Task[Transformer]) -> bool:
    """Whether the model is a transformer, and its target and loss are made of operations that have series here."""
    from markovgen.certificates.enclosure import entry

    return entry.can_enclose(task)


def enclose(
    task: Task[Transformer],
    weights: Mapping[str, NDArray[Any]],
    order: int,
    *,
    effort: float = 1.0,
    seconds: float | None = None,
) -> Enclosure:
    """Brackets on g and on ‖g‖_1 to ‖g‖_order, for one replica's weights taken as exact numbers.

    `effort` scales a count of work, so the result does not depend on the load. `seconds` is a limit by the clock, and
    with it the result may. When either runs out the brackets are wider, and still sound.
    """
    from markovgen.certificates.enclosure import entry

    return entry.enclose(task, weights, order, effort, seconds)
