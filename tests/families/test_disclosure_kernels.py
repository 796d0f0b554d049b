"""The kernels of `disclosure`, against a comparison of every real row with every other."""

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from synth_eval_spark.engine.shuffle import buckets
from synth_eval_spark.families.disclosure import lessons
from synth_eval_spark.families.disclosure.kernel import Recorder
from synth_eval_spark.families.disclosure.offers import Numbers, Offer, Secret
from synth_eval_spark.model.summary import Summary
from synth_eval_spark.values.canonical import Conventions
from synth_eval_spark.values.cells import CategoryCells, NumberCells
from synth_eval_spark.values.decoding import Batch, read_column
from synth_eval_spark.values.generalise import View
from synth_eval_spark.values.histogram import Clusters

EDGES = np.array([0.0, 10, 40, 100])
SHARES = np.array([0.9, 0.1])
CATEGORY = Secret(CategoryCells(np.arange(9)), (0,), None)


def rows(rng, count, spread=100):
    """A class, a category and a number, which is sometimes missing."""
    numbers = np.where(rng.random(count) < 0.1, np.nan, (rng.random(count) * spread - (spread - 100) / 2).round(1))
    return np.array([rng.geometric(0.15, count), rng.integers(0, 9, count), numbers])


def records(kernel, first, table):
    for part in np.array_split(table, 3, axis=1):
        batch = Batch([read_column(pa.array(each), Conventions()) for each in part], np.ones(part.shape[1], np.int64))
        yield from kernel(first, batch)


def summed(real, other, secrets, places, population=None):
    recorder, found = Recorder([View(0)], places), Summary()
    parts = [] if population is None else list(records(recorder.of_population, None, population))
    parts += [*records(recorder.of_rows, 1, other), *records(recorder.of_rows, 0, real)]
    found.add(lessons.Lessons(secrets, 1)(parts))
    return found


def cells(numbers):
    return np.where(numbers < 0, -1, np.searchsorted([*EDGES, np.inf], numbers))


@settings(max_examples=25)
@given(st.integers(0, 999), st.sampled_from([0.0, 0.05, 1.0, 30.0]), st.sampled_from([1, 2**25]))
def test_the_sums_are_those_of_a_comparison_of_all_rows(seed, deviation, gathered):
    rng, clusters = np.random.default_rng(seed), Clusters(np.array([80.0]), SHARES, deviation)
    real, other, population = rows(rng, 300), rows(rng, 200, spread=160), rows(rng, 400)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(buckets, "_BYTES_TO_GATHER", gathered)
        found = summed(real, other, [CATEGORY, Secret(NumberCells(EDGES), (), clusters)], [1, 2], population)
    in_class, category = (real[place][:, None] == other[place] for place in (0, 1))
    cell = cells(real[2])[:, None] == cells(other[2])
    shares = np.array([(in_class & same).sum(axis=1) / in_class.sum(axis=1).clip(1) for same in (category, cell)])
    near = np.abs(real[2][:, None] - other[2]) < clusters.reach(real[2])[:, None]
    teaches = category & (real[1] != 0)[:, None] | near | np.isnan(real[2])[:, None] & np.isnan(other[2])
    learns = (in_class & teaches).any(axis=1)
    size, people = ((real[0][:, None] == table[0]).sum(axis=1) for table in (real, population))
    assert found[lessons.CORRECT.at(1)] == pytest.approx(shares.sum(axis=1))
    assert found[lessons.CERTAIN.at(1)].tolist() == (shares == 1).sum(axis=1).tolist()
    assert found[lessons.BY_SAMPLE.at(1)] == pytest.approx((learns / size).sum())
    assert found[lessons.BY_POPULATION.at(1)] == pytest.approx((learns / np.maximum(size, people)).sum())
    assert [found[key] for key in (lessons.SEEN, lessons.PEOPLE, lessons.COVERED)] == [300, 400, (people >= size).sum()]


@pytest.mark.parametrize(("secrets", "right", "learnt"), [(20, 1, 1), (21, 1, 0), (60, 3, 1), (60, 2, 0)])
def test_a_match_teaches_if_it_does_so_for_one_secret_in_twenty(secrets, right, learnt):
    real = np.ones((1 + secrets, 3))
    other = real + (np.arange(1 + secrets) > right)[:, None]
    assert summed(real, other, [CATEGORY] * secrets, list(range(1, 1 + secrets)))[lessons.BY_SAMPLE.at(1)] == learnt


def test_a_word_among_numbers_is_taught_by_that_word_alone_even_if_it_has_no_cell():
    offer, classes = Offer(Secret(NumberCells(EDGES), (), None)), np.zeros(2, np.int64)
    offer.add(classes[:1], np.array([7]), np.array([np.nan]), np.array([3.0]))
    same, teaches = offer.matched(classes, np.array([7, 8]), np.full(2, np.nan))
    assert (same.tolist(), teaches.tolist()) == ([3, 3], [True, False])


def test_long_batches_give_what_their_rows_do_when_few():
    rng, secret = np.random.default_rng(0), Secret(NumberCells(EDGES), (), Clusters(np.array([80.0]), SHARES, 0.01))
    real, other = rows(rng, 300), rows(rng, 300)
    in_other_classes = [np.hstack([own + np.c_[[1000 * n, 0, 0]] for n in range(120)]) for own in (real, other)]
    few, many = (summed(*tables, [CATEGORY, secret], [1, 2]) for tables in ((real, other), in_other_classes))
    for key in (lessons.CORRECT, lessons.CERTAIN, lessons.BY_SAMPLE):
        assert many[key.at(1)] == pytest.approx(120 * few[key.at(1)])


def test_a_large_class_keeps_few_numbers_however_many_it_is_offered():
    kept, rng = Numbers(Clusters(np.array([80.0]), SHARES, 5.0), EDGES), np.random.default_rng(0)
    for scale in (100, 1e9, -1e9):
        kept.add(np.zeros(20_000, np.int64), rng.random(20_000) * scale)
    assert len(kept.numbers) == 2 * (100 / 5 + 1)


def test_records_out_of_turn_are_an_error_and_not_a_table_that_teaches_nothing():
    table, recorder = rows(np.random.default_rng(0), 30), Recorder([View(0)], [1])
    parts = [part for source in (0, 1) for part in records(recorder.of_rows, source, table)]
    with pytest.raises(RuntimeError, match="order"):
        list(lessons.Lessons([CATEGORY], 1)(parts))
