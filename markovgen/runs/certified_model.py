"""The model that a stored row's held-out bound is for."""

from typing import TYPE_CHECKING

from markovgen.certificates.held_out.bounded import bound_loss
from markovgen.common.windows import windows
from markovgen.composition.targets import DRAWN
from markovgen.learning.losses import ALL_LOSSES
from markovgen.learning.targets import TARGETS, LabelRange
from markovgen.learning.task import Task
from markovgen.runs.document import RunDocument
from markovgen.runs.models import read_architecture
from markovgen.runs.targets import choose_target
from simulators.arrays import Floats
from simulators.errors import InputError

if TYPE_CHECKING:
    from torch import nn


def certified_model(document: RunDocument, module: "nn.Module", path: Floats, n: int, replica: int) -> "nn.Module":
    """From the trained module and its training path. The change is worked out again, in the way that the run did."""
    from markovgen.runs.evaluation.modules import ModulePredictor

    row = next(row for row in document.rows if (row.n, row.replica) == (n, replica))
    if row.held_out_bound is None:
        cause = row.held_out_reason or ("it diverged" if row.diverged else "the run held nothing out")
        raise InputError(f"this network has no held-out bound, so leave out certified=True ({cause})")
    if row.held_out_change not in ("clipped", "mixed"):
        return module
    settings = document.settings
    architecture = read_architecture(document.architecture)
    inputs = windows(path, settings.span)[:, : settings.window]
    predictor = ModulePredictor(module, inputs, architecture.outputs)
    bounded = bound_loss(ALL_LOSSES[settings.loss], predictor(inputs), _label_range(document), None)
    assert bounded, "the run found a bound"
    return predictor.certified(bounded)


def _label_range(document: RunDocument) -> LabelRange | None:
    settings = document.settings
    loss = ALL_LOSSES[settings.loss]
    if loss.classifies or settings.target not in (*TARGETS, *DRAWN):
        return None
    architecture = read_architecture(document.architecture)
    target = choose_target(settings, architecture.dim).target
    return Task(architecture=architecture, loss=loss, forecast=settings.forecast, target=target).label_range()
