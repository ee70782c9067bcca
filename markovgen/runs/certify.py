"""Certify one stored network afresh: to a higher order, with more effort, or after its weights were changed."""

import math
import os
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

import simulators
from markovgen.common.strict_json import plain
from markovgen.common.windows import windows
from markovgen.learning.losses import LOSSES
from markovgen.learning.targets import TARGETS
from markovgen.learning.task import Task
from markovgen.runs.models import shape_from
from markovgen.runs.saved import SavedRun, load_run
from markovgen.runs.validation import MAX_EFFORT, MAX_S
from markovgen.transformer.architecture import Architecture
from simulators.arrays import Floats
from simulators.errors import InputError, check_float, check_int, check_time

if TYPE_CHECKING:
    import torch

    from markovgen.certificates.enclosure import Bracket

PATH_TOLERANCE = 1e-7  # another processor rounds the same draws in another way


@dataclass(frozen=True)
class Certificate:
    """With probability at least 1 − `delta`, the future risk is within `bound` of `empirical_risk`.

    The norms need no process. The fields from `bound` on do, and are None if the run's own cannot be made again.
    """

    n: int
    replica: int
    t: float
    future: str
    delta: float
    norms: tuple["Bracket", ...]  # certified ends of ‖g‖_s, for s = 1, 2, …
    converged: bool  # otherwise the brackets are sound, but wide
    empirical_risk: float
    bound: float | None = None
    risk_bound: float | None = None
    kind: str | None = None  # "certified" only if the process's constants are proved
    route: str | None = None
    vacuous: bool | None = None
    epsilon: float | None = None
    path_length: int | None = None  # the least N at which this loss's bound is at most `epsilon`, if there is one

    @property
    def lower(self) -> float:
        """Of the norm of the order asked for."""
        return self.norms[-1].lower

    @property
    def upper(self) -> float:
        return self.norms[-1].upper


def certify(
    source: "str | os.PathLike[str] | SavedRun | torch.nn.Module",
    n: int | None = None,
    replica: int | None = None,
    *,
    s: int | None = None,
    t: float | None = None,
    delta: float | None = None,
    epsilon: float | None = None,
    effort: float = 4.0,
    seconds: float | None = None,
    process: simulators.Process | None = None,
) -> Certificate:
    """`source` is a run, its folder, or a module from `run.model`, whose weights may have been changed since.

    By default it takes the longest path, replica 0, and the run's own δ and first s, t and kind of future.
    """
    model = None
    if isinstance(source, SavedRun):
        run = source
    elif isinstance(source, str | os.PathLike):
        run = load_run(source)
    elif origin := getattr(source, "origin", None):
        folder, n, replica = origin
        model, run = source, load_run(folder)
    else:
        raise InputError(f"give a run, its folder, or a transformer from run.model; got a {type(source).__name__}")
    settings, task = run.result["settings"], _task(run.result)
    n, replica = settings["n"][-1] if n is None else n, 0 if replica is None else replica
    path, future = run.path(n, replica), settings["future"][0]
    s = check_int("s", settings["s"][0] if s is None else s, 1, MAX_S)
    t = check_time("t", float(settings["t"][0]) if t is None else t)
    if t < n:
        raise InputError(f"t = {t} is before the end of the path; it must be at least {n}")
    delta = check_float("delta", settings["delta"] if delta is None else delta, 0, 1, open_low=True, open_high=True)
    effort = check_float("effort", effort, 0, MAX_EFFORT, open_low=True)
    for name, value in (("epsilon", epsilon), ("seconds", seconds)):
        if value is not None:
            check_float(name, value, 0, math.inf, open_low=True)
    chain = _process(run.result) if process is None else process
    if process is not None:
        _check_process(process, run.result, path, replica)
    if chain is None and epsilon is not None:
        raise InputError("a path length needs the process's constants; pass your own process again")

    from markovgen.certificates.enclosure import enclose
    from markovgen.certificates.spectral.event import path_event, path_length
    from markovgen.learning.network_loss import NetworkLoss

    state = (run.model(n, replica) if model is None else model).state_dict()
    weights = {name: weight.cpu().double().numpy() for name, weight in state.items()}
    enclosure = enclose(task, weights, s, effort=effort, seconds=seconds)
    loss = NetworkLoss(task, weights)
    risk = float(loss(windows(path, task.span)).mean())
    if not np.isfinite(risk):
        raise InputError("this network's loss overflows on its path; certify one that did not diverge")
    known = int(n), int(replica), t, future, delta, enclosure.norms, enclosure.converged, risk
    if chain is None:
        return Certificate(*known)
    claims: dict[str, Any] = {"window": task.span, "assume_kappa": settings["assume_kappa"]}
    found = path_event(chain, n, t, s, delta, future=future, **claims).certify(enclosure)
    atoms = chain.law(math.inf, task.span).atoms()  # a finite chain never meets the loss between its states
    return Certificate(
        *known,
        bound=found.value,
        risk_bound=risk + found.value,
        kind="certified" if found.kind == "proved" else found.kind,
        route=found.route,
        vacuous=found.value >= (float(np.ptp(loss(atoms.points))) if atoms else enclosure.attained_range),
        epsilon=epsilon,
        path_length=None if epsilon is None else path_length(chain, enclosure, epsilon, s, delta, **claims),
    )


def _task(document: dict[str, Any]) -> Task:
    settings, shape = document["settings"], shape_from(document["architecture"])
    smooth = settings["target"] in TARGETS and settings["loss"] in LOSSES and not settings.get("table")
    if not (isinstance(shape, Architecture) and smooth):
        raise InputError(
            f"only a transformer with a smooth target ({', '.join(TARGETS)}) and loss ({', '.join(LOSSES)}) can be "
            "certified; this run's rows hold the bounds that it has"
        )
    return Task(shape, TARGETS[settings["target"]], LOSSES[settings["loss"]], settings["task"] == "forecast")


def _check_process(process: object, document: dict[str, Any], path: Floats, replica: int) -> None:
    """Another process's constants would give a false certificate. Its parameters and its draws give it away."""
    stored, remedy = document["process"], "pass the process that made this run"
    if not isinstance(process, simulators.Process) or process.dim != path.shape[1]:
        raise InputError(f"process must be a process of dimension {path.shape[1]}; {remedy}")
    known = _process(document)
    if known and (type(process) is not type(known) or plain(process.parameters) != plain(known.parameters)):
        raise InputError(f"this run was made by {stored['name']} with other parameters; {remedy}, or leave it out")
    again = process.simulate(len(path), seed=document["settings"]["seed"], first_path=replica)[0]
    if not np.allclose(again, path, rtol=0, atol=PATH_TOLERANCE):
        raise InputError(
            f"from the run's seed this process does not give the stored path of {stored['name']}; {remedy}"
        )


def _process(document: dict[str, Any]) -> simulators.Process | None:
    """From the catalogue. A user's file is not run just because a stored result names it."""
    stored = document["process"]
    if stored.get("own") or stored.get("kappa_estimate") or stored["name"] not in simulators.PROCESSES:
        return None
    made = simulators.process(stored["name"], dim=stored["dim"], **stored["parameters"])
    # Runs stored without `own` show a user's subclass, which inherits the name, only by its constants.
    return made if math.isclose(made.kappa, stored["kappa"], rel_tol=1e-6) else None
