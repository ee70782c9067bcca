"""The files that settings name, in a form that can travel to another host: a table, or code with its modules."""

import ast
import os
import re
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from markovgen.common.digests import digest
from markovgen.common.inputs import source_digest
from markovgen.runs.data.given_sequence import is_a_path
from markovgen.runs.data.labelled_table import EXAMPLES
from markovgen.sweeps.study import Study
from simulators.errors import InputError

_CODE = re.compile(r".+\.py:\w+")


@dataclass(frozen=True)
class SourceFiles:
    folder: str
    reference: str  # FILE or FILE.py:NAME, within the folder
    files: dict[str, bytes]  # by path within the folder

    @cached_property
    def digest(self) -> str:
        """For code, the same in a checkout with Windows line ends."""
        files = sorted(self.files.items())
        contents = (data.replace(b"\r\n", b"\n") if name.endswith(".py") else data for name, data in files)
        return source_digest(map(digest, contents))

    def is_in_place(self) -> bool:
        try:
            return all(Path(self.folder, name).read_bytes() == data for name, data in self.files.items())
        except OSError:
            return False


def references(settings: Mapping[str, Any]) -> dict[str, str]:
    """The settings that name a file."""
    return {name: value for name, value in settings.items() if _names_a_file(name, value)}


def _names_a_file(setting: str, value: Any) -> bool:
    if not isinstance(value, str):
        return False
    if setting == "sequence":
        return is_a_path(value)
    if setting == "table":
        return value not in EXAMPLES
    return _CODE.fullmatch(value) is not None


def read_source(reference: str, start: Path) -> SourceFiles:
    """A relative path starts from `start`."""
    is_code = _CODE.fullmatch(reference) is not None
    name = reference.rpartition(":")[0] if is_code else reference
    file = (start / Path(name).expanduser()).resolve()
    files: dict[str, bytes] = {}
    waiting = [file]
    while waiting:
        path = waiting.pop()
        relative = path.relative_to(file.parent).as_posix()
        if relative in files:
            continue
        try:
            files[relative] = path.read_bytes()
        except OSError as error:
            raise InputError(f"cannot read {path} ({error.strerror}); a path starts at the study's file") from None
        if is_code:
            waiting += _imported_files(files[relative], file.parent)
    return SourceFiles(str(file.parent), file.name + reference.removeprefix(name), files)


def input_files(study: Study) -> list[Path]:
    """The study's own file, the files that it names, their modules, and the data files that their code names."""
    files = {study.file} if study.file else set()
    for reference in {each for _, settings in study.points() for each in references(settings).values()}:
        try:
            source = read_source(reference, study.folder)
        except InputError:  # the plan names the cell whose file cannot be read
            continue
        files.update(Path(source.folder, name) for name in source.files)
        if _CODE.fullmatch(reference):
            texts = {text for code in source.files.values() for text in _texts(code)}
            places = (Path(start, text) for start in (source.folder, Path.cwd()) for text in texts)
            files.update(filter(os.path.isfile, places))
    return sorted(files)


@contextmanager
def located(
    settings: Mapping[str, Any], sources: Mapping[str, SourceFiles], copy: Literal["never", "if changed", "always"]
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


def _statements(code: bytes) -> list[ast.stmt]:
    try:
        return ast.parse(code).body
    except (SyntaxError, ValueError):  # loading the file will say what is wrong
        return []


def _texts(code: bytes) -> Iterator[str]:
    """The string constants, apart from those under `if __name__ == "__main__"`, which a sweep does not run."""
    for statement in _statements(code):
        if isinstance(statement, ast.If) and "__main__" in ast.unparse(statement.test):
            continue
        for node in ast.walk(statement):
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                yield node.value


def _imported_files(code: bytes, folder: Path) -> list[Path]:
    nodes = [node for statement in _statements(code) for node in ast.walk(statement)]
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    names += [node.module for node in nodes if isinstance(node, ast.ImportFrom) and node.module and not node.level]
    files: list[Path] = []
    for top in {name.partition(".")[0] for name in names} - {"markovgen", "simulators"}:
        if (folder / top).is_dir():
            files += (folder / top).rglob("*.py")
        else:
            files += folder.glob(f"{top}.py")
    return files
