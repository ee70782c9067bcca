"""Typed records to and from the JSON of a stored document.

A record is a dataclass. Reading checks every field against its annotation, and ignores fields that it does not know.
It never falls back on a field's default: what an older document lacks is for that format's upgrade step to fill in.
"""

import functools
import math
from collections.abc import Callable, Mapping
from dataclasses import Field, field, fields, is_dataclass
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

from markovgen.common.strict_json import Json, plain

Record = TypeVar("Record")
Reader = Callable[[Any], Any]
SPELLED_FLOATS = {"inf": math.inf, "-inf": -math.inf, None: math.nan}  # as `plain` writes them


class Malformed(ValueError):
    """JSON that does not fit its record. As text it says where and how, as in "rows[2].gap is missing"."""

    def __init__(self, problem: str, place: str = "") -> None:
        super().__init__(f"{place.lstrip('.') or 'it'} {problem}")
        self.problem = problem
        self.place = place

    def within(self, step: str) -> "Malformed":
        return Malformed(self.problem, step + self.place)


def inline() -> Any:
    """A field for an optional record whose fields are stored among its owner's, and are absent when it is None."""
    return field(default=None, metadata={"inline": True})


def to_json(record: Any) -> Json:
    stored: Json = {}
    for item in fields(record):
        value = getattr(record, item.name)
        if not _is_inline(item):
            stored[item.name] = _written(value)
        elif value is not None:
            stored |= to_json(value)
    return stored


def from_json(kind: type[Record], stored: Any) -> Record:
    """It raises `Malformed`, which the caller turns into a refusal that names the file."""
    return _reader(kind)(stored)  # type: ignore[arg-type]


def _is_inline(item: Field[Any]) -> bool:
    return "inline" in item.metadata


def _written(value: Any) -> Any:
    if is_dataclass(value) and not isinstance(value, type):
        return to_json(value)
    if isinstance(value, list | tuple):
        return [_written(each) for each in value]
    if isinstance(value, dict):
        return {str(key): _written(each) for key, each in value.items()}
    return plain(value)


@functools.cache
def _reader(kind: Any) -> Reader:
    origin = get_origin(kind)
    if kind is Any:
        return lambda value: value
    if kind is float:
        return _read_float
    if kind in (int, str, bool):
        return functools.partial(_expect, kind)
    if origin is Literal:
        return functools.partial(_read_choice, get_args(kind))
    if origin in (Union, UnionType):
        return _union_reader(get_args(kind))
    if origin in (list, tuple):
        return _sequence_reader(origin, get_args(kind))
    if origin in (dict, Mapping):
        return _mapping_reader(*get_args(kind))
    return _record_reader(kind)


def _expect(kind: type, value: Any) -> Any:
    if type(value) is not kind:
        raise Malformed(f"is {type(value).__name__}, not {kind.__name__}")
    return value


def _read_float(value: Any) -> float:
    """An int is not turned into a float, so that a time t stays a whole number."""
    if isinstance(value, str | None) and value in SPELLED_FLOATS:
        return SPELLED_FLOATS[value]
    return value if type(value) is int else _expect(float, value)


def _read_choice(choices: tuple[Any, ...], value: Any) -> Any:
    if value not in choices:
        raise Malformed(f"is none of {', '.join(map(str, choices))}")
    return value


def _read_part(read: Reader, value: Any, step: str) -> Any:
    try:
        return read(value)
    except Malformed as error:
        raise error.within(step) from None


def _union_reader(options: tuple[Any, ...]) -> Reader:
    *others, last = [_reader(option) for option in options if option is not NoneType]

    def read(value: Any) -> Any:
        if value is None and NoneType in options:
            return None
        for reader in others:
            try:
                return reader(value)
            except Malformed:
                continue
        return last(value)

    return read


def _sequence_reader(container: type, kinds: tuple[Any, ...]) -> Reader:
    any_length = container is list or kinds[-1] is ...
    readers = [_reader(kind) for kind in kinds if kind is not ...]

    def read(value: Any) -> Any:
        _expect(list, value)
        if not any_length and len(value) != len(readers):
            raise Malformed(f"has {len(value)} entries, not {len(readers)}")
        return container(
            _read_part(readers[0 if any_length else index], each, f"[{index}]") for index, each in enumerate(value)
        )

    return read


def _mapping_reader(key_kind: type, value_kind: Any) -> Reader:
    read_value = _reader(value_kind)

    def read(value: Any) -> Any:
        if key_kind is int and not all(key.isdecimal() for key in _expect(dict, value)):
            raise Malformed("has a key that is not a whole number")
        return {key_kind(key): _read_part(read_value, each, f".{key}") for key, each in _expect(dict, value).items()}

    return read


def _record_reader(kind: Any) -> Reader:
    hints = get_type_hints(kind)
    own = {item.name: _reader(hints[item.name]) for item in fields(kind) if not _is_inline(item)}
    inlined = {item.name: get_args(hints[item.name])[0] for item in fields(kind) if _is_inline(item)}
    keys_of = {name: {item.name for item in fields(inner)} for name, inner in inlined.items()}

    def read(stored: Any) -> Any:
        _expect(dict, stored)
        values = {}
        for name, reader in own.items():
            if name not in stored:
                raise Malformed("is missing", f".{name}")
            values[name] = _read_part(reader, stored[name], f".{name}")
        for name, inner in inlined.items():
            if not keys_of[name].isdisjoint(stored):
                values[name] = _reader(inner)(stored)
        return kind(**values)

    return read
