"""A study's [report] table."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from simulators.errors import InputError, check_choice


@dataclass(frozen=True)
class Options:
    title: str = ""
    question: str = ""
    analyses: tuple[str, ...] = ()  # none means all that the data support


def read_options(table: Mapping[str, Any]) -> Options:
    for name, value in table.items():
        check_choice("key in [report]", name, [item.name for item in fields(Options)])
        if name != "analyses" and not isinstance(value, str):
            raise InputError(f"the report's {name} must be text; got {value!r}")
    names = table.get("analyses", ())
    names = names if isinstance(names, list | tuple) else [names]
    if names:
        from markovgen.findings.analyses import ANALYSES

        names = [check_choice("analysis", name, ANALYSES) for name in names]
    return Options(table.get("title", ""), table.get("question", ""), tuple(dict.fromkeys(names)))
