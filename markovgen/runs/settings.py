"""Everything that decides a run's numbers. Each field is a flag of `markovgen run`, and a key of a study."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from markovgen.certificates import MAX_EFFORT, MAX_ORDER
from markovgen.common.settings import (
    CHECKED_BY_ITS_USER,
    SWITCH,
    Rule,
    ascending,
    checked,
    choice,
    optional,
    parameters_of,
    real,
    setting,
    subset,
    whole,
)
from markovgen.composition.targets import DRAWN
from markovgen.learning.settings import TRAINING, LearnerSettings, check_block_sizes
from markovgen.learning.targets import TARGETS
from markovgen.runs.registries import CHECKS
from simulators.base import FUTURES, MAX_DIM, MAX_WINDOW
from simulators.contexts import MAX_ORDER as MAX_CHAIN_ORDER
from simulators.errors import InputError, check_int, check_time
from simulators.streams import MAX_SEED

DATA = "Data"
BOUND = "Bound and checks"
MAX_N = 10**7
MAX_REPLICAS = 10**4


def _check_checks(name: str, given: Any) -> tuple[str, ...]:
    chosen = subset([*CHECKS, "none"]).check(name, given)
    return tuple(each for each in chosen if each != "none") or ("none",)


TIME = Rule(lambda name, t: check_time(name, math.inf if t == "inf" else t), float)


@dataclass(frozen=True, kw_only=True)
class RunSettings(LearnerSettings):
    """The defaults here are those of the main job. A model and a kind of data may bring their own."""

    # A name, FILE.py:NAME, or a process.
    process: Any = setting(
        "sin-bm", CHECKED_BY_ITS_USER, "A name from `markovgen processes`, or FILE.py:NAME.", DATA, "chain"
    )
    param: Mapping[str, Any] = setting(
        {}, parameters_of("process"), "A process parameter, as in sigma=0.5. Repeatable.", DATA, "chain"
    )
    dim: int | None = setting(
        None, optional(whole(1, MAX_DIM)), "The dimension of a state; usually 1 by default.", DATA, "chain"
    )
    n: tuple[int, ...] = setting((256, 1024, 4096, 16384), ascending(whole(1, MAX_N)), "Path lengths.", DATA)
    replicas: int = setting(32, whole(1, MAX_REPLICAS), "Paths, each with its own network.", DATA)
    seed: int = setting(0, whole(0, MAX_SEED), "The root of every random stream.", DATA)
    table: str | None = setting(
        None, CHECKED_BY_ITS_USER, "Classify the rows of this file, or of digits, in place of a process.", DATA, "table"
    )
    label: str | int | None = setting(None, CHECKED_BY_ITS_USER, "The table's column of classes.", DATA, "table")
    holdout: str = setting(
        "random", choice(("random", "last")), "The table's test quarter: random or last.", DATA, "table"
    )
    # A file, or the symbols themselves.
    sequence: Any = setting(
        None, CHECKED_BY_ITS_USER, "Predict the symbols in this file, in place of a process.", DATA, "sequence"
    )
    order: int | None = setting(
        None, optional(whole(0, MAX_CHAIN_ORDER)), "The Markov order that you state for it.", DATA, "sequence"
    )
    alphabet: Any = setting(
        None, CHECKED_BY_ITS_USER, "As in ACGT, sun,rain or 27; by default the symbols that occur.", DATA, "sequence"
    )
    split: str = setting(
        "auto", choice(("auto", "characters", "words")), "Its symbols: characters, words or auto.", DATA, "sequence"
    )
    column: str | int | None = setting(
        None, CHECKED_BY_ITS_USER, "If it is a table, the column of symbols.", DATA, "sequence"
    )

    t: tuple[float, ...] = setting(
        (math.inf,), ascending(TIME), "Future times, none below the largest N.", BOUND, "chain"
    )
    future: tuple[str, ...] = setting(
        ("marginal",), subset(FUTURES), "marginal, conditional (on the path), or both.", BOUND, "chain"
    )
    s: tuple[int, ...] = setting((1,), ascending(whole(1, MAX_ORDER)), "Orders of smoothness, up to 4.", BOUND, "cube")
    delta: float = setting(
        0.05, real(0, 1, open_low=True, open_high=True), "The chance that the bound may fail.", BOUND
    )
    held_out_ratio: float = setting(
        1.0, real(0, 100), "Hold out the next N times this many states, for a certificate; 0 for none.", BOUND, "path"
    )
    loss_cap: float | None = setting(
        None,
        optional(real(0, math.inf, open_low=True, open_high=True)),
        "Certify the loss capped at this, where nothing else bounds it.",
        BOUND,
        "path",
    )
    mixing: str = setting(
        "known", choice(("known", "path")), "For symbols, the mixing bound: known, or from the path.", BOUND, "symbols"
    )
    beta: float = setting(1.0, real(1e-6, 10**6), "For symbols, what the baselines add to a count.", BOUND, "symbols")
    assume_kappa: float | None = setting(
        None, optional(real(0, 1, open_high=True)), "Test this κ in place of the true.", BOUND, "cube"
    )
    checks: tuple[str, ...] = setting(
        tuple(CHECKS), Rule(_check_checks, list), "The checks to run, or none.", BOUND, "chain"
    )
    effort: float = setting(
        1.0,
        real(0, MAX_EFFORT),
        "Work for each certificate from the training risk; 0 for none.",
        BOUND,
        "cube",
        "transformer",
    )
    adversaries: int = setting(
        4,
        whole(0, MAX_REPLICAS),
        "Replicas for which to search the class for its largest gap.",
        BOUND,
        "cube",
        "transformer",
    )
    distances: bool = setting(True, SWITCH, "Measure each path's W1.", BOUND, "cube")
    risk_samples: int = setting(2**15, whole(100, 10**7), "Draws for a Monte Carlo risk.", BOUND, "chain")

    task: str = setting(
        "fit", choice(("fit", "forecast")), "fit f* on the window, or forecast it a step on.", TRAINING, "chain"
    )
    # A name, FILE.py:NAME, or a user's function.
    target: Any = setting(
        "sine", CHECKED_BY_ITS_USER, f"FILE.py:NAME, or one of: {', '.join((*TARGETS, *DRAWN))}.", TRAINING, "chain"
    )
    target_param: Mapping[str, Any] = setting(
        {}, parameters_of("target"), "As in nu=8,1 or dims=3,20. Repeatable.", TRAINING, "chain"
    )

    @property
    def forecast(self) -> bool:
        return self.task == "forecast"

    @property
    def span(self) -> int:
        """The number of states that one loss depends on: a forecast adds the next state to the window."""
        return self.window + self.forecast

    def held_out_states(self, n: int) -> int:
        """After a training path of length n. There are none if they would not fill one window."""
        states = round(self.held_out_ratio * n)
        return states if states >= self.span else 0


def check_settings(given: RunSettings) -> RunSettings:
    """Each setting's own rule, and then the rules between them. The result is in normal form."""
    settings = checked(given)
    check_int("--window", settings.window, 1, MAX_WINDOW - settings.forecast)
    check_int("--n", settings.n[0], settings.span, MAX_N)
    check_block_sizes(settings)
    if "dim" in settings.param:
        raise InputError("the dimension is not a --param; set it with --dim")
    if settings.t[0] < settings.n[-1]:
        raise InputError(
            f"--t {settings.t[0]} is before the end of a path of --n {settings.n[-1]}; every t must be ≥ N"
        )
    if isinstance(settings.target, str) and settings.target == "next" and not settings.forecast:
        raise InputError("--target next is the state after the window; use --task forecast, or leave --task out")
    if "duality" in settings.checks and not settings.distances:
        raise InputError("the check `duality` needs each path's distance; add --distances, or leave it out of --checks")
    return settings


def own_name(thing: Any) -> str:
    return f"your {getattr(thing, '__name__', type(thing).__name__)}"


def storable(settings: RunSettings) -> RunSettings:
    """With a name in place of each of a user's objects."""
    return replace(
        settings,
        process=settings.process if isinstance(settings.process, str) else settings.process.name,
        model=settings.model if isinstance(settings.model, str) else own_name(settings.model),
        target=settings.target if isinstance(settings.target, str) else own_name(settings.target),
    )
