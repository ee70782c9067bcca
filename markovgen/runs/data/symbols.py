"""What the two sources of symbols share: a known chain, and a user's sequence."""

import warnings
from collections.abc import Iterator, Mapping
from typing import Any

from markovgen.learning.family import Cost, ModelFamily
from markovgen.learning.task import Objective
from markovgen.runs.data.source import DataSource, evaluation_seconds

USUAL_WINDOW = 16
UNORDERED_WINDOW = 2  # the longest in which the paper's transformer can tell the symbols' places


class SymbolSource(DataSource):
    usual_model = "gpt"
    target_words = "the next symbol"
    order: int

    @classmethod
    def defaults(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        model = given.get("model")
        is_transformer = isinstance(model, str) and model == "transformer"
        return {
            "window": UNORDERED_WINDOW if is_transformer else USUAL_WINDOW,
            "task": "forecast",
            "target": "next",
            "loss": "cross-entropy",
            "risk_samples": 2**13,
            "distances": False,
            "checks": ("gap",),
        }

    def check(self, objective: Objective[ModelFamily]) -> None:
        super().check(objective)
        for note in self.notes():
            warnings.warn(note, stacklevel=1)

    def cost(self, objective: Objective[ModelFamily], n: int) -> Cost:
        settings = self.settings
        scenarios = len(settings.t) * len(settings.future)
        windows = n + settings.held_out_states(n) + scenarios * settings.risk_samples
        return Cost(settings.replicas * (0.1 + windows * evaluation_seconds(objective.architecture, n)), 0.0)

    def notes(self) -> Iterator[str]:
        """What a user should know of this run, on the terminal and on its page."""
        window = self.settings.window
        if window < self.order:
            yield (
                f"a window of {window} is shorter than the order {self.order}, so the model cannot see a whole context "
                f"and in general cannot reach the entropy rate; raise --window to {self.order}"
            )
        elif self.settings.model == "transformer" and window > UNORDERED_WINDOW and self.order > 1:
            yield (
                "the paper's transformer has no positional code, so it cannot tell the order of the symbols before the "
                "last and in general cannot reach the entropy rate; --model gpt can"
            )
