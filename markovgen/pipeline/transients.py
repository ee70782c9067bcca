"""How far the law at small t is from the stationary one."""

import functools

from markovgen.checks.transient import transient_times
from markovgen.core.records import Transient
from markovgen.distances.line import w1_between_laws
from markovgen.pipeline.context import Context


def transients(context: Context) -> list[Transient]:
    """From the run's start and from the worst one. Empty if the laws' marginals are not known."""
    process, times = context.process, transient_times(context.kappa)
    limit, between = process.law(), functools.cache(w1_between_laws)
    curves = []
    for name, chain in (("the run's start", process), ("the worst start", process.started_at(process.worst_start()))):
        laws = [chain.law(t) for t in times]
        if any(law.marginals() is None for law in (limit, *laws)):
            return []
        # In ℓ1, W1 is at least the sum over coordinates, and equals it between product laws.
        w1 = tuple(sum(map(between, law.marginals() or (), limit.marginals() or ())) for law in laws)
        scale = process.constants.coupling.value * chain.start_distance()
        exact = all(law.independent for law in (limit, *laws))
        curves.append(Transient(name, times, w1, tuple(scale * context.kappa**t for t in times), exact))
    return curves
