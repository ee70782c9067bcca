"""Open a finished run."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from markovgen.core.architecture import Architecture
from markovgen.store.files import read_document, read_replica, weight_key
from markovgen.store.folder import PATHS, WEIGHTS
from simulators.arrays import Floats
from simulators.errors import InputError, check_int

if TYPE_CHECKING:
    import torch


class SavedRun:
    """`result` is the document in result.json. Paths and weights are read when asked for."""

    def __init__(self, folder: Path) -> None:
        self.result = read_document(folder)
        self.folder = folder.resolve()

    def __repr__(self) -> str:
        return f"load_run({str(self.folder)!r})"

    @property
    def rows(self) -> list[dict[str, Any]]:
        return self.result["rows"]

    @property
    def checks(self) -> list[dict[str, Any]]:
        return self.result["checks"]

    def path(self, n: int, replica: int) -> Floats:
        """The training path X_1..X_n, as (n, dim)."""
        return read_replica(self.folder / PATHS, ["paths"], self._check(n, replica))[0][: int(n)].copy()

    def model(self, n: int, replica: int) -> "torch.nn.Module":
        """The network trained on that path, in float64: (batch, window, dim) to (batch, outputs)."""
        from markovgen.models.transformer import Transformer

        replica, architecture = self._check(n, replica), Architecture.from_dict(self.result["architecture"])
        names = list(architecture.shapes())
        arrays = read_replica(self.folder / WEIGHTS, [weight_key(int(n), name) for name in names], replica)
        return Transformer(architecture, dict(zip(names, arrays, strict=True))).eval()

    def _check(self, n: int, replica: int) -> int:
        settings = self.result["settings"]
        if n not in settings["n"]:
            raise InputError(f"this run has no n = {n!r}; choose from: {', '.join(map(str, settings['n']))}")
        return check_int("replica", replica, 0, settings["replicas"] - 1)


def load_run(folder: str | os.PathLike[str]) -> SavedRun:
    """Open the folder that `markovgen run` wrote."""
    return SavedRun(Path(folder).expanduser())
