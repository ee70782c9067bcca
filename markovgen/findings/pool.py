"""The finished cells of a sweep, or one run, pooled into tables that an analysis can group."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import fields
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from markovgen.common.documents import to_json
from markovgen.common.strict_json import Json
from markovgen.findings.labels import describe
from markovgen.findings.setups import SCENARIO, PlacedRun, Setup, group_into_setups
from markovgen.runs.checks.networks import ROUNDING, STANDARD_ERRORS
from markovgen.runs.document import RunDocument
from markovgen.runs.records import RatePoint, ScenarioDistances
from simulators.arrays import Floats

PATH = ["seed", "replica"]  # rows that share these share a path's noise, whatever else differs
# The columns that are made floats, with NaN for null.
ROW_NUMBERS = (
    *("n", "t", "s", "empirical_risk", "future_risk", "future_risk_error", "gap", "w1", "distance_lower"),
    *("distance_upper", "norm", "norm_lower", "bound", "risk_bound", "trivial_bound", "log10_class_bound"),
    "held_out_bound",
)
BOUND_NUMBERS = ("distance_bound", "transient_bound", "paper_form")
DISTANCE_NUMBERS = ("n", "t", "s", "paths", "quantile", "surely_above", "possibly_above", *BOUND_NUMBERS)
RATE_NUMBERS = tuple(item.name for item in fields(RatePoint) if item.name != "kind")


class Pool:
    """In every table, the column `setup` indexes `setups`, and `seed` is the run's."""

    def __init__(self, runs: Sequence[PlacedRun]) -> None:
        self.runs = runs
        self.setups = group_into_setups(runs)

    @cached_property
    def rows(self) -> pd.DataFrame:
        """Every row once, with the BOUND_NUMBERS of its scenario."""
        rows = self._table(lambda document: map(to_json, document.rows), ROW_NUMBERS, ["future"])
        rows = rows.drop_duplicates(["setup", *PATH, *SCENARIO])
        bounds = self.distances[["setup", *SCENARIO, *BOUND_NUMBERS]].drop_duplicates(["setup", *SCENARIO])
        return rows.merge(bounds, "left", on=["setup", *SCENARIO]).reset_index(drop=True)

    @cached_property
    def distances(self) -> pd.DataFrame:
        """Each scenario's bound on the distance. Of two runs with one seed, the one with more paths counts."""
        words = ("future", "bound_kind", "vacuous")
        table = self._table(lambda document: map(_distance_columns, document.distances), DISTANCE_NUMBERS, words)
        return table.sort_values("paths", kind="stable").drop_duplicates(["setup", "seed", *SCENARIO], keep="last")

    @cached_property
    def rates(self) -> pd.DataFrame:
        """Mean distances to the stationary law, on the checks' own paths, which are fresh for each N."""
        table = self._table(lambda document: map(to_json, document.rates), RATE_NUMBERS)
        return table.drop_duplicates(["setup", "seed", "n", "s"])

    @cached_property
    def stationary(self) -> pd.DataFrame:
        """For each network and s, its row at the latest t, unless that still depends on the path's end."""
        rows = self.rows[(self.rows["future"] == "marginal") | (self.rows["t"] == math.inf)]
        return rows.sort_values("t", kind="stable").drop_duplicates(["setup", *PATH, "n", "s"], keep="last")

    @cached_property
    def varied(self) -> list[str]:
        """Those of N, t, s and the future that take more than one value."""
        return [name for name in SCENARIO if self.rows[name].nunique() > 1]

    def place(self, setup: int, n: float | None, t: float | None, s: float | None, future: str | None) -> str:
        """A setup's scenario in words, by N and by what sets it apart from the others. What is None is left out."""
        scenario = {"n": n, "t": t, "s": s, "future": future}
        worth_naming = ("n", *self.varied)
        words = describe({name: at for name, at in scenario.items() if at is not None and name in worth_naming})
        label = self.setups[setup].label
        if not words:
            return label
        return f"{label}, {words}" if len(self.setups) > 1 else words

    def with_order(self, setup: Setup, s: float) -> str:
        """The setup's label, and s if there are several."""
        return f"{setup.label}, s = {s:.0f}" if "s" in self.varied else setup.label

    def _table(
        self, records_of: Callable[[RunDocument], Iterable[Json]], numbers: Sequence[str], others: Sequence[str] = ()
    ) -> pd.DataFrame:
        """The columns in `numbers` and `others` are there even if no run has any record."""
        records = []
        for setup in self.setups:
            for run in setup.runs:
                origin = {"setup": setup.index, "seed": run.document.settings.seed}
                records += [record | origin for record in records_of(run.document)]
        table = pd.DataFrame.from_records(records)
        table = table.reindex(columns=list(dict.fromkeys([*table, "setup", "seed", *numbers, *others])))
        types: dict[str, type] = {"setup": int, "seed": int}
        types |= dict.fromkeys(numbers, float)
        types |= dict.fromkeys(others, object)
        return table.astype(types)


def _distance_columns(distances: ScenarioDistances) -> Json:
    return to_json(distances.scenario) | {
        "paths": distances.paths,
        "quantile": distances.quantile,
        "surely_above": distances.surely_above,
        "possibly_above": distances.possibly_above,
        "distance_bound": distances.bound.value,
        "transient_bound": distances.bound.transient,
        "paper_form": distances.bound.paper,
        "bound_kind": distances.bound.kind,
        "vacuous": distances.bound.vacuous,
    }


def groups(table: pd.DataFrame, columns: str | list[str]) -> dict[Any, pd.DataFrame]:
    """The table's parts, by their values in these columns."""
    return dict(list(table.groupby(columns)))


def by_path(rows: pd.DataFrame, level: str, values: Any) -> tuple[Floats, Floats]:
    """The distinct values of the column `level`, and a (path, level) array of `values` with NaN for what is absent."""
    levels, columns = np.unique(rows[level].to_numpy(), return_inverse=True)
    paths, places = np.unique(rows[PATH].to_numpy(), axis=0, return_inverse=True)
    table = np.full((len(paths), len(levels)), np.nan)
    table[places.ravel(), columns] = values
    return levels, table


def risk_error(rows: pd.DataFrame) -> pd.Series:
    """How far each future risk may be from the truth, as in the `gap` check."""
    scale = np.where(rows["future_risk_kind"] == "numerical", 1, STANDARD_ERRORS)
    return rows["future_risk_error"].fillna(0) * scale + ROUNDING * rows["future_risk"].fillna(0)
