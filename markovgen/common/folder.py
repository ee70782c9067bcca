"""A run's folder: claimed before the work starts, filled whole or not at all, and never overwritten."""

import itertools
import os
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from markovgen.common.disk import LOCK, STAGING, make_staging, write_synced
from simulators.errors import ComputationError, InputError

PATHS = "paths.safetensors"
WEIGHTS = "weights.safetensors"
REPORT = "report.html"
RESULT = "result.json"
ERRORS = "compared-errors.csv"
PAIRS = "compared-pairs.csv"
FILES = (PATHS, WEIGHTS, ERRORS, PAIRS, REPORT, RESULT)  # in the order they appear: a folder with a result is whole


@contextmanager
def claim_folder(out: Path | None, name: str) -> Iterator[Path]:
    """Hold `out`, or a new folder under runs/. Folders made here are removed again if they stay empty."""
    with ExitStack() as undo:
        try:
            folder = _new_folder(name, undo) if out is None else out
            _make_folders(folder, undo)
            undo.enter_context(_passing_lock(folder / LOCK))
            taken = [file for file in reversed(FILES) if os.path.lexists(folder / file)]
            if taken:
                raise InputError(f"{folder} already holds {taken[0]}, and a run overwrites nothing; use another --out")
            make_staging(folder, undo)
        except Timeout:
            raise InputError(f"another run is writing to {folder}; use another --out") from None
        except OSError as error:
            raise InputError(f"cannot write to {out or 'runs'} ({error.strerror}); use another --out") from None
        yield folder


def publish(folder: Path, contents: Mapping[str, bytes]) -> None:
    """Write all of these, which are among FILES, into a claimed folder, or none."""
    names = [name for name in FILES if name in contents]
    try:
        for name in names:
            write_synced(folder / STAGING / name, contents[name])
        with ExitStack() as undo:
            for name in names:
                undo.callback((folder / name).unlink, missing_ok=True)
                os.replace(folder / STAGING / name, folder / name)
            undo.pop_all()
    except OSError as error:
        raise ComputationError(f"could not save the run in {folder} ({error.strerror}); use another --out") from None


@contextmanager
def _passing_lock(file: Path) -> Iterator[None]:
    """Hold a lock, and leave no file behind.

    POSIX must delete the file while it is held, or it could be the next holder's by then. Windows refuses that, and so
    also refuses to delete the next holder's.
    """
    lock = FileLock(file, timeout=0)
    lock.acquire()
    try:
        yield
    finally:
        try:
            deleted = _delete(file)
        finally:
            lock.release()
        if not deleted:
            _delete(file)


def _delete(file: Path) -> bool:
    try:
        file.unlink(missing_ok=True)
    except OSError:
        return False
    return True


def _new_folder(name: str, undo: ExitStack) -> Path:
    _make_folders(Path("runs"), undo)
    stem = re.sub(r"[^\w-]", "", name)[:40] + f"-{time.strftime('%Y%m%d-%H%M%S')}"
    for attempt in itertools.count(1):
        folder = Path("runs", stem if attempt == 1 else f"{stem}-{attempt}")
        with suppress(FileExistsError):
            folder.mkdir()
            break
    undo.callback(_remove_if_empty, folder)
    return folder


def _make_folders(folder: Path, undo: ExitStack) -> None:
    for each in (*reversed(folder.parents), folder):
        if not each.is_dir():
            each.mkdir(exist_ok=True)
            undo.callback(_remove_if_empty, each)


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
