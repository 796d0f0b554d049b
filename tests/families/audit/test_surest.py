import numpy as np
import pytest

from synth_eval_spark.families.audit.surest import Surest
from tests.support.rankings import entries, shifted


def test_people_ahead_of_all_the_holdout_are_counted():
    found = Surest.of(entries(*[(1, 0)] * 100, (3900, 1000)), 4000)
    assert 45 < found.low < found.people == found.high == 100


@pytest.mark.parametrize(
    ("real", "holdout", "people"),
    [(140, 40, 0), (60, 10, 0), (18, 0, 0), (19, 0, 19), (30, 2, 0), (60, 4, 56), (300, 40, 260)],
)
def test_the_odds_must_be_plainly_ten_to_one_or_surely_four(real, holdout, people):
    assert Surest.of(entries((real, holdout), (20_000 - real, 20_000 - holdout)), 20_000).people == people


@pytest.mark.parametrize(("real", "holdout"), [(2000, 500), (1000, 1000)])
def test_a_random_ranking_hardly_ever_counts_anyone(real, holdout):
    rng = np.random.default_rng(0)
    assert sum(Surest.of(shifted(rng, real, holdout), real).low > 0 for _ in range(500)) <= 2


def test_the_interval_of_a_sample_holds_for_all_of_real():
    rng = np.random.default_rng(0)
    found = [Surest.of(shifted(rng, 2000, 2000, by=9, share=0.02), 100_000) for _ in range(200)]
    assert sum(not each.low <= 2000 <= each.high for each in found) <= 2
    assert np.mean([each.people for each in found]) == pytest.approx(2000, rel=0.06)
