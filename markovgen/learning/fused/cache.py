"""Built libraries, kept between processes. A library is code, so only an intact one of this user's own is loaded."""

import hashlib
import os
import stat
from contextlib import suppress
from pathlib import Path

ROOT_USER = 0


def private_folder() -> Path | None:
    """The cache, made if need be. None if there can be none, or if another user could change what it holds."""
    try:
        base = Path(os.environ.get("XDG_CACHE_HOME", ""))
        if not base.is_absolute():
            base = Path.home() / ".cache"
        folder = (base / "markovgen").resolve()
        if not all(_guards_its_entries(parent) for parent in folder.parents if parent.exists()):
            return None
        folder.parent.mkdir(0o700, parents=True, exist_ok=True)
        folder.mkdir(0o700, exist_ok=True)
        return folder if _is_private(folder) else None
    except (OSError, RuntimeError):  # the second if the user has no home
        return None


def find(folder: Path, key: str) -> Path | None:
    """A file's name ends in the digest of its bytes. Loading one that was cut short could kill the process."""
    for file in sorted(folder.glob(f"{key}-*.so")):
        with suppress(OSError):
            if _is_private(file) and file.name == _name(key, file):
                return file
    return None


def keep(folder: Path, key: str, built: Path) -> Path:
    """The file appears whole or not at all, so processes that build at the same time need no lock."""
    built.chmod(0o700)
    return built.replace(folder / _name(key, built))


def _name(key: str, file: Path) -> str:
    return f"{key}-{hashlib.sha256(file.read_bytes()).hexdigest()[:24]}.so"


def _is_private(path: Path) -> bool:
    status = path.lstat()
    return status.st_uid == os.geteuid() and not status.st_mode & (stat.S_IWGRP | stat.S_IWOTH)


def _guards_its_entries(folder: Path) -> bool:
    """In a folder such as /tmp, the sticky bit keeps users from replacing each other's entries."""
    status = folder.stat()
    open_to_all = status.st_mode & stat.S_IWOTH and not status.st_mode & stat.S_ISVTX
    return status.st_uid in (os.geteuid(), ROOT_USER) and not open_to_all
