"""The paths of a process whose states may leave the cube. Nothing here takes a state or a label to be bounded."""

from collections.abc import Mapping

import numpy as np

from markovgen.certificates.held_out.certificate import Certifier
from markovgen.learning.targets import LabelRange
from markovgen.runs.checks import mixing
from markovgen.runs.checks.networks import check_gap
from markovgen.runs.checks.verdicts import combine
from markovgen.runs.data.chain_sample import ChainSample
from markovgen.runs.records import Case, Check, Examination, Row
from markovgen.runs.stages.curves import CURVE_POINTS, make_curves
from markovgen.runs.stages.sample import NetworkKey, Score
from simulators.arrays import Floats
from simulators.mixing.stated import RadialMixing

UNDRAWN_TAIL = 0.001  # the share of the states at each end that the figures leave out


class UnboundedSample(ChainSample):
    on_the_cube = False

    def label_size(self) -> float | None:
        return None

    def label_range(self) -> LabelRange | None:
        return None

    def proved_iid(self) -> bool:
        return False

    def loss_suprema(self, scores: Mapping[NetworkKey, Score]) -> dict[NetworkKey, float]:
        return {}

    def certifier(self, n: int, replica: int) -> Certifier | str:
        """A bound that depends on the state need only cover those that were met. The bets may not look at them."""
        if not isinstance(self._mixing, RadialMixing):
            return super().certifier(n, replica)
        settings = self.context.settings
        held_out = settings.held_out_states(n)
        path = self._whole_paths[replica]
        start = self.context.process._start()  # the marginal risk at a time t depends on it
        met = self._mixing.given(np.vstack([start, path[n - 1 : n + held_out]]))
        planning = self._mixing.given(path[:n])
        return Certifier(met, held_out - settings.span + 1, settings.span, settings.delta, planning)

    def examine(self, scores: Mapping[NetworkKey, Score], rows: list[Row]) -> Examination:
        context = self.context
        with context.stage("score"):
            curves = make_curves(context, scores, self.paths[0], _line_through(self.paths[0]))
            forecast = self._decomposition()
        with context.stage("check"):
            checks = [self._check(name, rows) for name in context.settings.checks if name != "none"]
        return Examination(rows=rows, checks=checks, curves=curves, forecast=forecast)

    def _check(self, name: str, rows: list[Row]) -> Check:
        settings = self.context.settings
        if name == "gap":
            return check_gap(rows, settings.delta)
        unstated = Case("any start", "inconclusive", None, None, None, "no mixing bound is stated")
        return combine(name, mixing.CLAIM, mixing.mixing_cases(self.context.process, settings.seed) or [unstated])


def _line_through(path: Floats) -> Floats:
    """States along which to draw: the first coordinate runs over its range, and the others stay at their medians."""
    low, high = np.quantile(path[:, 0], (UNDRAWN_TAIL, 1 - UNDRAWN_TAIL))
    if low == high:
        high = low + max(1.0, abs(low))
    line = np.tile(np.median(path, axis=0), (CURVE_POINTS, 1))
    line[:, 0] = np.linspace(low, high, CURVE_POINTS)
    return line
