"""Writing so that a file appears whole or not at all."""

import os
import shutil
import uuid
from contextlib import ExitStack, suppress
from errno import EDQUOT, ENOSPC
from pathlib import Path

from simulators.errors import ComputationError, InputError

LOCK = ".markovgen.lock"
STAGING = ".markovgen.partial"


def make_staging(folder: Path, undo: ExitStack) -> None:
    """An empty STAGING, where files wait until they are whole. The caller holds the folder's LOCK."""
    shutil.rmtree(folder / STAGING, ignore_errors=True)  # left by a job that was killed outright
    (folder / STAGING).mkdir()
    undo.callback(shutil.rmtree, folder / STAGING, ignore_errors=True)


def write_synced(file: Path, data: bytes) -> None:
    with open(file, "wb") as stream:
        stream.write(data)
        stream.flush()
        os.fsync(stream.fileno())


def replace_file(file: Path, data: bytes) -> None:
    """Write a file anywhere, leaving the old one as it was if that fails."""
    if os.path.exists(file) and not os.path.isfile(file):
        raise InputError(f"cannot write {file}, which is a folder, a device or a pipe; give the path of a file")
    staged = file.parent / f".markovgen-{uuid.uuid4().hex[:8]}.partial"
    try:
        write_synced(staged, data)
        os.replace(staged, file)
    except OSError as error:
        kind = ComputationError if is_full(error) else InputError
        raise kind(f"cannot write {file} ({error.strerror}); give another path") from None
    finally:
        with suppress(OSError):
            staged.unlink()


def is_full(error: OSError) -> bool:
    """A full disk is no fault of the input."""
    return error.errno in (ENOSPC, EDQUOT)
