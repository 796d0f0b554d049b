import pytest
from scipy import stats

from synth_eval_spark.counting import holdout
from tests.support.results import classes


def test_the_holdout_test_is_chi_square_without_the_small_cells():
    expected = stats.chi2_contingency([[50, 30, 30], [20, 45, 45]], correction=False).pvalue
    assert holdout.same_population_p(classes((50, 20, 1), (30, 45, 2), (0, 19, 40))) == pytest.approx(expected)
