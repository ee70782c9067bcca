"""Certify one stored network afresh: to a higher order, with more effort, or after its weights were changed."""

import math
import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, cast

import numpy as np

import simulators
from markovgen.certificates import MAX_EFFORT, MAX_ORDER
from markovgen.common.strict_json import plain
from markovgen.common.windows import windows
from markovgen.learning.losses import LOSSES
from markovgen.learning.targets import TARGETS
from markovgen.pages.numbers import confidence, number, rounded
from markovgen.pages.parts import Value
from markovgen.pages.views import View, Viewable, view
from markovgen.runs.document import RunDocument
from markovgen.runs.records import DataRecord
from markovgen.runs.saved import SavedRun, document_of, stored_task
from markovgen.transformer.family import is_smooth
from simulators.arrays import Floats
from simulators.errors import InputError, check_float, check_int, check_time

if TYPE_CHECKING:
    import torch

    from markovgen.certificates.enclosure import Bracket

PATH_TOLERANCE = 1e-7  # another processor rounds the same draws in another way
NOT_CLOSED = "The brackets are sound, but did not close."


@dataclass(frozen=True, repr=False)
class Certificate(Viewable):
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
    path_length: int | None = None  # where this loss's bound falls to `epsilon`, if it does

    @property
    def lower(self) -> float:
        """Of the norm of the order asked for."""
        return self.norms[-1].lower

    @property
    def upper(self) -> float:
        return self.norms[-1].upper

    def _view(self) -> View:
        rows: list[list[Value]] = [[order, *bracket_ends(norm)] for order, norm in enumerate(self.norms, 1)]
        note = "‖g‖_s is the largest partial derivative of the network's loss, of order 1 to s. The ends are certified."
        if not self.converged:
            note += f" {NOT_CLOSED}"
        columns = ("s", "‖g‖_s at least", "at most")
        return view("Certificate of one network", *risk_sentences(self), columns=columns, rows=rows, note=note)


def risk_sentences(certificate: Certificate) -> Iterator[str]:
    risk = number(certificate.empirical_risk)
    yield f"Replica {certificate.replica} at N = {certificate.n} has a training risk of {risk}."
    if certificate.bound is None:
        yield "The run's process is your own. For a bound on the risk, pass it to markovgen.certify in Python."
    else:
        vacuous = ", vacuous" if certificate.vacuous else ""
        yield (
            f"With probability {confidence(certificate.delta)}, its {certificate.future} risk at t = {certificate.t:g} "
            f"is within {rounded(certificate.bound, 3, up=True):g} of that "
            f"({certificate.kind}, by the {certificate.route} route{vacuous})."
        )
    if certificate.epsilon is not None:
        length = certificate.path_length
        answer = f"takes N ≥ {length:,}" if length else "needs a higher --effort, if any will do"
        yield f"For this loss, a bound of {certificate.epsilon:g} on the gap {answer}."


