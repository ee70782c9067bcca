"""Write a sweep's folder. One process holds it, and each file appears whole or not at all."""

import itertools
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from markovgen.common.disk import LOCK, STAGING, is_full, make_staging, write_synced
from markovgen.common.documents import to_json
from markovgen.common.folder import FILES
from markovgen.common.strict_json import json_file
from markovgen.sweeps.document import CellRecord, IndexEntry, StudyTables, SweepIndex, seal
from markovgen.sweeps.storage import CELLS, INDEX, RUNS, SET_ASIDE, DamagedIndex, cell_file, read_index
from simulators.errors import ComputationError, InputError


def check_folder(folder: Path) -> None:
    """Refuse a folder where a sweep would overwrite what is not its own. It writes nothing."""
    if os.path.exists(folder) and not os.path.isdir(folder):
        raise InputError(f"{folder} is a file; give a folder as --out")
    if os.path.exists(folder / INDEX):
        try:
            read_index(folder)
        except DamagedIndex:
            if not (folder / CELLS).is_dir():
                raise InputError(f"{folder} holds an {INDEX} that is not a sweep's; use another --out") from None
    elif not os.path.isdir(folder / CELLS):
        taken = [name for name in FILES if os.path.lexists(folder / name)]
        if taken:
            raise InputError(f"{folder} holds {taken[-1]} and is not a sweep's folder; use another --out")


@contextmanager
def claim_sweep(folder: Path) -> Iterator["SweepWriter"]:
    """The system frees the lock when its holder ends, however that happens."""
    with ExitStack() as undo:
        try:
            check_folder(folder)
            folder.mkdir(parents=True, exist_ok=True)
            undo.enter_context(FileLock(folder / LOCK, timeout=0))
            (folder / CELLS).mkdir(exist_ok=True)
            make_staging(folder, undo)
        except Timeout:
            raise InputError(f"another sweep is running in {folder}; wait for it, or use another --out") from None
        except OSError as error:
            if is_full(error):
                raise _unsaved(folder, error) from None
            raise InputError(f"cannot write to {folder} ({error.strerror}); use another --out") from None
        yield SweepWriter(folder)


class SweepWriter:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def write_index(
        self, name: str, study: StudyTables, numerics: int, entries: list[IndexEntry], inputs: Iterable[Path]
    ) -> None:
        paths = [self._path_to(file) for file in inputs]
        index = SweepIndex(name=name, numerics=numerics, study=study, cells=entries, inputs=paths)
        data = json_file(to_json(index))
        file = self.folder / INDEX
        with self._saving():
            if not file.exists() or file.read_bytes() != data:
                self._put(file, data)

    def write_cell(self, record: CellRecord, run_files: Mapping[str, bytes]) -> None:
        """The cell's own file goes first, so paths and weights never lie beside a cell that they are not from."""
        key = record.key
        with self._saving():
            self._put(cell_file(self.folder, key), seal(to_json(record)))
            if run_files:
                staged = self.folder / STAGING / key
                staged.mkdir()
                for name, data in run_files.items():
                    write_synced(staged / name, data)
                self._move_aside(self.folder / RUNS / key)
                (self.folder / RUNS).mkdir(exist_ok=True)
                staged.rename(self.folder / RUNS / key)

    def set_aside(self, key: str) -> None:
        """Keep whatever is stored under a key, but out of the sweep."""
        with self._saving():
            self._move_aside(self.folder / RUNS / key)
            self._move_aside(cell_file(self.folder, key))

    def _path_to(self, file: Path) -> str:
        """From the sweep's folder, so that it still holds when both move together."""
        try:
            return Path(os.path.relpath(file.resolve(), self.folder.resolve())).as_posix()
        except ValueError:  # on another of Windows' drives
            return file.resolve().as_posix()

    def _move_aside(self, path: Path) -> None:
        if path.exists():
            (self.folder / SET_ASIDE).mkdir(exist_ok=True)
            names = (self.folder / SET_ASIDE / f"{path.stem}-{count}{path.suffix}" for count in itertools.count(1))
            path.rename(next(name for name in names if not name.exists()))

    def _put(self, file: Path, data: bytes) -> None:
        write_synced(self.folder / STAGING / file.name, data)
        os.replace(self.folder / STAGING / file.name, file)

    @contextmanager
    def _saving(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise _unsaved(self.folder, error) from None


def _unsaved(folder: Path, error: OSError) -> ComputationError:
    return ComputationError(
        f"could not save in {folder} ({error.strerror}); the cells stored so far are whole, "
        "so make room on the disk and run the same command to resume"
    )
