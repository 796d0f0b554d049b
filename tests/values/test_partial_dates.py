import datetime as dt

import pyarrow as pa
import pytest

from synth_eval_spark.values.canonical import MISSING, Conventions
from synth_eval_spark.values.decoding import read_column
from synth_eval_spark.values.generalise import Recoding
from synth_eval_spark.values.partial_dates import partial_date


def key(value, kind=None, **conventions):
    return read_column(pa.array([value], kind), Conventions(partial_dates=True, **conventions)).keys()[0]


STARTS = {
    dt.date(1974, 3, 1): [
        *["1974-03", "1974/03", "1974-3", "03/1974", "3/1974", "03-1974", "03.1974", "3.1974", "1974M03", "1974m3"],
        *["Mar 1974", "March 1974", "Mar. 1974", "MAR1974", "mar-1974", "1974 Mar", "March, 1974"],
        *["1974-03-00", "1974-03-99", "1974-03-UN", "1974-03-XX", "1974-03-??", "1974-03--", "1974/03/00 00:00:00"],
        *["UNK-MAR-1974", "UN MAR 1974", "UNMAR1974", "00/03/1974", "03/00/1974", "--/03/1974", "Mar UN, 1974"],
    ],
    dt.date(1974, 1, 1): [
        *["1974", "1974.0", "1974-00", "1974-UN", "1974-00-00", "1974-99-99", "1974-XX-XX", "1974-UN-15", "1974---15"],
        *["1974-----", "UN-UNK-1974", "UNUNK1974", "00.00.1974", "99/99/1974", "15-UNK-1974", "1974Q1"],
    ],
    dt.date(1974, 4, 1): ["1974Q2", "1974-Q2", "Q2 1974", "1974-W14", "1974W141", "1974-04-01/1974-04-07"],
    dt.date(1980, 3, 1): ["3.198"],
    dt.datetime(1974, 3, 5, 10): ["1974-03-05T10", "1974-03-05T10:UN"],
    dt.date(9999, 12, 31): [
        *["infinity", "9999-12-31 23:59:59.999", "+292278994-08-17T07:12:55.807Z", "292278994-08-17 07:12:55"],
        *["+999999999-12-31", "294276-12-31", "2262-04-11 23:47:16.854775807", "31/12/9999", "9999-12"],
    ],
    dt.date(1, 1, 1): ["-infinity", "-292275055-05-16T16:47:04.192Z", "4713-01-01 BC", "1677-09-21 00:12:43.145224"],
}


@pytest.mark.parametrize("start", STARTS, ids=str)
def test_a_date_known_in_part_is_its_first_instant(start):
    assert [text for text in STARTS[start] if key(text) != key(start)] == []


def test_the_order_of_day_and_month_settles_which_is_unknown():
    assert key("03/00/1974", day_first=True) == key("00/03/1974", day_first=False) == key("1974")
    assert key("19740300", date_format="%Y%m%d") == key("197403", date_format="%Y%m") == key("1974-03")


def test_a_date_without_a_year_is_missing():
    assert {key(text) for text in ("0000-00-00", "UNK-UNK-UNKN", "XXXX-03-15", "99/99/9999")} == {MISSING}


@pytest.mark.parametrize("text", ["1234-05", "2012-13", "20-24", "1974-02-30", "1974-W60", "Box 1974", "12.5", "5000"])
def test_other_text_is_no_date(text):
    assert key(text, only="date") == MISSING


@pytest.mark.parametrize(("kind", "bits"), [(pa.date32(), 31), (pa.timestamp("us"), 63)], ids=str)
def test_the_limits_of_a_type_are_open_ends(kind, bits):
    assert (key(2**bits - 1, kind), key(-(2**bits), kind)) == (key("9999-12-31"), key("0001-01-01"))
    assert key(None, kind) == MISSING


def test_a_mapping_names_months_as_they_are_written():
    months = read_column(pa.array(["Mar 1974", "Apr 1974"]), Conventions(partial_dates=True))
    coarse = Recoding(mapping=(("Mar 1974", "spring"), ("Apr 1974", "spring")))(months)
    assert set(coarse.labels()) == {"spring"}


def test_a_financial_year_does_not_show_that_a_column_holds_months():
    assert [text for text in ("2008/9", "2008-09", "2009/10", "2008/8") if partial_date(text).telling] == ["2008/8"]
