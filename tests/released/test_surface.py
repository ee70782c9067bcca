"""A program written against the release keeps working. The surface may grow, and nothing may leave it."""

import json
from pathlib import Path

import pytest

from tests.released import surface

RELEASED = json.loads((Path(__file__).parent / "surface.json").read_text())
VARIADIC = ("VAR_POSITIONAL", "VAR_KEYWORD")


@pytest.fixture(scope="module")
def today():
    return json.loads(json.dumps(surface.describe()))


def accepts_every_old_call(old, new):
    """Old parameters keep their kind, default and place, and new ones need not be given."""
    if any(parameter not in new for parameter in old):
        return False
    by_position = [parameter for parameter in old if parameter[1].startswith("POSITIONAL")]
    added = [parameter for parameter in new if parameter not in old]
    optional = all(default is not None or kind in VARIADIC for _, kind, default in added)
    return new[: len(by_position)] == by_position and optional


@pytest.mark.parametrize(
    ("new", "accepted"),
    [
        (lambda a, b=1, c=2: 0, True),
        (lambda a, b=1, *, c=2: 0, True),
        (lambda a, c=2, b=1: 0, False),
        (lambda a, b=2: 0, False),
        (lambda a, *, b=1: 0, False),
        (lambda a, b=1, *, c: 0, False),
        (lambda a: 0, False),
    ],
)
def test_a_broken_signature_is_noticed(new, accepted):
    assert accepts_every_old_call(surface.signature(lambda a, b=1: 0), surface.signature(new)) == accepted


@pytest.mark.parametrize("name", RELEASED["names"])
def test_a_name_keeps_its_arguments_or_its_base_classes(today, name):
    old, new = RELEASED["names"][name], today["names"][name]
    if name.endswith("Error"):
        assert set(old) <= set(new)
    else:
        assert accepts_every_old_call(old, new)


@pytest.mark.parametrize("result", RELEASED["results"])
def test_a_result_keeps_its_attributes_and_methods(today, result):
    for name, old in RELEASED["results"][result].items():
        new = today["results"][result][name]
        assert new is None if old is None else accepts_every_old_call(old, new), name


@pytest.mark.parametrize("command", RELEASED["flags"])
def test_a_command_keeps_its_flags(today, command):
    old, new = RELEASED["flags"][command], today["flags"][command]
    assert len(new["arguments"]) >= len(old["arguments"])
    assert old["flags"].items() <= new["flags"].items()


@pytest.mark.parametrize("document", RELEASED["json"])
def test_a_document_keeps_its_fields(today, document):
    assert sorted(set(RELEASED["json"][document]) - set(today["json"][document])) == []


@pytest.mark.parametrize("stream", RELEASED["streams"])
def test_a_seed_keeps_its_draws(today, stream):
    in_float32 = stream.startswith("training") or stream == "matern"
    assert today["streams"][stream] == pytest.approx(RELEASED["streams"][stream], rel=1e-4 if in_float32 else 1e-7)
