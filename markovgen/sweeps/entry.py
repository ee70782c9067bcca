"""`run_sweep` and `load_sweep`."""

import os
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from markovgen.sweeps.runner import Execution, default_folder, execute
from markovgen.sweeps.saved import SavedSweep, absence_warning, mixture_warning
from markovgen.sweeps.study import read_study


def run_sweep(
    study: str | os.PathLike[str] | Mapping[str, Any],
    *,
    out: str | os.PathLike[str] | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    device: str = "auto",
    keep_weights: bool = False,
) -> SavedSweep:
    """What `markovgen sweep` does, for a TOML file or a dict of its tables. A failed cell gives a warning."""
    execution = Execution(jobs, scheduler, device, keep_weights, in_this_process=jobs == 1)
    parsed = read_study(study)
    folder = default_folder(parsed) if out is None else Path(out).expanduser()
    execute(parsed, folder, execution)
    return load_sweep(folder)


def load_sweep(folder: str | os.PathLike[str]) -> SavedSweep:
    """Open the folder that `markovgen sweep` wrote, or is writing. It warns if any cell has no rows."""
    sweep = SavedSweep(Path(folder).expanduser())
    for message in (absence_warning(sweep.cells), mixture_warning(sweep.cells)):
        if message:
            warnings.warn(message, stacklevel=2)
    return sweep
