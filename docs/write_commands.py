"""Write the second part of commands.md from the command line's own help: `python docs/write_commands.py`."""

import inspect
import re
from pathlib import Path
from typing import Any

import typer

from markovgen.cli.app import app

PAGE = Path(__file__).parent / "reference" / "commands.md"
MARK = "<!-- write_commands.py writes everything below this line. -->\n"
DEFAULT = re.compile(r" \\\[default: (.*)\]$")  # a flag that --config can also set keeps its default in its help


def page() -> str:
    group: Any = typer.main.get_command(app)
    head = PAGE.read_text(encoding="utf-8").partition(MARK)[0]
    first_listed: dict[str, str] = {}
    sections = [_section(name, command, first_listed) for name, command in group.commands.items()]
    return head + MARK + "".join(sections)


def _section(name: str, command: Any, first_listed: dict[str, str]) -> str:
    """`first_listed` maps each table of flags to the command under which it stands, so that none is printed twice."""
    arguments = [each for each in command.params if each.param_type_name == "argument"]
    usage = [_name(each) if each.required else f"[{_name(each)}]" for each in arguments]
    paragraphs = inspect.cleandoc(command.help).split("\n\n")
    summary = "\n\n".join(text for text in paragraphs if not text.startswith("Example:"))
    lines = ["", f"## {name}", "", f"`{' '.join(['markovgen', name, *usage, '[FLAGS]'])}`", "", summary]
    panels: dict[str, list[str]] = {}
    for each in command.params:
        panels.setdefault(each.rich_help_panel or "Main", []).append(_row(each))
    for title, rows in panels.items():
        table = "\n".join([f"| {title} | default | meaning |", "|---|---|---|", *rows])
        if table in first_listed:
            other = first_listed[table]
            lines += ["", f'It also takes the flags under "{title}" of [`{other}`](#{other}).']
        else:
            first_listed[table] = name
            lines += ["", table]
    return "\n".join(lines) + "\n"


def _name(parameter: Any) -> str:
    if parameter.param_type_name == "argument":
        return (parameter.metavar or parameter.name.upper()) + " ..." * (parameter.nargs == -1)
    return " ".join(filter(None, (", ".join(parameter.opts + parameter.secondary_opts), parameter.metavar)))


def _row(parameter: Any) -> str:
    default = "on" if parameter.default is True else parameter.default
    if stated := DEFAULT.search(parameter.help):
        default = stated[1].replace("False", "")
    meaning = DEFAULT.sub("", parameter.help).replace("\\[", "[").replace("|", "\\|")
    return f"| `{_name(parameter)}` | {'' if default is None or default is False else default} | {meaning} |"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
