"""Keep a costly frame on the executors' disks for the length of a run, where the platform allows it."""

import uuid
from contextlib import ExitStack, suppress

from pyspark import StorageLevel
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from synth_eval_spark.engine.embedded.session import is_embedded, scratch_folder
from synth_eval_spark.engine.failures import SPARK_ERRORS


def keep(frame: DataFrame, until: ExitStack, in_order: bool = False) -> DataFrame:
    """Serverless compute refuses this. Each scan then makes the frame again, which is slower but gives the same."""
    if is_embedded(frame.sparkSession):  # It has no cache, and its files don't keep the order of rows.
        if in_order:
            return frame
        folder = str(scratch_folder(frame.sparkSession) / "kept")
        frame.write.option("compression", "snappy").parquet(folder)
        return frame.sparkSession.read.schema(frame.schema).parquet(folder)
    # Spark serves a kept frame to any query with the same plan. Without a mark of its own, one that a killed run left
    # on a cluster would stand in for the new files at the same path.
    marked = frame.withColumn("_mark", F.lit(uuid.uuid4().hex))
    with suppress(*SPARK_ERRORS):
        marked.persist(StorageLevel.DISK_ONLY)
        until.callback(_drop, marked)
    return marked.drop("_mark")


def _drop(frame: DataFrame) -> None:
    with suppress(*SPARK_ERRORS):  # If the session has died, the run's own error says more.
        frame.unpersist()
