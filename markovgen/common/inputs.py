"""The files that a stored result was made from, or consists of. No export or report may replace one."""

import os
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from markovgen.common.digests import digest, file_digest
from markovgen.common.strict_json import Json
from simulators.errors import InputError


@dataclass(frozen=True)
class Inputs:
    """A file is recognised by its place, by its content (in case it has moved), or by its name alone."""

    files: Collection[Path] = ()
    digests: Collection[str] = ()  # as `source_digest` gives them
    names: Collection[str] = ()

    def protect(self, output: Path, remedy: str) -> None:
        """Refuse `output` if it is one of them, under whatever name or link."""
        with suppress(OSError):  # whoever writes says what is wrong with the path
            if output.is_file() and self._include(output):
                raise InputError(f"will not write over {output}, which these results come from; {remedy}")

    def _include(self, file: Path) -> bool:
        if file.name in self.names:
            return True
        if any(os.path.exists(each) and file.samefile(each) for each in self.files):
            return True
        return bool(self.digests) and source_digest([file_digest(file)]) in self.digests


def source_digest(file_digests: Iterable[str]) -> str:
    """Of a table, or of a file of code with its modules, as a sweep stores it."""
    return digest(b"".join(map(bytes.fromhex, file_digests)))


def document_inputs(document: Json) -> Inputs:
    """Of a run or an audit, which do not record where their file was."""
    settings = document["settings"]
    file = document.get("source") or settings.get("table") or settings.get("sequence")
    return Inputs(names=[Path(file).name] if file else [])
