"""The test of a ranking against chance."""

import numpy as np
import pytest
from scipy.stats import binom

from synth_eval_spark.families.audit.linkage.ranking import ALARM, Lookalikes, Pairs, Pool

NO_ONE = Pairs(*[np.arange(0)] * 2, np.zeros(0, bool), *[np.zeros(0)] * 2)


def ranking(is_real, bits=None):
    people = np.arange(len(is_real))
    bits = 100.0 - people / 1000 if bits is None else np.array(bits, float)
    return Pairs(people, people, np.array(is_real), bits, bits)


def curve(is_real, real=80_000, holdout=20_000):
    return next(Pool(real, holdout).curves(ranking(is_real), [(real, Lookalikes(NO_ONE, -np.inf))]))


@pytest.mark.parametrize(("holdout", "fewest"), [(80_000, 14), (20_000, 42)])
def test_the_fewest_people_who_raise_the_alarm(holdout, fewest):
    assert curve([True] * fewest, holdout=holdout).best_depth(ALARM) == fewest - 1
    assert curve([True] * (fewest - 1), holdout=holdout).best_depth(ALARM) is None


def test_the_p_value_is_the_chance_of_so_few_controls():
    assert curve([True] * 50 + [False] * 2 + [True] * 48).p_values[-1] == pytest.approx(binom.cdf(2, 100, 0.2))


def test_random_rankings_hardly_ever_raise_it():
    rng = np.random.default_rng(0)
    assert sum(curve(rng.random(600) < 0.8).best_depth(ALARM) is not None for _ in range(3000)) <= 2


def test_a_slight_tilt_does_not_however_sure_it_is():
    assert curve(np.arange(20_000) % 9 != 0).best_depth(ALARM) is None


def test_the_count_is_near_the_truth_and_its_interval_holds_it():
    rng, counts, held = np.random.default_rng(1), [], 0
    for _ in range(200):
        own = curve([True] * 150 + list(rng.random(1000) < 0.8))
        depth = own.best_depth(ALARM)
        (low,), (high,) = own.bounds(np.array([depth]))
        counts.append(own.found[depth] - own.by_chance[depth])
        held += low <= 150 <= high
    assert held >= 194 and np.mean(counts) == pytest.approx(150, abs=10)


def test_each_person_counts_once_by_their_best_pair():
    pairs = Pairs(np.array([7, 8, 7]), np.array([1, 2, 3]), np.ones(3, bool), np.array([5.0, 6, 9]), np.zeros(3))
    assert pairs.ranked(0).row.tolist() == [3, 2]


@pytest.mark.parametrize(("lookalikes_bits", "is_alarm"), [(30, True), (38, False)])
def test_lookalikes_who_are_nearly_as_alike_explain_a_ranking(lookalikes_bits, is_alarm):
    lookalikes = Lookalikes(ranking([True] * 10, [lookalikes_bits] * 10), -np.inf)
    (own,) = Pool(1000, 0).curves(ranking([True] * 30, [40] * 30), [(1000, lookalikes)])
    assert (own.best_depth(ALARM) is not None) == is_alarm


def test_people_are_not_counted_where_their_lookalikes_may_have_been_cut_from_the_shortlist():
    (own,) = Pool(1000, 0).curves(ranking([True] * 30, [40] * 30), [(1000, Lookalikes(NO_ONE, 40))])
    assert own.best_depth(ALARM) is None


def test_a_sum_over_tables_is_that_of_the_surprise_of_each_place():
    def table(people, bits):
        return Pairs(np.array(people), np.array(people), np.ones(len(bits), bool), *[np.array(bits, float)] * 2)

    summed = Pool(48, 16).added_up([table([1, 2, 3, 4, 2], [9, 8, 7, 7, 1]), table([5, 3], [30, 20])], 0)
    assert dict(zip(summed.person.tolist(), summed.bits.tolist(), strict=True)) == {1: 6, 2: 5, 3: 4 + 5, 4: 4, 5: 6}
    assert summed.person[0] == 3
