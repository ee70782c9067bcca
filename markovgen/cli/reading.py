"""The flags that say how to read a file, for every command that takes one."""

import functools
import inspect
from collections.abc import Callable, Collection
from typing import Annotated, Any

import typer

Command = Callable[..., Any]


def _flag(name: str, metavar: str, text: str) -> Any:
    return typer.Option(name, metavar=metavar, help=text, show_default=False, rich_help_panel="Reading the file")


# Each key is a keyword of `read_series`.
_FLAGS: dict[str, Any] = {
    "columns": Annotated[list[str] | None, _flag("--column", "NAME", "A column's name or number, from 1. Repeatable.")],
    "missing": Annotated[list[str] | None, _flag("--missing", "VALUE", "A value that means missing. Repeatable.")],
    "where": Annotated[list[str] | None, _flag("--where", "COLUMN=VALUE", "Keep only these rows. Repeatable.")],
    "time": Annotated[list[str] | None, _flag("--time", "NAME", "The column of times, or none. Repeat it for parts.")],
    "date_format": Annotated[str | None, _flag("--date-format", "FORM", "dmy, mdy, ymd, excel, unix, or as %d/%m/%Y.")],
    "duplicates": Annotated[
        str | None, _flag("--duplicates", "RULE", "For repeated times: first, last, mean or keep.")
    ],
    "separator": Annotated[str | None, _flag("--separator", "MARK", "A character, or tab, space or none.")],
    "decimal": Annotated[str | None, _flag("--decimal", "MARK", "point or comma. The other then groups thousands.")],
    "encoding": Annotated[str | None, _flag("--encoding", "NAME", "Such as cp1252 or shift_jis.")],
    "header": Annotated[int | None, _flag("--header", "LINE", "The line of column names, or 0 if there is none.")],
    "sheet": Annotated[str | None, _flag("--sheet", "NAME", "A workbook's sheet, by name or number.")],
}


def reading_flags(*, without: Collection[str] = ()) -> Callable[[Command], Command]:
    """Replace a command's parameter `reading` with the flags. It gets those given, as keywords of `read_series`."""
    names = [name for name in _FLAGS if name not in without]
    flags = [
        inspect.Parameter(f"reading_{name}", inspect.Parameter.KEYWORD_ONLY, default=None, annotation=_FLAGS[name])
        for name in names
    ]

    def decorate(command: Command) -> Command:
        own = [each for each in inspect.signature(command).parameters.values() if each.name != "reading"]

        @functools.wraps(command)
        def with_flags(**arguments: Any) -> Any:
            values = {name: arguments.pop(f"reading_{name}") for name in names}
            given = {name: value for name, value in values.items() if value not in (None, [])}
            return command(**arguments, reading=given)

        with_flags.__signature__ = inspect.Signature([*own, *flags])  # type: ignore[attr-defined]
        with_flags.__annotations__ = {each.name: each.annotation for each in (*own, *flags)}
        return with_flags

    return decorate
