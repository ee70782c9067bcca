"""`markovgen run`: the main job."""

from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any

import typer

from markovgen.cli import CHECK_FAILED
from markovgen.cli.parsing import parse_list, parse_pairs
from markovgen.cli.run_display import show_summary
from markovgen.cli.terminal import progress_bars, warnings_as_notes
from markovgen.common.strict_json import dumps
from markovgen.learning.losses import ALL_LOSSES
from markovgen.learning.schedules import REGULARISERS, SCHEDULES
from markovgen.learning.targets import TARGETS
from markovgen.runs.job import run_and_save
from markovgen.runs.models import MODELS
from markovgen.runs.spec import RunSpec
from markovgen.runs.target_choice import DRAWN
from markovgen.runs.validation import flag
from markovgen.sweeps.study import read_config
from markovgen.transformer.architecture import ACTIVATIONS

DEFAULTS = {item.name: item.default for item in fields(RunSpec)}
TABLES = ("param", "target_param")
DATA, BOUND, MODEL, TRAINING, MACHINE = "Data", "Bound and checks", "Model", "Training", "Machine and output"


def _setting(name: str, panel: str, text: str) -> Any:
    """A flag for a field of RunSpec. It is None unless given, so that a --config file can set it."""
    default = DEFAULTS[name]
    if isinstance(default, tuple):
        return typer.Option(
            flag(name),
            help=f"{text} \\[default: {','.join(map(str, default))}]",
            metavar="LIST",
            rich_help_panel=panel,
        )
    shown = "" if default is None else f" \\[default: {default}]"
    return typer.Option(flag(name), help=text + shown, rich_help_panel=panel)


def run(
    context: typer.Context,
    process: Annotated[
        str | None, _setting("process", DATA, "A name from `markovgen processes`, or FILE.py:NAME.")
    ] = None,
    param: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KEY=VALUE", help="A process parameter, as in sigma=0.5. Repeatable.", rich_help_panel=DATA
        ),
    ] = None,
    dim: Annotated[int | None, _setting("dim", DATA, "The dimension of a state; usually 1 by default.")] = None,
    n: Annotated[str | None, _setting("n", DATA, "Path lengths.")] = None,
    replicas: Annotated[int | None, _setting("replicas", DATA, "Paths, each with its own network.")] = None,
    seed: Annotated[int | None, _setting("seed", DATA, "The root of every random stream.")] = None,
    table: Annotated[
        str | None, _setting("table", DATA, "Classify the rows of this file, or of digits, in place of a process.")
    ] = None,
    label: Annotated[str | None, _setting("label", DATA, "The table's column of classes.")] = None,
    holdout: Annotated[str | None, _setting("holdout", DATA, "The table's test quarter: random or last.")] = None,
    t: Annotated[str | None, _setting("t", BOUND, "Future times, none below the largest N.")] = None,
    future: Annotated[str | None, _setting("future", BOUND, "marginal, conditional (on the path), or both.")] = None,
    s: Annotated[str | None, _setting("s", BOUND, "Orders of smoothness, up to 4.")] = None,
    delta: Annotated[float | None, _setting("delta", BOUND, "The chance that the bound may fail.")] = None,
    assume_kappa: Annotated[float | None, _setting("assume_kappa", BOUND, "Test this κ in place of the true.")] = None,
    checks: Annotated[str | None, _setting("checks", BOUND, "The checks to run, or none.")] = None,
    effort: Annotated[float | None, _setting("effort", BOUND, "Work for each certificate; 0 for none.")] = None,
    adversaries: Annotated[
        int | None, _setting("adversaries", BOUND, "Replicas for which to search the class for its largest gap.")
    ] = None,
    distances: Annotated[
        bool | None,
        typer.Option(
            "--distances/--no-distances", help="Measure each path's W1.", show_default=False, rich_help_panel=BOUND
        ),
    ] = None,
    risk_samples: Annotated[int | None, _setting("risk_samples", BOUND, "Draws for a Monte Carlo risk.")] = None,
    model: Annotated[
        str | None, _setting("model", MODEL, f"One of: {', '.join(MODELS)}. Each brings its own defaults.")
    ] = None,
    window: Annotated[int | None, _setting("window", MODEL, "States that the network sees at once.")] = None,
    depth: Annotated[int | None, _setting("depth", MODEL, "Blocks.")] = None,
    width: Annotated[str | None, _setting("width", MODEL, "Features out of a block; or one for each block.")] = None,
    hidden: Annotated[str | None, _setting("hidden", MODEL, "Hidden units, likewise.")] = None,
    heads: Annotated[str | None, _setting("heads", MODEL, "Attention heads, likewise.")] = None,
    key_width: Annotated[str | None, _setting("key_width", MODEL, "Size of a query or key, likewise.")] = None,
    value_width: Annotated[str | None, _setting("value_width", MODEL, "Size of a value, likewise.")] = None,
    activation: Annotated[str | None, _setting("activation", MODEL, f"One of: {', '.join(ACTIVATIONS)}.")] = None,
    norm_weight: Annotated[float | None, _setting("norm_weight", MODEL, "The layer norms' w, from 0 to 1.")] = None,
    task: Annotated[str | None, _setting("task", TRAINING, "fit f* on the window, or forecast it a step on.")] = None,
    target: Annotated[str | None, _setting("target", TRAINING, f"One of: {', '.join((*TARGETS, *DRAWN))}.")] = None,
    target_param: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=VALUE", help="As in nu=8,1 or dims=3,20. Repeatable.", rich_help_panel=TRAINING),
    ] = None,
    loss: Annotated[str | None, _setting("loss", TRAINING, f"One of: {', '.join(ALL_LOSSES)}.")] = None,
    steps: Annotated[int | None, _setting("steps", TRAINING, "Adam steps.")] = None,
    batch: Annotated[int | None, _setting("batch", TRAINING, "Windows in a step.")] = None,
    learning_rate: Annotated[float | None, _setting("learning_rate", TRAINING, "The schedule's peak.")] = None,
    schedule: Annotated[str | None, _setting("schedule", TRAINING, f"One of: {', '.join(SCHEDULES)}.")] = None,
    regulariser: Annotated[str | None, _setting("regulariser", TRAINING, f"One of: {', '.join(REGULARISERS)}.")] = None,
    penalty: Annotated[float | None, _setting("penalty", TRAINING, "Its strength at N = 2000.")] = None,
    penalty_exponent: Annotated[
        float | None, _setting("penalty_exponent", TRAINING, "The strength falls like N to this power.")
    ] = None,
    compile: Annotated[
        bool | None, _setting("compile", TRAINING, "Compile the training step, which pays in a long run.")
    ] = None,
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
) -> int:
    """Simulate paths, train a network on each, certify its future risk, and test the bounds."""
    settings = read_config(config) if config else {}
    for name, value in context.params.items():
        if name in DEFAULTS and name not in TABLES and value is not None:
            settings[name] = parse_list(value) if isinstance(DEFAULTS[name], tuple) else value
    for name, pairs in zip(TABLES, (param, target_param), strict=True):
        if pairs and isinstance(settings.setdefault(name, {}), dict):
            settings[name] |= parse_pairs(flag(name), pairs)
    with warnings_as_notes():
        folder, document = run_and_save(RunSpec.from_settings(settings), device, jobs, out, progress_bars())
    if as_json:
        print(dumps(document))
    show_summary(document, folder, as_json)
    return CHECK_FAILED if any(check["verdict"] == "fail" for check in document["checks"]) else 0
