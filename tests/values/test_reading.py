import datetime as dt

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from synth_eval_spark.arrays import collapse, row_digests
from synth_eval_spark.values.canonical import MISSING, Conventions
from synth_eval_spark.values.decoding import read_column
from synth_eval_spark.values.generalise import Bands, Period, Recoding


def key(value, kind=None, **conventions):
    return read_column(pa.array([value], kind), Conventions(**conventions)).keys()[0]


SAME = [
    [52, 52.0, "52", " 52.0 ", "5.2e1", "+52", "052", "５２", "$52"],
    [0, -0.0, "-0", "false", "FALSE"],
    [1, "True"],
    [-1234.5, "-1,234.5", "−1234.5", "(1,234.50)", "1234.5-", "-1.234,5", "-1\xa0234,5", "-1'234.5"],
    ["Male", "male ", "Male.", "\xa0MALE\t", "Ｍａｌｅ", "male\0"],
    ["Zürich", "Zu\u0308rich", "ZÜRICH"],
    ["St. John's", "St. John’s"],
    [2**53 + 1, "9007199254740993", "9007199254740993.0"],
    [1e22, "1e22", "10000000000000000000000"],
    [
        dt.date(2020, 12, 27),
        dt.datetime(2020, 12, 27),
        *["2020-12-27", "2020/12/27", "27 Dec 2020", "27-DEC-2020", "December 27th, 2020", "Sun, 27 Dec 2020"],
        *["27/12/2020", "12/27/2020", "27.12.2020", "27DEC2020", "2020-12-27T00:00:00Z", "2020-12-27 01:00+01:00"],
    ],
    [dt.datetime(2020, 12, 27, 13, 5, 0, 500000), "2020-12-27 13:05:00.5", "12/27/2020 1:05:00.5 PM"],
]


@pytest.mark.parametrize("spellings", SAME, ids=lambda spellings: str(spellings[0]))
def test_every_spelling_of_a_value_is_that_value(spellings):
    assert {key(each) for each in spellings} == {key(spellings[0])} != {MISSING}


def test_different_values_stay_different():
    firsts = [spellings[0] for spellings in SAME] + [
        2**53,
        "1d",
        "1f",
        "0x34",
        "12345678901234567890123",
        "12345678901234567890124",
    ]
    assert len({key(each) for each in firsts}) == len(firsts)


@pytest.mark.parametrize(
    "value", ["", "  ", "NaN", "-Infinity", "1e999", float("nan"), float("inf"), "?", -99, "-99.0"]
)
def test_all_kinds_of_missing_are_one_value(value):
    assert key(value, missing=("?", "-99")) == key(None, pa.string()) == key(None, pa.date32()) == MISSING


@given(st.floats(-1e9, 1e9).filter(lambda number: not number.is_integer()))
def test_a_float_copy_of_a_fraction_matches(number):
    assert key(number, pa.float32()) == key(number) == key(repr(number))


def test_options_settle_what_is_ambiguous():
    assert key("1.234", decimal=",") == key("1,234") == key(1234)
    assert key("1,234", decimal=",") == key(1.234)
    assert key("03/04/2020", day_first=True) == key("03/04/20", date_format="%d/%m/%y") == key(dt.date(2020, 4, 3))
    assert key("03/04/2020 10:15", date_format="%m/%d/%Y") == key(dt.datetime(2020, 3, 4, 10, 15))
    assert key("20200403", date_format="%Y%m%d") == key(dt.date(2020, 4, 3))
    assert key("007", keep_zeros=True) != key("7", keep_zeros=True)


def test_in_a_numeric_column_all_else_is_missing():
    assert {key("N", only="number"), key("2020-01-01", only="number"), key(44000, only="date")} == {MISSING}


def test_a_missing_value_keeps_its_place_in_a_row():
    first, second = np.array([MISSING, 5]), np.array([5, MISSING])
    assert all(ids[0] != ids[1] for ids in row_digests([first, second]))


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 2)), min_size=1))
def test_collapsing_counts_each_distinct_row(rows):
    first, counts = collapse(list(np.array(rows).T.copy()), np.ones(len(rows), int))
    assert sorted(zip((rows[row] for row in first), counts, strict=True)) == sorted(
        (row, rows.count(row)) for row in set(rows)
    )


@pytest.mark.parametrize(
    ("rule", "given_values", "labels"),
    [
        (
            Bands(10),
            [9, 10, 19.9, -1, None],
            ["0 to under 10", "10 to under 20", "10 to under 20", "-10 to under 0", None],
        ),
        (Bands(0.1), [0.3], ["0.3 to under 0.4"]),
        (Bands(cuts=(18, 65)), [3, 18, 90], ["under 18", "18 to under 65", "65 and over"]),
        (Period("year"), ["1969-12-31", "2020-06-01", None], ["1969", "2020", None]),
        (Period("month"), ["2020-06-30 23:59"], ["2020-06"]),
        (Recoding(prefix=3), ["AB1 2CD", "01234", "1234", None], ["ab1", "012", "012", None]),
        (Recoding(mapping=(("Leeds", "North"), ("1.0", "North"))), ["leeds", "1", "Bath"], ["north", "north", "bath"]),
    ],
)
def test_generalising(rule, given_values, labels):
    width = 5 if getattr(rule, "prefix", None) else 0
    coarse = rule(read_column(pa.array(given_values), Conventions(code_width=width)))
    assert [label and rule.label(label) for label in coarse.per_row(np.array(coarse.labels(), object))] == labels
    assert len(set(coarse.keys())) == len(set(labels))


@pytest.mark.parametrize("rule", [Recoding(prefix=1), Recoding(mapping=(("unknown", "false"),))])
def test_true_and_1_are_still_one_value_once_recoded(rule):
    words, digits = (rule(read_column(pa.array(own), Conventions())).keys() for own in (["true", "false"], [1, 0]))
    assert words.tolist() == digits.tolist()
    assert words[0] != words[1]
