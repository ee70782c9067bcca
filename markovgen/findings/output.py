"""Putting a report's files in a folder, without touching what is not a report's."""

import os
from collections.abc import Collection, Mapping
from pathlib import Path

from markovgen.common.disk import is_full, replace_file
from markovgen.common.inputs import Inputs
from markovgen.pages.formats.files import HTML, MARKDOWN
from markovgen.pages.formats.markdown import MARK
from simulators.errors import ComputationError, InputError

# By format: the page's name, and what every such page has near its start.
SIGNATURES = {"html": (HTML, b"<title>markovgen"), "markdown": (MARKDOWN, MARK.encode())}
START = 2048  # bytes


def check_output(folder: Path, formats: Collection[str]) -> None:
    """A report replaces an earlier report, but never somebody's own README.md."""
    if os.path.lexists(folder) and not os.path.isdir(folder):
        raise InputError(f"{folder} is a file; give a folder as --out")
    for page_format, (name, signature) in SIGNATURES.items():
        if page_format not in formats:
            continue
        try:
            with open(folder / name, "rb") as file:
                start = file.read(START)
        except FileNotFoundError:
            continue
        except OSError as error:
            raise InputError(f"cannot replace {folder / name} ({error.strerror}); use another --out") from None
        if start and signature not in start:
            raise InputError(f"{folder / name} is not a markovgen report, and would be lost; use another --out")


def write_files(folder: Path, files: Mapping[str, bytes], inputs: Inputs) -> list[Path]:
    """Each appears whole or not at all, and none is written if one would replace an input."""
    for name, content in files.items():
        if not _holds(folder / name, content):  # an earlier report's table may only share an input's name
            inputs.protect(folder / name, "use another --out")
    for name, content in files.items():
        try:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            kind = ComputationError if is_full(error) else InputError
            raise kind(f"cannot write to {(folder / name).parent} ({error.strerror}); use another --out") from None
        replace_file(folder / name, content)
    return [folder / name for name in files]


def _holds(file: Path, content: bytes) -> bool:
    try:
        return file.stat().st_size == len(content) and file.read_bytes() == content
    except OSError:
        return False
