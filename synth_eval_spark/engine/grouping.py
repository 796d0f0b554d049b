"""Group records by their digests, across all tables at once."""

from collections.abc import Iterable
from functools import partial

import numpy as np
from pyspark.sql import DataFrame

from synth_eval_spark.engine.buckets import Buckets, Reducer, reduce_buckets
from synth_eval_spark.engine.transport import run_kernel, stacked

_BUCKETS_PER_TASK = 4
_LEAST_TASKS = 8  # If there is that much work.


def group_and_join(
    frames: Iterable[DataFrame],
    likely_records: float,
    layout: np.dtype,
    reducer: Reducer,
    schema: str,
    late_layout: np.dtype | None = None,
) -> DataFrame:
    """From frames that `Buckets.scatter` made, to the rows of `schema` that the reducer makes of each bucket.

    Real is shuffled once, however many tables it is joined to. Missing matches itself, since it has a key of its own.
    """
    full = Buckets.for_records(likely_records).count
    tasks = max(full // _BUCKETS_PER_TASK, min(full, _LEAST_TASKS))
    # With a number of partitions, Spark does not merge them.
    shuffled = stacked(frames).repartition(tasks, "bucket").sortWithinPartitions("bucket", "late")
    return run_kernel(shuffled, partial(reduce_buckets, reducer, layout, late_layout), schema)
