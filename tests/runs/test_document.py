"""A result.json that has lost a field is refused in one line, whichever field it is."""

import copy
import json

import pytest

import markovgen as mg

FREE_FORM = {"param", "target_param", "parameters", "learned", "seconds", "versions", "checksums", "architecture"}
OPTIONAL = {"bounded", "checksums", "own"}  # older runs lack them


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    small = {"n": 32, "replicas": 1, "steps": 2, "adversaries": 0, "effort": 0.1, "risk_samples": 100}
    return mg.run_job(task="forecast", checks=["gap", "transient"], out=tmp_path_factory.mktemp("run"), **small)


def places(value, place=()):
    if isinstance(value, list) and value:
        yield from places(value[0], (*place, 0))
    elif isinstance(value, dict):
        for key, each in value.items():
            if key not in OPTIONAL:
                yield (*place, key)
            if key not in FREE_FORM:
                yield from places(each, (*place, key))


def store_without(document, place, folder):
    damaged = owner = copy.deepcopy(document)
    for step in place[:-1]:
        owner = owner[step]
    del owner[place[-1]]
    (folder / "result.json").write_text(json.dumps(damaged))


def test_every_missing_field_is_named(run, tmp_path):
    everywhere = [place for place in places(run.result) if place != ("format",)]
    assert len(everywhere) > 150
    for place in everywhere:
        store_without(run.result, place, tmp_path)
        with pytest.raises(mg.InputError, match=f"{place[-1]} is missing"):
            mg.load_run(tmp_path)


@pytest.mark.parametrize("command", ["certify", "report"])
@pytest.mark.parametrize("place", [("settings", "delta"), ("architecture", "blocks"), ("architecture", "family")])
def test_a_command_refuses_it(run, tmp_path, refusal, command, place):
    for name in ("paths.safetensors", "weights.safetensors"):
        (tmp_path / name).write_bytes((run.folder / name).read_bytes())
    store_without(run.result, place, tmp_path)
    assert f"{place[-1]} is missing" in refusal(command, str(tmp_path))
