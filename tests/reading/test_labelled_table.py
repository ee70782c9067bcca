"""What `run --table` takes from a file, and what it says of it."""

import warnings

import numpy as np
import pandas as pd
import pytest

from markovgen.runs.data.labelled_table import load_table

FRAME = pd.DataFrame(np.random.default_rng(0).random((40, 2)), columns=["a", "b"]).assign(kind=np.repeat([3, 5], 20))


@pytest.mark.parametrize(
    "text",
    [
        FRAME.to_csv(),
        FRAME.sample(frac=1, random_state=0).to_csv(),
        pd.concat([FRAME[:20], FRAME[:30][::-1]]).to_csv(),
        FRAME.rename(index=lambda at: f"case {at}").to_csv(),
        FRAME.to_csv(index_label="Unnamed: 0"),
        FRAME.to_csv(index_label="Id"),
    ],
    ids=["plain", "shuffled", "joined", "named rows", "saved twice", "id"],
)
def test_an_index_is_no_feature(write, text):
    with pytest.warns(UserWarning, match="left out .* only labels the rows"):
        table = load_table(str(write(text)), "kind")
    assert (table.columns, table.features.shape[1]) == (("a", "b"), 2)


def test_a_named_feature_stays(write):
    with warnings.catch_warnings(action="error"):
        assert load_table(str(write(FRAME.to_csv(index=False))), "kind").columns == ("a", "b")
    with pytest.warns(UserWarning, match="'age' counts the rows"):
        assert load_table(str(write(FRAME.to_csv(index_label="age"), "b.csv")), "kind").columns == ("age", "a", "b")


def test_the_readers_warnings_are_passed_on(write):
    file = write(FRAME.assign(a=FRAME.a.mask(FRAME.index % 9 == 0, -999)).to_csv(index=False))
    with pytest.warns(UserWarning, match="-999"):
        load_table(str(file), "kind")
