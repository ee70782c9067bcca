"""A rough estimate of a run's time and memory, from its plan alone. No result depends on it."""

import warnings
from contextlib import suppress

from markovgen.common.settings import flag
from markovgen.common.text import count
from markovgen.learning.family import Cost
from markovgen.runs.plan import DECLARED, RunPlan, plan_run
from simulators.errors import InputError

START_SECONDS = 5.0  # for a process to load torch and the kernels
LOADED_BYTES = 5e8  # and what it then holds
FIXED_SECONDS = 0.03
LONG_SECONDS = 180
OF_THE_DATA = frozenset({"process", "param", "table", "label"})  # these say what to study, and are never blamed


def estimate(plan: RunPlan) -> Cost:
    settings = plan.settings
    architecture = plan.objective.architecture
    parts = [architecture.training_cost(settings, examples, settings.replicas) for examples in plan.examples]
    parts += [plan.data.cost(plan.objective, n) for n in settings.n]
    paths = 8 * settings.n[-1] * (settings.replicas * plan.data.dim + 8 * plan.inputs)
    weights = 4 * architecture.parameters * settings.replicas * len(settings.n)
    seconds = FIXED_SECONDS + sum(part.seconds for part in parts)
    return Cost(seconds, LOADED_BYTES + paths + weights + max(part.memory for part in parts))


def warn_if_long(plan: RunPlan, jobs: int, device: str) -> None:
    """The timings are a CPU's, so on a GPU the training is left out."""
    threads = min(jobs, plan.settings.replicas * len(plan.settings.n)) if plan.objective.architecture.parallel else 1
    seconds = _cpu_seconds(plan, device) / threads
    if seconds < LONG_SECONDS:
        return
    name, share = _costliest(plan, device)
    message = f"this run may take about {_duration(seconds)} on {threads} of this machine's cores; "
    if share < 0.5:
        message += f"{flag(name)} costs most, and at its default it would take about {_duration(share * seconds)}"
    else:
        message += "the time grows in proportion to --replicas"
    warnings.warn(message, stacklevel=4)


def _cpu_seconds(plan: RunPlan, device: str) -> float:
    if device == "cpu":
        return estimate(plan).seconds
    return sum(plan.data.cost(plan.objective, n).seconds for n in plan.settings.n)


def _costliest(plan: RunPlan, device: str) -> tuple[str, float]:
    """The given setting whose default would save most, and the share of the time that would be left."""
    seconds = _cpu_seconds(plan, device)
    shares = {"replicas": 1.0}
    for name in (name for name in DECLARED if name in plan.given and name not in OF_THE_DATA):
        others = {key: value for key, value in plan.given.items() if key != name}
        with warnings.catch_warnings(action="ignore"), suppress(InputError):  # the others may need this one
            shares[name] = _cpu_seconds(plan_run(**others), device) / seconds
    return min(shares.items(), key=lambda item: item[1])


def _duration(seconds: float) -> str:
    for unit, size in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if seconds >= 2 * size:
            return count(int(float(f"{seconds / size:.2g}") + 0.5), unit)
    return count(max(round(seconds), 1), "second")
