"""The files that a sweep was made from, or consists of."""

import os
from pathlib import Path

from markovgen.common.folder import FILES
from markovgen.common.inputs import Inputs
from markovgen.sweeps.storage import CELLS, INDEX, RUNS, read_index


def sweep_inputs(folder: Path) -> Inputs:
    """An older index has no `inputs`, only each path as the study gives it."""
    index = read_index(folder)
    sources = {item for entry in index.cells for item in entry.sources.items()}
    digests = {content for _, content in sources}
    if index.inputs is not None:
        return Inputs([*(folder / path for path in index.inputs), *sweep_files(folder)], digests)
    named = [Path(os.path.expanduser(written)) for written, _ in sources]
    return Inputs([*named, *sweep_files(folder)], digests, [f"{index.name}.toml"])


def sweep_files(folder: Path) -> list[Path]:
    kept = [file for file in folder.glob(f"{RUNS}/*/*") if file.name in FILES]
    return [folder / INDEX, *folder.glob(f"{CELLS}/*.json"), *kept]
