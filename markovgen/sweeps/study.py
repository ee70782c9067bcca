"""A study: fixed settings, the axes that vary, and the points that they span. It is read from TOML, or is a dict."""

import inspect
import itertools
import math
import os
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from markovgen.composition.targets import DRAWN
from markovgen.runs.plan import DECLARED
from markovgen.sweeps.document import StudyTables
from simulators import PROCESSES
from simulators.errors import InputError, check_choice

TABLES = ("run", "grid", "case", "report")
CASE = "case"  # the name of the axis of labels
MAX_CELLS = 10_000
Settings = dict[str, Any]


def read_toml(file: Path) -> dict[str, Any]:
    try:
        data = file.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {file} ({error.strerror}); check the path") from None
    # Windows PowerShell writes UTF-16, and Notepad may put a mark before UTF-8.
    encoding = "utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
    try:
        return tomllib.loads(data.decode(encoding))
    except UnicodeDecodeError:
        raise InputError(f"{file} is not valid TOML (it is not UTF-8 text); save it as UTF-8") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file} is not valid TOML ({error}); correct it") from None


def read_config(file: Path) -> Settings:
    """The settings of one run, from a file with a [run] table and no other."""
    tables = read_toml(file)
    if list(tables) != ["run"] or not isinstance(tables["run"], dict):
        hint = "; run a study with `markovgen sweep`" if {"grid", "case"} & tables.keys() else ""
        raise InputError(
            f"{file} must hold one table, [run], with keys named like the flags; it has {list(tables)}{hint}"
        )
    return nest(_leaves("[run]", tables["run"]))


@dataclass(frozen=True)
class Study:
    """Settings are flat here: an entry of a table is named with a dot, as in `param.sigma`."""

    name: str  # its file's, or empty
    folder: Path  # where relative paths start
    run: Settings
    grid: dict[str, list[Any]]
    cases: dict[str, Settings]
    report: dict[str, Any]
    file: Path | None = None

    def points(self) -> Iterator[tuple[Settings, Settings]]:
        """Each cell's place on the axes, and its settings as `plan_run` takes them. The last axis turns fastest."""
        for label, case in (self.cases or {"": {}}).items():
            for values in itertools.product(*self.grid.values()):
                axes = dict(zip(self.grid, values, strict=True))
                settings = nest(self.run | case | flatten(axes))
                if label:
                    axes = {CASE: label} | axes
                yield axes, settings

    def tables(self) -> StudyTables:
        cases = [{"label": label, **nest(case)} for label, case in self.cases.items()]
        return StudyTables(nest(self.run), self.grid, cases, self.report)


def read_study(study: str | os.PathLike[str] | Mapping[str, Any]) -> Study:
    """Check a study's shape and its keys. Planning checks the values."""
    if isinstance(study, Mapping):
        return _parse(study, "", Path.cwd())
    if not isinstance(study, str | os.PathLike):
        raise InputError(f"a study is the path of a TOML file, or a dict of its tables; got {study!r}")
    file = Path(study).expanduser()
    tables = read_toml(file)
    try:
        return replace(_parse(tables, file.stem, file.absolute().parent), file=file.absolute())
    except InputError as error:
        raise InputError(f"{file}: {error}") from None


def flatten(settings: Mapping[str, Any]) -> Settings:
    """Each entry of a table under a dotted name of its own."""
    flat: Settings = {}
    for name, value in settings.items():
        if isinstance(value, Mapping):
            flat |= {f"{name}.{key}": each for key, each in value.items()}
        else:
            flat[name] = value
    return flat


def nest(flat: Settings) -> Settings:
    """The inverse of `flatten`."""
    settings: Settings = {}
    for name, value in flat.items():
        table, dot, key = name.partition(".")
        if table in settings and not (dot and isinstance(settings[table], dict)):
            raise InputError(f"{table} is given both as one value and as a table; keep one")
        if dot:
            settings.setdefault(table, {})[key] = value
        else:
            settings[name] = value
    return settings


def _parse(tables: Mapping[str, Any], name: str, folder: Path) -> Study:
    for key in tables:
        if key in DECLARED:
            raise InputError(f"{key} is outside any table; put it under [run] or [grid]")
        check_choice("table", key, TABLES)
    run = _leaves("[run]", tables.get("run", {}))
    grid = _leaves("[grid]", tables.get("grid", {}))
    cases = _cases(tables.get("case", []))
    report = tables.get("report", {})
    if not isinstance(report, Mapping):
        raise InputError(f"[report] must be a table; got {report!r}")
    if not (run or grid or cases):
        raise InputError("the study is empty; give it a [run] table of settings and a [grid] table of lists")
    _check_axes(grid, len(cases))
    _check_overlaps(grid, {"[run]": run} | {f"case {label!r}": case for label, case in cases.items()})
    return Study(name, folder, run, grid, cases, _builtin("[report]", report))


