import pytest

from synth_eval_spark.families.copies import formulas as copies
from synth_eval_spark.model import chance as excess
from synth_eval_spark.model.scores import Score
from tests.support.results import classes


def test_what_can_t_be_computed_has_a_reason_and_no_value():
    no_uniques = copies.copy_risk(classes((5, 5, 3)), use_holdout=False)
    for score in (excess.excess("risk", 1, 9, 1, 9), no_uniques, Score(metric="dpc", value=float("nan"))):
        assert score.value is None
        assert score.note


def test_without_a_holdout_chance_comes_from_how_often_real_rows_repeat():
    risk = copies.copy_risk(classes((1, 1, 30), (1, 0, 50), (2, 0, 10), (0, 1, 20)), use_holdout=False)
    assert (risk.value, risk.rows) == (pytest.approx((0.6 - 0.2) / 0.8), 50)
