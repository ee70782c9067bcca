"""Open a finished run."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from markovgen.common.digests import file_stamp
from markovgen.common.folder import PATHS, WEIGHTS
from markovgen.common.frames import data_frame
from markovgen.common.seeds import Purpose
from markovgen.common.strict_json import Json
from markovgen.composition.targets import DRAWN
from markovgen.learning.family import ModelFamily
from markovgen.learning.losses import ALL_LOSSES, SmoothLoss
from markovgen.learning.own_files import load_model
from markovgen.learning.shape import Stack
from markovgen.learning.targets import TARGETS
from markovgen.learning.task import Task
from markovgen.pages.views import View, Viewable
from markovgen.runs.certified_model import certified_model
from markovgen.runs.columns import bound_columns, version_columns
from markovgen.runs.document import RunDocument
from markovgen.runs.files import DamagedRun, check_checksum, read_path, read_result, read_weights
from markovgen.runs.models import read_architecture
from markovgen.runs.targets import choose_target
from markovgen.runs.view import run_view
from simulators.arrays import Floats
from simulators.errors import InputError, check_int
from simulators.streams import generator
from simulators.user_files import names_a_file

if TYPE_CHECKING:
    import pandas as pd
    import torch

# How far another machine's rounding may move a risk, in proportion. Kernel ridge and drawn targets magnify it.
TOLERANCE = 1e-8
MAGNIFIED_TOLERANCE = 1e-4
OUTPUT_ROUNDING = 1e-11  # how far it may move an output, which is what counts where the fit is nearly perfect


class SavedRun(Viewable):
    """`result` is the document in result.json. Paths and weights are read when asked for, and checked then."""

    def __init__(self, folder: Path) -> None:
        self.result, self._document = read_result(folder)
        self.folder = folder.resolve()
        self._compared: dict[tuple[int, int], object] = {}  # the files' stamps when each network's risk was right

    def _view(self) -> View:
        return run_view(self._document, self.folder)

    @property
    def rows(self) -> list[Json]:
        return self.result["rows"]

    @property
    def checks(self) -> list[Json]:
        return self.result["checks"]

    def table(self) -> "pd.DataFrame":
        """The rows, with the same further columns as a sweep's table, apart from its cell and threads."""
        document = self._document
        lead = {"process": document.settings.process, "seed": document.settings.seed}
        tail = {"kappa": document.process.kappa, "device": document.device, **version_columns(document)}
        rows = (lead | row | bounds | tail for row, bounds in zip(self.rows, bound_columns(document), strict=True))
        return data_frame(rows, first="process")

    def path(self, n: int, replica: int) -> Floats:
        """The training path X_1..X_n, as (n, dim)."""
        replica = self._check(n, replica)
        path = read_path(self.folder, self._document, replica)[: int(n)].copy()
        self._compare_risk(int(n), replica)
        return path

    def model(self, n: int, replica: int, *, like: Any = None, certified: bool = False) -> "torch.nn.Module":
        """The network trained on that path, in float64: (batch, window, dim) to (batch, outputs).

        For a torch module of your own only the weights are stored, so pass it again as `like`, or name it as
        FILE.py:NAME. With `certified`, it is clipped or mixed as it was for its row's `held_out_bound`.
        """
        replica = self._check(n, replica)
        architecture = read_architecture(self._document.architecture)
        weights = read_weights(self.folder, self._document, int(n), replica)
        self._compare_risk(int(n), replica)
        like = load_model(like) if names_a_file(like) else like
        training_rng = generator(self._document.settings.seed, Purpose.WEIGHTS, replica)
        module: Any = architecture.stored_module(weights, like, training_rng)
        if architecture.stored_whole:
            module.origin = str(self.folder), int(n), replica  # `certify` finds the task and the path by it
        if certified:
            return certified_model(self._document, module, self.path(n, replica), int(n), replica)
        return module

    def _compare_risk(self, n: int, replica: int) -> None:
        """In place of the checksums that an older run lacks. With one of the two files gone, the other still opens."""
        files = self.folder / PATHS, self.folder / WEIGHTS
        if self._document.checksums is not None or not all(file.is_file() for file in files):
            return
        stamps = [file_stamp(file) for file in files]
        if None in stamps or self._compared.get((n, replica)) != stamps:
            _check_network(self.folder, self._document, stored_task(self._document), n, replica)
            self._compared[n, replica] = stamps

    def _check(self, n: int, replica: int) -> int:
        settings = self._document.settings
        if n not in settings.n:
            raise InputError(f"this run has no n = {n!r}; choose from: {', '.join(map(str, settings.n))}")
        return check_int("replica", replica, 0, settings.replicas - 1)


def document_of(run: SavedRun) -> RunDocument:
    """The typed record, which is no part of the public interface."""
    return run._document


def check_arrays(folder: Path, document: RunDocument) -> None:
    """Raise DamagedRun unless all of a run's paths and weights are as it stored them, as far as that can be told."""
    if document.checksums is not None:
        for name in (PATHS, WEIGHTS):
            check_checksum(folder / name, document)
        return
    task = stored_task(document)
    for n in document.settings.n:
        for replica in range(document.settings.replicas):
            _check_network(folder, document, task, n, replica)


def _check_network(folder: Path, document: RunDocument, task: Task[ModelFamily] | None, n: int, replica: int) -> None:
    """Check the shapes, and the training risk too if there is a `task` and the network did not diverge."""
    path = read_path(folder, document, replica)[:n]
    weights = read_weights(folder, document, n, replica)
    risks = (row.empirical_risk for row in document.rows if (row.n, row.replica) == (n, replica))
    stored = next(risks, None)
    if task is None or stored is None:
        return
    recomputed = _training_risk(task, weights, path)
    magnified = document.settings.target in DRAWN or document.settings.model == "kernel"
    slope = 2 * math.sqrt(stored) + OUTPUT_ROUNDING if isinstance(task.loss, SmoothLoss) else 1.0
    tolerance = MAGNIFIED_TOLERANCE if magnified else TOLERANCE
    allowed = stored * tolerance + slope * OUTPUT_ROUNDING
    if recomputed is not None and not abs(recomputed - stored) <= allowed:
        raise DamagedRun(
            f"{folder / PATHS} or {WEIGHTS} is damaged (replica {replica} at n = {n} has a training risk of "
            f"{recomputed:.9g}, and the run stored {stored:.9g})"
        )


def _training_risk(task: Task[ModelFamily], weights: Stack, path: Floats) -> float | None:
    """None if today's rules refuse the task's labels."""
    from markovgen.learning.network_loss import TrainedModel

    if not np.isfinite(path).all():
        return math.nan
    with np.errstate(all="ignore"):
        try:
            inputs, labels = task.examples(path)
        except InputError:
            return None
        return float(task.loss.of(TrainedModel(task.architecture, weights)(inputs), labels, np).mean())


def stored_task(document: RunDocument) -> Task[ModelFamily] | None:
    """None if the run needs what it does not hold: the data's own labels, or a user's model or target."""
    settings = document.settings
    architecture = read_architecture(document.architecture)
    named = settings.target in (*TARGETS, *DRAWN) and settings.loss in ALL_LOSSES
    if "target" in document.unused_settings or not (named and architecture.stored_whole):
        return None
    target = choose_target(settings, architecture.dim).target
    return Task(architecture=architecture, loss=ALL_LOSSES[settings.loss], forecast=settings.forecast, target=target)
