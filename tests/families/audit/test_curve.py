"""The scores of a ranking, on worked cases and against simulations whose truth is known."""

from statistics import NormalDist

import numpy as np
import pytest
from scipy.stats import mannwhitneyu

from synth_eval_spark.families.audit.curve import Curve, membership_auc, membership_tpr, points
from synth_eval_spark.families.audit.epsilon import audited_epsilon
from tests.support.rankings import by_score, entries, shifted

NORMAL = NormalDist()


def test_the_share_named_is_the_most_that_one_false_alarm_in_a_hundred_allows():
    curve = Curve.of(entries((30, 0), (0, 2), (10, 0), (0, 1), (360, 197)))
    assert membership_tpr(curve).value == 40 / 400


def test_part_of_an_entry_is_named_in_proportion():
    curve = Curve.of(entries((100, 0), (200, 40), (700, 960)))
    assert membership_tpr(curve).value == pytest.approx((100 + 200 / 4) / 1000)


def test_people_who_are_all_alike_give_chance():
    curve = Curve.of(entries((4000, 1000)))
    for score in (membership_tpr(curve), membership_auc(curve)):
        assert score.low < score.value == pytest.approx(score.baseline) and score.value < score.high
    assert audited_epsilon(curve, 0).value == 0 and "Nothing is shown" in audited_epsilon(curve, 0).note


def test_a_group_is_ranked_against_its_own_holdout():
    ranked = entries((50, 50), (30, 0), (70, 100), (50, 50), subgroup=[0, 1, 1, 0])
    assert membership_tpr(Curve.of(ranked, 0)).value == pytest.approx(0.01)
    assert membership_tpr(Curve.of(ranked, 1)).value == pytest.approx(0.307)


def test_the_area_is_mann_and_whitney_s():
    rng = np.random.default_rng(0)
    real, holdout = rng.integers(1, 12, 300), rng.integers(0, 10, 80)
    expected = mannwhitneyu(real, holdout).statistic / (300 * 80)
    assert membership_auc(Curve.of(by_score(real, holdout))).value == pytest.approx(expected)


def test_the_area_s_variance_is_twice_that_of_independent_people():
    score = membership_auc(Curve.of(shifted(np.random.default_rng(0), 8000, 2000)))
    assert (score.high - score.low) / 2 == pytest.approx(2.576 * (2 * (1 / 8000 + 1 / 2000) / 12) ** 0.5, rel=0.03)


@pytest.mark.parametrize("holdout", [1, 5, 100, 5000])
def test_a_perfect_attack_still_has_an_interval(holdout):
    curve = Curve.of(entries((4 * holdout, 0), (0, holdout)))
    for score in (membership_tpr(curve), membership_auc(curve)):
        assert 0 <= score.low < score.value == score.high == 1
    assert (membership_tpr(curve).low > 0.15) == (holdout >= 100)


@pytest.mark.parametrize(("real", "holdout"), [(120, 30), (1600, 400), (2400, 600), (4000, 1000), (300, 3000)])
@pytest.mark.parametrize(("by", "share"), [(0, 1), (0.4, 1), (2, 1), (9, 0.05)])
def test_each_end_of_the_intervals_is_wrong_once_in_two_hundred_at_most(real, holdout, by, share):
    rng, draws = np.random.default_rng(real), 400
    tpr = share * NORMAL.cdf(by - NORMAL.inv_cdf(0.99)) + (1 - share) * 0.01
    auc = share * NORMAL.cdf(by / 2**0.5) + (1 - share) * 0.5
    curves = [Curve.of(shifted(rng, real, holdout, by, share)) for _ in range(draws)]
    for formula, truth in ((membership_tpr, tpr), (membership_auc, auc)):
        scores = list(map(formula, curves))
        # Two are expected, and more than six would come once in 200 such tests.
        assert sum(each.low > truth for each in scores) <= 6 and sum(each.high < truth for each in scores) <= 6


def randomised_response(rng, real, holdout, epsilon):
    """Each person's side is told, and is a lie so often that it is exactly ε-private. Ties are broken at random."""
    truthful = 1 / (1 + np.exp(-epsilon))
    told = (rng.random(people) < rate for people, rate in ((real, truthful), (holdout, 1 - truthful)))
    return by_score(*(side + rng.random(len(side)) / 2 for side in told))


@pytest.mark.parametrize(("real", "holdout"), [(4000, 4000), (8000, 2000), (9000, 500), (500, 4000)])
@pytest.mark.parametrize("epsilon", [0, 1, 3])
def test_the_bound_on_epsilon_is_under_the_truth_and_near_it(real, holdout, epsilon):
    rng = np.random.default_rng(holdout)
    bounds = [audited_epsilon(Curve.of(randomised_response(rng, real, holdout, epsilon)), 0).value for _ in range(150)]
    assert max(bounds) <= epsilon and np.median(bounds) >= epsilon / 2


def test_either_end_of_the_ranking_can_show_epsilon():
    ends = [(300, 0), (3700, 4000)], [(4000, 3700), (0, 300)]
    first, last = (audited_epsilon(Curve.of(entries(*pairs)), 0).value for pairs in ends)
    assert first == last > 2


def test_delta_excuses_the_people_whom_it_may_give_away():
    curve = Curve.of(entries((100, 0), (9900, 10_000)))
    pure, small, large = (audited_epsilon(curve, delta).value for delta in (0, 1e-6, 1e-4))
    assert pure > small > 1 and large == 0


def test_the_stored_curve_is_the_same_whichever_small_count_is_at_either_end():
    drawn = [points(Curve.of(entries((few, 0), (4000 - 2 * few, 100), (few, 0))), 10) for few in (1, 2, 3)]
    assert drawn[0] == drawn[1] == drawn[2]
    assert (drawn[0][0][-1], drawn[0][1][-1]) == (1, 1)


def test_the_stored_curve_starts_at_one_false_alarm():
    rates, named = points(Curve.of(entries((2000, 0), (2000, 1000))), 10)
    assert (rates[0], named[0], named[rates.index(0.5)]) == (0.001, 0.5, 0.75)
