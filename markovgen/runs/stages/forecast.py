"""Signal and noise in f*(X_{n+1}), after Appendix E of "Reality Only Happens Once", in discrete time.

The signal is E[f*(X_{n+1}) | X_n], and the noise is the rest. Under the squared loss no forecaster's risk is below the
noise's variance, which is the Bayes risk.
"""

import numpy as np

from markovgen.learning.risks import Risk, sample_mean
from markovgen.learning.targets import Target
from markovgen.runs.records import Decomposition
from simulators import Process
from simulators.arrays import Floats

NODES = (96, 128)
STATES = 2048  # from the law, where there is no quadrature
DRAWS = 64  # of the next state, from each


def next_moments(
    process: Process, target: Target, state: Floats, rng: np.random.Generator, nodes: int = NODES[-1]
) -> tuple[Floats, float, bool]:
    """The signal at one state, the noise's variance there summed over outputs, and whether they came by quadrature."""
    law = process.conditional_law(state[None], 1)
    if rule := law.quadrature(nodes) if process.dim == 1 else None:
        values = target.function(rule.points[:, None], np)
        signal = rule.weights @ values
        return signal, float(rule.weights @ ((values - signal) ** 2).sum(axis=1)), True
    values = target.function(law.sample(DRAWS, rng)[:, None], np)
    return values.mean(axis=0), float(values.var(axis=0, ddof=1).sum()), False


def decompose(process: Process, target: Target, rng: np.random.Generator) -> Decomposition:
    """At stationarity, for a process whose state X_n is Markov."""
    law = process.law()
    if process.dim == 1 and law.quadrature(NODES[0]):
        totals = []
        noises = []
        exact = True
        for nodes in NODES:
            rule = law.quadrature(nodes)
            assert rule
            _, variances, by_rule = zip(
                *(next_moments(process, target, x, rng, nodes) for x in rule.points), strict=True
            )
            values = target.function(rule.points[:, None], np)
            totals.append(float(rule.weights @ ((values - rule.weights @ values) ** 2).sum(axis=1)))
            noises.append(float(rule.weights @ variances))
            exact &= all(by_rule)
        if exact:
            return Decomposition(*(Risk(fine, abs(fine - coarse), "numerical") for coarse, fine in (totals, noises)))
    values = target.function(law.sample(STATES * 16, rng)[:, None], np)
    squares = ((values - values.mean(axis=0)) ** 2).sum(axis=1)
    variances = tuple(next_moments(process, target, x, rng)[1] for x in law.sample(STATES, rng))
    return Decomposition(sample_mean(squares), sample_mean(np.array(variances)))
