import pytest

from synth_eval_spark.families.identity import formulas as identity
from tests.support.results import classes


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
