"""A process named as FILE.py:NAME."""

import runpy
import sys
from pathlib import Path
from typing import Any

from simulators.base import Process
from simulators.custom.brownian import brownian_process
from simulators.custom.function import required_arguments
from simulators.custom.step import step_process
from simulators.errors import InputError, check_choice


def load_process(reference: str, dim: int | None, parameters: dict[str, Any]) -> Process:
    """NAME is a step of (state, noise), a map g of Brownian motion, or a process that the file has made."""
    name, _, attribute = reference.rpartition(":")
    if not name.endswith(".py") or not attribute:
        raise InputError(f"name a process of your own as FILE.py:NAME; got {reference!r}")
    file = Path(name).expanduser()
    if not file.is_file():
        raise InputError(f"there is no file {file}; check the path in --process")
    sys.path.append(str(file.resolve().parent))  # for modules beside it; last, so that it hides none of ours
    try:
        names = runpy.run_path(str(file), run_name=f"markovgen_user_{file.stem}")
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        raise InputError(f"{file} failed to load with {type(error).__name__} ({error}); correct it") from None
    usable = {key: value for key, value in names.items() if callable(value) or isinstance(value, Process)}
    found = usable[check_choice(f"function or process in {file}", attribute, usable)]
    if isinstance(found, Process):
        if parameters or dim not in (None, found.dim):
            raise InputError(f"{attribute} is a finished process of dimension {found.dim}; drop --param and --dim")
        return found
    make: Any = brownian_process if required_arguments(found) == 1 else step_process
    return make(found, dim=dim or 1, **parameters)
