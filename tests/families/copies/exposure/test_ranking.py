"""The test of a ranking against chance."""

import numpy as np
import pytest
from scipy.stats import binom

from synth_eval_spark.families.copies.exposure.ranking import ALARM, Pairs, Pool, Twins

NO_ONE = Pairs(*[np.arange(0)] * 2, np.zeros(0, bool), *[np.zeros(0)] * 2)


def ranking(is_real, bits=None):
    people = np.arange(len(is_real))
    bits = 100.0 - people / 1000 if bits is None else np.array(bits, float)
    return Pairs(people, people, np.array(is_real), bits, bits)


def race(is_real, real=80_000, holdout=20_000):
    return next(Pool(real, holdout).races(ranking(is_real), [(real, Twins(NO_ONE, -np.inf))]))


@pytest.mark.parametrize(("holdout", "fewest"), [(80_000, 14), (20_000, 42)])
def test_the_fewest_people_who_raise_the_alarm(holdout, fewest):
    assert race([True] * fewest, holdout=holdout).best_depth(ALARM) == fewest - 1
    assert race([True] * (fewest - 1), holdout=holdout).best_depth(ALARM) is None


def test_the_p_value_is_the_chance_of_so_few_controls():
    assert race([True] * 50 + [False] * 2 + [True] * 48).p_values[-1] == pytest.approx(binom.cdf(2, 100, 0.2))


def test_random_rankings_hardly_ever_raise_it():
    rng = np.random.default_rng(0)
    assert sum(race(rng.random(600) < 0.8).best_depth(ALARM) is not None for _ in range(3000)) <= 2


def test_a_slight_tilt_does_not_however_sure_it_is():
    assert race(np.arange(20_000) % 9 != 0).best_depth(ALARM) is None


def test_the_count_is_near_the_truth_and_its_interval_holds_it():
    rng, counts, held = np.random.default_rng(1), [], 0
    for _ in range(200):
        own = race([True] * 150 + list(rng.random(1000) < 0.8))
        depth = own.best_depth(ALARM)
        (low,), (high,) = own.bounds(np.array([depth]))
        counts.append(own.found[depth] - own.by_chance[depth])
        held += low <= 150 <= high
    assert held >= 194 and np.mean(counts) == pytest.approx(150, abs=10)


def test_each_person_counts_once_by_their_best_pair():
    pairs = Pairs(np.array([7, 8, 7]), np.array([1, 2, 3]), np.ones(3, bool), np.array([5.0, 6, 9]), np.zeros(3))
    assert pairs.ranked(0).row.tolist() == [3, 2]


@pytest.mark.parametrize(("twins_bits", "is_alarm"), [(30, True), (38, False)])
def test_twins_who_are_nearly_as_alike_explain_a_ranking(twins_bits, is_alarm):
    twins = Twins(ranking([True] * 10, [twins_bits] * 10), -np.inf)
    (own,) = Pool(1000, 0).races(ranking([True] * 30, [40] * 30), [(1000, twins)])
    assert (own.best_depth(ALARM) is not None) == is_alarm


def test_people_are_not_counted_where_their_twins_may_have_been_cut_from_the_shortlist():
    (own,) = Pool(1000, 0).races(ranking([True] * 30, [40] * 30), [(1000, Twins(NO_ONE, 40))])
    assert own.best_depth(ALARM) is None
