"""Runs and sweeps as Python gets them: what is stored, and the figures of its report.

They are put together here, above `findings`, since some of those figures come from the analyses.
"""

import os
import warnings
from abc import abstractmethod
from collections.abc import Mapping
from contextlib import nullcontext
from functools import cached_property
from pathlib import Path
from typing import Any

from markovgen.common.progress import no_progress
from markovgen.pages.parts import Panel
from markovgen.pages.plotting import Plottable
from markovgen.runs.job import run_and_save
from markovgen.runs.plan import plan_run
from markovgen.runs.saved import SavedRun
from markovgen.sweeps.runner import Execution, default_folder, execute
from markovgen.sweeps.saved import SavedSweep, absence_warning, mixture_warning
from markovgen.sweeps.study import read_study
from simulators import Process


class _Reported(Plottable):
    """The analyses read every row, so they run once, when the first figure is asked for."""

    @abstractmethod
    def _analyse(self) -> Mapping[str, Panel]: ...

    @cached_property
    def _analysed(self) -> Mapping[str, Panel]:
        return self._analyse()

    def _panels(self) -> Mapping[str, Panel]:
        return self._analysed

    def __getstate__(self) -> dict[str, Any]:
        """Panels hold local functions, which cannot be pickled."""
        return {name: value for name, value in vars(self).items() if name != "_analysed"}


class Run(SavedRun, _Reported):
    def _analyse(self) -> Mapping[str, Panel]:
        from markovgen.findings.figures import run_panels  # it loads pandas and matplotlib

        return run_panels(self.folder, self._document)


class Sweep(SavedSweep, _Reported):
    def _analyse(self) -> Mapping[str, Panel]:
        from markovgen.findings.figures import sweep_panels

        return sweep_panels(self._contents)


def run_job(
    process: str | Process | None = None,
    *,
    out: str | os.PathLike[str] | None = None,
    device: str = "auto",
    jobs: int | None = None,
    **settings: Any,
) -> Run:
    """What `markovgen run` does, with its flags as keywords: `run_job("sin-bm", n=[256, 1024], param={"sigma": 2})`."""
    if process is not None:
        settings["process"] = process
    wanted = None if out is None else Path(out)
    folder, _ = run_and_save(plan_run(**settings), device, jobs, wanted, nullcontext(no_progress))
    return load_run(folder)


def load_run(folder: str | os.PathLike[str]) -> Run:
    """Open the folder that `markovgen run` wrote."""
    return Run(Path(folder).expanduser())


def run_sweep(
    study: str | os.PathLike[str] | Mapping[str, Any],
    *,
    out: str | os.PathLike[str] | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    device: str = "auto",
    keep_weights: bool = False,
) -> Sweep:
    """What `markovgen sweep` does, for a TOML file or a dict of its tables. A failed cell gives a warning."""
    execution = Execution(jobs, scheduler, device, keep_weights, in_this_process=jobs == 1)
    parsed = read_study(study)
    folder = default_folder(parsed) if out is None else Path(out).expanduser()
    execute(parsed, folder, execution)
    return load_sweep(folder)


def load_sweep(folder: str | os.PathLike[str]) -> Sweep:
    """Open the folder that `markovgen sweep` wrote, or is writing. It warns if any cell has no rows."""
    sweep = Sweep(Path(folder).expanduser())
    for message in (absence_warning(sweep.cells), mixture_warning(sweep.cells)):
        if message:
            warnings.warn(message, stacklevel=2)
    return sweep
