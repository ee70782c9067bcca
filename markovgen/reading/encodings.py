"""Bytes in any encoding to UTF-8, with \\n for every kind of line end."""

import codecs
import re
from collections.abc import Sequence
from contextlib import suppress

from markovgen.reading.options import ReadingNotes
from simulators.errors import InputError

# UTF-32 comes first, since its little-endian mark begins with that of UTF-16.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_LEGACY = (
    *("cp1252", "cp1250", "cp1251", "cp932", "gb18030", "cp949", "cp950", "euc_jp"),
    *("cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp874", "koi8_r", "mac_roman", "cp850"),
)
_HEAD = 1 << 16


def as_utf8(content: bytes, encoding: str | None, wanted: Sequence[str], notes: ReadingNotes) -> bytes:
    """`wanted` are the column names asked for. A legacy encoding that spells one of them is the right one."""
    encoding = encoding or _wide(content[:_HEAD])
    if encoding is None:
        _refuse_binary(content)
        encoding = "utf-8" if _is_utf8(content) else _legacy(content, wanted, notes)
    notes.facts["encoding"] = encoding
    if encoding != "utf-8" or not _is_utf8(content):
        try:
            content = content.decode(encoding).encode()
        except UnicodeError as error:
            line = content.count(b"\n", 0, getattr(error, "start", 0)) + 1
            raise InputError(f"line {line} is not valid {encoding}; name the file's encoding with --encoding") from None
    if not content.isascii():  # marks also lie inside files that were joined, and around numbers copied from pages
        for invisible in "\ufeff\u200b\u200e\u200f":
            content = content.replace(invisible.encode(), b"")
    content = content.rstrip(b"\x1a\0")
    _refuse_binary(content)
    if b"\r" in content:
        content = content.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    # Padding only. A NUL between two digits must not join them.
    return re.sub(rb"(?<!\0)\0++(?![0-9.])", b"", content) if b"\0" in content else content


def _wide(head: bytes) -> str | None:
    """UTF-16 or UTF-32, from a mark or from the zero bytes that ASCII letters then have."""
    for mark, encoding in _MARKS.items():
        if head.startswith(mark):
            return encoding
    even_zeros = head[::2].count(0)
    odd_zeros = head[1::2].count(0)
    if max(even_zeros, odd_zeros) > len(head) / 4 > 10 * min(even_zeros, odd_zeros):
        return "utf-16-le" if odd_zeros > even_zeros else "utf-16-be"
    return None


def _refuse_binary(content: bytes) -> None:
    head = content[:_HEAD]
    controls = len(re.findall(rb"[\x01-\x06\x0e-\x19]", head))
    if controls > max(2, len(head) / 50) or head.count(0) > len(head) * 0.7:
        raise InputError("the file is binary data in no format that can be read; save it as CSV, xlsx, parquet or npy")


def _is_utf8(content: bytes) -> bool:
    try:
        return content.isascii() or bool(content.decode())
    except UnicodeDecodeError:
        return False


def _legacy(content: bytes, wanted: Sequence[str], notes: ReadingNotes) -> str:
    for name in wanted:
        if name.isascii():
            continue
        for encoding in _LEGACY:
            with suppress(UnicodeError):
                if name.encode(encoding) in content[:_HEAD] and content.decode(encoding):
                    return encoding
    encoding = _guess(content)
    notes.warn(f"the file is not UTF-8, and was read as {encoding}; if names or signs look wrong, give --encoding")
    return encoding


def _guess(content: bytes) -> str:
    first = re.search(rb"[\x80-\xff]", content)
    start = content.rfind(b"\n", 0, first.start() if first else 0) + 1
    lines = content[start : start + _HEAD].splitlines()
    whole_lines = lines[:-1] or lines
    sample = b"\n".join(line for line in whole_lines if not line.isascii())
    # Accents stand alone among ASCII letters. Statistics on so few bytes would often name the wrong alphabet.
    guesses = []
    if re.search(rb"[\x80-\xff]{3}", sample):
        from charset_normalizer import from_bytes

        guesses = [match.encoding for match in from_bytes(sample, cp_isolation=list(_LEGACY))]
    for encoding in [*guesses, "cp1252"]:
        with suppress(UnicodeError):
            content.decode(encoding)
            return encoding
    return "latin-1"
