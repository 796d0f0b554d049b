"""Keep a costly frame on the executors' disks for the length of a run, where the platform allows it."""

import uuid
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import Any

from pyspark import StorageLevel
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from synth_eval_spark.engine.embedded.session import is_embedded, scratch_folder
from synth_eval_spark.engine.failures import SPARK_ERRORS


class Lifetime(ExitStack):
    """A run that fails does not wait for its threads, so what they go on to keep is dropped at once."""

    _has_ended = False

    def __exit__(self, *failure: Any) -> bool | None:
        self._has_ended = True
        return super().__exit__(*failure)

    def callback(self, undo: Callable[..., Any], /, *arguments: Any, **options: Any) -> Callable[..., Any]:
        super().callback(undo, *arguments, **options)
        if self._has_ended:
            self.close()
        return undo


def keep(frame: DataFrame, until: ExitStack, in_order: bool = False) -> DataFrame:
    """Only the frame that is returned is kept.

    Serverless compute refuses this. Each scan then makes the frame again, which is slower but gives the same.
    """
    if is_embedded(frame.sparkSession):  # It has no cache, and its files don't keep the order of rows.
        if in_order:
            return frame
        folder = str(scratch_folder(frame.sparkSession) / "kept")
        frame.write.option("compression", "snappy").parquet(folder)
        return frame.sparkSession.read.schema(frame.schema).parquet(folder)
    kept = try_to_keep(frame, until)
    return frame if kept is None else kept


def try_to_keep(frame: DataFrame, until: ExitStack) -> DataFrame | None:
    """On Spark alone. None if the platform refuses."""
    # Spark serves a kept frame to any query with the same plan. Without a mark of its own, one that a killed run left
    # on a cluster would stand in for the new files at the same path.
    mark = f"_{uuid.uuid4().hex}"
    marked = frame.withColumn(mark, F.lit(mark))
    with suppress(*SPARK_ERRORS):
        marked.persist(StorageLevel.DISK_ONLY)
        until.callback(_drop, marked)
        return marked.drop(mark)
    return None


def _drop(frame: DataFrame) -> None:
    with suppress(*SPARK_ERRORS):  # If the session has died, the run's own error says more.
        frame.unpersist()
