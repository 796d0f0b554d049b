"""Group records by their digests, across all tables at once."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from functools import partial

from pyspark.sql import DataFrame

from synth_eval_spark.engine.keeping import keep
from synth_eval_spark.engine.lookup import engine_of
from synth_eval_spark.engine.running import run_for_its_files, run_kernel, stacked
from synth_eval_spark.engine.shuffle.bucket_files import BucketFiles
from synth_eval_spark.engine.shuffle.buckets import Buckets, Reducing, reduce_runs, runs_in
from synth_eval_spark.engine.shuffle.spreading import task_count

_BUCKETS_PER_TASK = 4
_LEAST_TASKS = 8  # If there is that much work.


def in_groups(frame: DataFrame, tasks: int, order: Sequence[str]) -> DataFrame:
    """For kernels: the rows that agree on the first column of `order` come together, sorted by the others."""
    return engine_of(frame.sparkSession).in_groups(frame, tasks, order)


def kept_in_groups(frame: DataFrame, tasks: int, order: Sequence[str], until: ExitStack) -> DataFrame:
    """The same, for a frame that several scans read."""
    return keep(in_groups(frame, tasks, order), until, in_order=True)


def group_and_join(frames: Iterable[DataFrame], likely_records: float, reducing: Reducing, schema: str) -> DataFrame:
    """From frames of BUCKET_SCHEMA, to the rows of `schema` that are made of them. Only one query may read those."""
    records = stacked(frames)
    spark = records.sparkSession
    if folder := engine_of(spark).folder_for_kernels():
        files = BucketFiles(folder, engine_of(spark).cores())
        files.prepare()
        run_for_its_files(records, files.write)
        return run_kernel(
            spark.range(files.readers, numPartitions=files.readers), partial(reduce_runs, reducing, files.runs), schema
        )
    full = Buckets.for_records(likely_records).count
    tasks = max(min(full, _LEAST_TASKS), task_count(spark, full, 1, _BUCKETS_PER_TASK))
    return run_kernel(in_groups(records, tasks, ("bucket", "turn")), partial(reduce_runs, reducing, runs_in), schema)
