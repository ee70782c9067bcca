"""What a stored document says of its origin: the number of its format, and the software that made it."""

import functools
import json
import platform
from importlib import metadata
from pathlib import Path

from markovgen.common.strict_json import Json
from markovgen.version import __version__
from simulators.errors import InputError


def read_versioned(file: Path, newest: int, *, of: str, damaged: InputError, kind: str | None = None) -> Json:
    """A document in a format from 1 to `newest`. It is empty if the file holds other JSON, or another `kind`."""
    try:
        document = json.loads(file.read_bytes())
    except OSError as error:
        raise InputError(f"cannot read {file} ({error.strerror}); give the folder of {of}") from None
    except ValueError:
        raise damaged from None
    if not isinstance(document, dict) or (kind and document.get("kind") != kind):
        return {}
    version = document.get("format")
    if not isinstance(version, int) or version < 1:
        return {}
    if version > newest:
        raise InputError(f"{file} has format {version}, and this markovgen reads up to {newest}; upgrade markovgen")
    return document


@functools.cache
def software_versions(*libraries: str) -> dict[str, str]:
    installed = {name: metadata.version(name) for name in libraries}
    return {"markovgen": __version__, "python": platform.python_version(), **installed}
