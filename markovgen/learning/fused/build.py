"""Compile a C++ file for this processor, or load it from the cache. One build serves every size of network."""

import ctypes
import functools
import hashlib
import os
import platform
import shlex
import shutil
import signal
import subprocess
import tempfile
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from markovgen.learning.fused import cache

HEADERS = Path(__file__).parent
COMPILERS = ("c++", "g++", "clang++")
FLAGS = ("-std=c++17", "-O2", "-fno-math-errno", "-ffp-contract=fast", "-fvisibility=hidden", "-w", "-shared", "-fPIC")
TUNINGS = (("-march=native",), ("-mcpu=native",), ())  # the first that the compiler knows is taken
PATIENCE = 300  # seconds
_one_at_a_time = threading.Lock()
MOST_FUSED_WEIGHTS = 2_000_000  # beyond this the weights leave the cache, and torch's products are the faster


class Unavailable(Exception):
    """Fused steps cannot be taken. The message says why, and what to do."""


@dataclass(frozen=True)
class Compiler:
    command: tuple[str, ...]  # with its flags
    macros: str  # those that it predefines, which name its version and the processor's instructions


def library(source: Path, training: bool) -> ctypes.CDLL:
    """In float32 for training, and otherwise in float64. A process tries once, and then keeps its answer."""
    with _one_at_a_time:
        outcome = _first_outcome(source, training)
    if isinstance(outcome, str):
        raise Unavailable(outcome)
    return outcome


@functools.cache
def _first_outcome(source: Path, training: bool) -> ctypes.CDLL | str:
    try:
        return load(source, training)
    except Unavailable as error:
        return str(error)


def load(source: Path, training: bool) -> ctypes.CDLL:
    compiler = _find_compiler()
    command = [*compiler.command, f"-DTRAINING={int(training)}"]
    try:
        folder = cache.private_folder()
        if folder is not None:
            with suppress(OSError):  # a cache that is full or read-only, or whose programs may not run
                return _load_through(folder, source, command, _key(source, command, compiler.macros))
        with tempfile.TemporaryDirectory(prefix="markovgen-", ignore_cleanup_errors=True) as temporary:
            return ctypes.CDLL(str(_compile(source, command, Path(temporary))))
    except OSError as error:
        raise Unavailable(
            f"its library could not be built and loaded ({error}); set XDG_CACHE_HOME to a folder that allows both"
        ) from None


def _load_through(folder: Path, source: Path, command: Sequence[str], key: str) -> ctypes.CDLL:
    kept = cache.find(folder, key)
    if kept is None:
        with tempfile.TemporaryDirectory(prefix="building-", dir=folder, ignore_cleanup_errors=True) as temporary:
            kept = cache.keep(folder, key, _compile(source, command, Path(temporary)))
    return ctypes.CDLL(str(kept))


def compiler_program() -> list[str]:
    """The words of CXX, or else the first compiler on the path."""
    if os.name != "posix":
        raise Unavailable("it needs Linux or macOS")
    try:
        program = shlex.split(os.environ.get("CXX", ""))
    except ValueError as error:
        raise Unavailable(f"CXX is no command ({error}); name a compiler in it") from None
    if not program:
        program = [name for name in COMPILERS if shutil.which(name)][:1]
    if not program or not shutil.which(program[0]):
        raise Unavailable("no C++ compiler was found; install g++ or clang++, or name one in CXX")
    return program


def _find_compiler() -> Compiler:
    program = compiler_program()
    for tuning in TUNINGS:
        command = (*program, *FLAGS, *tuning)
        answer = _run([*command, "-dM", "-E", "-x", "c++", os.devnull])
        if answer.returncode == 0:
            return Compiler(command, answer.stdout)
    raise _failure(answer)


def _key(source: Path, command: Sequence[str], macros: str) -> str:
    digest = hashlib.sha256(repr((command, sorted(macros.splitlines()), platform.libc_ver())).encode())
    for file in (source, *sorted(HEADERS.glob("*.hpp"))):
        digest.update(file.read_bytes())
    return f"{source.parent.name}-{digest.hexdigest()[:24]}"


def _compile(source: Path, command: Sequence[str], folder: Path) -> Path:
    built = folder / "library.so"
    answer = _run([*command, str(source), "-o", str(built)])
    if answer.returncode:
        raise _failure(answer)
    return built


def _run(command: Sequence[str]) -> subprocess.CompletedProcess[str]:
    try:
        answer = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace", timeout=PATIENCE
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        cause = f"over {PATIENCE} s" if isinstance(error, subprocess.TimeoutExpired) else error
        raise Unavailable(f"{command[0]} did not run to its end ({cause}); name another compiler in CXX") from None
    if answer.returncode == -signal.SIGINT:  # Ctrl-C reached it too, and is no reason to give up on later builds
        raise KeyboardInterrupt
    return answer


def _failure(answer: subprocess.CompletedProcess[str]) -> Unavailable:
    errors = [line for line in answer.stderr.splitlines() if "error" in line]
    cause = errors[0] if errors else f"status {answer.returncode}"
    return Unavailable(f"{answer.args[0]} failed ({cause}); name another compiler in CXX")
