"""Files of symbols, as people have them."""

import gzip
import io
import textwrap

import numpy as np
import pandas as pd
import pytest

import markovgen as mg
from markovgen.runs.data.given_sequence import load_sequence

CODES = np.random.default_rng(0).integers(3, size=600).tolist()
DIGITS = "".join(map(str, CODES))
LETTERS = "".join("ACG"[code] for code in CODES)
WORDS = [("fog", "rain", "sun")[code] for code in CODES]
FRAME = pd.DataFrame({"day": pd.date_range("2020-01-01", periods=600), "sky": WORDS, "code": CODES})


def saved(save):
    stream = io.BytesIO()
    save(stream)
    return stream.getvalue()


def load(tmp_path, content, alphabet=None, column=None, split="auto"):
    file = tmp_path / "symbols"
    file.write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_sequence(file, alphabet, column, split)


FILES = {
    "one line": (LETTERS + "\n", {}),
    "wrapped by Windows": (textwrap.fill(LETTERS, 60).replace("\n", "\r\n").encode("utf-8-sig"), {}),
    "wrapped digits": (textwrap.fill(DIGITS, 60), {"alphabet": "3"}),
    "UTF-16": (LETTERS.encode("utf-16"), {"alphabet": "A,C,G"}),
    "FASTA, masked and packed": (gzip.compress(f">x y\n{LETTERS[:300]}\n{LETTERS[300:].lower()}\n".encode()), {}),
    "spaces": (textwrap.fill(" ".join(WORDS)), {"alphabet": "fog, rain, sun"}),
    "commas": (", ".join(DIGITS), {}),
    "a word on each line": ("\n".join(WORDS), {}),
    "quoted": ("\n".join(f'"{word}"' for word in WORDS), {"alphabet": "fog,rain,sun"}),
    "savetxt": (saved(lambda stream: np.savetxt(stream, CODES)), {"alphabet": "012"}),
    "rows of ten": ("\n".join(",".join(line) for line in textwrap.wrap(DIGITS, 10)), {"split": "words"}),
    "npy": (saved(lambda stream: np.save(stream, CODES)), {}),
    "a column": (FRAME.to_csv(index=False), {"column": "sky"}),
    "a column of texts alone": (FRAME[["sky", "sky"]].to_csv(index=False, header=["sky", "other"]), {"column": "sky"}),
    "a column of numbers": (FRAME.to_csv(sep=";"), {"column": "code", "alphabet": "3"}),
    "a column, newest first": (FRAME[::-1].to_csv(index=False), {"column": "2"}),
    "parquet": (saved(FRAME[["code"]].to_parquet), {"alphabet": "3"}),
}


@pytest.mark.parametrize("name", FILES)
def test_every_form_gives_the_same_symbols(tmp_path, name):
    content, options = FILES[name]
    sequence = load(tmp_path, content, **options)
    assert sequence.symbols.codes.tolist() == CODES
    assert sequence.warnings == ()


@pytest.mark.parametrize(
    ("content", "options", "words"),
    [
        ("sky\n" + "\n".join(WORDS), {}, "left out as a heading"),
        (f">short\nACGT\n>long\n{LETTERS}\n", {}, "only the longest of 2 records"),
        (
            FRAME.assign(day=FRAME.day + pd.to_timedelta(FRAME.index // 300 * 9, "D")).to_csv(),
            {"column": "sky"},
            "1 gap",
        ),
    ],
    ids=["heading", "records", "gap"],
)
def test_what_is_left_out_or_joined_is_said(tmp_path, content, options, words):
    sequence = load(tmp_path, content, **options)
    assert sequence.symbols.codes.tolist() == CODES
    assert words in " ".join(sequence.warnings)


def test_prose_is_read_as_characters_with_its_spaces_and_line_ends(tmp_path):
    text = "It was, she said, a long way.\nNobody thought so; the road was short.\n\nÉlise left."
    symbols = load(tmp_path, text).symbols
    assert "".join(symbols.alphabet[code] for code in symbols.codes) == text
    assert load(tmp_path, "a b,a b", alphabet="ab, ", split="characters").symbols.codes.tolist() == [
        0,
        3,
        1,
        2,
        0,
        3,
        1,
    ]


@pytest.mark.parametrize(
    ("content", "options", "words"),
    [
        (FRAME.to_csv(index=False), {}, "is a table; name its --column"),
        (FRAME.to_csv(index=False), {"column": "skye"}, "did you mean 'sky'"),
        (FRAME.assign(sky=FRAME.sky.mask(FRAME.index == 7)).to_csv(), {"column": "sky"}, "no symbol in line 9"),
        (" ".join(map(str, range(1000))), {}, "1,000 distinct symbols"),
        (LETTERS + "N", {"alphabet": "ACGT"}, "symbol 'N' at position 600"),
        (saved(lambda stream: np.save(stream, np.array([{}]))), {}, "holds objects"),
        (" \n", {}, "is empty"),
    ],
    ids=range(7),
)
def test_a_refusal_names_its_cause(tmp_path, content, options, words):
    with pytest.raises(mg.InputError, match=words):
        load(tmp_path, content, **options)
