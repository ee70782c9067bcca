"""Documents with a known truth, so that each analysis can be seen to come out either way."""

import math

import numpy as np
import pytest

from markovgen.findings.analyses import ANALYSES
from markovgen.findings.evidence import Evidence, Run

LENGTHS = (256, 1024, 4096)


def make_run(label="a", *, kappa=0.5, exponent=-0.5, scale=1.0, bound=3.0, replicas=48, n=LENGTHS, s=1, **settings):
    """Distances near scale·N^exponent under a bound of bound/√N. Gaps are half of them, and norms are 1."""
    breaks, checks, fields = settings.pop("breaks", None), settings.pop("checks", {}), settings.pop("fields", {})
    settings = {"process": label, "param": {}, "dim": 1, "delta": 0.05, "seed": 0, "assume_kappa": None, **settings}
    rows, distances = [], []
    for length in n:
        where = {"n": length, "t": "inf", "s": s, "future": "marginal"}
        own, shared = (np.random.default_rng([settings["seed"], each]).normal(size=replicas) for each in (length, 0))
        values, limit = scale * length**exponent * np.exp(0.05 * own + 0.2 * shared), bound / math.sqrt(length)
        terms = {"value": limit, "transient": 0.0, "paper": None, "kind": "proved", "vacuous": limit >= 1}
        distances.append(where | {"paths": replicas, "quantile": np.quantile(values, 0.95), "bound": terms})
        for replica, value in enumerate(values):
            rows.append(
                where
                | {"replica": replica, "diverged": False, "distance_lower": value, "distance_upper": value}
                | {"empirical_risk": 1.0, "future_risk": 1 + value / 2, "gap": value / 2, "future_risk_error": 0.0}
                | {"future_risk_kind": "numerical", "norm": 1.0, "bound": limit, "vacuous": limit >= 1}
                | fields
            )
    document = {
        "process": {"name": settings["process"], "dim": settings["dim"], "kappa": kappa, "breaks": breaks},
        "settings": settings,
        "rows": rows,
        "distances": distances,
        "checks": [{"name": name, "verdict": verdict, "finding": "…", "cases": []} for name, verdict in checks.items()],
    }
    return Run({"case": label}, document)


@pytest.fixture
def run():
    return make_run


@pytest.fixture
def ask():
    return lambda name, *runs: ANALYSES[name].answer(Evidence(runs))
