"""Give a user's code its helper modules while it runs, so that it can pickle their objects and look them up."""

import functools
from collections import deque
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from types import FunctionType, MethodType, ModuleType
from typing import Any

from simulators.user_modules import LOADED, OwnModules

MOST_PARTS = 1000  # of one object, that are looked at


def helpers_of(thing: Any) -> AbstractContextManager[None]:
    """Around a call of a function or an object. It does nothing unless some of its code came from FILE.py:NAME."""
    own = _origin(thing) if LOADED else None
    return own.calling() if own else nullcontext()


def _origin(thing: Any) -> OwnModules | None:
    """The user's code may lie within a library's object, as a step of a pipeline does."""
    waiting = deque([thing])
    for _ in range(MOST_PARTS):
        if not waiting:
            break
        part = waiting.popleft()
        for function in _functions(part):
            importer = getattr(function.__builtins__.get("__import__"), "__self__", None)
            if isinstance(importer, OwnModules):
                return importer
        waiting.extend(each for each in _parts(part) if not isinstance(each, str | int | float | None))
    return None


def _functions(part: Any) -> list[Any]:
    if isinstance(part, FunctionType):
        return [part]
    kind = part if isinstance(part, type) else type(part)
    return [each for base in kind.__mro__ for each in vars(base).values() if isinstance(each, FunctionType)]


def _parts(part: Any) -> Iterable[Any]:
    if isinstance(part, type | ModuleType):
        return ()
    if isinstance(part, dict):
        return list(part.values())
    if isinstance(part, list | tuple):
        return part[:MOST_PARTS]
    if isinstance(part, functools.partial):
        return part.func, part.args, part.keywords
    if isinstance(part, MethodType):
        return part.__func__, part.__self__
    return list(getattr(part, "__dict__", {}).values())
