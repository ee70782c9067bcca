"""What a program can see of markovgen: names, arguments, flags, JSON fields and random streams.

surface.json is what this script printed for the release, commit 83ea034. It uses nothing but the public interface, so
it runs against any version: `python tests/released/surface.py`.
"""

import contextlib
import inspect
import io
import json
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import typer

import markovgen as mg
from markovgen.cli import invoke
from markovgen.cli.app import app

PROCESSES = [
    *("sin-bm", "reflected-bm", "tanh-ar", "copula-ar", "gibbs-beta", "double-well"),
    *("finite", "iid", "sigmoid-bm", "rotation", "fgn"),
]
SMALL = "--n 32 --replicas 1 --steps 3 --risk-samples 200"
STUDY = """
[run]
n = [32]
replicas = 1
steps = 3
effort = 0
adversaries = 0
checks = ["gap"]
[grid]
seed = [0, 1]
"""
COMMANDS = {
    "run": f"run {SMALL} --n 64,256,1024 --adversaries 1 --effort 0.2 --out run",
    "forecast": f"run {SMALL} --task forecast --effort 0 --adversaries 0 --checks none",
    "accordion": f"run {SMALL} --model accordion --target symmetric --process iid --dim 4 --depth 2 --hidden 8",
    "kernel": f"run {SMALL} --model kernel --checks none",
    "table": f"run {SMALL} --model shallow --hidden 8 --table breast-cancer",
    "certify": "certify run --effort 0.2 --epsilon 1",
    "plan": "sweep study.toml --dry-run",
    "sweep": "sweep study.toml --out sweep --jobs 1 --no-report",
    "report": "report sweep --csv --no-html --out report",
    "audit": "audit series.csv --column y --model linear --out audit",
    "read": "read series.csv --column y",
    "processes": "processes sin-bm",
    "bounds": "bounds loss activation=gelu depth=1 d_in=1 d_k=1 d_ff=2 d_out=1 c_all=0.1 loss=squared target=sine "
    "--order 2 --n 100 --process sin-bm",
}


def signature(function):
    """For each parameter, in order: its name, its kind and its default."""
    parameters = inspect.signature(function).parameters.values()
    return [
        [each.name, each.kind.name, None if each.default is each.empty else repr(each.default)] for each in parameters
    ]


def names():
    public = {name: getattr(mg, name) for name in mg.__all__}
    return {
        name: signature(thing) if inspect.isfunction(thing) else [base.__name__ for base in thing.__mro__]
        for name, thing in public.items()
    }


def flags():
    """For each command: its positional arguments in order, and how each flag takes its value."""
    group = typer.main.get_command(app)
    described = {}
    for name, command in {"": group, **group.commands}.items():
        options = [each for each in command.params if each.param_type_name == "option"]
        described[name] = {
            "arguments": [each.name for each in command.params if each not in options],
            "flags": {
                flag: "switch" if each.is_flag else "repeated" if each.multiple else "value"
                for each in options
                for flag in each.opts + each.secondary_opts
            },
        }
    return described


def field_paths(value, prefix=""):
    """Every path to a field of a JSON value, as in rows[].gap."""
    if isinstance(value, list):
        return {path for each in value for path in field_paths(each, f"{prefix}[]")}
    if not isinstance(value, dict):
        return set()
    paths = set()
    for key, each in value.items():
        paths |= {f"{prefix}.{key}", *field_paths(each, f"{prefix}.{key}")}
    return paths


def json_fields():
    """It writes into the working folder what `results` then opens."""
    Path("study.toml").write_text(STUDY)
    values = mg.process("copula-ar").simulate(600)[0, :, 0]
    days = np.datetime64("2020-01-01") + np.arange(len(values))
    Path("series.csv").write_text("day,y\n" + "".join(f"{day},{y}\n" for day, y in zip(days, values, strict=True)))
    fields = {}
    for name, command in COMMANDS.items():
        with contextlib.redirect_stdout(io.StringIO()) as printed, contextlib.redirect_stderr(io.StringIO()) as said:
            status = invoke([*command.split(), "--json"])
        assert status in (0, 1), f"{command}: {said.getvalue()}"
        fields[name] = sorted(field_paths(json.loads(printed.getvalue())))
    fields["sweep.json"] = sorted(field_paths(json.loads(Path("sweep/sweep.json").read_text())))
    fields["sweep table"] = sorted(mg.load_sweep("sweep").table().columns)
    return fields


