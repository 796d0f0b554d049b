import numpy as np
import pytest
from scipy import stats

from synth_eval_spark.model import chance as excess


def test_the_interval_is_built_from_wilson_s():
    (a_low, a_high), (c_low, c_high) = (
        stats.binomtest(k, n).proportion_ci(0.99, "wilson") for k, n in ((60, 200), (10, 100))
    )
    risk = excess.excess("risk", 0.3, 200, 0.1, 100)
    assert risk.value == pytest.approx(0.2 / 0.9)
    assert risk.low == pytest.approx((0.2 - np.hypot(0.3 - a_low, c_high - 0.1)) / 0.9)
    assert risk.high == pytest.approx((0.2 + np.hypot(a_high - 0.3, 0.1 - c_low)) / 0.9)
