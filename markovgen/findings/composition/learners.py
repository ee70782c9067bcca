"""A sweep as problems, which are data and a target, and the learners that were tried on each."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from markovgen.findings.evidence import PATH, Evidence, Setup, describe, key, spell, varying
from markovgen.runs.data.labelled_table import HELD_OUT

OF_THE_DATA = ("process", "dim", "window", "task", "target", "target_param", "table", "label", "holdout", "loss")
NAMES = {
    "accordion": "accordion net",
    "residual": "residual net",
    "fully-connected": "fully connected net",
    "shallow": "shallow net",
    "kernel": "kernel ridge",
    "transformer": "transformer",
}
DEEP = ("accordion", "residual", "fully-connected")
FLAT = ("shallow", "kernel")  # the paper expects these to ignore a composition


@dataclass(frozen=True, eq=False)
class Learner:
    name: str
    setup: Setup
    rows: pd.DataFrame  # one for each network that did not diverge, with its `unit` and its `error`

    @property
    def model(self) -> str:
        return str(self.setup.settings.get("model", "transformer"))

    def logs(self, field: str = "error") -> pd.DataFrame:
        """The mean logarithm of a field, by unit and N. It is NaN where the field is absent or not positive."""
        values = self.values(field)
        logs = np.log(values.where((values > 0) & np.isfinite(values)))
        return logs.groupby([self.rows["unit"], self.rows["n"]]).mean().unstack().dropna(axis=1, how="all")

    def values(self, field: str) -> pd.Series:
        return self.rows.reindex(columns=[field])[field].astype(float)

    @cached_property
    def errors(self) -> pd.DataFrame:
        return self.logs()

    @property
    def unlearnt(self) -> pd.Series:
        """By N, whether the mean of the training labels does as well."""
        return (self.errors - self.logs("constant_risk")).mean() >= 0


@dataclass(frozen=True, eq=False)
class Problem:
    label: str
    learners: Sequence[Learner]  # the accordion net first, if there is one
    unit: str  # "seed", or "replica" if there is only one seed

    @property
    def setup(self) -> Setup:
        return self.learners[0].setup

    @property
    def predicted(self) -> Mapping[str, Any]:
        """Empty for a table."""
        return _predicted(self.setup)

    @property
    def measure(self) -> str:
        return "error rate" if "future_error_rate" in self.learners[0].rows.dropna(axis=1, how="all") else "test loss"

    @property
    def independent(self) -> bool:
        """Whether the training examples are known to be."""
        settings = self.setup.settings
        return (
            self.setup.process["kappa"] == 0 and settings.get("window", 1) == 1 and settings.get("task") != "forecast"
        )


def problems(evidence: Evidence) -> list[Problem]:
    """Those with a drawn target or a table, which are the paper's kinds."""
    rows = evidence.stationary
    rows = rows[rows["future_risk"].notna()].sort_values("s", kind="stable").drop_duplicates(["setup", *PATH, "n"])
    by_setup, groups = dict(list(rows.groupby("setup"))), defaultdict(list)
    for setup in evidence.setups:
        if setup.index in by_setup and (_predicted(setup) or setup.settings.get("table")):
            groups[key(data_settings(setup))].append(setup)
    found = []
    for label, setups in zip(_labels([setups[0] for setups in groups.values()]), groups.values(), strict=True):
        setups.sort(key=lambda setup: [*NAMES, setup.settings.get("model")].index(setup.settings.get("model")))
        # A seed draws a target of its own. Replicas share theirs, so they are no evidence about other targets.
        unit = "seed" if len({seed for setup in setups for seed in by_setup[setup.index]["seed"]}) > 1 else "replica"
        learners = [
            Learner(name, setup, _with_errors(by_setup[setup.index], setup, unit))
            for name, setup in zip(_names(setups), setups, strict=True)
        ]
        found.append(Problem(label, learners, unit))
    return found


def data_settings(setup: Setup) -> dict[str, Any]:
    return {name: each for name, each in setup.settings.items() if name in OF_THE_DATA or name.startswith("param.")}


def the(name: str) -> str:
    """A learner's name, within a sentence."""
    return name if name.startswith(("kernel", "your ")) else f"the {name}"


def capital(sentence: str) -> str:
    return sentence[:1].upper() + sentence[1:]


def _predicted(setup: Setup) -> Mapping[str, Any]:
    return setup.runs[0].document.get("predicted") or {}


def _with_errors(rows: pd.DataFrame, setup: Setup, unit: str) -> pd.DataFrame:
    error = rows["future_risk"]
    if "future_error_rate" in rows and rows["future_error_rate"].notna().all():
        # No mistake counts as half of one, since 0 has no logarithm.
        error = rows["future_error_rate"].astype(float).clip(0.5 / (HELD_OUT * setup.process["parameters"]["rows"]))
    return rows.assign(unit=rows[unit], error=error)


def _labels(setups: Sequence[Setup]) -> list[str]:
    def target(setup: Setup) -> str:
        if not (predicted := _predicted(setup)):
            return str(setup.process["name"])
        chain = " → ".join(map(str, predicted["dims"]))
        group = setup.settings["target_param"].get("group")
        return f"{group}, {chain}" if group else f"{chain}, ν = ({', '.join(map(spell, predicted['nu']))})"

    def process(setup: Setup) -> str:
        return "" if setup.process["kappa"] is None else f", κ = {setup.process['kappa']:.3g}"

    paths = len({process(setup) for setup in setups} - {""}) > 1
    return _distinct([target(each) + process(each) * paths for each in setups], list(map(data_settings, setups)))


def _names(setups: Sequence[Setup]) -> list[str]:
    names = [NAMES.get(model := setup.settings.get("model", "transformer"), model) for setup in setups]
    for settings in (("regulariser",), ("schedule",)):
        names = _distinct(names, [{name: setup.settings.get(name) for name in settings} for setup in setups])
    return _distinct(names, [setup.settings for setup in setups])


def _distinct(names: Sequence[str], settings: Sequence[Mapping[str, Any]]) -> list[str]:
    """Equal names gain the settings that tell them apart."""
    uses, found = Counter(names), []
    for name, own in zip(names, settings, strict=True):
        twins = [each for other, each in zip(names, settings, strict=True) if other == name and uses[name] > 1]
        apart = {setting: own[setting] for setting in varying(twins) if setting in own}
        words = spell(*apart.values()) if apart.keys() & {"regulariser", "schedule"} and len(apart) == 1 else None
        found.append(f"{name}, {words or describe(apart)}" if apart else name)
    return found
