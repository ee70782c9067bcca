"""`markovgen run`: the main job."""

import inspect
from pathlib import Path
from typing import Annotated, Any

import typer

from markovgen.cli.parsing import parse_list, parse_pairs
from markovgen.cli.run_progress import run_progress
from markovgen.cli.status import CHECK_FAILED
from markovgen.cli.terminal import warnings_as_notes
from markovgen.common.settings import Declaration, declarations, flag
from markovgen.learning.settings import MODEL, TRAINING
from markovgen.runs.registries import MODELS
from markovgen.runs.settings import BOUND, DATA, RunSettings

MACHINE = "Machine and output"
PANELS = (DATA, BOUND, MODEL, TRAINING)
DECLARED = declarations(RunSettings)


def run(
    *,
    device: Annotated[str, typer.Option(help="auto, cpu or cuda.", rich_help_panel=MACHINE)] = "auto",
    jobs: Annotated[
        int | None, typer.Option(help="Threads; all cores by default. It changes no number.", rich_help_panel=MACHINE)
    ] = None,
    config: Annotated[
        Path | None, typer.Option(help="A TOML file of settings. Flags override it.", rich_help_panel=MACHINE)
    ] = None,
    out: Annotated[
        Path | None, typer.Option(help="The folder to write; a new one in runs/ by default.", rich_help_panel=MACHINE)
    ] = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print result.json and nothing else.", rich_help_panel=MACHINE)
    ] = False,
    **flags: Any,
) -> int:
    """Simulate paths, train a network on each, certify its future risk, and test the bounds."""
    from markovgen.runs.job import run_and_save
    from markovgen.runs.plan import plan_run
    from markovgen.sweeps.study import read_config

    given = read_config(config) if config else {}
    for name, value in flags.items():
        if value is not None:
            given[name] = _parsed(name, value, given.get(name, {}))
    with warnings_as_notes():
        folder, document = run_and_save(plan_run(**given), device, jobs, out, run_progress())

    from markovgen.cli.run_display import show_run

    show_run(document, folder, as_json)
    return CHECK_FAILED if any(check.verdict == "fail" for check in document.checks) else 0


def _parsed(name: str, value: Any, configured: Any) -> Any:
    """A flag's value as a setting. Pairs are added to the file's table, where any other value replaces the file's."""
    form = DECLARED[name].rule.form
    if form is list:
        return parse_list(value)
    if form is dict:
        return configured | parse_pairs(flag(name), value) if isinstance(configured, dict) else configured
    return value


def _parameter(name: str, declared: Declaration) -> inspect.Parameter:
    """A setting's flag. It is None unless given, so that a --config file can set it."""
    form = declared.rule.form
    spelling = flag(name)
    text = declared.help.replace("{models}", ", ".join(MODELS))
    default = ",".join(map(str, declared.default)) if form is list else declared.default
    if form is bool and default:
        spelling += f"/--no-{spelling[2:]}"
    elif default not in (None, {}):
        text += f" \\[default: {default}]"
    metavar = {list: "LIST", dict: "KEY=VALUE"}.get(form)
    option = typer.Option(spelling, help=text, metavar=metavar, show_default=False, rich_help_panel=declared.panel)
    kind: Any = {list: str, dict: list[str]}.get(form, form)
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind | None, option]
    )


def _add_settings_to_signature() -> None:
    """typer reads a command's flags from its signature and its annotations."""
    in_order = sorted(DECLARED.items(), key=lambda item: PANELS.index(item[1].panel))
    own = [each for each in inspect.signature(run).parameters.values() if each.kind is not each.VAR_KEYWORD]
    parameters = [*(_parameter(name, declared) for name, declared in in_order), *own]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in parameters}


_add_settings_to_signature()
