"""Refuse a bad spec before any work starts, and put its values in normal form. docs/run.md lists the limits."""

import math
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from markovgen.learning.losses import ALL_LOSSES
from markovgen.learning.schedules import REGULARISERS, SCHEDULES
from markovgen.learning.task import Task
from markovgen.runs.checks import CHECKS
from markovgen.runs.data.labelled_table import HOLDOUTS
from markovgen.runs.models import Accordion, Kernel
from markovgen.transformer.architecture import ACTIVATIONS, Shape
from simulators.base import FUTURES, MAX_DIM, MAX_INPUTS, MAX_WINDOW
from simulators.errors import InputError, check_choice, check_float, check_int, check_time
from simulators.streams import MAX_SEED

if TYPE_CHECKING:
    from markovgen.runs.spec import RunSpec

TASKS = ("fit", "forecast")
MAX_N = 10**7
MAX_REPLICAS = 10**4
MAX_S = 4
MAX_PARTIALS = 500
MAX_EFFORT = 10**4
MAX_DEPTH = 64
MAX_WIDTH, MAX_HIDDEN = 4096, 2**16
MAX_KERNEL_N = 25_000  # 5 GB for the matrix. kernel_ridge.check_kernel_size may refuse less, by the machine's memory
MAX_STORED = 10**8  # numbers in the paths, and in the weights
MAX_ROWS = 10**6


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def check_spec(spec: "RunSpec") -> None:
    _check_values(spec)
    _check_data(spec)
    task = spec.make_task()
    _check_task(spec, task)
    _check_sizes(spec, task.architecture)


def check_machine(device: object, jobs: object) -> None:
    """The two choices that a run and a sweep take beside their settings."""
    check_choice("--device", device, ("auto", "cpu", "cuda"))
    if jobs is not None:
        check_int("--jobs", jobs, 1, 1024)


def _set(spec: "RunSpec", name: str, value: Any) -> None:
    object.__setattr__(spec, name, value)


def _check_values(spec: "RunSpec") -> None:
    def one(name: str, check: Callable[..., Any], *rule: Any, **ends: bool) -> None:
        _set(spec, name, check(flag(name), getattr(spec, name), *rule, **ends))

    def many(name: str, check: Callable[..., Any], *rule: Any, as_set: bool = True) -> None:
        given = getattr(spec, name)
        values = [check(flag(name), v, *rule) for v in (given if isinstance(given, list | tuple) else [given])]
        if not values:
            raise InputError(f"{flag(name)} needs at least one value")
        _set(spec, name, tuple(sorted(set(values)) if as_set else values))

    if spec.dim is not None:
        one("dim", check_int, 1, MAX_DIM)
    one("task", check_choice, TASKS)
    one("window", check_int, 1, MAX_WINDOW - (spec.task == "forecast"))
    for name, owner in (("param", "process"), ("target_param", "target")):
        if not isinstance(getattr(spec, name), Mapping):
            raise InputError(f"{name} must be a table of the {owner}'s parameters; got {getattr(spec, name)!r}")
    if "dim" in spec.param:
        raise InputError("the dimension is not a --param; set it with --dim")
    many("n", check_int, spec.span, MAX_N)
    many("t", lambda flag, t: check_time(flag, math.inf if t == "inf" else t))
    many("s", check_int, 1, MAX_S)
    many("future", check_choice, FUTURES)
    _set(spec, "future", tuple(name for name in FUTURES if name in spec.future))
    if spec.t[0] < spec.n[-1]:
        raise InputError(f"--t {spec.t[0]} is before the end of a path of --n {spec.n[-1]}; every t must be ≥ N")
    many("checks", check_choice, (*CHECKS, "none"))
    _set(spec, "checks", tuple(name for name in CHECKS if name in spec.checks) or ("none",))
    for name in ("distances", "compile"):
        if not isinstance(getattr(spec, name), bool):
            raise InputError(f"{name} must be true or false; got {getattr(spec, name)!r}")
    if "duality" in spec.checks and not spec.distances:
        raise InputError("the check `duality` needs each path's distance; add --distances, or leave it out of --checks")
    one("delta", check_float, 0, 1, open_low=True, open_high=True)
    if spec.assume_kappa is not None:
        one("assume_kappa", check_float, 0, 1, open_high=True)
    one("replicas", check_int, 1, MAX_REPLICAS)
    one("seed", check_int, 0, MAX_SEED)
    one("holdout", check_choice, HOLDOUTS)
    one("loss", check_choice, ALL_LOSSES)
    one("activation", check_choice, ACTIVATIONS)
    one("depth", check_int, 1, MAX_DEPTH)
    for name in ("heads", "width", "hidden", "key_width", "value_width"):
        many(name, check_int, 1, MAX_HIDDEN if name == "hidden" else MAX_WIDTH, as_set=False)
        if len(getattr(spec, name)) not in (1, spec.depth):
            raise InputError(f"{flag(name)} takes one value, or one for each of --depth {spec.depth} blocks")
    one("norm_weight", check_float, 0, 1)
    one("steps", check_int, 1, 10**7)
    one("batch", check_int, 1, 2**16)
    one("learning_rate", check_float, 0, 10**9, open_low=True)
    one("schedule", check_choice, SCHEDULES)
    one("regulariser", check_choice, REGULARISERS)
    one("penalty", check_float, 0, 10**6)
    one("penalty_exponent", check_float, 0, 2)
    one("risk_samples", check_int, 100, 10**7)
    one("effort", check_float, 0, MAX_EFFORT)
    one("adversaries", check_int, 0, MAX_REPLICAS)


