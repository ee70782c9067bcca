"""The command line. Exit status: 0 if no check failed, 1 if one did, 2 for bad input, 3 if it could not finish."""

import gc
import os
import sys
import threading
import traceback
from collections.abc import Sequence
from contextlib import suppress
from typing import NoReturn

from markovgen import _shadowed
from markovgen.cli import interrupts, streams
from markovgen.cli.status import BAD_INPUT, CHECK_FAILED, UNFINISHED
from markovgen.common.garbage import collect_old_objects_rarely


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    collect_old_objects_rarely()
    with interrupts.watched():
        status = invoke(sys.argv[1:] if arguments is None else arguments)
    if status == UNFINISHED and threading.active_count() > 1:
        # Workers may still be inside torch, which aborts if the interpreter shuts down around it.
        os._exit(status)
    gc.freeze()  # so that the libraries' objects are not searched at exit
    sys.exit(status)


def invoke(arguments: Sequence[str]) -> int:
    """Run one command, and return its exit status."""
    with streams.outlets():
        return _invoke(arguments)


def _invoke(arguments: Sequence[str]) -> int:
    if problem := _shadowed():
        return _refuse(problem, BAD_INPUT)
    try:
        status = _dispatch(arguments)
        streams.flush()
        if status not in (0, CHECK_FAILED):  # typer turns Ctrl-C into a status of its own
            raise KeyboardInterrupt
        return status
    except (Exception, KeyboardInterrupt) as error:
        # A library that is interrupted while it loads or compiles may raise anything.
        if isinstance(error, KeyboardInterrupt) or interrupts.seen():
            return _refuse("interrupted; nothing was left half-written", UNFINISHED)
        return _explain(error)


def _dispatch(arguments: Sequence[str]) -> int:
    from markovgen.cli.app import app

    return app(list(arguments) or ["--help"], prog_name="markovgen", standalone_mode=False) or 0


def _explain(error: Exception) -> int:
    from markovgen.common.blame import is_out_of_memory
    from simulators.errors import ComputationError, InputError

    if isinstance(error, InputError):
        return _refuse(str(error), BAD_INPUT)
    if hasattr(error, "format_message"):  # a usage error, whose class depends on typer's version
        return _refuse(f"{error.format_message().rstrip('.')}; see --help", BAD_INPUT)
    if isinstance(error, ComputationError | streams.OutputError):
        return _refuse(str(error), UNFINISHED)
    if is_out_of_memory(error):
        return _refuse("out of memory; ask for a smaller run, or fewer --jobs", UNFINISHED)
    with streams.cleaned(), suppress(streams.OutputError):
        traceback.print_exception(error)  # a bug of ours. Left alone it would exit with 1, as if a check had failed
    return UNFINISHED


def _refuse(message: str, status: int) -> int:
    with streams.cleaned(), suppress(streams.OutputError):
        print("error:", *message.splitlines(), file=sys.stderr)
    return status