def bracket_ends(norm: "Bracket") -> tuple[str, str]:
    """Rounded outwards."""
    return f"{rounded(norm.lower, 4, up=False):g}", f"{rounded(norm.upper, 4, up=True):g}"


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
    origin = getattr(source, "origin", None)
    if origin:
        folder, n, replica = origin
        run = _open(folder)
    else:
        run = _open(source)
    document = document_of(run)
    settings = document.settings
    if not document.process.bounded:
        raise InputError(
            f"the states of {document.process.name} are unbounded, and a loss can be enclosed only on the cube; "
            "this run's rows hold the held-out bounds that it has"
        )
    task = stored_task(document)
    if task is None or not is_smooth(task):
        raise InputError(
            f"only a transformer with a smooth target ({', '.join(TARGETS)}) and loss ({', '.join(LOSSES)}) can be "
            "certified; this run's rows hold the bounds that it has"
        )
    n = settings.n[-1] if n is None else n
    replica = 0 if replica is None else replica
    path = run.path(n, replica)
    s = check_int("s", settings.s[0] if s is None else s, 1, MAX_ORDER)
    t = check_time("t", settings.t[0] if t is None else t)
    if t < n:
        raise InputError(f"t = {t} is before the end of the path; it must be at least {n}")
    delta = check_float("delta", settings.delta if delta is None else delta, 0, 1, open_low=True, open_high=True)
    effort = check_float("effort", effort, 0, MAX_EFFORT, open_low=True)
    for name, value in (("epsilon", epsilon), ("seconds", seconds)):
        if value is not None:
            check_float(name, value, 0, math.inf, open_low=True)
    if process is None:
        process = _catalogue_process(document.process)
    else:
        _check_process(process, document, path, replica)
    if process is None and epsilon is not None:
        raise InputError(
            "a path length needs the process's constants; in Python, pass your own process to markovgen.certify"
        )

    from markovgen.certificates.network import bound_gap, study_loss
    from markovgen.certificates.spectral.event import path_event, path_length
    from markovgen.learning.network_loss import NetworkLoss

    module = cast("torch.nn.Module", source) if origin else run.model(n, replica)
    weights = {name: weight.cpu().double().numpy() for name, weight in module.state_dict().items()}
    facts = study_loss(task, weights, s, effort, process=process, seconds=seconds)
    enclosure = facts.enclosure
    if enclosure is None:
        raise InputError("this network's target or loss cannot be enclosed; its row holds the bound that it has")
    risk = float(NetworkLoss(task, weights)(windows(path, task.span)).mean())
    if not np.isfinite(risk):
        raise InputError("this network's loss overflows on its path; certify one that did not diverge")
    future = settings.future[0]
    certificate = Certificate(int(n), int(replica), t, future, delta, enclosure.norms, enclosure.converged, risk)
    if process is None:
        return certificate
    kappa = settings.assume_kappa
    bound = bound_gap(facts, path_event(process, n, t, s, delta, window=task.span, future=future, assume_kappa=kappa))
    needed = None
    if epsilon is not None:
        needed = path_length(
            process, enclosure, epsilon, s, delta, window=task.span, assume_kappa=kappa, at_atoms=facts.at_atoms
        )
    return replace(
        certificate,
        bound=bound.value,
        risk_bound=risk + bound.value,
        kind=bound.kind,
        route=bound.route,
        vacuous=bound.vacuous,
        epsilon=epsilon,
        path_length=needed,
    )


def _open(source: object) -> SavedRun:
    if isinstance(source, SavedRun):
        return source
    if isinstance(source, str | os.PathLike):
        return SavedRun(Path(source).expanduser())
    raise InputError(f"give a run, its folder, or a transformer from run.model; got a {type(source).__name__}")


def _check_process(process: object, document: RunDocument, path: Floats, replica: int) -> None:
    """Another process's constants would give a false certificate. Its parameters and its draws give it away."""
    name = document.process.name
    remedy = "pass the process that made this run"
    if not isinstance(process, simulators.Process) or process.dim != path.shape[1]:
        raise InputError(f"process must be a process of dimension {path.shape[1]}; {remedy}")
    known = _catalogue_process(document.process)
    if known and (type(process) is not type(known) or plain(process.parameters) != plain(known.parameters)):
        raise InputError(f"this run was made by {name} with other parameters; {remedy}, or leave it out")
    again = process.simulate(len(path), seed=document.settings.seed, first_path=replica)[0]
    if not np.allclose(again, path, rtol=0, atol=PATH_TOLERANCE):
        raise InputError(f"from the run's seed this process does not give the stored path of {name}; {remedy}")


def _catalogue_process(stored: DataRecord) -> simulators.Process | None:
    """A user's file is not run just because a stored result names it."""
    if stored.own or stored.kappa_estimate or stored.kappa is None or stored.name not in simulators.PROCESSES:
        return None
    made = simulators.process(stored.name, dim=stored.dim, **stored.parameters)
    # Runs stored without `own` show a user's subclass, which inherits the name, only by its constants.
    return made if math.isclose(made.kappa, stored.kappa, rel_tol=1e-6) else None
