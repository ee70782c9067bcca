"""A sweep as problems, which are data and a target, and the learners that were tried on each."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from markovgen.common.strict_json import Json
from markovgen.composition.targets import PredictedRates
from markovgen.findings.labels import canonical, describe, is_process_parameter, only, spell, varying
from markovgen.findings.pool import PATH, Pool, groups
from markovgen.findings.setups import Setup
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
RECIPE = ("regulariser", "schedule")  # their values need no name before them
Unit = Literal["seed", "replica"]  # what is independent, and so what an interval is taken over


@dataclass(frozen=True, eq=False)
class TrainedLearner:
    """One learner's networks on one problem."""

    variant: str  # what tells it from the problem's other learners with the same model, or empty
    setup: Setup
    rows: pd.DataFrame  # one for each network that did not diverge, with its `unit` and its `error`

    @property
    def model(self) -> str:
        return str(self.setup.settings.model)

    @property
    def name(self) -> str:
        name = NAMES.get(self.model, self.model)
        return f"{name} ({self.variant})" if self.variant else name

    def logs(self, column: str) -> pd.DataFrame:
        """The mean logarithm of a column, by unit and N. It is NaN where the value is absent or not positive."""
        values = self.values(column)
        logs = np.log(values.where((values > 0) & np.isfinite(values)))
        by_unit_and_n = logs.groupby([self.rows["unit"], self.rows["n"]]).mean().unstack()
        return by_unit_and_n.dropna(axis=1, how="all")

    def values(self, column: str) -> pd.Series:
        """All NaN for a column that this learner's rows lack."""
        return self.rows.reindex(columns=[column])[column].astype(float)

    @cached_property
    def log_errors(self) -> pd.DataFrame:
        return self.logs("error")

    @property
    def no_better_than_a_constant(self) -> pd.Series:
        """By N, whether the mean of the training labels does as well."""
        return (self.log_errors - self.logs("constant_risk")).mean() >= 0


@dataclass(frozen=True, eq=False)
class LearningProblem:
    label: str
    learners: Sequence[TrainedLearner]  # the accordion net first, if there is one
    unit: Unit

    @property
    def setup(self) -> Setup:
        return self.learners[0].setup

    @property
    def drawn(self) -> bool:
        """Whether the target is a drawn function. Otherwise the problem is a table."""
        return self.setup.document.predicted is not None

    @property
    def predicted(self) -> PredictedRates:
        """Only for a drawn target."""
        predicted = self.setup.document.predicted
        assert predicted is not None
        return predicted

    @property
    def measure(self) -> str:
        classifies = self.learners[0].values("future_error_rate").notna().any()
        return "error rate" if classifies else "test loss"

    @property
    def independent(self) -> bool:
        """Whether the training examples are known to be."""
        return self.setup.process.kappa == 0 and self.setup.settings.span == 1


def learning_problems(pool: Pool) -> list[LearningProblem]:
    """Those with a drawn target or a table, which are the paper's kinds."""
    rows = pool.stationary.dropna(subset="future_risk")
    at_the_lowest_order = rows.sort_values("s", kind="stable").drop_duplicates(["setup", *PATH, "n"])
    rows_of = groups(at_the_lowest_order, "setup")
    by_data = defaultdict(list)
    for setup in pool.setups:
        if setup.index in rows_of and (setup.document.predicted or setup.settings.table):
            by_data[canonical(data_settings(setup))].append(setup)
    labels = _problem_labels([setups[0] for setups in by_data.values()])
    return [_problem(label, setups, rows_of) for label, setups in zip(labels, by_data.values(), strict=True)]


def data_settings(setup: Setup) -> Json:
    return {name: value for name, value in setup.by_name.items() if name in OF_THE_DATA or is_process_parameter(name)}


def dimensions(predicted: PredictedRates) -> str:
    """As in "15 → 3 → 20"."""
    return " → ".join(map(str, predicted.dims))


def the(name: str) -> str:
    """A learner's name, within a sentence."""
    return name if name.startswith(("kernel", "your ")) else f"the {name}"


def _problem(label: str, setups: list[Setup], rows_of: Mapping[int, pd.DataFrame]) -> LearningProblem:
    setups = sorted(setups, key=_rank)
    # A seed draws a target of its own. Replicas share theirs, so they are no evidence about other targets.
    seeds = {seed for setup in setups for seed in rows_of[setup.index]["seed"]}
    unit: Unit = "seed" if len(seeds) > 1 else "replica"
    learners = [
        TrainedLearner(variant, setup, _with_errors(rows_of[setup.index], setup, unit))
        for variant, setup in zip(_variants(setups), setups, strict=True)
    ]
    return LearningProblem(label, learners, unit)


def _rank(setup: Setup) -> int:
    """The model's place in NAMES. Any other model comes last."""
    model = setup.settings.model
    return list(NAMES).index(model) if model in NAMES else len(NAMES)


def _with_errors(rows: pd.DataFrame, setup: Setup, unit: Unit) -> pd.DataFrame:
    error = rows["future_risk"]
    if "future_error_rate" in rows and rows["future_error_rate"].notna().all():
        error = rows["future_error_rate"].astype(float).clip(lower=_half_a_mistake(setup))
    return rows.assign(unit=rows[unit], error=error)


def _half_a_mistake(setup: Setup) -> float:
    """The error rate that stands for no mistake at all, since 0 has no logarithm."""
    if setup.process.table:
        return 0.5 / (HELD_OUT * setup.process.parameters["rows"])
    return 0.5 / setup.settings.risk_samples


def _problem_labels(setups: Sequence[Setup]) -> list[str]:
    kappas = {f"{setup.process.kappa:.3g}" for setup in setups if setup.process.kappa is not None}
    labels = []
    for setup in setups:
        label = _target_label(setup)
        if len(kappas) > 1 and setup.process.kappa is not None:
            label += f", κ = {setup.process.kappa:.3g}"
        labels.append(label)
    return _distinct(labels, [data_settings(setup) for setup in setups])


def _target_label(setup: Setup) -> str:
    predicted = setup.document.predicted
    if predicted is None:
        return setup.process.name
    group = setup.settings.target_param.get("group")
    if group:
        return f"{group}, {dimensions(predicted)}"
    return f"{dimensions(predicted)}, ν = ({', '.join(map(spell, predicted.nu))})"


def _variants(setups: Sequence[Setup]) -> list[str]:
    """As in "weight-decay, cosine": first by the recipe, and then by any other setting."""
    models = [setup.settings.model for setup in setups]
    names = models
    for setting in RECIPE:
        names = _distinct(names, [only(setup.by_name, [setting]) for setup in setups])
    names = _distinct(names, [setup.by_name for setup in setups])
    return [name.removeprefix(model).removeprefix(", ") for name, model in zip(names, models, strict=True)]


def _distinct(names: Sequence[str], all_settings: Sequence[Mapping[str, Any]]) -> list[str]:
    """Equal names gain the settings that tell them apart."""
    namesakes = defaultdict(list)
    for name, settings in zip(names, all_settings, strict=True):
        namesakes[name].append(settings)
    distinct = []
    for name, settings in zip(names, all_settings, strict=True):
        apart = only(settings, varying(namesakes[name]))
        if not apart:
            distinct.append(name)
        elif len(apart) == 1 and set(apart) <= set(RECIPE):
            distinct.append(f"{name}, {spell(*apart.values())}")
        else:
            distinct.append(f"{name}, {describe(apart)}")
    return distinct
