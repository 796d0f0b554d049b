"""Partial summaries are added up as they come, so their number does not matter."""

import pickle
import tracemalloc
from functools import partial

import numpy as np
import pyarrow as pa
import pytest

from synth_eval_spark.engine.partials import PARTIAL_SCHEMA, partials
from synth_eval_spark.engine.running import run_kernel
from synth_eval_spark.engine.shuffle.adding import MERGING_ORDER, merge
from synth_eval_spark.engine.shuffle.merging import merged
from synth_eval_spark.model.summary import Key

COUNTS = Key("counts")
LENGTH = 5000  # Of a state, which then has several pieces.


def counts(numbers):
    return (COUNTS.holding(np.arange(LENGTH) * number) for number in numbers)


def pieces(numbers):
    """As from a partition for each number."""
    table = pa.Table.from_batches([batch for number in numbers for batch in partials(counts, [number])])
    return table.append_column("source", pa.array([0] * len(table)))


def test_a_worker_holds_few_of_the_states_that_it_adds():
    batches = pieces(range(500)).sort_by([(name, "ascending") for name in MERGING_ORDER]).to_batches(20)
    tracemalloc.start()
    (whole,) = merge(None, batches)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.array_equal(pickle.loads(whole["state"][0].as_py()), np.arange(LENGTH) * sum(range(500)))
    assert peak < 25 * 8 * LENGTH


def test_pieces_out_of_order_are_an_error():
    with pytest.raises(RuntimeError, match="did not sort"):
        list(merge(None, pieces([1, 2, 1]).to_batches()))


@pytest.mark.connect
def test_every_partition_counts_even_if_another_has_the_same_state(spark):
    def frame(partitions):
        numbers = spark.range(partitions, numPartitions=partitions).selectExpr("1 + id % 2")
        return run_kernel(numbers, partial(partials, counts_of_rows), PARTIAL_SCHEMA)

    for summary, total in zip(merged([frame(5), frame(1)]), (7, 1), strict=True):
        assert np.array_equal(summary[COUNTS], np.arange(LENGTH) * total)


def counts_of_rows(batches):
    return counts(number for batch in batches for number in batch[0].to_pylist())
