import numpy as np
import pytest

from synth_eval_spark.families.proximity import attacks
from synth_eval_spark.search.neighbours import Guesses


def test_membership_finds_a_leak_that_no_small_threshold_shows():
    ones = np.ones(1000, int)
    risk, threshold = attacks.membership_risk(
        attacks.Targets(ones * 0.3, ones), attacks.Targets(np.linspace(0, 1, 1000), ones)
    )
    assert (risk.value, threshold) == (1, pytest.approx(0.5, abs=0.01))


def test_macro_averages_leave_out_cells_where_they_are_undefined():
    guesses = Guesses(actual=np.array([6.0, 2, 2]), guessed=np.array([8.0, 2, 0]), right=np.array([6.0, 1, 0]))
    assert [each.value for each in attacks.attribute_scores(guesses)] == pytest.approx([0.7, (0.75 + 0.5) / 2, 0.5])
