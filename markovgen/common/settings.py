"""How a setting is declared: once, as a field of a dataclass, with its default, rule, help and scope."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, TypeVar

from simulators.errors import InputError, check_choice, check_float, check_int

Settings = TypeVar("Settings")


@dataclass(frozen=True)
class Rule:
    check: Callable[[str, Any], Any]
    """Takes the flag's name and a value. It returns the value in normal form, or refuses it."""
    form: Any
    """What the command line hands over: int, float, str, bool, list (comma-separated) or dict (KEY=VALUE)."""


@dataclass(frozen=True)
class Declaration:
    default: Any
    rule: Rule
    help: str
    panel: str  # its heading in --help
    scope: frozenset[str]  # the setting is used only if the run's model and data have all of these


def setting(default: Any, rule: Rule, help: str, panel: str, *scope: str) -> Any:
    metadata = {"declaration": Declaration(default, rule, help, panel, frozenset(scope))}
    if rule.form is dict:
        return field(default_factory=dict, metadata=metadata)
    return field(default=default, metadata=metadata)


def declarations(settings: Any) -> dict[str, Declaration]:
    """Of a class of settings, by name."""
    return {item.name: item.metadata["declaration"] for item in fields(settings)}


def checked(settings: Settings) -> Settings:
    """With each value held to its own rule, and in normal form."""
    values = {}
    for name, declared in declarations(settings).items():
        values[name] = declared.rule.check(flag(name), getattr(settings, name))
    return replace(settings, **values)  # type: ignore[type-var]


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def whole(low: int, high: int) -> Rule:
    return Rule(lambda name, value: check_int(name, value, low, high), int)


def real(low: float, high: float, *, open_low: bool = False, open_high: bool = False) -> Rule:
    return Rule(lambda name, value: check_float(name, value, low, high, open_low=open_low, open_high=open_high), float)


def choice(choices: Collection[str]) -> Rule:
    return Rule(lambda name, value: check_choice(name, value, choices), str)


def optional(rule: Rule) -> Rule:
    return Rule(lambda name, value: None if value is None else rule.check(name, value), rule.form)


def sequence(rule: Rule) -> Rule:
    """One value or a list of them, kept in the order given."""

    def check(name: str, given: Any) -> tuple[Any, ...]:
        values = given if isinstance(given, list | tuple) else [given]
        if not values:
            raise InputError(f"{name} needs at least one value")
        return tuple(rule.check(name, value) for value in values)

    return Rule(check, list)


def ascending(rule: Rule) -> Rule:
    """One value or a list of them, sorted and without repeats."""
    return Rule(lambda name, given: tuple(sorted(set(sequence(rule).check(name, given)))), list)


def subset(choices: Collection[str]) -> Rule:
    """One or more of the choices, in the choices' own order."""

    def check(name: str, given: Any) -> tuple[str, ...]:
        chosen = sequence(choice(choices)).check(name, given)
        return tuple(each for each in choices if each in chosen)

    return Rule(check, list)


def parameters_of(owner: str) -> Rule:
    def check(name: str, value: Any) -> Any:
        if not isinstance(value, Mapping):
            raise InputError(f"{_key(name)} must be a table of the {owner}'s parameters; got {value!r}")
        return value

    return Rule(check, dict)


def _check_switch(name: str, value: Any) -> bool:
    if not isinstance(value, bool):
        raise InputError(f"{_key(name)} must be true or false; got {value!r}")
    return value


def _key(flag: str) -> str:
    """The name that a study or a program uses, for a mistake that cannot be made on the command line."""
    return flag.removeprefix("--").replace("-", "_")


SWITCH = Rule(_check_switch, bool)
CHECKED_BY_ITS_USER = Rule(lambda name, value: value, str)  # a name, a path or an object, known only to what builds it
