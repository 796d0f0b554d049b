"""Files for the embedded engine, whose own readers skip files and mend rows. It reads Parquet in its scratch folder."""

from collections.abc import Iterable
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import DataFrame, SparkSession

from synth_eval_spark.engine.embedded.session import scratch_folder
from synth_eval_spark.inputs.files.parts import reading
from synth_eval_spark.inputs.paths.locations import Location


def staged(spark: SparkSession, location: Location, schema: pa.Schema, batches: Iterable[list[pa.Array]]) -> DataFrame:
    target = scratch_folder(spark) / "rows.parquet"
    with reading(location), pq.ParquetWriter(target, schema, store_schema=False) as writer:
        for columns in batches:
            arrays = [column.cast(kind) for column, kind in zip(columns, schema.types, strict=True)]
            writer.write_batch(pa.RecordBatch.from_arrays(arrays, schema=schema))
    return spark.read.parquet(str(target))


def linked(spark: SparkSession, files: Iterable[Path]) -> DataFrame:
    """Parquet files that need no change, under plain names, so that the engine can't miss one."""
    folder = scratch_folder(spark)
    for number, file in enumerate(files):
        (folder / f"{number}.parquet").symlink_to(file)
    return spark.read.parquet(str(folder))
