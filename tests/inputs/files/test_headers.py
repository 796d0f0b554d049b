"""A first row is taken for the header if it is one, and never if it is a person."""

import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from synth_eval_spark import InputError
from synth_eval_spark.config.reader import ReaderOptions
from synth_eval_spark.inputs.files.headers import is_a_person
from synth_eval_spark.inputs.files.layout import find_layout
from synth_eval_spark.inputs.one_table import open_table
from synth_eval_spark.inputs.pandas_frames import first_rows
from tests.support.tables import people


def word(rng):
    return "".join(rng.choice(list("abcdefghiklmnoprstuvy"), rng.integers(4, 10))).title()


# By a name that a header could give it, how to make one cell of text.
CELLS = {
    "Full Name": lambda rng: f"{word(rng)} {word(rng)}",
    "Surname": word,
    "E-mail 2": lambda rng: f"{word(rng)}.{word(rng)}@example.org".lower(),
    "Address 1": lambda rng: f"{rng.integers(1, 200)} {word(rng)} {rng.choice(['St', 'Road'])}",
    "ID": lambda rng: f"PX{rng.integers(1e6):06}",
    "md5": lambda rng: rng.bytes(16).hex(),
    "Phone": lambda rng: f"({rng.integers(200, 999)}) 555-{rng.integers(1e4):04}",
    "Born": lambda rng: f"{rng.integers(1, 29)}-{rng.choice(['Jan', 'May'])}-{rng.integers(1930, 2010)}",
    "Sex": lambda rng: str(rng.choice(["Female", "Male"])),
    "ICD10": lambda rng: f"{rng.choice(list('EIJ'))}{rng.integers(10, 15)}",
}
NAMES = st.lists(st.sampled_from(list(CELLS)), min_size=1, max_size=6, unique=True)


def text_rows(names, rows, seed):
    rng = np.random.default_rng(seed)
    return [[CELLS[name](rng) for name in names] for _ in range(rows)]


@given(NAMES, st.sampled_from([60, 150]), st.integers(0, 2**32))
def test_text_without_a_header_is_refused(names, rows, seed):
    with pytest.raises(InputError, match="header_row"):
        find_layout(text_rows(names, rows, seed), None, "a.csv", "header_row")


@given(NAMES, st.sampled_from([str, str.lower, str.upper]), st.sampled_from([1, 3, 30, 150]), st.integers(0, 2**32))
def test_text_with_a_header_is_read(names, case, rows, seed):
    header = list(map(case, names))
    layout = find_layout([header, *text_rows(names, rows, seed)], None, "a.csv", "header_row")
    assert list(layout.names.values()) == header


@pytest.mark.parametrize(
    "names",
    [
        ["Country", "2019", "2020"],
        ["Country", "2010", "2015"],
        ["Land", "5", "10", "20"],
        ["Arm", "1", "3", "6", "12"],
        ["Pays", "Sales 2019", "2020 sales"],
        ["Who", "q101", "Q2_10", "rate@5"],
        ["Ort", 7, 3],
    ],
)
def test_names_may_hold_numbers(names):
    rng = np.random.default_rng(0)
    table = pd.DataFrame([[word(rng), *rng.integers(0, 3000, len(names) - 1)] for _ in range(50)], columns=names)
    assert not is_a_person(list(map(str, names)), first_rows(table, 150))


def test_a_person_s_numbers_may_happen_to_rise():
    rng = np.random.default_rng(0)
    rows = [[str(n), word(rng), str(rng.integers(20, 60)), str(rng.integers(60, 99))] for n in range(2, 99)]
    assert is_a_person(["1", "Anna", "34", "72"], rows)


def test_the_user_s_word_settles_it():
    assert find_layout(text_rows(["Surname"], 50, 0), 1, "a.csv", "header_row").header == 0


@pytest.mark.parametrize("seed", range(10))
def test_pandas_may_have_taken_a_person_for_the_header(seed):
    table = people(100, seed)
    table.loc[0, "weight"] = None
    misread = pd.read_csv(io.StringIO(table.to_csv(header=False, index=False)))
    assert is_a_person(list(misread), first_rows(misread, 150))
    assert not is_a_person(list(table), first_rows(table, 150))


@pytest.mark.connect
def test_files_and_frames_without_a_header_are_refused_unquoted(spark, tmp_path):
    rows = text_rows(["Full Name", "E-mail 2", "Address 1", "ID", "Sex"], 60, 0)
    pd.DataFrame(rows).to_csv(tmp_path / "a.csv", header=False, index=False)
    pd.DataFrame(rows).to_excel(tmp_path / "a.xlsx", header=False, index=False)
    frames = pd.read_csv(tmp_path / "a.csv", index_col=0), spark.read.csv(str(tmp_path / "a.csv"), header=True)
    for source in (tmp_path / "a.csv", tmp_path / "a.xlsx", *frames):
        with pytest.raises(InputError, match="header_row") as raised:
            open_table(spark, source, "real", "real", ReaderOptions())
        assert not any(cell in str(raised.value) for cell in rows[0])
