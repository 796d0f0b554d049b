import datetime

import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from synth_eval_spark.values.canonical import Conventions, Notation
from synth_eval_spark.values.clock import time_label
from synth_eval_spark.values.text import read_text


def read(*texts):
    return read_text(pa.array(texts), Conventions())[0]


@given(st.integers(-(10**10), 10**10))
def test_a_duration_is_read_however_python_or_pandas_wrote_it(milliseconds):
    span = datetime.timedelta(milliseconds=milliseconds)
    found = read(
        str(span), str(pd.Timedelta(span)), pd.Timedelta(span).isoformat(), time_label(abs(span.total_seconds()))
    )
    assert set(found.notation) == {Notation.TIME}
    assert list(found.number) == pytest.approx([span.total_seconds()] * 3 + [abs(span.total_seconds())], abs=1e-6)


@pytest.mark.parametrize(
    ("spellings", "label"),
    [
        (["14:05", "2:05 PM", "14:05:00.000"], "14:05"),
        (["0:00:30", "12:00:30 am"], "00:00:30"),
        (["48:00", "2 days"], "2 days"),
    ],
)
def test_one_time_has_one_key_and_one_label(spellings, label):
    found = read(*spellings)
    assert len(set(found.key)) == 1
    assert set(found.labels()) == {label}


def test_ratios_ranges_and_codes_are_not_times():
    assert set(read("1:160", "1:2", "12:75", "123456:12", "3-5 days", "6 days or more").notation) == {Notation.WORD}
