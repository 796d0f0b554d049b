"""Keep a costly frame on the executors' disks for the length of a run, where the platform allows it."""

from contextlib import ExitStack, suppress

from pyspark import StorageLevel
from pyspark.sql import DataFrame

from synth_eval_spark.engine.failures import SPARK_ERRORS


def keep(frame: DataFrame, until: ExitStack) -> DataFrame:
    """Serverless compute refuses this. Each scan then makes the frame again, which is slower but gives the same."""
    with suppress(*SPARK_ERRORS):
        frame.persist(StorageLevel.DISK_ONLY)
        until.callback(_drop, frame)
    return frame


def _drop(frame: DataFrame) -> None:
    with suppress(*SPARK_ERRORS):  # If the session has died, the run's own error says more.
        frame.unpersist()
