from collections import Counter

import numpy as np
import pytest
from scipy import stats

from synth_eval_spark.families.utility import formulas
from synth_eval_spark.families.utility.sample import Sample
from synth_eval_spark.values.histogram import Histogram


@pytest.mark.parametrize("share", [0.02, 0.4, 0.9])
def test_the_equivalent_sample_of_random_samples_is_their_share(share):
    rng = np.random.default_rng(0)
    cells = rng.zipf(1.4, 400).clip(max=3000)
    distance = (
        np.mean([np.abs(rng.binomial(cells, share) / share - cells).sum() for _ in range(3000)]) / 2 / cells.sum()
    )
    assert formulas.equivalent_sample(Counter(cells.tolist()), distance) == pytest.approx(share, rel=0.01)


def test_a_copy_is_the_whole_table_and_nothing_alike_is_none_of_it():
    assert formulas.equivalent_sample(Counter([5, 5, 90]), 0) == 1
    assert formulas.equivalent_sample(Counter([5, 5, 90]), 1) < 1e-9


@pytest.mark.parametrize(("rows", "tolerance"), [(5000, 1e-12), (400_000, 5e-4)])
def test_ks_is_exact_in_small_tables_and_close_in_large_ones(rows, tolerance):
    first, second = np.random.default_rng(0).normal([[0], [0.1]], 1, (2, rows))
    found = formulas.kolmogorov_smirnov(Histogram.of(first[:99]) + Histogram.of(first[99:]), Histogram.of(second[::7]))
    assert found == pytest.approx(stats.ks_2samp(first, second[::7]).statistic, abs=tolerance)


def test_in_ks_a_weight_counts_as_so_many_rows():
    rng = np.random.default_rng(0)
    first, second, weights = rng.normal(size=300), rng.normal(size=200), rng.integers(0, 5, 300)
    weighted = Histogram.weighted(first[:99], weights[:99] / 7) + Histogram.weighted(first[99:], weights[99:] / 7)
    expected = stats.ks_2samp(first.repeat(weights), second).statistic
    assert formulas.kolmogorov_smirnov(weighted, Histogram.of(second)) == pytest.approx(expected)


def test_a_sample_is_the_same_however_the_rows_are_divided():
    priorities = np.random.default_rng(0).integers(0, 300, 2000)

    def drawn(parts):
        first, *rest = (Sample.of([Sample(own, own[:, None], np.ones_like(own), own % 2, 50)], 50) for own in parts)
        total = sum(rest, first)
        return list(zip(total.priorities, total.repeats, strict=True))

    assert drawn(np.split(priorities, 20)) == drawn([priorities[::-1]]) == sorted(Counter(priorities).items())[:50]
