import pickle

import numpy as np
import pandas as pd
import pytest

from synth_eval_spark.families.audit.disguises.learning import readings
from tests.support.disguising import (
    CODED,
    MEASURES,
    answers,
    changed,
    columns,
    hashed,
    in_other_units,
    permuted,
    readings_of,
    restored,
    sample,
    staff,
)
from tests.support.tables import among

REAL, HOLDOUT, FRESH = staff(4000, 1), staff(1000, 2), staff(4000, 3)
DISGUISES = {
    "other units": in_other_units,
    "standardised": lambda table: changed(table, MEASURES, lambda each: (each - each.mean()) / each.std()),
    "logarithms": lambda table: changed(table, MEASURES, np.log),
    "hashed": lambda table: changed(table, CODED, hashed),
    "exchanged": lambda table: table.assign(height=table.weight, weight=table.height, sex=table.job, job=table.sex),
    "units and codes": lambda table: changed(in_other_units(table), ["sex", "job", "grade"], permuted),
}
IN_ALL_ROWS = {
    "turned round": lambda table: changed(table, MEASURES, lambda each: 1000 - each),
    "dates shifted": lambda table: table.assign(joined=table.joined + pd.Timedelta(days=100)),
    "permuted": lambda table: changed(table, CODED, permuted),
    "single precision": lambda table: in_other_units(table).astype({"height": "float32", "weight": "float32"}),
    "rounded": lambda table: in_other_units(table).round({"height": 2, "weight": 1}),
}


def with_part(disguised, fresh):
    """A column that mixes words and numbers is text."""
    table = among(disguised, fresh) if len(disguised) < len(fresh) else disguised
    return table.astype({name: str for name in table if table[name].dtype == object})


def worst_column(real, holdout, fresh, disguise, share):
    """Under the best reading, the least share of a column's values that come back."""
    rows = int(share * len(real))
    candidate = with_part(disguise(real)[:rows], fresh)
    found = readings_of(real, holdout, candidate)
    assert len(found) <= 2
    return max((min(restored(each, candidate[-rows:], real[:rows]).values()) for each in found), default=0)


@pytest.mark.parametrize("share", [1, 0.5, 0.1])
@pytest.mark.parametrize("name", DISGUISES)
def test_a_disguise_is_undone_exactly(name, share):
    assert worst_column(REAL, HOLDOUT, FRESH, DISGUISES[name], share) > 0.99


@pytest.mark.parametrize("name", IN_ALL_ROWS)
def test_a_disguise_of_every_row_is_undone_exactly(name):
    assert worst_column(REAL, HOLDOUT, FRESH, IN_ALL_ROWS[name], 1) > 0.99


@pytest.mark.parametrize(
    ("disguise", "share"),
    [
        (lambda table: 6 - table, 0.5),
        (lambda table: 6 - table, 0.05),
        (lambda table: changed(table, table.columns[::2], lambda each: 6 - each), 1),
        (lambda table: table % 5 + 1, 0.01),
        (lambda table: table.set_axis(np.roll(table.columns, 1), axis=1)[table.columns], 0.5),
        (lambda table: table.sample(frac=1, axis=1, random_state=0).set_axis(table.columns, axis=1), 1),
        (lambda table: table + 1, 0.5),
        (lambda table: changed(table, table, permuted), 0.5),
        (lambda table: changed(table, table, hashed), 0.5),
    ],
)
def test_equally_common_codes_are_matched(disguise, share):
    assert worst_column(answers(4000, 1), answers(1000, 2), answers(4000, 3), disguise, share) == 1


def test_fresh_answers_are_only_read_reversed():
    found = readings_of(answers(4000, 1), answers(1000, 2), answers(4000, 3))
    assert [each.name for each in found] == ["its scales reversed"]


def test_the_extremes_make_a_line_exact_where_the_samples_hardly_overlap():
    copy = in_other_units(REAL)
    (reading,) = readings_of(REAL, HOLDOUT, copy, most=500)
    assert min(restored(reading, copy, REAL).values()) > 0.99


def test_what_no_line_fits_comes_back_near_by_rank():
    copy = changed(REAL, MEASURES, lambda each: each.rank(pct=True))
    (reading,) = readings_of(REAL, HOLDOUT, copy)
    height = reading(columns(copy))[REAL.columns.get_loc("height")].numbers()
    assert np.median(np.abs(height - REAL.height)) < 0.1 * REAL.height.std()


def test_dates_that_were_all_moved_in_some_rows_are_moved_back():
    def dated(table):
        return table.assign(left=table.joined.to_numpy()[::-1])

    def moved(table):
        return changed(table, ["joined", "left"], lambda each: each + pd.Timedelta(days=200))

    assert worst_column(dated(REAL), dated(HOLDOUT), dated(FRESH), moved, 0.5) == 1


def test_rows_among_the_pool_s_stay_if_the_disguised_lie_apart():
    (reading,) = readings_of(REAL, HOLDOUT, among(DISGUISES["standardised"](REAL)[:400], FRESH))
    assert min(restored(reading, REAL, REAL).values()) == 1


@pytest.mark.parametrize(
    "generate",
    [
        lambda table: table,
        lambda table: table[:30],
        lambda table: table.apply(lambda each: np.random.default_rng(len(each.name)).permutation(each.to_numpy())),
        lambda table: changed(table, MEASURES, lambda each: each + each.std() * (0.2 + np.sin(each.index) / 2)),
        lambda table: table.assign(job=table.job.where(table.index % 5 > 0, "g")),
        lambda table: table.assign(height=np.nan, job="a"),
    ],
)
def test_a_generator_s_errors_are_no_disguise(generate):
    assert readings_of(REAL, HOLDOUT, generate(FRESH)) == []


@pytest.mark.parametrize("most", [12_000, 1000])
def test_readings_are_the_same_whoever_was_held_out(most):
    """So no reading can put real's values into a candidate more often than the holdout's."""
    candidate = changed(DISGUISES["units and codes"](FRESH), ["income"], lambda each: each.rank())
    pool = pd.concat([REAL, HOLDOUT]).sample(frac=1, random_state=0)
    first, second = (readings_of(*split, candidate, most) for split in ((REAL, HOLDOUT), (pool[:2000], pool[2000:])))
    assert first
    assert pickle.dumps(first) == pickle.dumps(second)


def odd_column(rng, rows):
    numbers = [
        np.full(rows, np.nan),
        np.full(rows, rng.choice([0, 7.5, -1e30])),
        rng.integers(0, rng.choice([2, 5, 60, 10**15]), rows).astype(float),
        rng.lognormal(0, rng.choice([0.01, 1, 12]), rows) * (rng.random(rows) < rng.choice([0.01, 1])),
        rng.normal(rng.choice([0, 1e9]), 1, rows).round(1),
    ][rng.integers(5)]
    return np.where(rng.random(rows) < rng.choice([0, 0, 0.98]), np.nan, numbers)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("seed", range(40))
def test_any_columns_can_be_read_and_missing_quantities_stay_missing(seed):
    rng = np.random.default_rng(seed)
    pool, own = (
        pd.DataFrame({n: odd_column(rng, rows) for n in range(6)}) for rows in rng.choice([5, 30, 600, 600], 2)
    )
    numeric = [0, 1, 2, 3]
    for reading in readings(sample([pool], numeric), sample([own], numeric)):
        for place, values in enumerate(reading(columns(own))[:4]):
            assert (np.isnan(values.numbers()) == own[reading.sources.get(place, place)].isna()).all()
