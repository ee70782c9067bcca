"""Everything that a command prints goes through here, so no command need mind who reads it or what is in a name."""

import errno
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout, suppress
from typing import Any

from markovgen.common.text import encodable, without_controls

NO_READER = (errno.EPIPE, errno.EINVAL)  # the second is Windows' word for it


class OutputError(Exception):
    """What a command prints could not be saved, as on a full disk."""


class _Wrapper:
    def __init__(self, stream: Any) -> None:
        self.stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)


class _Outlet(_Wrapper):
    """It spells out what its encoding lacks. When the reader has gone, the command goes on to its own exit status."""

    def write(self, text: str) -> int:
        with self._delivering():
            self.stream.write(encodable(text, getattr(self.stream, "encoding", None) or "utf-8"))
        return len(text)

    def flush(self) -> None:
        with self._delivering():
            self.stream.flush()

    @contextmanager
    def _delivering(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            with suppress(OSError), open(os.devnull, "w") as nowhere:  # or Python's last flush would fail too
                os.dup2(nowhere.fileno(), self.stream.fileno())
            if error.errno not in NO_READER:
                raise OutputError(f"could not write the output ({error.strerror}); send it elsewhere") from None


class _Cleaned(_Wrapper):
    def write(self, text: str) -> int:
        start = "\r" if text.startswith("\r") else ""  # a progress bar in a user's own code redraws its line so
        self.stream.write(start + without_controls(text.removeprefix(start)))
        return len(text)


@contextmanager
def outlets() -> Iterator[None]:
    """Around all of the command line."""
    with _wrapped(_Outlet):
        try:
            yield
        finally:
            with suppress(OutputError):
                flush()


@contextmanager
def cleaned() -> Iterator[None]:
    """Within it, no control character reaches stdout or stderr, except through `uncleaned`."""
    with _wrapped(_Cleaned):
        yield


def uncleaned(stream: Any) -> Any:
    """For a console, which cleans its text itself, and then adds colours."""
    while isinstance(stream, _Cleaned):
        stream = stream.stream
    return stream


def flush() -> None:
    for stream in filter(None, (sys.stdout, sys.stderr)):
        stream.flush()


@contextmanager
def _wrapped(wrap: Callable[[Any], Any]) -> Iterator[None]:
    with ExitStack() as undo:
        for stream, redirect in ((sys.stdout, redirect_stdout), (sys.stderr, redirect_stderr)):
            if stream is None:  # the command was started with it closed
                stream = undo.enter_context(open(os.devnull, "w"))
            undo.enter_context(redirect(wrap(stream)))
        yield
