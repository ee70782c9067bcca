"""Runs grouped into setups. The runs of one setup measure the same things, so their rows are pooled."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from markovgen.common.documents import to_json
from markovgen.common.strict_json import Json
from markovgen.findings.labels import canonical, describe, is_process_parameter, only, varying
from markovgen.runs.document import RunDocument
from markovgen.runs.records import DataRecord
from markovgen.runs.settings import RunSettings

SCENARIO = ["n", "t", "s", "future"]
# These only choose which rows are made. Runs that differ in nothing else are one setup.
POOLED_OVER = {*SCENARIO, "seed", "replicas", "checks"}
# With the process's parameters, these are all that a path's distance from the law, and its bound, depend on.
OF_THE_PATHS = ("process", "dim", "window", "task", "delta", "assume_kappa")


@dataclass(frozen=True)
class PlacedRun:
    """A run, and where it lies in its study."""

    axes: Mapping[str, Any]  # "case" is a case's label
    document: RunDocument

    @property
    def label(self) -> str:
        return describe(self.axes) or self.document.process.name


@dataclass(frozen=True, eq=False)
class Setup:
    index: int
    label: str
    by_name: Json  # the settings that its runs share, as they are stored. A process's parameters are "param.NAME"
    runs: Sequence[PlacedRun]

    @property
    def document(self) -> RunDocument:
        """Its first run's, for what all of them share."""
        return self.runs[0].document

    @property
    def settings(self) -> RunSettings:
        return self.document.settings

    @property
    def process(self) -> DataRecord:
        return self.document.process

    @property
    def inputs(self) -> int:
        return self.document.inputs

    @property
    def kappa(self) -> float:
        """The κ under test. A table of data has none, and NaN keeps it out of every fit that needs one."""
        if self.settings.assume_kappa is not None:
            return self.settings.assume_kappa
        return math.nan if self.process.kappa is None else self.process.kappa

    @property
    def control(self) -> bool:
        """Whether it breaks an assumption on purpose, or claims too small a κ. The theory then promises nothing."""
        return bool(self.process.breaks) or self.kappa < (self.process.kappa or 0)

    @cached_property
    def paths_key(self) -> str:
        """Equal for setups that differ only in their networks, and so measure the same distances."""
        return canonical({name: value for name, value in self.by_name.items() if about_the_paths(name)})


def about_the_paths(setting: str) -> bool:
    return setting in OF_THE_PATHS or is_process_parameter(setting)


def group_into_setups(runs: Sequence[PlacedRun]) -> list[Setup]:
    """Each is labelled by its place on the study's axes, or by its settings where that does not tell it apart."""
    groups = defaultdict(list)
    for run in runs:
        groups[canonical(_shared_settings(run))].append(run)
    all_settings = [_shared_settings(members[0]) for members in groups.values()]
    labels = [_label_from_axes(members) for members in groups.values()]
    uses = Counter(labels)
    varied = varying(all_settings)
    setups = []
    for index, members in enumerate(groups.values()):
        label = labels[index]
        if not label or uses[label] > 1:
            label = describe(only(all_settings[index], varied)) or members[0].document.process.name
        setups.append(Setup(index, label, all_settings[index], members))
    return setups


def _shared_settings(run: PlacedRun) -> Json:
    stored = to_json(run.document.settings)
    parameters = stored.pop("param")
    shared = {name: value for name, value in stored.items() if name not in POOLED_OVER}
    return shared | {f"param.{name}": value for name, value in parameters.items()}


def _label_from_axes(members: Sequence[PlacedRun]) -> str:
    within_the_setup = POOLED_OVER | set(varying(run.axes for run in members))
    return describe({name: value for name, value in members[0].axes.items() if name not in within_the_setup})
