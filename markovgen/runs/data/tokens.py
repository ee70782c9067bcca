"""Next-symbol prediction on the process `tokens`, as a run's data."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from markovgen.runs.data.chain import is_tokens, make_process
from markovgen.runs.data.source import MAX_STORED, check_size
from markovgen.runs.data.symbols import SymbolSource
from markovgen.runs.settings import RunSettings
from simulators import PROCESSES
from simulators.errors import InputError

if TYPE_CHECKING:
    from markovgen.runs.records import DataRecord
    from markovgen.runs.stages.context import Context
    from markovgen.runs.stages.sample import Sample


class TokenSource(SymbolSource):
    scopes = frozenset({"chain", "path", "symbols"})

    def __init__(self, settings: RunSettings) -> None:
        from simulators.catalogue.tokens import Tokens

        if settings.order is not None:
            raise InputError(f"--order is for a --sequence; for this process write --param order={settings.order}")
        if not set(settings.checks) <= {"gap", "none"}:
            raise InputError("of the checks, only gap applies to next-symbol prediction; give --checks gap, or none")
        if settings.target_param:
            raise InputError("--target next takes no --target-param; leave it out")
        process = make_process(settings)
        assert isinstance(process, Tokens)
        self.process = process
        self.name = process.name
        self.dim = process.symbols
        self.outputs = process.symbols
        self.order = process.order
        held_out = settings.replicas * settings.held_out_states(settings.n[-1]) * process.dim
        check_size("--replicas × --n × the symbols × --held-out-ratio", held_out, MAX_STORED)
        process.law(settings.span)  # this refuses a chain that is too slow to mix
        super().__init__(replace(settings, param=process.parameters, dim=process.dim))

    @classmethod
    def claims(cls, given: Mapping[str, Any]) -> bool:
        """With any other target, `tokens` is a chain like the rest."""
        target = given.get("target", "next")
        return is_tokens(given.get("process")) and isinstance(target, str) and target == "next"

    @classmethod
    def defaults(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        return super().defaults(given) | {"n": (1024, 4096, 16384), "replicas": 4}

    def record(self) -> "DataRecord":
        from markovgen.runs.records import DataRecord

        process = self.process
        own = type(process) is not PROCESSES["tokens"]
        notes = tuple(self.notes())
        return DataRecord(
            self.name, self.dim, process.parameters, process.kappa, process.constants, own=own, notes=notes
        )

    def draw(self, context: "Context") -> "Sample":
        from markovgen.runs.data.token_sample import TokenSample

        return TokenSample(context, self.process)
