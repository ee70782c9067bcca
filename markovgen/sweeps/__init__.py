"""Many runs from one study, stored cell by cell. docs/sweeps.md is the manual."""

import os
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from markovgen.sweeps.saved import SavedSweep


def run_sweep(
    study: str | os.PathLike[str] | Mapping[str, Any],
    *,
    out: str | os.PathLike[str] | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    device: str = "auto",
    keep_weights: bool = False,
) -> "SavedSweep":
    """What `markovgen sweep` does, for a TOML file or a dict of its tables. A failed cell gives a warning."""
    from markovgen.sweeps.runner import Options, default_folder, execute
    from markovgen.sweeps.study import read_study

    options, parsed = Options(jobs, scheduler, device, keep_weights, here=jobs == 1), read_study(study)
    folder = default_folder(parsed) if out is None else Path(out).expanduser()
    execute(parsed, folder, options)
    return load_sweep(folder)


def load_sweep(folder: str | os.PathLike[str]) -> "SavedSweep":
    """Open the folder that `markovgen sweep` wrote, or is writing. It warns if any cell has no rows."""
    from markovgen.sweeps.saved import SavedSweep, gaps, mixtures

    sweep = SavedSweep(Path(folder).expanduser())
    for message in filter(None, (gaps(sweep.cells), mixtures(sweep.cells))):
        warnings.warn(message, stacklevel=2)
    return sweep
