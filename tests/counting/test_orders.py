import numpy as np
import pandas as pd
import pytest

from synth_eval_spark.counting.orders import Orders

ROWS, ORDER = 3000, (0, 1)


def stays(seed, early=0):
    """The first `early` end over two years before they begin. Some are before 1970."""
    rng = np.random.default_rng(seed)
    start = pd.Series(pd.Timestamp("1968-01-01") + pd.to_timedelta(rng.integers(0, 10**14, ROWS), "us"))
    length = pd.to_timedelta(10 ** rng.uniform(0, 7, ROWS), "s")
    return start, start + length - pd.to_timedelta(900 * (np.arange(ROWS) < early), "D")


def cut(instants, unit):
    """With several units, they take turns."""
    units = np.resize(unit.split(), len(instants))
    each = [instants.to_numpy().astype(f"M8[{own}]").astype("M8[us]") for own in units[: len(unit.split())]]
    return np.choose(np.arange(len(instants)) % len(each), [own.view(np.int64) for own in each]).astype(float)


def counted(table, units):
    columns = [cut(*each) for each in zip(table, units, strict=True)]
    columns[1][-10:] = np.nan
    return Orders.of_dates([each[:700] for each in columns]) + Orders.of_dates([each[700:] for each in columns])


@pytest.mark.parametrize(
    ("in_real", "in_candidate"),
    [
        *((units, units) for units in [("us", "D"), ("D", "us"), ("s", "m"), ("D", "M"), ("M", "D"), ("us", "Y")]),
        (("D", "D D M Y"), ("D", "D D M Y")),
        (("Y M us", "us D M"), ("Y M us", "us D M")),
        (("us", "us"), ("us", "D")),
        (("D", "D"), ("D", "M")),
        (("us", "D"), ("us", "us")),
    ],
)
def test_an_order_is_found_and_its_breaks_counted_whatever_the_precisions(in_real, in_candidate):
    real = counted(stays(1), in_real)
    assert list(real.kept()) == [ORDER] and real.broken(ORDER, real) == 0
    assert [counted(stays(2, early), in_candidate).broken(ORDER, real) for early in (0, 900)] == [0, 900]


def test_a_date_that_happens_to_be_the_first_of_a_month_is_not_taken_for_the_month():
    start, _ = stays(2)
    backwards = counted((start, start - pd.Timedelta(days=3)), ("D", "D"))
    assert backwards.broken(ORDER, counted(stays(1), ("D", "D"))) == ROWS - 10


def test_times_are_out_of_order_within_a_day_only_if_real_has_both_times():
    start, _ = stays(2)
    backwards = counted((start, start - pd.Timedelta(hours=1)), ("s", "s"))
    assert backwards.broken(ORDER, counted(stays(1), ("s", "s"))) == ROWS - 10
    assert backwards.broken(ORDER, counted(stays(1), ("s", "D"))) == (start[:-10].dt.hour == 0).sum()


def test_plain_numbers_have_no_periods():
    assert list(Orders.of([np.arange(1.0, 30), np.zeros(29)]).kept()) == [(1, 0)]
