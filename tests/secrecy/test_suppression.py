from collections import defaultdict
from decimal import Decimal
from fractions import Fraction
from itertools import combinations_with_replacement, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from synth_eval_spark.secrecy.suppression import bars, distribution
from synth_eval_spark.values.cells import CategoryCells, NumberCells
from synth_eval_spark.values.columns import Column
from synth_eval_spark.values.histogram import Histogram, number_profile
from tests.support.tables import people

COUNTS = st.lists(st.integers(1, 30), min_size=1, max_size=8)


def check_counts(cells, total):
    shown = [cell.real_rows for cell in cells if not cell.suppressed]
    hidden = [cell for cell in cells if cell.suppressed]
    assert all(rows >= 10 or rows == 0 for rows in shown)
    assert all(
        cell.real_rows is cell.synthetic_rows is cell.real_share is cell.synthetic_share is None for cell in hidden
    )
    if hidden and any(shown):  # Subtracting what is shown from the total must not give a small count.
        assert len(hidden) > 1
        assert total - sum(shown) > 10


@given(COUNTS, st.integers(0, 15))
def test_no_small_category_is_named_or_can_be_worked_out(counts, missing):
    counts = sorted(counts, reverse=True)
    labels, rows = tuple(f"value {place}" for place in range(len(counts))), np.array([*counts, 0, missing])
    cells = distribution(
        "copy", Column("c", "categorical", "text", CategoryCells(np.arange(len(counts))), rows, labels), rows, 10
    )
    check_counts(cells, rows.sum())
    named, large = {cell.label for cell in cells} & set(labels), labels[: sum(n >= 10 for n in counts)]
    is_tight = rows.sum() - 10 * len(large) < 5
    assert named == set(large) or (is_tight and named == set(large[:-1]))


def chart(counts):
    labels, rows = tuple("abcd"[: len(counts)]), np.array([*counts, 0, 0])
    column = Column("c", "categorical", "text", CategoryCells(np.arange(len(counts))), rows, labels)
    return tuple((cell.label, cell.real_rows) for cell in distribution("", column, rows, 10))


