"""A study's cells, each checked and given its key before any work starts."""

import functools
import hashlib
import json
import re
import warnings
from dataclasses import dataclass

from markovgen.common.documents import to_json
from markovgen.common.strict_json import plain
from markovgen.learning.family import Cost
from markovgen.learning.own_files import load_model
from markovgen.runs.data.chain import ChainSource
from markovgen.runs.estimate import estimate
from markovgen.runs.plan import DECLARED, RunPlan, plan_run
from markovgen.runs.settings import storable
from markovgen.runs.targets import load_target
from markovgen.sweeps.document import IndexEntry
from markovgen.sweeps.sources import SourceFiles, located, read_source, references
from markovgen.sweeps.study import Settings, Study, flatten, nest
from simulators import Process
from simulators.errors import InputError

OF_PROCESS = ("process", "dim", "param")
LOADERS = {"model": load_model, "target": load_target}


@dataclass(frozen=True)
class PlannedCell:
    key: str
    axes: Settings
    given: Settings  # as the study has them
    settings: Settings  # all of them, as they are stored
    sources: dict[str, SourceFiles]  # by the reference as it is written
    estimate: Cost
    uses_a_gpu: bool

    def entry(self) -> IndexEntry:
        """Its line in the sweep's index."""
        return IndexEntry(self.key, plain(self.axes), self.settings, self.digests())

    def digests(self) -> dict[str, str]:
        return {written: source.digest for written, source in self.sources.items()}


def plan_cells(study: Study) -> list[PlannedCell]:
    planner = _Planner(study)
    cells = []
    with warnings.catch_warnings(record=True) as caught:
        for axes, given in study.points():
            try:
                cells.append(planner.cell(axes, given))
            except InputError as error:
                where = f"in the cell with {axes_as_written(axes)}: " if axes else "in [run]: "
                raise InputError(where + in_study_terms(str(error))) from None
    for message in dict.fromkeys(str(each.message) for each in caught):
        warnings.warn(in_study_terms(message), stacklevel=1)
    return cells


def axes_as_written(axes: Settings) -> str:
    """As a study would have them: `case = "slow", param.sigma = 0.5`."""
    return ", ".join(f"{name} = {json.dumps(plain(value), ensure_ascii=False)}" for name, value in axes.items())


def in_study_terms(message: str) -> str:
    """A run's messages name flags, and a study has keys."""
    keys = {name.replace("_", "-"): name for name in DECLARED}
    return re.sub(r"--([a-z][a-z-]*)", lambda flag: keys.get(flag[1], flag[0]), message)


class _Planner:
    def __init__(self, study: Study) -> None:
        self._folder = study.folder
        self._sources: dict[str, SourceFiles] = {}
        self._processes: dict[str, Process] = {}  # a user's takes a second to compile, so each is made once
        self._loaded = functools.cache(lambda load, reference: load(reference))  # nor is a model's file run twice

    def cell(self, axes: Settings, given: Settings) -> PlannedCell:
        plan = self._plan(given)
        settings = to_json(storable(plan.settings)) | references(given)
        return PlannedCell(
            key=self._key(given, settings),
            axes=axes,
            given=given,
            settings=settings,
            sources=self._sources_of(given),
            estimate=estimate(plan),
            uses_a_gpu=plan.objective.architecture.uses_a_gpu,
        )

    def _key(self, given: Settings, settings: Settings) -> str:
        """A digest of the given settings that make a difference, in their normal form.

        So spelling out a default changes no key, nor does a later release with more settings. Defaults depend on
        other settings, so the way to know one is to leave the setting out and look.
        """
        needed = flatten(given)
        dropped_any = True
        with warnings.catch_warnings(action="ignore"):
            while dropped_any:
                dropped_any = False
                for name in sorted(needed):
                    rest = {key: value for key, value in needed.items() if key != name}
                    if self._gives(nest(rest), settings):
                        needed = rest
                        dropped_any = True
        normal_form = flatten(settings)
        content = {name: normal_form.get(name, plain(value)) for name, value in needed.items()}
        return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]

    def _gives(self, given: Settings, settings: Settings) -> bool:
        try:
            resulting = to_json(storable(self._plan(given).settings)) | references(given)
        except InputError:
            return False
        return resulting == settings

    def _plan(self, given: Settings) -> RunPlan:
        process_settings = repr([given.get(name) for name in OF_PROCESS])
        with located(given, self._sources_of(given), "never") as settings:
            for name in LOADERS.keys() & references(given).keys():
                settings[name] = self._loaded(LOADERS[name], settings[name])
            if process_settings in self._processes:
                others = {name: value for name, value in settings.items() if name not in OF_PROCESS}
                return plan_run(**others, process=self._processes[process_settings])
            plan = plan_run(**settings)
            if "process" in references(given) and isinstance(plan.data, ChainSource):
                self._processes[process_settings] = plan.data.process
            return plan

    def _sources_of(self, given: Settings) -> dict[str, SourceFiles]:
        written = references(given).values()
        for reference in written:
            if reference not in self._sources:
                self._sources[reference] = read_source(reference, self._folder)
        return {reference: self._sources[reference] for reference in written}
