import numpy as np
import pyarrow as pa
import pytest

from synth_eval_spark.families.proximity.kernel import knots
from synth_eval_spark.search.aligning import Relabelling, Rescaling
from synth_eval_spark.values.canonical import MISSING, Conventions
from synth_eval_spark.values.decoding import read_column
from synth_eval_spark.values.histogram import Histogram

REAL = np.random.default_rng(0).lognormal(3, 0.5, 4000)


@pytest.mark.parametrize("change", [lambda x: x / 2.54, np.log, lambda x: 500 - x, lambda x: x + 7])
def test_a_change_of_scale_is_undone(change):
    own = change(REAL)
    rescaling = Rescaling.between(*(knots(len(REAL), 0, Histogram.of(numbers)) for numbers in (own, REAL)))
    restored = rescaling(read_column(pa.array([*own, None]), Conventions())).numbers()
    assert np.median(np.abs(restored[:-1] - REAL)) < 0.01 * REAL.std()
    assert np.isnan(restored[-1])


def test_relabelling_leaves_other_values_and_missing_alone():
    relabelled = Relabelling(np.array([1, 2]), np.array([2, 1]))(read_column(pa.array([1, 2, 9, None]), Conventions()))
    assert relabelled.keys().tolist() == [2, 1, 9, MISSING]
