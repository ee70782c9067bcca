"""The transformer, or a user's torch module, as a forecaster in the manner of `forecasters`."""

import copy
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch

from markovgen.audits.forecasters import Predict, centre_and_scale
from markovgen.common.blame import blame
from markovgen.common.settings import checked
from markovgen.learning.device import borrowed_generators, one_thread
from markovgen.learning.losses import ALL_LOSSES
from markovgen.learning.network_loss import TrainedModel
from markovgen.learning.settings import LearnerSettings, make_schedule
from markovgen.learning.task import Objective
from markovgen.learning.training import train_on
from markovgen.runs.models import family_of
from simulators.arrays import Floats
from simulators.errors import ComputationError, InputError

FEWEST_STEPS = 100
MOST_STEPS = 1500
WINDOWS_PER_STEP = 3  # so about 20 passes over the data: many more, and a short series is learnt by heart
MODULE_STEPS = 1000


def default_steps(model: Any, windows: int) -> int:
    if isinstance(model, str):
        return int(np.clip(windows // WINDOWS_PER_STEP, FEWEST_STEPS, MOST_STEPS))
    return MODULE_STEPS


def fit_network(model: Any, x: Floats, y: Floats, steps: int, seed: int, advance: Callable[[int], None]) -> Predict:
    """`model` is "transformer", which gets inputs in [0, 1], or a module, which gets them standardised."""
    _, window, columns = x.shape
    centre, scale = centre_and_scale(y)
    origin = y.min(axis=0) if isinstance(model, str) else centre
    unit = np.maximum(np.ptp(y, axis=0), scale) if isinstance(model, str) else scale
    settings = checked(LearnerSettings(model=model, window=window, steps=steps))
    architecture = family_of(model).from_settings(settings, dim=columns, outputs=columns)
    objective = Objective(architecture=architecture, loss=ALL_LOSSES["squared"])
    with one_thread():
        inputs = ((x - origin) / unit)[None]
        labels = ((y - centre) / scale)[None]
        trained = train_on(objective, make_schedule(settings), inputs, labels, [0], seed, advance=advance)
    if trained.diverged[0]:
        raise ComputationError("training diverged; try another --seed, or --model linear")
    network = TrainedModel(architecture, trained.replica(0))

    def predict(windows: Floats) -> Floats:
        with one_thread():
            return centre + scale * network((windows - origin) / unit)

    return predict


def adapt_module(model: Any, windows: Sequence[int], columns: int, seed: int) -> tuple[torch.nn.Module, int]:
    """The first of `windows` that the module accepts, as (batch, window, columns) or else flattened."""
    if not isinstance(model, torch.nn.Module):  # a class or a function that makes one
        with borrowed_generators(seed), blame("the model failed in its construction"):
            model = model()
    if not isinstance(model, torch.nn.Module):
        raise InputError(f"the model must be a torch module, or have fit and predict; got a {type(model).__name__}")
    problems = []
    with borrowed_generators(), torch.no_grad():
        for window in windows:
            for module in (model, torch.nn.Sequential(torch.nn.Flatten(), model)):
                try:
                    shape = copy.deepcopy(module).float().cpu().eval()(torch.zeros(3, window, columns)).shape
                except Exception as error:
                    problems.append(f"it raised {type(error).__name__}: {' '.join(str(error).split())[:200]}")
                    continue
                if shape[:1] == (3,) and shape.numel() == 3 * columns:
                    return module, window
                problems.append(f"it returned shape {tuple(shape)}")
    raise InputError(
        f"the module must map (batch, window, columns) to (batch, columns), but on (3, {windows[0]}, {columns}) "
        f"{problems[0]}; mend it, or set the window"
    )
