"""A user's own sequence of symbols, as a run's data."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from markovgen.common.settings import declarations, flag
from markovgen.runs.data.given_sequence import GivenSequence, load_sequence
from markovgen.runs.data.source import MAX_STORED
from markovgen.runs.data.symbols import SymbolSource
from markovgen.runs.settings import RunSettings
from simulators.contexts import count_contexts
from simulators.errors import InputError

if TYPE_CHECKING:
    from markovgen.runs.records import DataRecord
    from markovgen.runs.stages.context import Context
    from markovgen.runs.stages.sample import Sample

LONGEST_BY_DEFAULT = 2**16  # of the training part
SHORTEST_BY_DEFAULT = 256
# What a sequence leaves no choice in, and why.
FIXED = {
    "mixing": "nothing is known of a sequence's mixing but what its path shows",
    "target": "a sequence's only target is the next symbol",
    "t": "a sequence has no known law at a finite time",
    "future": "a sequence has no known conditional law",
}


class SequenceSource(SymbolSource):
    scopes = frozenset({"path", "symbols", "sequence"})

    def __init__(self, settings: RunSettings) -> None:
        if settings.order is None:
            raise InputError("--sequence needs --order, the number of symbols that the next one may depend on")
        usual = RunSettings(mixing="path", target="next")
        for name, reason in FIXED.items():
            if getattr(settings, name) != getattr(usual, name):
                raise InputError(f"{reason}; leave out {flag(name)}")
        self.sequence = _load(vars(settings))
        self.name = self.sequence.name
        self.dim = len(self.sequence.symbols.alphabet)
        self.outputs = self.dim
        self.order = settings.order
        count_contexts(self.dim, self.order)
        self._check_lengths(settings)
        alphabet = list(self.sequence.symbols.alphabet) if self.sequence.symbols.stated else None
        super().__init__(replace(settings, sequence=self.sequence.reference, alphabet=alphabet))

    @classmethod
    def claims(cls, given: Mapping[str, Any]) -> bool:
        return given.get("sequence") is not None

    @classmethod
    def defaults(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        """The longest N leaves as many symbols to hold out, and fits in memory."""
        defaults = super().defaults(given)
        symbols = _load(given).symbols
        window = declarations(RunSettings)["window"].rule.check("--window", given.get("window", defaults["window"]))
        longest = min(len(symbols.codes) // 2, LONGEST_BY_DEFAULT, MAX_STORED // (window + 1) // len(symbols.alphabet))
        shorter = [n for n in (longest // 16, longest // 4) if n >= SHORTEST_BY_DEFAULT]
        return defaults | {"n": (*shorter, max(longest, window + 1)), "replicas": 1, "mixing": "path"}

    def notes(self) -> Iterator[str]:
        yield from self.sequence.warnings
        yield from super().notes()

    def record(self) -> "DataRecord":
        from markovgen.runs.records import DataRecord

        parameters = {"length": len(self.sequence.symbols.codes), "read as": self.sequence.form, "order": self.order}
        return DataRecord(self.name, self.dim, parameters, notes=tuple(self.notes()))

    def draw(self, context: "Context") -> "Sample":
        from markovgen.runs.data.sequence_sample import SequenceSample

        return SequenceSample(context, self.sequence.symbols, self.order)

    def _check_lengths(self, settings: RunSettings) -> None:
        length = len(self.sequence.symbols.codes)
        longest = settings.n[-1]
        if settings.n[0] < self.order:
            raise InputError(f"--n {settings.n[0]} is below the order, {self.order}; raise it to at least that")
        if length - longest <= settings.span:
            raise InputError(
                f"{self.name} has {length:,} symbols, too few to train on {longest:,} and then hold out two windows of "
                f"{settings.span}; lower --n or --window, or give a longer sequence"
            )
        if settings.held_out_states(longest) <= settings.span:
            raise InputError("a sequence's future risk is estimated on what is held out; raise --held-out-ratio or --n")
        if settings.held_out_states(longest) * self.dim > MAX_STORED and length * self.dim > MAX_STORED:
            raise InputError(
                f"the held-out states are over the limit of {MAX_STORED:,} numbers; lower --held-out-ratio"
            )


def _load(given: Mapping[str, Any]) -> GivenSequence:
    split = declarations(RunSettings)["split"].rule.check("--split", given.get("split", RunSettings.split))
    return load_sequence(given["sequence"], given.get("alphabet"), given.get("column"), split)
