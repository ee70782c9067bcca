"""A path to its bytes, unpacked and within the size limits."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from pathlib import Path
from typing import Any

from markovgen.reading.options import ReadingNotes
from markovgen.reading.quoting import quoted, several
from simulators.errors import InputError

MAX_BYTES = 500_000_000  # after unpacking
MAX_ROWS = 20_000_000
MAX_COLUMNS = 20_000
MAX_CELLS = 100_000_000

DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, RuntimeError)
_STREAMS: dict[str, tuple[bytes, Any]] = {
    "gzip": (rb"\x1f\x8b", gzip.open),
    "bzip2": (rb"BZh[1-9](1AY&SY|\x17rE8P)", bz2.open),
    "xz": (rb"\xfd7zXZ", lzma.open),
}
_FORMATS = {
    "parquet": rb"PAR1\x15",
    "npy": rb"\x93NUMPY",
    "xlsx": rb"PK\x03\x04",
    "xls": rb"\xd0\xcf\x11\xe0",
}
_FOREIGN = {
    "a PDF": rb"%PDF-",
    "an image": rb"\x89PNG|\xff\xd8\xff|GIF8[79]a",
    "a pickle, which could run code": rb"\x80[\x02-\x05]",
    "HDF5 or netCDF": rb"\x89HDF|CDF[\x01\x02\x05]",
    "a database": rb"SQLite format",
    "a web page or XML": rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype|html[ >]|\?xml)",
    "JSON": rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*"[^"]*"\s*:|\s*\[\s*\[?\s*-?[\d.]+\s*,',
    "a Git LFS pointer and not the data": rb"version https://git-lfs",
}


def check_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"the data are over the limit of {MAX_BYTES / 1e6:g} MB, unpacked; keep fewer rows or columns")


def check_shape(rows: int, columns: int) -> None:
    for count, limit, what in (
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise InputError(f"the table has {count:,} {what}, over the limit of {limit:,}; keep fewer rows or columns")


def load(file: str | Path, notes: ReadingNotes) -> tuple[bytes, str]:
    """The content and its format. The content decides that, since extensions often lie."""
    name = quoted(file, 200)
    try:
        path = Path(file).expanduser()
        if path.is_dir():
            raise InputError(f"{name} is a folder; name a file in it")
        check_bytes(path.stat().st_size)
        with path.open("rb") as stream:
            content = _bounded(stream)
    except FileNotFoundError:
        remedy = "download it first" if re.match(r"\w{3,5}:/", str(file)) else "check the path"
        raise InputError(f"there is no file {name}; {remedy}") from None
    except (OSError, RuntimeError) as error:
        raise InputError(f"cannot read {name}: {getattr(error, 'strerror', error)}; check the path") from None
    try:
        content = _unpacked(content, notes)
    except DAMAGE:
        raise InputError(f"{name} is a damaged or encrypted archive; download or save it again") from None
    if not content:
        raise InputError(f"{name} is empty; export or download it again")
    for what, pattern in _FOREIGN.items():
        if re.match(pattern, content[:1000]):
            raise InputError(f"{name} is {what}; save the table as CSV, xlsx, parquet or npy")
    for kind, pattern in _FORMATS.items():
        if re.match(pattern, content):
            return content, kind
    return content, "text"


def _bounded(stream: Any) -> bytes:
    """Stop at the limit, since a pipe or a compressed stream does not state its size."""
    blocks = []
    size = 0
    while block := stream.read(1 << 24):
        size += len(block)
        check_bytes(size)
        blocks.append(block)
    return b"".join(blocks)


def _unpacked(content: bytes, notes: ReadingNotes) -> bytes:
    for kind, (pattern, opener) in _STREAMS.items():
        if re.match(pattern, content):
            notes.facts["compression"] = kind
            return _bounded(opener(io.BytesIO(content)))
    if not content.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return content
    archive = zipfile.ZipFile(io.BytesIO(content))
    check_bytes(sum(each.file_size for each in archive.infolist()))
    names = [name for name in archive.namelist() if not re.search(r"/$|^__MACOSX|\.DS_Store$", name)]
    if "xl/workbook.xml" in names:
        return content
    if {"mimetype", "[Content_Types].xml"} & set(names):
        raise InputError("this office document is not an xlsx workbook; save it as xlsx or CSV")
    if len(names) > 1:
        raise InputError(f"the archive holds {len(names)} files ({several(names)}); unpack it and name one")
    notes.facts["compression"] = "zip"
    return _bounded(archive.open(names[0])) if names else b""
