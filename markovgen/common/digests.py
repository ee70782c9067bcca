"""The SHA-256 of a file's content, without reading a large file again and again."""

import functools
import hashlib
import os
import time
from pathlib import Path

SECOND = 10**9
FINE_TICK = SECOND // 20  # more than a step of the clock of a disk that records fractions of a second
COARSE_TICK = 2 * SECOND  # and of one that does not
WINDOWS_MEMORY = 5 * SECOND


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def file_digest(file: Path) -> str:
    stamp = file_stamp(file)
    return _read_digest(file) if stamp is None else _remembered_digest(file, stamp)


def file_stamp(file: Path) -> tuple[int, ...] | None:
    """What any write to the file changes, or None if the last one is so recent that the next may not.

    Programs set the time of modification at will, but not the time of change. Windows gives the time of creation in
    its place, so there a stamp also expires.
    """
    status = file.stat()
    now = time.time_ns()
    tick = FINE_TICK if status.st_ctime_ns % SECOND else COARSE_TICK
    if any(abs(now - then) < tick for then in (status.st_mtime_ns, status.st_ctime_ns)):
        return None
    period = now // WINDOWS_MEMORY if os.name == "nt" else 0
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns, period


@functools.lru_cache(maxsize=256)
def _remembered_digest(file: Path, stamp: tuple[int, ...]) -> str:
    return _read_digest(file)


def _read_digest(file: Path) -> str:
    with open(file, "rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
