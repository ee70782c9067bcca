"""How much work an effort buys. Work is counted, never timed, so that no result depends on the machine's load."""

from dataclasses import dataclass

from markovgen.certificates.enclosure.taylor import TaylorBasis, make_basis
from markovgen.certificates.enclosure.unrolled import UnrolledNetwork

BATCH_FLOATS = 2**22
KEPT_FLOATS = 2**26
SMALL_NU = (1.0625, 1.125, 1.25, 1.375)


@dataclass(frozen=True)
class SearchPlan:
    degrees: tuple[int, ...]  # the first is taken that leaves room for `wanted` boxes, or else the last
    wanted: int
    nu: tuple[float, ...]  # for each order
    bisections: int  # of the first grid
    work: float  # at effort 1, in the units of `box_work`
    boxes: int  # at effort 1, however large the network
    lanes: int  # boxes evaluated together


# By the number of inputs. The figures were tuned on trained networks, and bear on tightness only.
# A large ν takes more boxes, and passes less rounding on to high derivatives: one input can afford it.
PLANS = {
    1: SearchPlan(degrees=(19,), wanted=0, nu=(1.25, 2.0, 3.0, 4.0), bisections=5, work=2e8, boxes=512, lanes=64),
    2: SearchPlan(
        degrees=(12, 10), wanted=300, nu=(1.125, 1.25, 1.375, 1.5), bisections=6, work=3.5e8, boxes=256, lanes=32
    ),
    3: SearchPlan(degrees=(11, 10, 9, 8), wanted=540, nu=SMALL_NU, bisections=7, work=1.15e9, boxes=256, lanes=32),
    4: SearchPlan(degrees=(8, 7, 6), wanted=4200, nu=SMALL_NU, bisections=8, work=3e8, boxes=0, lanes=32),
}


def afford(network: UnrolledNetwork, order: int, effort: float) -> tuple[TaylorBasis, int]:
    """The basis, and the number of boxes that may go through the network."""
    plan = PLANS[network.inputs]
    for degree in plan.degrees:
        basis = make_basis(network.inputs, degree, plan.nu[order - 1])
        boxes = effort * plan.work / box_work(network, basis)
        if boxes >= plan.wanted:
            break
    return basis, int(min(max(boxes, effort * plan.boxes), KEPT_FLOATS / basis.size))


def box_work(network: UnrolledNetwork, basis: TaylorBasis) -> float:
    """About the nanoseconds that one box takes."""
    pairs = len(basis.pairs)
    horner = int(basis.offsets[basis.starts[1:]].sum())
    functions = network.functions * (0.25 * horner + 6 * basis.size + 1500)
    products = network.products * (0.25 * pairs + 3 * basis.size) + 0.15 * network.entries * basis.size
    searching_its_polynomial = 40 * (basis.degree + 1) ** basis.variables
    return functions + products + searching_its_polynomial


def batch_size(network: UnrolledNetwork, basis: TaylorBasis, lanes: int) -> int:
    return max(1, min(lanes, BATCH_FLOATS // (network.widest * basis.size)))
