"""The finished cells of a sweep, or one run, as tables that an analysis can group."""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from markovgen.common.strict_json import Json
from simulators.arrays import Floats

WHERE = ["n", "t", "s", "future"]
PATH = ["seed", "replica"]  # rows that share these share a path's noise, whatever else differs
# These choose which rows are made. Runs that differ only in them are one setup, and are pooled.
WITHIN = {*WHERE, "seed", "replicas", "checks"}
# All that a path's distance from the law, and its bound, depend on.
OF_THE_PATHS = ("process", "dim", "window", "task", "delta", "assume_kappa")
# Present in `Evidence.rows` even if no run has them.
NUMBERS = (
    *("n", "t", "s", "empirical_risk", "future_risk", "future_risk_error", "gap", "w1", "distance_lower"),
    *("distance_upper", "norm", "norm_lower", "bound", "risk_bound", "trivial_bound", "log10_class_bound"),
)
OTHERS = ("future_risk_kind", "distance_kind", "norm_kind", "bound_kind", "bound_route", "vacuous", "diverged")
OF_DISTANCES = ("paths", "mean", "mean_lower", "mean_upper", "quantile", "surely_above", "possibly_above")
OF_BOUNDS = ("value", "transient", "paper")
OF_RATES = ("n", "s", "paths", "mean_lower", "mean_upper", "deviation_lower", "deviation_upper")


@dataclass(frozen=True)
class Run:
    axes: Mapping[str, Any]  # where it lies in its study; "case" is a case's label
    document: Json

    @property
    def label(self) -> str:
        return describe(self.axes) or self.document["process"]["name"]


@dataclass(frozen=True, eq=False)
class Setup:
    """Runs whose settings agree, apart from WITHIN."""

    index: int
    label: str
    settings: Mapping[str, Any]  # a process's parameters are "param.NAME"
    runs: Sequence[Run]

    @property
    def process(self) -> dict[str, Any]:
        return self.runs[0].document["process"]

    @property
    def inputs(self) -> int:
        return self.runs[0].document.get("inputs") or self.process["dim"]

    @property
    def kappa(self) -> float:
        """The κ under test. A table of data has none, and NaN keeps it out of every fit that needs one."""
        known = (self.settings.get("assume_kappa"), self.process["kappa"], math.nan)
        return next(value for value in known if value is not None)

    @property
    def control(self) -> bool:
        """Whether its constants are only a claim, which the theory does not stand behind."""
        return bool(self.process.get("breaks")) or self.kappa < (self.process["kappa"] or 0)

    @property
    def paths_key(self) -> str:
        """Equal for setups that differ only in their networks, and so measure the same distances."""
        return key({name: value for name, value in self.settings.items() if about_the_paths(name)})


class Evidence:
    """In every table, `setup` indexes `setups`, t is a float, and what is null or absent is NaN."""

    def __init__(self, runs: Sequence[Run]) -> None:
        self.runs = runs
        self.setups = _setups(runs)

    @cached_property
    def rows(self) -> pd.DataFrame:
        """Every row once, with the `distance_bound` and `transient_bound` of its N, t, s and future."""
        rows = self._table("rows", NUMBERS, OTHERS).drop_duplicates(["setup", *PATH, *WHERE])
        bounds = self.distances[["setup", *WHERE, "value", "transient"]].drop_duplicates(["setup", *WHERE])
        bounds = bounds.rename(columns={"value": "distance_bound", "transient": "transient_bound"})
        rows = rows.drop(columns=["distance_bound", "transient_bound"], errors="ignore")
        return rows.merge(bounds, "left", on=["setup", *WHERE]).reset_index(drop=True)

    @cached_property
    def distances(self) -> pd.DataFrame:
        """The runs' `distances`, with the `value`, `transient`, `paper`, `vacuous` and `kind` of each one's bound."""
        table = self._table("distances", ("n", "t", "s", *OF_DISTANCES, *OF_BOUNDS), ("vacuous", "kind"))
        return table.sort_values("paths", kind="stable").drop_duplicates(["setup", "seed", *WHERE], keep="last")

    @cached_property
    def rates(self) -> pd.DataFrame:
        """The runs' `rates`: distances to the stationary law, on fresh paths for each N."""
        return self._table("rates", OF_RATES, ()).drop_duplicates(["setup", "seed", "n", "s"])

    @cached_property
    def stationary(self) -> pd.DataFrame:
        """For each network and s, its row at the latest t, unless that still depends on the path's end."""
        rows = self.rows[(self.rows["future"] == "marginal") | (self.rows["t"] == math.inf)]
        return rows.sort_values("t", kind="stable").drop_duplicates(["setup", *PATH, "n", "s"], keep="last")

    def place(self, setup: int, n: float | None, t: float | None, s: float | None, future: str | None) -> str:
        """A cell in words, by what sets it apart from the others. What is None is left out."""
        where = {"n": n, "t": t, "s": s, "future": future}
        varied = describe({name: at for name, at in where.items() if at is not None and name in (*self.varied, "n")})
        return ", ".join(filter(None, (self.setups[setup].label * (len(self.setups) > 1 or not varied), varied)))

    @cached_property
    def varied(self) -> list[str]:
        return [name for name in WHERE if self.rows[name].nunique() > 1]

    def _table(self, part: str, numbers: Sequence[str], others: Sequence[str]) -> pd.DataFrame:
        def flat(record: dict[str, Any]) -> dict[str, Any]:
            bound = record.get("bound") or {} if part == "distances" else {}
            return record | {name: bound[name] for name in (*OF_BOUNDS, "vacuous", "kind") if name in bound}

        defaults = {"t": math.inf, "s": 1, "future": "marginal", "replica": 0}
        table = pd.DataFrame.from_records(
            [
                defaults | flat(record) | {"setup": setup.index, "seed": run.document["settings"].get("seed", 0)}
                for setup in self.setups
                for run in setup.runs
                for record in run.document.get(part) or []
            ]
        )
        table = table.reindex(columns=list(dict.fromkeys([*table, "setup", "seed", *defaults, *numbers, *others])))
        types = dict.fromkeys(numbers, float) | {"setup": int, "seed": int, "future": object}
        return table.astype(types)


