"""A labelled table, in place of a process and a target: rows to train on, and rows held out."""

import functools
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from markovgen.common.digests import file_digest
from markovgen.common.seeds import Purpose
from simulators.arrays import Floats
from simulators.errors import InputError, check_choice
from simulators.streams import generator

if TYPE_CHECKING:
    from markovgen.reading import FileTable

EXAMPLES = {"digits": "load_digits", "breast-cancer": "load_breast_cancer"}  # in scikit-learn
HELD_OUT = 0.25  # as in "How DNNs break the Curse of Dimensionality"
FEWEST_ROWS = 20
MOST_CLASSES = 256


@dataclass(frozen=True, eq=False)
class LabelledTable:
    name: str
    label: str
    columns: tuple[str, ...]
    classes: tuple[str, ...]
    features: Floats  # (rows, columns)
    codes: NDArray[np.intp]  # each row's class
    warnings: tuple[str, ...] = ()

    @property
    def pool(self) -> int:
        """The number of rows that are not held out."""
        return len(self.codes) - round(HELD_OUT * len(self.codes))

    def split(self, holdout: str, seed: int) -> tuple[Floats, Floats]:
        """Features in the unit cube and one-hot labels, with the pool's rows first.

        A feature becomes its mid-rank in the pool, so no held-out row has a say in the scaling.
        """
        rows = len(self.codes)
        order = generator(seed, Purpose.TABLE).permutation(rows) if holdout == "random" else np.arange(rows)
        columns = self.features[order].T
        known = np.sort(columns[:, : self.pool])
        ranks = [a.searchsorted(b, "left") + a.searchsorted(b, "right") for a, b in zip(known, columns, strict=True)]
        return np.transpose(ranks) / (2 * self.pool), np.eye(len(self.classes))[self.codes[order]]


def load_table(table: object, label: object) -> LabelledTable:
    if not isinstance(table, str):
        raise InputError(f"--table must be a file's path, or one of {', '.join(EXAMPLES)}; got {table!r}")
    if table in EXAMPLES:
        if label is not None:
            raise InputError(f"the example {table} has its own labels; leave out --label")
        return _example(table)
    if not isinstance(label, str | int):
        raise InputError("--table needs --label, the name or number of the column that holds the classes")
    file = Path(table).expanduser()
    labelled = _read(file, label, file_version(file))
    for message in labelled.warnings:
        warnings.warn(message, stacklevel=1)
    return labelled


def file_version(file: Path) -> object:
    """What tells this content of the file from any other. The reader explains a file that cannot be read."""
    try:
        if file.is_file():
            return file_digest(file)
        status = file.stat()  # a pipe can be read only once
    except (OSError, ValueError):
        return None
    return status.st_ino, status.st_mtime_ns


@functools.cache
def _example(name: str) -> LabelledTable:
    try:
        from sklearn import datasets
    except ImportError:
        raise InputError(f"the example {name} ships with scikit-learn; install that, or give a file") from None
    data = getattr(datasets, EXAMPLES[name])()
    columns, classes = (tuple(map(str, names)) for names in (data.feature_names, data.target_names))
    return LabelledTable(name, "class", columns, classes, data.data.astype(float), data.target.astype(np.intp))


@functools.lru_cache(maxsize=2)
def _read(file: Path, label: str | int, version: object) -> LabelledTable:
    from markovgen.reading import read_table

    table = read_table(file)
    names = list(table.names)
    by_number = label not in names and str(label).isdecimal() and 1 <= int(label) <= len(names)
    chosen = int(label) - 1 if by_number else names.index(check_choice("--label", label, names))
    features = [i for i in range(len(names)) if i != chosen and i not in table.row_labels]
    if not features:
        raise InputError(f"{file} has no column but the label and any row counter; it needs at least one feature")
    for i in sorted([chosen, *features]):
        column = table.columns[i]
        if column.dtype.kind != "f" and i != chosen:
            raise InputError(f"the feature {names[i]!r} is not numeric; encode it as numbers, or remove it")
        absent = ~np.isfinite(column) if column.dtype.kind == "f" else np.array([not each for each in column])
        if absent.any():
            raise InputError(f"{names[i]!r} has no value in data row {absent.argmax() + 1}; fill it, or remove the row")
    classes, codes = np.unique(table.columns[chosen], return_inverse=True)
    if len(codes) < FEWEST_ROWS:
        raise InputError(f"{file} has {len(codes)} rows; it needs at least {FEWEST_ROWS}")
    if not 2 <= len(classes) <= min(MOST_CLASSES, len(codes) // 2):
        raise InputError(f"{names[chosen]!r} has {len(classes)} distinct values; --label must name a column of classes")
    return LabelledTable(
        file.name,
        names[chosen],
        tuple(names[i] for i in features),
        tuple(f"{each:g}" if isinstance(each, float) else str(each) for each in classes),
        np.stack([table.columns[i] for i in features], axis=1),
        codes,
        tuple(f"in {file.name}, {message}" for message in _doubts(table, chosen, features)),
    )


def _doubts(table: "FileTable", chosen: int, features: list[int]) -> Iterator[str]:
    for message in table.warnings:
        names_a_flag = " --" in message
        yield f"{message} (that flag is for `markovgen read`; for a run, mend the file)" if names_a_flag else message
    leak = "would give the class away in a sorted file"
    for i, name in enumerate(table.names):
        if i in table.row_labels and i != chosen:
            yield f"left out {name!r}, which only labels the rows and {leak}; if it is a feature, rename it"
        elif i in features and (np.diff(table.columns[i]) == 1).all():
            yield f"the feature {name!r} counts the rows, and {leak}; remove it unless it is meant"
