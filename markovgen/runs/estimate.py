"""A rough estimate of a run's time and memory, from its plan alone. No result depends on it."""

from markovgen.learning.family import Cost
from markovgen.runs.plan import RunPlan

START_SECONDS = 5.0  # for a process to load torch and the kernels
LOADED_BYTES = 5e8  # and what it then holds
FIXED_SECONDS = 0.03


def estimate(plan: RunPlan) -> Cost:
    settings = plan.settings
    architecture = plan.objective.architecture
    parts = [architecture.training_cost(settings, examples, settings.replicas) for examples in plan.examples]
    parts += [plan.data.cost(plan.objective, n) for n in settings.n]
    paths = 8 * settings.n[-1] * (settings.replicas * plan.data.dim + 8 * plan.inputs)
    weights = 4 * architecture.parameters * settings.replicas * len(settings.n)
    seconds = FIXED_SECONDS + sum(part.seconds for part in parts)
    return Cost(seconds, LOADED_BYTES + paths + weights + max(part.memory for part in parts))
