from collections import Counter
from functools import reduce
from operator import add

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from synth_eval_spark.search.hits import TIE
from synth_eval_spark.search.plan import Axis, Search
from synth_eval_spark.search.searcher import Searcher


def table(rng, rows, levels, numerics, grain):
    """Features, then a label. A coarse grain makes ties and duplicates; some numbers are missing or out of range."""
    numbers = rng.integers(-grain // 4, grain + grain // 2, (numerics, rows)) / grain
    numbers[rng.random(numbers.shape) < 0.1] = np.nan
    numbers[rng.random(numbers.shape) < 0.02] *= 1e6
    categories = [rng.integers(0, count, rows) for count in levels]
    return np.array([*categories, *(numbers + 0.0).view(np.int64), rng.integers(0, 3, rows)])


def brute_force(axes, queries, rows):
    total = np.zeros((queries.shape[1], rows.shape[1]))
    for axis in axes:
        a, b = queries[axis.feature][:, None], rows[axis.feature][None, :]
        apart = np.minimum(np.abs(a.view(float) - b.view(float)) / axis.span, 1) if axis.span else a != b
        total += axis.weight * np.where(np.isnan(apart), np.isnan(a.view(float)) != np.isnan(b.view(float)), apart)
    return total


def check(seed, levels, numerics, grain, count, depth, partitions, prune):
    rng = np.random.default_rng(seed)
    width = len(levels) + numerics
    weights = rng.choice([1.0, 1.0, 3.0], width)
    axes = tuple(Axis(i, weights[i] / weights.sum(), 0.0, float(i >= len(levels))) for i in range(width))
    rows, queries = table(rng, count, levels, numerics, grain), table(rng, 25, levels, numerics, grain)
    queries[:, 0] = rows[:, 0]
    found = []
    for partition in np.array_split(rows, min(partitions, count), axis=1):
        searcher = Searcher(Search(axes, queries[:-1], depth, label=width))
        searcher.prune = prune
        for chunk in np.array_split(partition, min(2, partition.shape[1]), axis=1):
            searcher.search(chunk)
        found.append(searcher.hits)
    hits, distances = reduce(add, found), brute_force(axes, queries, rows)
    ordered = np.sort(np.c_[distances, np.full((25, depth), np.inf)])
    for rank in range(depth):
        assert hits.at_rank(rank + 1) == pytest.approx(ordered[:, rank], abs=1e-9)
    assert hits.ties().tolist() == (distances <= ordered[:, :1] + TIE).sum(axis=1).tolist()
    votes = [Counter(rows[-1][row <= last + TIE]) for row, last in zip(distances, ordered[:, depth - 1], strict=True)]
    winners = {(query, label) for query, own in enumerate(votes) for label in own if own[label] == max(own.values())}
    assert set(zip(*hits.winners()[:2], strict=True)) == winners


@given(
    seed=st.integers(0, 999),
    shape=st.tuples(st.lists(st.sampled_from([1, 2, 5, 3000]), max_size=5), st.integers(0, 4)).filter(any),
    grain=st.sampled_from([4, 10, 10**6]),
    count=st.sampled_from([1, 2, 40, 3000, 6000]),
    depth=st.integers(1, 4),
    partitions=st.integers(1, 3),
    prune=st.sampled_from([None, True, False]),
)
def test_the_search_equals_brute_force(seed, shape, grain, count, depth, partitions, prune):
    check(seed, *shape, grain, count, depth, partitions, prune)


@pytest.mark.parametrize("prune", [True, False])
@pytest.mark.parametrize(("levels", "numerics"), [([3] * 30, 20), ([], 50), ([2] * 70, 0)])
def test_wide_tables_too(levels, numerics, prune):
    check(0, levels, numerics, 100, 5000, 2, 1, prune)


@pytest.mark.parametrize("prune", [True, False])
@pytest.mark.parametrize("heavy", [1, 1000])
def test_long_tails_and_very_unequal_weights_hide_no_neighbour(heavy, prune):
    rng = np.random.default_rng(0)
    weights = np.r_[heavy, rng.uniform(1, 3, 11)]
    axes = tuple(Axis(i, weight / weights.sum(), 0.0, 1e4) for i, weight in enumerate(weights))
    rows, queries = (rng.lognormal(0, 2.5, (12, count)).view(np.int64) for count in (5000, 200))
    searcher = Searcher(Search(axes, queries, 1))
    searcher.prune = prune
    searcher.search(rows)
    assert searcher.hits.at_rank(1) == pytest.approx(brute_force(axes, queries, rows).min(axis=1), abs=1e-12)


@pytest.mark.parametrize("prune", [True, False])
def test_more_ties_than_the_buffer_holds_are_all_counted(prune):
    rows = np.array([np.arange(9000) + 100, np.arange(9000)])
    searcher = Searcher(Search((Axis(0, 1.0),), np.arange(100)[None, :], 1, label=1))
    searcher.prune = prune
    searcher.search(rows)
    assert searcher.hits.ties().tolist() == [9000] * 100
