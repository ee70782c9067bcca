"""The checks that `--checks` names. Each takes a run's `Evidence`, and returns a `Check`."""

from collections.abc import Callable
from typing import Any

from simulators.registry import Registry

CHECKS: Registry[Callable[[Any], Any]] = Registry(
    {
        "duality": "markovgen.runs.checks.networks:duality",
        "coverage": "markovgen.runs.checks.paths:coverage",
        "rate": "markovgen.runs.checks.paths:rate",
        "transient": "markovgen.runs.checks.transient:transient",
        "gap": "markovgen.runs.checks.networks:gap",
    }
)