def by_path(rows: pd.DataFrame, level: str, values: Any) -> tuple[Floats, Floats]:
    """The distinct values of the column `level`, and a (path, level) array of `values` with NaN for what is absent."""
    levels, columns = np.unique(rows[level].to_numpy(), return_inverse=True)
    paths, places = np.unique(rows[PATH].to_numpy(), axis=0, return_inverse=True)
    table = np.full((len(paths), len(levels)), np.nan)
    table[places.ravel(), columns] = values
    return levels, table


def about_the_paths(setting: str) -> bool:
    return setting in OF_THE_PATHS or setting.startswith("param.")


def key(value: Any) -> str:
    return json.dumps(value, sort_keys=True, default=str)


def describe(settings: Mapping[str, Any]) -> str:
    """As in "sin-bm, sigma = 0.5, N = 256"."""

    def part(name: str, value: Any) -> str:
        if name in ("case", "process", "future") and value is not None:
            return spell(value)
        return f"{'N' if name == 'n' else name.removeprefix('param.').replace('_', '-')} = {spell(value)}"

    return ", ".join(part(name, value) for name, value in settings.items())


def spell(value: Any) -> str:
    if isinstance(value, Mapping):
        return f"({describe(value)})"
    if isinstance(value, list | tuple):
        return spell(value[0]) if len(value) == 1 else f"[{', '.join(map(spell, value))}]"
    if value in (math.inf, "inf"):
        return "∞"
    return f"{value:.12g}" if isinstance(value, float) else "none" if value is None else str(value)


def varying(all_settings: Iterable[Mapping[str, Any]]) -> list[str]:
    """The names whose values are not all the same. A parameter that only one process has does not count for that."""
    values = defaultdict(set)
    for settings in all_settings:
        for name, value in settings.items():
            values[name].add(key(value))
    return [name for name, seen in values.items() if len(seen) > 1]


def _setups(runs: Sequence[Run]) -> list[Setup]:
    groups: dict[str, tuple[dict[str, Any], list[Run]]] = {}
    for run in runs:
        settings = {name: value for name, value in run.document["settings"].items() if name not in WITHIN}
        settings |= {f"param.{name}": value for name, value in (settings.pop("param", None) or {}).items()}
        groups.setdefault(key(settings), (settings, []))[1].append(run)

    def by_axes(members: list[Run]) -> str:
        unsteady = WITHIN | set(varying(run.axes for run in members))
        return describe({name: value for name, value in members[0].axes.items() if name not in unsteady})

    labels = [by_axes(members) for _, members in groups.values()]
    uses, varied = Counter(labels), varying(settings for settings, _ in groups.values())
    setups = []
    for index, (label, (settings, members)) in enumerate(zip(labels, groups.values(), strict=True)):
        if not label or uses[label] > 1:
            label = describe({name: settings[name] for name in varied if name in settings})
        setups.append(Setup(index, label or members[0].document["process"]["name"], settings, members))
    return setups
