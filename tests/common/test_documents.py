"""Typed records to and from JSON."""

import json
import math
from dataclasses import dataclass
from typing import Literal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from markovgen.common.documents import Malformed, from_json, inline, to_json


@dataclass(frozen=True)
class Extra:
    note: str | None


@dataclass(frozen=True)
class Record:
    value: float
    kind: Literal["a", "b"]
    ends: tuple[int, int] | None
    by_length: dict[int, list[float]]
    extra: Extra | None = inline()


FLOATS = st.floats(allow_nan=False)
STORED = {"value": 1.5, "kind": "a", "ends": None, "by_length": {"4": [1.0]}}


@given(
    st.builds(
        Record,
        FLOATS,
        st.sampled_from("ab"),
        st.none() | st.tuples(st.integers(), st.integers()),
        st.dictionaries(st.integers(0), st.lists(FLOATS)),
        st.none() | st.builds(Extra, st.none() | st.text()),
    )
)
def test_a_record_comes_back_through_strict_json(record):
    assert from_json(Record, json.loads(json.dumps(to_json(record), allow_nan=False))) == record


def test_an_inline_record_is_stored_among_its_owners_fields_or_not_at_all():
    assert to_json(Record(1.5, "a", None, {4: [1.0]})) == STORED
    assert to_json(Record(math.inf, "a", None, {4: [1.0]}, Extra(None))) == STORED | {"value": "inf", "note": None}


def test_a_later_releases_field_is_ignored():
    assert from_json(Record, STORED | {"novelty": 1}) == from_json(Record, STORED)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"value": "1.5"}, "value is str, not float"),
        ({"value": True}, "value is bool, not float"),
        ({"kind": "c"}, "kind is none of a, b"),
        ({"ends": [1]}, "ends has 1 entries, not 2"),
        ({"by_length": {"4": [1.0, []]}}, r"by_length.4\[1\] is list, not float"),
        ({"by_length": {"x": []}}, "by_length has a key that is not a whole number"),
    ],
)
def test_a_wrong_value_is_named_with_its_place(change, message):
    with pytest.raises(Malformed, match=f"^{message}$"):
        from_json(Record, STORED | change)
