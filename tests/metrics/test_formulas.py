import numpy as np
import pytest
from scipy import stats

from synth_eval_spark.counting import holdout
from synth_eval_spark.counting.counts import Classes
from synth_eval_spark.counting.pair_tables import contingency
from synth_eval_spark.families.copies import formulas as copies
from synth_eval_spark.families.fidelity import distances as fidelity
from synth_eval_spark.families.fidelity.comparison import welch
from synth_eval_spark.families.fidelity.pairs import cramers_v
from synth_eval_spark.families.identity import formulas as identity
from synth_eval_spark.families.proximity import attacks
from synth_eval_spark.model import chance as excess
from synth_eval_spark.model.scores import Score
from synth_eval_spark.search.neighbours import Guesses


def classes(*rows):
    """From (real rows, synthetic rows, how many such classes)."""
    return Classes(*np.array(rows).T, np.zeros(len(rows), int))


def test_hellinger_runs_from_equal_shares_to_no_overlap():
    assert fidelity.hellinger(classes((1, 3, 1), (2, 6, 1))) == 0
    assert fidelity.hellinger(classes((4, 0, 2), (0, 1, 5))) == pytest.approx(1)
    assert fidelity.hellinger(classes((3, 1, 1), (1, 3, 1))) == pytest.approx((3**0.5 - 1) / 2)


def test_cramers_v_ignores_empty_levels_and_the_number_of_rows():
    table = np.array([[9, 1, 0], [0, 0, 0], [2, 6, 0]])
    expected = stats.contingency.association([[9, 1], [2, 6]], correction=False)
    assert cramers_v(contingency(table, table)) == pytest.approx(expected) == cramers_v(contingency(table * 5, table))


def test_the_two_terms_of_idr():
    found = {
        each.metric: each.value
        for each in identity.identity_scores(classes((4, 2, 1), (1, 1, 2), (1, 0, 2), (0, 6, 1)))
    }
    assert found == pytest.approx(
        {
            "idr_synthetic_to_real": 3 / 8,
            "idr_real_to_synthetic": 2.5 / 10,
            "idr": 3 / 8,
            "real_uniques": 4 / 8,
            "matched_uniques": 2 / 8,
            "replicated_uniques": 2 / 8,
        }
    )


def test_the_interval_is_built_from_wilson_s():
    (a_low, a_high), (c_low, c_high) = (
        stats.binomtest(k, n).proportion_ci(0.99, "wilson") for k, n in ((60, 200), (10, 100))
    )
    risk = excess.excess("risk", 0.3, 200, 0.1, 100)
    assert risk.value == pytest.approx(0.2 / 0.9)
    assert risk.low == pytest.approx((0.2 - np.hypot(0.3 - a_low, c_high - 0.1)) / 0.9)
    assert risk.high == pytest.approx((0.2 + np.hypot(a_high - 0.3, 0.1 - c_low)) / 0.9)


def test_what_can_t_be_computed_has_a_reason_and_no_value():
    no_uniques = copies.copy_risk(classes((5, 5, 3)), use_holdout=False)
    for score in (excess.excess("risk", 1, 9, 1, 9), no_uniques, Score(metric="dpc", value=float("nan"))):
        assert score.value is None
        assert score.note


def test_without_a_holdout_chance_comes_from_how_often_real_rows_repeat():
    risk = copies.copy_risk(classes((1, 1, 30), (1, 0, 50), (2, 0, 10), (0, 1, 20)), use_holdout=False)
    assert (risk.value, risk.rows) == (pytest.approx((0.6 - 0.2) / 0.8), 50)


def test_the_holdout_test_is_chi_square_without_the_small_cells():
    expected = stats.chi2_contingency([[50, 30, 30], [20, 45, 45]], correction=False).pvalue
    assert holdout.same_population_p(classes((50, 20, 1), (30, 45, 2), (0, 19, 40))) == pytest.approx(expected)


def test_membership_finds_a_leak_that_no_small_threshold_shows():
    ones = np.ones(1000, int)
    risk, threshold = attacks.membership_risk(
        attacks.Targets(ones * 0.3, ones), attacks.Targets(np.linspace(0, 1, 1000), ones)
    )
    assert (risk.value, threshold) == (1, pytest.approx(0.5, abs=0.01))


def test_macro_averages_leave_out_cells_where_they_are_undefined():
    guesses = Guesses(actual=np.array([6.0, 2, 2]), guessed=np.array([8.0, 2, 0]), right=np.array([6.0, 1, 0]))
    assert [each.value for each in attacks.attribute_scores(guesses)] == pytest.approx([0.7, (0.75 + 0.5) / 2, 0.5])


def test_candidates_are_compared_by_welch_s_test():
    assert welch([1, 2, 3], [2, 6, 9, 9]) == pytest.approx(
        stats.ttest_ind([1, 2, 3], [2, 6, 9, 9], equal_var=False).pvalue
    )
    assert welch([0, 0], [0, 0]) is None
