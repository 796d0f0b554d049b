"""A first row is taken for the header if it is one, and never if it is a person."""

import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from synth_eval_spark import InputError
from synth_eval_spark.config.reader import ReaderOptions
from synth_eval_spark.inputs.files.headers import is_a_header, shows_a_person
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
CASES = st.sampled_from([str, str.lower, str.upper])


def text_rows(names, rows, seed):
    rng = np.random.default_rng(seed)
    return [[CELLS[name](rng) for name in names] for _ in range(rows)]


@given(NAMES, CASES, st.sampled_from([1, 3, 15, 60, 150]), st.integers(0, 2**32))
def test_text_without_a_header_is_refused(names, case, rows, seed):
    cells = [list(map(case, row)) for row in text_rows(names, rows, seed)]
    with pytest.raises(InputError, match="header_row"):
        find_layout(cells, None, "a.csv", "header_row")


@given(NAMES, CASES, st.sampled_from([1, 3, 30, 150]), st.integers(0, 2**32))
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
    assert is_a_header(list(map(str, names)), first_rows(table, 150))


def names_and_categories(rows):
    rng = np.random.default_rng(0)
    return [[word(rng), str(rng.choice(["Smith", "Jones"])), str(rng.choice(["flu", "gout"]))] for _ in range(rows)]


@pytest.mark.parametrize("rows", [2, 60])
@pytest.mark.parametrize(
    "person",
    [
        "quentin,wolverhampton-smythe,sarcoidosis",
        "ZOË,O'NEILL,LUPUS",
        "Mary Ann,McDonald,type 2 diabetes",
        "Ville,Virtanen,lupus",
        "J,Price,lupus",
        "Зоя,Иванова,волчанка",
        "王芳,上海,白血病",
    ],
)
def test_an_unusual_person_is_no_header(person, rows):
    assert not is_a_header(person.split(","), names_and_categories(rows))


@pytest.mark.parametrize("rows", [2, 60])
@pytest.mark.parametrize(
    "header",
    [
        "who,surname,ailment",
        "PRÉNOM,NOM DE FAMILLE,MALADIE",
        "Rufname,Sippe,Leiden",
        "Имя,Фамилия,Болезнь",
        "姓名,家族,病",
        "a,b,c",
        "v1,v2,v3",
        "known_as,comes_from,ailment",
        "patient,doctor,ailment",
    ],
)
def test_a_header_over_words_is_known_by_its_own(header, rows):
    assert is_a_header(header.split(","), names_and_categories(rows))


def test_a_word_over_numbers_is_a_name_unless_it_stands_for_a_missing_one():
    rows = [[*row, str(number)] for number, row in enumerate(names_and_categories(30))]
    assert is_a_header(["wer", "sippe", "leiden", "lenze"], rows)
    assert not any(is_a_header(["Zoe", "Quill", "lupus", word], rows) for word in ("unknown", "N/A", "-", "V45"))


def test_answers_that_pandas_has_numbered_are_no_series_of_names():
    assert not is_a_header(["yes", "yes.1", "yes.2"], [["no", "yes", "yes"], ["no", "no", "no"]])


def test_a_person_s_numbers_may_happen_to_rise():
    rng = np.random.default_rng(0)
    rows = [[str(n), word(rng), str(rng.integers(20, 60)), str(rng.integers(60, 99))] for n in range(2, 99)]
    assert not is_a_header(["1", "Anna", "34", "72"], rows)


def test_the_user_s_word_settles_it():
    assert find_layout(text_rows(["Surname"], 50, 0), 1, "a.csv", "header_row").header == 0


@pytest.mark.parametrize("seed", range(10))
def test_pandas_may_have_taken_a_person_for_the_header(seed):
    table = people(100, seed)
    table.loc[0, "weight"] = None
    misread = pd.read_csv(io.StringIO(table.to_csv(header=False, index=False)))
    assert not is_a_header(list(misread), first_rows(misread, 150))
    assert is_a_header(list(table), first_rows(table, 150))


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


@pytest.mark.connect
def test_names_that_another_program_took_from_a_person_are_refused_in_any_format(spark, tmp_path):
    misread = pd.DataFrame(names_and_categories(30), columns=["quentin", "smythe", "sarcoidosis"])
    misread.to_parquet(tmp_path / "a.parquet")
    misread.to_json(tmp_path / "a.jsonl", orient="records", lines=True)
    from_a_workbook = misread.assign(age=range(30, 60)).rename(columns={"age": 41})
    for source in (misread, from_a_workbook, tmp_path / "a.parquet", tmp_path / "a.jsonl"):
        with pytest.raises(InputError, match=r"readers\.real\.header_row") as raised:
            open_table(spark, source, "real", "real", ReaderOptions())
        assert "smythe" not in str(raised.value)
    assert open_table(spark, tmp_path / "a.parquet", "real", "real", ReaderOptions(header_row=1)).has("smythe")


def categories(columns, rows, values=("red", "green", "blue")):
    return [[values[(row + place) % len(values)] for place in range(columns)] for row in range(rows)]


@pytest.mark.parametrize("header", ["grp", "q1", "q1,q5", "kleur,maat", "Hair,Eye", "buying,maint,safety"])
def test_any_words_may_name_a_table_of_categories(header):
    names = header.split(",")
    assert is_a_header(names, categories(len(names), 30))
    assert not shows_a_person(names, categories(len(names), 3))


def test_stored_names_are_refused_only_on_a_sign_of_a_person():
    assert not shows_a_person(["c0", "c1"], categories(2, 30, ("c0", "c1", "c2")))
    assert not shows_a_person(["treated", "y"], [["treated", "1.5"], ["control", "2.5"]])
    assert not shows_a_person(["who", "grp"], text_rows(["Full Name", "Sex"], 30, 0))
    for person in (["Zoe Quill", "Unsure"], ["who", "Male"], ["zoe@example.org", "Unsure"]):
        assert shows_a_person(person, text_rows(["Full Name", "Sex"], 30, 0))
    assert shows_a_person(["41", "lupus"], categories(2, 30, ("30", "50")))
