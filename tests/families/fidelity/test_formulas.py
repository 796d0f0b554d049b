import numpy as np
import pytest
from scipy import stats

from synth_eval_spark.counting.pair_tables import contingency
from synth_eval_spark.families.fidelity import distances as fidelity
from synth_eval_spark.families.fidelity.comparison import welch
from synth_eval_spark.families.fidelity.pairs import cramers_v
from tests.support.results import classes


def test_hellinger_runs_from_equal_shares_to_no_overlap():
    assert fidelity.hellinger(classes((1, 3, 1), (2, 6, 1))) == 0
    assert fidelity.hellinger(classes((4, 0, 2), (0, 1, 5))) == pytest.approx(1)
    assert fidelity.hellinger(classes((3, 1, 1), (1, 3, 1))) == pytest.approx((3**0.5 - 1) / 2)


def test_cramers_v_ignores_empty_levels_and_the_number_of_rows():
    table = np.array([[9, 1, 0], [0, 0, 0], [2, 6, 0]])
    expected = stats.contingency.association([[9, 1], [2, 6]], correction=False)
    assert cramers_v(contingency(table, table)) == pytest.approx(expected) == cramers_v(contingency(table * 5, table))


def test_candidates_are_compared_by_welch_s_test():
    # Student's t has a closed form at one and two degrees of freedom. Against a constant sample, Welch's degrees of
    # freedom are the other sample's alone, where a pooled test would count both.
    assert welch([1, 3], [5, 5, 5, 5]) == pytest.approx(1 - 2 * np.arctan(3) / np.pi)
    assert welch([1, 3], [5, 7]) == pytest.approx(1 - 8**0.5 / 10**0.5)
    assert welch([0, 0], [0, 0]) is None
