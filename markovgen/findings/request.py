"""What is asked of a report: a study's [report] table, or the arguments that replace it."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from simulators.errors import InputError, check_choice


@dataclass(frozen=True)
class ReportRequest:
    title: str = ""
    question: str = ""
    analyses: tuple[str, ...] = ()  # none means all that the data support


def read_request(table: Mapping[str, Any]) -> ReportRequest:
    for name, value in table.items():
        check_choice("key in [report]", name, [item.name for item in fields(ReportRequest)])
        if name != "analyses" and not isinstance(value, str):
            raise InputError(f"the report's {name} must be text; got {value!r}")
    names = table.get("analyses", ())
    if not isinstance(names, list | tuple):
        names = [names]
    if names:
        from markovgen.findings.registry import ANALYSES  # it loads pandas and matplotlib

        names = [check_choice("analysis", name, ANALYSES) for name in names]
    return ReportRequest(table.get("title", ""), table.get("question", ""), tuple(dict.fromkeys(names)))
