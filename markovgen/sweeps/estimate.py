"""A rough estimate of a cell's time and memory, from its settings alone.

The constants are timings of the stages on one core of an AMD EPYC. They order the cells and scale the time left, and
no result depends on them.
"""

import math
from dataclasses import dataclass

from markovgen.learning.task import Task
from markovgen.runs.models import Kernel
from markovgen.runs.spec import RunSpec
from markovgen.transformer.architecture import Architecture

START_SECONDS = 5.0  # for a worker to load torch and the kernels
LOADED_BYTES = 5e8  # and what it then holds
COMPILED_SHARE = 0.35  # of the time of plain steps
SOLVED_POINTS = 4096  # past about this, a distance in several dimensions moves to a grid


@dataclass(frozen=True)
class Cost:
    seconds: float  # on one core
    memory: float  # bytes at the peak, in the process that runs it


def estimate(spec: RunSpec) -> Cost:
    task = spec.make_task()
    seconds = sum(_training(spec, task, n) + _scoring(spec, task, n) + _checking(spec, n) for n in spec.n)
    return Cost(0.03 + seconds, LOADED_BYTES + _memory(spec, task))


def _training(spec: RunSpec, task: Task, n: int) -> float:
    shape = task.architecture
    if isinstance(shape, Kernel):  # a search on a subsample, and one factorisation
        return spec.replicas * (1e-6 * min(n, 2000) ** 2 + 3e-8 * n**2 + 1.5e-11 * n**3)
    attends = isinstance(shape, Architecture)
    tokens = 2 * spec.window if attends and spec.window > 1 else 1
    overhead, product = (5.5e-4, 2.8e-10 * tokens) if attends else (2e-4, 1.5e-10)
    stacks = math.ceil(spec.replicas / 32)
    share = COMPILED_SHARE if spec.compile and task.smooth else 1.0
    return (
        share * spec.steps * (stacks * overhead * spec.depth + spec.replicas * product * spec.batch * shape.parameters)
    )


def _scoring(spec: RunSpec, task: Task, n: int) -> float:
    """Risks, bounds and adversaries."""
    shape, inputs = task.architecture, spec.inputs
    weights = 100 * n if isinstance(shape, Kernel) else shape.parameters
    point = spec.window * (7e-7 + 2e-10 * weights) + (0 if task.smooth or spec.table else 3.5e-5)
    nodes = 0 if spec.table else {1: 2e3, 2: 5e4, 3: 1.3e5}.get(inputs, spec.risk_samples)
    size, laws = max(weights / 3000, 1) ** 0.6, len(spec.t) * len(spec.future)
    orders = math.comb(inputs + spec.s[-1], inputs) / (inputs + 1)
    bound, adversary = 0.3, 0.0
    if task.smooth:
        bound = {1: 0.012, 2: 0.04}.get(inputs, 0.08) + spec.effort * {1: 0.06, 2: 0.25, 3: 1.0}.get(inputs, 0.3)
        bound, adversary = bound * size * orders, 0.25 * size * spec.window
    return (
        spec.replicas * (point * (n + laws * nodes) + bound) + min(spec.adversaries, spec.replicas) * laws * adversary
    )


def _checking(spec: RunSpec, n: int) -> float:
    """The distances of the training paths, and of the checks' own."""
    if spec.table:
        return 0.0
    cases, inputs = len(spec.t) * len(spec.future) * len(spec.s), spec.inputs
    if inputs == 1:
        training = own = 7e-8 * n
    else:
        own = 1e-3 + 2e-6 * n * inputs + (0.2 + 1.5e-7 * min(n, SOLVED_POINTS / 2) ** 2 if inputs > 2 else 0)
        training = (3e-8 if inputs == 2 else 1e-7) * min(n, SOLVED_POINTS) ** 2 + 2e-6 * n * inputs
    paths = {1: 2000, 2: 64}.get(inputs, 32) if _has_own_paths(spec) else 0
    transient = 0.1 / len(spec.n) if "transient" in spec.checks else 0
    return cases * (spec.distances * spec.replicas * training + paths * own) + transient


def _has_own_paths(spec: RunSpec) -> bool:
    return not spec.table and bool({"coverage", "rate"} & set(spec.checks))


def _memory(spec: RunSpec, task: Task) -> float:
    shape, longest = task.architecture, spec.n[-1]
    paths = 8 * longest * (spec.replicas * spec.state_dim + 8 * spec.inputs)
    if isinstance(shape, Kernel):
        return paths + 16 * longest**2
    weights = 4 * shape.parameters * spec.replicas * (len(spec.n) + 5)
    activations = 40 * spec.window * spec.depth * max(spec.hidden) * (2**11 + spec.batch)
    solver = 15 * min(longest, SOLVED_POINTS) ** 2 if spec.inputs > 1 and spec.distances and not spec.table else 0
    grid = 4e8 if spec.inputs > 2 and _has_own_paths(spec) else 0
    return paths + weights + max(activations, solver, grid)
