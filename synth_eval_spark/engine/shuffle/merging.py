"""Add up the partitions' partial summaries in the engine, and bring only the sums to the driver."""

import pickle
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from synth_eval_spark.engine.lookup import engine_of
from synth_eval_spark.engine.partials import read_key
from synth_eval_spark.engine.running import numbered, run_kernel
from synth_eval_spark.engine.shuffle.adding import (
    MERGED_SCHEMA,
    MERGING_ORDER,
    combine,
    in_buckets,
    merge,
    merge_bucket,
)
from synth_eval_spark.engine.shuffle.buckets import BUCKET_SCHEMA, reduce_buckets
from synth_eval_spark.engine.shuffle.grouping import group_and_join
from synth_eval_spark.model.summary import Finish, Joint, Summary

Joints = Sequence[Joint[Any, Any]]


def merged(frames: Sequence[DataFrame], finish: Finish[Any, Any] | None = None, joints: Joints = ()) -> list[Summary]:
    """Each frame's partial summaries, added up. No process's memory grows with the partitions."""
    add_up = _in_order if engine_of(frames[0].sparkSession).sorts_for_kernels else _by_buckets
    summaries = [Summary() for _ in frames]
    for row in add_up(numbered(frames, "source"), finish, joints, len(frames)).collect():
        states, key = summaries[row.source].states, read_key(row.key)
        if key in states:  # One part would otherwise pass for the whole.
            raise RuntimeError("The engine did not bring a key's partial summaries together.")
        states[key] = pickle.loads(row.state)
    return summaries


def _in_order(pieces: DataFrame, finish: Finish[Any, Any] | None, joints: Joints, tables: int) -> DataFrame:
    # With no number of partitions, Spark makes one of them all if they are small.
    in_order = pieces.repartition("source", "key").sortWithinPartitions(*MERGING_ORDER)
    sums = run_kernel(in_order, partial(merge, finish), MERGED_SCHEMA)
    if not joints:
        return sums
    tasks = sums.withColumn("task", F.substring_index("key", ",", 2)).groupBy("task")
    return tasks.applyInPandas(lambda group: combine(joints, tables, group), MERGED_SCHEMA)


def _by_buckets(pieces: DataFrame, finish: Finish[Any, Any] | None, joints: Joints, tables: int) -> DataFrame:
    """This loads a key's states all at once, but the embedded engine has only a partition for each thread."""
    records = run_kernel(pieces, partial(in_buckets, {joint.key.name for joint in joints}), BUCKET_SCHEMA)
    reducing = partial(reduce_buckets, partial(merge_bucket, finish, joints, tables), np.dtype("u1"))
    return group_and_join(pieces.sparkSession, [records], 0, reducing, MERGED_SCHEMA)
