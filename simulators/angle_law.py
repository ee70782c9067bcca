"""The exact laws of X = sin²(θ/2) when the angle θ is a Gaussian random walk.

X sees only θ folded into [0, π], which is a normal law reflected at both ends. A wide one is summed as a cosine
series, a narrow one by the method of images. An infinite scale gives a uniform angle, so the arcsine law.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from simulators.arrays import Floats
from simulators.laws import Law, LineLaw, Quadrature

REACH = 9.0  # exp(−9²/2) is below rounding: the cut for a normal's tails and for its cosine series
NARROW = 0.5  # below this scale three images are exact to rounding; above it 18 cosines are
SHIFTS = (-math.tau, 0.0, math.tau)


def to_angle(x: Floats) -> Floats:
    x = np.clip(x, 0.0, 1.0)
    return 2 * np.arctan2(np.sqrt(x), np.sqrt(1 - x))


def to_state(angle: Floats) -> Floats:
    return np.sin(angle / 2) ** 2


def _modes(centre: float | Floats, scale: float) -> list[tuple[int, Floats]]:
    """(k, a_k) of the folded angle's density, (1 + 2 Σ a_k cos kθ)/π."""
    modes = []
    for k in range(1, int(REACH / scale) + 1):
        damping = math.exp(-((k * scale) ** 2) / 2)
        modes.append((k, damping * np.cos(k * centre)))
    return modes


def peak_density(centre: float, scale: float) -> float:
    """At least the folded angle's largest density, relative to the uniform law."""
    return 1 + 2 * sum(abs(float(a)) for _, a in _modes(centre, scale))


def _density(angle: Floats, centre: float | Floats, scale: float) -> Floats:
    if scale < NARROW:
        offsets = [(sign * angle + shift - centre) / scale for shift in SHIFTS for sign in (1, -1)]
        return np.sum([np.exp(-z * z / 2) for z in offsets], axis=0) / (scale * math.sqrt(math.tau))
    total = np.ones(np.broadcast(angle, centre).shape)
    for k, a in _modes(centre, scale):
        total = total + 2 * a * np.cos(k * angle)
    return total / math.pi


@dataclass(frozen=True)
class AngleLine(LineLaw):
    """The law of sin²(θ/2) for θ ~ N(centre, scale²), with the centre in [0, π]."""

    centre: float
    scale: float

    def cdf(self, x: Floats) -> Floats:
        return self._angle_cdf(to_angle(x))

    def quantile(self, u: Floats) -> Floats:
        if self.scale > REACH:
            return to_state(math.pi * u)
        reach = REACH * self.scale
        grid = np.linspace(max(self.centre - reach, 0), min(self.centre + reach, math.pi), 2049)
        levels = np.maximum.accumulate(self._angle_cdf(grid))
        angle = np.interp(u, levels, grid)
        # One Newton step squares the table's error. In the far tails it is held to the table's spacing.
        step = (self._angle_cdf(angle) - u) / np.maximum(_density(angle, self.centre, self.scale), 1e-30)
        spacing = grid[1] - grid[0]
        return to_state(np.clip(angle - np.clip(step, -spacing, spacing), 0, math.pi))

    def partial_mean(self, x: Floats) -> Floats:
        angle = to_angle(x)
        return (self._angle_cdf(angle) - self._partial_cosine(angle)) / 2

    def _angle_cdf(self, angle: Floats) -> Floats:
        if self.scale < NARROW:
            return self._images(angle, 0.0)
        total = angle
        for k, a in _modes(self.centre, self.scale):
            total = total + 2 * a / k * np.sin(k * angle)
        return total / math.pi

    def _partial_cosine(self, angle: Floats) -> Floats:
        """E[cos θ; folded θ ≤ angle]."""
        if self.scale < NARROW:
            # Tilting a normal by exp(iθ) moves its mean by i·scale².
            return (np.exp(1j * self.centre - self.scale**2 / 2) * self._images(angle, 1j * self.scale)).real
        total = np.sin(angle)
        for k, a in _modes(self.centre, self.scale):
            slower = angle if k == 1 else np.sin((k - 1) * angle) / (k - 1)
            total = total + a * (np.sin((k + 1) * angle) / (k + 1) + slower)
        return total / math.pi

    def _images(self, angle: Floats, tilt: complex) -> Floats:
        def below(edge: Floats) -> Floats:
            return ndtr((edge - self.centre) / self.scale - tilt)

        return np.sum([below(shift + angle) - below(shift - angle) for shift in SHIFTS], axis=0)


def _step_rule(centres: Floats, scale: float, nodes: int) -> tuple[Floats, Floats]:
    """Angles and weights, each (centres, nodes), for one Gaussian step from each centre.

    Both are trapezoid rules for a smooth integrand that is periodic or dies out, so they converge geometrically.
    """
    middles = (np.arange(nodes) + 0.5) / nodes
    if 2 * REACH * scale < math.pi:
        z = REACH * (2 * middles - 1)
        angles = centres[:, None] + scale * z
        weights = np.tile(np.exp(-z * z / 2), (len(centres), 1))
    else:
        angles = np.tile(math.pi * middles, (len(centres), 1))
        weights = _density(angles, centres[:, None], scale)
    return angles, weights / weights.sum(axis=1, keepdims=True)


@dataclass(frozen=True)
class AngleLaw(Law):
    """`states` states in a row of independent walks with steps of size `sigma`, the first `scale` from `centres`."""

    centres: tuple[float, ...]
    scale: float
    sigma: float
    states: int

    @property
    def dim(self) -> int:
        return len(self.centres) * self.states

    @property
    def independent(self) -> bool:
        return self.states == 1

    def sample(self, count: int, rng: np.random.Generator) -> Floats:
        steps = rng.standard_normal((count, self.states, len(self.centres)))
        steps[:, 1:] *= self.sigma
        if self.scale > REACH:
            steps[:, 0] = rng.uniform(0, math.pi, (count, len(self.centres)))
        else:
            steps[:, 0] = self.centres + self.scale * steps[:, 0]
        return to_state(steps.cumsum(axis=1)).reshape(count, self.dim)

    def marginals(self) -> tuple[LineLaw, ...]:
        scales = [math.hypot(self.scale, self.sigma * math.sqrt(state)) for state in range(self.states)]
        return tuple(AngleLine(centre, scale) for scale in scales for centre in self.centres)

    def quadrature(self, nodes: int) -> Quadrature:
        width = len(self.centres)
        angles = np.array([self.centres])
        weights = np.ones(1)
        for column in range(self.dim):  # each new coordinate steps from the one `width` columns before it
            scale = self.scale if column < width else self.sigma
            new, shares = _step_rule(to_angle(to_state(angles[:, -width])), scale, nodes)
            angles = np.column_stack([angles.repeat(nodes, axis=0), new.ravel()])
            weights = (weights[:, None] * shares).ravel()
        return Quadrature(to_state(angles[:, width:]), weights)
