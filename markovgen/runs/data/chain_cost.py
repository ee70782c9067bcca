"""A rough estimate of the time and memory that a run on a chain takes at one N, apart from training."""

import math

from markovgen.learning.family import Cost, ModelFamily
from markovgen.learning.task import Task
from markovgen.runs.data.source import evaluation_seconds
from markovgen.runs.settings import RunSettings
from markovgen.transformer.family import is_smooth

FUSED_SHARE = 0.3  # of torch's time, that a transformer's own code takes for one output
SOLVED_POINTS = 4096  # past about this, a distance in several dimensions moves to a grid


def chain_cost(settings: RunSettings, task: Task[ModelFamily], n: int) -> Cost:
    inputs = task.span * task.architecture.dim
    seconds = _scoring_seconds(settings, task, inputs, n) + _checking_seconds(settings, inputs, n)
    solver = 15 * min(n, SOLVED_POINTS) ** 2 if inputs > 1 and settings.distances else 0
    grid = 4e8 if inputs > 2 and _draws_own_paths(settings) else 0
    return Cost(seconds, max(solver, grid))


def _scoring_seconds(settings: RunSettings, task: Task[ModelFamily], inputs: int, n: int) -> float:
    """Risks, bounds and adversaries."""
    point = evaluation_seconds(task.architecture, n)
    laws = len(settings.t) * len(settings.future)
    points = n + laws * {1: 2e3, 2: 5e4, 3: 1.3e5}.get(inputs, settings.risk_samples)
    size = max(task.architecture.evaluation_size(n) / 3000, 1) ** 0.6
    if not is_smooth(task):
        return settings.replicas * ((point + 3.5e-5) * points + 0.3)
    orders = math.comb(inputs + settings.s[-1], inputs) / (inputs + 1)
    bound = {1: 0.012, 2: 0.02}.get(inputs, 0.07) + settings.effort * {1: 0.025, 2: 0.07, 3: 1.0}.get(inputs, 0.01)
    searches = min(settings.adversaries, settings.replicas) * laws
    return (
        settings.replicas * (FUSED_SHARE * point * points + bound * size * orders)
        + searches * 0.15 * size * settings.window
    )


def _checking_seconds(settings: RunSettings, inputs: int, n: int) -> float:
    """The distances of the training paths, and of the checks' own."""
    if inputs == 1:
        training_path = own_path = 7e-8 * n
        own_paths = 2000
    elif inputs == 2:
        training_path = 0.03 + 1.5e-5 * n
        own_path = 1e-3 + 8e-6 * n
        own_paths = 64
    else:
        training_path = own_path = 0.25 + 2e-6 * n * inputs
        training_paths_serve = settings.distances and settings.s == (1,) and settings.replicas >= 32
        own_paths = 6 if training_paths_serve else 32
    if not _draws_own_paths(settings):
        own_paths = 0
    training_paths = settings.replicas if settings.distances else 0
    scenarios = len(settings.t) * len(settings.future) * len(settings.s)
    transient = 0.1 / len(settings.n) if "transient" in settings.checks else 0
    return scenarios * (training_paths * training_path + own_paths * own_path) + transient


def _draws_own_paths(settings: RunSettings) -> bool:
    return not {"coverage", "rate"}.isdisjoint(settings.checks)
