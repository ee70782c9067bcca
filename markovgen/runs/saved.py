"""Open a finished run."""

import math
import os
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import numpy as np

from markovgen.common.digests import file_stamp
from markovgen.common.folder import PATHS, WEIGHTS
from markovgen.common.strict_json import Document
from markovgen.learning.losses import ALL_LOSSES, SmoothLoss
from markovgen.learning.targets import TARGETS
from markovgen.learning.task import Task
from markovgen.runs.files import CHECKSUMS, DamagedRun, check_checksum, read_document, read_path, read_weights
from markovgen.runs.models import MODELS, Kernel, OwnModel, shape_from
from markovgen.runs.records import Stack
from markovgen.runs.target_choice import DRAWN, make_target
from simulators.arrays import Floats
from simulators.errors import InputError, check_int

if TYPE_CHECKING:
    import torch

# How far another machine's rounding may move a risk, in proportion. Kernel ridge and drawn targets magnify it.
TOLERANCE, MAGNIFIED_TOLERANCE = 1e-8, 1e-4
OUTPUT_ROUNDING = 1e-11  # and a residual, which is what counts where the fit is nearly perfect


class SavedRun:
    """`result` is the document in result.json. Paths and weights are read when asked for, and checked then."""

    def __init__(self, folder: Path) -> None:
        self.result = read_document(folder)
        self.folder = folder.resolve()
        self._compared: dict[tuple[int, int], object] = {}  # the files' stamps when each network's risk was right

    def __repr__(self) -> str:
        return f"load_run({str(self.folder)!r})"

    @property
    def rows(self) -> list[dict[str, Any]]:
        return self.result["rows"]

    @property
    def checks(self) -> list[dict[str, Any]]:
        return self.result["checks"]

    def path(self, n: int, replica: int) -> Floats:
        """The training path X_1..X_n, as (n, dim)."""
        replica = self._check(n, replica)
        path = read_path(self.folder, self.result, replica)[: int(n)].copy()
        self._compare_risk(int(n), replica)
        return path

    def model(self, n: int, replica: int, *, like: Any = None) -> "torch.nn.Module":
        """The network trained on that path, in float64: (batch, window, dim) to (batch, outputs).

        For a torch module of your own only the weights are stored, so pass it again as `like`.
        """
        from markovgen.learning.families import as_module
        from markovgen.learning.own import restore

        replica, shape = self._check(n, replica), shape_from(self.result["architecture"])
        weights = read_weights(self.folder, self.result, int(n), replica)
        self._compare_risk(int(n), replica)
        if not isinstance(shape, OwnModel):
            module: Any = as_module(shape, weights)
            module.origin = str(self.folder), int(n), replica  # `certify` finds the task and the path by it
            return module
        if not weights:
            raise InputError("a model with fit and predict is not stored; fit it again on run.path(n, replica)")
        if like is None and (settings := self.result["settings"])["model"] in MODELS:
            sizes: Any = SimpleNamespace(**settings, state_dim=shape.dim)  # a spec would make the process again
            like = vars(MODELS[settings["model"]].shape(sizes, shape.outputs))["model"]
        if like is None:
            raise InputError("only the weights of your own module are stored; pass that module as like=")
        return restore(like, weights)

    def _compare_risk(self, n: int, replica: int) -> None:
        """In place of the checksums that an older run lacks. With one of the two files gone, the other still opens."""
        files = self.folder / PATHS, self.folder / WEIGHTS
        if CHECKSUMS in self.result or not all(file.is_file() for file in files):
            return
        stamps = [file_stamp(file) for file in files]
        if None in stamps or self._compared.get((n, replica)) != stamps:
            _check_network(self.folder, self.result, _task_of(self.result), n, replica)
            self._compared[n, replica] = stamps

    def _check(self, n: int, replica: int) -> int:
        settings = self.result["settings"]
        if n not in settings["n"]:
            raise InputError(f"this run has no n = {n!r}; choose from: {', '.join(map(str, settings['n']))}")
        return check_int("replica", replica, 0, settings["replicas"] - 1)


def load_run(folder: str | os.PathLike[str]) -> SavedRun:
    """Open the folder that `markovgen run` wrote."""
    return SavedRun(Path(folder).expanduser())


def check_arrays(folder: Path, document: Document) -> None:
    """Raise DamagedRun unless all of a run's paths and weights are as it stored them, as far as that can be told."""
    if CHECKSUMS in document:
        for name in (PATHS, WEIGHTS):
            check_checksum(folder / name, document)
        return
    task = _task_of(document)
    for n in document["settings"]["n"]:
        for replica in range(document["settings"]["replicas"]):
            _check_network(folder, document, task, n, replica)


def _check_network(folder: Path, document: Document, task: Task | None, n: int, replica: int) -> None:
    """Check the shapes, and the training risk too if there is a `task` and the network did not diverge."""
    path = read_path(folder, document, replica)[:n]
    weights = read_weights(folder, document, n, replica)
    risks = (row["empirical_risk"] for row in document["rows"] if (row["n"], row["replica"]) == (n, replica))
    stored = next(risks, None)
    if task is None or stored is None:
        return
    recomputed = _training_risk(task, weights, path)
    magnified = document["settings"]["target"] in DRAWN or isinstance(task.architecture, Kernel)
    slope = 2 * math.sqrt(stored) + OUTPUT_ROUNDING if isinstance(task.loss, SmoothLoss) else 1.0
    allowed = stored * (MAGNIFIED_TOLERANCE if magnified else TOLERANCE) + slope * OUTPUT_ROUNDING
    if recomputed is not None and not abs(recomputed - stored) <= allowed:
        raise DamagedRun(
            f"{folder / PATHS} or {WEIGHTS} is damaged (replica {replica} at n = {n} has a training risk of "
            f"{recomputed:.9g}, and the run stored {stored:.9g})"
        )


def _training_risk(task: Task, weights: Stack, path: Floats) -> float | None:
    """None if today's rules refuse the task's labels."""
    from markovgen.learning.network_loss import NetworkLoss

    if not np.isfinite(path).all():
        return math.nan
    with np.errstate(all="ignore"):
        try:
            inputs, labels = task.examples(path)
        except InputError:
            return None
        return float(task.loss.of(NetworkLoss(task, weights).outputs(inputs), labels, np).mean())


def _task_of(document: Document) -> Task | None:
    """None if the run needs what it does not hold: a table's labels, or a user's model or target."""
    settings = document["settings"]
    shape = shape_from(document["architecture"])
    known = settings["target"] in (*TARGETS, *DRAWN) and settings["loss"] in ALL_LOSSES
    if settings.get("table") or isinstance(shape, OwnModel) or not known:
        return None
    forecast = settings["task"] == "forecast"
    states = 1 if forecast else shape.window
    parameters = settings.get("target_param", {})
    target, _, _ = make_target(settings["target"], parameters, states, shape.dim, settings["seed"])
    return Task(shape, target, ALL_LOSSES[settings["loss"]], forecast)
