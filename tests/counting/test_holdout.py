import numpy as np
import pytest
from scipy import stats

from synth_eval_spark.counting import holdout
from synth_eval_spark.counting.holdout import same_population_p
from tests.support.results import classes


def p_value(real, held):
    both, count = np.unique(real * 2**32 + held, return_counts=True)
    return same_population_p(classes(*zip(both >> 32, both % 2**32, count, strict=True)))


def skewed(levels, rows):
    shares = 1 / np.arange(1, levels + 1)
    return np.random.default_rng(0).multinomial(rows, shares / shares.sum())


def test_with_large_cells_it_is_chi_square():
    table = [[50, 30, 30], [20, 45, 45]]
    expected = max(stats.chi2_contingency(table, False, power).pvalue for power in ("pearson", "log-likelihood"))
    assert same_population_p(classes((50, 20, 1), (30, 45, 2), (0, 0, 3))) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("levels", "rows", "share"), [(15_000, 1_000_000, 0.001), (3000, 20_000, 0.2), (3000, 6000, 0.5), (40, 4000, 0.01)]
)
def test_a_random_holdout_has_small_p_values_no_more_often_than_they_say(levels, rows, share):
    everyone, rng = skewed(levels, rows), np.random.default_rng(1)
    found = np.array([p_value(everyone - held, held) for held in rng.binomial(everyone, share, (150, levels))])
    assert (found < 0.05).mean() < 0.1 and found.min() > 1e-4


def test_a_small_holdout_of_other_people_is_still_found():
    everyone, rng = skewed(15_000, 1_000_000), np.random.default_rng(1)
    rarer = rng.multinomial(1000, everyone**0.8 / (everyone**0.8).sum())
    assert p_value(everyone, rarer) < 1e-6


def test_a_holdout_of_whole_sites_is_found_although_every_site_is_a_small_cell(monkeypatch):
    sites = classes((10, 0, 950), (0, 10, 50))
    assert same_population_p(sites) < 1e-6
    monkeypatch.setattr(holdout, "_MOST_DEALT", 600)
    assert same_population_p(sites) < 1e-6


def test_one_small_cell_that_only_the_holdout_has_is_found():
    assert same_population_p(classes((5000, 480, 2), (0, 20, 1))) < 1e-6
    assert same_population_p(classes((5000, 480, 2), (0, 1, 1))) > 0.1


def test_the_order_of_the_cells_changes_nothing():
    cells = [(3, 0, 200), (2, 1, 150), (1, 2, 20), (400, 90, 1)]
    assert same_population_p(classes(*cells)) == same_population_p(classes(*cells[::-1]))
