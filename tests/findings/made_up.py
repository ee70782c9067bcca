"""Runs with a known truth, so that each analysis can be seen to come out either way.

Whatever a test does not set comes from the records' defaults, or from a stored run, so new fields need nothing here.
"""

import math
from dataclasses import fields, replace
from pathlib import Path

import numpy as np

from markovgen.findings.pool import Pool
from markovgen.findings.registry import ANALYSES
from markovgen.findings.setups import PlacedRun
from markovgen.pages.parts import Table
from markovgen.runs.files import read_result
from markovgen.runs.records import Check, DataRecord, Row, ScenarioDistances
from markovgen.runs.settings import RunSettings

LENGTHS = (256, 1024, 4096)
_, STORED = read_result(Path(__file__).parents[1] / "fixtures" / "format-1")
EMPTY = replace(STORED, rows=[], checks=[], distances=[], rates=[], transients=[], curves=None)


def record(kind, **given):
    """With None for every field that is not given."""
    return kind(**dict.fromkeys(item.name for item in fields(kind)) | given)


def row(n, replica, *, t=math.inf, s=1, future="marginal", **given):
    return Row(n=n, t=t, s=s, future=future, replica=replica, diverged=False, **given)


def run(
    label="a",
    *,
    kappa=0.5,
    exponent=-0.5,
    scale=1.0,
    bound=3.0,
    replicas=48,
    n=LENGTHS,
    s=1,
    breaks=None,
    checks=None,
    fields=None,
    **settings,
):
    """Distances near scale·N^exponent under a bound of bound/√N. Gaps are half of them, and norms are 1."""
    settings = RunSettings(**{"process": label, "dim": 1, **settings})
    rows = []
    distances = []
    for length in n:
        own = np.random.default_rng([settings.seed, length]).normal(size=replicas)
        shared = np.random.default_rng([settings.seed, 0]).normal(size=replicas)
        values = scale * length**exponent * np.exp(0.05 * own + 0.2 * shared)
        limit = bound / math.sqrt(length)
        terms = replace(STORED.distances[0].bound, value=limit, transient=0.0, paper=None, vacuous=limit >= 1)
        measured = {"paths": replicas, "quantile": np.quantile(values, 0.95), "surely_above": None}
        distances.append(ScenarioDistances(length, math.inf, s, "marginal", terms, **measured))
        for replica, value in enumerate(values):
            usual = {
                "distance_lower": value,
                "distance_upper": value,
                "empirical_risk": 1.0,
                "future_risk": 1 + value / 2,
                "future_risk_error": 0.0,
                "future_risk_kind": "numerical",
                "gap": value / 2,
                "norm": 1.0,
                "bound": limit,
                "vacuous": limit >= 1,
            }
            rows.append(row(length, replica, s=s, **usual | (fields or {})))
    document = replace(
        EMPTY,
        process=DataRecord(settings.process, settings.dim, dict(settings.param), kappa, breaks=breaks),
        inputs=settings.dim,
        settings=settings,
        rows=rows,
        distances=distances,
        rates=[],
        checks=[record(Check, name=name, verdict=verdict, cases=()) for name, verdict in (checks or {}).items()],
    )
    return PlacedRun({"case": label}, document)


def ask(analysis, *runs):
    return ANALYSES[analysis].answer(Pool(runs))


def records(answer, name):
    [table] = [part for part in answer.parts if isinstance(part, Table) and part.name == name]
    return [dict(zip(table.columns, entries, strict=True)) for entries in table.rows]


def said(answer):
    return " ".join(answer.findings)
