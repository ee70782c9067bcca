"""The files that settings name, in a form that can travel to another host: a table, or code with its modules."""

import ast
import hashlib
import re
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from markovgen.core.table import EXAMPLES
from simulators.errors import InputError

_CODE = re.compile(r".+\.py:\w+")


@dataclass(frozen=True)
class Source:
    folder: str
    reference: str  # FILE or FILE.py:NAME, within the folder
    files: dict[str, bytes]  # by path within the folder

    @cached_property
    def digest(self) -> str:
        """For code, the same in a checkout with Windows line ends."""
        total = hashlib.sha256()
        for name, data in sorted(self.files.items()):
            total.update(hashlib.sha256(data.replace(b"\r\n", b"\n") if name.endswith(".py") else data).digest())
        return total.hexdigest()

    def is_in_place(self) -> bool:
        try:
            return all(Path(self.folder, name).read_bytes() == data for name, data in self.files.items())
        except OSError:
            return False


def references(settings: Mapping[str, Any]) -> dict[str, str]:
    """The settings that name a file."""
    return {
        name: value
        for name, value in settings.items()
        if isinstance(value, str) and (value not in EXAMPLES if name == "table" else _CODE.fullmatch(value))
    }


def read_source(reference: str, start: Path) -> Source:
    """A relative path starts from `start`."""
    name, colon, attribute = reference.rpartition(":") if _CODE.fullmatch(reference) else (reference, "", "")
    file = (start / Path(name).expanduser()).resolve()
    files: dict[str, bytes] = {}
    waiting = [file]
    while waiting:
        path = waiting.pop()
        if (relative := path.relative_to(file.parent).as_posix()) not in files:
            try:
                files[relative] = path.read_bytes()
            except OSError as error:
                raise InputError(f"cannot read {path} ({error.strerror}); a path starts at the study's file") from None
            waiting += _imported_files(files[relative], file.parent) if attribute else []
    return Source(str(file.parent), file.name + colon + attribute, files)


@contextmanager
def located(
    settings: Mapping[str, Any], sources: Mapping[str, Source], copy: Literal["never", "if changed", "always"]
) -> Iterator[dict[str, Any]]:
    """The settings, with each reference turned to the original files or to a copy of them as they were read.

    Code is best run in place, where any data that it opens lies beside it.
    """
    with ExitStack() as undo:
        paths = {}
        for written, source in sources.items():
            folder = Path(source.folder)
            if copy == "always" or (copy == "if changed" and not source.is_in_place()):
                folder = Path(undo.enter_context(tempfile.TemporaryDirectory(prefix="markovgen-"))).resolve()
                for name, data in source.files.items():
                    (folder / name).parent.mkdir(parents=True, exist_ok=True)
                    (folder / name).write_bytes(data)
            paths[written] = str(folder / source.reference)
        yield {**settings, **{name: paths[written] for name, written in references(settings).items()}}


def _imported_files(code: bytes, folder: Path) -> list[Path]:
    try:
        nodes = list(ast.walk(ast.parse(code)))
    except (SyntaxError, ValueError):  # loading the file will say what is wrong
        return []
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    names += [node.module for node in nodes if isinstance(node, ast.ImportFrom) and node.module and not node.level]
    found: list[Path] = []
    for top in {name.partition(".")[0] for name in names} - {"markovgen", "simulators"}:
        found += (folder / top).rglob("*.py") if (folder / top).is_dir() else folder.glob(f"{top}.py")
    return found
