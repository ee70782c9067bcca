"""The smooth Wasserstein distance, as a bracket. docs/theory/distances.md has the derivations."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from markovgen.distances.effort import FULL
from markovgen.distances.inputs import check_box, check_inside, check_points, check_weighted
from markovgen.distances.measures import Box, EndKind, Points
from markovgen.distances.ruler import Ruler
from markovgen.distances.stand_ins import LawStandIns
from markovgen.distances.witnesses import Witness
from markovgen.pages.numbers import rounded_down, rounded_up
from markovgen.pages.views import View, Viewable, view
from simulators.arrays import Floats
from simulators.errors import InputError, check_int
from simulators.labels import Labels, column_labels, row_labels
from simulators.laws import Law
from simulators.streams import MAX_SEED

MAX_S = 1000
MAX_SOLVED = 2**17
DRAWS = 2**20  # from a law that offers nothing better


@dataclass(frozen=True, eq=False, repr=False)
class BoxWitness:
    """A function on the box, from points of shape (count, dim) to (count,)."""

    function: Witness
    box: Box
    origin: Floats
    coordinates: Labels = None  # their names, if the points had any

    def __call__(self, points: ArrayLike) -> Floats:
        at = check_points("points", points, self.coordinates)
        if at.shape[1] != len(self.origin):
            raise InputError(f"points must have shape (count, {len(self.origin)}); got {at.shape}")
        check_inside("points", at, self.box, "the witness's norm is known only inside the box")
        return self.function(at - self.origin)

    def __repr__(self) -> str:
        return f"<function of {len(self.origin)} coordinates>"


@dataclass(frozen=True, repr=False)
class SmoothDistance(Viewable):
    """lower ≤ d_s ≤ upper. An end is "estimated" if it rests on a sample of a law, and otherwise "numerical"."""

    lower: float
    upper: float
    lower_kind: EndKind
    upper_kind: EndKind
    witness: BoxWitness  # ‖witness‖_s ≤ 1, and its mean under x exceeds that under y by at least `lower`

    def _view(self) -> View:
        ends = [
            ("at least", rounded_down(self.lower), self.lower_kind),
            ("at most", rounded_up(self.upper), self.upper_kind),
        ]
        return view(
            "Smooth Wasserstein distance", rows=ends, note="Its .witness is a function that attains the lower end."
        )


def smooth_distance(
    x: ArrayLike,
    y: ArrayLike | Law,
    s: int = 1,
    x_weights: ArrayLike | None = None,
    y_weights: ArrayLike | None = None,
    *,
    box: tuple[ArrayLike, ArrayLike] | None = None,
    seed: int = 0,
) -> SmoothDistance:
    """Bracket the largest difference of means over functions whose partials of order 1 to s all lie in [−1, 1].

    At s = 1 this is W1 for the ℓ1 metric. `x` is points, as (count, dim) or (count,), and `y` is points or a law.
    Weights sum to 1. The functions live on `box` = (low, high), by default the unit cube; nothing is rescaled.
    pandas objects are matched by label: columns and the box by name, and weights by the points' index.
    `seed` matters only if the law has to be sampled.
    """
    s = check_int("s", s, 1, MAX_S)
    seed = check_int("seed", seed, 0, MAX_SEED)
    x_at = check_points("x", x)
    dim = x_at.shape[1]
    coordinates = column_labels(x)
    if coordinates is None:
        coordinates = column_labels(y)
    domain = check_box(box, dim, coordinates)
    remedy = "rescale the points, or pass box=(low, high)" if box is None else "widen box"
    check_inside("x", x_at, domain, remedy)
    first = check_weighted("x", x_at, x_weights, row_labels(x))
    if isinstance(y, Law):
        _check_law(y, y_weights, domain)
        origin = np.zeros(dim)
        ruler = Ruler(LawStandIns(y, DRAWS, seed), len(first), domain, FULL)
    else:
        if hasattr(y, "law"):
            raise InputError("y must be points or a law; for a process p, pass p.law(t)")
        y_at = check_points("y", y, coordinates)
        if y_at.shape[1] != dim:
            raise InputError(f"x has {dim} coordinates and y has {y_at.shape[1]}; give both as (points, dim)")
        check_inside("y", y_at, domain, remedy)
        origin = domain.low  # far from zero, sums of coordinates would lose their digits
        second = check_weighted("y", y_at, y_weights, row_labels(y))
        first = Points(first.at - origin, first.weights)
        second = Points(second.at - origin, second.weights)
        shifted = Box(np.zeros(dim), domain.widths)
        ruler = Ruler(second, min(len(first), len(second)), shifted, FULL, _hull(first, second, shifted))
    # On very many points a capped solve adds time and memory, and little that the grids do not give.
    ends = ruler(first, s, solve=dim == 1 or ruler.n <= MAX_SOLVED)
    witness = BoxWitness(ends.witness, domain, origin, coordinates)
    return SmoothDistance(ends.lower, ends.upper, ends.lower_kind, ends.upper_kind, witness)


def _check_law(law: Law, weights: object, box: Box) -> None:
    if weights is not None:
        raise InputError("y_weights go with points, and y is a law; leave them out")
    if law.dim != len(box.low):
        raise InputError(f"x has {len(box.low)} coordinates and the law has {law.dim}; give x as (points, {law.dim})")
    if not law.bounded:
        raise InputError("the law's states are unbounded; give points from its sample(), and a box that holds them")
    if (box.low > 0).any() or (box.high < 1).any():
        raise InputError("a law lives on the unit cube; widen box to contain it")


def _hull(first: Points, second: Points, box: Box) -> Box:
    """A smaller box around both, and not too flat. A test function restricted to it keeps its bounds."""
    low = np.minimum(first.at.min(axis=0), second.at.min(axis=0))
    high = np.maximum(first.at.max(axis=0), second.at.max(axis=0))
    if (high - low >= box.widths / 2).all():
        return box  # its grids are likely to be cached
    narrowest = max((high - low).max() / 4, 1e-6 * box.widths.min())
    widths = np.minimum(np.maximum(high - low, narrowest), box.widths)
    low = np.minimum(low, box.high - widths)
    return Box(low, np.maximum(low + widths, high))
