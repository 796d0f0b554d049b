"""The engine's interface, as Spark meets it."""

import re
import uuid
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

import pandas as pd
from pyspark import StorageLevel
from pyspark.sql import Column, DataFrame, DataFrameWriter
from pyspark.sql import functions as F

from synth_eval_spark.engine.interface import Engine, NotKept
from synth_eval_spark.engine.spark.errors import SPARK_ERRORS
from synth_eval_spark.threads import uninterrupted

_TIME = "yyyy-MM-dd'T'HH:mm:ss.SSSSSS"
_LIKELY_CORES = 8


class SparkEngine(Engine):
    name = "spark"
    title = "Spark"
    has_delta = True
    has_workers = True
    is_on_this_machine = False
    hands_over_by_the_row = True
    sorts_for_kernels = True

    def from_pandas(self, table: pd.DataFrame, types: dict[str, str]) -> DataFrame:
        return self.spark.createDataFrame(table, ", ".join(f"{name} {kind}" for name, kind in types.items()))

    def expression(self, frame: DataFrame, sql: str) -> Column:
        return F.expr(sql)

    def keep(self, frame: DataFrame, until: ExitStack, in_order: bool = False) -> DataFrame:
        # Spark serves a kept frame to any query with the same plan. Without a mark of its own, one that a killed run
        # left on a cluster would stand in for the new files at the same path.
        mark = f"_{uuid.uuid4().hex}"
        marked = frame.withColumn(mark, F.lit(mark))
        try:
            marked.persist(StorageLevel.DISK_ONLY)
        except SPARK_ERRORS:
            raise NotKept from None
        until.callback(_drop, marked)
        return marked.drop(mark)

    def folder_for_kernels(self) -> None:
        return None

    def in_groups(self, frame: DataFrame, tasks: int, order: Sequence[str]) -> DataFrame:
        # With a number of partitions, Spark does not merge them.
        return frame.repartition(tasks, order[0]).sortWithinPartitions(*order)

    def cores(self) -> int:
        # A range has a split for each core. Its plan shows that without a job, which would have to wait for one.
        plan = self.spark.sql("EXPLAIN SELECT * FROM range(1)").collect()[0][0]
        splits = re.search(r"splits=(\d+)", plan)
        return int(splits[1]) if splits else _LIKELY_CORES

    def counts_by_column(self, rows: int) -> bool:
        return False

    def duration_in_seconds(self, sql: str) -> str:
        return f"double(cast({sql} as decimal(25, 6)))"

    def duration_for_json(self, sql: str) -> str:
        return sql

    def require_writable(self, path: Path | None, kind: str | None) -> None:
        """Spark writes every format, under any name."""

    def writer(self, frame: DataFrame, kind: str, options: dict[str, str]) -> DataFrameWriter:
        if kind in ("csv", "json"):  # Spark would stop at milliseconds.
            options = options | {"timestampFormat": f"{_TIME}XXX", "timestampNTZFormat": _TIME}
        return frame.write.format(kind).options(**options)

    def write_one_file(self, frame: DataFrame, kind: str, options: dict[str, str], folder: Path, scheme: str) -> Path:
        uninterrupted(lambda: self.writer(frame.repartition(1), kind, options).save(f"{scheme}{folder}/parts"))
        (whole,) = (folder / "parts").glob("[!._]*")
        return whole

    def explain(self, error_text: str, missing_module: str | None) -> str | None:
        return None


def _drop(frame: DataFrame) -> None:
    with suppress(*SPARK_ERRORS):  # If the session has died, the run's own error says more.
        frame.unpersist()
