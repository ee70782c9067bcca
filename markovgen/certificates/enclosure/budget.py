"""How much work an effort buys. Work is counted, never timed, so that no result depends on the machine's load."""

from dataclasses import dataclass

from markovgen.certificates.enclosure.network import Network
from markovgen.certificates.enclosure.taylor import Basis, make_basis

BATCH_FLOATS = 2**22
KEPT_FLOATS = 2**26


@dataclass(frozen=True)
class Plan:
    degrees: tuple[int, ...]  # the first is taken that leaves room for `wanted` cells, or else the last
    wanted: int
    nu: tuple[float, ...]  # for each order
    bisections: int  # of the first grid
    work: float  # at effort 1, in the units of `cell_work`
    cells: int  # at effort 1, however large the network
    lanes: int  # cells evaluated together


# By the number of inputs. The figures were tuned on trained networks, and bear on tightness only.
# A large ν takes more cells, and passes less rounding on to high derivatives: one input can afford it.
PLANS = {
    1: Plan((19,), 0, (1.25, 2.0, 3.0, 4.0), 5, 2e8, 512, 64),
    2: Plan((12, 10), 300, (1.125, 1.25, 1.375, 1.5), 6, 3.5e8, 256, 32),
    3: Plan((11, 10, 9, 8), 540, (1.0625, 1.125, 1.25, 1.375), 7, 1.15e9, 256, 32),
    4: Plan((8, 7, 6), 4200, (1.0625, 1.125, 1.25, 1.375), 8, 3e8, 0, 32),
}


def afford(network: Network, order: int, effort: float) -> tuple[Basis, int]:
    """The basis, and the number of cells that may go through the network."""
    plan = PLANS[network.inputs]
    for degree in plan.degrees:
        basis = make_basis(network.inputs, degree, plan.nu[order - 1])
        if (cells := effort * plan.work / cell_work(network, basis)) >= plan.wanted:
            break
    return basis, int(min(max(cells, effort * plan.cells), KEPT_FLOATS / basis.size))


def cell_work(network: Network, basis: Basis) -> float:
    """About the nanoseconds that one cell takes."""
    pairs, horner = len(basis.pairs), int(basis.offsets[basis.starts[1:]].sum())
    functions = network.functions * (0.25 * horner + 6 * basis.size + 1500)
    products = network.products * (0.25 * pairs + 3 * basis.size) + 0.15 * network.entries * basis.size
    return functions + products + 40 * (basis.degree + 1) ** basis.variables  # the last for searching its polynomial


def batch_size(network: Network, basis: Basis, lanes: int) -> int:
    return max(1, min(lanes, BATCH_FLOATS // (network.widest * basis.size)))