def results():
    """The documented attributes of what the public functions return. A method has its signature."""
    process = mg.process("sin-bm")
    path = process.simulate(64)[0]
    sweep = mg.load_sweep("sweep")
    certificate = mg.certify("run", effort=0.2)
    documented = {
        "run": (mg.load_run("run"), "result rows checks folder path model"),
        "certificate": (certificate, " ".join([*vars(certificate), "lower", "upper"])),
        "bracket": (certificate.norms[0], "lower upper"),
        "sweep": (sweep, "rows checks table to_csv to_parquet cells study folder"),
        "cell": (sweep.cells[0], "key axes settings status error document run_folder"),
        "report": (mg.write_report("sweep", "again", formats=("csv",)), "headline findings files"),
        "audit": (mg.load_audit("audit"), "verdict reasons range rows predictions losses result folder"),
        "process": (process, "simulate law conditional_law constants name dim parameters kappa"),
        "constants": (process.constants, "coupling kappa variance_proxy log_sobolev reversible"),
        "constant": (process.constants.kappa, "value provenance"),
        "law": (process.law(), "dim sample marginals quadrature"),
    }
    records = {
        "range": mg.future_loss_range(path[:, 0], 10),
        "distance": mg.smooth_distance(path, process.law()),
        "distance bound": mg.distance_bound(process, 64),
        "derivative bounds": mg.derivative_bounds("activation", 2, activation="tanh"),
    }
    for name, record in records.items():
        documented[name] = record, " ".join(each for each in dir(record) if not each.startswith("_"))
    described = {}
    for name, (result, attributes) in documented.items():
        values = {each: getattr(result, each) for each in attributes.split() if hasattr(result, each)}
        described[name] = {
            each: signature(value) if inspect.ismethod(value) else None for each, value in values.items()
        }
    return described


def streams():
    """A few numbers from each random stream."""
    drawn = {}
    for name in PROCESSES:
        process = mg.process(name, dim=2)
        drawn[name] = process.simulate(300, paths=2, seed=7)[:, [0, -1]]
        drawn[f"law of {name}"] = process.law(5, 2).sample(2, np.random.default_rng(7))
    drawn["step"] = mg.step_process(lambda x, noise: 0.5 * x + 0.5 / (1 + 2.7**-noise)).simulate(5, 2, seed=7)
    drawn["brownian"] = mg.brownian_process(lambda w: 0.5 + 0.5 * np.cos(w)).simulate(5, 2, seed=7)
    drawn["matern"] = mg.matern_function(2, 2, 1.5, 1.0, 7)(np.array([[0.1, 0.2], [0.9, 0.4]]))

    small = {"n": 32, "replicas": 2, "seed": 7, "checks": "none", "risk_samples": 200}
    transformer = {"effort": 0, "adversaries": 0}
    runs = {
        "transformer": transformer,
        "forecaster": transformer | {"task": "forecast", "window": 2, "distances": False},
        "accordion": {"model": "accordion", "target": "matern", "depth": 2, "hidden": 8},
        "table": {"model": "shallow", "hidden": 8, "table": "breast-cancer"},
    }
    for name, settings in runs.items():
        # Three steps depend on the first weights and on the batches, and leave rounding no time to grow.
        run = mg.run_job(steps=3, learning_rate=1e-3, schedule="cosine", out=name, **small, **settings)
        drawn[f"path of {name}"] = run.path(32, 1)[-1, :2]
        drawn[f"training of {name}"] = [row["empirical_risk"] for row in run.rows]
    return {name: np.ravel(values).tolist() for name, values in drawn.items()}


def describe():
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder), warnings.catch_warnings(action="ignore"):
        return {"names": names(), "flags": flags(), "json": json_fields(), "results": results(), "streams": streams()}


if __name__ == "__main__":
    json.dump(describe(), sys.stdout, indent=1)
