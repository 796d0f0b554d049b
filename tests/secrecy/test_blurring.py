"""A blurred score is the same whatever the small count was, and stays near the true one."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from synth_eval_spark.counting.counts import Classes
from synth_eval_spark.families.fidelity import blurred
from synth_eval_spark.families.fidelity.distances import _categories_lost, hellinger, total_variation
from synth_eval_spark.families.identifiers.family import _blurred as blurred_identifiers
from synth_eval_spark.families.identity.formulas import identity_scores
from synth_eval_spark.families.proximity.attacks import attribute_risk
from synth_eval_spark.model.scores import APPROXIMATE, Score
from synth_eval_spark.search.neighbours import Guesses
from synth_eval_spark.secrecy.blurring import Blur
from synth_eval_spark.secrecy.guessing import guessable_cell
from synth_eval_spark.secrecy.withholding import beside_the_truth
from synth_eval_spark.values.cells import CategoryCells
from synth_eval_spark.values.columns import Column

BLUR, SMALL = Blur(10), range(1, 10)


def distances(real, own, is_holdout=False):
    """As shown, and true."""
    real, own = np.r_[real, 0, 0], np.r_[own, 0, 0]
    column = Column("c", "categorical", "text", CategoryCells(np.arange(len(real) - 2)), real, ("x",) * len(real))
    cells = Classes.of_cells(real, own)
    shown = blurred.cells(column, cells, cells, is_holdout, BLUR) or cells
    return [(round(hellinger(each), 12), round(total_variation(each), 12)) for each in (shown, cells)]


@given(st.integers(60, 5000), st.integers(0, 300), st.integers(10, 5000), st.integers(0, 40))
def test_a_column_s_distances_are_the_same_for_every_small_count(partner, gap, first, rare):
    tried = [distances([partner + gap + 9, partner - count, count], [first, partner, rare]) for count in SMALL]
    assert len({shown for shown, _ in tried}) == 1
    assert all(abs(shown[1] - true[1]) < 20 / partner for shown, true in tried)


@pytest.mark.parametrize("real", [[900, 97, 3], [500, 499, 499, 8], [900, 91, 8, 1], [900, 80, 9, 7, 4]])
def test_a_copy_s_distances_stay_0(real):
    assert distances(real, real)[0] == (0, 0)


def test_the_holdout_s_small_count_is_hidden_but_a_candidate_s_is_no_secret():
    assert len({distances([980, 20], [250 - count, count], True)[0] for count in SMALL}) == 1
    shown, true = distances([980, 20], [247, 3])
    assert shown == true


def test_a_sum_over_many_rare_values_stays_exact():
    shown, true = distances([500, *[3] * 40], [400, *[2, 5] * 20])
    assert shown == true


@pytest.mark.parametrize("rows", [60, 1500, 10**7])
def test_a_few_rows_or_all_but_a_few_give_one_share_that_is_not_0_or_1(rows):
    for share in (lambda count: BLUR.share(count, rows), lambda count: BLUR.rough_share(count / rows, rows)):
        ((low,), (high,)) = {share(count) for count in SMALL}, {share(rows - count) for count in SMALL}
        assert 0 < low < high < 1
        assert (share(0), share(rows)) == (0, 1)
    assert BLUR.share(10, rows) == 10 / rows


def test_identity_scores_of_one_column_are_the_same_for_every_small_class():
    tried = (Classes.of_cells(np.array([900, 600 - count, count]), np.array([800, 650, 50])) for count in SMALL)
    assert len({repr(identity_scores(each, BLUR, True)) for each in tried}) == 1


def test_only_a_table_with_few_possibilities_could_be_guessed():
    assert guessable_cell(np.array([[700, 3], [400, 397]])) == 3
    assert guessable_cell(np.c_[np.full(20, 75), np.arange(20) < 3]) == 1
    assert guessable_cell(np.random.default_rng(0).poisson(8, (20, 20))) == 0


def test_identifiers_do_not_count_the_few_who_have_one_or_lack_one():
    def shown(found, among, rows):
        true = Score(
            metric="identifier_risk", value=found / among, low=0.5 * found / among, high=found / among, rows=rows
        )
        return repr(blurred_identifiers(true, 1000, BLUR))

    assert len({shown(found, among, None) for among in SMALL for found in range(1, among)}) == 1
    assert len({shown(42, 1000 - count, 1000 - count) for count in SMALL}) == 1
    assert "rows=990" in shown(42, 990, 990)


@pytest.mark.parametrize(("true", "limit", "is_over"), [(0.002, 0.005, False), (0.002, 0, True), (0.009, 0.008, True)])
def test_a_blurred_score_stays_on_the_true_side_of_its_limit(true, limit, is_over):
    blurry, exact = ([Score(metric="rule_violations", value=value)] for value in (0.0067, true))
    (shown,) = beside_the_truth(blurry, exact, {"rule_violations": [limit]})
    assert (shown.value > limit, shown.note) == (is_over, APPROXIMATE)
    assert shown.value != true


@pytest.mark.parametrize("wrong", [2, 5, 9, 14, 26])
def test_no_risk_is_made_up_where_chance_misses_only_a_few(wrong):
    def guesses(times):
        actual = np.array([500.0 - wrong, wrong]) * times
        return Guesses(actual, np.array([500.0 * times, 0]), actual * [1, 0])

    risks = [
        attribute_risk(guesses(4), guesses(1), BLUR),
        BLUR.excess("copy_risk", 2000 - 4 * wrong, 2000, 500 - wrong, 500),
    ]
    assert all(risk.low < 0 < risk.high and risk.value == pytest.approx(0) for risk in risks)


def test_the_categories_lost_do_not_count_a_few_people_with_a_value_each():
    def lost(people):
        return _categories_lost(Classes.of_cells(np.r_[900, 50, [1] * people], np.r_[900, [0] * (people + 1)]), BLUR)

    assert {lost(people) for people in SMALL} == {2}
    assert lost(30) == 31
