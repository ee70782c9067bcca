"""What `evaluate` returns."""

from dataclasses import dataclass, field
from typing import Any

from markovgen.certificates.held_out.bounded import CHANGE_WORDS
from markovgen.certificates.held_out.certificate import HeldOutCertificate
from markovgen.pages.parts import Value
from markovgen.pages.views import View, Viewable, view


@dataclass(frozen=True, repr=False)
class Evaluation(Viewable):
    """With probability at least 1 − `delta`, the stationary risk of `model` is at most `risk_bound`.

    All three risks are those of `model`, under the capped loss if there is a cap.
    """

    empirical_risk: float
    held_out_risk: float
    future_risk: float | None  # it needs the process
    future_risk_error: float | None
    future_risk_kind: str | None
    risk_bound: float
    kind: str
    vacuous: bool
    reason: str  # why it is vacuous
    delta: float
    trained_on: int  # states
    held_out_n: int
    loss_max: float
    change: str  # what was done to bound the loss: "none", "clipped", "mixed" or "capped"
    model: Any = field(compare=False)
    _certificate: HeldOutCertificate = field(compare=False)
    _loss: str = ""
    _assumes_the_cube: bool = False

    def _view(self) -> View:
        rows: list[list[Value]] = [
            ["training risk", self.empirical_risk, f"on {self.trained_on:,} states"],
            ["held-out risk", self.held_out_risk, f"on the next {self.held_out_n:,}"],
        ]
        if self.future_risk is not None:
            rows.append(["future risk", self.future_risk, f"{self.future_risk_kind}, ± {self.future_risk_error:.2g}"])
        changed = f"These numbers are for {CHANGE_WORDS[self.change]}." if self.change in CHANGE_WORDS else ""
        cube = "The bound assumes that no state can leave [0, 1]." if self._assumes_the_cube else ""
        note = f"The loss is {self._loss}. The future risk is its mean under the stationary law."
        return view("Evaluation", self._certificate.sentence(), changed, cube, rows=rows, note=note)
