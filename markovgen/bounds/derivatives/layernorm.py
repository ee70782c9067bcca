"""The weighted layer norm.

With P = I − (w/F)·11ᵀ and y = √(w/F)·Pu, it is γ√(F/w)·∇ψ(y) + β for ψ(y) = √(1 + |y|²). A symmetric form on a
Euclidean space has its norm on the diagonal, so the k-th derivative of ∇ψ has the norm of that of t/√(1 + t²).
This replaces the paper's Lemma 11 and Corollary 8, which vanish with w or the radius.
"""

import math
from functools import lru_cache

import numpy as np

from markovgen.bounds.derivatives.caps import NormCaps
from markovgen.bounds.derivatives.jets import EACH, L2, Jet, norms_of_ones
from markovgen.bounds.derivatives.series import ZERO, Algebra, Logs, Partition, log
from markovgen.bounds.derivatives.suprema import log_supremum


@lru_cache(maxsize=256)
def _gains(order: int, width: int, low: float, high: float, columns: bool) -> Logs:
    """Entry k is the largest (w/F)^((k−1)/2) · p^k for w in [low, high], where p is ‖P‖ or, for columns, |Pe_i|."""
    out = np.full(order + 1, ZERO)
    for k in range(1, order + 1):
        candidates = [low, high]
        discriminant = (2 * k - 1) ** 2 - (3 * k - 1) * (k - 1) * width
        if discriminant >= 0:  # the only local maximum in w
            candidates.append(min(high, max(low, (2 * k - 1 - math.sqrt(discriminant)) / (3 * k - 1))))
        for w in candidates:
            scale = (k - 1) / 2 * (log(w) - math.log(width)) if k > 1 else 0.0
            shrink = k / 2 * log((width - 1 + (1 - w) ** 2) / width) if columns else 0.0
            out[k] = max(out[k], scale + shrink)
    return out


def _chi_moment(dim: int, power: int) -> float:
    return power / 2 * math.log(2) + math.lgamma((dim + power) / 2) - math.lgamma(dim / 2)


def _mixed(alpha: Partition, free: int) -> float:
    """Bounds a derivative of ∇ψ along distinct columns of P, α_l times each, and along `free` unit vectors.

    ψ is a mixture of Gaussians, so its derivatives are at most moments of a normal vector, which cannot be long
    in many orthogonal directions at once.
    """
    n = sum(alpha)
    dim = len(alpha) + 1
    mixture = math.lgamma((n + free) / 2) + (n + free + 1) / 2 * math.log(2) - math.log(4 * math.pi) / 2
    balance = sum(part * math.log(part / n) for part in alpha) / 2
    return mixture + balance + _chi_moment(dim, n + free + 1) + _chi_moment(1, free + 1) - _chi_moment(dim, free + 1)


def _by_type(algebra: Algebra, gains: Logs, profile: Logs, offset: Logs) -> Logs:
    """The ℓ2 series of LN(x + m(x))/γ, for the network's input x and an m with the ℓ2 series `offset`."""
    coefficients = algebra.zeros(algebra.order + 1)
    for i, alpha in enumerate(algebra.kinds):
        n = sum(alpha)
        fewest_free = 1 if n == 0 else 0  # the value itself is bounded elsewhere
        for free in range(fewest_free, algebra.order - n + 1):
            coefficients[free, i] = gains[n + free] + min(profile[n + free], _mixed(alpha, free))
    return algebra.power_sum(list(coefficients), offset)


def layer_norm(u: Jet, caps: NormCaps, offset: Logs | None = None) -> Jet:
    """LN(u). If u is the network's input plus a map whose ℓ2 series is `offset`, saying so tightens the result."""
    algebra = u.algebra
    width = u.width
    low, high = (0.0, 1.0) if caps.w is None else (caps.w, caps.w)
    is_input = offset is not None and bool(np.all(offset == ZERO))
    operator_gains = _gains(algebra.order, width, low, high, columns=width == 1)
    gains = _gains(algebra.order, width, low, high, columns=True) if is_input else operator_gains
    centred = u.logs[L2, EACH, 0] + operator_gains[1]
    reach = centred + (log(high) - math.log(width)) / 2  # of |y|
    profile = np.array([ZERO] + [log_supremum("profile", k, reach) for k in range(1, algebra.order + 1)])

    # The chain rule's first term is bounded in each norm on its own; the others pass through ℓ2.
    from_l2 = np.array([0.0, 0.0, math.log(width) / 2])[:, None, None]
    projected = u.logs + math.log(1 + high * max(width - 2, 0) / width)
    projected[L2] = u.logs[L2] + operator_gains[1]
    top = min(reach, math.log(2) / 2)  # r²/(1 + r²)^(3/2) peaks at r = √2
    radial = 2 * top - 1.5 * math.log1p(math.exp(2 * top))
    first = np.minimum(np.logaddexp(projected, radial + u.logs[L2] + from_l2), projected[L2] + from_l2)
    outer = gains + profile
    outer[1] = ZERO
    out = np.logaddexp(first, algebra.compose(outer, u.logs[L2, EACH], u.logs[L2]) + from_l2)
    if offset is not None and algebra.mixed:
        out[L2, EACH] = np.minimum(out[L2, EACH], _by_type(algebra, operator_gains, profile, offset))

    out[..., 0] = projected[..., 0]
    out[L2, EACH, 0] = centred - np.logaddexp(0.0, 2 * centred + log(low) - math.log(width)) / 2
    out = u.like(out + log(caps.gamma)).logs
    out[..., 0] = np.logaddexp(out[..., 0], log(caps.c_beta) + norms_of_ones(width)[:, None] + u.copies)
    return u.like(out)
