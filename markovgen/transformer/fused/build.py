"""Compile train.cpp for this processor, once in each process.

That takes a few seconds, so nothing is cached: no library can be stale, or built for another machine.
"""

import ctypes
import functools
import os
import shlex
import shutil
import subprocess
import tempfile
import threading
from pathlib import Path

SOURCE = Path(__file__).with_name("train.cpp")
COMPILERS = ("c++", "g++", "clang++")
FLAGS = ("-std=c++17", "-O3", "-fno-math-errno", "-ffp-contract=fast", "-w", "-shared", "-fPIC")
TUNING = (("-march=native",), ())  # not every compiler knows the first
PATIENCE = 300  # seconds
_one_at_a_time = threading.Lock()


def library() -> ctypes.CDLL | str:
    """The loaded library, or the reason that there is none."""
    with _one_at_a_time:
        return _build()


@functools.cache
def _build() -> ctypes.CDLL | str:
    if ctypes.sizeof(ctypes.c_long) != 8:
        return "it needs a 64-bit Linux or macOS"
    try:
        compiler = shlex.split(os.environ.get("CXX", "")) or [*filter(shutil.which, COMPILERS)][:1]
        if not compiler or not shutil.which(compiler[0]):
            return "no C++ compiler was found; install g++ or clang++, or name one in CXX"
        with tempfile.TemporaryDirectory(prefix="markovgen-", ignore_cleanup_errors=True) as folder:
            built = Path(folder, "train.so")
            for tuning in TUNING:
                command = [*compiler, *FLAGS, *tuning, str(SOURCE), "-o", str(built)]
                done = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=PATIENCE)
                if done.returncode == 0:
                    return ctypes.CDLL(str(built))
        cause = next((line for line in done.stderr.splitlines() if "error" in line), f"status {done.returncode}")
        return f"{compiler[0]} failed ({cause}); name another compiler in CXX"
    except OSError as error:
        return f"its library could not be built and loaded ({error}); set TMPDIR to a folder that allows both"
    except (ValueError, subprocess.TimeoutExpired) as error:
        return f"the compiler did not run to its end ({error}); name another in CXX"
