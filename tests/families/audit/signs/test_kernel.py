"""The pass over a table, against a slow and obvious version."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from synth_eval_spark.families.audit.signs import counting, loops
from synth_eval_spark.families.audit.signs.coding import LOWEST, Coded, Coder, Ranking, Rows
from synth_eval_spark.families.audit.signs.counting import index_of
from synth_eval_spark.families.audit.signs.kernel import NO_ROW, Matcher, Tallies
from synth_eval_spark.families.audit.signs.subsets import Chooser, Subset, Term
from synth_eval_spark.families.audit.signs.surprise import Surprise
from tests.support.attacking import as_rows, look
from tests.support.tables import among, jittered, people


def with_gaps(table, seed):
    return table.assign(weight=table["weight"].mask(np.random.default_rng(seed).random(len(table)) < 0.2))


@pytest.fixture(scope="module")
def tables():
    asked = with_gaps(people(300, 1), 1)
    return as_rows(
        asked, among(pd.concat([asked[:20], asked[:5], jittered(asked[20:40])]), with_gaps(people(400, 2), 2))
    )


@pytest.fixture(scope="module")
def matcher(tables):
    coder = Coder.learn(tables[0])
    surprise = Surprise.of(tables[0], coded := coder(tables[0]))
    return Matcher(coder, coded, surprise.exact, Chooser(coder, surprise, 300, 0).choose((0, 1), (7,)))


@pytest.mark.parametrize("most_levels", [4096, 10])
def test_each_target_gets_the_rows_that_share_its_cell(tables, matcher, monkeypatch, most_levels):
    monkeypatch.setattr(counting, "_MOST_LEVELS", most_levels)

    def cells(rows, subset):
        ranks = matcher.coder(rows).ranks.astype(int)
        own = (
            (ranks[place] * bands + offset) // LOWEST if bands else rows.keys[place]
            for place, bands, offset in subset.terms
        )
        return pd.Series(zip(*own, strict=True))

    counted = look(tables[1], matcher).tallies.counts
    assert {subset.kind for subset in matcher.subsets} >= {"value", "declared", "pair", "banded pair", "near"}
    for subset, counts in zip(matcher.subsets, counted, strict=True):
        rows = cells(tables[1], subset).value_counts().to_dict()
        found = counts[index_of(subset, matcher.targets).cells]
        assert found.tolist() == [rows.get(cell, 0) for cell in cells(tables[0], subset)]


def test_the_closest_rows_are_the_closest_of_those_that_share_a_cell(tables, matcher):
    few = Coded(matcher.targets.hashes[:, :4], matcher.targets.ranks[:, :4])
    by_sex = replace(matcher, targets=few, surprise=matcher.surprise[:, :4], subsets=[Subset("pair", (Term(1),), True)])
    rows, found = matcher.coder(tables[1]), -(look(tables[1], by_sex).nearest.by_distance >> 32)
    is_ordered = np.isin(np.arange(8), list(matcher.coder.rankings))[:, None]
    for target in range(4):
        gaps = np.minimum(np.abs(rows.ranks.astype(int) - few.ranks[:, [target]]), LOWEST - 1) // 32
        apart = np.where(is_ordered, gaps**2, loops.MISMATCH * (rows.hashes != few.hashes[:, [target]])).sum(axis=0)
        distinct = np.unique(rows.hashes, axis=1, return_index=True)[1]
        sharing = distinct[rows.hashes[1, distinct] == few.hashes[1, target]]
        assert found[target].tolist() == sorted(apart[sharing])[:3]


def test_a_copy_is_the_likeliest_row_and_agrees_in_every_column(tables, matcher):
    nearest = look(tables[1], matcher).nearest
    assert set(np.argsort(nearest.by_distance[:, 0])[-40:]) == set(range(40))
    assert np.flatnonzero(np.unpackbits(nearest.agreeing, axis=1).all(axis=1)).tolist() == list(range(20))


def test_in_the_pool_no_one_is_their_own_neighbour(tables, matcher):
    closest = look(tables[0], replace(matcher, is_pool=True)).nearest.by_distance[:, 0]
    assert (closest > NO_ROW).all()
    assert (closest >> 32 < 0).all()


def test_parts_of_a_table_add_up_to_the_whole_in_any_order(tables, matcher):
    rows, whole = tables[1], look(tables[1], matcher)
    chosen = np.split(np.random.default_rng(0).permutation(400), [1, 150])
    first, second, third = (
        look(Rows(rows.keys[:, own].copy(), rows.numbers[:, own].copy()), matcher) for own in chosen
    )
    added = third + first + second
    assert all(map(np.array_equal, added.tallies.counts, whole.tallies.counts))
    assert all(map(np.array_equal, vars(added.nearest).values(), vars(whole.nearest).values()))


def test_missing_is_in_no_band_and_far_from_every_number():
    rows = Rows(np.arange(5)[None], np.array([[np.nan, -1.7e308, 0, 1, 1.7e308]]))
    (ranks,) = Coder.learn(rows)(rows).ranks
    assert ranks[0] == 0
    assert LOWEST <= ranks[1] < ranks[2] < ranks[3] < ranks[4]


def test_a_table_of_many_blocks_counts_as_its_parts_do(tables, matcher):
    rows, few = tables[1], replace(matcher, subsets=matcher.subsets[::5])
    once, often = look(rows, few), look(Rows(np.tile(rows.keys, 27), np.tile(rows.numbers, 27)), few)
    assert [own.tolist() for own in often.tallies.counts] == [
        (27 * own.astype(int)).tolist() for own in once.tallies.counts
    ]
    assert all(map(np.array_equal, vars(often.nearest).values(), vars(once.nearest).values()))


@pytest.mark.parametrize("rows", [50, 20_000])
def test_ranks_lie_on_straight_lines_between_the_knots(rows):
    rng = np.random.default_rng(0)
    ranking = Ranking.of(rng.normal(size=3000).round(2))
    numbers = np.r_[1.5 * rng.normal(size=rows), ranking.numbers]
    expected = LOWEST + np.interp(numbers, ranking.numbers, ranking.shares) * (LOWEST - 1)
    assert ranking(numbers).tolist() == expected.astype(int).tolist()


def test_tallies_grow_past_the_type_that_they_came_in():
    first = Tallies([np.array([255, 0], np.uint8), np.array([65_535], np.uint16)])
    assert [own.tolist() for own in (first + first).counts] == [[510, 0], [131_070]]
