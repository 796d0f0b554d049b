import numpy as np
import pyarrow as pa
import pytest
from scipy.stats import binom

from synth_eval_spark.search.features import Encoder, Feature
from synth_eval_spark.search.queries import times_drawn
from synth_eval_spark.search.sampling import random_numbers
from synth_eval_spark.values.canonical import Conventions
from synth_eval_spark.values.decoding import Batch, read_column
from synth_eval_spark.values.generalise import View


def randoms(cutoff):
    numbers = np.random.default_rng(0).integers(0, 300, 1000)
    batch = Batch([read_column(pa.array(numbers), Conventions())], np.ones(len(numbers), np.int64))
    drawn = random_numbers(Encoder((Feature(View(0)),), (0,)), 7, cutoff, [batch])
    return sorted(tuple(row.values()) for each in drawn for row in each.to_pylist())


def test_leaving_out_rows_under_the_cutoff_changes_no_other_number_or_count():
    every = randoms(0.0)
    assert sum(rows for _, _, rows in every) == 1000
    assert 0 < len(randoms(0.9)) < len(every)
    assert randoms(0.9) == [each for each in every if each[1] > 0.9]
    assert randoms(1.0) == []


@pytest.mark.parametrize("rate", [1e-5, 0.02, 0.9, 1.0])
def test_the_times_that_a_row_is_drawn_are_binomial(rate):
    rng = np.random.default_rng(0)
    random, rows = rng.random(500), rng.choice([1, 2, 7, 1000, 3_000_000], 500)
    assert times_drawn(random, rows, rate).tolist() == binom.ppf(random, rows, rate).tolist()
