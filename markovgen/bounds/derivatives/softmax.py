"""The softmax and self-attention (Definition 2).

The derivatives of log Σ exp(s_j) are the joint cumulants of the directions under the softmax's weights, and
attention is the first of them. This replaces the paper's Lemmas 3 to 6 and Corollaries 3 and 4, and keeps the
number of heads, which Corollary 4 leaves out.
"""

import math
from functools import lru_cache

import numpy as np

from markovgen.bounds.derivatives.caps import AttentionCaps
from markovgen.bounds.derivatives.jets import ALL, EACH, L1, Jet
from markovgen.bounds.derivatives.series import (
    MAX_TYPE_ORDER,
    ZERO,
    Algebra,
    Logs,
    Partition,
    by_level,
    derivatives_only,
    log,
    partitions,
)
from markovgen.bounds.derivatives.suprema import log_supremum

_LOG2 = math.log(2)


def _central_moment(b: int) -> float:
    """A bound on E|Y − EY|^b for Y in [0, 1], b ≥ 2."""
    if b == 2:
        return 1 / 4
    if b == 3:
        return 1 / 8
    return min(1 / 12, b**b / (b + 1) ** (b + 1) + 2.0 ** -(b + 1))


@lru_cache(maxsize=256)
def _cumulants(order: int, two_points: bool) -> Logs:
    """Entry n bounds the joint cumulant of any n variables with values in [−1, 1], for n = 1..order."""
    if two_points:
        return np.array([ZERO, 0.0] + [n * _LOG2 + log_supremum("sigmoid", n - 1) for n in range(2, order + 1)])
    moments = np.array([ZERO, ZERO] + [b * _LOG2 + math.log(_central_moment(b)) for b in range(2, order + 1)])
    logarithm = np.array([ZERO] + [math.lgamma(k) for k in range(1, order + 1)])  # its derivatives at 1
    out = by_level(order).compose(logarithm, moments)
    out[1] = 0.0
    return out


@lru_cache(maxsize=256)
def _relative(order: int, two_points: bool) -> Logs:
    """Entry k bounds |D^k p_j| / p_j along directions in [−1, 1], from p_j = exp(s_j − log Σ exp s)."""
    exponent = _cumulants(order, two_points).copy()
    exponent[1] = _LOG2
    return by_level(order).compose(np.zeros(order + 1), exponent)


def _largest_weight(size: int, log_spread: float) -> float:
    """The largest softmax weight when no two scores differ by more than the spread."""
    return -math.log1p((size - 1) * math.exp(-math.exp(min(log_spread, 7.0))))


def _indicator_cumulant(beta: Partition) -> float:
    """Bounds ∂^β log Σ exp(s_j), for |β| ≥ 2."""
    if beta[1:] in ((), (1,)):  # along one score, a weight is a shifted and shrunken sigmoid
        return log_supremum("sigmoid", sum(beta) - 1)

    def square_integral(b: int) -> float:  # of the b-th derivative of exp(−e^τ)
        return log_supremum("sigmoid", 2 * b - 1)

    in_l2 = sum(square_integral(b) / 2 for b in beta[:2])
    return in_l2 + sum((square_integral(b) + square_integral(b + 1)) / 4 for b in beta[2:])


def _of_type(alpha: Partition, size: int) -> float:
    """The output's own score is one of those in α, or another."""
    raised = [(*alpha[:i], part + 1, *alpha[i + 1 :]) for i, part in enumerate(alpha)]
    if len(alpha) < size:
        raised.append((*alpha, 1))
    return max(_indicator_cumulant(tuple(sorted(beta, reverse=True))) for beta in raised)


def softmax(algebra: Algebra, size: int, radius: float) -> Logs:
    out = algebra.zeros()
    out[0] = _largest_weight(size, log(radius) + _LOG2 / 2)
    if size == 1:
        return out
    cumulants = _cumulants(algebra.order + 1, size == 2)
    relative = _relative(algebra.order, size == 2)
    for i, alpha in enumerate(algebra.kinds[1:], start=1):
        n = sum(alpha)
        # An indicator spans half of [−1, 1], hence the powers of 2.
        out[i] = min(cumulants[n + 1] - (n + 1) * _LOG2, out[0] + relative[n] - n * _LOG2)
        if n <= MAX_TYPE_ORDER:
            types = [alpha] if algebra.mixed else partitions(n, size)
            out[i] = min(out[i], max(_of_type(each, size) for each in types))
    return out


def attention(x: Jet, caps: AttentionCaps) -> Jet:
    """Each output coordinate is, for each head, a softmax-weighted mean of one linear function of each token."""
    algebra = x.algebra
    values = x.logs[L1] + math.log(caps.heads * caps.d_v) + log(caps.c_w) + log(caps.c_v)
    if x.tokens == 1:
        return x.entrywise(values, x.width)
    scores = algebra.product(x.logs[L1, EACH], x.logs[L1, EACH])
    scores += math.log(caps.d_k) / 2 + log(caps.c_q) + log(caps.c_k)
    through_mean = algebra.compose(_cumulants(algebra.order + 1, x.tokens == 2)[1:], scores)
    through_weight = algebra.compose(_relative(algebra.order, x.tokens == 2), scores)
    through_mean[0] = through_weight[0] = 0.0
    through_weight += _largest_weight(x.tokens, scores[0] + _LOG2)
    # The second route wins where the values move in few tokens and the weights are near uniform.
    fixed = np.minimum(values[EACH, 0] + through_mean, values[ALL, 0] + through_weight)
    moving = derivatives_only(values)
    moving = np.minimum(algebra.product(moving[EACH], through_mean), algebra.product(moving[ALL], through_weight))
    return x.entrywise(np.logaddexp(fixed, moving) + x.copies[:, None], x.width)
