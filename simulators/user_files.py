"""Something of a user's own, named as FILE.py:NAME."""

import os
import runpy
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from simulators.errors import InputError, check_choice
from simulators.user_modules import NEVER_OWN, OwnModules, take_out

_left_on_path: list[Path] = []  # at most one


def names_a_file(setting: Any) -> bool:
    """Whether it is meant as FILE.py:NAME. `load_named` says what is wrong with it."""
    return isinstance(setting, str) and (":" in setting or setting.endswith(".py"))


def load_named(reference: str, what: str, is_made: Callable[[Any], bool]) -> Any:
    """Run the file for the flag --`what`. NAME must be callable, or pass `is_made`.

    Each call reads the file and the modules beside it afresh.
    """
    file_name, _, name = reference.rpartition(":")
    if not file_name.endswith(".py") or not name:
        raise InputError(f"name a {what} of your own as FILE.py:NAME; got {reference!r}")
    file = Path(file_name).expanduser()
    if not file.is_file():
        raise InputError(f"there is no file {file}; check the path in --{what}")
    folder = file.resolve().parent
    _leave_on_path(folder)
    own = OwnModules(folder)
    try:
        with own.loading():
            defined = runpy.run_path(str(file), {"__builtins__": own.builtins}, f"markovgen_user_{file.stem}")
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        raise InputError(f"{file} failed to load with {type(error).__name__} ({error}); correct it") from None
    usable = [key for key, value in defined.items() if callable(value) or is_made(value)]
    return defined[check_choice(f"function or {what} in {file}", name, usable)]


def _leave_on_path(folder: Path) -> None:
    """The latest file's folder stays last on sys.path, for what a library imports for it later, as pickle does."""
    if _left_on_path:
        earlier = _left_on_path.pop()
        take_out([name for name, module in list(sys.modules.items()) if _lies_in(earlier, name, module)])
        if str(earlier) in sys.path:
            sys.path.remove(str(earlier))
    if folder not in (Path(entry).resolve() for entry in sys.path):
        sys.path.append(str(folder))
        sys.path_importer_cache.pop(str(folder), None)  # its listing of the folder may be old
        _left_on_path.append(folder)


def _lies_in(folder: Path, name: str, module: object) -> bool:
    file = getattr(module, "__dict__", {}).get("__file__")
    own_files = os.path.join(folder, f"{name}.py"), os.path.join(folder, name, "__init__.py")
    return name not in NEVER_OWN and file in own_files