def _check_axes(grid: Settings, cases: int) -> None:
    sizes = {CASE: cases} if cases else {}
    for key, values in grid.items():
        if not isinstance(values, list):
            raise InputError(f"{key} in [grid] must be a list; got {values!r}. A fixed value belongs in [run]")
        if not values:
            raise InputError(f"{key} in [grid] is an empty list; give it a value, or remove it")
        sizes[key] = len(values)
    count = math.prod(sizes.values())
    if count > MAX_CELLS:
        factors = " × ".join(f"{size:,} of {key}" for key, size in sizes.items())
        raise InputError(f"the grid has {count:,} cells ({factors}), over the limit of {MAX_CELLS:,}; shorten an axis")


def _check_overlaps(grid: dict[str, list[Any]], fixed: dict[str, Settings]) -> None:
    owners = {key: where for where, settings in fixed.items() for key in settings}
    for axis, values in grid.items():
        for index, value in enumerate(values):
            if values.index(value) < index and not isinstance(value, bool):
                raise InputError(f"{axis} in [grid] has {value!r} twice, which would count its rows twice; keep one")
        for key in dict.fromkeys(key for value in values for key in flatten({axis: value})):
            if key in owners:
                raise InputError(f"{key} is set both in {owners[key]} and in [grid]; keep one")
            owners[key] = f"the axis {axis}"


def _cases(tables: Any) -> dict[str, Settings]:
    if not isinstance(tables, list | tuple) or not all(isinstance(table, Mapping) for table in tables):
        raise InputError("case must be a list of tables; head each with [[case]], in double brackets")
    cases = {}
    for number, table in enumerate(tables, 1):
        label = table.get("label")
        if not isinstance(label, str) or not label.strip():
            raise InputError(f'[[case]] number {number} needs a label, as in label = "slow"; got {label!r}')
        if label in cases:
            raise InputError(f"two cases have the label {label!r}; change one")
        cases[label] = _leaves(f"case {label!r}", {key: value for key, value in table.items() if key != "label"})
    return cases


def _leaves(where: str, table: Any) -> Settings:
    if not isinstance(table, Mapping):
        raise InputError(f"{where} must be a table of settings; got {table!r}")
    leaves = {}
    for written, value in table.items():
        spelled, dot, rest = str(written).partition(".")
        setting = _known_setting(where, spelled)
        may_be_empty = where != "[grid]" and DECLARED[setting].rule.form is dict
        if isinstance(value, Mapping) and not value and not may_be_empty:
            raise InputError(f"{written} in {where} is an empty table; give it a value, or remove it")
        for name, leaf in flatten({setting + dot + rest: value}).items():
            if name in leaves:
                raise InputError(f"{name} is given twice in {where}; keep one")
            leaves[name] = _builtin(f"{name} in {where}", leaf)
    return leaves


def _known_setting(where: str, spelled: str) -> str:
    """The setting's name, which a study may spell with hyphens."""
    if spelled in ("jobs", "device", "out", "scheduler"):
        raise InputError(f"{spelled} in {where} is no setting of a run; give it as --{spelled}")
    setting = spelled.replace("-", "_")
    if setting in DECLARED:
        return setting
    meant = " or ".join(map(repr, _as_parameter(setting)))
    if meant:
        raise InputError(f"unknown key in {where} {spelled!r}; did you mean {meant}?")
    return check_choice(f"key in {where}", spelled, DECLARED)


def _as_parameter(name: str) -> list[str]:
    """The dotted keys under which a process or a target takes this name."""
    owners: dict[str, Any] = {"param": PROCESSES, "target_param": DRAWN}
    return [
        f"{table}.{name}"
        for table, makers in owners.items()
        if any(name in inspect.signature(maker).parameters for maker in makers.values())
    ]


def _builtin(what: str, value: Any) -> Any:
    """Only what can be stored, and sent to another host. A range or an array becomes a list."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _builtin(what, each) for key, each in value.items()}
    if isinstance(value, range) and value[MAX_CELLS:]:
        raise InputError(f"{what} has more than {MAX_CELLS:,} values, the limit on cells; shorten it")
    if isinstance(value, list | tuple | range):
        return [_builtin(what, each) for each in value]
    if value is None or isinstance(value, str | int | float):
        return value
    hint = "; name a process of your own as FILE.py:NAME" if what.startswith("process") else ""
    raise InputError(f"{what} must be a number, text, a list or a table; got {value!r}{hint}")
