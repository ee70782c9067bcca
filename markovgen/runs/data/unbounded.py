"""The settings of a run whose states may leave the cube. Of all the bounds, only the held-out one is left to it."""

import warnings
from dataclasses import replace

from markovgen.learning.losses import ALL_LOSSES
from markovgen.runs.registries import CHECKS
from markovgen.runs.settings import RunSettings
from markovgen.runs.targets import is_drawn
from simulators import Process
from simulators.errors import InputError

ITS_CHECKS = ("transient", "gap")


def off_the_cube(settings: RunSettings, process: Process) -> RunSettings:
    """Refuse what was asked for and needs the cube, and switch off what is only a default."""
    cause = f"the states of {process.name} are unbounded"
    if is_drawn(settings.target):
        raise InputError(f"--target {settings.target} is drawn on the cube, and {cause}; choose another target")
    if settings.s != (1,):
        raise InputError(f"--s is for the bounds on the cube, and {cause}; leave it out")
    _warn_of_no_bound(settings, process, cause)
    return replace(settings, checks=_checks(settings.checks, process, cause), distances=False)


def _checks(given: tuple[str, ...], process: Process, cause: str) -> tuple[str, ...]:
    if given == tuple(CHECKS):
        return ITS_CHECKS if process.mixing_bound() else ("none",)
    for name in given:
        if name not in (*ITS_CHECKS, "none"):
            raise InputError(f"the check `{name}` needs the cube, and {cause}; choose from: {', '.join(ITS_CHECKS)}")
    return given


def _warn_of_no_bound(settings: RunSettings, process: Process, cause: str) -> None:
    """Before the work, so that the user need not wait for the report to learn of it."""
    remedies = []
    if not process.mixing_bound():
        remedies.append("state its mixing with .assuming(mixing=...)")
    if settings.loss_cap is None and not ALL_LOSSES[settings.loss].classifies:
        remedies.append("name a level to cap the loss at, with --loss-cap")
    if remedies and settings.held_out_ratio:
        warnings.warn(f"{cause}, so the run will give risks and no bound; {' and '.join(remedies)}", stacklevel=1)
