from functools import reduce
from operator import add

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from synth_eval_spark.counting.moments import Centred
from synth_eval_spark.families.fidelity.pairs import correlation_ratio, pearson
from synth_eval_spark.values.histogram import Histogram, clusters, quantile


def in_parts(numbers, parts):
    return reduce(add, map(Histogram.of, np.array_split(numbers, parts)))


def test_edges_are_the_minimum_and_the_values_at_their_ranks():
    assert in_parts(np.r_[np.arange(10.0, 0, -1), np.nan], 3).edges(4).tolist() == [1, 3, 5, 8, 10]


@pytest.mark.parametrize("centre", [0, 1e9])
def test_a_large_column_gets_the_same_close_edges_in_any_order_and_partitioning(centre):
    numbers = centre + np.random.default_rng(0).normal(size=300_000)
    edges = in_parts(numbers, 1).edges(20)
    assert (
        edges.tolist() == in_parts(np.sort(numbers), 7).edges(20).tolist() == in_parts(numbers, 50).edges(20).tolist()
    )
    assert (edges[0], edges[-1]) == (numbers.min(), numbers.max())
    assert np.searchsorted(np.sort(numbers), edges) / len(numbers) == pytest.approx(np.linspace(0, 1, 21), abs=0.001)


@given(st.lists(st.tuples(st.floats(-9, 9), st.integers(1, 4)), min_size=1), st.floats(0, 1))
def test_weighted_quantiles_are_numpy_s(pairs, share):
    numbers, counts = map(np.array, zip(*pairs, strict=True))
    assert quantile(numbers, counts, share) == pytest.approx(np.quantile(np.repeat(numbers, counts), share), abs=1e-9)


def test_k_means_finds_five_clumps():
    numbers = np.concatenate(
        [np.repeat(centre + np.arange(3.0), size) for size, centre in enumerate(range(0, 500, 100), 1)]
    )
    found = clusters(Histogram.of(numbers))
    assert found.shares * 15 == pytest.approx([1, 2, 3, 4, 5])
    assert found.deviation == np.median(np.abs(numbers - np.median(numbers)))


@given(st.integers(0, 99), st.integers(1, 12), st.sampled_from([0, 1e9]))
def test_moments_stay_accurate_far_from_zero_with_gaps_in_any_partitioning(seed, parts, offset):
    rng = np.random.default_rng(seed)
    level = rng.integers(0, 3, 40)
    table = pd.DataFrame((rng.normal(size=(40, 3)) + level[:, None] + offset) - offset).mask(
        rng.random((40, 3)) < [0, 0.2, 0.5]
    )
    pieces = np.array_split(np.arange(40), parts)
    centred = [Centred(list(table.to_numpy()[rows].T + offset)) for rows in pieces]
    moments = reduce(add, (each.moments() for each in centred))
    sums = reduce(add, (each.level_sums(level[rows], 3) for each, rows in zip(centred, pieces, strict=True)))
    eta = np.sqrt(table.groupby(level).transform("mean").where(table.notna()).var() / table.var())
    assert pearson(moments)[0] == pytest.approx(table.corr().to_numpy(), abs=1e-9)
    assert correlation_ratio(sums, moments)[0] == pytest.approx(eta.to_numpy(), abs=1e-9)


def test_a_constant_fraction_has_no_association():
    value, constant = pearson(Centred([np.full(9, 0.1), np.arange(9.0)]).moments())
    assert (value[0, 1], constant[0, 1]) == (0, True)
