"""The settings that size a model and train it. A run's settings add those of its data and its bounds."""

from dataclasses import dataclass
from typing import Any

from markovgen.common.settings import CHECKED_BY_ITS_USER, SWITCH, choice, flag, real, sequence, setting, whole
from markovgen.learning.losses import ALL_LOSSES
from markovgen.learning.schedules import REGULARISERS, SCHEDULES, Schedule
from simulators.base import MAX_WINDOW
from simulators.errors import InputError

ACTIVATIONS = ("gelu", "softplus", "tanh", "swish", "sigmoid")
MAX_DEPTH = 64
MAX_WIDTH = 4096
MAX_HIDDEN = 2**16
MODEL = "Model"
TRAINING = "Training"
WIDTHS = sequence(whole(1, MAX_WIDTH))
PER_BLOCK = ("heads", "width", "hidden", "key_width", "value_width")


@dataclass(frozen=True, kw_only=True)
class LearnerSettings:
    # A name, FILE.py:NAME, or a user's model.
    model: Any = setting(
        "transformer", CHECKED_BY_ITS_USER, "FILE.py:NAME, or one of: {models}. Each brings its own defaults.", MODEL
    )
    window: int = setting(1, whole(1, MAX_WINDOW), "States that the network sees at once.", MODEL, "path")
    depth: int = setting(2, whole(1, MAX_DEPTH), "Blocks.", MODEL, "depth")
    width: tuple[int, ...] = setting((16,), WIDTHS, "Features out of a block; or one for each block.", MODEL, "width")
    hidden: tuple[int, ...] = setting((32,), sequence(whole(1, MAX_HIDDEN)), "Hidden units, likewise.", MODEL, "hidden")
    heads: tuple[int, ...] = setting((2,), WIDTHS, "Attention heads, likewise.", MODEL, "heads")
    key_width: tuple[int, ...] = setting((8,), WIDTHS, "Size of a query or key, likewise.", MODEL, "transformer")
    value_width: tuple[int, ...] = setting((8,), WIDTHS, "Size of a value, likewise.", MODEL, "transformer")
    activation: str = setting("gelu", choice(ACTIVATIONS), f"One of: {', '.join(ACTIVATIONS)}.", MODEL, "transformer")
    norm_weight: float = setting(1.0, real(0, 1), "The layer norms' w, from 0 to 1.", MODEL, "transformer")

    loss: str = setting("squared", choice(ALL_LOSSES), f"One of: {', '.join(ALL_LOSSES)}.", TRAINING)
    steps: int = setting(1000, whole(1, 10**7), "Adam steps.", TRAINING, "adam")
    batch: int = setting(64, whole(1, 2**16), "Windows in a step.", TRAINING, "adam")
    learning_rate: float = setting(0.01, real(0, 10**9, open_low=True), "The schedule's peak.", TRAINING, "adam")
    schedule: str = setting("one-cycle", choice(SCHEDULES), f"One of: {', '.join(SCHEDULES)}.", TRAINING, "adam")
    regulariser: str = setting(
        "weight-decay", choice(REGULARISERS), f"One of: {', '.join(REGULARISERS)}.", TRAINING, "regulariser"
    )
    penalty: float = setting(0.0, real(0, 10**6), "Its strength at N = 2000.", TRAINING, "adam")
    penalty_exponent: float = setting(0.0, real(0, 2), "The strength falls like N to this power.", TRAINING, "adam")
    compile: bool = setting(
        False, SWITCH, "Warn if the training step cannot be compiled, as it is by default.", TRAINING
    )


def check_block_sizes(settings: LearnerSettings) -> None:
    for name in PER_BLOCK:
        if len(getattr(settings, name)) not in (1, settings.depth):
            raise InputError(f"{flag(name)} takes one value, or one for each of --depth {settings.depth} blocks")


def per_block(sizes: tuple[int, ...], blocks: int) -> tuple[int, ...]:
    """One size for each block, from a setting that may hold one for all."""
    return tuple(sizes[index % len(sizes)] for index in range(blocks))


def make_schedule(settings: LearnerSettings) -> Schedule:
    return Schedule(
        steps=settings.steps,
        batch=settings.batch,
        learning_rate=settings.learning_rate,
        name=settings.schedule,
        regulariser=settings.regulariser,
        penalty=settings.penalty,
        penalty_exponent=settings.penalty_exponent,
        compiled=settings.compile,
    )
