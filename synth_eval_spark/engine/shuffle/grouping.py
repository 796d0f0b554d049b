"""Group records by their digests, across all tables at once."""

import shutil
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from typing import TypeAlias

from pyspark.sql import DataFrame, SparkSession

from synth_eval_spark.engine.keeping import keep
from synth_eval_spark.engine.lookup import engine_of
from synth_eval_spark.engine.running import run_for_its_files, run_kernel, stacked
from synth_eval_spark.engine.shuffle.bucket_files import BucketFiles, runs_in_files
from synth_eval_spark.engine.shuffle.buckets import Buckets, Reducing, reduce_runs, runs_in
from synth_eval_spark.engine.shuffle.spreading import task_count

Dealt: TypeAlias = DataFrame | BucketFiles  # A frame has BUCKET_SCHEMA.
_BUCKETS_PER_TASK = 4
_LEAST_TASKS = 8  # If there is that much work.


def in_groups(frame: DataFrame, tasks: int, order: Sequence[str]) -> DataFrame:
    """For kernels: the rows that agree on the first column of `order` come together, sorted by the others."""
    return engine_of(frame.sparkSession).in_groups(frame, tasks, order)


def kept_in_groups(frame: DataFrame, tasks: int, order: Sequence[str], until: ExitStack) -> DataFrame:
    """The same, for a frame that several scans read."""
    return keep(in_groups(frame, tasks, order), until, in_order=True)


def kept_buckets(frame: DataFrame, until: ExitStack) -> Dealt:
    """Records for several shuffles. In files they are in their buckets already."""
    if (files := _in_files(frame, is_kept=True)) is None:
        return keep(frame, until)
    until.callback(shutil.rmtree, files.folder, ignore_errors=True)
    return files


def _in_files(frame: DataFrame, is_kept: bool = False) -> BucketFiles | None:
    engine = engine_of(frame.sparkSession)
    if (folder := engine.folder_for_kernels()) is None:
        return None
    files = BucketFiles(folder, engine.cores(), is_kept)
    files.prepare()
    run_for_its_files(frame, files.write)
    return files


def group_and_join(
    spark: SparkSession, sources: Sequence[Dealt], likely_records: float, reducing: Reducing, schema: str
) -> DataFrame:
    """From records, to the rows of `schema` that are made of them. Only one query may read those."""
    frames = [each for each in sources if not isinstance(each, BucketFiles)]
    files = [each for each in sources if isinstance(each, BucketFiles)]
    if frames and (new := _in_files(stacked(frames))):
        files.append(new)
    if files:
        readers = spark.range(files[0].readers, numPartitions=files[0].readers)
        return run_kernel(readers, partial(reduce_runs, reducing, partial(runs_in_files, files)), schema)
    full = Buckets.for_records(likely_records).count
    tasks = max(min(full, _LEAST_TASKS), task_count(spark, full, 1, _BUCKETS_PER_TASK))
    in_order = in_groups(stacked(frames), tasks, ("bucket", "turn"))
    return run_kernel(in_order, partial(reduce_runs, reducing, runs_in), schema)