@pytest.mark.parametrize("total", [11, 14, 19, 21, 24, 33, 47, 69, 100])
def test_a_reader_who_knows_the_rules_is_never_left_with_one_count(total):
    """Try every table of up to three common values and a rare one."""
    possible = defaultdict(set)
    for rare, common in product(range(1, 10), range(3)):
        for rest in combinations_with_replacement(range(total // 2, 9, -1), common):
            if (first := total - rare - sum(rest)) >= max((10, *rest)):
                possible[chart([first, *rest, rare])].add(rare)
    hiding = [rare for shown, rare in possible.items() if shown[-1][1] is None]
    assert all(len(rare) >= 3 for rare in hiding)
    assert hiding or total < 15


@given(COUNTS, st.integers(0, 15))
def test_number_bands_are_large_and_open_ended(counts, missing):
    edges, rows = (
        np.array([111.0, 200, 300, 400, 500, 600, 700, 800][: len(counts)]),
        np.array([*counts, 0, 0, missing]),
    )
    edges[-1] = 987
    landmarks = Histogram.of(edges, np.array(counts)).landmarks(edges)
    cells = distribution(
        "copy", Column("c", "numeric", "number", NumberCells(edges), rows, landmarks=landmarks), rows, 10
    )
    check_counts(cells, rows.sum())
    assert not any(extreme in cell.label for cell in cells for extreme in ("111", "987"))


def bands(values, holds="number", single=False, min_cell=10):
    """Each band's upper end as it is shown, and its real rows."""
    found = number_profile(20, frozenset(), 0, Histogram.of(np.asarray(values, np.float64)))
    cells, rows = NumberCells(found.edges, single), np.r_[found.edge_rows, 0, 0, 0]
    whole = found.whole and holds == "number"
    shown = bars(Column("c", "numeric", holds, cells, rows, whole=whole, landmarks=found.landmarks), min_cell)
    assert len(set(shown.labels)) == len(shown.labels)
    ends = [label.partition("up to ")[2] for label in shown.labels[:-1]]
    return {end: rows for end, rows in zip(ends, np.cumsum(shown.real_rows).tolist(), strict=False) if end}


def coarsest_step(end):
    steps = (Decimal(digit).scaleb(power) for power in range(15, -15, -1) for digit in (5, 2, 1))
    return float(next(step for step in steps if Fraction(Decimal(end)) % Fraction(step) == 0))


SHAPES = {
    "bell": lambda rng, rows: rng.normal(0, 1, rows),
    "long tail": lambda rng, rows: rng.lognormal(0, 1, rows),
    "crowd": lambda rng, rows: np.where(rng.random(rows) < 0.3, rng.normal(0.3, 1e-4, rows), rng.normal(0, 1, rows)),
    "heaps": lambda rng, rows: np.where(
        rng.random(rows) < 0.02, 9 * rng.random(rows), rng.integers(0, 9, rows) + 0.0137
    ),
    "two crowds": lambda rng, rows: rng.normal(0, 0.01, rows) + np.arange(rows) % 2,
}
SEEDS, ROWS = st.integers(0, 2**32), st.sampled_from([5, 25, 60, 300, 1000, 5000])


@given(SEEDS, ROWS, st.sampled_from(list(SHAPES)), st.sampled_from([(0, 1e-7), (-52_000, 30), (1e12, 900), (0, 1e4)]))
def test_an_edge_is_a_round_number_among_many_people(seed, rows, shape, place):
    values = place[0] + place[1] * SHAPES[shape](np.random.default_rng(seed), rows)
    for end, counted in bands(values).items():
        assert float(end) not in values
        assert values.min() < float(end) < values.max()
        assert (np.abs(values - float(end)) <= coarsest_step(end)).sum() >= 10
        assert 0 <= (values <= float(end)).sum() - counted <= -(-rows // 20)


@given(SEEDS, ROWS, st.sampled_from([10, 3600, 86_400]), st.sampled_from([0, 0.15, 0.9]))
def test_an_edge_is_a_period_with_many_people(seed, rows, rush, share):
    rng = np.random.default_rng(seed)
    busy = 1_550_048_017 + rng.integers(0, rush, rows)
    seconds = np.where(rng.random(rows) < share, busy, rng.integers(-2e8, 1.6e9, rows))
    times = seconds.astype("datetime64[s]")
    for end, counted in bands(seconds * 1e6, "date").items():
        assert len(end) <= len("2019-02-13 09:00")
        last = np.datetime64(end) + (0 if ":" in end else 1)
        assert 0 <= (times <= last if ":" in end else times < last).sum() - counted <= -(-rows // 20)
        if len(end) > len("2019-02"):
            assert (np.abs(times - last) <= np.timedelta64(1, "D")).sum() >= 10


@pytest.mark.parametrize("rows", [1000, 1503, 150_000])
def test_the_sizes_of_the_bands_do_not_count_a_few_missing_values(rows):
    values, charts = np.arange(rows) / 7, set()
    for missing in range(1, 10):
        found = number_profile(20, frozenset(), 0, Histogram.of(values[:-missing]), rows, 10)
        counts = np.r_[found.edge_rows, 0, 0, missing]
        column = Column("c", "numeric", "number", NumberCells(found.edges), counts, landmarks=found.landmarks)
        charts.add(tuple((cell.label, cell.real_rows) for cell in distribution("", column, counts, 10)))
    (chart,) = charts
    assert [rows is None for _, rows in chart] == [False] * 19 + [True] * 2


@given(SEEDS, st.sampled_from([30, 3000, 120_000]))
def test_landmarks_never_claim_more_rows_than_a_stretch_has(seed, rows):
    rng = np.random.default_rng(seed)
    values = np.where(rng.random(rows) < 0.5, rng.integers(0, 9, rows), 9 * rng.random(rows))
    landmarks = number_profile(20, frozenset(), 0, Histogram.of(values)).landmarks
    for start, end in np.sort(np.r_[9 * rng.random((5, 2)), rng.integers(-1, 10, (5, 2))]):
        assert landmarks.surely_within(start, end) <= ((values > start) & (values <= end)).sum()
    assert landmarks.surely_within(-1, 9) > 0.8 * rows


def test_ordinary_columns_keep_their_detail():
    table = people(20_000, 0)
    ages = bands(table["age"])
    assert len(ages) == 19
    assert all((table["age"] <= int(end)).sum() == rows for end, rows in ages.items())
    assert list(bands(table["weight"]))[:2] == ["55.2", "59.6"]
    assert list(bands(table["admitted"].to_numpy("datetime64[us]").astype(np.int64), "date"))[:2] == [
        "2000-12",
        "2001-11",
    ]
    assert list(bands(np.repeat(np.arange(2015, 2020), 30))) == ["2016", "2017", "2018"]
    assert list(bands(np.repeat(np.float32([0.05, 0.1, 0.2, 0.3]), 500), single=True)) == ["0.1", "0.2"]
    assert all(len(bands(people(300, 0)[name])) >= 4 for name in ("age", "weight", "income"))


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=60), st.integers(1, 10))
def test_any_numbers_give_edges_in_order(values, min_cell):
    ends = list(map(float, bands(values, min_cell=min_cell)))
    assert ends == sorted(set(ends))