def _check_data(spec: "RunSpec") -> None:
    if table := spec.labelled:
        if spec.span > 1:
            raise InputError("a table's rows are not a path; leave out --window and --task")
        if spec.n[-1] > table.pool:
            raise InputError(f"{table.name} has {table.pool} rows to train on, with a quarter held out; lower --n")
        return
    if spec.label is not None:
        raise InputError("--label names a column of a table; give --table too")
    _set(spec, "param", spec.chain.parameters)
    _set(spec, "dim", spec.chain.dim)
    if "conditional" in spec.future and not spec.chain.markov:
        raise InputError(f"the last state of {spec.chain.name} does not give its future; use --future marginal")
    if spec.inputs <= MAX_INPUTS:
        _set(spec, "target_param", spec.make_target()[2])


def _check_task(spec: "RunSpec", task: Task) -> None:
    if spec.s != (1,) and not task.smooth:
        raise InputError("--s above 1 needs a transformer, a smooth target and a smooth loss; use --s 1")
    if task.loss.classifies and task.architecture.outputs < 2:
        raise InputError(f"--loss {spec.loss} takes the target's largest output as the class; it needs two or more")
    if spec.regulariser != "weight-decay" and not isinstance(task.architecture, Accordion):
        raise InputError(f"--regulariser {spec.regulariser} needs blocks; use --model accordion, residual or shallow")
    if isinstance(task.architecture, Kernel) and not 10 <= spec.n[0] - spec.span + 1 <= spec.n[-1] <= MAX_KERNEL_N:
        raise InputError(
            f"kernel ridge takes 10 to {MAX_KERNEL_N:,} points, as its matrix must fit in memory (at --n {spec.n[-1]} "
            f"it is {8e-9 * spec.n[-1] ** 2:.3g} GB); change --n"
        )


def _check_sizes(spec: "RunSpec", shape: Shape) -> None:
    inputs, networks = spec.inputs, spec.replicas * len(spec.n)
    for size, limit, what in (
        (inputs, MAX_INPUTS, "the number of features" if spec.table else "--window × --dim"),
        (spec.replicas * spec.n[-1] * spec.state_dim, MAX_STORED, "--replicas × --n × --dim"),
        (spec.n[-1] * max(inputs, shape.outputs), MAX_STORED, "--n × --window × --dim"),
        (spec.risk_samples * inputs, MAX_STORED, "--risk-samples × --window × --dim"),
        (networks * shape.parameters, MAX_STORED, "the number of weights in all networks"),
        (networks * len(spec.t) * len(spec.s) * len(spec.future), MAX_ROWS, "the number of rows"),
        (math.comb(inputs + spec.s[-1], inputs) - 1, MAX_PARTIALS, "the number of partials up to order --s"),
    ):
        if size > limit:
            raise InputError(f"{what} is {size:,}, over the limit of {limit:,}; ask for a smaller run")
